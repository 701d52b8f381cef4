//! Drops what a search without finished items reports too much.
//!
//! It finds every closed itemset, and beside them some subsets: ab, say, if the rarer c is in all
//! its rows. So an itemset is a repeat exactly when a longer one of the same support holds it, and
//! it is not maximal when any longer one does.

use std::cmp::Reverse;

use crate::index::containment::Index;
use crate::model::itemsets::Itemsets;
use crate::model::kind::Kind;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::sort::sort;
use crate::runtime::threads::Workers;

/// All codes are below `items`.
pub fn without_repeats(
    found: Itemsets,
    kind: Kind,
    items: usize,
    control: &Control,
) -> Result<Itemsets> {
    if !kind.takes_closure() {
        return Ok(found);
    }
    let support = |at: u32| if kind.wants_leaves() { 0 } else { found.supports[at as usize] };
    let rank =
        |at: u32| (Reverse(support(at)), Reverse(found.sets.span(at as usize).len() as u32), at);
    let mut ranks = buffer::collected((0..found.len() as u32).map(rank), control)?;
    sort(&mut ranks, control)?;
    let order = buffer::collected(ranks.iter().map(|rank| rank.2), control)?;
    let index = Index::new(&found.sets.select(&order, control)?, items, control)?;
    let kept = Workers::for_work(32 * found.len(), control).map_ranges(found.len(), |range| {
        let (mut cursor, mut kept) = (index.cursor(control), Vec::new());
        // The longer itemsets of the same support.
        let (support, length, _) = ranks[range.start];
        let mut longer = ranks.partition_point(|rank| rank.0 < support)
            ..ranks.partition_point(|rank| (rank.0, rank.1) < (support, length));
        for at in range {
            if ranks[at].0 != ranks[longer.end].0 {
                longer = at..at;
            } else if ranks[at].1 != ranks[longer.end].1 {
                longer.end = at;
            }
            if cursor
                .count(&found.sets[order[at] as usize], longer.start as u32..longer.end as u32)?
                == 0
            {
                kept.push(order[at]);
            }
        }
        Ok(kept)
    })?;
    found.select(&kept.concat(), control)
}
