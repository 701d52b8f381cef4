//! What every stage needs: errors, cancellation, the memory budget, threads, buffers and SIMD.

pub mod budget;
pub mod buffer;
pub mod control;
pub mod error;
pub mod instruction_sets;
pub mod memory;
pub mod network;
pub mod order;
mod quicksort;
pub mod radix;
pub mod simd;
pub mod sort;
pub mod threads;
pub mod tuning;
