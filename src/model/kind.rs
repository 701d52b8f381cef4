//! The kinds of itemset, and all that differs between their searches.
//!
//! A search asks these questions and never names a kind. A candidate is *perfect* when every row of
//! the node has it, so that adding it leaves the support as it is.
//!
//! | kind | a perfect candidate | finished splitters | a node is reported |
//! | --- | --- | --- | --- |
//! | closed | joins the node | are carried | always |
//! | maximal | joins the node | are carried | if nothing frequent extends it |
//! | frequent | stays a candidate | are dropped | always |
//! | generators | is dropped | are dropped | always, and sifted afterwards |

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    #[default]
    Closed,
    Maximal,
    Frequent,
    Generators,
}

impl Kind {
    /// Perfect candidates join the node, and finished splitters tell whether it is a repeat.
    #[inline(always)]
    pub(crate) fn takes_closure(self) -> bool {
        matches!(self, Kind::Closed | Kind::Maximal)
    }

    /// Perfect candidates branch like any other, so every subset of a closure is a result.
    #[inline(always)]
    pub(crate) fn keeps_perfect(self) -> bool {
        self == Kind::Frequent
    }

    /// Perfect candidates are dropped. That compares a node's support with its children's, so the
    /// node must keep all its rows, even those too short to be in any result below it.
    #[inline(always)]
    pub(crate) fn drops_perfect(self) -> bool {
        self == Kind::Generators
    }

    /// A result has no frequent extension. That takes the exact weights of finished splitters,
    /// and makes the results depend on the threshold, which therefore cannot rise.
    #[inline(always)]
    pub(crate) fn wants_leaves(self) -> bool {
        self == Kind::Maximal
    }

    /// The results are all intersections of rows. They can then be found from either side: by
    /// TripleEye, and by the shortcuts that go through subsets of elements.
    #[inline(always)]
    pub(crate) fn is_symmetric(self) -> bool {
        self == Kind::Closed
    }
}
