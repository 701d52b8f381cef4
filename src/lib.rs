//! Closed itemset mining. This crate knows neither Python nor Polars.
//!
//! Each folder imports only from those that are declared before it. docs/design.md has a map.

#![allow(clippy::needless_range_loop, reason = "kernels index several columns by one plane")]

mod runtime;

mod model;

mod reduce;

mod index;

mod search;

mod textbook;

mod plan;

mod output;

mod mine;

mod analysis;

mod cluster;

#[cfg(test)]
mod fuzz;

#[cfg(feature = "probes")]
pub mod probes;

pub use analysis::lattice::lattice;
pub use analysis::rules::query::RuleQuery;
pub use analysis::rules::search::mine_rules;
pub use analysis::support::SupportQuery;
pub use cluster::cut::{Prices, cut};
pub use cluster::piece::Piece;
pub use cluster::runner::Runner;
pub use index::matching::Matcher;
pub use mine::estimate::{Estimate, estimate};
pub use mine::job::Job;
pub use model::column::{Answer, Chunk, Column, ColumnType, Field, ListColumn};
pub use model::dataset::Dataset;
pub use model::kind::Kind;
pub use model::lists::Lists;
pub use model::query::{Algorithm, Bounds, Miner, Query, Support};
pub use model::source::{NO_ITEM, RowSource};
pub use output::columns::{Columns, Schema};
pub use output::counts::{Count, Spectrum};
pub use output::lines::{LineFormat, Lines};
pub use output::sink::{Footprint, Sink};
pub use reduce::given::GivenItemsets;
pub use runtime::budget::Budget;
pub use runtime::buffer::{filled, reserve, with_capacity, zeroed};
pub use runtime::control::Control;
pub use runtime::error::{Error, Progress, Result};
pub use runtime::instruction_sets;
pub use runtime::memory::available_memory;
pub use runtime::sort::sort;
pub use runtime::threads::Workers;
