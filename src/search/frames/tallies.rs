//! One pass over the elements of a sparse frame's child, which tallies every splitter.

use fearless_simd::prelude::*;

use crate::model::lists::Lists;
use crate::model::matrix::Matrix;
use crate::runtime::buffer::scratch;
use crate::runtime::error::Result;
use crate::runtime::simd::{prefetch, vectorized};
use crate::search::context::Context;
use crate::search::cost::Operation;

/// How many elements ahead memory is fetched.
const AHEAD: usize = 8;

/// From a sparse table to the node that keeps `elements`.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub matrix: &'a Matrix,
    pub elements: &'a [u32],
    /// The splitter that joins. Those below it are candidates, and those above it are finished.
    pub pivot: u32,
    /// Further splitters that join even where the kind of itemset takes no closure.
    pub forced: &'a [u32],
    pub joined: u64,
}

impl<'a> Step<'a> {
    /// Each element with its holders.
    #[inline(always)]
    pub fn rows<S: Simd>(self, simd: S) -> impl Iterator<Item = (u32, &'a [u32])> {
        let Lists { offsets, values } = &self.matrix.holders;
        let (offsets, values, elements) = (&offsets[..], &values[..], self.elements);
        let weights = &self.matrix.elements.weights[..];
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

    #[inline(always)]
    pub fn weight_of(self, splitter: u32) -> u64 {
        self.matrix.splitters.weights[splitter as usize]
    }
}

/// The most weight for which a tally is the very bitset of a splitter's elements. Elements that
/// weigh 1, 2 and 1 then add 0b0001, 0b0110 and 0b1000, and a tally's weight is its number of bits.
pub const TALLY_BITS: u64 = 64;

/// A splitter, and the weight or the bitset of its elements.
pub type Tally = (u32, u64);

/// What a child's tallies say: the splitters that hold enough of its elements, but not all.
pub struct Kept<'a> {
    pub candidates: &'a mut [Tally],
    pub finished: &'a [Tally],
    /// Whether the tallies are bitsets.
    pub as_bits: bool,
    /// The weight of the candidates.
    pub reach: u64,
    /// The entries of the child's elements in the parent's table.
    pub entries: usize,
}

impl Kept<'_> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.candidates.len() + self.finished.len()
    }

    /// The candidates, then the finished splitters.
    #[inline(always)]
    pub fn splitters(&self) -> impl Iterator<Item = u32> + Clone {
        self.candidates.iter().chain(self.finished).map(|&(splitter, _)| splitter)
    }
}

#[inline(always)]
pub fn weight_of_tally(tally: u64, as_bits: bool) -> u64 {
    if as_bits { tally.count_ones().into() } else { tally }
}

/// For each splitter of a parent, its place in the child's table, from 1. It is 0 for those that
/// the child drops, and for all between uses.
#[derive(Default)]
pub struct Places(Vec<u32>);

impl Places {
    #[inline(always)]
    pub fn assign(&mut self, step: Step, splitters: impl Iterator<Item = u32>) -> &[u32] {
        let places = scratch(&mut self.0, step.matrix.splitters.weights.len());
        debug_assert!(places.len() > 1000 || places.iter().all(|&place| place == 0));
        splitters.zip(1..).for_each(|(splitter, place)| places[splitter as usize] = place);
        places
    }

    #[inline(always)]
    pub fn clear(&mut self, splitters: impl Iterator<Item = u32>) {
        splitters.for_each(|splitter| self.0[splitter as usize] = 0);
    }
}

#[derive(Default)]
pub struct Tallies {
    /// For each splitter, the weight or the bitset of its elements. All zero between uses.
    sums: Vec<u64>,
    /// The splitters whose sums are not zero, where they are few enough to list.
    touched: Vec<u32>,
}

impl Tallies {
    /// Lists in `frequent` the splitters that hold enough of the step's elements. Returns how many
    /// they are, and the number of entries.
    #[inline(always)]
    pub fn find_frequent<S: Simd>(
        &mut self,
        simd: S,
        cx: &mut Context,
        step: Step,
        as_bits: bool,
        frequent: &mut Vec<Tally>,
    ) -> Result<(usize, usize)> {
        vectorized!(simd, {
            let (holders, least) = (&step.matrix.holders, cx.constraints.remaining.min);
            let spans = step.elements.iter().map(|&element| holders.span(element as usize));
            for span in spans.clone().take(2 * AHEAD) {
                prefetch(simd, &holders.values, span.start);
                prefetch(simd, &holders.values, span.end);
            }
            let entries: usize = spans.map(|span| span.len()).sum();
            let listed = self.add_up(simd, cx, step, entries, as_bits)?;
            let touched = listed.unwrap_or(step.matrix.splitters.weights.len());
            cx.spend(Operation::Tally { entries, splitters: touched });

            let (sums, frequent) = (&mut self.sums[..], scratch(frequent, touched + 1));
            let (by_size, by_weight) =
                (|tally: u64| u64::from(tally.count_ones()) >= least, |tally| tally >= least);
            let (some, all) = (self.touched[..touched].iter().copied(), 0..touched as u32);
            let count = match (listed, as_bits) {
                (Some(_), true) => sift(sums, some, frequent, by_size),
                (Some(_), false) => sift(sums, some, frequent, by_weight),
                (None, true) => sift(sums, all, frequent, by_size),
                (None, false) => sift(sums, all, frequent, by_weight),
            };
            debug_assert!(sums.len() > 1000 || sums.iter().all(|&sum| sum == 0));
            Ok((count, entries))
        })
    }

    /// Returns how many splitters it listed as touched, if it did.
    #[inline(always)]
    fn add_up<S: Simd>(
        &mut self,
        simd: S,
        cx: &mut Context,
        step: Step,
        entries: usize,
        as_bits: bool,
    ) -> Result<Option<usize>> {
        let width = step.matrix.splitters.weights.len();
        let (sums, touched) =
            (scratch(&mut self.sums, width), scratch(&mut self.touched, width + 1));
        // With many entries it is cheaper to look at every splitter afterwards.
        let listing = entries < width + width / 2;
        let (mut listed, mut next_bit) = (0, 0);
        cx.pace.advance(entries)?;
        for (element, holders) in step.rows(simd) {
            if entries > 1 << 20 {
                cx.pace.advance(holders.len())?;
            }
            let mut tally = step.matrix.elements.weights[element as usize];
            debug_assert!(tally > 0, "weightless elements are dropped before the search");
            if as_bits {
                (tally, next_bit) = (u64::MAX >> (64 - tally) << next_bit, next_bit + tally);
            }
            if listing {
                for &splitter in holders {
                    let before = sums[splitter as usize];
                    sums[splitter as usize] = before + tally;
                    touched[listed] = splitter;
                    listed += usize::from(before == 0);
                }
            } else {
                holders.iter().for_each(|&splitter| sums[splitter as usize] += tally);
            }
        }
        Ok(listing.then_some(listed))
    }
}

/// Clears the sums of the `touched` splitters, and lists those that pass; returns how many.
#[inline(always)]
fn sift(
    sums: &mut [u64],
    touched: impl Iterator<Item = u32>,
    kept: &mut [Tally],
    passes: impl Fn(u64) -> bool,
) -> usize {
    let mut len = 0;
    for splitter in touched {
        let tally = std::mem::take(&mut sums[splitter as usize]);
        kept[len] = (splitter, tally);
        len += usize::from(passes(tally));
    }
    len
}
