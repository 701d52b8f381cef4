//! From columns and text to what the core reads: rows of codes, weights and positions.

pub mod encode;
pub mod fimi;
pub mod itemsets;
pub mod positions;
pub mod vocabulary;
pub mod weights;
