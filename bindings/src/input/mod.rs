//! From columns and text to what the core reads: rows of codes, weights and positions.

mod bits;
pub mod categories;
mod distance;
pub mod encode;
pub mod fimi;
mod hashed;
pub mod itemsets;
mod layout;
pub mod positions;
mod rows;
pub mod vocabulary;
pub mod weights;
