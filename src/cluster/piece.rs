//! A place in a job.

use std::ops::Range;

use crate::model::query::Miner;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Groups(Range<usize>),
    /// Some children of the node at `path`; with none, what visiting the node itself reports.
    Subtrees {
        group: usize,
        miner: Miner,
        path: Vec<usize>,
        children: Option<Range<usize>>,
    },
}
