//! Settles a whole subtree at once, without branches, by tabulating every subset of a few bits.
//! Most nodes of a search lie in such small subtrees.

use std::cell::Cell;

use fearless_simd::prelude::*;

use super::bitsets::{NAME, PLANE, WEIGHT, grow, size_of_set};
use super::frame::{Form, Frame, MASK_PLANES, Mask};
use super::{Kernel, kernel};
use crate::found::Detail;
use crate::query::{Bounds, Kind};
use crate::simd::{
    Flags, LANES, Lanes, below, count, deposit, extract, load, positions, set_bits, splat, store,
};

/// The most bits whose subsets are tabulated.
pub const MAX_AXES: usize = 12;
const MAX_BLOCKS: usize = (1 << MAX_AXES) / LANES;

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Block([u32; LANES]);

/// For each three bits, all ones in the lanes whose numbers are subsets of them.
static SUBSET_LANES: [Block; LANES] = {
    let mut table = [Block([0; LANES]); LANES];
    let mut step = 0;
    while step < LANES * LANES {
        let (bits, lane) = (step / LANES, step % LANES);
        table[bits].0[lane] = if lane & !bits == 0 { !0 } else { 0 };
        step += 1;
    }
    table
};

/// A cell for each subset of the axes, eight to a block.
pub struct Cube {
    /// The weight of the entries that hold the cell, then for each plane the bits that any lacks.
    /// All zero between uses.
    layers: Vec<Layer>,
}

type Layer = [Block; MAX_BLOCKS + 1];

thread_local! {
    /// Clearing new layers would take longer than the search of a small group does.
    static SPARE_LAYERS: Cell<Vec<Layer>> = const { Cell::new(Vec::new()) };
}

impl Default for Cube {
    fn default() -> Self {
        Self { layers: SPARE_LAYERS.take() }
    }
}

impl Drop for Cube {
    fn drop(&mut self) {
        SPARE_LAYERS.set(std::mem::take(&mut self.layers));
    }
}

/// Bounds on what a cell adds to its frame, as signed lanes compare them.
#[derive(Clone, Copy)]
pub(super) struct Window<S: Simd> {
    under: Lanes<S>,
    over: Lanes<S>,
}

impl<S: Simd> Window<S> {
    #[inline(always)]
    fn new(simd: S, bounds: Bounds, base: u64, least: u64) -> Self {
        let clamp = |value: u64| value.min(i32::MAX as u64) as u32;
        let under = clamp(bounds.min.saturating_sub(base).max(least)).wrapping_sub(1);
        let over = clamp(bounds.max.saturating_add(1).saturating_sub(base));
        Self { under: splat(simd, under), over: splat(simd, over) }
    }

    #[inline(always)]
    pub(super) fn holds(self, values: Lanes<S>) -> Flags<S> {
        below(self.under, values) & below(values, self.over)
    }
}

impl Kernel<'_> {
    /// The windows for a result's weight of entries, and for its number of bits beyond `fixed`.
    #[inline(always)]
    pub(super) fn windows<S: Simd>(
        &self,
        simd: S,
        node: &Frame,
        fixed: usize,
    ) -> (Window<S>, Window<S>) {
        let (joined, remaining) = (self.rules.joined, self.rules.remaining);
        if node.form == Form::ByBit {
            let base = node.joined + fixed as u64;
            (Window::new(simd, remaining, 0, 1), Window::new(simd, joined, base, 0))
        } else {
            (Window::new(simd, joined, node.joined, 1), Window::new(simd, remaining, 0, 1))
        }
    }

    /// Records a result; returns whether its items are in the entries and must follow.
    #[inline(always)]
    pub(super) fn report_cell<S: Simd>(
        &mut self,
        simd: S,
        node: &Frame,
        bits: &[u32],
        weight: u32,
    ) -> bool {
        let (size, weight) = (size_of_set(bits) as u64, u64::from(weight));
        let by_bit = node.form == Form::ByBit;
        let (joined, remaining) = if by_bit { (size, weight) } else { (weight, size) };
        if !self.reporter.record(&self.rules, node.joined + joined, remaining) {
            return false;
        }
        let bits_are_items = by_bit == self.rules.names_splitters();
        if bits_are_items {
            self.reporter.bits(simd, bits);
        }
        !bits_are_items
    }

    /// Reports the results that differ from the node only in the bits of `axes`: by bit, the node
    /// itself and its first children; by set, all that lies below the node.
    #[inline(always)]
    pub(super) fn bit_cube<S: Simd, const W: usize>(&mut self, simd: S, node: &Frame, axes: &Mask) {
        kernel!(simd, {
            let (sets, planes) = (&node.sets, node.sets.planes::<W>());
            let by_bit = node.form == Form::ByBit;
            let fixed = if by_bit { node.closure } else { [0; MASK_PLANES] };
            let mut offsets = [0; MASK_PLANES];
            let mut dimensions = 0;
            for plane in 0..planes {
                offsets[plane] = dimensions;
                dimensions += axes[plane].count_ones();
            }
            let bits_of = |cell: usize, plane: usize| {
                deposit(simd, cell as u64 >> offsets[plane], axes[plane].into()) as u32
            };
            let blocks = 1 << dimensions.saturating_sub(3);
            let guards = if self.rules.kind.is_closed() { planes } else { 0 };
            let (weight_window, size_window) =
                self.windows(simd, node, size_of_set(&fixed[..planes]));
            let mut layers = std::mem::take(&mut self.cube.layers);
            if layers.len() <= planes {
                layers.resize(planes + 1, [Block([0; LANES]); MAX_BLOCKS + 1]);
            }
            let (weights, lacking) =
                layers[..=planes].split_first_mut().expect("one layer at least");

            // Writing to all subsets within a block settles the three lowest axes.
            let mut columns = [&[][..]; MASK_PLANES];
            for plane in 0..planes {
                columns[plane] = &sets.column(PLANE + plane)[..sets.len];
            }
            let counted = if by_bit { sets.len } else { node.candidates };
            for (entry, &weight) in sets.column(WEIGHT)[..sets.len].iter().enumerate() {
                let mut cell = 0;
                for plane in 0..planes {
                    cell |= extract(simd, columns[plane][entry].into(), axes[plane].into())
                        << offsets[plane];
                }
                let block = cell as usize / LANES % MAX_BLOCKS;
                let subsets = Lanes::load_array(simd, SUBSET_LANES[cell as usize % LANES].0);
                weights[block].0 = (read(simd, weights, block) + (subsets & weight)).to_array();
                // A finished set claims to lack every bit, which spoils all the cells that it holds.
                let trusted = if entry < counted { !0 } else { 0 };
                for plane in 0..planes {
                    let lacks = subsets & !(columns[plane][entry] & trusted);
                    lacking[plane][block].0 =
                        (read(simd, &lacking[plane], block) | lacks).to_array();
                }
            }
            fold_supersets::<S, true>(simd, weights, blocks);
            for layer in &mut lacking[..guards] {
                fold_supersets::<S, false>(simd, layer, blocks);
            }

            // A cell is closed, and no repeat, when its entries have no other bit in common.
            let mut low_bits = [splat(simd, 0); MASK_PLANES];
            for plane in 0..planes {
                let mut lanes = splat(simd, fixed[plane]);
                for axis in 0..3 {
                    lanes |=
                        !read(simd, &SUBSET_LANES, 7 ^ (1 << axis)) & bits_of(1 << axis, plane);
                }
                low_bits[plane] = lanes;
            }
            let low_sizes = Lanes::load_array(simd, [0, 1, 1, 2, 1, 2, 2, 3]);
            let (mut results, mut total) = ([0u8; MAX_BLOCKS], 0);
            let maximal = self.rules.kind == Kind::Maximal;
            let counting = self.rules.detail == Detail::Count && !maximal;
            for block in 0..blocks.min(MAX_BLOCKS) {
                let mut passes = weight_window.holds(read(simd, weights, block))
                    & size_window.holds(low_sizes + block.count_ones());
                if maximal {
                    passes &= below(
                        heaviest_superset(simd, weights, block, blocks),
                        splat(simd, self.rules.least()),
                    );
                }
                for plane in 0..planes {
                    if guards > 0 {
                        let bits = low_bits[plane] | bits_of(block * LANES, plane);
                        passes &= (!bits).simd_eq(read(simd, &lacking[plane], block));
                    }
                    lacking[plane][block].0 = [0; LANES];
                }
                results[block] = passes.to_bitmask() as u8;
                total += count(passes);
            }
            self.work += (80 + sets.len * (3 + planes) + blocks * (4 + 4 * planes)) as u64;

            if counting {
                self.reporter.found.count += total as u64;
            } else {
                if maximal && total > 0 {
                    self.find_rivals(simd, node, axes);
                }
                let weight_of = |cell: usize| weights[cell / LANES % MAX_BLOCKS].0[cell % LANES];
                for (word, flags) in results.as_chunks().0[..blocks.div_ceil(8)].iter().enumerate()
                {
                    for cell in set_bits(u64::from_le_bytes(*flags)) {
                        let cell = word * 64 + cell;
                        let is_idle = |axis: usize| weight_of(cell ^ 1 << axis) == weight_of(cell);
                        if self.rules.kind == Kind::Generators && set_bits(cell as u64).any(is_idle)
                        {
                            continue;
                        }
                        let mut bits = [0; MASK_PLANES];
                        for plane in 0..planes {
                            bits[plane] = fixed[plane] | bits_of(cell, plane);
                        }
                        if maximal && self.has_rival(simd, sets, &bits[..planes]) {
                            continue;
                        }
                        if self.report_cell(simd, node, &bits[..planes], weight_of(cell)) {
                            self.report_holders(simd, node, counted, &bits[..planes]);
                        }
                    }
                }
            }
            weights[..blocks].fill(Block([0; LANES]));
            self.cube.layers = layers;
        })
    }

    /// Completes a result with the names of those of the first `entries` that hold `bits`.
    #[inline(always)]
    fn report_holders<S: Simd>(&mut self, simd: S, node: &Frame, entries: usize, bits: &[u32]) {
        let (sets, names) = (&node.sets, grow(&mut self.spare, entries + LANES));
        let mut held = 0;
        for at in (0..entries).step_by(LANES) {
            let mut holds = below(positions(simd, at), splat(simd, entries as u32));
            for (plane, &word) in bits.iter().enumerate() {
                holds &= (!load(simd, sets.column(PLANE + plane), at) & word).simd_eq(0);
            }
            store(load(simd, sets.column(NAME), at).compress(holds), names, held);
            held += count(holds);
        }
        self.reporter.names(simd, names[..held].iter().copied());
    }
}

#[inline(always)]
fn read<S: Simd>(simd: S, layer: &[Block], block: usize) -> Lanes<S> {
    Lanes::load_array(simd, layer[block].0)
}

/// For each cell of a block, the greatest weight of a cell with one more axis.
#[inline(always)]
fn heaviest_superset<S: Simd>(simd: S, weights: &[Block], block: usize, blocks: usize) -> Lanes<S> {
    let (own, mut most) = (read(simd, weights, block), splat(simd, 0));
    let within = [
        own.rotate_elements_left::<1>(),
        own.rotate_elements_left::<2>(),
        own.rotate_elements_left::<4>(),
    ];
    for axis in 0..3 {
        most = most.max(within[axis] & read(simd, &SUBSET_LANES, 7 ^ (1 << axis)));
    }
    for axis in set_bits((!block & (blocks - 1)) as u64) {
        most = most.max(read(simd, weights, block | 1 << axis));
    }
    most
}

/// Adds (or ORs) every block into the blocks whose numbers are subsets of its own: the zeta
/// transform, up to three axes a pass.
#[inline(always)]
fn fold_supersets<S: Simd, const ADD: bool>(simd: S, layer: &mut Layer, blocks: usize) {
    let mut step = 1;
    while step < blocks {
        step *= match blocks / step {
            2 => fold_pass::<S, ADD, 2>(simd, layer, blocks, step),
            4 | 16 => fold_pass::<S, ADD, 4>(simd, layer, blocks, step),
            _ => fold_pass::<S, ADD, 8>(simd, layer, blocks, step),
        };
    }
}

#[inline(always)]
fn fold_pass<S: Simd, const ADD: bool, const RADIX: usize>(
    simd: S,
    layer: &mut Layer,
    blocks: usize,
    step: usize,
) -> usize {
    for group in 0..blocks / RADIX {
        let first = (group & !(step - 1)) * RADIX + (group & (step - 1));
        let mut corners = [splat(simd, 0); RADIX];
        for corner in 0..RADIX {
            corners[corner] = read(simd, layer, (first + corner * step) % MAX_BLOCKS);
        }
        for axis in 0..RADIX.ilog2() {
            for corner in 0..RADIX {
                let (own, superset) = (corners[corner], corners[(corner | 1 << axis) % RADIX]);
                if corner >> axis & 1 == 0 {
                    corners[corner] = if ADD { own + superset } else { own | superset };
                }
            }
        }
        for corner in 0..RADIX - 1 {
            layer[(first + corner * step) % MAX_BLOCKS].0 = corners[corner].to_array();
        }
    }
    RADIX
}
