//! Frames whose entries are splitters, each a bitset of elements: TID-lists for the prefix tree,
//! rows for TripleEye. A child intersects one entry with all the others.

use fearless_simd::prelude::*;

use super::bitsets::{
    NAME, PLANE, SIZE, WEIGHT, WIDE, WIDEST, fill_first, grow, planes_for, with_width,
};

use super::frame::{Form, Frame, MASK_PLANES};
use super::overlaps::KeyLayout;
use super::{Kernel, kernel};
use crate::query::Kind;
use crate::simd::{LANES, sort_distinct};

/// How many candidates one cube settles.
const CUBE_SETS: usize = 5;
/// A cube also settles the first candidates of a node with up to this many entries.
const CUBE_COMPANY: usize = 32;
/// The most elements whose subsets one cube tabulates.
const CUBE_ELEMENTS: usize = 11;
/// Narrowing and merging repay only with more candidates than these.
const NARROWS_ABOVE: usize = 4;
const MERGES_ABOVE: usize = 8;

/// Whether a node of `size` elements is better settled by one cube over all their subsets.
#[inline(always)]
pub(super) fn fits_bit_cube(kind: Kind, size: usize, candidates: usize) -> bool {
    kind == Kind::Closed && size <= CUBE_ELEMENTS && size <= candidates + 4
}

/// Whether the candidates of a node need no order, because one cube will settle them.
#[inline(always)]
pub(super) fn needs_no_order(kind: Kind, size: usize, candidates: usize) -> bool {
    let has_cube = kind != Kind::Maximal && planes_for(size) <= WIDEST;
    candidates <= CUBE_SETS && has_cube || fits_bit_cube(kind, size, candidates)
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
            let picked = self.pick::<S, W>(simd, sets, own, size, candidate);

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

            let finished = candidate + 1..sets.len;
            let mut entries = candidates;
            child.sets.reset(planes, candidates + finished.len());
            if kind == Kind::Maximal || kind == Kind::Closed && !is_leaf {
                child.sets.len = candidates;
                if self.carry_finished::<S, W>(simd, sets, own, size, finished, &mut child.sets) {
                    return false;
                }
                entries = child.sets.len;
            } else if kind == Kind::Closed {
                // Only a candidate of the same size can hold this one: see `drop_repeats`.
                let is_tied = |&entry: &usize| sets.get(SIZE, entry) == size;
                let mut tied = (candidate + 1..parent.candidates).take_while(is_tied);
                if tied.any(|entry| {
                    (0..planes).all(|plane| sets.get(PLANE + plane, entry) == own[plane])
                }) {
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

            let keys = &mut self.keys[..candidates];
            if !needs_no_order(kind, size as usize, candidates) {
                sort_distinct(simd, keys);
                self.work += 10 * candidates as u64;
            }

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
            self.work += (40 + candidates * (3 + planes)) as u64;
            (child.sets.len, child.candidates) = (entries, candidates);
            self.open_by_set(simd, child)
        })
    }

    /// Readies the children of a node that has been reported.
    #[inline(always)]
    pub(super) fn open_by_set<S: Simd>(&mut self, simd: S, node: &mut Frame) -> bool {
        kernel!(simd, {
            node.form = Form::BySet;
            let (size, planes) = (node.remaining as usize, node.sets.planes);
            let bit_cube = fits_bit_cube(self.rules.kind, size, node.candidates);
            let repays = bit_cube || node.candidates > NARROWS_ABOVE || planes > WIDEST;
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
            let has_cube = W != WIDE && kind != Kind::Maximal;
            let is_small = has_cube && node.candidates <= CUBE_SETS;
            if kind.is_closed() && !is_small {
                let mut has_gaps = self.drop_repeats::<S, W>(simd, node);
                if node.candidates > MERGES_ABOVE && self.has_ties(node) {
                    let named = self.rules.names_splitters();
                    self.merge::<S, W>(simd, &mut node.sets, node.candidates, &node.own, named);
                    has_gaps = true;
                }
                if has_gaps {
                    node.candidates = node.sets.drop_weightless::<S, W>(simd, node.candidates);
                }
                if node.candidates == 0 {
                    return false;
                }
            }
            let finished = node.sets.len - node.candidates;
            let mut first = 0;
            if kind == Kind::Maximal {
                first = self.frequent_sets(node) - 1;
            } else if has_cube
                && (node.candidates <= CUBE_SETS || node.sets.len + finished <= CUBE_COMPANY)
            {
                first = node.candidates.min(CUBE_SETS);
                self.set_cube::<S, W>(simd, node, first, &[0; MASK_PLANES]);
            }
            node.children = first..node.candidates;
            !node.children.is_empty()
        })
    }

    /// Whether merging may repay: equal sets are common only where sets are small.
    #[inline(always)]
    fn has_ties(&self, node: &Frame) -> bool {
        node.sets.get(SIZE, node.candidates - 1) <= 6
    }
}
