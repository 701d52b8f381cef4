//! From encoded rows to the table that is searched. No answer changes on the way.
//!
//! A table's columns are *attributes*. An attribute is an item or, in a multiset, "at least so many
//! copies of an item".

pub mod focus;
pub mod given;
pub mod merge;
pub mod multiset;
pub mod projections;
mod prune;
pub mod ranking;
pub mod segment;
pub mod table;
