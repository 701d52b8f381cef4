//! One node on the search path, with its table cut down to what lies below it.

use std::ops::Range;
use std::sync::Arc;

use super::bitsets::{Bitsets, SIZE, size_of_set};
use super::report::Mark;
use crate::lists::Lists;

/// The most planes that a frame split by bit can have.
pub const MASK_PLANES: usize = 8;
pub type Mask = [u32; MASK_PLANES];

/// One side of a sparse table.
#[derive(Clone, Default)]
pub struct Side {
    pub weights: Vec<u64>,
    /// What each entry stands for in an itemset; empty on the side that holds rows.
    pub names: Vec<u32>,
}

impl Side {
    /// Becomes the given entries of `from`.
    #[inline(always)]
    pub fn select(&mut self, from: &Side, entries: impl ExactSizeIterator<Item = u32> + Clone) {
        self.weights.clear();
        crate::buffer::reserve(&mut self.weights, entries.len());
        self.weights.extend(entries.clone().map(|entry| from.weights[entry as usize]));
        self.names.clear();
        if !from.names.is_empty() {
            self.names.extend(entries.map(|entry| from.names[entry as usize]));
        }
    }
    #[inline(always)]
    pub fn name(&self, entry: u32) -> u32 {
        self.names.get(entry as usize).copied().unwrap_or(0)
    }
}

/// A table as index arrays. Splitters are numbered candidates first, most frequent first.
#[derive(Clone, Default)]
pub struct Sparse {
    /// For each element, the splitters that hold it.
    pub holders: Lists,
    /// For each candidate, the elements that it holds.
    pub held: Lists,
    pub elements: Side,
    pub splitters: Side,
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
    pub mark: Mark,
    pub sparse: Option<Arc<Sparse>>,
    /// By set: the candidates, largest first, then the finished sets.
    pub sets: Bitsets,
    /// By set: the node's own elements.
    pub own: Vec<u32>,
    /// By bit: the joined splitters that still have a bit.
    pub closure: Mask,
    /// By bit: each candidate's bit, with the bits of the candidates before it.
    pub order: Vec<(usize, Mask)>,
    /// By bit: the child, if any, that stands for the node itself and all children up to its own.
    pub rest: Option<usize>,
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
