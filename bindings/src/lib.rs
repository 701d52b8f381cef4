//! The Python module and the Polars plugin. They convert, release the GIL and call the core.

mod answers;
mod arrays;
mod decode;
mod encode;
mod failure;
mod fimi;
mod job;
mod memory;
mod plugin;
mod probes;
mod request;
mod shared_job;
mod stream;
mod vocabulary;
mod watch;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::answers::{lattice::lattice, rules::rules, support::supports};
    #[pymodule_export]
    use crate::fimi::integer_rows;
    #[pymodule_export]
    use crate::job::Job;
    #[pymodule_export]
    use crate::memory::available_memory;
    #[pymodule_export]
    use crate::probes::{
        count_intersections, fill_fresh_memory, instruction_sets, use_instruction_set,
    };
    #[pymodule_export]
    use crate::shared_job::{SharedJob, job_state};
    #[pymodule_export]
    use crate::stream::Stream;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    /// A digest of the Rust source.
    #[pymodule_export]
    const BUILD: &str = env!("SOURCE_DIGEST");
}
