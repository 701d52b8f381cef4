//! Ways to settle many nodes without visiting them, or to make their tables smaller.

pub mod bit_cube;
mod cells;
pub mod entry_cube;
pub mod leaders;
pub mod maximal;
pub mod merge;
pub mod singles;
mod zeta;
