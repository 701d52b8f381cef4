//! Settles a whole subtree at once, without branches, by tabulating every subset of a few bits:
//! the *axes*. Most nodes of a search lie in such small subtrees.
//!
//! Take the axes a and b, and the entries abx, ab and a. Cell {a} gets the weight 3, and its
//! entries have nothing else in common, so it is closed. Cell {b} gets 2, but its entries all have
//! a too, so it is not. Cell {a, b} gets 2, and is closed because one of its entries lacks x.

use std::cell::RefCell;

use fearless_simd::{prelude::*, u16x32};

use super::cells;
use super::maximal::Extensions;
use super::zeta::fold_supersets;
use crate::model::batch::Detail;
use crate::runtime::buffer::scratch;
use crate::runtime::simd::{
    LANES, Lanes, below, count, deposit, extract, set_bits, splat, vectorized,
};
use crate::search::bitsets::{Bitsets, NAME, PLANE, WEIGHT, size_of_set};
use crate::search::context::{Context, MAX_AXES};
use crate::search::cost::Operation;
use crate::search::frame::{Form, Frame, MASK_PLANES, Mask};

const MAX_BLOCKS: usize = (1 << MAX_AXES) / LANES;

/// Eight cells: those that differ only in the three lowest axes.
#[derive(Clone, Copy, PartialEq)]
#[repr(align(32))]
struct Block([u32; LANES]);

const EMPTY: Block = Block([0; LANES]);

impl Block {
    #[inline(always)]
    fn lanes<S: Simd>(self, simd: S) -> Lanes<S> {
        Lanes::load_array(simd, self.0)
    }

    #[inline(always)]
    fn of<S: Simd>(lanes: Lanes<S>) -> Self {
        Self(lanes.to_array())
    }
}

/// For each three bits, all ones in the lanes whose numbers are subsets of them.
static SUBSET_LANES: [Block; LANES] = {
    let mut table = [EMPTY; LANES];
    let mut step = 0;
    while step < LANES * LANES {
        let (bits, lane) = (step / LANES, step % LANES);
        table[bits].0[lane] = if lane & !bits == 0 { !0 } else { 0 };
        step += 1;
    }
    table
};

/// All ones in the lanes whose cells lack one of the three lowest axes.
#[inline(always)]
fn lanes_without<S: Simd>(simd: S, axis: usize) -> Lanes<S> {
    SUBSET_LANES[7 ^ (1 << axis)].lanes(simd)
}

/// A number for each cell. The spare block keeps the layers from sharing cache sets.
type Layer = [Block; MAX_BLOCKS + 1];

/// The weight of the entries that hold each cell, then for each plane the bits that any of them
/// lacks. All zero between uses.
#[derive(Default)]
struct Layers(Vec<Layer>);

thread_local! {
    /// Clearing new layers would take longer than the search of a small group does.
    static SPARE_LAYERS: RefCell<Vec<Vec<Layer>>> = const { RefCell::new(Vec::new()) };
}

impl Layers {
    #[cold]
    fn grow(&mut self, planes: usize) {
        if self.0.is_empty() {
            self.0 = SPARE_LAYERS.with_borrow_mut(Vec::pop).unwrap_or_default();
        }
        self.0.resize(self.0.len().max(planes + 1), [EMPTY; MAX_BLOCKS + 1]);
    }
}

impl Drop for Layers {
    fn drop(&mut self) {
        // A panic may have left them half used.
        if !self.0.is_empty() && !std::thread::panicking() {
            SPARE_LAYERS.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.0)));
        }
    }
}

/// Which bits of a table the axes are. A cell's number is its axes, packed.
#[derive(Clone, Copy)]
struct Axes<'a> {
    bits: &'a Mask,
    /// Where each plane's axes start in a cell's number.
    shifts: [u32; MASK_PLANES],
    /// The bits that every cell has beside its axes.
    fixed: Mask,
    planes: usize,
    blocks: usize,
}

impl<'a> Axes<'a> {
    #[inline(always)]
    fn new(bits: &'a Mask, fixed: Mask, planes: usize) -> Self {
        let (mut shifts, mut count) = ([0; MASK_PLANES], 0);
        for plane in 0..planes {
            shifts[plane] = count;
            count += bits[plane].count_ones();
            debug_assert_eq!(bits[plane] & fixed[plane], 0);
        }
        debug_assert!(count as usize <= MAX_AXES);
        let blocks = (1 << count.saturating_sub(3)).min(MAX_BLOCKS);
        Self { bits, shifts, fixed, planes, blocks }
    }

    /// The axes of `cell` that lie in `plane`, as bits of the table.
    #[inline(always)]
    fn spread<S: Simd>(&self, simd: S, cell: usize, plane: usize) -> u32 {
        deposit(simd, cell as u64 >> self.shifts[plane], self.bits[plane].into()) as u32
    }
}

#[derive(Default)]
pub struct BitCube {
    layers: Layers,
    /// Each unfinished entry's own cell, where entries are items that must be reported.
    own_cells: Vec<u16>,
    /// A bit for each of those entries that holds one result.
    holders: Vec<u32>,
    extensions: Extensions,
}

impl BitCube {
    /// Reports the results that differ from the node only in the bits of `axes`: by bit, the node
    /// itself and its first children; by set, all that lies below the node.
    #[inline(always)]
    pub fn settle<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        cx: &mut Context,
        node: &Frame,
        axes: &Mask,
    ) {
        vectorized!(simd, {
            let (sets, planes, kind) = (&node.sets, node.sets.planes::<W>(), cx.constraints.kind);
            let by_bit = node.form == Form::ByBit;
            let axes =
                Axes::new(axes, if by_bit { node.closure } else { [0; MASK_PLANES] }, planes);
            let (blocks, unfinished) =
                (axes.blocks, if by_bit { sets.len } else { node.candidates });
            if self.layers.0.len() <= planes {
                self.layers.grow(planes);
            }
            let layers = &mut self.layers.0[..=planes];
            debug_assert!(layers.iter().all(|layer| layer[..blocks].iter().all(|&it| it == EMPTY)));
            let (weights, lacking) = layers.split_first_mut().expect("one layer at least");

            let are_items = if by_bit {
                cx.constraints.names_elements()
            } else {
                cx.constraints.names_splitters()
            };
            let own_cells = scratch(
                &mut self.own_cells,
                if are_items { unfinished.next_multiple_of(32) } else { 0 },
            );
            scatter(simd, sets, unfinished, &axes, weights, lacking, own_cells);
            fold_supersets(
                &mut weights[..blocks],
                #[inline(always)]
                |a, b| Block::of(a.lanes(simd) + b.lanes(simd)),
            );
            for layer in lacking.iter_mut().filter(|_| kind.takes_closure()) {
                fold_supersets(
                    &mut layer[..blocks],
                    #[inline(always)]
                    |a, b| Block::of(a.lanes(simd) | b.lanes(simd)),
                );
            }
            let mut results = [0u8; MAX_BLOCKS];
            let total = select(simd, cx, node, &axes, weights, lacking, &mut results);
            cx.spend(Operation::BitCube { entries: sets.len, blocks, planes });

            if cx.constraints.detail == Detail::Count && !kind.wants_leaves() {
                cx.count(total as u64);
            } else if total > 0 {
                if kind.wants_leaves() {
                    self.extensions.find(simd, cx, sets, axes.bits);
                }
                let weight_of = |cell: usize| weights[cell / LANES % MAX_BLOCKS].0[cell % LANES];
                for (word, flags) in results.as_chunks().0[..blocks.div_ceil(8)].iter().enumerate()
                {
                    for cell in set_bits(u64::from_le_bytes(*flags)).map(|cell| word * 64 + cell) {
                        let is_perfect =
                            |axis: usize| weight_of(cell ^ 1 << axis) == weight_of(cell);
                        if kind.drops_perfect() && set_bits(cell as u64).any(is_perfect) {
                            continue;
                        }
                        let mut bits = [0; MASK_PLANES];
                        for plane in 0..planes {
                            bits[plane] = axes.fixed[plane] | axes.spread(simd, cell, plane);
                        }
                        let bits = &bits[..planes];
                        if kind.wants_leaves() && self.extensions.any_extends(simd, cx, sets, bits)
                        {
                            continue;
                        }
                        if cx.constraints.detail == Detail::Count {
                            cx.count(1);
                        } else if cells::report(simd, cx, node, bits, weight_of(cell)) {
                            let holders = scratch(&mut self.holders, unfinished.div_ceil(32));
                            find_holders(simd, own_cells, unfinished, cell, holders);
                            cx.reporter.chosen_names(simd, sets.column(NAME), holders);
                        }
                    }
                }
            }
            weights[..blocks].fill(EMPTY);
        })
    }
}

/// Adds each entry to its own cell. Writing to all that cell's subsets within its block does the
/// zeta transform of the three lowest axes.
#[inline(always)]
fn scatter<S: Simd>(
    simd: S,
    sets: &Bitsets,
    unfinished: usize,
    axes: &Axes,
    weights: &mut Layer,
    lacking: &mut [Layer],
    own_cells: &mut [u16],
) {
    let mut columns = [&[][..]; MASK_PLANES];
    for plane in 0..axes.planes {
        columns[plane] = &sets.column(PLANE + plane)[..sets.len];
    }
    for (entry, &weight) in sets.column(WEIGHT)[..sets.len].iter().enumerate() {
        let mut cell = 0;
        for plane in 0..axes.planes {
            cell |= extract(simd, columns[plane][entry].into(), axes.bits[plane].into())
                << axes.shifts[plane];
        }
        if let Some(own) = own_cells.get_mut(entry) {
            *own = cell as u16;
        }
        let block = cell as usize / LANES % MAX_BLOCKS;
        let subsets = SUBSET_LANES[cell as usize % LANES].lanes(simd);
        weights[block] = Block::of(weights[block].lanes(simd) + (subsets & weight));
        // A finished set claims to lack every bit, which spoils all the cells that it holds.
        let trusted = if entry < unfinished { !0 } else { 0 };
        for plane in 0..axes.planes {
            let lacks = subsets & !(columns[plane][entry] & trusted);
            lacking[plane][block] = Block::of(lacking[plane][block].lanes(simd) | lacks);
        }
    }
}

/// Flags in `results` the cells that pass, and clears `lacking`; returns how many pass.
#[inline(always)]
fn select<S: Simd>(
    simd: S,
    cx: &Context,
    node: &Frame,
    axes: &Axes,
    weights: &Layer,
    lacking: &mut [Layer],
    results: &mut [u8; MAX_BLOCKS],
) -> usize {
    let (kind, planes) = (cx.constraints.kind, axes.planes);
    let (weight_window, size_window) =
        cells::windows(simd, cx, node, size_of_set(&axes.fixed[..planes]));
    // The bits of the cells of block 0.
    let mut low_bits = [splat(simd, 0); MASK_PLANES];
    for plane in 0..planes {
        low_bits[plane] = splat(simd, axes.fixed[plane]);
        for axis in 0..3 {
            low_bits[plane] |= !lanes_without(simd, axis) & axes.spread(simd, 1 << axis, plane);
        }
    }
    let mut total = 0;
    for block in 0..axes.blocks {
        let mut passes = weight_window.holds(weights[block].lanes(simd))
            & size_window.holds(cells::sizes_of_numbers(simd, block));
        if kind.wants_leaves() {
            let heaviest = heaviest_superset(simd, weights, block, axes.blocks);
            passes &= below(heaviest, splat(simd, cx.constraints.least()));
        }
        for plane in 0..planes {
            // A cell is closed, and no repeat, when its entries lack every bit but its own.
            if kind.takes_closure() {
                let bits = low_bits[plane] | axes.spread(simd, block * LANES, plane);
                passes &= (!bits).simd_eq(lacking[plane][block].lanes(simd));
            }
            lacking[plane][block] = EMPTY;
        }
        results[block] = passes.to_bitmask() as u8;
        total += count(passes);
    }
    total
}

/// For each cell of a block, the greatest weight of a cell with one more axis.
#[inline(always)]
fn heaviest_superset<S: Simd>(simd: S, weights: &Layer, block: usize, blocks: usize) -> Lanes<S> {
    let (own, mut most) = (weights[block].lanes(simd), splat(simd, 0));
    let within = [
        own.rotate_elements_left::<1>(),
        own.rotate_elements_left::<2>(),
        own.rotate_elements_left::<4>(),
    ];
    for axis in 0..3 {
        most = most.max(within[axis] & lanes_without(simd, axis));
    }
    for axis in set_bits((!block & (blocks - 1)) as u64) {
        most = most.max(weights[block | 1 << axis].lanes(simd));
    }
    most
}

/// Flags those of the first `entries` whose own cells have all the axes of `cell`.
#[inline(always)]
fn find_holders<S: Simd>(
    simd: S,
    own_cells: &[u16],
    entries: usize,
    cell: usize,
    holders: &mut [u32],
) {
    let cell = u16x32::splat(simd, cell as u16);
    for (word, &own) in holders.iter_mut().zip(own_cells.as_chunks().0) {
        *word = (u16x32::load_array(simd, own) & cell).simd_eq(cell).to_bitmask() as u32;
    }
    if let Some(last) = holders.last_mut() {
        *last &= !0 >> (entries.wrapping_neg() % 32);
    }
}
