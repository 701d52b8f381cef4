//! What can go wrong, in a form that Python and Polars can each be told.

use std::fmt::{self, Display};

use itemsets_core::{Error, Progress};
use polars_error::PolarsError;

/// As `Message` in `_runtime/errors.py`: a named field of the template is an option, which each
/// interface spells in its own way, and a numbered one is a value. Users' text is always a value.
#[derive(Debug)]
pub struct Message {
    pub template: &'static str,
    pub values: Vec<String>,
}

impl Message {
    pub fn new(template: &'static str, values: &[&dyn Display]) -> Self {
        Self { template, values: values.iter().map(ToString::to_string).collect() }
    }
}

impl Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // Text and fields alternate.
        for (nth, part) in self.template.split(['{', '}']).enumerate() {
            match part.parse::<usize>() {
                _ if nth % 2 == 0 => out.write_str(part)?,
                Ok(number) => out.write_str(&self.values[number])?,
                Err(_) => write!(out, "`{part}`")?,
            }
        }
        Ok(())
    }
}

#[derive(Debug)]
pub enum Failure {
    Interrupted,
    /// The data is at fault.
    Data(Message),
    /// An option's value does not suit the data.
    Option(Message),
    /// An option, or the column that it names, has the wrong type.
    OptionType(Message),
    TooLarge {
        /// `None` if it was the system that had no room.
        limit: Option<usize>,
        cause: Message,
        advice: Message,
    },
}

pub type Outcome<T> = Result<T, Failure>;

/// Bad data, for a message that names no option.
pub fn invalid(text: impl Display) -> Failure {
    Failure::Data(Message::new("{0}", &[&text]))
}

/// For a result of something other than itemsets: if it is too large, gives `advice` instead.
pub fn advising(advice: &'static str) -> impl Fn(Failure) -> Failure {
    move |failure| match failure {
        Failure::TooLarge { limit, cause, .. } => {
            let plain =
                |limit| Message::new("the result would pass {memory_limit} ({0} bytes)", &[&limit]);
            let cause = limit.map_or(cause, plain);
            Failure::TooLarge { limit, cause, advice: Message::new(advice, &[]) }
        }
        other => other,
    }
}

fn too_many_itemsets(limit: usize, progress: Progress, estimate: Option<f64>) -> Failure {
    let how_far = match estimate {
        Some(count) => format!(
            "a sample of the search shows {count:.1e} itemsets or more, so it was not begun"
        ),
        None => format!(
            "the run stopped after {} itemsets, about {:.0}% of the way",
            progress.itemsets,
            progress.share * 100.0
        ),
    };
    let cause = "the result would pass {memory_limit} ({0} bytes): {1}";
    let advice = "Ask for less with {top_k}, a higher {min_support} or a higher {minlen}, or \
                  stream closed itemsets with scan_closed; closed_spectrum shows what each \
                  threshold would leave";
    Failure::TooLarge {
        limit: Some(limit),
        cause: Message::new(cause, &[&limit, &how_far]),
        advice: Message::new(advice, &[]),
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted => Failure::Interrupted,
            Error::Invalid(text) => invalid(text),
            Error::OutOfMemory { bytes } => Failure::TooLarge {
                limit: None,
                cause: Message::new(
                    "the system has no room for {0} more bytes, whatever {memory_limit} allows",
                    &[&bytes],
                ),
                advice: Message::new(
                    "Give it fewer rows or items, or ask for less with a higher {min_support}",
                    &[],
                ),
            },
            Error::TooLarge { limit, progress, estimate } => {
                too_many_itemsets(limit, progress, estimate)
            }
        }
    }
}

impl From<PolarsError> for Failure {
    fn from(error: PolarsError) -> Self {
        invalid(error)
    }
}

impl Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Failure::Interrupted => out.write_str("the search was stopped"),
            Failure::Data(message) | Failure::Option(message) | Failure::OptionType(message) => {
                message.fmt(out)
            }
            Failure::TooLarge { cause, advice, .. } => write!(out, "{cause}. {advice}"),
        }
    }
}
