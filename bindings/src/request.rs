//! Columns and options, as a job for the core. Python has checked the options; the checks that
//! need the data are here, where the functions and the expression share them.

use itemsets_core::control::Control;
use itemsets_core::job::Job;
use itemsets_core::lists::Lists;
use itemsets_core::query::{Algorithm, Bounds, Kind, Query, Support};
use itemsets_core::table::Dataset;
use polars_core::prelude::*;
use pyo3::FromPyObject;
use pyo3_polars::PySeries;
use serde::Deserialize;

use crate::decode::{Decoding, RowIds};
use crate::encode::{encode, recode};
use crate::failure::{Failure, Outcome, invalid};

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
            "prefix_tree" => Algorithm::PrefixTree,
            "tripleeye" => Algorithm::TripleEye,
            "textbook_prefix_tree" => Algorithm::TextbookPrefixTree,
            "textbook_tripleeye" => Algorithm::TextbookTripleEye,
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

#[derive(Default)]
pub struct Request {
    pub items: Series,
    /// If `items` holds the codes of categories: those that occur, ascending, and their codes.
    pub categories: Option<(Series, Series)>,
    pub weights: Option<Series>,
    /// For each group, the positions of its rows.
    pub groups: Option<Series>,
    pub containing: Option<Series>,
    pub ignore: Option<Series>,
    pub row_values: Option<Series>,
}

/// A [`Request`], as Python gives it.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Inputs {
    items: PySeries,
    categories: Option<(PySeries, PySeries)>,
    weights: Option<PySeries>,
    groups: Option<PySeries>,
    containing: Option<PySeries>,
    ignore: Option<PySeries>,
    row_values: Option<PySeries>,
}

impl From<Inputs> for Request {
    fn from(inputs: Inputs) -> Self {
        let Inputs { items, categories, weights, groups, containing, ignore, row_values } = inputs;
        let categories = categories.map(|(values, codes)| (values.0, codes.0));
        let [weights, groups, containing, ignore, row_values] =
            [weights, groups, containing, ignore, row_values]
                .map(|column| column.map(|column| column.0));
        Self { items: items.0, categories, weights, groups, containing, ignore, row_values }
    }
}

impl Request {
    pub fn job(self, options: &Options, control: &Control) -> Outcome<(Job, Decoding)> {
        let mut query = options.query()?;
        let weights = self
            .weights
            .as_ref()
            .map(|weights| checked_weights(weights, self.items.len()))
            .transpose()?;
        // A generator is judged against its subsets, which short rows can hold.
        let shortest = if query.kind == Kind::Generators { 1 } else { query.length.min as usize };
        let (mut rows, mut vocabulary) = encode(&self.items, shortest, control)?;
        if let Some((categories, codes)) = self.categories {
            let mut ranks = vec![0; vocabulary.items.len()];
            for (rank, code) in (0..).zip(vocabulary.look_up(&codes, "items")?) {
                code.into_iter().for_each(|code| ranks[code as usize] = rank);
            }
            recode(&mut rows.values, &ranks, control)?;
            vocabulary.items = categories.rechunk();
        }
        let items = vocabulary.items.len();
        if let Some(ignore) = &self.ignore {
            let mut wanted = vec![true; items];
            vocabulary
                .look_up(ignore, "ignore")?
                .into_iter()
                .flatten()
                .for_each(|code| wanted[code as usize] = false);
            rows.retain(|code| wanted[code as usize], control)?;
        }
        if let Some(containing) = &self.containing {
            // An item that the data lacks gets a code that no row has.
            let codes = vocabulary.look_up(containing, "containing")?;
            query.containing = codes.into_iter().map(|code| code.unwrap_or(items as u32)).collect();
        }
        let groups = self.groups.as_ref().map(positions).transpose()?;
        let row_ids = RowIds::new(options.row_ids, self.row_values);
        let closures = query.kind == Kind::Generators;
        let decoding = Decoding { vocabulary, grouped: groups.is_some(), closures, row_ids };
        let job =
            Job { data: Dataset { rows, items, weights }, groups, query, row_ids: options.row_ids };
        Ok((job, decoding))
    }
}

/// A List(UInt32) column without nulls.
pub fn positions(column: &Series) -> Outcome<Lists> {
    let column = column.rechunk();
    let array = column.list()?.downcast_as_array();
    let (first, values) = (*array.offsets().first(), column.list()?.get_inner());
    let values = &values.u32()?.cont_slice()?[first as usize..*array.offsets().last() as usize];
    let offsets = array.offsets().iter().map(|offset| (offset - first) as usize).collect();
    Ok(Lists { offsets, values: values.to_vec() })
}

pub fn checked_weights(column: &Series, rows: usize) -> Outcome<Vec<u64>> {
    let (name, dtype) = (column.name(), column.dtype());
    if !(dtype.is_integer() || dtype.is_null()) {
        return Err(Failure::Type(format!(
            "`weight` must be a column of integers, but {name:?} is of type {dtype}; \
             round it and cast it to pl.Int64"
        )));
    }
    if column.len() != rows {
        return Err(invalid(format!(
            "`weight` has {} values for {rows} rows; give it a column",
            column.len()
        )));
    }
    let too_heavy = || {
        invalid(format!(
            "the weights in {name:?} sum to 2^63 or more; the limit is below that, so scale them down"
        ))
    };
    let (mut weights, mut total) = (Vec::with_capacity(rows), 0i64);
    for (row, weight) in column.cast(&DataType::Int64)?.i64()?.iter().enumerate() {
        let Some(weight @ 0..) = weight else {
            let value = column.get(row)?;
            return Err(match value.extract::<f64>() {
                Some(0.0..) => too_heavy(),
                _ => invalid(format!(
                    "`weight` must not be null or negative, but {name:?} is {value} in row {row}; \
                     keep the other rows with .filter(pl.col({name:?}) >= 0)"
                )),
            });
        };
        total = total.checked_add(weight).ok_or_else(too_heavy)?;
        weights.push(weight as u64);
    }
    Ok(weights)
}
