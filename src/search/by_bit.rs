//! Frames whose entries are elements, each a bitset of splitters. For the prefix tree these are
//! rows as item masks: one masked pass gives a child's support and closure.

use fearless_simd::prelude::*;

use super::bitsets::{
    Bitsets, NAME, PLANE, WEIGHT, grow, planes_for, size_of_set, weight_of_flag, with_width,
};
use super::cube::MAX_AXES;
use super::frame::{Form, Frame, MASK_PLANES, Mask};
use super::{Kernel, kernel};
use crate::query::Kind;
use crate::simd::{
    LANES, below, count, extract, load, ones, positions, set_bits, sort_distinct, splat, store,
};

/// The most entries for which a cube over their subsets settles a node.
const CUBE_ENTRIES: usize = 6;
/// With no threshold weights only set the order, and about this many of them will do.
const SAMPLED_ENTRIES: usize = 128;
/// A table sheds its rarest candidates in steps if it is this large, or if it merges well.
const ALWAYS_SHEDS: usize = 20_000;
const NEVER_SHEDS: usize = 100;

/// How many candidates one cube should settle, in a table of `entries`.
#[inline(always)]
fn cube_axes(entries: usize) -> usize {
    (entries.ilog2() as usize + 5).min(MAX_AXES)
}

impl Kernel<'_> {
    /// Builds the child that keeps the entries with one more bit.
    #[inline(always)]
    pub(super) fn select_by_bit<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        parent: &Frame,
        candidate: usize,
        child: &mut Frame,
    ) -> bool {
        kernel!(simd, {
            let (from, planes) = (&parent.sets, parent.sets.planes::<W>());
            let is_rest = parent.rest == Some(candidate);
            let (bit, mut free) = parent.order[candidate + usize::from(is_rest)];
            let chosen = u32::from(!is_rest) << (bit % 32);
            let joined =
                parent.joined + size_of_set(&parent.closure[..planes]) as u64 + u64::from(!is_rest);
            // An element with fewer candidates than this is in no result below.
            let need = self.rules.joined.min.saturating_sub(joined);
            if need > candidate as u64 + u64::from(is_rest) {
                return false;
            }
            child.sets.reset(planes, from.len);
            let (source, source_stride) = (&from.words[..], from.stride);
            let (target, stride) = (&mut child.sets.words[..], child.sets.stride);
            let named = self.rules.names_elements();
            let zero = splat(simd, 0);

            let (mut total, mut kept) = (zero, 0);
            let (tested, flag) = (from.column(PLANE + bit / 32), splat(simd, chosen));
            for at in (0..from.len).step_by(LANES) {
                let mut size = splat(simd, 1);
                if need > 0 {
                    for plane in 0..planes {
                        let words = load(simd, source, (PLANE + plane) * source_stride + at);
                        size += (words & free[plane]).count_ones();
                    }
                }
                let keep = (load(simd, tested, at) & flag).simd_eq(flag)
                    & below(positions(simd, at), splat(simd, from.len as u32))
                    & below(splat(simd, need as u32), size);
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
            self.work += (70 + from.len * (3 + planes) / 5) as u64;
            (child.sets.len, child.joined) = (kept, parent.joined);
            child.remaining = total.reduce_sum().into();
            if child.remaining < self.rules.remaining.min {
                return false;
            }

            let mut closure = parent.closure;
            closure[bit / 32] |= chosen;
            let (mut live, mut repeat) = ([0; MASK_PLANES], 0);
            for plane in 0..planes {
                let (common, any) = child.sets.common_and_any(simd, plane);
                if self.rules.kind.is_closed() {
                    repeat |= common & !closure[plane] & !free[plane];
                    closure[plane] = common;
                    live[plane] = any & !common;
                } else {
                    let idle = if self.rules.kind == Kind::Generators { common } else { 0 };
                    live[plane] = any & free[plane] & !idle;
                }
                free[plane] &= live[plane];
            }
            child.closure = closure;
            repeat == 0 && self.open_by_bit::<S, W>(simd, child, free, live)
        })
    }

    /// Reports a new node and readies its children. `free` has its candidates' bits, and `live`
    /// has those and the finished bits.
    #[inline(always)]
    pub(super) fn open_by_bit<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        node: &mut Frame,
        mut free: Mask,
        mut live: Mask,
    ) -> bool {
        kernel!(simd, {
            node.form = Form::ByBit;
            let (planes, kind) = (node.sets.planes::<W>(), self.rules.kind);
            let joined = node.joined + size_of_set(&node.closure[..planes]) as u64;
            if joined >= self.rules.joined.max {
                free = [0; MASK_PLANES];
            }
            let candidates = size_of_set(&free[..planes]);
            if joined + (candidates as u64) < self.rules.joined.min {
                return false;
            }
            let maximal = kind == Kind::Maximal;
            if candidates == 0 && !maximal {
                self.report_by_bit::<S, W>(simd, node, joined);
                return false;
            }

            let small = |node: &Frame| kind == Kind::Closed && node.sets.len <= CUBE_ENTRIES;
            let ordered = !(small(node) || candidates <= cube_axes(node.sets.len));

            let mut shrank = false;
            if ordered {
                // Maximality needs the weights of finished bits, which merging on `free` would lose.
                let (len, key) = (node.sets.len, if maximal { &live } else { &free });
                self.merge::<S, W>(simd, &mut node.sets, len, key, self.rules.names_elements());
                let left = node.sets.drop_weightless::<S, W>(simd, len);

                shrank = left * 10 < len * 9;
            }
            if small(node) {
                let mut finished = live;
                (0..planes).for_each(|plane| finished[plane] = !free[plane] & !node.closure[plane]);
                self.set_cube::<S, W>(simd, node, node.sets.len, &finished);
                return false;
            }
            if ordered {
                // Rare finished bits are worth finding only if the table could narrow.
                let narrows = planes > 1 && self.rules.least() > 1;
                let weighed = if maximal || narrows { live } else { free };
                self.weigh_bits::<S, W>(simd, &mut node.sets, &weighed, &mut free, &mut live);
            }
            if planes > 1 && planes_for(size_of_set(&live[..planes])) < planes {
                self.narrow_by_bit(simd, node, &mut free, &live[..planes]);
            }
            with_width!(node.sets.planes, V => self.branch_by_bit::<S, V>(simd, node, &free, ordered, shrank))
        })
    }

    #[inline(always)]
    fn report_by_bit<S: Simd, const W: usize>(&mut self, simd: S, node: &Frame, joined: u64) {
        if self.reporter.note(&self.rules, joined, node.remaining) {
            if self.rules.names_splitters() {
                self.reporter.bits(simd, &node.closure[..node.sets.planes::<W>()]);
            } else {
                self.reporter.names(simd, node.sets.column(NAME)[..node.sets.len].iter().copied());
            }
        }
    }

    /// Drops the bits of `weighed` that too few elements have, and leaves in `self.keys` the
    /// weight of each candidate that stays.
    #[inline(always)]
    fn weigh_bits<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        sets: &mut Bitsets,
        weighed: &Mask,
        free: &mut Mask,
        live: &mut Mask,
    ) {
        let (len, least) = (sets.len, self.rules.least());
        store(splat(simd, 0), sets.column_mut(WEIGHT), len);
        let step = if least == 1 && self.rules.kind == Kind::Closed {
            len.div_ceil(SAMPLED_ENTRIES)
        } else {
            1
        };
        let keys = grow(&mut self.keys, MASK_PLANES * 32 + 1);
        let (weights, mut kept) = (&sets.column(WEIGHT)[..len.next_multiple_of(LANES)], 0);
        for plane in 0..sets.planes::<W>() {
            for bit in set_bits(weighed[plane]) {
                let weight =
                    weight_of_flag(simd, sets.column(PLANE + plane), 1 << bit, weights, step)
                        + u32::from(step > 1);
                let rare = u32::from(weight < least) << bit;
                (free[plane], live[plane]) = (free[plane] & !rare, live[plane] & !rare);
                keys[kept] = weight;
                kept += (free[plane] >> bit & 1) as usize;
            }
            self.work += u64::from(weighed[plane].count_ones()) * (8 + (len / step) as u64 / 5);
        }
    }

    #[inline(always)]
    fn narrow_by_bit<S: Simd>(&mut self, simd: S, node: &mut Frame, free: &mut Mask, live: &[u32]) {
        let closure = &node.closure[..live.len()];
        if self.rules.names_splitters() {
            self.reporter.trail.narrow(closure, live);
        }
        node.joined += size_of_set(closure) as u64;
        node.closure = [0; MASK_PLANES];
        node.sets.narrow(simd, live);
        self.work += (30 + node.sets.len * live.len() * 2) as u64;
        let (mut packed, mut filled) = ([0; MASK_PLANES], 0);
        for (&word, &mask) in free.iter().zip(live) {
            let bits = extract(simd, word.into(), mask.into()) << (filled % 32);
            packed[filled / 32] |= bits as u32;
            packed[(filled / 32 + 1) % MASK_PLANES] |= (bits >> 32) as u32;
            filled += mask.count_ones() as usize;
        }
        *free = packed;
        // Bits past the live ones must read as absent from the closure of every cell.
        if filled == 0 {
            node.sets.column_mut(PLANE).fill(0);
        }
    }

    /// Settles the most frequent candidates with a cube, and leaves the rest as children.
    #[inline(always)]
    fn branch_by_bit<S: Simd, const W: usize>(
        &mut self,
        simd: S,
        node: &mut Frame,
        free: &Mask,
        ordered: bool,
        shrank: bool,
    ) -> bool {
        kernel!(simd, {
            let planes = node.sets.planes::<W>();
            let candidates = size_of_set(&free[..planes]);
            let maximal = self.rules.kind == Kind::Maximal;
            let axes = cube_axes(node.sets.len);
            if !ordered || candidates <= axes {
                self.bit_cube::<S, W>(simd, node, free);
                return false;
            }
            // A key is the bit under the leading digits of the weight that lacks it.
            let (keys, total) = (&mut self.keys[..candidates], node.remaining as u32);
            let shift = 8u32.saturating_sub(total.leading_zeros());
            let mut rank = 0;
            for plane in 0..planes {
                for bit in set_bits(free[plane]) {
                    keys[rank] =
                        total.saturating_sub(keys[rank]) >> shift << 8 | (plane * 32 + bit) as u32;
                    rank += 1;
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
            self.work += 60 + 8 * candidates as u64;
            // In a large table the rarest few candidates are children, and the rest form one more
            // child, whose entries merge further.
            let rest = candidates - (candidates / 8).max(3).min(candidates);
            let has_rest = !maximal
                && (shrank || node.sets.len > ALWAYS_SHEDS)
                && rest > axes + 1
                && node.sets.len > NEVER_SHEDS;
            node.rest = has_rest.then(|| rest - 1);
            let mut first = if maximal { self.frequent_prefix(node) - 1 } else { 0 };
            if has_rest {
                first = rest - 1;
            } else if first < axes {
                self.bit_cube::<S, W>(simd, node, &node.order[axes].1);
                first = axes;
            }
            (node.candidates, node.children) = (candidates, first..candidates);
            true
        })
    }
}
