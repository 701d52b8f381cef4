//! Merges equal entries of a bitset table. A merge that is missed costs time, never correctness.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;

use super::bitsets::{Bitsets, NAME, PLANE, WEIGHT, grow};
use super::{Kernel, kernel};
use crate::simd::{LANES, load, splat, store};

impl Kernel<'_> {
    /// Merges those of the first `len` entries that agree on the bits in `key`: weights add up, and
    /// the other bits are ANDed. Returns how many entries went.
    #[inline(always)]
    pub(super) fn merge<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        sets: &mut Bitsets,
        len: usize,
        key: &[u32],
        named: bool,
    ) -> usize {
        kernel!(simd, {
            let (stride, planes) = (sets.stride, sets.planes::<W>());
            let (key, words) = (&key[..planes], &mut sets.words[..]);
            let slot_bits = (len.ilog2() + 4).min(22);
            let slots = grow(&mut self.slots, 1 << slot_bits);
            let hashes = grow(&mut self.spare, len + LANES);
            for at in (0..len).step_by(LANES) {
                let mut hash = splat(simd, 0);
                for plane in 0..planes {
                    hash ^= load(simd, words, (PLANE + plane) * stride + at) & key[plane];
                    hash = (hash ^ (hash >> 15)) * 0x9E37_79B1;
                }
                store(hash >> (32 - slot_bits), hashes, at);
            }
            // The last entry with each hash stands for it, so no step waits for the one before.
            for (entry, &hash) in hashes[..len].iter().enumerate() {
                slots[hash as usize] = entry as u32;
            }
            for (entry, &hash) in hashes[..len].iter().enumerate() {
                let last = slots[hash as usize] as usize;
                let mut differences = 0;
                for plane in 0..planes {
                    let column = (PLANE + plane) * stride;
                    differences |= (words[column + entry] ^ words[column + last]) & key[plane];
                }
                let into = select_unpredictable(differences == 0, last, entry);
                for plane in 0..planes {
                    let column = (PLANE + plane) * stride;
                    words[column + into] &= words[column + entry];
                }
                let weight = std::mem::take(&mut words[WEIGHT * stride + entry]);
                words[WEIGHT * stride + into] += weight;
                if named && into != entry {
                    let names = &mut words[NAME * stride..];
                    names[into] = self.reporter.trail.names.unite(names[entry], names[into]);
                }
            }
            self.work += (len * (5 + 2 * planes)) as u64;
            let before = sets.len;
            sets.drop_weightless::<S, W>(simd);
            before - sets.len
        })
    }
}
