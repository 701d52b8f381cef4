//! What a query does with the positions that it finds: lists them, or counts them.

use fearless_simd::{Simd, prelude::*, u64x8};

use crate::runtime::simd::push_bits;

/// 512 bits.
pub type Words = [u64; 8];

/// Takes ascending positions, in whichever form the query has them.
pub trait Visitor {
    fn take_mask(&mut self, mask: u128);

    /// The bits of `blocks` are numbered from `base`. Bit `i` stands for `positions[i]`, if there
    /// are `positions`, or else for position `i`.
    fn take_blocks<S: Simd>(
        &mut self,
        simd: S,
        base: u32,
        blocks: &[Words],
        positions: Option<&[u32]>,
    );

    fn take_positions(&mut self, positions: &[u32]);
}

impl Visitor for Vec<u32> {
    #[inline(always)]
    fn take_mask(&mut self, mask: u128) {
        push_bits(self, 0, mask as u64);
        push_bits(self, 64, (mask >> 64) as u64);
    }

    #[inline(always)]
    fn take_blocks<S: Simd>(
        &mut self,
        simd: S,
        base: u32,
        blocks: &[Words],
        positions: Option<&[u32]>,
    ) {
        // Most words hold no bit or one, which no branch predicts. So empty words are skipped by a
        // mask, and each other word writes four positions, of which only the real ones are kept.
        let zero = u64x8::splat(simd, 0);
        let (start, mut len) = (self.len(), self.len());
        self.resize(len + Count::of(simd, blocks) as usize + 4, 0);
        let found = self.as_mut_slice();
        for (group, blocks) in blocks.chunks(8).enumerate() {
            let mut occupied = 0u64;
            for (nth, block) in blocks.iter().enumerate() {
                occupied |=
                    (u64x8::from_slice(simd, block).simd_eq(zero).to_bitmask() ^ 0xff) << (8 * nth);
            }
            while occupied != 0 {
                let nth = occupied.trailing_zeros() as usize;
                occupied &= occupied - 1;
                let base = base + 64 * (64 * group + nth) as u32;
                let mut word = blocks[nth / 8][nth % 8];
                let mut next = len;
                len += word.count_ones() as usize;
                loop {
                    for position in &mut found[next..next + 4] {
                        *position = base.wrapping_add(word.trailing_zeros());
                        word &= word.wrapping_sub(1);
                    }
                    next += 4;
                    if word == 0 {
                        break;
                    }
                }
            }
        }
        self.truncate(len);
        if let Some(positions) = positions {
            self[start..].iter_mut().for_each(|bit| *bit = positions[*bit as usize]);
        }
    }

    #[inline(always)]
    fn take_positions(&mut self, positions: &[u32]) {
        self.extend_from_slice(positions);
    }
}

pub struct Count(pub u64);

impl Count {
    #[inline(always)]
    fn of<S: Simd>(simd: S, blocks: &[Words]) -> u64 {
        let mut counts = u64x8::splat(simd, 0);
        for block in blocks {
            counts += simd.count_ones_u64x8(u64x8::from_slice(simd, block));
        }
        simd.reduce_sum_u64x8(counts)
    }
}

impl Visitor for Count {
    #[inline(always)]
    fn take_mask(&mut self, mask: u128) {
        self.0 += u64::from(mask.count_ones());
    }

    #[inline(always)]
    fn take_blocks<S: Simd>(&mut self, simd: S, _: u32, blocks: &[Words], _: Option<&[u32]>) {
        self.0 += Self::of(simd, blocks);
    }

    #[inline(always)]
    fn take_positions(&mut self, positions: &[u32]) {
        self.0 += positions.len() as u64;
    }
}
