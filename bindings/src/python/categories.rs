//! Which categories a column has.

use pyo3::prelude::*;

use super::run::Run;
use crate::arrow::column::Column;
use crate::input::categories::distinct;

/// The distinct items in a column of lists, ascending.
#[pyfunction]
pub fn distinct_items(py: Python, lists: Column, run: Run) -> PyResult<Column> {
    run.watch(py, |control| distinct(&lists, control).map(Column::from))
}
