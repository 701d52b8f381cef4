//! Where found itemsets go: into columns, lines or counts, and through a sort on the way.

mod buckets;
pub mod columns;
pub mod counts;
pub mod lines;
pub mod records;
mod replay;
pub mod runs;
pub mod sink;
pub mod sorter;
