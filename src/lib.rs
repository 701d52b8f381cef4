//! Closed itemset mining. This crate knows neither Python nor Polars.
//!
//! Data flows one way: [`table`] reduces encoded rows, [`plan`] picks a miner, [`schedule`] runs
//! the [`search`] on threads, and a [`sink`] takes what it finds. [`job`] ties these together,
//! and [`answers`] builds on it.

#![allow(clippy::needless_range_loop, reason = "kernels index several columns by one plane")]

pub mod answers;
pub mod buffer;
pub mod control;
pub mod estimate;
pub mod found;
pub mod index;
pub mod job;
pub mod lists;
pub mod miners;
pub mod multiset;
pub mod names;
pub mod pieces;
pub mod plan;
pub mod query;
pub mod row_ids;
pub mod schedule;
pub mod search;
pub mod simd;
pub mod sink;
pub mod sorting;
pub mod table;
pub mod textbook;
pub mod threads;
