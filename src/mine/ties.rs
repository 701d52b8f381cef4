//! The first few frequent itemsets of one support, where far too many tie to list them.
//!
//! Each lies in one closed itemset of that support. A closed itemset's subsets are walked in the
//! order of the result, longest first and then by items, until one is too late to be among the few.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::schedule::Schedule;
use crate::index::support::{Counter, Cursor};
use crate::model::batch::{Batch, Detail};
use crate::model::kind::Kind;
use crate::model::query::{Algorithm, Bounds};
use crate::output::records::RecordLayout;
use crate::output::sorter::Sorter;
use crate::plan::choice::Plan;
use crate::reduce::table::Table;
use crate::runtime::control::{Charge, Control};
use crate::runtime::error::Result;

/// At least the first `count` frequent itemsets of `table` that have this `support`.
pub fn first<'a>(
    table: &mut Table,
    support: u64,
    count: usize,
    control: &'a Control,
) -> Result<Sorter<'a>> {
    let length = table.length;
    table.kind = Kind::Closed;
    (table.length.max, table.support) = (u64::MAX, Bounds { min: support, max: support });
    let table = &*table;
    let counter = Counter::of_table(table, control)?;
    let new = || Walker {
        count,
        support,
        length,
        forced: &table.forced,
        cursor: counter.cursor(control),
        best: BinaryHeap::new(),
        charge: Charge::new(control),
    };
    let accept = |walker: &mut Walker, batch: &mut Batch| {
        batch.spell_out();
        batch.iter().try_for_each(|(closed, _)| walker.walk(closed))
    };
    let (plan, mut walkers) =
        (Plan::new(table, Algorithm::Auto, Detail::Items, control)?, Vec::new());
    Schedule::new(table, 0.0, control).run(plan.into_search(), &mut walkers, &new, &accept)?;

    let mut sorter = Sorter::new(RecordLayout::new(table), control);
    let best = walkers.iter().flat_map(|walker| &walker.best);
    sorter.add_all(best.map(|(_, itemset)| (&itemset[..], support)))?;
    Ok(sorter)
}

/// One thread's first `count` itemsets so far.
struct Walker<'a> {
    count: usize,
    support: u64,
    length: Bounds,
    forced: &'a [u32],
    cursor: Cursor<'a>,
    /// The last of them is on top.
    best: BinaryHeap<(Reverse<usize>, Vec<u32>)>,
    charge: Charge<'a>,
}

impl Walker<'_> {
    fn walk(&mut self, closed: &[u32]) -> Result<()> {
        let free: Vec<u32> =
            closed.iter().copied().filter(|item| !self.forced.contains(item)).collect();
        let longest = self.length.max.min(closed.len() as u64) as usize;
        for length in (self.forced.len().max(self.length.min as usize)..=longest).rev() {
            // A subset with this support has longer ones above it, so a length with none is the last.
            if !self.walk_subsets(&free, length - self.forced.len())? {
                break;
            }
        }
        Ok(())
    }

    /// Offers the subsets of `size` of the `free` items; returns whether shorter ones may follow.
    fn walk_subsets(&mut self, free: &[u32], size: usize) -> Result<bool> {
        let (mut chosen, mut any) = ((0..size).collect::<Vec<_>>(), false);
        loop {
            let mut itemset = self.with_forced(chosen.iter().map(|&at| free[at]));
            itemset.sort_unstable();
            let entry = (Reverse(itemset.len()), itemset);
            let is_full = self.best.len() == self.count;
            if is_full && self.best.peek().is_some_and(|last| *last < entry) {
                return Ok(false);
            }
            if self.cursor.support(&entry.1)? == self.support {
                any = true;
                if is_full {
                    self.best.pop();
                } else {
                    self.charge.add(64 + 4 * entry.1.len())?;
                }
                self.best.push(entry);
            }
            if !self.advance(free, &mut chosen)? {
                return Ok(any);
            }
        }
    }

    /// Moves to the next positions in order: of five items, [0, 1, 4] is followed by [0, 2, 3].
    /// It skips all that start with [0] and go on from 2, if even [0, 2, 3, 4] has more support.
    fn advance(&mut self, free: &[u32], chosen: &mut [usize]) -> Result<bool> {
        for place in (0..chosen.len()).rev() {
            let (next, needed) = (chosen[place] + 1, chosen.len() - place);
            if next + needed > free.len() {
                continue;
            }
            let widest =
                || chosen[..place].iter().map(|&at| free[at]).chain(free[next..].iter().copied());
            if needed == 1 || self.cursor.support(&self.with_forced(widest()))? == self.support {
                chosen[place..].iter_mut().zip(next..).for_each(|(at, position)| *at = position);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn with_forced(&self, items: impl Iterator<Item = u32>) -> Vec<u32> {
        items.chain(self.forced.iter().copied()).collect()
    }
}
