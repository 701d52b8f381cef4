//! What a query does with the positions that it finds: lists them, counts them, or keeps the first.

use fearless_simd::{Simd, prelude::*, u64x8};

use super::bitmaps::Block;

/// Takes ascending positions, in whichever form the query has them.
pub trait Sink {
    /// False if the first position will do, so that the query should take small steps.
    const WANTS_ALL: bool = true;

    fn take_mask(&mut self, mask: u128);

    /// The bits of `blocks` are numbered from `base`. Bit `i` stands for `positions[i]`, if there
    /// are `positions`, or else for position `i`.
    fn take_blocks<S: Simd>(
        &mut self,
        simd: S,
        base: u32,
        blocks: &[Block],
        positions: Option<&[u32]>,
    );

    fn take_positions(&mut self, positions: &[u32]);

    fn is_done(&self) -> bool {
        false
    }
}

/// Appends the positions of a word's bits.
#[inline(always)]
pub fn push_bits(found: &mut Vec<u32>, base: u32, mut word: u64) {
    found.extend((0..word.count_ones()).map(|_| {
        let bit = word.trailing_zeros();
        word &= word - 1;
        base + bit
    }));
}

impl Sink for Vec<u32> {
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
        blocks: &[Block],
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
                occupied |= (block.load(simd).simd_eq(zero).to_bitmask() ^ 0xff) << (8 * nth);
            }
            while occupied != 0 {
                let nth = occupied.trailing_zeros() as usize;
                occupied &= occupied - 1;
                let base = base + 64 * (64 * group + nth) as u32;
                let mut word = blocks[nth / 8].0[nth % 8];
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
    fn of<S: Simd>(simd: S, blocks: &[Block]) -> u64 {
        let mut counts = u64x8::splat(simd, 0);
        for block in blocks {
            counts += simd.count_ones_u64x8(block.load(simd));
        }
        simd.reduce_sum_u64x8(counts)
    }
}

impl Sink for Count {
    #[inline(always)]
    fn take_mask(&mut self, mask: u128) {
        self.0 += u64::from(mask.count_ones());
    }

    #[inline(always)]
    fn take_blocks<S: Simd>(&mut self, simd: S, _: u32, blocks: &[Block], _: Option<&[u32]>) {
        self.0 += Self::of(simd, blocks);
    }

    #[inline(always)]
    fn take_positions(&mut self, positions: &[u32]) {
        self.0 += positions.len() as u64;
    }
}

pub struct First(pub Option<u32>);

impl Sink for First {
    const WANTS_ALL: bool = false;

    #[inline(always)]
    fn take_mask(&mut self, mask: u128) {
        self.0 = (mask != 0).then(|| mask.trailing_zeros());
    }

    #[inline(always)]
    fn take_blocks<S: Simd>(
        &mut self,
        _: S,
        base: u32,
        blocks: &[Block],
        positions: Option<&[u32]>,
    ) {
        let mut words = blocks.iter().flat_map(|block| block.0).enumerate();
        let first = words.find(|&(_, word)| word != 0);
        let bit = first.map(|(nth, word)| base + 64 * nth as u32 + word.trailing_zeros());
        self.0 = bit.map(|bit| positions.map_or(bit, |positions| positions[bit as usize]));
    }

    #[inline(always)]
    fn take_positions(&mut self, positions: &[u32]) {
        self.0 = positions.first().copied();
    }

    #[inline(always)]
    fn is_done(&self) -> bool {
        self.0.is_some()
    }
}
