//! Lets tests and benchmarks run each set of kernels that the processor has.

use itemsets_core::instruction_sets as sets;
use pyo3::prelude::*;

use crate::failure::invalid;

/// Best first.
#[pyfunction]
pub fn instruction_sets() -> Vec<&'static str> {
    sets::names()
}

#[pyfunction]
pub fn use_instruction_set(name: &str) -> PyResult<()> {
    let position = sets::names().iter().position(|&known| known == name);
    sets::prefer(position.ok_or_else(|| invalid(format!("this processor has no {name}")))?);
    Ok(())
}
