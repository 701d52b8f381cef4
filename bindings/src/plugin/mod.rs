//! The expressions, which Polars calls through its plugin interface.

mod abi;
mod budget;
mod closed;
mod literal;
mod matches;
#[cfg(feature = "probes")]
mod probes;
