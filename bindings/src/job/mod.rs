//! What both interfaces ask of the core: columns and options in, a column of itemsets out.

pub mod options;
pub mod request;
pub mod work;
