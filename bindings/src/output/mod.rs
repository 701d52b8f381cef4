//! From what the core finds to columns.

pub mod answer;
pub mod decode;
