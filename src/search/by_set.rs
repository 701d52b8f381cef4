//! Frames whose entries are splitters, each a bitset of elements: TID-lists for the prefix tree,
//! rows for TripleEye. A child intersects one entry with all the others.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::bitsets::{
    Bitsets, NAME, PLANE, SIZE, WEIGHT, WIDE, WIDEST, grow, planes_for, with_width,
};
use super::cube::{MAX_AXES, MAX_SETS};
use super::frame::{Form, Frame, MASK_PLANES};
use super::{Kernel, kernel};
use crate::query::Kind;
use crate::simd::{LANES, Lanes, below, count, load, ones, positions, sort_distinct, splat, store};
use crate::tune;

/// How many candidates one cube settles.
fn cube_sets() -> usize {
    tune(5, 5).min(MAX_SETS)
}

/// Whether a node of `size` elements is better settled by one cube over all their subsets.
#[inline(always)]
pub(super) fn fits_bit_cube(kind: Kind, size: usize, candidates: usize) -> bool {
    kind == Kind::Closed && size <= tune(6, 11).min(MAX_AXES) && size <= candidates + tune(7, 4)
}

/// Whether the candidates of a node need no order, because one cube will settle them.
#[inline(always)]
pub(super) fn needs_no_order(kind: Kind, size: usize, candidates: usize) -> bool {
    let has_cube = kind != Kind::Maximal && planes_for(size) <= WIDEST;
    candidates <= cube_sets() && has_cube || fits_bit_cube(kind, size, candidates)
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

/// How many bits some entries of a table share with one set.
struct Overlaps<'a, S: Simd, const W: usize> {
    words: &'a [u32],
    stride: usize,
    own: [Lanes<S>; W],
    end: Lanes<S>,
}

impl<'a, S: Simd, const W: usize> Overlaps<'a, S, W> {
    /// A wide table is counted at once into `scratch`: a plane at a time reads memory in order,
    /// and skips the planes where `own` is empty.
    #[inline(always)]
    fn new(
        simd: S,
        sets: &'a Bitsets,
        own: &[u32],
        entries: Range<usize>,
        scratch: &'a mut Vec<u32>,
    ) -> Self {
        let (mut words, stride) = (&sets.words[..], sets.stride);
        if W == WIDE {
            let shared = grow(scratch, stride);
            shared[entries.start..entries.end + LANES].fill(0);
            for (plane, &word) in own.iter().enumerate().filter(|(_, word)| **word != 0) {
                let column = sets.column(PLANE + plane);
                for at in entries.clone().step_by(LANES) {
                    let more = (load(simd, column, at) & word).count_ones();
                    store(load(simd, shared, at) + more, shared, at);
                }
            }
            words = shared;
        }
        let mut lanes = [splat(simd, 0); W];
        for plane in 0..W {
            lanes[plane] = splat(simd, own[plane]);
        }
        Self { words, stride, own: lanes, end: splat(simd, entries.end as u32) }
    }

    /// For the eight entries from `at`; zero past the end.
    #[inline(always)]
    fn sizes(&self, simd: S, at: usize) -> Lanes<S> {
        let mut shared = if W == WIDE { load(simd, self.words, at) } else { splat(simd, 0) };
        for plane in 0..W {
            let set = load(simd, self.words, (PLANE + plane) * self.stride + at);
            shared += (set & self.own[plane]).count_ones();
        }
        shared & ones(below(positions(simd, at), self.end))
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

    /// Lists in `self.keys` those of the first `right_sib_desc` entries that share enough with
    /// `own`; returns how many.
    #[inline(always)]
    fn pick<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        sets: &Bitsets,
        own: &[u32],
        size: u32,
        right_sib_desc: usize,
    ) -> usize {
        let overlaps = Overlaps::<S, W>::new(simd, sets, own, 0..right_sib_desc, &mut self.spare);
        let shift = KeyLayout::for_entries(sets.len).shift;
        let (size, too_few) = (splat(simd, size), splat(simd, self.rules.least() - 1));
        let (keys, mut picked) = (&mut self.keys[..], 0);
        for at in (0..right_sib_desc).step_by(LANES) {
            let shared = overlaps.sizes(simd, at);
            let keep = below(too_few, shared);
            store((((size - shared) << shift) | positions(simd, at)).compress(keep), keys, picked);
            picked += count(keep);
        }
        self.work += (right_sib_desc * (3 + 3 * own.len()) / LANES) as u64;
        picked
    }

    /// Appends to `child` the `finished` entries that share enough with `own`, cut down to it.
    /// Returns whether any holds all of `own`, which makes the child a repeat.
    #[inline(always)]
    fn carry_finished<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        sets: &Bitsets,
        own: &[u32],
        size: u32,
        finished: Range<usize>,
        child: &mut Bitsets,
    ) -> bool {
        self.work += (finished.len() * (3 + 4 * own.len()) / LANES) as u64;
        let overlaps = Overlaps::<S, W>::new(simd, sets, own, finished.clone(), &mut self.spare);
        let too_few = splat(simd, self.rules.least() - 1);
        let (target, stride, mut kept) = (&mut child.words[..], child.stride, child.len);
        let mut largest = splat(simd, 0);
        for at in finished.step_by(LANES) {
            let shared = overlaps.sizes(simd, at);
            largest = largest.max(shared);
            let keep = below(too_few, shared);
            if W == WIDE && !keep.any_true() {
                continue;
            }
            for plane in 0..sets.planes::<W>() {
                let set = load(simd, &sets.words, (PLANE + plane) * sets.stride + at) & own[plane];
                store(set.compress(keep), target, (PLANE + plane) * stride + kept);
            }
            kept += count(keep);
        }
        child.len = kept;
        largest.simd_eq(size).any_true()
    }

    /// Takes the weight from candidates that lie inside a finished set, as all below them has been
    /// reached before. Returns whether there were any.
    #[inline(always)]
    fn drop_repeats<S: Simd, const W: usize>(&mut self, simd: S, node: &mut Frame) -> bool {
        let (planes, stride, len) = (node.sets.planes::<W>(), node.sets.stride, node.sets.len);
        let (weights, words) = node.sets.words.split_at_mut(PLANE * stride);
        let mut any = splat(simd, 0);
        for at in (0..node.candidates).step_by(LANES) {
            let mut fewest_outside = splat(simd, !0);
            for finished in node.candidates..len {
                let mut outside = splat(simd, 0);
                for plane in 0..planes {
                    outside |=
                        load(simd, words, plane * stride + at) & !words[plane * stride + finished];
                    if W == WIDE && plane % 4 == 3 && outside.simd_ne(0).all_true() {
                        break;
                    }
                }
                fewest_outside = fewest_outside.min(outside);
            }
            let is_candidate = below(positions(simd, at), splat(simd, node.candidates as u32));
            let inside = ones(fewest_outside.simd_eq(0) & is_candidate);
            store(
                load(simd, weights, WEIGHT * stride + at) & !inside,
                weights,
                WEIGHT * stride + at,
            );
            any |= inside;
        }
        self.work += (node.candidates.div_ceil(LANES)
            * (len - node.candidates)
            * (1 + planes.min(4))) as u64;
        any.simd_ne(0).any_true()
    }

    /// Readies the children of a node that has been reported.
    #[inline(always)]
    pub(super) fn open_by_set<S: Simd>(&mut self, simd: S, node: &mut Frame) -> bool {
        kernel!(simd, {
            node.form = Form::BySet;
            let (size, planes) = (node.remaining as usize, node.sets.planes);
            let bit_cube = fits_bit_cube(self.rules.kind, size, node.candidates);
            let repays = bit_cube || node.candidates > tune(8, 4) || planes > WIDEST;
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
            let is_small = has_cube && node.candidates <= cube_sets();
            if kind.is_closed() && !is_small {
                let mut has_gaps = self.drop_repeats::<S, W>(simd, node);
                if node.candidates > tune(9, 8) && self.has_ties(node) {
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
                && (node.candidates <= cube_sets() || node.sets.len + finished <= tune(10, 32))
            {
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
