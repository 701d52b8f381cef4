//! What only the search for maximal itemsets needs.

use std::cmp::Reverse;

use fearless_simd::prelude::*;

use super::Kernel;
use super::bitsets::{Bitsets, PLANE, WEIGHT, grow, weight_of_flag};
use super::frame::{Frame, MASK_PLANES, Mask};
use crate::simd::{LANES, below, load, ones, positions, set_bits, splat, store};

impl Kernel<'_> {
    /// How many leading candidates are frequent together. A maximal itemset cannot lie below
    /// any but the last of them.
    #[inline(always)]
    pub(super) fn frequent_prefix(&self, node: &Frame) -> usize {
        let sets = &node.sets;
        let mut weight_by_prefix = [0; MASK_PLANES * 32 + 1];
        for entry in 0..sets.len {
            let has = |&&(bit, _): &&(usize, Mask)| {
                sets.get(PLANE + bit / 32, entry) >> (bit % 32) & 1 == 1
            };
            weight_by_prefix[node.order.iter().take_while(has).count()] += sets.get(WEIGHT, entry);
        }
        let mut weight = 0;
        let frequent = (1..=node.order.len()).rev().find(|&prefix| {
            weight += weight_by_prefix[prefix];
            weight >= self.rules.least()
        });
        frequent.unwrap_or(1)
    }

    /// The same in a frame that splits by set.
    #[inline(always)]
    pub(super) fn frequent_sets(&mut self, node: &Frame) -> usize {
        let common = grow(&mut self.spare, node.sets.planes);
        common.fill(!0);
        let frequent = (0..node.candidates).take_while(|&entry| {
            let mut size = 0;
            for (plane, word) in common.iter_mut().enumerate() {
                *word &= node.sets.get(PLANE + plane, entry);
                size += word.count_ones();
            }
            size >= self.rules.least()
        });
        frequent.count().max(1)
    }

    /// Lists the frequent bits, beside a cube's `axes`, that could extend one of its cells. The
    /// likeliest come first.
    #[inline(always)]
    pub(super) fn find_rivals<S: Simd>(&mut self, simd: S, node: &Frame, axes: &Mask) {
        let (sets, least) = (&node.sets, self.rules.least());
        let weights = weights_of_holders(simd, sets, &[], &mut self.slots);
        self.rivals.clear();
        for plane in 0..sets.planes {
            let (common, any) = sets.common_and_any(simd, plane);
            for bit in set_bits(any & !common & !axes[plane]) {
                let weight = weight_of_flag(simd, sets.column(PLANE + plane), 1 << bit, weights, 1);
                if weight >= least {
                    self.rivals.push((weight, (32 * plane + bit) as u32));
                }
                self.work += 8 + sets.len as u64 / 5;
            }
        }
        self.rivals.sort_unstable_by_key(|&rival| Reverse(rival));
    }

    /// Whether the entries that hold `bits` still weigh enough with one of the rivals.
    #[inline(always)]
    pub(super) fn has_rival<S: Simd>(&mut self, simd: S, sets: &Bitsets, bits: &[u32]) -> bool {
        let (weights, least) =
            (weights_of_holders(simd, sets, bits, &mut self.slots), self.rules.least());
        for at in 0..self.rivals.len() {
            let bit = self.rivals[at].1 as usize;
            self.work += 8 + sets.len as u64 / 5;
            if weight_of_flag(simd, sets.column(PLANE + bit / 32), 1 << (bit % 32), weights, 1)
                >= least
            {
                // Neighbouring cells tend to have the same rival.
                self.rivals[..=at].rotate_right(1);
                return true;
            }
        }
        false
    }
}

/// The weight of each entry that holds `bits`, and zero for the others, in whole vectors.
#[inline(always)]
fn weights_of_holders<'a, S: Simd>(
    simd: S,
    sets: &Bitsets,
    bits: &[u32],
    scratch: &'a mut Vec<u32>,
) -> &'a [u32] {
    let weights = grow(scratch, sets.len.next_multiple_of(LANES));
    let (words, stride) = (&sets.words[..], sets.stride);
    for at in (0..sets.len).step_by(LANES) {
        let mut holds = below(positions(simd, at), splat(simd, sets.len as u32));
        for (plane, &word) in bits.iter().enumerate() {
            holds &= (!load(simd, words, (PLANE + plane) * stride + at) & word).simd_eq(0);
        }
        store(load(simd, words, WEIGHT * stride + at) & ones(holds), weights, at);
    }
    weights
}
