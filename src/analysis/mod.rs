//! What is worked out from itemsets: rules, their support in other data, and their lattice.

pub mod lattice;
pub mod rules;
pub mod support;
