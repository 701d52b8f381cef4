//! The data, the question and the answer, as plain values.

pub mod batch;
pub mod column;
pub mod dataset;
pub mod itemsets;
pub mod kind;
pub mod lists;
pub mod matrix;
pub mod names;
pub mod query;
pub mod source;
