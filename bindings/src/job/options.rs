//! The options that decide a result. Python has checked them.

use itemsets_core::{Algorithm, Bounds, Kind, Miner, Query, Support};
use pyo3::FromPyObject;
use serde::Deserialize;

use crate::failure::{Outcome, invalid};

#[derive(Clone, Copy, Deserialize, FromPyObject)]
#[serde(untagged)]
pub enum Threshold {
    Count(u64),
    Share(f64),
}

impl From<Threshold> for Support {
    fn from(threshold: Threshold) -> Self {
        match threshold {
            Threshold::Count(count) => Support::Count(count),
            Threshold::Share(share) => Support::Share(share),
        }
    }
}

#[derive(Clone, Deserialize, FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    kind: String,
    algorithm: String,
    minlen: u64,
    maxlen: u64,
    min_support: Threshold,
    max_support: Threshold,
    multiset: bool,
    top_k: Option<usize>,
    sort: bool,
    pub row_ids: bool,
}

impl Options {
    pub fn query(&self) -> Outcome<Query> {
        let kind = match &*self.kind {
            "closed" => Kind::Closed,
            "maximal" => Kind::Maximal,
            "frequent" => Kind::Frequent,
            "generators" => Kind::Generators,
            other => return Err(invalid(format!("there is no kind {other:?}"))),
        };
        let algorithm = match &*self.algorithm {
            "auto" => Algorithm::Auto,
            "prefix_tree" => Algorithm::Tuned(Miner::PrefixTree),
            "tripleeye" => Algorithm::Tuned(Miner::TripleEye),
            "textbook_prefix_tree" => Algorithm::Textbook(Miner::PrefixTree),
            "textbook_tripleeye" => Algorithm::Textbook(Miner::TripleEye),
            other => return Err(invalid(format!("there is no algorithm {other:?}"))),
        };
        Ok(Query {
            kind,
            algorithm,
            length: Bounds { min: self.minlen, max: self.maxlen },
            min_support: self.min_support.into(),
            max_support: self.max_support.into(),
            multiset: self.multiset,
            containing: Vec::new(),
            top_k: self.top_k,
            sort: self.sort,
        })
    }
}
