//! Frames that are index arrays. One pass over a child's elements tallies every splitter; the
//! child then takes whichever form promises to be cheapest.

use fearless_simd::prelude::*;

use super::bitsets::grow;
use super::frame::{Frame, Sparse};
use super::{Kernel, kernel};
use crate::control::Result;
use crate::lists::Lists;
use crate::query::Kind;
use crate::simd::prefetch;

/// From a sparse table to the node that keeps `elements`.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub table: &'a Sparse,
    pub elements: &'a [u32],
    /// The splitter that joins. Those below it are candidates, and those above it are finished.
    pub pivot: u32,
    /// Further splitters that join even where the kind of itemset takes no closure.
    pub forced: &'a [u32],
    pub joined: u64,
}

impl<'a> Step<'a> {
    /// Each element with its holders, which are fetched from memory a few elements ahead.
    #[inline(always)]
    pub fn rows<S: Simd>(self, simd: S) -> impl Iterator<Item = (u32, &'a [u32])> {
        let Lists { offsets, values } = &self.table.holders;
        let (offsets, values, elements) = (&offsets[..], &values[..], self.elements);
        let weights = &self.table.elements.weights[..];
        elements.iter().enumerate().map(
            #[inline(always)]
            move |(at, &element)| {
                if let Some(&later) = elements.get(at + 2 * AHEAD) {
                    let next = elements[at + AHEAD] as usize;
                    prefetch(simd, offsets, later as usize);
                    prefetch(simd, weights, later as usize);
                    prefetch(simd, values, offsets[next]);
                    prefetch(simd, values, offsets[next + 1]);
                }
                (element, &values[offsets[element as usize]..offsets[element as usize + 1]])
            },
        )
    }
}

const AHEAD: usize = 8;

/// The most weight for which a tally is the very bitset of a splitter's elements.
pub const TALLY_BITS: u64 = 64;

/// A splitter, and the weight or the bitset of its elements.
pub type Tally = (u32, u64);

#[derive(Default)]
pub struct Tallies {
    /// For each splitter, the weight or the bitset of its elements. All zero between uses.
    pub of: Vec<u64>,
    touched: Vec<u32>,
    /// The splitters that hold enough of the node's elements, and their tallies.
    pub candidates: Vec<Tally>,
    pub finished: Vec<Tally>,
    pub counts: (usize, usize),
}

impl Tallies {
    /// The candidates, and the finished splitters.
    #[inline(always)]
    pub fn kept(&self) -> (&[Tally], &[Tally]) {
        (&self.candidates[..self.counts.0], &self.finished[..self.counts.1])
    }
}

impl Kernel<'_> {
    #[inline(always)]
    pub(super) fn project<S: Simd>(
        &mut self,
        simd: S,
        step: Step,
        child: &mut Frame,
    ) -> Result<bool> {
        kernel!(simd, {
            let Step { table, elements, pivot, .. } = step;
            let (kind, least) = (self.rules.kind, self.rules.remaining.min);
            let total = elements.iter().map(|&at| table.elements.weights[at as usize]).sum();
            self.work += 20 + 4 * elements.len() as u64;
            if total < least {
                return Ok(false);
            }
            let as_bits = total <= TALLY_BITS;
            let frequent = self.find_frequent(simd, step, as_bits)?;
            let Tallies { candidates, finished, counts, .. } = &mut self.tallies;
            let finished = grow(finished, frequent + 1);
            let (mut joined, mut repeat) = (step.joined, false);
            let (mut kept, mut kept_finished) = (0, 0);
            for at in 0..frequent {
                let (splitter, tally) = candidates[at];
                let weight = if as_bits { tally.count_ones().into() } else { tally };
                if weight == total {
                    let must_join = splitter == pivot || step.forced.contains(&splitter);
                    if splitter > pivot {
                        repeat |= kind.is_closed();
                        continue;
                    } else if kind.is_closed() || must_join {
                        joined += table.splitters.weights[splitter as usize];
                        if self.rules.names_splitters() {
                            self.reporter.trail.join(table.splitters.name(splitter));
                        }
                        continue;
                    } else if kind == Kind::Generators {
                        continue;
                    }
                }
                (candidates[kept], finished[kept_finished]) =
                    ((splitter, tally), (splitter, tally));
                kept += usize::from(splitter < pivot);
                kept_finished += usize::from(splitter > pivot);
            }
            *counts = (kept, if kind.is_closed() { kept_finished } else { 0 });
            self.work += (80 + 10 * elements.len() + 4 * frequent) as u64;
            if repeat {
                return Ok(false);
            }

            let wanted = kind != Kind::Maximal || kept + kept_finished == 0;
            if joined < self.rules.joined.min {
                let weight =
                    |&(splitter, _): &(u32, u64)| table.splitters.weights[splitter as usize];
                if joined + candidates[..kept].iter().map(weight).sum::<u64>()
                    < self.rules.joined.min
                {
                    return Ok(false);
                }
            }
            (child.joined, child.remaining) = (joined, total);
            let form =
                (kept > 0 && joined < self.rules.joined.max).then(|| self.choose_form(step, total));
            // A frame split by bit reports its own node.
            let by_bit = form == Some(super::Form::ByBit);
            if wanted && !by_bit && self.reporter.note(&self.rules, joined, total) {
                let named = if self.rules.names_elements() { elements } else { &[] };
                self.reporter
                    .names(simd, named.iter().map(|&element| table.elements.name(element)));
            }
            match form {
                Some(form) => self.build(simd, form, step, child),
                None => Ok(false),
            }
        })
    }

    /// Lists as candidates all splitters that hold enough of the step's elements; returns how many.
    #[inline(always)]
    fn find_frequent<S: Simd>(&mut self, simd: S, step: Step, as_bits: bool) -> Result<usize> {
        kernel!(simd, {
            let (holders, least) = (&step.table.holders, self.rules.remaining.min);
            let spans = step.elements.iter().map(|&element| holders.span(element as usize));
            for span in spans.clone().take(2 * AHEAD) {
                prefetch(simd, &holders.values, span.start);
                prefetch(simd, &holders.values, span.end);
            }
            let entries: usize = spans.map(|span| span.len()).sum();
            let listed = self.tally(simd, step, entries, as_bits)?;
            let touched = listed.unwrap_or(step.table.splitters.weights.len());
            self.work += (3 * entries + 2 * touched) as u64;

            let Tallies { of, touched: splitters, candidates, .. } = &mut self.tallies;
            let candidates = grow(candidates, touched + 1);
            let (by_size, by_weight) =
                (|tally: u64| u64::from(tally.count_ones()) >= least, |tally| tally >= least);
            let (some, all) = (splitters[..touched].iter().copied(), 0..touched as u32);
            Ok(match (listed, as_bits) {
                (Some(_), true) => sift(of, some, candidates, by_size),
                (Some(_), false) => sift(of, some, candidates, by_weight),
                (None, true) => sift(of, all, candidates, by_size),
                (None, false) => sift(of, all, candidates, by_weight),
            })
        })
    }

    /// Tallies the splitters of the step's elements; returns how many it listed, if it did.
    #[inline(always)]
    fn tally<S: Simd>(
        &mut self,
        simd: S,
        step: Step,
        entries: usize,
        as_bits: bool,
    ) -> Result<Option<usize>> {
        let width = step.table.splitters.weights.len();
        let tallies = grow(&mut self.tallies.of, width);
        let touched = grow(&mut self.tallies.touched, width + 1);
        // With many entries it is cheaper to look at every splitter afterwards.
        let listing = entries < width + width / 2;
        let (mut listed, mut next_bit) = (0, 0);
        self.pace.advance(entries)?;
        for (element, holders) in step.rows(simd) {
            if entries > 1 << 20 {
                self.pace.advance(holders.len())?;
            }
            let mut tally = step.table.elements.weights[element as usize];
            if as_bits {
                (tally, next_bit) = (u64::MAX >> (64 - tally) << next_bit, next_bit + tally);
            }

            if listing {
                for &splitter in holders {
                    let before = tallies[splitter as usize];
                    tallies[splitter as usize] = before + tally;
                    touched[listed] = splitter;
                    listed += usize::from(before == 0);
                }
            } else {
                holders.iter().for_each(|&splitter| tallies[splitter as usize] += tally);
            }
        }
        Ok(listing.then_some(listed))
    }
}

/// Clears the tallies of the `touched` splitters, and lists those that pass; returns how many.
#[inline(always)]
fn sift(
    tallies: &mut [u64],
    touched: impl Iterator<Item = u32>,
    kept: &mut [Tally],
    passes: impl Fn(u64) -> bool,
) -> usize {
    let mut len = 0;
    for splitter in touched {
        let tally = std::mem::take(&mut tallies[splitter as usize]);
        kept[len] = (splitter, tally);
        len += usize::from(passes(tally));
    }
    len
}
