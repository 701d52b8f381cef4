//! Frames whose entries are splitters, each a bitset of elements: TID-lists for the prefix tree,
//! rows for TripleEye. A child intersects one entry with all the others.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::bitsets::{Bitsets, NAME, PLANE, SIZE, WEIGHT, WIDE, grow, planes_for, with_width};
use super::cube::{MAX_AXES, MAX_SETS};
use super::frame::{Form, Frame, MASK_PLANES};
use super::{Kernel, kernel};
use crate::query::Kind;
use crate::simd::{LANES, below, count, load, ones, positions, sort_distinct, splat, store};
use crate::tune;

/// How many candidates one cube settles.
fn cube_sets() -> usize {
    tune(5, 4).min(MAX_SETS)
}

/// Whether a node of `size` elements is better settled by one cube over all their subsets.
#[inline(always)]
pub(super) fn fits_bit_cube(kind: Kind, size: usize, candidates: usize) -> bool {
    kind == Kind::Closed && size <= tune(6, 10).min(MAX_AXES) && size <= candidates + tune(7, 2)
}

/// Whether the candidates of a node need no order, because one cube will settle them.
#[inline(always)]
pub(super) fn needs_no_order(kind: Kind, size: usize, candidates: usize) -> bool {
    candidates <= cube_sets() && kind != Kind::Maximal || fits_bit_cube(kind, size, candidates)
}

/// An entry's position, under the number of the node's elements that it lacks. Ascending keys
/// put the largest entry first.
#[derive(Clone, Copy)]
pub(super) struct KeyLayout {
    pub shift: u32,
}

impl KeyLayout {
    #[inline(always)]
    pub fn for_entries(entries: usize) -> Self {
        Self { shift: usize::BITS - entries.leading_zeros() }
    }

    pub fn fits(self, size: u64) -> bool {
        size < 1 << (32 - self.shift)
    }

    #[inline(always)]
    pub fn entry(self, key: u32) -> usize {
        (key & ((1 << self.shift) - 1)) as usize
    }
}

impl Kernel<'_> {
    /// Builds the child whose elements are those of entry `candidate`.
    #[inline(always)]
    pub(super) fn intersect<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        parent: &Frame,
        candidate: usize,
        child: &mut Frame,
    ) -> bool {
        kernel!(simd, {
            let (sets, planes, kind) = (&parent.sets, parent.sets.planes::<W>(), self.rules.kind);
            let size = sets.get(SIZE, candidate);
            if size < self.rules.least() {
                return false;
            }
            let own = grow(&mut child.own, planes);
            for plane in 0..planes {
                own[plane] = sets.get(PLANE + plane, candidate);
            }
            let layout = KeyLayout::for_entries(sets.len);
            grow(&mut self.keys, sets.len + 2 * LANES);
            let right_sib_desc = 0..candidate;
            let picked = self.pick::<S, W>(simd, sets, own, size, right_sib_desc, 0).0;

            // Entries that lack nothing join the node; the others are its candidates.
            let (weights, names) = (sets.column(WEIGHT), sets.column(NAME));
            let named = self.rules.names_splitters();
            let (mut joined, mut reach, mut candidates) = (weights[candidate], 0, 0);
            let keys = &mut self.keys[..picked];
            for at in 0..picked {
                let (key, entry) = (keys[at], layout.entry(keys[at]));
                let full = key >> layout.shift == 0;
                let joins = full & kind.is_closed();
                joined += weights[entry] * u32::from(joins);
                reach += weights[entry] * u32::from(!joins);
                keys[candidates] = key;
                candidates += usize::from(!full | (kind == Kind::Frequent));
                if named && joins {
                    self.reporter.trail.join(names[entry]);
                }
            }
            self.work += 50 + 3 * picked as u64;
            child.joined = parent.joined + u64::from(joined);
            child.remaining = size.into();
            if child.joined + u64::from(reach) < self.rules.joined.min {
                return false;
            }
            let is_leaf = candidates == 0 || child.joined >= self.rules.joined.max;

            let mut entries = candidates;
            if kind == Kind::Maximal || kind == Kind::Closed && !is_leaf {
                let repeat;
                let finished = candidate + 1..sets.len;
                (entries, repeat) = self.pick::<S, W>(simd, sets, own, size, finished, candidates);
                if repeat {
                    return false;
                }
            } else if kind == Kind::Closed {
                // Candidates are in order of size, and a smaller set cannot hold this one.
                let tied = sets.get(SIZE, candidate + 1) == size;
                let first = if tied { candidate + 1 } else { parent.candidates };
                if self.any_holds::<S, W>(simd, sets, own, first..sets.len) {
                    return false;
                }
            }
            if named {
                self.reporter.trail.join(names[candidate]);
            }
            let wanted = kind != Kind::Maximal || entries == 0;
            if wanted && self.reporter.note(&self.rules, child.joined, size.into()) {
                self.reporter.bits(simd, if named { &[] } else { own });
            }
            if is_leaf {
                return false;
            }

            let keys = &mut self.keys[..entries];
            if !needs_no_order(kind, size as usize, candidates) {
                sort_distinct(simd, &mut keys[..candidates]);
                self.work += 10 * candidates as u64;
            }
            child.sets.reset(planes, entries);
            let (source, source_stride) = (&sets.words[..], sets.stride);
            let (target, stride) = (&mut child.sets.words[..], child.sets.stride);
            for (at, &key) in keys.iter().enumerate() {
                let entry = layout.entry(key);
                target[WEIGHT * stride + at] = weights[entry];
                target[NAME * stride + at] = names[entry];
                target[SIZE * stride + at] = size - (key >> layout.shift);
                for plane in 0..planes {
                    let word = source[(PLANE + plane) * source_stride + entry];
                    target[(PLANE + plane) * stride + at] = word & own[plane];
                }
            }
            self.work += (40 + entries * (3 + planes)) as u64;
            (child.sets.len, child.candidates) = (entries, candidates);
            self.open_by_set(simd, child)
        })
    }

    /// Appends to `self.keys[..picked]` the entries that share enough with `own`. Returns the new
    /// number of keys, and whether any of these entries holds all of `own`.
    #[inline(always)]
    fn pick<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        sets: &Bitsets,
        own: &[u32],
        size: u32,
        entries: Range<usize>,
        mut picked: usize,
    ) -> (usize, bool) {
        let (words, stride, zero) = (&sets.words[..], sets.stride, splat(simd, 0));
        if W == WIDE {
            // A plane at a time reads memory in order, and skips planes where `own` is empty.
            let shared = grow(&mut self.spare, stride);
            shared[entries.start..entries.end + LANES].fill(0);
            for (plane, &word) in own.iter().enumerate().filter(|(_, word)| **word != 0) {
                let column = sets.column(PLANE + plane);
                for at in entries.clone().step_by(LANES) {
                    let more = (load(simd, column, at) & word).count_ones();
                    store(load(simd, shared, at) + more, shared, at);
                }
            }
        }
        let mut own_lanes = [zero; W];
        for plane in 0..W {
            own_lanes[plane] = splat(simd, own[plane]);
        }
        let shift = KeyLayout::for_entries(sets.len).shift;
        let (size, too_few) = (splat(simd, size), splat(simd, self.rules.least() - 1));
        let (end, mut entry) = (splat(simd, entries.end as u32), positions(simd, entries.start));
        let (keys, mut largest) = (&mut self.keys[..], zero);
        for at in entries.clone().step_by(LANES) {
            let mut shared = if W == WIDE { load(simd, &self.spare, at) } else { zero };
            for plane in 0..W {
                let set = load(simd, words, (PLANE + plane) * stride + at);
                shared += (set & own_lanes[plane]).count_ones();
            }
            shared &= ones(below(entry, end));
            largest = largest.max(shared);
            let keep = below(too_few, shared);
            store((((size - shared) << shift) | entry).compress(keep), keys, picked);
            picked += count(keep);
            entry += LANES as u32;
        }
        self.work += (entries.len() * (3 + 3 * own.len()) / LANES) as u64;
        (picked, largest.simd_eq(size).any_true())
    }

    #[inline(always)]
    fn any_holds<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        sets: &Bitsets,
        own: &[u32],
        entries: Range<usize>,
    ) -> bool {
        let (end, mut holds) = (splat(simd, entries.end as u32), splat(simd, 0));
        for at in entries.clone().step_by(LANES) {
            let mut lacking = splat(simd, 0);
            for plane in 0..sets.planes::<W>() {
                lacking |=
                    !load(simd, &sets.words, (PLANE + plane) * sets.stride + at) & own[plane];
            }
            holds |= ones(lacking.simd_eq(0) & below(positions(simd, at), end));
        }
        self.work += (entries.len() * (1 + own.len()) / LANES) as u64;
        holds.simd_ne(0).any_true()
    }

    /// Readies the children of a node that has been reported.
    #[inline(always)]
    pub(super) fn open_by_set<S: Simd>(&mut self, simd: S, node: &mut Frame) -> bool {
        kernel!(simd, {
            node.form = Form::BySet;
            let (size, planes) = (node.remaining as usize, node.sets.planes);
            let bit_cube = fits_bit_cube(self.rules.kind, size, node.candidates);
            let repays = bit_cube || node.candidates > tune(8, 8) || planes > 4;
            if repays && planes_for(size) < planes {
                let own = &mut node.own[..planes];
                if self.rules.names_elements() {
                    self.reporter.trail.narrow(&[], own);
                }
                node.sets.narrow(simd, own);
                self.work += (30 + node.sets.len * planes * 2) as u64;
                fill_first(own, size);
            }
            if bit_cube {
                let mut axes = [0; MASK_PLANES];
                axes[0] = node.own[0];
                self.bit_cube::<S, 1>(simd, node, &axes);
                return false;
            }
            with_width!(node.sets.planes, W => self.branch_by_set::<S, W>(simd, node))
        })
    }

    #[inline(always)]
    fn branch_by_set<S: Simd, const W: usize>(&mut self, simd: S, node: &mut Frame) -> bool {
        kernel!(simd, {
            let kind = self.rules.kind;
            if kind.is_closed() && node.candidates > tune(9, 8) && self.has_ties(node) {
                let named = self.rules.names_splitters();
                node.candidates -=
                    self.merge::<S, W>(simd, &mut node.sets, node.candidates, &node.own, named);
            }
            let finished = node.sets.len - node.candidates;
            let mut first = 0;
            if kind == Kind::Maximal {
                first = self.frequent_sets(node) - 1;
            } else if W == WIDE {
                if node.candidates <= cube_sets() {
                    // Without a cube, small nodes need the order after all.
                    self.order_few(node);
                }
            } else if node.candidates <= cube_sets() || node.sets.len + finished <= tune(10, 32) {
                first = node.candidates.min(cube_sets());
                self.set_cube::<S, W>(simd, node, first, &[0; MASK_PLANES]);
            }
            node.children = first..node.candidates;
            !node.children.is_empty()
        })
    }

    /// Whether merging may repay: equal sets are common only where sets are small.
    #[inline(always)]
    fn has_ties(&self, node: &Frame) -> bool {
        node.sets.get(SIZE, node.candidates - 1) <= tune(11, 6) as u32
    }

    fn order_few(&self, node: &mut Frame) {
        let sets = &mut node.sets;
        for sorted in 1..node.candidates {
            for at in (0..sorted).rev() {
                if sets.get(SIZE, at) < sets.get(SIZE, at + 1) {
                    (0..PLANE + sets.planes)
                        .for_each(|column| sets.column_mut(column).swap(at, at + 1));
                }
            }
        }
    }

    /// How many leading candidates are frequent together. A maximal itemset cannot lie below
    /// any but the last of them.
    #[inline(always)]
    fn frequent_sets(&mut self, node: &Frame) -> usize {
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
}

/// Sets the first `bits` bits, and clears the rest.
#[inline(always)]
pub(super) fn fill_first(words: &mut [u32], bits: usize) {
    for (plane, word) in words.iter_mut().enumerate() {
        *word = ((1u64 << bits.saturating_sub(plane * 32).min(32)) - 1) as u32;
    }
}
