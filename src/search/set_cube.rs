//! Settles a whole subtree at once, without branches, by intersecting every subset of a few entries.

use fearless_simd::prelude::*;

use super::bitsets::{NAME, PLANE, WEIGHT};
use super::frame::{Frame, MASK_PLANES, Mask};
use super::{Kernel, kernel};
use crate::found::Detail;
use crate::simd::{LANES, Lanes, below, ones, positions, set_bits, splat};

/// The most entries that are tested against all cells at once, and not result by result.
const FEW_ENTRIES: usize = 24;

impl Kernel<'_> {
    /// Reports the intersections of the first `chosen` entries that lie in no later entry and have
    /// none of the `finished` bits.
    #[inline(always)]
    pub(super) fn set_cube<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        node: &Frame,
        chosen: usize,
        finished: &Mask,
    ) {
        kernel!(simd, {
            let (sets, planes) = (&node.sets, node.sets.planes::<W>());
            let (weight_window, size_window) = self.windows(simd, node, 0);
            let zero = splat(simd, 0);
            let mut columns = [&[][..]; MASK_PLANES];
            for plane in 0..planes {
                columns[plane] = &sets.column(PLANE + plane)[..sets.len];
            }
            let weights = &sets.column(WEIGHT)[..chosen];
            let blocks = 1 << chosen.saturating_sub(3);
            let closed = self.rules.kind.is_closed();
            let at_once = if sets.len <= FEW_ENTRIES || !closed { sets.len } else { chosen };
            for block in 0..blocks {
                let cells = positions(simd, block * LANES);
                let (mut common, mut weight) = ([!zero; MASK_PLANES], zero);
                for entry in 0..chosen {
                    let absent = ones((cells & (1 << entry)).simd_eq(0));
                    weight += !absent & weights[entry];
                    for plane in 0..planes {
                        common[plane] &= absent | columns[plane][entry];
                    }
                }
                let (mut size, mut forbidden) = (zero, zero);
                for plane in 0..planes {
                    size += common[plane].count_ones();
                    forbidden |= common[plane] & finished[plane];
                }
                let mut passes = weight_window.holds(weight)
                    & size_window.holds(size)
                    & forbidden.simd_eq(0)
                    & below(cells, splat(simd, 1 << chosen));
                if closed {
                    // Closed, and no repeat: no entries but the cell's own hold the intersection.
                    let mut holders = zero;
                    for entry in 0..at_once {
                        let mut lacking = zero;
                        for plane in 0..planes {
                            lacking |= common[plane] & !columns[plane][entry];
                        }
                        holders -= ones(lacking.simd_eq(0));
                    }
                    let low_sizes = Lanes::load_array(simd, [0, 1, 1, 2, 1, 2, 2, 3]);
                    passes &= holders.simd_eq(low_sizes + block.count_ones());
                }
                let mut results = passes.to_bitmask();
                if at_once < sets.len {
                    for lane in set_bits(results) {
                        let mut bits = [0; MASK_PLANES];
                        for plane in 0..planes {
                            bits[plane] = common[plane][lane];
                        }
                        results ^=
                            u64::from(sets.any_holds::<S, W>(simd, &bits, at_once..sets.len))
                                << lane;
                    }
                }
                if self.rules.detail == Detail::Count {
                    self.reporter.found.count += u64::from(results.count_ones());
                    continue;
                }
                for lane in set_bits(results) {
                    let mut bits = [0; MASK_PLANES];
                    for plane in 0..planes {
                        bits[plane] = common[plane][lane];
                    }
                    if self.report_cell(simd, node, &bits[..planes], weight[lane]) {
                        let entries = set_bits((block * LANES + lane) as u64);
                        self.reporter.names(simd, entries.map(|entry| sets.get(NAME, entry)));
                    }
                }
            }
            self.work +=
                (50 + blocks * (10 + (chosen + at_once + sets.len / 4) * (1 + planes))) as u64;
        })
    }
}
