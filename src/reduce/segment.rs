//! Rows of ranks, laid out so that no loop over them depends on where a row ends.
//!
//! A row's ranks descend, and a zero ends it: [7, 3, 1, 0, 3, 2, 0]. What follows an item is then
//! all that the prefix tree can add to it, and is copied as one vector, whatever its length. A
//! branch at the end of each short row would be mispredicted, and cost more than the row.

use fearless_simd::{dispatch, prelude::*, u8x32, u16x16};

use super::ranking::{Block, Rank, Ranking};
use crate::runtime::buffer::{self, scratch};
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::simd::sort_distinct;

/// How many ranks a vector holds.
pub const WIDTH: usize = 16;

#[derive(Default)]
pub struct Segment {
    /// Past `len` there is room to read or write one more vector.
    pub(super) buffer: Vec<Rank>,
    pub(super) len: usize,
    pub rows: usize,
    /// Each row's weight, unless all are 1.
    pub weights: Vec<u32>,
}

impl Segment {
    #[inline(always)]
    pub fn ranks(&self) -> &[Rank] {
        &self.buffer[..self.len]
    }

    pub fn clear(&mut self) {
        (self.len, self.rows) = (0, 0);
        self.weights.clear();
    }

    pub fn weight(&self) -> u32 {
        if self.weights.is_empty() { self.rows as u32 } else { self.weights.iter().sum() }
    }

    /// Makes room for `more` ranks and zeros.
    #[inline(always)]
    pub fn reserve(&mut self, more: usize, control: &Control) -> Result<()> {
        let wanted = self.len + more + WIDTH + 1;
        if let Some(lacking @ 1..) = wanted.checked_sub(self.buffer.len()) {
            u32::try_from(wanted).map_err(|_| control.out_of_memory(2 * wanted))?;
            buffer::reserve(&mut self.buffer, lacking, control)?;
            self.buffer.resize(wanted, 0);
        }
        Ok(())
    }

    /// Gives back the room that it has not used.
    pub fn shrink(&mut self) {
        self.buffer.truncate(self.len + WIDTH + 1);
        self.buffer.shrink_to_fit();
    }

    /// Adds each row's weight to the sum of each of its ranks, and of zero.
    pub fn tally(&self, sums: &mut [u32]) {
        if self.weights.is_empty() {
            return self.ranks().iter().for_each(|&rank| sums[usize::from(rank)] += 1);
        }
        let mut row = 0;
        for &rank in self.ranks() {
            sums[usize::from(rank)] += self.weights[row];
            row += usize::from(rank == 0);
        }
    }

    /// Gives each rank its new one, which keeps their order, and drops those whose new one is zero.
    /// Then drops the rows of fewer than `least`.
    pub fn renumber(&mut self, new_ranks: &[Rank], least: usize) {
        let (ranks, weights) = (&mut self.buffer[..], &mut self.weights[..]);
        let (mut start, mut filled, mut row, mut kept) = (0, 0, 0, 0);
        for at in 0..self.len {
            let (is_end, new) = (ranks[at] == 0, new_ranks[usize::from(ranks[at])]);
            ranks[filled] = new;
            let ends_kept_row = is_end & (filled - start >= least);
            filled += usize::from(ends_kept_row | (new != 0));
            start = std::hint::select_unpredictable(ends_kept_row, filled, start);
            filled = std::hint::select_unpredictable(is_end, start, filled);
            if !weights.is_empty() {
                weights[kept] = weights[row];
                row += usize::from(is_end);
            }
            kept += usize::from(ends_kept_row);
        }
        (self.len, self.rows) = (filled, kept);
        self.weights.truncate(kept);
    }
}

/// Writes rows of codes as rows of ranks.
pub struct SegmentWriter<'a> {
    ranking: &'a Ranking,
    weights: Option<&'a [u64]>,
    /// Rows with fewer frequent items are dropped.
    least: usize,
    /// The rank of each value of a block.
    ranks: Vec<Rank>,
    /// The distinct ranks of one long row.
    distinct: Vec<u32>,
    /// For each rank, the number of the last long row that had it.
    last_rows: Vec<u32>,
    long_rows: u32,
}

impl<'a> SegmentWriter<'a> {
    pub fn new(ranking: &'a Ranking, weights: Option<&'a [u64]>, least: usize) -> Self {
        let (ranks, distinct, last_rows) = (Vec::new(), Vec::new(), vec![0; ranking.legend.len()]);
        Self { ranking, weights, least, ranks, distinct, last_rows, long_rows: 0 }
    }

    pub fn append(
        &mut self,
        block: &Block,
        segment: &mut Segment,
        control: &Control,
    ) -> Result<()> {
        // No row is written unless it has an item, so its zero at most doubles it.
        segment.reserve(2 * block.codes().len(), control)?;
        dispatch!(control.level, simd => self.append_with(simd, block, segment));
        Ok(())
    }

    #[inline(always)]
    fn append_with<S: Simd>(&mut self, simd: S, block: &Block, segment: &mut Segment) {
        self.ranking.apply(block.codes(), scratch(&mut self.ranks, block.codes().len() + WIDTH));
        let lanes = u16x16::from_fn(simd, |lane| lane as u16);
        let (mut filled, mut rows) = (segment.len, segment.rows);
        for (span, weight) in block.rows(self.weights) {
            let out = &mut segment.buffer[filled..];
            let count = if span.len() <= WIDTH {
                let row = u16x16::from_slice(simd, &self.ranks[span.start..][..WIDTH]);
                let row = sorted(
                    simd,
                    lanes.simd_lt(span.len() as u16).select(row, u16x16::splat(simd, 0)),
                );
                let is_kept = row.simd_ne(0) & row.simd_ne(row.shift_elements_left::<1>(0));
                row.compress(is_kept).store_slice(&mut out[..WIDTH]);
                is_kept.to_bitmask().count_ones() as usize
            } else {
                self.write_long(simd, span, out)
            };
            out[count] = 0;
            let is_kept = (count >= self.least) & (weight > 0);
            filled += (count + 1) * usize::from(is_kept);
            rows += usize::from(is_kept);
            if self.weights.is_some() && is_kept {
                segment.weights.push(weight as u32);
            }
        }
        (segment.len, segment.rows) = (filled, rows);
    }

    /// Returns how many ranks it wrote.
    #[inline(always)]
    fn write_long<S: Simd>(
        &mut self,
        simd: S,
        span: std::ops::Range<usize>,
        out: &mut [Rank],
    ) -> usize {
        self.long_rows += 1;
        self.last_rows[0] = self.long_rows;
        let (distinct, mut count) = (scratch(&mut self.distinct, self.last_rows.len()), 0);
        for &rank in &self.ranks[span] {
            distinct[count] = rank.into();
            let last_row =
                std::mem::replace(&mut self.last_rows[usize::from(rank)], self.long_rows);
            count += usize::from(last_row != self.long_rows);
        }
        sort_distinct(simd, &mut distinct[..count]);
        out.iter_mut()
            .zip(distinct[..count].iter().rev())
            .for_each(|(out, &rank)| *out = rank as Rank);
        count
    }
}

/// Descending, by a bitonic network. Each step compares every lane with the one whose number
/// differs from its own in the given bits.
#[inline(always)]
fn sorted<S: Simd>(simd: S, row: u16x16<S>) -> u16x16<S> {
    let row = exchange::<S, 1>(simd, row);
    let row = exchange::<S, 1>(simd, exchange::<S, 3>(simd, row));
    let row = exchange::<S, 1>(simd, exchange::<S, 2>(simd, exchange::<S, 7>(simd, row)));
    let row = exchange::<S, 4>(simd, exchange::<S, 15>(simd, row));
    exchange::<S, 1>(simd, exchange::<S, 2>(simd, row))
}

#[inline(always)]
fn exchange<S: Simd, const BITS: usize>(simd: S, row: u16x16<S>) -> u16x16<S> {
    let bytes = u8x32::from_fn(simd, |byte| ((byte ^ (2 * BITS)) % 16) as u8);
    let partners = if BITS == 15 { row.reverse() } else { row.swizzle_dyn_within_blocks(bytes) };
    let is_first = u16x16::from_fn(simd, |lane| u16::from(lane < lane ^ BITS)).simd_eq(1);
    is_first.select(row.max(partners), row.min(partners))
}
