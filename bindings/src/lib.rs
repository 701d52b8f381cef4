use pyo3::prelude::*;
use pyo3_polars::PySeries;
#[pyfunction]
fn echo(s: PySeries) -> PySeries { s }
#[pymodule]
fn _native(m: &Bound<'_, PyModule>) -> PyResult<()> { m.add_function(wrap_pyfunction!(echo, m)?) }
