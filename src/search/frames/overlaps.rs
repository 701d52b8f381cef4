//! The passes that compare sets with each other in a frame that splits by set.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::runtime::buffer::scratch;
use crate::runtime::simd::{LANES, Lanes, below, count, load, ones, positions, splat, store};
use crate::search::bitsets::{Bitsets, PLANE, SIZE, WEIGHT, WIDE};
use crate::search::context::Context;
use crate::search::cost::Operation;
use crate::search::frame::Frame;

/// A key's low bits are an entry's position, and above them is how many of the node's elements the
/// entry lacks. So ascending keys put the largest entry first. Among 7 entries the shift is 3, and
/// entry 5, if it lacks 2 elements, has the key 0b10_101.
#[derive(Clone, Copy)]
pub struct KeyLayout {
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
    /// A wide table is counted at once into `counts`: a plane at a time reads memory in order,
    /// and skips the planes where `own` is empty.
    #[inline(always)]
    fn new(
        simd: S,
        sets: &'a Bitsets,
        own: &[u32],
        entries: Range<usize>,
        counts: &'a mut Vec<u32>,
    ) -> Self {
        let (mut words, stride) = (&sets.words[..], sets.stride);
        if W == WIDE {
            let shared = scratch(counts, stride);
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

/// Compares the entry `candidate`, whose bits are `own`, with the others.
#[derive(Default)]
pub struct Overlapper {
    /// In a wide table, how many bits each entry shares with it.
    counts: Vec<u32>,
}

impl Overlapper {
    /// Lists the `keys` of the earlier entries, its RightSibDesc, that share enough with it; returns
    /// how many.
    #[inline(always)]
    pub fn pick<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        cx: &mut Context,
        sets: &Bitsets,
        own: &[u32],
        candidate: usize,
        keys: &mut [u32],
    ) -> usize {
        let overlaps = Overlaps::<S, W>::new(simd, sets, own, 0..candidate, &mut self.counts);
        let shift = KeyLayout::for_entries(sets.len).shift;
        let (size, too_few) =
            (splat(simd, sets.get(SIZE, candidate)), splat(simd, cx.constraints.least() - 1));
        let mut picked = 0;
        for at in (0..candidate).step_by(LANES) {
            let shared = overlaps.sizes(simd, at);
            let keep = below(too_few, shared);
            store((((size - shared) << shift) | positions(simd, at)).compress(keep), keys, picked);
            picked += count(keep);
        }
        cx.spend(Operation::Pick { entries: candidate, planes: own.len() });
        picked
    }

    /// Appends to `child` the later entries, which are finished there, that share enough with it.
    /// Returns whether any holds all of it, which makes the child a repeat.
    #[inline(always)]
    pub fn carry_finished<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        cx: &mut Context,
        sets: &Bitsets,
        own: &[u32],
        candidate: usize,
        child: &mut Bitsets,
    ) -> bool {
        let finished = candidate + 1..sets.len;
        cx.spend(Operation::CarryFinished { entries: finished.len(), planes: own.len() });
        let overlaps = Overlaps::<S, W>::new(simd, sets, own, finished.clone(), &mut self.counts);
        let too_few = splat(simd, cx.constraints.least() - 1);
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
        largest.simd_eq(sets.get(SIZE, candidate)).any_true()
    }
}

/// Takes the weight from candidates that lie inside a finished set, as all below them has been
/// reached before. Returns whether there were any.
#[inline(always)]
pub fn drop_repeats<S: Simd, const W: usize>(simd: S, cx: &mut Context, node: &mut Frame) -> bool {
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
        store(load(simd, weights, WEIGHT * stride + at) & !inside, weights, WEIGHT * stride + at);
        any |= inside;
    }
    let (candidates, finished) = (node.candidates, len - node.candidates);
    cx.spend(Operation::DropRepeats { candidates, finished, planes });
    any.simd_ne(0).any_true()
}
