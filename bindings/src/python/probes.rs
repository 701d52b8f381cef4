//! What benchmarks need to see, and users do not.

use itemsets_core::{Algorithm, Control, filled, probes};
use pyo3::prelude::*;

use super::job::EncodedJob;
use crate::failure::{Failure, invalid};

/// The intersections that the TripleEye paper's Algorithm 1 (`naive`) or Algorithm 4 takes.
#[pyfunction]
pub fn count_intersections(job: &EncodedJob, naive: bool) -> PyResult<u64> {
    let control = &Control::unlimited(1);
    let count = probes::count_intersections(job.take_loaded(control)?.data, naive, control);
    Ok(count.map_err(Failure::from)?)
}

/// The seconds of a count that stops at `work_limit`, and the work of each of its operations.
#[pyfunction]
pub fn profile(job: &EncodedJob, work_limit: u64) -> PyResult<(f64, Vec<(&'static str, u64)>)> {
    let job = job.take_loaded(&Control::unlimited(1))?;
    let Algorithm::Tuned(miner) = job.query.algorithm else {
        return Err(invalid("name a tuned miner").into());
    };
    let profile = probes::profile(job.data, &job.query, miner, work_limit, &Control::unlimited(1));
    Ok(profile.map_err(Failure::from)?)
}

/// Scales the forecasts for sparse frames, frames split by bit, and frames split by set.
#[pyfunction]
pub fn bias_forecasts(factors: [f64; 3]) {
    probes::bias_forecasts(factors);
}

/// Takes memory as results do, and writes to all of it.
#[pyfunction]
pub fn fill_fresh_memory(n_bytes: usize) -> PyResult<()> {
    std::hint::black_box(filled(1u8, n_bytes, &Control::unlimited(1)).map_err(Failure::from)?);
    Ok(())
}
