//! Which lists hold an itemset, and which itemsets a list holds.

mod bitmaps;
pub mod containment;
pub mod matching;
pub mod projection;
pub mod row_ids;
pub mod support;
mod visitors;
