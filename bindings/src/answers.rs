//! Rules, support in other data, matches and the lattice, for Python and Polars.

mod itemsets;
pub mod lattice;
mod matches;
pub mod rules;
pub mod support;
