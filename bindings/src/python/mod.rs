//! The module `polars_itemsets._native`.

mod batches;
mod capsule;
mod categories;
mod errors;
mod fimi;
mod instruction_sets;
mod job;
mod lattice;
#[cfg(feature = "probes")]
mod probes;
mod rules;
mod run;
mod shared_job;
mod stream;
mod supports;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::batches::{counted_rows, item_places, reduced_rows};
    #[pymodule_export]
    use super::categories::distinct_items;
    #[pymodule_export]
    use super::instruction_sets::{instruction_sets, use_instruction_set};
    #[cfg(feature = "probes")]
    #[pymodule_export]
    use super::probes::{bias_forecasts, count_intersections, fill_fresh_memory, profile};
    #[pymodule_export]
    use super::shared_job::{SharedJob, job_state};
    #[pymodule_export]
    use super::{fimi::integer_rows, lattice::lattice, rules::rules, supports::supports};
    #[pymodule_export]
    use super::{job::EncodedJob, stream::Stream};

    /// The bytes that a reader may take. Polars ends the process if it cannot get them, and its
    /// buffers reserve up to twice the addresses that they fill.
    #[pyo3::pyfunction]
    fn available_memory() -> usize {
        itemsets_core::available_memory(2)
    }

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    /// A digest of the Rust source.
    #[pymodule_export]
    const BUILD: &str = env!("SOURCE_DIGEST");
}
