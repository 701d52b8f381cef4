//! What benchmarks need to see, and users do not.

use itemsets_core::job::Group;
use itemsets_core::query::Query;
use itemsets_core::table::Dataset;
use itemsets_core::textbook::{naive, tripleeye};
use itemsets_core::{buffer, control::Control};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use crate::arrow::column::Column;
use crate::failure::Outcome;
use crate::input::encode::encode;

/// The intersections that the TripleEye paper's Algorithm 1 (`naive`) or Algorithm 4 takes.
#[pyfunction]
pub fn count_intersections(items: Column, naive: bool) -> PyResult<u64> {
    let count = || -> Outcome<u64> {
        let control = Control::unlimited(1);
        let (rows, vocabulary) = encode(&items, 1, &control)?;
        let data = Dataset { rows, items: vocabulary.len(), weights: None };
        let table = Group::new(data, &Query::default(), false, None, &control)?.table;
        let intersections = if naive { naive::intersections } else { tripleeye::intersections };
        Ok(intersections(&table.by_items.holders, table.codes.len(), 1, &control)?)
    };
    Ok(count()?)
}

/// Takes memory as results do, and writes to all of it.
#[pyfunction]
pub fn fill_fresh_memory(n_bytes: usize) -> PyResult<()> {
    let mut memory =
        buffer::try_with_capacity(n_bytes).ok_or_else(|| PyMemoryError::new_err(n_bytes))?;
    memory.resize(n_bytes, 1u8);
    std::hint::black_box(&memory);
    Ok(())
}
