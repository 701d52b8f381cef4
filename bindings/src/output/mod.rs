//! From what the core finds to columns.

pub mod decode;
pub mod itemsets;
pub mod row_ids;
