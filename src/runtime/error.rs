//! Why a job ends without its result.

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// The caller asked the job to stop.
    Interrupted,
    /// The result would pass the memory limit; `estimate` is set if the search never began.
    TooLarge { limit: usize, progress: Progress, estimate: Option<f64> },
    /// The system cannot give a buffer of so many bytes.
    OutOfMemory { bytes: usize },
    /// The input or the options cannot be served; the text says why.
    Invalid(String),
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub itemsets: u64,
    /// The share of the search that is done, from 0 to 1.
    pub share: f64,
}
