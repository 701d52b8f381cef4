//! What can go wrong, and how Python and Polars are told.

use itemsets_core::control::{Error, Progress};
use polars_core::prelude::PolarsError;
use pyo3::exceptions::{PyKeyboardInterrupt, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(polars_itemsets._runtime.errors, ResultTooLargeError);

#[derive(Debug)]
pub enum Failure {
    Core(Error),
    Type(String),
    /// A result of something other than itemsets is too large; what to do about it.
    TooLarge {
        limit: usize,
        advice: &'static str,
    },
}

pub type Outcome<T> = Result<T, Failure>;

pub fn invalid(message: impl Into<String>) -> Failure {
    Failure::Core(Error::Invalid(message.into()))
}

/// Replaces the advice that comes with a result that is too large.
pub fn advising(advice: &'static str) -> impl Fn(Failure) -> Failure {
    move |failure| match failure {
        Failure::Core(Error::TooLarge { limit, .. }) => Failure::TooLarge { limit, advice },
        other => other,
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Failure::Core(error)
    }
}

impl From<PolarsError> for Failure {
    fn from(error: PolarsError) -> Self {
        invalid(error.to_string())
    }
}

impl Failure {
    fn message(&self) -> String {
        match self {
            Failure::Type(message) | Failure::Core(Error::Invalid(message)) => message.clone(),
            Failure::Core(Error::Interrupted) => "the search was stopped".into(),
            Failure::TooLarge { limit, advice } => {
                format!("the result would pass memory_limit ({limit} bytes). {advice}")
            }
            Failure::Core(Error::TooLarge {
                limit,
                progress: Progress { itemsets, share },
                estimate,
            }) => {
                let how_far = match estimate {
                    Some(count) => format!(
                        "a sample of the search shows {count:.1e} itemsets or more, so it was not begun"
                    ),
                    None => format!(
                        "the run stopped after {itemsets} itemsets, about {:.0}% of the way",
                        share * 100.0
                    ),
                };
                format!(
                    "the result would pass memory_limit ({limit} bytes): {how_far}. Ask for less with top_k, \
                     a higher min_support or a higher minlen, or stream closed itemsets with scan_closed; \
                     closed_spectrum shows what each threshold would leave"
                )
            }
        }
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        let message = failure.message();
        match failure {
            Failure::Type(_) => PyTypeError::new_err(message),
            Failure::Core(Error::Invalid(_)) => PyValueError::new_err(message),
            Failure::Core(Error::Interrupted) => PyKeyboardInterrupt::new_err(message),
            Failure::Core(Error::TooLarge { .. }) | Failure::TooLarge { .. } => {
                ResultTooLargeError::new_err(("{0}", message))
            }
        }
    }
}

impl From<Failure> for PolarsError {
    fn from(failure: Failure) -> Self {
        // The plugin interface passes messages as C strings.
        PolarsError::ComputeError(failure.message().replace('\0', "\\0").into())
    }
}
