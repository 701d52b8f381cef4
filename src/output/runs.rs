//! Cuts buckets into runs: parts of the result that can each be sorted and written by themselves.

use std::cmp::Reverse;
use std::ops::Range;

use super::buckets::{Block, Buckets};
use crate::runtime::buffer;
use crate::runtime::error::Result;
use crate::runtime::order::{Order, Records};
use crate::runtime::threads::Workers;

/// How many records are sampled for each part of a run that is split.
const SAMPLES: usize = 32;

/// Neighbouring itemsets of the result, all of one band. Its blocks are in the order of buckets.
pub struct Run {
    pub(super) blocks: Range<usize>,
    /// How many of its first itemsets are wanted.
    pub itemsets: usize,
    /// The sum of their lengths, or more if not all are wanted.
    pub items: usize,
    /// What its records take.
    pub bytes: usize,
}

impl Run {
    fn new(all: &[Block], blocks: Range<usize>) -> Self {
        let mut run = Self { blocks: blocks.clone(), itemsets: 0, items: 0, bytes: 0 };
        for block in &all[blocks] {
            run.itemsets += block.itemsets();
            run.items += block.itemsets() * block.length as usize;
            run.bytes += block.bytes.len();
        }
        run
    }
}

/// The runs of the first `most` itemsets, with about `most_bytes` of records at the most.
pub fn cut(
    buckets: &mut Buckets,
    most: usize,
    most_bytes: usize,
    workers: &Workers,
) -> Result<Vec<Run>> {
    buckets.sort_blocks();
    // In a band of several supports, the lengths interleave.
    let together = |a: &Block, b: &Block| {
        a.band == b.band && (a.length == b.length || !a.band.is_one_support())
    };
    let (mut runs, mut left) = (Vec::with_capacity(buckets.blocks.len().min(most)), most);
    let mut rest = 0..buckets.blocks.len();
    while left > 0
        && let Some(blocks) = buckets.blocks[rest.clone()].chunk_by(together).next()
    {
        let run = Run::new(&buckets.blocks, rest.start..rest.start + blocks.len());
        rest.start = run.blocks.end;
        let mut take = |mut run: Run| {
            run.itemsets = run.itemsets.min(left);
            left -= run.itemsets;
            runs.extend((run.itemsets > 0).then_some(run));
        };
        if run.bytes <= most_bytes {
            take(run);
        } else {
            let parts = (2 * run.bytes).div_ceil(most_bytes);
            split(buckets, &run, parts, workers)?.into_iter().for_each(take);
        }
    }
    Ok(runs)
}

/// Sorts each block by itself, and cuts them all at the same few sampled records.
fn split(buckets: &mut Buckets, run: &Run, parts: usize, workers: &Workers) -> Result<Vec<Run>> {
    let blocks = buckets.blocks[run.blocks.clone()].to_vec();
    sort_each(buckets, blocks.clone(), workers)?;
    let place = |block: &Block, at: usize| {
        let record = &buckets.records(block)[at * block.width..];
        (Reverse((block.band.support(record), block.length)), &record[..block.width])
    };
    let (step, mut next, mut samples) = (run.bytes.div_ceil(SAMPLES * parts), 0, Vec::new());
    // At random, or else equally long blocks could all give their first record.
    let mut rng = fastrand::Rng::with_seed(0);
    for block in &blocks {
        while next < block.bytes.len() {
            samples.push(place(block, rng.usize(..block.itemsets())));
            next += step;
        }
        next -= block.bytes.len();
    }
    samples.sort_unstable();
    let bounds = samples.iter().step_by(SAMPLES).skip(1).map(Some).chain([None]);
    let bounds: Vec<_> = bounds.collect();
    let ends = workers.map(bounds.into_iter(), |bound| {
        let end = |block: &Block| {
            partition_point(block.itemsets(), |at| bound.is_none_or(|it| place(block, at) < *it))
        };
        Ok(blocks.iter().map(end).collect::<Vec<_>>())
    })?;

    let (mut starts, mut runs) = (vec![0; blocks.len()], Vec::new());
    for ends in ends {
        let first = buckets.blocks.len();
        let parts = (0..blocks.len()).map(|at| blocks[at].part(starts[at]..ends[at]));
        buckets.blocks.extend(parts.filter(|part| !part.bytes.is_empty()));
        runs.push(Run::new(&buckets.blocks, first..buckets.blocks.len()));
        starts = ends;
    }
    Ok(runs)
}

fn sort_each(buckets: &mut Buckets, mut blocks: Vec<Block>, workers: &Workers) -> Result<()> {
    let (control, mut jobs) = (buckets.control(), Vec::new());
    blocks.sort_unstable_by_key(|block| Reverse((block.slab, block.bytes.start)));
    let mut slabs: Vec<&mut [u8]> = buckets.slabs.iter_mut().map(|slab| &mut slab[..]).collect();
    for block in &blocks {
        let tail = slabs[block.slab].split_off_mut(block.bytes.start..).expect("in its slab");
        jobs.push((block, &mut tail[..block.bytes.len()]));
    }
    let sorted = workers.map(jobs.into_iter(), |(block, bytes)| {
        let (width, mut order) = (block.width, Order::default());
        let mut copy = buffer::zeroed(bytes.len() + 16, control)?;
        copy[..bytes.len()].copy_from_slice(bytes);
        order.append(Records { bytes: &copy, width, len: block.itemsets() }, control)?;
        for (record, &number) in bytes.chunks_exact_mut(width).zip(&order.numbers) {
            record.copy_from_slice(&copy[number as usize * width..][..width]);
        }
        Ok(())
    });
    sorted.map(drop)
}

/// The first of `0..len` that does not come before.
fn partition_point(len: usize, comes_before: impl Fn(usize) -> bool) -> usize {
    let mut range = 0..len;
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if comes_before(middle) { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}

/// Cuts runs into `count` stretches or fewer, which have about as many items each.
pub fn stretches(mut runs: &[Run], count: usize) -> Vec<&[Run]> {
    let (mut left, mut stretches) = (runs.iter().map(|run| run.items).sum::<usize>(), Vec::new());
    while !runs.is_empty() {
        let (rest, mut taken) = (left - left / (count - stretches.len()), 0);
        while taken == 0 || left > rest {
            left -= runs[taken].items;
            taken += 1;
        }
        stretches.push(runs.split_off(..taken).expect("counted above"));
    }
    stretches
}
