//! Merges equal entries of a bitset table. A merge that is missed costs time, never correctness.

use fearless_simd::prelude::*;

use crate::runtime::buffer::scratch;
use crate::runtime::simd::{LANES, load, splat, store, vectorized};
use crate::search::bitsets::{Bitsets, NAME, PLANE, WEIGHT};
use crate::search::context::Context;
use crate::search::cost::Operation;

#[derive(Default)]
pub struct Merger {
    /// Each entry's hash.
    hashes: Vec<u32>,
    /// For each hash, the last entry that has it.
    last_with_hash: Vec<u32>,
    /// Entries that go, each with the one that it goes into.
    twins: Vec<(u32, u32)>,
}

impl Merger {
    /// Merges those of the first `len` entries that agree on the bits in `key`: weights add up, and
    /// the other bits are ANDed. Under the key 0b0011, 0b1101 and 0b0101 become 0b0101: a finished
    /// bit matters only where all elements have it. The entries that go are left with no weight.
    #[inline(always)]
    pub fn merge<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        cx: &mut Context,
        sets: &mut Bitsets,
        len: usize,
        key: &[u32],
        named: bool,
    ) {
        vectorized!(simd, {
            let (stride, planes) = (sets.stride, sets.planes::<W>());
            let (key, words) = (&key[..planes], &mut sets.words[..]);
            let slot_bits = (len.ilog2() + 2).min(22);
            let slots = scratch(&mut self.last_with_hash, 1 << slot_bits);
            let hashes = scratch(&mut self.hashes, len + LANES);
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
            let (twins, mut listed) = (scratch(&mut self.twins, len), 0);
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
                    names[last] = cx.reporter.trail.names.unite(names[entry], names[last]);
                }
            }
            cx.spend(Operation::Merge { entries: len, planes });
        })
    }
}
