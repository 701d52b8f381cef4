//! Bitmaps laid end to end in one array of blocks, and the AND of several of them.

use std::ops::Range;

use fearless_simd::{Simd, prelude::*, u64x8};

use super::visitors::Words;
use crate::runtime::control::Pace;
use crate::runtime::error::Result;

/// A cache line of a bitmap.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Block(pub [u64; 8]);

pub const BLOCK_BITS: usize = 512;

/// The most blocks that are ANDed at a time: few enough to stay in the first-level cache.
const TILE: usize = 64;

impl Block {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        u64x8::from_slice(simd, &self.0)
    }
}

/// Clears the bits outside `bits`, in a block whose own bits are numbered from `base`.
#[inline(always)]
fn clip(block: &mut Words, base: usize, bits: &Range<usize>) {
    if bits.start > base || bits.end < base + BLOCK_BITS {
        for (word, base) in block.iter_mut().zip((base..).step_by(64)) {
            let from = |bit: usize| u64::MAX.unbounded_shl(bit.saturating_sub(base) as u32);
            *word &= from(bits.start) & !from(bits.end);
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

#[inline(always)]
pub fn set_bit(bitmap: &mut [Block], bit: usize) {
    bitmap[bit / BLOCK_BITS].0[bit / 64 % 8] |= 1 << (bit % 64);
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
}

impl And<'_> {
    /// Shows `visit` each tile that has any bit, with the number of its first.
    #[inline(always)]
    pub fn run<S: Simd>(
        &self,
        simd: S,
        tile: &mut Vec<Words>,
        pace: &mut Pace,
        mut visit: impl FnMut(u32, &[Words]),
    ) -> Result<()> {
        tile.resize(TILE, [0; 8]);
        let (mut first, end) = (self.bits.start / BLOCK_BITS, self.bits.end.div_ceil(BLOCK_BITS));
        while first < end {
            let tile = &mut tile[..TILE.min(end - first)];
            pace.advance(tile.len() * (self.starts.len() + 8))?;
            if self.fill(simd, first, tile) {
                let last = tile.len() - 1;
                clip(&mut tile[0], first * BLOCK_BITS, &self.bits);
                clip(&mut tile[last], (first + last) * BLOCK_BITS, &self.bits);
                visit((first * BLOCK_BITS) as u32, tile);
            }
            first += tile.len();
        }
        Ok(())
    }

    /// Fills `tile` with the AND from block `first` on. Gives up, with false, once no bit is left.
    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, first: usize, tile: &mut [Words]) -> bool {
        let zero = u64x8::splat(simd, 0);
        tile.fill([u64::MAX; 8]);
        // Four bitmaps a pass keep the loads, and not the stores, the limit.
        for starts in self.starts.chunks(4) {
            let len = tile.len();
            let part = |nth: usize| {
                &self.blocks[starts[nth.min(starts.len() - 1)] as usize + first..][..len]
            };
            let (a, b, c, d) = (part(0), part(1), part(2), part(3));
            let mut any = zero;
            for (nth, block) in tile.iter_mut().enumerate() {
                let common = u64x8::from_slice(simd, block)
                    & (a[nth].load(simd) & b[nth].load(simd))
                    & (c[nth].load(simd) & d[nth].load(simd));
                common.store_slice(block);
                any |= common;
            }
            if any.simd_eq(zero).all_true() {
                return false;
            }
        }
        true
    }
}
