//! Estimates of a search's size, and the choice of miner that rests on them.

pub mod choice;
pub mod sample;
