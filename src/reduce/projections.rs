//! A segment's rows, cut down for each of some pivots to what follows the pivot.
//!
//! Of [7, 3, 1, 0, 3, 2, 0], the pivot 7 gets [3, 1, 0] and the pivot 3 gets [1, 0, 2, 0]. One pass
//! in the segment's order serves many pivots. Fetching each pivot's rows would miss the cache.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*, u16x16};

use super::ranking::Rank;
use super::segment::{Segment, WIDTH};
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// How many positions are sifted for pivots before their rows are copied.
const STRETCH: usize = 2048;

/// Where one pivot's rows are.
#[derive(Clone, Copy, Default)]
struct Region {
    start: u32,
    end: u32,
    rows: u32,
}

#[derive(Default)]
pub struct Projections {
    /// For each rank, the most that its rows take.
    sizes: Vec<usize>,
    pivots: Range<usize>,
    regions: Vec<Region>,
    ranks: Vec<Rank>,
    /// If the segment has weights, a region's come from half its start: a row takes two ranks or more.
    weights: Vec<u32>,
}

impl Projections {
    /// Turns to a segment whose ranks are below `width`; returns what each rank's rows will take.
    pub fn measure(&mut self, segment: &Segment, width: usize) -> &[usize] {
        self.sizes.clear();
        self.sizes.resize(width, 0);
        let (sizes, mut following) = (&mut self.sizes[..], 0);
        for &rank in segment.ranks().iter().rev() {
            sizes[usize::from(rank)] += following;
            following = std::hint::select_unpredictable(rank == 0, 1, following + 1);
        }
        &self.sizes
    }

    /// Projects on these `pivots`, in place of the last ones, and keeps the rows of `least` ranks
    /// or more. Passing over the other ranks takes a fraction of a cycle each.
    pub fn fill(
        &mut self,
        segment: &Segment,
        pivots: Range<usize>,
        least: usize,
        control: &Control,
    ) -> Result<()> {
        debug_assert!(least > 0 && pivots.start > 0);
        let mut total = 0;
        self.regions.clear();
        self.regions.extend(self.sizes[pivots.clone()].iter().map(|&size| {
            let start = total as u32;
            // A vector is written whole, past the end of its row.
            total += if size > 0 { (size + WIDTH).next_multiple_of(2) } else { 0 };
            Region { start, end: start, rows: 0 }
        }));
        u32::try_from(total).map_err(|_| control.out_of_memory(2 * total))?;
        if self.ranks.len() < total {
            // Later rounds are about as large, and fresh pages are slow.
            buffer::resize(&mut self.ranks, total + total / 8, control)?;
        }
        buffer::resize(
            &mut self.weights,
            if segment.weights.is_empty() { 0 } else { total / 2 },
            control,
        )?;
        self.pivots = pivots;
        dispatch!(control.level, simd => self.copy(simd, segment, least));
        control.check()
    }

    #[inline(always)]
    fn copy<S: Simd>(&mut self, simd: S, segment: &Segment, least: usize) {
        let (ranks, first) = (&segment.buffer[..], self.pivots.start);
        let (regions, out, mut found) =
            (&mut self.regions[..], &mut self.ranks[..], [0; STRETCH + WIDTH]);
        // The row that the last pivot was in, and how far the rows have been counted.
        let (mut row, mut counted) = (0, 0);
        for start in (0..segment.len).step_by(STRETCH) {
            let stretch = &ranks[start..];
            let count =
                sift(simd, stretch, STRETCH.min(segment.len - start), &self.pivots, &mut found);
            for &at in &found[..count] {
                let at = usize::from(at);
                let region = &mut regions[usize::from(stretch[at]) - first];
                let length = copy_row(simd, &stretch[at + 1..], &mut out[region.end as usize..]);
                if !segment.weights.is_empty() {
                    row += ranks[counted..start + at].iter().filter(|&&rank| rank == 0).count();
                    counted = start + at;
                    self.weights[(region.start / 2 + region.rows) as usize] = segment.weights[row];
                }
                region.end += (length as u32 + 1) * u32::from(length >= least);
                region.rows += u32::from(length >= least);
            }
        }
    }

    /// Appends the rows of one of the pivots.
    pub fn append_to(&self, pivot: usize, rows: &mut Segment, control: &Control) -> Result<()> {
        let Region { start, end, rows: count } = self.regions[pivot - self.pivots.start];
        if count == 0 {
            return Ok(());
        }
        let own = &self.ranks[start as usize..end as usize];
        rows.reserve(own.len(), control)?;
        rows.buffer[rows.len..][..own.len()].copy_from_slice(own);
        (rows.len, rows.rows) = (rows.len + own.len(), rows.rows + count as usize);
        if !self.weights.is_empty() {
            rows.weights.extend_from_slice(&self.weights[start as usize / 2..][..count as usize]);
        }
        Ok(())
    }
}

/// Ranges of pivots whose projections, of these `sizes`, take a third as much as `segments`.
pub fn rounds(sizes: &[usize], segments: &[Segment], control: &Control) -> Vec<Range<usize>> {
    let ranks: usize = segments.iter().map(|segment| segment.ranks().len()).sum();
    let size = (ranks / 3).max(32 * control.tuning.least_part);
    let (mut rounds, mut first, mut sum) = (Vec::new(), 1, 0);
    for (rank, own) in sizes.iter().enumerate().skip(1) {
        sum += own;
        if sum >= size || rank + 1 == sizes.len() {
            rounds.push(first..rank + 1);
            (first, sum) = (rank + 1, 0);
        }
    }
    rounds
}

/// Lists where the first `len` of `ranks` have a pivot that some rank follows; returns how many.
#[inline(always)]
fn sift<S: Simd>(
    simd: S,
    ranks: &[Rank],
    len: usize,
    pivots: &Range<usize>,
    found: &mut [u16],
) -> usize {
    let (mut positions, mut count) = (u16x16::from_fn(simd, |lane| lane as u16), 0);
    for at in (0..len).step_by(WIDTH) {
        let window = &ranks[at..][..WIDTH + 1];
        let (own, next) =
            (u16x16::from_slice(simd, &window[..WIDTH]), u16x16::from_slice(simd, &window[1..]));
        let is_pivot = (own - pivots.start as Rank).simd_lt(pivots.len() as Rank);
        let keep = is_pivot & next.simd_ne(0) & positions.simd_lt(len as u16);
        positions.compress(keep).store_slice(&mut found[count..][..WIDTH]);
        count += keep.to_bitmask().count_ones() as usize;
        positions += WIDTH as u16;
    }
    count
}

/// Copies up to the first zero and some way past it; returns how many ranks come before it.
#[inline(always)]
fn copy_row<S: Simd>(simd: S, from: &[Rank], to: &mut [Rank]) -> usize {
    let mut length = 0;
    loop {
        let part = u16x16::from_slice(simd, &from[length..][..WIDTH]);
        part.store_slice(&mut to[length..][..WIDTH]);
        let zeros = part.simd_eq(0).to_bitmask();
        if zeros != 0 {
            return length + zeros.trailing_zeros() as usize;
        }
        length += WIDTH;
    }
}
