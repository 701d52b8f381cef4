//! The first pass over a tall table: which items are frequent, and in which order.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::model::source::{BLOCK_VALUES, RowSource};
use crate::runtime::buffer::{self, scratch};
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;

/// Rows that are read a block at a time, and never copied as they are.
#[derive(Clone, Copy)]
pub struct TallRows<'a> {
    pub source: &'a dyn RowSource,
    /// Every code is below this.
    pub items: usize,
    pub weights: Option<&'a [u64]>,
}

/// Some rows, in cache.
#[derive(Default)]
pub struct Block {
    codes: Vec<u32>,
    ends: Vec<usize>,
    rows: Range<usize>,
    values: Range<usize>,
}

impl Block {
    pub fn codes(&self) -> &[u32] {
        &self.codes[..self.values.len()]
    }

    /// Where each row is among the codes, and its weight.
    #[inline(always)]
    pub fn rows<'a>(
        &'a self,
        weights: Option<&'a [u64]>,
    ) -> impl Iterator<Item = (Range<usize>, u64)> {
        let (first, mut start) = (self.values.start, 0);
        self.rows.clone().zip(&self.ends).map(
            #[inline(always)]
            move |(row, &end)| {
                let span = std::mem::replace(&mut start, end - first)..end - first;
                (span, weights.map_or(1, |weights| weights[row]))
            },
        )
    }
}

impl TallRows<'_> {
    pub fn total_weight(self) -> u64 {
        self.weights.map_or(self.source.rows() as u64, |weights| weights.iter().sum())
    }

    /// Ranges of rows of about `values` each, or smaller ones if every thread would not have a few.
    pub fn parts(self, values: usize, workers: &Workers, control: &Control) -> Vec<Range<usize>> {
        let each = self.source.values() / (4 * workers.count());
        self.source.cut(0..self.source.rows(), values.min(each.max(control.tuning.least_part)))
    }

    /// Reads `rows` into `block`, a part at a time, and shows `visit` each part.
    pub fn read(
        self,
        rows: Range<usize>,
        block: &mut Block,
        control: &Control,
        mut visit: impl FnMut(&Block) -> Result<()>,
    ) -> Result<()> {
        for rows in self.source.cut(rows, BLOCK_VALUES) {
            control.check()?;
            block.values = self.source.start(rows.start)..self.source.start(rows.end);
            control.require_room(8 * block.values.len())?;
            let (ends, codes) = (
                scratch(&mut block.ends, rows.len()),
                scratch(&mut block.codes, block.values.len()),
            );
            self.source.read(rows.clone(), ends, codes);
            block.rows = rows;
            visit(block)?;
        }
        Ok(())
    }

    /// For each item, no less than its support: a repeat in a row counts again.
    pub fn count(self, control: &Control) -> Result<Vec<u64>> {
        let workers = Workers::for_work(self.source.values(), control);
        let (parts, next) = (self.parts(8 * BLOCK_VALUES, &workers, control), AtomicUsize::new(0));
        let mut counts = workers.broadcast(|| {
            // The last count is of the values that are no items.
            let (mut counts, mut block) =
                (buffer::zeroed::<u64>(self.items + 1, control)?, Block::default());
            while let Some(rows) = parts.get(next.fetch_add(1, Relaxed)) {
                self.read(rows.clone(), &mut block, control, |block| {
                    let (counts, last) = (&mut counts[..=self.items], self.items);
                    let mut add = |codes: &[u32], weight| {
                        codes.iter().for_each(|&code| counts[last.min(code as usize)] += weight);
                    };
                    match self.weights {
                        None => add(block.codes(), 1),
                        weights => block
                            .rows(weights)
                            .for_each(|(span, weight)| add(&block.codes()[span], weight)),
                    }
                    Ok(())
                })?;
            }
            Ok(counts)
        })?;
        let mut all = counts.pop().expect("one thread at least");
        counts
            .iter()
            .for_each(|more| all.iter_mut().zip(more).for_each(|(sum, count)| *sum += count));
        all.truncate(self.items);
        Ok(all)
    }
}

/// A frequent item's place from 1, the most frequent first. Zero is for all other values.
pub type Rank = u16;

pub struct Ranking {
    /// Each item's rank, and one more zero.
    ranks: Vec<Rank>,
    /// The frequent items, ascending. A position here is an item's code in the table.
    pub codes: Vec<u32>,
    /// For each rank, that position.
    pub legend: Vec<u32>,
    /// The sum of the frequent items' counts.
    pub entries: u64,
}

impl Ranking {
    /// `None` if there are more frequent items than ranks.
    pub fn new(counts: &[u64], min_support: u64) -> Option<Self> {
        let frequent = (0..).zip(counts).filter(|(_, count)| **count >= min_support);
        let codes: Vec<u32> = frequent.map(|(code, _)| code).take(Rank::MAX.into()).collect();
        if codes.len() == usize::from(Rank::MAX) {
            return None;
        }
        let count = |position: u32| counts[codes[position as usize] as usize];
        let mut legend: Vec<u32> = std::iter::once(0).chain(0..codes.len() as u32).collect();
        legend[1..].sort_by_key(|&position| Reverse(count(position)));
        let mut ranks = vec![0; counts.len() + 1];
        for (rank, &position) in (1..).zip(&legend[1..]) {
            ranks[codes[position as usize] as usize] = rank;
        }
        let entries = legend[1..].iter().map(|&position| count(position)).sum();
        Some(Self { ranks, codes, legend, entries })
    }

    /// Writes the rank of each of `codes`.
    #[inline(always)]
    pub fn apply(&self, codes: &[u32], ranks: &mut [Rank]) {
        let (table, last) = (&self.ranks[..], self.ranks.len() - 1);
        ranks
            .iter_mut()
            .zip(codes)
            .for_each(|(rank, &code)| *rank = table[last.min(code as usize)]);
    }
}
