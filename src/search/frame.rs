//! One node on the search path, with its table cut down to what lies below it.

use std::ops::Range;
use std::sync::Arc;

use super::bitsets::{Bitsets, SIZE, size_of_set};
use super::report::Mark;
use crate::model::lists::Lists;
use crate::model::matrix::Matrix;

/// The most planes that a frame split by bit can have.
pub const MASK_PLANES: usize = 8;
pub type Mask = [u32; MASK_PLANES];

/// A table as index arrays. Splitters are numbered candidates first, most frequent first.
#[derive(Clone, Default)]
pub struct SparseTable {
    pub matrix: Matrix,
    /// For each candidate, the elements that it holds.
    pub held: Lists,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Form {
    #[default]
    Sparse,
    /// Each element is a bitset of splitters; a child keeps the entries that have one bit.
    ByBit,
    /// Each splitter is a bitset of elements; a child intersects the entries with one of them.
    BySet,
}

/// Child `c` joins candidate `c`. The candidates before `c` stay candidates there (the paper's
/// RightSibDesc), and those after it are finished, so children can be visited in any order.
#[derive(Clone, Default)]
pub struct Frame {
    pub form: Form,
    pub candidates: usize,
    /// The children that are still to be visited.
    pub children: Range<usize>,
    /// The weight of the splitters joined so far, less those in `closure`.
    pub joined: u64,
    /// The weight of the elements that remain.
    pub remaining: u64,
    pub(super) mark: Mark,
    pub(super) sparse: Option<Arc<SparseTable>>,
    /// By set: the candidates, largest first, then the finished sets.
    pub(super) sets: Bitsets,
    /// By set: the node's own elements.
    pub(super) own: Vec<u32>,
    /// By set: the most axes that a cube may have.
    pub(super) most_axes: usize,
    /// By bit: the joined splitters that still have a bit.
    pub(super) closure: Mask,
    /// By bit: each candidate's bit, with the bits of the candidates before it.
    pub(super) order: Vec<(usize, Mask)>,
    /// By bit: the child, if any, that sheds the later candidates. It joins nothing, and stands
    /// for the node itself and all children up to its own.
    pub(super) rest: Option<usize>,
}

impl Frame {
    /// Roughly how many elements a child will have.
    pub fn child_size(&self, child: usize) -> usize {
        match (self.form, &self.sparse) {
            (Form::Sparse, Some(table)) => table.held.span(child).len(),
            (Form::BySet, _) => self.sets.get(SIZE, child) as usize,
            _ => self.sets.len / 2,
        }
    }

    /// The weight of all splitters joined so far.
    pub fn all_joined(&self) -> u64 {
        let closure = if self.form == Form::ByBit { size_of_set(&self.closure) } else { 0 };
        self.joined + closure as u64
    }

    /// The share of this node's work that is guessed to lie in `children`.
    pub fn share_of(&self, children: Range<usize>) -> f64 {
        let up_to = |child: usize| (child as f64 / self.candidates as f64).powi(2);
        up_to(children.end) - up_to(children.start)
    }
}
