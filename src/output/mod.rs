//! Where found itemsets go: into columns, lines or counts, and through a sort on the way.

pub mod columns;
pub mod counts;
pub mod lines;
pub mod records;
pub mod sink;
pub mod sorter;
