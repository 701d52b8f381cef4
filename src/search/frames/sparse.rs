//! Frames that are index arrays. A child's splitters are tallied first, and the child then takes
//! whichever form promises to be cheapest.

use std::cmp::Reverse;
use std::sync::Arc;

use fearless_simd::prelude::*;

use super::by_bit::ByBit;
use super::by_set::BySet;
use super::overlaps::KeyLayout;
use super::tallies::{Kept, Places, Step, TALLY_BITS, Tallies, Tally, weight_of_tally};
use crate::model::lists::Lists;
use crate::runtime::buffer::{self, scratch};
use crate::runtime::error::Result;
use crate::runtime::simd::vectorized;
use crate::search::bitsets::{PLANE, planes_for};
use crate::search::context::Context;
use crate::search::cost::{Operation, Shape, forecast};
use crate::search::frame::{Form, Frame, MASK_PLANES, SparseTable};
use crate::search::masks::LANE_LIMIT;
use crate::search::shortcuts::leaders::Leaders;

/// The most words that a table of bitsets may have.
const WORD_LIMIT: u64 = 1 << 27;

#[derive(Default)]
pub struct Sparse {
    tallies: Tallies,
    /// The frequent splitters of a child, which `classify` cuts down to its candidates.
    frequent: Vec<Tally>,
    finished: Vec<Tally>,
    builder: Builder,
}

impl Sparse {
    /// Reports the node that `step` leads to; returns whether `child` has children to visit.
    #[inline(always)]
    pub fn visit<S: Simd>(
        &mut self,
        simd: S,
        cx: &mut Context,
        step: Step,
        child: &mut Frame,
        by_bit: &mut ByBit,
        by_set: &mut BySet,
    ) -> Result<bool> {
        vectorized!(simd, {
            let Step { matrix, elements, .. } = step;
            let total = elements.iter().map(|&at| matrix.elements.weights[at as usize]).sum();
            cx.spend(Operation::WeighElements { elements: elements.len() });
            if total < cx.constraints.remaining.min {
                return Ok(false);
            }
            let as_bits = total <= TALLY_BITS;
            let (frequent, entries) =
                self.tallies.find_frequent(simd, cx, step, as_bits, &mut self.frequent)?;
            cx.spend(Operation::Classify { elements: elements.len(), frequent });
            (child.joined, child.remaining) = (step.joined, total);
            let (frequent, finished) =
                (&mut self.frequent[..frequent], scratch(&mut self.finished, frequent + 1));
            let Some((candidates, finished)) = classify(cx, step, child, frequent, finished) else {
                return Ok(false);
            };
            let reach = candidates.iter().map(|&(splitter, _)| step.weight_of(splitter)).sum();
            if child.joined + reach < cx.constraints.joined.min {
                return Ok(false);
            }

            let kept = Kept { candidates, finished, as_bits, reach, entries };
            let has_children =
                !kept.candidates.is_empty() && child.joined < cx.constraints.joined.max;
            let form = has_children.then(|| choose_form(step, &kept, total));
            // A frame split by bit reports its own node.
            let is_due = form != Some(Form::ByBit)
                && (!cx.constraints.kind.wants_leaves() || kept.len() == 0);
            if is_due && cx.offer(child.joined, total) {
                let named = if cx.constraints.names_elements() { elements } else { &[] };
                cx.reporter.names(simd, named.iter().map(|&element| matrix.elements.name(element)));
            }
            let Some(form) = form else { return Ok(false) };
            vectorized!(simd, {
                match form {
                    Form::Sparse => self.builder.build(simd, cx, step, kept, child),
                    Form::ByBit => by_bit.build(simd, cx, step, kept, child),
                    Form::BySet => by_set.build(simd, cx, step, kept, child),
                }
            })
        })
    }
}

/// Has the splitters that hold all of `child`'s elements join it, and sorts the other `frequent`
/// ones into its candidates and its finished splitters. `None` if the child is a repeat.
#[inline(always)]
fn classify<'a>(
    cx: &mut Context,
    step: Step,
    child: &mut Frame,
    frequent: &'a mut [Tally],
    finished: &'a mut [Tally],
) -> Option<(&'a mut [Tally], &'a [Tally])> {
    let (kind, pivot, total) = (cx.constraints.kind, step.pivot, child.remaining);
    let (mut candidate_count, mut finished_count) = (0, 0);
    for at in 0..frequent.len() {
        let (splitter, tally) = frequent[at];
        if weight_of_tally(tally, total <= TALLY_BITS) == total {
            if splitter > pivot && kind.takes_closure() {
                return None;
            } else if kind.takes_closure() || splitter == pivot || step.forced.contains(&splitter) {
                child.joined += step.weight_of(splitter);
                if cx.constraints.names_splitters() {
                    cx.reporter.trail.join(step.matrix.splitters.name(splitter));
                }
                continue;
            } else if kind.drops_perfect() {
                continue;
            }
        }
        (frequent[candidate_count], finished[finished_count]) =
            ((splitter, tally), (splitter, tally));
        candidate_count += usize::from(splitter < pivot);
        finished_count += usize::from(splitter > pivot);
    }
    let carried = if kind.takes_closure() { finished_count } else { 0 };
    Some((&mut frequent[..candidate_count], &finished[..carried]))
}

/// The cheapest form that can hold a node whose elements weigh `total`.
#[inline(always)]
fn choose_form(step: Step, kept: &Kept, total: u64) -> Form {
    // By set, an element has as many bits as it weighs. By bit, a candidate has.
    let (planes, bits) = (total.div_ceil(32), kept.reach + kept.finished.len() as u64);
    let fits_sets = kept.reach <= LANE_LIMIT
        && KeyLayout::for_entries(kept.len()).fits(total)
        && (planes + PLANE as u64) * (kept.len() as u64 + 16) <= WORD_LIMIT;
    if kept.as_bits {
        return if fits_sets { Form::BySet } else { Form::Sparse };
    }
    let fits_bits = total <= LANE_LIMIT
        && bits <= 32 * MASK_PLANES as u64
        && step.elements.len() as u64 <= WORD_LIMIT;

    let elements = step.elements.len() as f64;
    let entries = |splitters: &[Tally]| {
        splitters.iter().map(|&(_, tally)| tally as f64).sum::<f64>() * elements / total as f64
    };
    let shape = Shape {
        elements,
        candidates: kept.candidates.len() as f64,
        finished: kept.finished.len() as f64,
        candidate_entries: entries(kept.candidates),
        finished_entries: entries(kept.finished),
        element_planes: planes as f64,
        splitter_planes: planes_for(bits.min(1 << 20) as usize) as f64,
    };
    let sparse = forecast(Form::Sparse, &shape);
    let by_set = if fits_sets { forecast(Form::BySet, &shape) } else { f64::INFINITY };
    // Where entries are dense, merging them repays again at every level below.
    let is_dense =
        shape.candidate_entries > shape.candidates * elements / 10.0 && total >= 2 * bits;
    if fits_bits && (is_dense || forecast(Form::ByBit, &shape) < sparse.min(by_set)) {
        Form::ByBit
    } else if by_set < sparse {
        Form::BySet
    } else {
        Form::Sparse
    }
}

/// Builds the table of a child that is sparse too.
#[derive(Default)]
struct Builder {
    places: Places,
    /// The parent's elements that have any candidate of the child.
    survivors: Vec<u32>,
    /// For each element, the weight of its candidates so far.
    reaches: Vec<u32>,
    leaders: Leaders,
}

impl Builder {
    #[inline(always)]
    fn build<S: Simd>(
        &mut self,
        simd: S,
        cx: &mut Context,
        step: Step,
        kept: Kept,
        child: &mut Frame,
    ) -> Result<bool> {
        // The last table at this depth lends its buffers, unless another thread still reads it.
        let mut shared =
            child.sparse.take().filter(|table| Arc::strong_count(table) == 1).unwrap_or_default();
        let (table, control) = (Arc::make_mut(&mut shared), cx.pace.control);
        let (matrix, count) = (&mut table.matrix, kept.candidates.len());
        // They come in a fixed order, and a stable sort by a small key is the quickest.
        kept.candidates.sort_by_key(|&(_, tally)| Reverse(weight_of_tally(tally, kept.as_bits)));
        let candidates = kept.candidates.iter().map(|&(splitter, _)| splitter);
        matrix.splitters.select(&step.matrix.splitters, candidates, control)?;
        matrix.splitters.weights.resize(kept.len(), 0);

        self.copy_elements(simd, cx, step, &kept, &mut matrix.holders)?;
        matrix.elements.select(&step.matrix.elements, self.survivors.iter().copied(), control)?;
        matrix.holders.transpose_into(kept.len(), &mut table.held, &mut cx.pace)?;
        table.held.offsets.truncate(count + 1);
        cx.spend(Operation::BuildSparse {
            elements: step.elements.len(),
            entries: kept.entries,
            kept: matrix.holders.values.len(),
            candidates: count,
        });

        let settled = self.leaders.settle(simd, cx, table, child)?;
        self.drop_short_elements(cx, table, cx.constraints.need(child.joined))?;
        (child.form, child.candidates, child.children) = (Form::Sparse, count, settled..count);
        child.sparse = Some(shared);
        Ok(settled < count)
    }

    /// Copies the step's elements that have a candidate, with their kept splitters renumbered.
    #[inline(always)]
    fn copy_elements<S: Simd>(
        &mut self,
        simd: S,
        cx: &mut Context,
        step: Step,
        kept: &Kept,
        holders: &mut Lists,
    ) -> Result<()> {
        let (places, control) = (self.places.assign(step, kept.splitters()), cx.pace.control);
        holders.offsets.truncate(1);
        self.survivors.clear();
        buffer::reserve(&mut holders.offsets, step.elements.len(), control)?;
        buffer::reserve(&mut self.survivors, step.elements.len(), control)?;
        buffer::resize(&mut holders.values, kept.entries + 1, control)?;
        let (values, mut filled) = (&mut holders.values[..], 0);
        for (element, splitters) in step.rows(simd) {
            let (start, mut lowest) = (filled, u32::MAX);
            for &splitter in splitters {
                let number = places[splitter as usize].wrapping_sub(1);
                values[filled] = number;
                filled += usize::from(number != u32::MAX);
                lowest = lowest.min(number);
            }
            cx.pace.advance(filled - start)?;
            if lowest as usize >= kept.candidates.len() {
                filled = start;
                continue;
            }
            holders.offsets.push(filled);
            self.survivors.push(element);
        }
        holders.values.truncate(filled);
        self.places.clear(kept.splitters());
        Ok(())
    }

    /// Child `c` can only join candidates up to `c`. It has no use for an element in which those
    /// weigh less than `need`: with a need of 2, the element {0, 3, 5} is left to children 3 and 5.
    #[inline(always)]
    fn drop_short_elements(
        &mut self,
        cx: &mut Context,
        table: &mut SparseTable,
        need: u64,
    ) -> Result<()> {
        if need <= 1 {
            return Ok(());
        }
        cx.reach("short elements, sparse", true);
        let reaches = scratch(&mut self.reaches, table.matrix.holders.len());
        reaches.fill(0);
        let (need, weights) = (need.min(u32::MAX.into()), &table.matrix.splitters.weights);
        let is_enough = |candidate: usize, element: u32| {
            let reach = &mut reaches[element as usize];
            *reach = reach.saturating_add(weights[candidate].min(need) as u32);
            *reach >= need as u32
        };
        table.held.retain_by_list(is_enough, cx.pace.control)
    }
}
