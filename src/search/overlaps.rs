//! The passes that compare sets with each other in a frame that splits by set.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Kernel;
use super::bitsets::{Bitsets, PLANE, WEIGHT, WIDE, grow};
use super::frame::Frame;
use crate::simd::{LANES, Lanes, below, count, load, ones, positions, splat, store};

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
    /// Lists in `self.keys` those of the first `right_sib_desc` entries that share enough with
    /// `own`; returns how many.
    #[inline(always)]
    pub(super) fn pick<S: Simd, const W: usize>(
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
    pub(super) fn carry_finished<S: Simd, const W: usize>(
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
    pub(super) fn drop_repeats<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        node: &mut Frame,
    ) -> bool {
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
}
