//! What a caller asks for.

use super::kind::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Miner {
    /// Itemsets grow, and support falls.
    PrefixTree,
    /// Rows are intersected, and length falls.
    TripleEye,
}

impl Miner {
    pub fn name(self) -> &'static str {
        self.orient("prefix_tree", "tripleeye").0
    }

    /// Turns a pair that is (of items, of rows) into (of splitters, of elements), and back. So
    /// (length, support) becomes the weights of (the joined splitters, the remaining elements).
    #[inline(always)]
    pub(crate) fn orient<T>(self, first: T, second: T) -> (T, T) {
        match self {
            Miner::PrefixTree => (first, second),
            Miner::TripleEye => (second, first),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Algorithm {
    #[default]
    Auto,
    Tuned(Miner),
    Textbook(Miner),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Support {
    Count(u64),
    Share(f64),
}

/// An inclusive range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub min: u64,
    pub max: u64,
}

impl Bounds {
    pub const ANY: Bounds = Bounds { min: 1, max: u64::MAX };

    #[inline(always)]
    pub(crate) fn holds(self, value: u64) -> bool {
        (self.min <= value) & (value <= self.max)
    }
}

#[derive(Clone, Debug)]
pub struct Query {
    pub kind: Kind,
    pub algorithm: Algorithm,
    pub length: Bounds,
    pub min_support: Support,
    pub max_support: Support,
    pub multiset: bool,
    /// Item codes; a repeat counts in a multiset.
    pub containing: Vec<u32>,
    pub top_k: Option<usize>,
    pub sort: bool,
}

impl Default for Query {
    fn default() -> Self {
        Self {
            kind: Kind::Closed,
            algorithm: Algorithm::Auto,
            length: Bounds::ANY,
            min_support: Support::Count(1),
            max_support: Support::Count(u64::MAX),
            multiset: false,
            containing: Vec::new(),
            top_k: None,
            sort: true,
        }
    }
}

impl Query {
    /// The support bounds as counts, for data of weight `total`.
    pub(crate) fn support(&self, total: u64) -> Bounds {
        let share_of = |count: u64| count as f64 / total as f64;
        let min = match self.min_support {
            Support::Count(count) => count,
            Support::Share(share) => first_where(total, |count| share_of(count) >= share),
        };
        let max = match self.max_support {
            Support::Count(count) => count,
            Support::Share(share) => first_where(total, |count| share_of(count) > share) - 1,
        };
        Bounds { min, max }
    }
}

/// The first count in `1..=total` that passes, or `total + 1`. Multiplying the share by the total
/// would round the wrong way: 0.28 * 25 is more than 7.
fn first_where(total: u64, passes: impl Fn(u64) -> bool) -> u64 {
    let (mut low, mut high) = (1, total + 1);
    while low < high {
        let middle = low + (high - low) / 2;
        if passes(middle) { high = middle } else { low = middle + 1 }
    }
    low
}
