//! What only the search for maximal itemsets needs.

use std::cmp::Reverse;

use fearless_simd::prelude::*;

use crate::runtime::buffer::scratch;
use crate::runtime::simd::{LANES, load, ones, set_bits, store};
use crate::search::bitsets::{Bitsets, PLANE, WEIGHT, weight_of_flag};
use crate::search::context::Context;
use crate::search::cost::Operation;
use crate::search::frame::{Frame, MASK_PLANES, Mask};

/// How many leading candidates are frequent together. If a, b and c are, whatever lies below the
/// children a and b can be extended by c, so the children start at c.
#[inline(always)]
pub fn frequent_bits(node: &Frame, least: u32) -> usize {
    let sets = &node.sets;
    let mut weight_by_prefix = [0; MASK_PLANES * 32 + 1];
    for entry in 0..sets.len {
        let has =
            |&&(bit, _): &&(usize, Mask)| sets.get(PLANE + bit / 32, entry) >> (bit % 32) & 1 == 1;
        weight_by_prefix[node.order.iter().take_while(has).count()] += sets.get(WEIGHT, entry);
    }
    let mut weight = 0;
    let frequent = (1..=node.order.len()).rev().find(|&prefix| {
        weight += weight_by_prefix[prefix];
        weight >= least
    });
    frequent.unwrap_or(1)
}

/// The same in a frame that splits by set. `common` is scratch.
#[inline(always)]
pub fn frequent_sets(node: &Frame, least: u32, common: &mut Vec<u32>) -> usize {
    let common = scratch(common, node.sets.planes);
    common.fill(!0);
    let frequent = (0..node.candidates).take_while(|&entry| {
        let mut size = 0;
        for (plane, word) in common.iter_mut().enumerate() {
            *word &= node.sets.get(PLANE + plane, entry);
            size += word.count_ones();
        }
        size >= least
    });
    frequent.count().max(1)
}

/// The frequent bits, beside a cube's axes, that could extend one of its cells.
#[derive(Default)]
pub struct Extensions {
    /// The weight and the number of each, the likeliest first.
    bits: Vec<(u32, u32)>,
    /// The weight of each entry that holds the cell in question, and zero for the others.
    weights: Vec<u32>,
}

impl Extensions {
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, cx: &mut Context, sets: &Bitsets, axes: &Mask) {
        let weights = weights_of_holders(simd, sets, &[], &mut self.weights);
        self.bits.clear();
        for plane in 0..sets.planes {
            let (common, any) = sets.common_and_any(simd, plane);
            for bit in set_bits(any & !common & !axes[plane]) {
                let weight = weight_of_flag(simd, sets.column(PLANE + plane), 1 << bit, weights, 1);
                if weight >= cx.constraints.least() {
                    self.bits.push((weight, (32 * plane + bit) as u32));
                }
                cx.spend(Operation::TestExtension { entries: sets.len });
            }
        }
        self.bits.sort_unstable_by_key(|&extension| Reverse(extension));
    }

    /// Whether the entries that hold `cell` still weigh enough with one of the bits.
    #[inline(always)]
    pub fn any_extends<S: Simd>(
        &mut self,
        simd: S,
        cx: &mut Context,
        sets: &Bitsets,
        cell: &[u32],
    ) -> bool {
        let weights = weights_of_holders(simd, sets, cell, &mut self.weights);
        for at in 0..self.bits.len() {
            let bit = self.bits[at].1 as usize;
            cx.spend(Operation::TestExtension { entries: sets.len });
            let weight =
                weight_of_flag(simd, sets.column(PLANE + bit / 32), 1 << (bit % 32), weights, 1);
            if weight >= cx.constraints.least() {
                // Neighbouring cells tend to have the same extension.
                self.bits[..=at].rotate_right(1);
                return true;
            }
        }
        false
    }
}

/// In whole vectors.
#[inline(always)]
fn weights_of_holders<'a, S: Simd>(
    simd: S,
    sets: &Bitsets,
    bits: &[u32],
    buffer: &'a mut Vec<u32>,
) -> &'a [u32] {
    let weights = scratch(buffer, sets.len.next_multiple_of(LANES));
    for at in (0..sets.len).step_by(LANES) {
        let holds = ones(sets.holders(simd, bits, at, sets.len));
        store(load(simd, sets.column(WEIGHT), at) & holds, weights, at);
    }
    weights
}
