//! A search of all rows that is pruned by the support in some of them.
//!
//! The rows that hold the items in focus weigh `scale` times more, and `scale` is more than all
//! the others weigh together. So one number has both supports, as quotient and remainder.
//! With 9 other rows the scale is 10, and a weight of 34 is 3 rows in focus and 4 others.

use crate::model::dataset::Dataset;
use crate::model::query::{Bounds, Query, Support};
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

#[derive(Clone, Copy)]
pub struct Focus {
    /// The bounds of the query, and the weights of all rows and of those in focus, unscaled.
    pub support: Bounds,
    pub total: u64,
    pub holders: u64,
    /// `None` if the weights would overflow, and so stay as they were.
    pub scale: Option<u64>,
}

impl Focus {
    /// Reweighs `data` to focus on `query.containing`. The query that is returned finds, among
    /// others, every subset of the itemsets that `query` asks for.
    pub fn new(data: &mut Dataset, query: &Query, control: &Control) -> Result<(Self, Query)> {
        let (total, mut pace) = (data.total_weight(), control.pace());
        let (mut holders, mut scale) = (total, Some(1));
        if !query.containing.is_empty() {
            let mut holds = buffer::with_capacity(data.rows.len(), control)?;
            for (at, row) in data.rows.iter().enumerate() {
                pace.advance(row.len() * query.containing.len())?;
                holds.push(query.containing.iter().all(|item| row.contains(item)));
                holders -= data.weight(at) * u64::from(!holds[at]);
            }
            let factor = total - holders + 1;
            scale =
                factor.checked_mul(holders + 1).is_some_and(|sum| sum < 1 << 63).then_some(factor);
            if scale.is_some() {
                let weight = |at| data.weight(at) * if holds[at] { factor } else { 1 };
                data.weights = Some(buffer::collected((0..holds.len()).map(weight), control)?);
            }
        }
        let support = query.support(total);
        let least =
            if support.min > holders { u64::MAX >> 1 } else { support.min * scale.unwrap_or(1) };
        let subsets = Query {
            kind: query.kind,
            length: Bounds { min: 1, max: query.length.max },
            min_support: Support::Count(least),
            ..Query::default()
        };
        Ok((Self { support, total, holders, scale }, subsets))
    }

    /// The support of an itemset that holds the items in focus, from what the search found.
    #[inline]
    pub fn unscaled(&self, found: u64) -> u64 {
        match self.scale {
            None | Some(1) => found,
            Some(scale) => found / scale,
        }
    }
}
