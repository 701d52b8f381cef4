//! Frames whose entries are splitters, each a bitset of elements: TID-lists for the prefix tree,
//! rows for TripleEye. A child intersects one entry with all the others.

use fearless_simd::prelude::*;

use super::overlaps::{KeyLayout, Overlapper, drop_repeats};
use super::tallies::{Kept, Places, Step, Tally, weight_of_tally};
use crate::model::kind::Kind;
use crate::runtime::buffer::scratch;
use crate::runtime::error::Result;
use crate::runtime::simd::{LANES, sort_distinct, vectorized};
use crate::search::bitsets::{
    Bitsets, NAME, PLANE, SIZE, WEIGHT, WIDE, WIDEST, fill_first, planes_for, with_width,
};
use crate::search::context::Context;
use crate::search::cost::Operation;
use crate::search::frame::{Form, Frame, MASK_PLANES};
use crate::search::shortcuts::bit_cube::BitCube;
use crate::search::shortcuts::merge::Merger;
use crate::search::shortcuts::{entry_cube, maximal};

/// How many candidates one cube settles.
const CUBE_SETS: usize = 5;
/// A cube also settles the first candidates of a node with up to this many entries, where a
/// finished one counts twice.
const CUBE_ENTRIES: usize = 32;
/// The most elements whose subsets one cube tabulates.
const CUBE_ELEMENTS: usize = 11;
/// Narrowing and merging repay only with more candidates than these.
const NARROWS_ABOVE: usize = 4;
const MERGES_ABOVE: usize = 8;
/// Equal sets are common only where the smallest has no more elements than this.
const MERGED_SIZE: u32 = 6;

/// Whether a node is better settled by one cube over all subsets of its elements.
#[inline(always)]
fn fits_bit_cube(kind: Kind, node: &Frame) -> bool {
    let size = node.remaining as usize;
    kind.is_symmetric() && size <= CUBE_ELEMENTS.min(node.most_axes) && size <= node.candidates + 4
}

/// Whether the candidates of a node need an order. They need none if one cube will settle them.
#[inline(always)]
fn needs_order(kind: Kind, node: &Frame) -> bool {
    let has_cube = !kind.wants_leaves() && planes_for(node.remaining as usize) <= WIDEST;
    !(has_cube && node.candidates <= CUBE_SETS.min(node.most_axes) || fits_bit_cube(kind, node))
}

#[derive(Default)]
pub struct BySet {
    places: Places,
    /// A key for each candidate of a child: see [`KeyLayout`].
    keys: Vec<u32>,
    /// The elements that a maximal search's leading candidates have in common.
    common: Vec<u32>,
    overlapper: Overlapper,
    merger: Merger,
    cube: BitCube,
}

impl BySet {
    /// Builds a sparse frame's child in this form, and opens it.
    #[inline(always)]
    pub fn build<S: Simd>(
        &mut self,
        simd: S,
        cx: &mut Context,
        step: Step,
        kept: Kept,
        child: &mut Frame,
    ) -> Result<bool> {
        let (Step { matrix, elements, .. }, Kept { candidates, finished, .. }) = (step, &kept);
        let (size, planes) = (child.remaining as u32, planes_for(child.remaining as usize));
        child.candidates = candidates.len();
        child.most_axes = cx.constraints.most_axes(child.joined + kept.reach, child.remaining);
        let size_of = |tally: u64| weight_of_tally(tally, kept.as_bits) as u32;
        let layout = KeyLayout::for_entries(kept.len());
        let keys = scratch(&mut self.keys, candidates.len());
        for (at, key) in keys.iter_mut().enumerate() {
            *key = (size - size_of(candidates[at].1)) << layout.shift | at as u32;
        }
        if needs_order(cx.constraints.kind, child) {
            sort_distinct(simd, keys);
            cx.spend(Operation::OrderTallies { candidates: candidates.len() });
        }

        cx.pace.control.require_room(2 * Bitsets::bytes(planes, kept.len()))?;
        child.sets.reset(planes, kept.len());
        child.sets.len = kept.len();
        let (words, stride) = (&mut child.sets.words[..], child.sets.stride);
        let ordered = keys.iter().map(|&key| &candidates[layout.entry(key)]);
        for (entry, &(splitter, tally)) in ordered.clone().enumerate() {
            words[WEIGHT * stride + entry] = step.weight_of(splitter) as u32;
            words[NAME * stride + entry] = matrix.splitters.name(splitter);
            words[SIZE * stride + entry] = size_of(tally);
        }
        cx.spend(Operation::BuildBySet { sets: kept.len() });
        if kept.as_bits {
            let mut copy = |(entry, &(_, tally)): (usize, &Tally)| {
                words[PLANE * stride + entry] = tally as u32;
                words[(PLANE + planes - 1) * stride + entry] =
                    (tally >> (32 * (planes - 1) % 64)) as u32;
            };
            ordered.enumerate().for_each(&mut copy);
            (candidates.len()..).zip(*finished).for_each(copy);
        } else {
            let splitters = ordered.chain(*finished).map(|&(splitter, _)| splitter);
            scatter(simd, cx, step, self.places.assign(step, splitters), &mut child.sets)?;
            self.places.clear(kept.splitters());
        }
        fill_first(scratch(&mut child.own, planes), size as usize);
        if cx.constraints.names_elements() {
            cx.reporter
                .trail
                .set_legend(elements.iter().map(|&element| matrix.elements.name(element)));
        }
        Ok(self.open(simd, cx, child))
    }

    /// Reports the child whose elements are those of entry `candidate`, builds it, and opens it.
    #[inline(always)]
    pub fn visit<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        cx: &mut Context,
        parent: &Frame,
        candidate: usize,
        child: &mut Frame,
    ) -> bool {
        vectorized!(simd, {
            let (sets, planes, kind) =
                (&parent.sets, parent.sets.planes::<W>(), cx.constraints.kind);
            let size = sets.get(SIZE, candidate);
            if size < cx.constraints.least() {
                return false;
            }
            let own = scratch(&mut child.own, planes);
            for plane in 0..planes {
                own[plane] = sets.get(PLANE + plane, candidate);
            }
            let keys = scratch(&mut self.keys, sets.len + 2 * LANES);
            let picked = self.overlapper.pick::<S, W>(simd, cx, sets, own, candidate, keys);
            let (candidates, joined, reach) = join_perfect(cx, sets, &mut keys[..picked]);
            child.joined = parent.joined + u64::from(sets.get(WEIGHT, candidate) + joined);
            child.remaining = size.into();
            if child.joined + u64::from(reach) < cx.constraints.joined.min {
                return false;
            }

            let is_leaf = candidates == 0 || child.joined >= cx.constraints.joined.max;
            child.sets.reset(planes, candidates + sets.len - (candidate + 1));
            child.sets.len = candidates;
            let is_repeat = if kind.wants_leaves() || kind.takes_closure() && !is_leaf {
                self.overlapper.carry_finished::<S, W>(
                    simd,
                    cx,
                    sets,
                    own,
                    candidate,
                    &mut child.sets,
                )
            } else {
                kind.takes_closure() && has_later_twin(parent, candidate, own)
            };
            if is_repeat {
                return false;
            }
            let named = cx.constraints.names_splitters();
            if named {
                cx.reporter.trail.join(sets.get(NAME, candidate));
            }
            if (!kind.wants_leaves() || child.sets.len == 0) && cx.offer(child.joined, size.into())
            {
                cx.reporter.bits(simd, if named { &[] } else { own });
            }
            if is_leaf {
                return false;
            }

            child.candidates = candidates;
            child.most_axes =
                cx.constraints.most_axes(child.joined + u64::from(reach), size.into());
            let keys = &mut keys[..candidates];
            if needs_order(kind, child) {
                sort_distinct(simd, keys);
                cx.spend(Operation::OrderSets { candidates });
            }
            copy_candidates(sets, keys, &child.own[..planes], size, &mut child.sets);
            cx.spend(Operation::CopySets { candidates, planes });
            self.open(simd, cx, child)
        })
    }

    /// Readies the children of a node that has been reported; returns whether there are any.
    #[inline(always)]
    fn open<S: Simd>(&mut self, simd: S, cx: &mut Context, node: &mut Frame) -> bool {
        vectorized!(simd, {
            node.form = Form::BySet;
            debug_assert!(is_consistent(node, needs_order(cx.constraints.kind, node)));
            let (size, planes) = (node.remaining as usize, node.sets.planes);
            let has_bit_cube = fits_bit_cube(cx.constraints.kind, node);
            let repays = has_bit_cube || node.candidates > NARROWS_ABOVE || planes > WIDEST;
            if repays && planes_for(size) < planes {
                let own = &mut node.own[..planes];
                if cx.constraints.names_elements() {
                    cx.reporter.trail.narrow(&[], own);
                }
                node.sets.narrow(simd, own);
                cx.spend(Operation::Narrow { entries: node.sets.len, planes });
                fill_first(own, size);
            }
            if has_bit_cube {
                let mut axes = [0; MASK_PLANES];
                axes[0] = node.own[0];
                self.cube.settle::<S, 1>(simd, cx, node, &axes);
                return false;
            }
            with_width!(node.sets.planes, W => self.branch::<S, W>(simd, cx, node))
        })
    }

    /// Drops and merges candidates, settles the first with a cube, and leaves the rest as children.
    #[inline(always)]
    fn branch<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        cx: &mut Context,
        node: &mut Frame,
    ) -> bool {
        vectorized!(simd, {
            let (kind, cube_sets) = (cx.constraints.kind, CUBE_SETS.min(node.most_axes));
            let has_cube = W != WIDE && !kind.wants_leaves();
            if kind.takes_closure() && !(has_cube && node.candidates <= cube_sets) {
                let mut has_gaps = drop_repeats::<S, W>(simd, cx, node);
                let before = node.candidates;
                if before > MERGES_ABOVE && node.sets.get(SIZE, before - 1) <= MERGED_SIZE {
                    let named = cx.constraints.names_splitters();
                    self.merger.merge::<S, W>(simd, cx, &mut node.sets, before, &node.own, named);
                    cx.reach(
                        "merged splitters",
                        cfg!(test) && !has_gaps && node.sets.column(WEIGHT)[..before].contains(&0),
                    );
                    has_gaps = true;
                }
                if has_gaps {
                    node.candidates = node.sets.drop_weightless::<S, W>(simd, before);
                }
                if node.candidates == 0 {
                    return false;
                }
            }
            let finished = node.sets.len - node.candidates;
            let mut first = 0;
            if kind.wants_leaves() {
                first = maximal::frequent_sets(node, cx.constraints.least(), &mut self.common) - 1;
                cx.reach("frequent prefix, by set", first > 0);
            } else if has_cube
                && (node.candidates <= cube_sets || node.sets.len + finished <= CUBE_ENTRIES)
            {
                first = node.candidates.min(cube_sets);
                entry_cube::settle::<S, W>(simd, cx, node, first, &[0; MASK_PLANES]);
            }
            node.children = first..node.candidates;
            !node.children.is_empty()
        })
    }
}

/// Gives each of the step's elements as many bits as it weighs, and sets them in its splitters.
#[inline(always)]
fn scatter<S: Simd>(
    simd: S,
    cx: &mut Context,
    step: Step,
    places: &[u32],
    sets: &mut Bitsets,
) -> Result<()> {
    let (words, stride, mut bit) = (&mut sets.words[..], sets.stride, 0);
    words[PLANE * stride..(PLANE + sets.planes) * stride].fill(0);
    for (element, holders) in step.rows(simd) {
        let end = bit + step.matrix.elements.weights[element as usize] as usize;
        while bit < end {
            let run = (end - bit).min(32 - bit % 32);
            let bits = u32::MAX >> (32 - run) << (bit % 32);
            // Place 0, of the dropped splitters, is the padding at the end of the column before.
            let column = &mut words[(PLANE + bit / 32) * stride - 1..][..stride];
            holders.iter().for_each(|&splitter| column[places[splitter as usize] as usize] |= bits);
            cx.spend(Operation::ScatterElement { holders: holders.len() });
            cx.pace.advance(holders.len())?;
            bit += run;
        }
    }
    Ok(())
}

/// Of the entries with these `keys`, those that lack nothing join the child, if its kind has them
/// do so. Its candidates' keys move to the front. Returns their number, the weight that joined,
/// and the weight that did not.
#[inline(always)]
fn join_perfect(cx: &mut Context, sets: &Bitsets, keys: &mut [u32]) -> (usize, u32, u32) {
    let (layout, kind) = (KeyLayout::for_entries(sets.len), cx.constraints.kind);
    let (weights, names, named) =
        (sets.column(WEIGHT), sets.column(NAME), cx.constraints.names_splitters());
    let (mut candidates, mut joined, mut reach) = (0, 0, 0);
    for at in 0..keys.len() {
        let (key, entry) = (keys[at], layout.entry(keys[at]));
        let is_perfect = key >> layout.shift == 0;
        let joins = is_perfect & kind.takes_closure();
        joined += weights[entry] * u32::from(joins);
        reach += weights[entry] * u32::from(!joins);
        keys[candidates] = key;
        candidates += usize::from(!is_perfect | kind.keeps_perfect());
        if named && joins {
            cx.reporter.trail.join(names[entry]);
        }
    }
    cx.spend(Operation::Join { picked: keys.len() });
    (candidates, joined, reach)
}

/// Whether a later candidate equals this one. For a leaf that is the whole test of a repeat: no
/// finished set holds it, after [`drop_repeats`], and later candidates are no larger.
#[inline(always)]
fn has_later_twin(parent: &Frame, candidate: usize, own: &[u32]) -> bool {
    let sets = &parent.sets;
    let is_tied = |&entry: &usize| sets.get(SIZE, entry) == sets.get(SIZE, candidate);
    let is_equal =
        |entry: usize| (0..own.len()).all(|plane| sets.get(PLANE + plane, entry) == own[plane]);
    (candidate + 1..parent.candidates).take_while(is_tied).any(is_equal)
}

/// Makes the entries with these `keys` the first of `to`, cut down to the `size` elements of `own`.
#[inline(always)]
fn copy_candidates(from: &Bitsets, keys: &[u32], own: &[u32], size: u32, to: &mut Bitsets) {
    let layout = KeyLayout::for_entries(from.len);
    let (weights, names) = (from.column(WEIGHT), from.column(NAME));
    let (source, target, stride) = (&from.words[..], &mut to.words[..], to.stride);
    for (at, &key) in keys.iter().enumerate() {
        let entry = layout.entry(key);
        target[WEIGHT * stride + at] = weights[entry];
        target[NAME * stride + at] = names[entry];
        target[SIZE * stride + at] = size - (key >> layout.shift);
        for plane in 0..own.len() {
            target[(PLANE + plane) * stride + at] =
                source[(PLANE + plane) * from.stride + entry] & own[plane];
        }
    }
}

/// The invariant: every set lies within the node's elements, and the candidates have weight, know
/// their sizes and, if they are `ordered`, come largest first.
fn is_consistent(node: &Frame, ordered: bool) -> bool {
    let (sets, own) = (&node.sets, &node.own[..node.sets.planes]);
    let words = |entry| (0..sets.planes).map(move |plane| sets.get(PLANE + plane, entry));
    let size = |entry| words(entry).map(u32::count_ones).sum::<u32>();
    own.iter().map(|word| u64::from(word.count_ones())).sum::<u64>() == node.remaining
        && (0..sets.len).all(|entry| words(entry).zip(own).all(|(word, own)| word & !own == 0))
        && (0..node.candidates).all(|at| sets.get(SIZE, at) == size(at) && sets.get(WEIGHT, at) > 0)
        && (!ordered || sets.column(SIZE)[..node.candidates].is_sorted_by(|a, b| a >= b))
}
