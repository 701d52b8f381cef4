//! Which rules are wanted.

use super::measures::confidence;
use crate::mine::family::Family;
use crate::mine::generators::sifted;
use crate::model::query::Support;
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

#[derive(Clone, Debug)]
pub struct RuleQuery {
    pub min_support: Support,
    pub min_confidence: f64,
    pub min_lift: f64,
    pub max_antecedent: Option<u64>,
    /// Distinct codes, ascending; none if any consequent will do.
    pub consequent: Vec<u32>,
    pub redundant: bool,
}

/// The search for one group's rules.
#[derive(Clone, Copy)]
pub struct RuleSearch<'a> {
    pub query: &'a RuleQuery,
    /// The weight of the group's rows.
    pub total: u64,
    /// The share of the job that it is.
    pub share: f64,
    /// What the result takes for each item.
    pub item_bytes: usize,
    pub control: &'a Control,
}

impl<'a> RuleSearch<'a> {
    /// Finding them counts as `share` of this search.
    pub fn antecedents(self, table: &Table, share: f64) -> Result<Family<'a>> {
        let found = Family::of(table, share * self.share, self.control)?;
        if self.query.redundant {
            Ok(found)
        } else {
            sifted(found, table, &|_, _| true, self.control)
        }
    }

    #[inline]
    pub fn is_confident(self, rule: u64, antecedent: u64) -> bool {
        confidence(rule, antecedent) >= self.query.min_confidence
    }
}
