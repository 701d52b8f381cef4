//! Sorts short lists eight at a time, one in each lane, by a sorting network.
//!
//! A list waits until there are eight of its length. Sorted alone, each would cost a few
//! mispredicted branches, which is more than finding an itemset often does.

use std::sync::LazyLock;

use fearless_simd::prelude::*;

use super::simd::{LANES, Lanes, splat, vectorized};

/// The longest list that has a network.
pub const LONGEST: usize = 32;

/// For each length, the pairs of places to put in order, one after another.
static NETWORKS: LazyLock<Vec<Vec<[u8; 2]>>> =
    LazyLock::new(|| (0..=LONGEST).map(merge_exchange).collect());

/// Batcher's merge exchange, as in Knuth's Algorithm 5.2.2M.
fn merge_exchange(len: usize) -> Vec<[u8; 2]> {
    let (mut pairs, bits) = (Vec::new(), len.next_power_of_two().ilog2());
    for bit in (0..bits).rev() {
        let p = 1 << bit;
        let merges = (bit + 1..bits).rev().map(|q| ((1 << q) - p, p));
        for (distance, side) in std::iter::once((p, 0)).chain(merges) {
            let firsts = (0..len - distance).filter(|first| first & p == side);
            pairs.extend(firsts.map(|first| [first as u8, (first + distance) as u8]));
        }
    }
    pairs
}

/// Lists within one buffer that are still to be sorted.
pub struct Unsorted {
    /// For each length, where its lists start, and how many they are.
    starts: [[usize; LANES]; LONGEST + 1],
    counts: [u8; LONGEST + 1],
}

impl Default for Unsorted {
    fn default() -> Self {
        Self { starts: [[0; LANES]; LONGEST + 1], counts: [0; LONGEST + 1] }
    }
}

impl Unsorted {
    pub fn is_empty(&self) -> bool {
        self.counts == [0; LONGEST + 1]
    }

    /// Has `values[start..]` sorted, now or by [`Self::finish`].
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, values: &mut [u32], start: usize) {
        let len = values.len() - start;
        self.starts[len][usize::from(self.counts[len]) % LANES] = start;
        self.counts[len] += 1;
        if usize::from(self.counts[len]) == LANES {
            self.sort(simd, values, len);
        }
    }

    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, values: &mut [u32]) {
        for len in 0..=LONGEST {
            let (starts, count) = (&mut self.starts[len], usize::from(self.counts[len]));
            if count > 0 {
                // Spare lanes sort the first list again.
                *starts = std::array::from_fn(|lane| starts[if lane < count { lane } else { 0 }]);
                self.sort(simd, values, len);
            }
        }
    }

    #[inline(never)]
    fn sort<S: Simd>(&mut self, simd: S, values: &mut [u32], len: usize) {
        self.counts[len] = 0;
        let (starts, network) = (self.starts[len], &NETWORKS[len]);
        vectorized!(simd, {
            let mut places = [splat(simd, 0); LONGEST];
            for at in 0..len {
                let mut column = [0; LANES];
                for lane in 0..LANES {
                    column[lane] = values[starts[lane] + at];
                }
                places[at] = Lanes::load_array(simd, column);
            }
            for &[first, second] in network {
                let [first, second] = [first, second].map(|at| usize::from(at) % LONGEST);
                let (a, b) = (places[first], places[second]);
                (places[first], places[second]) = (a.min(b), a.max(b));
            }
            for at in 0..len {
                for lane in 0..LANES {
                    values[starts[lane] + at] = places[at][lane];
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::runtime::instruction_sets;

    #[test]
    fn lists_of_every_length_are_sorted_with_their_repeats() {
        let rng = &mut fastrand::Rng::with_seed(0);
        for (_, level) in instruction_sets::levels() {
            let (mut unsorted, mut values, mut expected) = (Unsorted::default(), vec![], vec![]);
            for _ in 0..5000 {
                let start = values.len();
                values.extend((0..rng.usize(..=LONGEST)).map(|_| rng.u32(..40) << 26));
                expected.extend_from_slice(&values[start..]);
                expected[start..].sort_unstable();
                dispatch!(level, simd => unsorted.add(simd, &mut values, start));
            }
            dispatch!(level, simd => unsorted.finish(simd, &mut values));
            assert!(values == expected && unsorted.is_empty());
        }
    }
}
