//! Merges equal entries of a bitset table. A merge that is missed costs time, never correctness.

use fearless_simd::prelude::*;

use super::bitsets::{Bitsets, NAME, PLANE, WEIGHT, grow};
use super::{Kernel, kernel};
use crate::simd::{LANES, load, splat, store};

impl Kernel<'_> {
    /// Merges those of the first `len` entries that agree on the bits in `key`: weights add up, and
    /// the other bits are ANDed. The entries that go are left with no weight.
    #[inline(always)]
    pub(super) fn merge<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        sets: &mut Bitsets,
        len: usize,
        key: &[u32],
        named: bool,
    ) {
        kernel!(simd, {
            let (stride, planes) = (sets.stride, sets.planes::<W>());
            let (key, words) = (&key[..planes], &mut sets.words[..]);
            let slot_bits = (len.ilog2() + 2).min(22);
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
            // Twins are listed before any is changed, so that no load waits for a store.
            let (twins, mut listed) = (grow(&mut self.twins, len), 0);
            for (entry, &hash) in hashes[..len].iter().enumerate() {
                let last = slots[hash as usize] as usize;
                let mut differences = u32::from(last == entry);
                for plane in 0..planes {
                    let column = (PLANE + plane) * stride;
                    differences |= (words[column + entry] ^ words[column + last]) & key[plane];
                }
                twins[listed] = (entry as u32, last as u32);
                listed += usize::from(differences == 0);
            }
            for &(entry, last) in &twins[..listed] {
                let (entry, last) = (entry as usize, last as usize);
                for plane in 0..planes {
                    let column = (PLANE + plane) * stride;
                    words[column + last] &= words[column + entry];
                }
                words[WEIGHT * stride + last] +=
                    std::mem::take(&mut words[WEIGHT * stride + entry]);
                if named {
                    let names = &mut words[NAME * stride..];
                    names[last] = self.reporter.trail.names.unite(names[entry], names[last]);
                }
            }
            self.work += (len * (5 + 2 * planes)) as u64;
        })
    }
}
