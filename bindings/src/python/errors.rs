//! Failures, as the classes of `_runtime/errors.py`.

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple};

use crate::failure::{Failure, Message};

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        Python::attach(|py| exception(py, failure).unwrap_or_else(|error| error))
    }
}

fn exception<'py>(py: Python<'py>, failure: Failure) -> PyResult<PyErr> {
    let errors = py.import("polars_itemsets._runtime.errors")?;
    let make = |class: &str, message: Message, named: Option<&Bound<'py, PyDict>>| {
        let arguments = [vec![message.template.to_owned()], message.values].concat();
        errors.getattr(class)?.call(PyTuple::new(py, arguments)?, named)
    };
    Ok(PyErr::from_value(match failure {
        Failure::Interrupted => return Ok(PyKeyboardInterrupt::new_err(failure.to_string())),
        Failure::Data(message) => make("DataError", message, None)?,
        Failure::Option(message) => make("OptionError", message, None)?,
        Failure::OptionType(message) => make("OptionTypeError", message, None)?,
        Failure::TooLarge { cause, advice, .. } => {
            let named = [("advice", make("Message", advice, None)?)].into_py_dict(py)?;
            make("ResultTooLargeError", cause, Some(&named))?
        }
    }))
}
