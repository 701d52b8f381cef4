//! Settles a whole subtree at once, without branches, by intersecting every subset of a few entries.
//!
//! Of the entries abc, abd and ab, the first two intersect to ab. The third holds that too, so
//! their cell is not closed: the cell of all three reports it.

use fearless_simd::prelude::*;

use super::cells;
use crate::model::batch::Detail;
use crate::runtime::simd::{
    Flags, LANES, Lanes, below, ones, positions, set_bits, splat, vectorized,
};
use crate::search::bitsets::{NAME, PLANE, WEIGHT};
use crate::search::context::Context;
use crate::search::cost::Operation;
use crate::search::frame::{Frame, MASK_PLANES, Mask};

/// The most entries that are tested against all cells at once, and not result by result.
const FEW_ENTRIES: usize = 24;

/// Eight cells. The number of each says which entries it has.
struct Block<S: Simd> {
    /// For each plane, the bits that all of a cell's entries have.
    common: [Lanes<S>; MASK_PLANES],
    weights: Lanes<S>,
    planes: usize,
}

impl<S: Simd> Block<S> {
    #[inline(always)]
    fn new(simd: S, numbers: Lanes<S>, columns: &[&[u32]], weights: &[u32]) -> Self {
        let (mut common, mut sums) = ([splat(simd, !0); MASK_PLANES], splat(simd, 0));
        for (entry, &weight) in weights.iter().enumerate() {
            let absent = ones((numbers & (1 << entry)).simd_eq(0));
            sums += !absent & weight;
            for plane in 0..columns.len() {
                common[plane] &= absent | columns[plane][entry];
            }
        }
        Self { common, weights: sums, planes: columns.len() }
    }

    /// How many bits each cell has, and whether it is free of the `finished` ones.
    #[inline(always)]
    fn sizes(&self, simd: S, finished: &Mask) -> (Lanes<S>, Flags<S>) {
        let (mut sizes, mut forbidden) = (splat(simd, 0), splat(simd, 0));
        for plane in 0..self.planes {
            sizes += self.common[plane].count_ones();
            forbidden |= self.common[plane] & finished[plane];
        }
        (sizes, forbidden.simd_eq(0))
    }

    /// How many of the first `entries` hold each cell's bits.
    #[inline(always)]
    fn holders(&self, simd: S, columns: &[&[u32]], entries: usize) -> Lanes<S> {
        let mut holders = splat(simd, 0);
        for entry in 0..entries {
            let mut lacking = splat(simd, 0);
            for plane in 0..self.planes {
                lacking |= self.common[plane] & !columns[plane][entry];
            }
            holders -= ones(lacking.simd_eq(0));
        }
        holders
    }

    #[inline(always)]
    fn bits(&self, lane: usize) -> Mask {
        let mut bits = [0; MASK_PLANES];
        for plane in 0..self.planes {
            bits[plane] = self.common[plane][lane];
        }
        bits
    }
}

/// Reports the intersections of the first `chosen` entries that lie in no later entry and have
/// none of the `finished` bits.
#[inline(always)]
pub fn settle<S: Simd, const W: usize>(
    simd: S,
    cx: &mut Context,
    node: &Frame,
    chosen: usize,
    finished: &Mask,
) {
    vectorized!(simd, {
        let (sets, planes) = (&node.sets, node.sets.planes::<W>());
        debug_assert!(chosen <= sets.len && planes <= MASK_PLANES);
        let (weight_window, size_window) = cells::windows(simd, cx, node, 0);
        let mut columns = [&[][..]; MASK_PLANES];
        for plane in 0..planes {
            columns[plane] = &sets.column(PLANE + plane)[..sets.len];
        }
        let (columns, weights) = (&columns[..planes], &sets.column(WEIGHT)[..chosen]);
        let (blocks, closed) = (1 << chosen.saturating_sub(3), cx.constraints.kind.takes_closure());
        let at_once = if sets.len <= FEW_ENTRIES || !closed { sets.len } else { chosen };
        for number in 0..blocks {
            let numbers = positions(simd, number * LANES);
            let block = Block::new(simd, numbers, columns, weights);
            let (sizes, is_new) = block.sizes(simd, finished);
            let mut passes = weight_window.holds(block.weights)
                & size_window.holds(sizes)
                & is_new
                & below(numbers, splat(simd, 1 << chosen));
            if closed {
                // Closed, and no repeat: no entries but the cell's own hold the intersection.
                let holders = block.holders(simd, columns, at_once);
                passes &= holders.simd_eq(cells::sizes_of_numbers(simd, number));
            }
            let mut results = passes.to_bitmask();
            if at_once < sets.len {
                for lane in set_bits(results) {
                    let is_held =
                        sets.any_holds(simd, &block.bits(lane)[..planes], at_once..sets.len);
                    results ^= u64::from(is_held) << lane;
                }
            }
            if cx.constraints.detail == Detail::Count {
                cx.count(results.count_ones().into());
                continue;
            }
            for lane in set_bits(results) {
                if cells::report(simd, cx, node, &block.bits(lane)[..planes], block.weights[lane]) {
                    let entries = set_bits((number * LANES + lane) as u64);
                    cx.reporter.names(simd, entries.map(|entry| sets.get(NAME, entry)));
                }
            }
        }
        cx.spend(Operation::EntryCube { blocks, passes: chosen + at_once + sets.len / 4, planes });
    })
}
