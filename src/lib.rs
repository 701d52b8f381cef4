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

#[allow(unexpected_cfgs)]
pub const TUNING: bool = cfg!(tuning);
pub static TUNE: [std::sync::atomic::AtomicUsize; 32] =
    [const { std::sync::atomic::AtomicUsize::new(0) }; 32];
#[inline(always)]
pub fn tune(i: usize, default: usize) -> usize {
    if !TUNING {
        return default;
    }
    match TUNE[i].load(std::sync::atomic::Ordering::Relaxed) {
        0 => default,
        v => v - 1,
    }
}

#[cfg(not(tuning))]
pub(crate) use fearless_simd::dispatch;
#[cfg(tuning)]
macro_rules! dispatch_one { ($l:expr, $s:ident => $e:expr) => {{ let $s = $l.as_avx512().unwrap(); fearless_simd::Simd::vectorize($s, #[inline(always)] || $e) }}; }
#[cfg(tuning)]
pub(crate) use dispatch_one as dispatch;
