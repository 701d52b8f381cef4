//! The three forms that a frame's table can take, and how each makes a child.

pub mod by_bit;
pub mod by_set;
mod overlaps;
pub mod sparse;
pub mod tallies;
