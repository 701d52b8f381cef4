//! The quick way to read a FIMI file.

use pyo3::prelude::*;

use super::run::Run;
use crate::arrow::column::Column;
use crate::input::fimi;

/// See [`fimi::integer_rows`]. None too if `text` is not UTF-8.
#[pyfunction]
pub fn integer_rows(py: Python, text: &[u8], run: Run) -> PyResult<Option<Column>> {
    let Ok(text) = str::from_utf8(text) else { return Ok(None) };
    run.watch(py, |control| fimi::integer_rows(text, control))
}
