//! What benchmarks need to see or set, and users do not.

use std::sync::atomic::Ordering::Relaxed;

use crate::model::batch::Detail;
use crate::model::dataset::Dataset;
use crate::model::query::{Miner, Query};
use crate::plan::choice::Plan;
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::search::cost::{BIASES, Operation};
use crate::textbook::{naive, tripleeye};

/// Scales the forecasts for sparse frames, frames split by bit, and frames split by set.
pub fn bias_forecasts(factors: [f64; 3]) {
    BIASES.iter().zip(factors).for_each(|(bias, factor)| bias.store(factor.to_bits(), Relaxed));
}

/// The intersections that the TripleEye paper's Algorithm 1 (`naive`) or Algorithm 4 takes.
pub fn count_intersections(data: Dataset, naive: bool, control: &Control) -> Result<u64> {
    let table = Table::new(data, &Query::default(), control)?;
    let intersections = if naive { naive::intersections } else { tripleeye::intersections };
    intersections(table.rows(), table.codes.len(), 1, control)
}

/// Counts on one thread until `work_limit`; returns the seconds, and the work of each operation.
pub fn profile(
    data: Dataset,
    query: &Query,
    miner: Miner,
    work_limit: u64,
    control: &Control,
) -> Result<(f64, Vec<(&'static str, u64)>)> {
    let table = Table::new(data, query, control)?;
    let mut search = Plan::of(&table, miner, Detail::Count, control)?.into_search();
    search.kernel.context.work_by_operation.fill(0);
    let start = std::time::Instant::now();
    search.advance(work_limit)?;
    let work = Operation::NAMES.iter().copied().zip(search.kernel.context.work_by_operation);
    Ok((start.elapsed().as_secs_f64(), work.collect()))
}
