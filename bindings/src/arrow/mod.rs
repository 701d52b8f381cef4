//! Columns as plain Arrow arrays, and the few operations on values of any type that we need.
//!
//! Polars' own kernels are built without optimisation, so no loop over values may use them.

pub mod arrays;
pub mod column;
pub mod describe;
pub mod gather;
pub mod keys;
pub mod read;
