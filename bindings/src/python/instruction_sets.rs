//! Lets tests and benchmarks run each set of kernels that the processor has.

use itemsets_core::simd;
use pyo3::prelude::*;

use crate::failure::invalid;

/// Best first.
#[pyfunction]
pub fn instruction_sets() -> Vec<&'static str> {
    simd::levels().into_iter().map(|(name, _)| name).collect()
}

#[pyfunction]
pub fn use_instruction_set(name: &str) -> PyResult<()> {
    let level = simd::levels().into_iter().find(|(known, _)| *known == name);
    simd::force(level.ok_or_else(|| invalid(format!("this processor has no {name}")))?.1);
    Ok(())
}
