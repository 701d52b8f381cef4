//! Bitmaps laid end to end in one array of blocks, and the AND of several of them.

use std::ops::Range;

use fearless_simd::{Simd, prelude::*, u64x8};

use super::sinks::Sink;
use crate::control::{Pace, Result};

/// A cache line of a bitmap.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Block(pub [u64; 8]);

pub const BLOCK_BITS: usize = 512;

/// The most blocks that are ANDed at a time: few enough to stay in the first-level cache.
const TILE: usize = 64;

impl Block {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        u64x8::from_slice(simd, &self.0)
    }

    /// Clears the bits outside `bits`, in a block whose own bits are numbered from `base`.
    #[inline(always)]
    fn clip(&mut self, base: usize, bits: &Range<usize>) {
        if bits.start > base || bits.end < base + BLOCK_BITS {
            for (word, base) in self.0.iter_mut().zip((base..).step_by(64)) {
                let from = |bit: usize| u64::MAX.unbounded_shl(bit.saturating_sub(base) as u32);
                *word &= from(bits.start) & !from(bits.end);
            }
        }
    }
}

/// Appends a bitmap of `bits` clear bits, and returns it.
#[inline(always)]
pub fn push_bitmap(blocks: &mut Vec<Block>, bits: usize) -> &mut [Block] {
    let start = blocks.len();
    blocks.resize(start + bits.div_ceil(BLOCK_BITS), Block::default());
    &mut blocks[start..]
}

/// Gives a clear bit its value.
#[inline(always)]
pub fn set_bit(bitmap: &mut [Block], bit: usize, value: bool) {
    bitmap[bit / BLOCK_BITS].0[bit / 64 % 8] |= u64::from(value) << (bit % 64);
}

#[inline(always)]
pub fn has_bit(bitmap: &[Block], bit: usize) -> bool {
    bitmap[bit / BLOCK_BITS].0[bit / 64 % 8] >> (bit % 64) & 1 == 1
}

/// The AND, over a range of `bits`, of the bitmaps that begin at `starts` in `blocks`.
pub struct And<'a> {
    pub blocks: &'a [Block],
    pub starts: &'a [u32],
    pub bits: Range<usize>,
    /// The position that each bit stands for, where that is not the bit's own number.
    pub positions: Option<&'a [u32]>,
}

impl And<'_> {
    #[inline(always)]
    pub fn run<S: Simd, K: Sink>(
        &self,
        simd: S,
        tile: &mut Vec<Block>,
        pace: &mut Pace,
        sink: &mut K,
    ) -> Result<()> {
        tile.resize(TILE, Block::default());
        let step = if K::WANTS_ALL { TILE } else { TILE / 4 };
        let (mut first, end) = (self.bits.start / BLOCK_BITS, self.bits.end.div_ceil(BLOCK_BITS));
        while first < end && !sink.is_done() {
            let tile = &mut tile[..step.min(end - first)];
            pace.advance(tile.len() * (self.starts.len() + 8))?;
            if self.fill(simd, first, tile) {
                let last = tile.len() - 1;
                tile[0].clip(first * BLOCK_BITS, &self.bits);
                tile[last].clip((first + last) * BLOCK_BITS, &self.bits);
                sink.take_blocks(simd, (first * BLOCK_BITS) as u32, tile, self.positions);
            }
            first += tile.len();
        }
        Ok(())
    }

    /// Fills `tile` with the AND from block `first` on. Gives up, with false, once no bit is left.
    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, first: usize, tile: &mut [Block]) -> bool {
        let zero = u64x8::splat(simd, 0);
        tile.fill(Block([u64::MAX; 8]));
        // Four bitmaps a pass keep the loads, and not the stores, the limit.
        for starts in self.starts.chunks(4) {
            let len = tile.len();
            let part = |nth: usize| {
                &self.blocks[starts[nth.min(starts.len() - 1)] as usize + first..][..len]
            };
            let (a, b, c, d) = (part(0), part(1), part(2), part(3));
            let mut any = zero;
            for (nth, block) in tile.iter_mut().enumerate() {
                let common = block.load(simd)
                    & (a[nth].load(simd) & b[nth].load(simd))
                    & (c[nth].load(simd) & d[nth].load(simd));
                common.store_slice(&mut block.0);
                any |= common;
            }
            if any.simd_eq(zero).all_true() {
                return false;
            }
        }
        true
    }
}
