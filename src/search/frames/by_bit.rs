//! Frames whose entries are elements, each a bitset of splitters. For the prefix tree these are
//! rows as item masks: one masked pass gives a child's support and closure.

use fearless_simd::prelude::*;

use super::tallies::{Kept, Places, Step};
use crate::model::kind::Kind;
use crate::runtime::buffer::scratch;
use crate::runtime::error::Result;
use crate::runtime::simd::{
    LANES, Lanes, below, count, extract, load, ones, positions, set_bits, sort_distinct, splat,
    store, vectorized,
};
use crate::search::bitsets::{
    Bitsets, NAME, PLANE, WEIGHT, WIDE, fill_first, planes_for, size_of_set, weight_of_flag,
    with_width,
};
use crate::search::context::Context;
use crate::search::cost::Operation;
use crate::search::frame::{Form, Frame, MASK_PLANES, Mask};
use crate::search::masks::MASK_BITS;
use crate::search::shortcuts::bit_cube::BitCube;
use crate::search::shortcuts::merge::Merger;
use crate::search::shortcuts::{entry_cube, maximal};

/// The most entries for which a cube over their subsets settles a node.
const CUBE_ENTRIES: usize = 6;
/// With no threshold weights only set the order, and about this many of them will do.
const SAMPLED_ENTRIES: usize = 128;
/// A table sheds its rarest candidates in steps if it is this large, or if it merges well.
const ALWAYS_SHEDS: usize = 20_000;
const NEVER_SHEDS: usize = 100;

/// The bits that still matter below a node.
#[derive(Clone, Copy)]
struct Bits {
    candidates: Mask,
    /// The candidates, and the finished splitters.
    live: Mask,
}

#[derive(Default)]
pub struct ByBit {
    places: Places,
    /// The bits of each splitter of a sparse parent, by its place.
    masks: Vec<Mask>,
    /// The weight of each candidate, in the order of their bits.
    weights: Vec<u32>,
    /// A key for each candidate, by which the heaviest sort first.
    keys: Vec<u32>,
    merger: Merger,
    cube: BitCube,
}

impl ByBit {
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
        let Step { matrix, elements, .. } = step;
        // Bits in the order of the items make itemsets come out sorted.
        kept.candidates
            .sort_unstable_by_key(|&(splitter, _)| (matrix.splitters.name(splitter), splitter));
        if cx.constraints.names_splitters() {
            let names =
                kept.candidates.iter().map(|&(splitter, _)| matrix.splitters.name(splitter));
            cx.reporter.trail.set_legend(names);
        }
        // A candidate has as many bits as it weighs, and a finished splitter has one.
        let (mut bits, mut used) =
            (Bits { candidates: [0; MASK_PLANES], live: [0; MASK_PLANES] }, 0);
        self.masks.clear();
        self.masks.push([0; MASK_PLANES]);
        for (at, splitter) in kept.splitters().enumerate() {
            let before = bits.live;
            used += if at < kept.candidates.len() { step.weight_of(splitter) as usize } else { 1 };
            fill_first(&mut bits.live, used);
            self.masks.push(std::array::from_fn(|plane| bits.live[plane] ^ before[plane]));
        }
        fill_first(&mut bits.candidates, kept.reach as usize);

        let planes = planes_for(used);
        // Its children take as much again.
        cx.pace.control.require_room(2 * Bitsets::bytes(planes, elements.len()))?;
        child.sets.reset(planes, elements.len());
        let (words, stride) = (&mut child.sets.words[..], child.sets.stride);
        let (masks, places) = (&self.masks[..], self.places.assign(step, kept.splitters()));
        for (entry, (element, holders)) in step.rows(simd).enumerate() {
            let mut mask = splat(simd, 0);
            for &splitter in holders {
                mask |= Lanes::load_array(simd, masks[places[splitter as usize] as usize]);
            }
            for (plane, &word) in mask.to_array()[..planes].iter().enumerate() {
                words[(PLANE + plane) * stride + entry] = word;
            }
            words[WEIGHT * stride + entry] = matrix.elements.weights[element as usize] as u32;
            words[NAME * stride + entry] = matrix.elements.name(element);
            cx.spend(Operation::MaskElement { holders: holders.len() });
            cx.pace.advance(holders.len())?;
        }
        self.places.clear(kept.splitters());
        (child.sets.len, child.closure) = (elements.len(), [0; MASK_PLANES]);
        Ok(with_width!(planes, W => self.open::<S, W>(simd, cx, child, bits)))
    }

    /// Opens a node that has its entries, in which all of the first `count` bits are candidates.
    #[inline(always)]
    pub fn adopt<S: Simd>(
        &mut self,
        simd: S,
        cx: &mut Context,
        node: &mut Frame,
        count: usize,
    ) -> bool {
        let (mut candidates, planes) = ([0; MASK_PLANES], node.sets.planes);
        fill_first(&mut candidates, count);
        node.closure = [0; MASK_PLANES];
        let bits = sort_out::<S, WIDE>(simd, cx.constraints.kind, node, candidates)
            .expect("no bit is finished");
        with_width!(planes, W => self.open::<S, W>(simd, cx, node, bits))
    }

    /// Merges the equal entries of a table.
    #[inline(always)]
    pub fn merge_all<S: Simd>(&mut self, simd: S, cx: &mut Context, sets: &mut Bitsets) {
        let len = sets.len;
        with_width!(sets.planes, W => self.merger.merge::<S, W>(simd, cx, sets, len, &[!0; MASK_PLANES], false));
        sets.drop_weightless::<S, WIDE>(simd, len);
    }

    /// Builds the child that keeps the entries with one more bit, and opens it.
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
            let (planes, kind) = (parent.sets.planes::<W>(), cx.constraints.kind);
            let is_rest = parent.rest == Some(candidate);
            let (bit, candidates) = parent.order[candidate + usize::from(is_rest)];
            let flag = u32::from(!is_rest) << (bit % 32);
            let joined = parent.joined + size_of_set(&parent.closure[..planes]) as u64;
            let need = cx.constraints.need(joined + u64::from(!is_rest));
            if need > candidate as u64 + u64::from(is_rest) {
                return false;
            }
            let filter =
                Filter { plane: bit / 32, flag, candidates: &candidates, need: need as u32 };
            let named = cx.constraints.names_elements();
            child.remaining =
                filter.select::<S, W>(simd, &parent.sets, &mut child.sets, named).into();
            cx.spend(Operation::SelectByBit { entries: parent.sets.len, planes });
            cx.reach("shedding", is_rest);
            cx.reach("shedding, of elements too", is_rest && child.sets.len < parent.sets.len);
            cx.reach("short elements, by bit", need > 0);
            debug_assert!(
                !(is_rest && kind.drops_perfect()) || child.remaining == parent.remaining
            );
            if child.remaining < cx.constraints.remaining.min {
                return false;
            }

            (child.joined, child.closure) = (parent.joined, parent.closure);
            child.closure[bit / 32] |= flag;
            let Some(bits) = sort_out::<S, W>(simd, kind, child, candidates) else { return false };
            self.open::<S, W>(simd, cx, child, bits)
        })
    }

    /// Reports a new node and readies its children; returns whether there are any.
    #[inline(always)]
    fn open<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        cx: &mut Context,
        node: &mut Frame,
        mut bits: Bits,
    ) -> bool {
        vectorized!(simd, {
            node.form = Form::ByBit;
            let (planes, kind) = (node.sets.planes::<W>(), cx.constraints.kind);
            debug_assert_eq!(node.sets.weight(node.sets.len), node.remaining);
            debug_assert!(
                (0..planes)
                    .all(|at| bits.candidates[at] & (node.closure[at] | !bits.live[at]) == 0)
            );
            let joined = node.joined + size_of_set(&node.closure[..planes]) as u64;
            if joined >= cx.constraints.joined.max {
                bits.candidates = [0; MASK_PLANES];
            }
            let candidates = size_of_set(&bits.candidates[..planes]);
            if joined + (candidates as u64) < cx.constraints.joined.min {
                return false;
            }
            if candidates == 0 && !kind.wants_leaves() {
                report::<S, W>(simd, cx, node, joined);
                return false;
            }

            let most_axes = cx.constraints.most_axes(joined + candidates as u64, node.remaining);
            let is_small =
                |node: &Frame| kind.is_symmetric() && node.sets.len <= CUBE_ENTRIES.min(most_axes);
            let needs_order = !is_small(node) && candidates > cube_axes(node.sets.len, most_axes);
            let unmerged = node.sets.len;
            if needs_order {
                // Maximality needs the weights of finished bits, which a shorter key would lose.
                let key = if kind.wants_leaves() { &bits.live } else { &bits.candidates };
                let named = cx.constraints.names_elements();
                self.merger.merge::<S, W>(simd, cx, &mut node.sets, unmerged, key, named);
                node.sets.drop_weightless::<S, W>(simd, unmerged);
                debug_assert_eq!(node.sets.weight(node.sets.len), node.remaining);
                cx.reach("merged elements", node.sets.len < unmerged);
            }
            if is_small(node) {
                let mut finished = [0; MASK_PLANES];
                (0..planes).for_each(|at| finished[at] = !bits.candidates[at] & !node.closure[at]);
                entry_cube::settle::<S, W>(simd, cx, node, node.sets.len, &finished);
                return false;
            }
            if needs_order {
                self.weigh::<S, W>(simd, cx, &mut node.sets, &mut bits);
            }
            if planes > 1 && planes_for(size_of_set(&bits.live[..planes])) < planes {
                narrow(simd, cx, node, &mut bits.candidates, &bits.live[..planes]);
            }
            let axes = if needs_order { cube_axes(node.sets.len, most_axes) } else { candidates };
            let merged_well = node.sets.len * 10 < unmerged * 9;
            with_width!(node.sets.planes, V => self.branch::<S, V>(simd, cx, node, &bits.candidates, axes, merged_well))
        })
    }

    /// Drops the bits that too few elements have, and notes the weights of the candidates that stay.
    #[inline(always)]
    fn weigh<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        cx: &mut Context,
        sets: &mut Bitsets,
        bits: &mut Bits,
    ) {
        let (len, planes) = (sets.len, sets.planes::<W>());
        let (kind, least) = (cx.constraints.kind, cx.constraints.least());
        // Rare finished bits are worth finding only if the table could narrow.
        let weighed = if kind.wants_leaves() || planes > 1 && least > 1 {
            bits.live
        } else {
            bits.candidates
        };
        let step =
            if least == 1 && kind.is_symmetric() { len.div_ceil(SAMPLED_ENTRIES) } else { 1 };
        store(splat(simd, 0), sets.column_mut(WEIGHT), len);
        let weights = &sets.column(WEIGHT)[..len.next_multiple_of(LANES)];
        let (noted, mut kept) = (scratch(&mut self.weights, MASK_BITS + 1), 0);
        for plane in 0..planes {
            for bit in set_bits(weighed[plane]) {
                // A sample may miss a bit that some entry has.
                let weight =
                    weight_of_flag(simd, sets.column(PLANE + plane), 1 << bit, weights, step)
                        + u32::from(step > 1);
                let rare = u32::from(weight < least) << bit;
                bits.candidates[plane] &= !rare;
                bits.live[plane] &= !rare;
                noted[kept] = weight;
                kept += (bits.candidates[plane] >> bit & 1) as usize;
            }
            cx.spend(Operation::WeighBits {
                bits: weighed[plane].count_ones() as usize,
                entries: len / step,
            });
        }
    }

    /// Settles up to `axes` of the most frequent candidates with a cube, and leaves the rest as
    /// children. If there are more than that, they must have been weighed.
    #[inline(always)]
    fn branch<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        cx: &mut Context,
        node: &mut Frame,
        candidates: &Mask,
        axes: usize,
        merged_well: bool,
    ) -> bool {
        vectorized!(simd, {
            let (planes, kind) = (node.sets.planes::<W>(), cx.constraints.kind);
            let count = size_of_set(&candidates[..planes]);
            if count <= axes {
                self.cube.settle::<S, W>(simd, cx, node, candidates);
                return false;
            }
            self.order(simd, node, &candidates[..planes], count);
            cx.spend(Operation::OrderBits { candidates: count });
            // Shedding: of 40 candidates, the rarest 5 are children as usual. The other 35 form one
            // more child, whose entries no longer differ in those 5 bits, and so merge further.
            let rest = count - (count / 8).max(3).min(count);
            let sheds = !kind.wants_leaves()
                && (merged_well || node.sets.len > ALWAYS_SHEDS)
                && rest > axes + 1
                && node.sets.len > NEVER_SHEDS;
            node.rest = sheds.then(|| rest - 1);
            let mut first = node.rest.unwrap_or(0);
            if kind.wants_leaves() {
                first = maximal::frequent_bits(node, cx.constraints.least()) - 1;
                cx.reach("frequent prefix, by bit", first > axes);
            }
            if !sheds && first < axes.max(1) {
                self.cube.settle::<S, W>(simd, cx, node, &node.order[axes].1);
                first = axes;
            }
            (node.candidates, node.children) = (count, first..count);
            true
        })
    }

    /// Lists the `count` candidates in `node.order`, the heaviest first.
    #[inline(always)]
    fn order<S: Simd>(&mut self, simd: S, node: &mut Frame, candidates: &[u32], count: usize) {
        // A key's low byte is the bit. Above it is the weight that lacks the bit, cut to 24 binary
        // digits: of a total of 10, bit 3 with the weight 8 has the key 0x203.
        let (keys, total) = (scratch(&mut self.keys, count), node.remaining as u32);
        let (shift, mut at) = (8u32.saturating_sub(total.leading_zeros()), 0);
        for (plane, &word) in candidates.iter().enumerate() {
            for bit in set_bits(word) {
                keys[at] = total.saturating_sub(self.weights[at]) >> shift << 8
                    | (plane * 32 + bit) as u32;
                at += 1;
            }
        }
        sort_distinct(simd, keys);
        node.order.clear();
        let mut before = splat(simd, 0);
        for &key in &*keys {
            let bit = (key & 0xff) as usize;
            node.order.push((bit, before.to_array()));
            let plane = positions(simd, 0).simd_eq(bit as u32 / 32);
            before |= ones(plane) & (1 << (bit % 32));
        }
    }
}

/// Has a new node's perfect candidates join it or go, as its `kind` has them do. Returns the bits
/// that still matter, or `None` if the node is a repeat.
#[inline(always)]
fn sort_out<S: Simd, const W: usize>(
    simd: S,
    kind: Kind,
    node: &mut Frame,
    candidates: Mask,
) -> Option<Bits> {
    let (mut bits, mut closure, mut repeat) =
        (Bits { candidates, live: [0; MASK_PLANES] }, node.closure, 0);
    for plane in 0..node.sets.planes::<W>() {
        let (common, any) = node.sets.common_and_any(simd, plane);
        debug_assert_eq!(closure[plane] & !common, 0, "every element has the joined bits");
        if kind.takes_closure() {
            repeat |= common & !closure[plane] & !candidates[plane];
            closure[plane] = common;
            bits.live[plane] = any & !common;
        } else {
            let perfect = if kind.drops_perfect() { common } else { 0 };
            bits.live[plane] = any & candidates[plane] & !perfect;
        }
        bits.candidates[plane] &= bits.live[plane];
    }
    node.closure = closure;
    (repeat == 0).then_some(bits)
}

/// How many candidates one cube should settle, in a table of `entries`: up to 32 cells for each.
#[inline(always)]
fn cube_axes(entries: usize, most: usize) -> usize {
    (entries.ilog2() as usize + 5).min(most)
}

/// Which entries a child keeps: those with `flag` in `plane`, and at least `need` of `candidates`.
struct Filter<'a> {
    plane: usize,
    flag: u32,
    candidates: &'a Mask,
    need: u32,
}

impl Filter<'_> {
    /// Copies them; returns their weight.
    #[inline(always)]
    fn select<S: Simd, const W: usize>(
        &self,
        simd: S,
        from: &Bitsets,
        to: &mut Bitsets,
        named: bool,
    ) -> u32 {
        let planes = from.planes::<W>();
        to.reset(planes, from.len);
        let (source, source_stride) = (&from.words[..], from.stride);
        let (target, stride) = (&mut to.words[..], to.stride);
        let (tested, flag) = (from.column(PLANE + self.plane), splat(simd, self.flag));
        let (mut total, mut kept) = (splat(simd, 0), 0);
        for at in (0..from.len).step_by(LANES) {
            // One more than each entry's candidates, so that a strict comparison will do.
            let mut size = splat(simd, 1);
            if self.need > 0 {
                for plane in 0..planes {
                    let words = load(simd, source, (PLANE + plane) * source_stride + at);
                    size += (words & self.candidates[plane]).count_ones();
                }
            }
            let keep = (load(simd, tested, at) & flag).simd_eq(flag)
                & below(positions(simd, at), splat(simd, from.len as u32))
                & below(splat(simd, self.need), size);
            for plane in 0..planes {
                let words = load(simd, source, (PLANE + plane) * source_stride + at);
                store(words.compress(keep), target, (PLANE + plane) * stride + kept);
            }
            let weights = load(simd, source, WEIGHT * source_stride + at).compress(keep);
            total += weights;
            store(weights, target, WEIGHT * stride + kept);
            if named {
                let names = load(simd, source, NAME * source_stride + at);
                store(names.compress(keep), target, NAME * stride + kept);
            }
            kept += count(keep);
        }
        to.len = kept;
        total.reduce_sum()
    }
}

#[inline(always)]
fn report<S: Simd, const W: usize>(simd: S, cx: &mut Context, node: &Frame, joined: u64) {
    if !cx.offer(joined, node.remaining) {
    } else if cx.constraints.names_splitters() {
        cx.reporter.bits(simd, &node.closure[..node.sets.planes::<W>()]);
    } else {
        cx.reporter.names(simd, node.sets.column(NAME)[..node.sets.len].iter().copied());
    }
}

/// Packs the `live` bits into fewer planes. The joined bits leave the table for the trail.
#[inline(always)]
fn narrow<S: Simd>(
    simd: S,
    cx: &mut Context,
    node: &mut Frame,
    candidates: &mut Mask,
    live: &[u32],
) {
    let closure = &node.closure[..live.len()];
    if cx.constraints.names_splitters() {
        cx.reporter.trail.narrow(closure, live);
    }
    node.joined += size_of_set(closure) as u64;
    node.closure = [0; MASK_PLANES];
    node.sets.narrow(simd, live);
    cx.spend(Operation::Narrow { entries: node.sets.len, planes: live.len() });
    let (mut packed, mut filled) = ([0; MASK_PLANES], 0);
    for (&word, &mask) in candidates.iter().zip(live) {
        let bits = extract(simd, word.into(), mask.into()) << (filled % 32);
        packed[filled / 32] |= bits as u32;
        packed[(filled / 32 + 1) % MASK_PLANES] |= (bits >> 32) as u32;
        filled += mask.count_ones() as usize;
    }
    *candidates = packed;
    // With no live bit, nothing was written over the plane that is left.
    if filled == 0 {
        node.sets.column_mut(PLANE).fill(0);
    }
}
