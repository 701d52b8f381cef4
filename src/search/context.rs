//! What all the forms and shortcuts of one thread's search share.

use super::cost::Operation;
use super::report::Reporter;
use crate::model::batch::Detail;
use crate::model::kind::Kind;
use crate::model::query::{Bounds, Miner};
use crate::runtime::control::Pace;

/// The most bits, or entries, whose subsets a cube tabulates.
pub const MAX_AXES: usize = 12;

/// The query, in the search's terms.
#[derive(Clone, Copy, Debug)]
pub struct Constraints {
    pub miner: Miner,
    pub kind: Kind,
    pub detail: Detail,
    /// Bounds on the weight of a node's joined splitters.
    pub joined: Bounds,
    /// Bounds on the weight of a node's elements.
    pub remaining: Bounds,
    /// No result is longer.
    pub longest: u64,
    pub visit_items: u64,
}

impl Constraints {
    /// Whether the kernels must keep track of the names of splitters.
    #[inline(always)]
    pub(super) fn names_splitters(&self) -> bool {
        self.detail == Detail::Items && self.miner == Miner::PrefixTree
    }

    #[inline(always)]
    pub(super) fn names_elements(&self) -> bool {
        self.detail == Detail::Items && self.miner == Miner::TripleEye
    }

    /// The least weight of elements, as bitset kernels compare it.
    #[inline(always)]
    pub(super) fn least(&self) -> u32 {
        self.remaining.min.min(i32::MAX as u64) as u32
    }

    /// The weight of candidates that an element needs, to be in any result below a node.
    #[inline(always)]
    pub(super) fn need(&self, joined: u64) -> u64 {
        if self.kind.drops_perfect() { 0 } else { self.joined.min.saturating_sub(joined) }
    }

    /// How many axes a cube may have, if its cells join at most `joined` and keep at most
    /// `remaining`. A cube reports all its results before the caller can charge them, pass them on
    /// or stop, so long itemsets get a small one: 4 axes for 250,000 items.
    #[inline(always)]
    pub(super) fn most_axes(&self, joined: u64, remaining: u64) -> usize {
        let length = self.miner.orient(joined, remaining).0.min(self.longest);
        if length <= self.visit_items >> MAX_AXES {
            return MAX_AXES;
        }
        (self.visit_items / length).max(1).ilog2() as usize
    }
}

pub struct Context<'a> {
    pub constraints: Constraints,
    /// All that has been spent; see [`super::cost`].
    pub work: u64,
    #[cfg(feature = "probes")]
    pub work_by_operation: [u64; Operation::NAMES.len()],
    pub(super) pace: Pace<'a>,
    pub(super) reporter: Reporter,
}

impl<'a> Context<'a> {
    pub(super) fn new(constraints: Constraints, pace: Pace<'a>, reporter: Reporter) -> Self {
        Self {
            constraints,
            work: 0,
            #[cfg(feature = "probes")]
            work_by_operation: [0; Operation::NAMES.len()],
            pace,
            reporter,
        }
    }

    #[inline(always)]
    pub fn spend(&mut self, operation: Operation) {
        self.work += operation.work();
        #[cfg(feature = "probes")]
        {
            self.work_by_operation[operation.number()] += operation.work();
        }
        #[cfg(test)]
        self.reach(Operation::NAMES[operation.number()], true);
    }

    /// Marks a branch that the fuzz must be seen to reach, if it `is_taken`.
    #[inline(always)]
    pub fn reach(&self, _branch: &'static str, _is_taken: bool) {
        #[cfg(test)]
        if _is_taken {
            super::coverage::reach(self.constraints.kind, self.constraints.miner, _branch);
        }
    }

    /// Records a node if it passes the bounds; returns whether its items must follow.
    #[inline(always)]
    pub(super) fn offer(&mut self, joined: u64, remaining: u64) -> bool {
        let passes =
            self.constraints.joined.holds(joined) & self.constraints.remaining.holds(remaining);
        if self.constraints.detail == Detail::Count || !passes {
            self.count(u64::from(passes));
            return false;
        }
        self.record(joined, remaining)
    }

    /// The same for a node that is known to pass, where the output needs more than a count.
    #[inline(always)]
    pub(super) fn record(&mut self, joined: u64, remaining: u64) -> bool {
        debug_assert!(self.constraints.joined.holds(joined), "only results are recorded");
        let (length, support) = self.constraints.miner.orient(joined, remaining);
        debug_assert!((1..=self.constraints.longest).contains(&length) && support > 0);
        self.count(1);
        self.reporter.batch.lengths.push(length as u32);
        self.reporter.batch.supports.push(support);
        self.constraints.detail == Detail::Items
    }

    #[inline(always)]
    pub(super) fn count(&mut self, itemsets: u64) {
        self.reporter.batch.count += itemsets;
    }
}
