//! A `pl.Series` crosses by Arrow's PyCapsule interface, which copies no values.
#![allow(unsafe_code, reason = "Arrow's C stream interface")]

use std::ffi::CStr;

use polars_arrow::ffi::{ArrowArrayStream, ArrowArrayStreamReader, export_iterator};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCapsule, PyType};

use crate::arrow::column::{Column, Values};
use crate::failure::Outcome;

const CAPSULE_NAME: &CStr = c"arrow_array_stream";

fn series_class(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static SERIES: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    SERIES.import(py, "polars", "Series")
}

impl FromPyObject<'_, '_> for Column {
    type Error = PyErr;

    fn extract(series: Borrowed<PyAny>) -> PyResult<Self> {
        // An import checks no value, so only Polars is trusted to export.
        if !series.is_instance(series_class(series.py())?)? {
            return Err(PyTypeError::new_err(format!(
                "a Series is needed, not {}",
                series.get_type()
            )));
        }
        let capsule = series.call_method0(intern!(series.py(), "__arrow_c_stream__"))?;
        let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(CAPSULE_NAME))?;
        // SAFETY: a capsule of this name holds a stream, and nobody else has this new one. What is
        // left in its place counts as released.
        let stream = unsafe { pointer.cast().replace(ArrowArrayStream::empty()) };
        // SAFETY: Polars made the stream.
        Ok(unsafe { read(stream) }?)
    }
}

/// # Safety
///
/// `stream` and its arrays must follow Arrow's specification.
unsafe fn read(mut stream: ArrowArrayStream) -> Outcome<Column> {
    // SAFETY: the caller vouches for the stream.
    let mut reader = unsafe { ArrowArrayStreamReader::try_new(&mut stream) }?;
    // SAFETY: the caller vouches for its arrays.
    let chunks = std::iter::from_fn(|| unsafe { reader.next() }).collect::<Result<_, _>>()?;
    Ok(Column { field: reader.field().clone(), chunks })
}

impl FromPyObject<'_, '_> for Values {
    type Error = PyErr;

    fn extract(series: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(series.extract::<Column>()?.joined())
    }
}

/// What `pl.Series` is given to import.
#[pyclass(frozen, module = "polars_itemsets._native")]
struct Export(Column);

#[pymethods]
impl Export {
    /// The interface lets a producer pass over the schema that is asked for.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let Column { field, chunks } = self.0.clone();
        let stream = export_iterator(Box::new(chunks.into_iter().map(Ok)), field);
        PyCapsule::new_with_value(py, stream, CAPSULE_NAME)
    }
}

impl<'py> IntoPyObject<'py> for Column {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        series_class(py)?.call1((Export(self),))
    }
}
