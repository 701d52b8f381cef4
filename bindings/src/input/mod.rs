//! From columns and text to what the core reads: rows of codes, weights and positions.

mod bits;
mod distance;
pub mod encode;
pub mod fimi;
pub mod itemsets;
mod layout;
pub mod positions;
pub mod rows;
pub mod vocabulary;
pub mod weights;
