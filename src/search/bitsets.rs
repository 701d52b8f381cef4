//! A table of equally wide bitsets, stored column-wise so that one instruction tests eight.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::runtime::buffer::scratch;
use crate::runtime::simd::{
    Flags, LANES, Lanes, below, count, extract, load, ones, positions, splat, store, union,
};

/// The width parameter of kernels that read the number of planes at run time.
pub const WIDE: usize = 0;
/// The most planes for which kernels have a fixed width.
pub const WIDEST: usize = 4;

pub const WEIGHT: usize = 0;
pub const NAME: usize = 1;
/// How many bits an entry has; kept only in frames that split by set.
pub const SIZE: usize = 2;
/// The column of bits 0 to 31; further planes follow it.
pub const PLANE: usize = 3;

/// Calls `$call` with the const `$width` set to the fixed width that has `$planes` planes.
macro_rules! with_width {
    ($planes:expr, $width:ident => $call:expr) => {
        with_width!(@ $planes, $width, $call, 1 2 3 4)
    };
    (@ $planes:expr, $width:ident, $call:expr, $($fixed:literal)*) => {
        match $planes {
            $($fixed => {
                const $width: usize = $fixed;
                $call
            })*
            _ => {
                const $width: usize = $crate::search::bitsets::WIDE;
                $call
            }
        }
    };
}
pub(super) use with_width;

pub fn planes_for(bits: usize) -> usize {
    bits.div_ceil(32).max(1)
}

#[inline(always)]
pub fn size_of_set(words: &[u32]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}

#[derive(Clone, Default)]
pub struct Bitsets {
    pub words: Vec<u32>,
    /// The distance between columns. It leaves room to read or write a vector from any entry.
    pub stride: usize,
    pub planes: usize,
    pub len: usize,
}

impl Bitsets {
    /// The bytes of a table of so many `entries`.
    pub fn bytes(planes: usize, entries: usize) -> usize {
        4 * (PLANE + planes) * entries
    }

    /// Makes room for `capacity` entries, whose words are left as they were.
    #[inline(always)]
    pub fn reset(&mut self, planes: usize, capacity: usize) {
        (self.stride, self.planes, self.len) =
            ((capacity + LANES).next_multiple_of(LANES), planes, 0);
        scratch(&mut self.words, self.stride * (PLANE + planes));
    }

    #[inline(always)]
    pub fn planes<const W: usize>(&self) -> usize {
        if W == WIDE { self.planes } else { W }
    }

    #[inline(always)]
    pub fn column(&self, column: usize) -> &[u32] {
        &self.words[column * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn column_mut(&mut self, column: usize) -> &mut [u32] {
        &mut self.words[column * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub fn get(&self, column: usize, entry: usize) -> u32 {
        self.words[column * self.stride + entry]
    }

    /// The bits of a plane that all entries have, and those that any has. There must be an entry.
    #[inline(always)]
    pub fn common_and_any<S: Simd>(&self, simd: S, plane: usize) -> (u32, u32) {
        debug_assert!(self.len > 0 && self.len + LANES <= self.stride);
        let (words, len) = (self.column(PLANE + plane), splat(simd, self.len as u32));
        let (mut lacking, mut any) = (splat(simd, 0), splat(simd, 0));
        for at in (0..self.len).step_by(LANES) {
            let (lanes, valid) = (load(simd, words, at), ones(below(positions(simd, at), len)));
            lacking |= !lanes & valid;
            any |= lanes & valid;
        }
        (!union(lacking), union(any))
    }

    /// Which of the eight entries from `at` are before `end`, and have all of `bits`.
    #[inline(always)]
    pub fn holders<S: Simd>(&self, simd: S, bits: &[u32], at: usize, end: usize) -> Flags<S> {
        let mut lacking = splat(simd, 0);
        for (plane, &word) in bits.iter().enumerate() {
            lacking |= !load(simd, &self.words, (PLANE + plane) * self.stride + at) & word;
        }
        lacking.simd_eq(0) & below(positions(simd, at), splat(simd, end as u32))
    }

    /// Whether any of `entries` has all of `bits`.
    #[inline(always)]
    pub fn any_holds<S: Simd>(&self, simd: S, bits: &[u32], entries: Range<usize>) -> bool {
        let (end, mut any) = (entries.end, splat(simd, 0));
        for at in entries.step_by(LANES) {
            any |= ones(self.holders(simd, bits, at, end));
        }
        any.simd_ne(0).any_true()
    }

    /// The sum of the weights of the first `entries`.
    pub fn weight(&self, entries: usize) -> u64 {
        self.column(WEIGHT)[..entries].iter().map(|&weight| u64::from(weight)).sum()
    }

    /// Keeps only the bits in `keep`, packed into as few planes as hold them. If it has 20 bits of
    /// each of two planes, the second plane's first 12 fill up plane 0, and 8 spill into plane 1.
    #[inline(always)]
    pub fn narrow<S: Simd>(&mut self, simd: S, keep: &[u32]) {
        let (stride, len) = (self.stride, self.len);
        let words = &mut self.words[PLANE * stride..];
        let mut filled = 0;
        for (plane, &mask) in keep.iter().enumerate().filter(|(_, mask)| **mask != 0) {
            let (from, to, shift) = (plane * stride, filled / 32 * stride, filled % 32);
            let spills = shift + mask.count_ones() as usize > 32;
            let earlier = (1u32 << shift) - 1;
            for entry in 0..len {
                let packed = extract(simd, words[from + entry].into(), mask.into()) << shift;
                words[to + entry] = words[to + entry] & earlier | packed as u32;
                if spills {
                    words[to + stride + entry] = (packed >> 32) as u32;
                }
            }
            filled += mask.count_ones() as usize;
        }
        self.planes = planes_for(filled);
    }

    /// Drops those of the first `weighed` entries whose weight is zero, keeping the order; returns
    /// how many are left. Later entries are only bits, and the last of them fill the gap:
    /// [a, 0, b | x, y, z] becomes [a, b | z, x, y], or the like.
    #[inline(always)]
    pub fn drop_weightless<S: Simd, const W: usize>(&mut self, simd: S, weighed: usize) -> usize {
        debug_assert!((1..=self.len).contains(&weighed));
        let (stride, planes) = (self.stride, self.planes::<W>());
        let words = &mut self.words[..];
        let (whole, mut kept) = (weighed / LANES * LANES, 0);
        for at in (0..whole).step_by(LANES) {
            let keep = load(simd, words, WEIGHT * stride + at).simd_ne(0);
            for column in 0..PLANE + planes {
                let lanes = load(simd, words, column * stride + at);
                store(lanes.compress(keep), words, column * stride + kept);
            }
            kept += count(keep);
        }
        // The last vector takes the first later entries with it, so that none is overwritten.
        let is_later = below(splat(simd, weighed as u32 - 1), positions(simd, whole));
        let keep = load(simd, words, WEIGHT * stride + whole).simd_ne(0) | is_later;
        for column in 0..PLANE + planes {
            let lanes = load(simd, words, column * stride + whole);
            store(lanes.compress(keep), words, column * stride + kept);
        }
        let (end, gap) = (whole + LANES, whole + LANES - kept - count(keep));
        let moved = self.len.saturating_sub(end).min(gap);
        if moved > 0 {
            for column in (PLANE..PLANE + planes).map(|column| column * stride) {
                words.copy_within(column + self.len - moved..column + self.len, column + end - gap);
            }
        }
        self.len -= gap;
        weighed - gap
    }
}

/// The sum of the `weights` whose `words` have `flag`, in every `step`th of their whole vectors.
#[inline(always)]
pub fn weight_of_flag<S: Simd>(
    simd: S,
    words: &[u32],
    flag: u32,
    weights: &[u32],
    step: usize,
) -> u32 {
    let weights = weights.as_chunks::<LANES>().0;
    let words = &words.as_chunks::<LANES>().0[..weights.len()];
    let (flag, mut sum, mut block) = (splat(simd, flag), splat(simd, 0), 0);
    while block < weights.len() {
        let has = (Lanes::load_array(simd, words[block]) & flag).simd_eq(flag);
        sum += ones(has) & Lanes::load_array(simd, weights[block]);
        block += step;
    }
    sum.reduce_sum()
}

/// Sets the first `bits` bits, and clears the rest.
#[inline(always)]
pub fn fill_first(words: &mut [u32], bits: usize) {
    for (plane, word) in words.iter_mut().enumerate() {
        *word = ((1u64 << bits.saturating_sub(plane * 32).min(32)) - 1) as u32;
    }
}
