//! The Python module and the Polars plugin. They convert, release the GIL and call the core.
//!
//! Each module imports only from those before it: [`failure`], [`arrow`], [`input`],
//! [`output`], [`job`], and then the two interfaces, [`python`] and [`plugin`].

mod arrow;
mod failure;
mod input;
mod job;
mod output;
mod plugin;
mod python;
