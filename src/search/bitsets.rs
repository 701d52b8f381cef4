//! A table of equally wide bitsets, stored column-wise so that one instruction tests eight.

use fearless_simd::prelude::*;

use crate::simd::{LANES, Lanes, count, extract, load, ones, splat, store};

/// The width parameter of kernels that read the number of planes at run time.
pub const WIDE: usize = 0;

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
    /// Makes room for `capacity` entries, whose words are left as they were.
    #[inline(always)]
    pub fn reset(&mut self, planes: usize, capacity: usize) {
        (self.stride, self.planes, self.len) =
            ((capacity + LANES).next_multiple_of(LANES), planes, 0);
        grow(&mut self.words, self.stride * (PLANE + planes));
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

    /// The weight of the entries that have a bit. The vector of weights from `len` must be zero.
    #[inline(always)]
    pub fn weight_of_bit<S: Simd>(&self, simd: S, plane: usize, bit: usize, len: usize) -> u32 {
        let blocks = len.div_ceil(LANES);
        let words = &self.column(PLANE + plane).as_chunks::<LANES>().0[..blocks];
        let weights = &self.column(WEIGHT).as_chunks::<LANES>().0[..blocks];
        let (flag, mut sum) = (splat(simd, 1 << bit), splat(simd, 0));
        for block in 0..blocks {
            let has = (Lanes::load_array(simd, words[block]) & flag).simd_eq(flag);
            sum += ones(has) & Lanes::load_array(simd, weights[block]);
        }
        sum.reduce_sum()
    }

    /// Keeps only the bits in `keep`, packed into as few planes as hold them.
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

    /// Closes the gaps left by entries of weight zero, keeping the order.
    #[inline(always)]
    pub fn drop_weightless<S: Simd, const W: usize>(&mut self, simd: S) {
        let (stride, len, planes) = (self.stride, self.len, self.planes::<W>());
        let words = &mut self.words[..];
        store(splat(simd, 0), words, len);
        let mut kept = 0;
        for at in (0..len).step_by(LANES) {
            let keep = load(simd, words, at).simd_ne(0);
            for column in 0..PLANE + planes {
                let lanes = load(simd, words, column * stride + at);
                store(lanes.compress(keep), words, column * stride + kept);
            }
            kept += count(keep);
        }
        self.len = kept;
    }
}

/// Makes a scratch buffer at least `len` long.
#[inline(always)]
pub fn grow<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        buffer.resize(len, T::default());
    }
    &mut buffer[..len]
}
