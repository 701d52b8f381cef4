//! A whole request, from encoded rows to sinks: reduce, plan, search on threads, and put in order.

mod closures;
pub mod estimate;
pub mod family;
pub mod generators;
pub mod group;
pub mod hashes;
pub mod job;
pub mod schedule;
pub mod sinks;
mod sorted;
pub mod start;
pub mod tall;
pub mod ties;
mod top;
