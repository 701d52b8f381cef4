//! Closed itemset mining. This crate knows neither Python nor Polars.

pub mod control;
pub mod lists;
pub mod threads;
