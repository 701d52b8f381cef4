//! Builds the table of a sparse frame's child, in the form that suits it.

use std::cmp::Reverse;
use std::sync::Arc;

use fearless_simd::prelude::*;

use super::bitsets::{NAME, PLANE, SIZE, WEIGHT, fill_first, grow, planes_for, with_width};
use super::by_set::needs_no_order;
use super::frame::{Form, Frame, MASK_PLANES, Sparse};
use super::overlaps::KeyLayout;
use super::sparse::{Step, TALLY_BITS, Tallies};
use super::{Kernel, kernel};
use crate::control::Result;
use crate::simd::{Lanes, sort_distinct, splat};

/// Bitset kernels add weights in signed 32-bit lanes; heavier nodes stay sparse.
const LANE_LIMIT: u64 = i32::MAX as u64 - 1;
/// The most words that a table of bitsets may have.
const WORD_LIMIT: u64 = 1 << 27;

impl Kernel<'_> {
    /// Compares rough costs, in cycles, of building the node's children in each form.
    #[inline(always)]
    pub(super) fn choose_form(&self, step: Step, total: u64) -> Form {
        let (candidates, finished) = self.tallies.kept();
        let weight = |&(splitter, _): &(u32, u64)| step.table.splitters.weights[splitter as usize];
        let reach: u64 = candidates.iter().map(weight).sum();
        let splitters = candidates.len() + finished.len();
        let planes = total.div_ceil(32);
        let fits_sets = reach <= LANE_LIMIT
            && KeyLayout::for_entries(splitters).fits(total)
            && (planes + PLANE as u64) * (splitters as u64 + 16) <= WORD_LIMIT;
        if total <= TALLY_BITS {
            return if fits_sets { Form::BySet } else { Form::Sparse };
        }
        let (bits, elements) = (reach + finished.len() as u64, step.elements.len() as f64);
        let fits_bits = total <= LANE_LIMIT
            && bits <= 32 * MASK_PLANES as u64
            && step.elements.len() as u64 <= WORD_LIMIT;

        let entries = |splitters: &[(u32, u64)]| {
            splitters.iter().map(|&(_, tally)| tally as f64).sum::<f64>() * elements / total as f64
        };
        let (children, held) = (candidates.len() as f64, entries(candidates));
        let length = (held + entries(finished)) / elements;
        let sparse = held * (length * 3.0 + 15.0) + children * 150.0;
        let scanned = splitters as f64 - children / 4.0;
        let by_set = children * (scanned * (planes + 1) as f64 * 0.3 + 60.0);
        let planes = planes_for(bits.min(1 << 20) as usize) as f64;
        let by_bit = children * elements * (1.2 + 0.4 * planes) + held * (8.0 + 4.0 * planes);
        // Where entries are dense, merging them repays again at every level below.
        let dense = held > children * elements / 10.0 && total >= 2 * bits;
        let by_set = if fits_sets { by_set } else { f64::INFINITY };
        if fits_bits && (dense || by_bit < sparse.min(by_set)) {
            Form::ByBit
        } else if by_set < sparse {
            Form::BySet
        } else {
            Form::Sparse
        }
    }

    #[inline(always)]
    pub(super) fn build<S: Simd>(
        &mut self,
        simd: S,
        form: Form,
        step: Step,
        child: &mut Frame,
    ) -> Result<bool> {
        kernel!(simd, {
            match form {
                Form::Sparse => self.build_sparse(simd, step, child),
                Form::ByBit => self.build_by_bit(simd, step, child),
                Form::BySet => self.build_by_set(simd, step, child),
            }
        })
    }

    #[inline(always)]
    fn build_by_set<S: Simd>(&mut self, simd: S, step: Step, child: &mut Frame) -> Result<bool> {
        let Step { table, elements, .. } = step;
        let (size, as_bits) = (child.remaining as u32, child.remaining <= TALLY_BITS);
        let Tallies { of: places, candidates, finished, counts, .. } = &mut self.tallies;
        let (candidates, finished) = (&candidates[..counts.0], &finished[..counts.1]);
        let (entries, planes) = (candidates.len() + finished.len(), planes_for(size as usize));
        let size_of = |tally: u64| if as_bits { tally.count_ones() } else { tally as u32 };
        let layout = KeyLayout::for_entries(entries);
        let keys = grow(&mut self.keys, candidates.len());
        for (at, key) in keys.iter_mut().enumerate() {
            *key = (size - size_of(candidates[at].1)) << layout.shift | at as u32;
        }
        if !needs_no_order(self.rules.kind, size as usize, candidates.len()) {
            sort_distinct(simd, keys);
            self.work += 12 * candidates.len() as u64;
        }

        child.sets.reset(planes, entries);
        let (words, stride) = (&mut child.sets.words[..], child.sets.stride);
        let mut set_bits = |entry: usize, tally: u64| {
            words[PLANE * stride + entry] = tally as u32;
            words[(PLANE + planes - 1) * stride + entry] =
                (tally >> (32 * (planes - 1) % 64)) as u32;
        };
        let ordered = keys.iter().map(|&key| &candidates[layout.entry(key)]);
        ordered.clone().enumerate().for_each(|(entry, &(_, tally))| set_bits(entry, tally));
        (candidates.len()..).zip(finished).for_each(|(entry, &(_, tally))| set_bits(entry, tally));
        for (entry, &(splitter, tally)) in ordered.clone().enumerate() {
            words[WEIGHT * stride + entry] = table.splitters.weights[splitter as usize] as u32;
            words[NAME * stride + entry] = table.splitters.name(splitter);
            words[SIZE * stride + entry] = size_of(tally);
        }
        (child.sets.len, child.candidates) = (entries, candidates.len());
        self.work += 50 + 6 * entries as u64;
        if !as_bits {
            let kept = ordered.chain(finished).map(|&(splitter, _)| splitter as usize);
            kept.clone().zip(1..).for_each(|(splitter, place)| places[splitter] = place);
            words[PLANE * stride..(PLANE + planes) * stride].fill(0);
            let mut bit = 0;
            for (element, holders) in step.rows(simd) {
                let end = bit + table.elements.weights[element as usize] as usize;
                while bit < end {
                    let run = (end - bit).min(32 - bit % 32);
                    let bits = u32::MAX >> (32 - run) << (bit % 32);
                    // The word before the column is the spare one, for the splitters that were dropped.
                    let column = &mut words[(PLANE + bit / 32) * stride - 1..][..stride];
                    holders
                        .iter()
                        .for_each(|&splitter| column[places[splitter as usize] as usize] |= bits);
                    self.work += 10 + 2 * holders.len() as u64;
                    self.pace.advance(holders.len())?;
                    bit += run;
                }
            }
            kept.for_each(|splitter| places[splitter] = 0);
        }
        fill_first(grow(&mut child.own, planes), size as usize);
        if self.rules.names_elements() {
            self.reporter
                .trail
                .set_legend(elements.iter().map(|&element| table.elements.name(element)));
        }
        Ok(self.open_by_set(simd, child))
    }

    #[inline(always)]
    fn build_by_bit<S: Simd>(&mut self, simd: S, step: Step, child: &mut Frame) -> Result<bool> {
        let Step { table, elements, .. } = step;
        let Tallies { of, candidates, finished, counts, .. } = &mut self.tallies;
        let (candidates, finished) = (&mut candidates[..counts.0], &finished[..counts.1]);
        // Bits in the order of the items make itemsets come out sorted.
        candidates
            .sort_unstable_by_key(|&(splitter, _)| (table.splitters.name(splitter), splitter));
        if self.rules.names_splitters() {
            let names = candidates.iter().map(|&(splitter, _)| table.splitters.name(splitter));
            self.reporter.trail.set_legend(names);
        }
        // A candidate has as many bits as it weighs. The first mask is for dropped splitters.
        let masks = &mut self.masks;
        masks.clear();
        masks.push([0; MASK_PLANES]);
        let (mut free, mut live, mut bits) = ([0; MASK_PLANES], [0; MASK_PLANES], 0);
        for (at, &(splitter, _)) in candidates.iter().chain(finished).enumerate() {
            let (is_candidate, before) = (at < candidates.len(), live);
            bits +=
                if is_candidate { table.splitters.weights[splitter as usize] as usize } else { 1 };
            fill_first(&mut live, bits);
            free = if is_candidate { live } else { free };
            of[splitter as usize] = masks.len() as u64;
            masks.push(std::array::from_fn(|plane| live[plane] ^ before[plane]));
        }

        let planes = planes_for(bits);
        child.sets.reset(planes, elements.len());
        let (words, stride) = (&mut child.sets.words[..], child.sets.stride);
        let (masks, places) = (&masks[..], &of[..]);
        for (entry, (element, holders)) in step.rows(simd).enumerate() {
            let mut mask = splat(simd, 0);
            for &splitter in holders {
                mask |= Lanes::load_array(simd, masks[places[splitter as usize] as usize]);
            }
            for (plane, &word) in mask.to_array()[..planes].iter().enumerate() {
                words[(PLANE + plane) * stride + entry] = word;
            }
            words[WEIGHT * stride + entry] = table.elements.weights[element as usize] as u32;
            words[NAME * stride + entry] = table.elements.name(element);
            self.work += 16 + holders.len() as u64;
            self.pace.advance(holders.len())?;
        }
        candidates.iter().chain(finished).for_each(|&(splitter, _)| of[splitter as usize] = 0);
        (child.sets.len, child.closure) = (elements.len(), [0; MASK_PLANES]);

        Ok(with_width!(planes, W => self.open_by_bit::<S, W>(simd, child, free, live)))
    }

    #[inline(always)]
    fn build_sparse<S: Simd>(&mut self, simd: S, step: Step, child: &mut Frame) -> Result<bool> {
        let Step { table: from, elements, .. } = step;
        // The last table at this depth lends its buffers, unless another thread still reads it.
        let mut shared =
            child.sparse.take().filter(|table| Arc::strong_count(table) == 1).unwrap_or_default();
        let table = Arc::make_mut(&mut shared);
        let Sparse { holders, held, elements: element_side, splitters } = table;
        let Tallies { of, candidates, finished, counts, .. } = &mut self.tallies;
        let (candidates, finished) = (&mut candidates[..counts.0], &finished[..counts.1]);
        let as_bits = child.remaining <= TALLY_BITS;
        let weight_of = |tally: u64| if as_bits { tally.count_ones().into() } else { tally };
        // They come in a fixed order, and a stable sort by a small key is the quickest.
        candidates.sort_by_key(|&(_, tally)| Reverse::<u64>(weight_of(tally)));

        let kept = || candidates.iter().chain(finished).map(|&(splitter, _)| splitter as usize);
        kept().zip(1..).for_each(|(splitter, rank)| of[splitter] = rank);
        let width = candidates.len() + finished.len();
        splitters.select(&from.splitters, candidates.iter().map(|&(splitter, _)| splitter));
        splitters.weights.resize(width, 0);

        let entries: usize =
            elements.iter().map(|&element| from.holders.span(element as usize).len()).sum();
        holders.offsets.truncate(1);
        crate::buffer::reserve(&mut holders.offsets, elements.len());
        let survivors = &mut self.keys;
        survivors.clear();
        crate::buffer::make_room(&mut holders.values, entries + 1);
        let values = &mut holders.values[..];
        let mut filled = 0;
        let ranks = &of[..];
        for (element, splitters) in step.rows(simd) {
            let (start, mut lowest) = (filled, u32::MAX);
            for &splitter in splitters {
                let rank = (ranks[splitter as usize] as u32).wrapping_sub(1);
                values[filled] = rank;
                filled += usize::from(rank != u32::MAX);
                lowest = lowest.min(rank);
            }
            self.pace.advance(filled - start)?;
            if lowest as usize >= candidates.len() {
                filled = start;
                continue;
            }
            holders.offsets.push(filled);
            survivors.push(element);
        }
        element_side.select(&from.elements, survivors.iter().copied());
        holders.values.truncate(filled);
        kept().for_each(|splitter| of[splitter] = 0);
        holders.transpose_into(width, held, &mut self.pace)?;
        held.offsets.truncate(candidates.len() + 1);

        let count = candidates.len();
        self.work += (200 + 30 * elements.len() + 2 * entries + 6 * filled + 40 * count) as u64;

        let settled = self.settle_leaders(simd, table, child.joined)?;
        self.drop_unreaching(table, self.rules.joined.min.saturating_sub(child.joined))?;
        (child.form, child.candidates, child.children) = (Form::Sparse, count, settled..count);
        child.sparse = Some(shared);
        Ok(settled < count)
    }

    /// An element is of no use to a child for which its candidates weigh less than `need`.
    #[inline(always)]
    fn drop_unreaching(&mut self, table: &mut Sparse, need: u64) -> Result<()> {
        if need <= 1 {
            return Ok(());
        }
        let (reach, held) = (grow(&mut self.spare, table.holders.len()), &mut table.held);
        reach.fill(0);
        let (need, mut kept, mut start) = (need.min(u32::MAX.into()) as u32, 0, 0);
        for (end, &weight) in held.offsets[1..].iter_mut().zip(&table.splitters.weights) {
            self.pace.advance(*end - start)?;
            for at in start..*end {
                let element = held.values[at];
                let reach = &mut reach[element as usize];
                *reach = reach.saturating_add(weight.min(need.into()) as u32);
                held.values[kept] = element;
                kept += usize::from(*reach >= need);
            }
            (start, *end) = (*end, kept);
        }
        Ok(())
    }
}
