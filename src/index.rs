//! Which lists contain an itemset? The lists may be rows, or other itemsets.
//!
//! Every item has the positions of its lists, and frequent items have them as a bitmap too. A query
//! either ANDs bitmaps or sifts the positions of its rarest item, whichever is less work.

mod sinks;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*, u64x8};

use crate::control::{Control, Pace, Result};
use crate::lists::Lists;
pub(crate) use sinks::push_bits;
use sinks::{Count, First, Sink};

/// A cache line of a bitmap.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Block([u64; 8]);

impl Block {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        u64x8::from_slice(simd, &self.0)
    }
}

const BLOCK_BITS: usize = 512;

/// The most blocks that are ANDed at a time: few enough to stay in the first-level cache.
const TILE: usize = 64;

/// An item in a smaller share of the lists than one in this many gains nothing from a bitmap.
const RAREST_BITMAP: usize = 1024;

/// Bitmaps may take this much, plus twice what the positions take.
const FREE_BITMAP_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
struct Entry {
    support: u32,
    /// Which of the bitmaps is the item's.
    slot: Option<u32>,
}

pub struct Index {
    lists: usize,
    layout: Layout,
}

enum Layout {
    /// At most 128 lists: one integer for each item.
    Narrow(Vec<u128>),
    Wide(Wide),
}

struct Wide {
    lists: usize,
    positions: Lists,
    entries: Vec<Entry>,
    bitmaps: Vec<Block>,
}

impl Index {
    /// Indexes fewer than 2^32 `lists`, each of distinct codes below `items`, in any order.
    pub fn new(lists: &Lists, items: usize, control: &Control) -> Result<Index> {
        let layout = if lists.len() <= 128 {
            let mut masks = vec![0; items];
            for (position, list) in lists.iter().enumerate() {
                control.check()?;
                list.iter().for_each(|&item| masks[item as usize] |= 1 << position);
            }
            Layout::Narrow(masks)
        } else {
            Layout::Wide(Wide::new(lists, items, control)?)
        };
        Ok(Index { lists: lists.len(), layout })
    }

    /// The positions of all lists, for a query that leaves none out.
    pub fn all(&self) -> Range<u32> {
        0..self.lists as u32
    }

    /// What one thread needs to run queries. They check `control` as often as their work requires.
    pub fn cursor<'a>(&'a self, control: &'a Control) -> Cursor<'a> {
        let scratch = Scratch::default();
        Cursor { index: self, pace: control.pace(), scratch }
    }
}

/// Finds the lists in `range` that contain `itemset`: codes below `items`, in any order.
/// Every list contains the empty itemset.
pub struct Cursor<'a> {
    index: &'a Index,
    pace: Pace<'a>,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    rarest_first: Vec<u32>,
    candidates: Vec<u32>,
    tile: Vec<Block>,
}

impl Cursor<'_> {
    /// Appends their positions to `found`, ascending.
    #[inline]
    pub fn positions(
        &mut self,
        itemset: &[u32],
        range: Range<u32>,
        found: &mut Vec<u32>,
    ) -> Result<()> {
        self.search(itemset, range, found)
    }

    #[inline]
    pub fn count(&mut self, itemset: &[u32], range: Range<u32>) -> Result<u64> {
        let mut count = Count(0);
        self.search(itemset, range, &mut count)?;
        Ok(count.0)
    }

    #[inline]
    pub fn first(&mut self, itemset: &[u32], range: Range<u32>) -> Result<Option<u32>> {
        let mut first = First(None);
        self.search(itemset, range, &mut first)?;
        Ok(first.0)
    }

    #[inline]
    fn search(&mut self, itemset: &[u32], range: Range<u32>, sink: &mut impl Sink) -> Result<()> {
        let Self { index, pace, scratch } = self;
        let range = range.start as usize..index.lists.min(range.end as usize);
        pace.advance(itemset.len())?;
        if range.is_empty() {
            return Ok(());
        }
        match &index.layout {
            Layout::Narrow(masks) => {
                let in_range = u128::MAX << range.start & u128::MAX >> (128 - range.end);
                let mask = itemset.iter().fold(in_range, |mask, &item| mask & masks[item as usize]);
                dispatch!(crate::simd::level(), _simd => sink.take_mask(mask));
                Ok(())
            }
            Layout::Wide(wide) => wide.search(itemset, range, scratch, pace, sink),
        }
    }
}

impl Wide {
    fn new(lists: &Lists, items: usize, control: &Control) -> Result<Self> {
        let positions = lists.transposed(items, control)?;
        let mut entries: Vec<_> =
            positions.iter().map(|list| Entry { support: list.len() as u32, slot: None }).collect();

        let blocks = lists.len().div_ceil(BLOCK_BITS);
        let room = FREE_BITMAP_BYTES + 2 * size_of_val(positions.values.as_slice());
        let mut frequent: Vec<usize> = (0..items)
            .filter(|&item| positions[item].len() > lists.len() / RAREST_BITMAP)
            .collect();
        frequent.sort_by_key(|&item| Reverse(entries[item].support));
        frequent.truncate(room / (blocks * size_of::<Block>()));

        let mut bitmaps = Vec::with_capacity(frequent.len() * blocks);
        let mut pace = control.pace();
        for (slot, &item) in frequent.iter().enumerate() {
            pace.advance(positions[item].len() + blocks)?;
            entries[item].slot = Some(slot as u32);
            bitmaps.resize((slot + 1) * blocks, Block::default());
            let bitmap = &mut bitmaps[slot * blocks..];
            for position in positions[item].iter().map(|&position| position as usize) {
                bitmap[position / BLOCK_BITS].0[position / 64 % 8] |= 1 << (position % 64);
            }
        }
        Ok(Self { lists: lists.len(), positions, entries, bitmaps })
    }

    #[inline(always)]
    fn bitmap(&self, item: u32) -> Option<&[Block]> {
        let blocks = self.lists.div_ceil(BLOCK_BITS);
        let slot = self.entries[item as usize].slot?;
        Some(&self.bitmaps[slot as usize * blocks..][..blocks])
    }

    fn search(
        &self,
        itemset: &[u32],
        range: Range<usize>,
        scratch: &mut Scratch,
        pace: &mut Pace,
        sink: &mut impl Sink,
    ) -> Result<()> {
        let (mut least_support, mut all_have_bitmaps) = (u32::MAX, true);
        for &item in itemset {
            let entry = self.entries[item as usize];
            least_support = least_support.min(entry.support);
            all_have_bitmaps &= entry.slot.is_some();
        }
        // Sifting a position costs about as much as ANDing two blocks.
        let blocks_to_and = self.lists / BLOCK_BITS * itemset.len().min(8);
        let use_bitmaps = all_have_bitmaps && blocks_to_and / 2 <= least_support as usize;

        let Scratch { rarest_first, candidates, tile } = scratch;
        let mut itemset = itemset;
        // A short itemset is ANDed to its end anyway, so its order does not matter.
        if !use_bitmaps || itemset.len() > 12 {
            itemset.clone_into(rarest_first);
            rarest_first.sort_unstable_by_key(|&item| self.entries[item as usize].support);
            itemset = rarest_first;
        }
        dispatch!(crate::simd::level(), simd => match use_bitmaps {
            true => self.and_bitmaps(simd, itemset, range, tile, pace, sink),
            false => self.sift_positions(itemset, range, candidates, pace, sink),
        })
    }

    #[inline(always)]
    fn and_bitmaps<S: Simd, K: Sink>(
        &self,
        simd: S,
        itemset: &[u32],
        range: Range<usize>,
        tile: &mut Vec<Block>,
        pace: &mut Pace,
        sink: &mut K,
    ) -> Result<()> {
        let (mut start, end) = (range.start / BLOCK_BITS, range.end.div_ceil(BLOCK_BITS));
        tile.resize(TILE, Block::default());
        while start < end && !sink.is_done() {
            let tile = &mut tile[..K::BLOCKS.min(end - start)];
            pace.advance(tile.len() * (itemset.len() + 8))?;
            fill(tile, start * BLOCK_BITS, &range);
            // Four bitmaps a pass keep the loads, and not the stores, the limit.
            let mut any_left = true;
            for items in itemset.chunks(4) {
                let part = |nth: usize| {
                    let bitmap = self.bitmap(items[nth.min(items.len() - 1)]);
                    &bitmap.expect("the caller checked every item")[start..][..tile.len()]
                };
                any_left = and_into(simd, [part(0), part(1), part(2), part(3)], tile);
                if !any_left {
                    break;
                }
            }
            if any_left {
                sink.take_blocks(simd, (start * BLOCK_BITS) as u32, tile);
            }
            start += tile.len();
        }
        Ok(())
    }

    #[inline(always)]
    fn sift_positions<K: Sink>(
        &self,
        rarest_first: &[u32],
        range: Range<usize>,
        candidates: &mut Vec<u32>,
        pace: &mut Pace,
        sink: &mut K,
    ) -> Result<()> {
        let rarest = &self.positions[rarest_first[0] as usize];
        for batch in within(rarest, range.start as u32, range.end as u32 - 1).chunks(K::POSITIONS) {
            batch.clone_into(candidates);
            pace.advance(batch.len())?;
            for &item in &rarest_first[1..] {
                if candidates.is_empty() {
                    break;
                }
                pace.advance(candidates.len())?;
                match self.bitmap(item) {
                    Some(bitmap) => keep(candidates, |position| {
                        let position = position as usize;
                        bitmap[position / BLOCK_BITS].0[position / 64 % 8] >> (position % 64) & 1
                            == 1
                    }),
                    None => keep_listed(candidates, &self.positions[item as usize]),
                }
            }
            sink.take_positions(candidates);
            if sink.is_done() {
                break;
            }
        }
        Ok(())
    }
}

/// Sets the bits of `range` and no others, in a tile that starts at position `base`.
#[inline(always)]
fn fill(tile: &mut [Block], base: usize, range: &Range<usize>) {
    let edge = |base: usize| {
        Block(std::array::from_fn(|word| {
            let from = |position: usize| {
                u64::MAX.unbounded_shl(position.saturating_sub(base + 64 * word) as u32)
            };
            from(range.start) & !from(range.end)
        }))
    };
    let last = tile.len() - 1;
    tile.fill(Block([u64::MAX; 8]));
    tile[0] = edge(base);
    tile[last] = edge(base + last * BLOCK_BITS);
}

/// ANDs the bitmaps into `tile`, and tells whether a bit is left.
#[inline(always)]
fn and_into<S: Simd>(simd: S, [a, b, c, d]: [&[Block]; 4], tile: &mut [Block]) -> bool {
    let zero = u64x8::splat(simd, 0);
    let mut any = zero;
    for ((((block, a), b), c), d) in tile.iter_mut().zip(a).zip(b).zip(c).zip(d) {
        let common = block.load(simd) & a.load(simd) & b.load(simd) & c.load(simd) & d.load(simd);
        common.store_slice(&mut block.0);
        any |= common;
    }
    any.simd_eq(zero).any_false()
}

/// The part of an ascending list from `low` to `high`, inclusive.
#[inline(always)]
fn within(mut list: &[u32], low: u32, high: u32) -> &[u32] {
    if list.first().is_some_and(|&first| first < low) {
        list = &list[list.partition_point(|&position| position < low)..];
    }
    if list.last().is_some_and(|&last| last > high) {
        list = &list[..list.partition_point(|&position| position <= high)];
    }
    list
}

/// `Vec::retain` without its branch, which would be mispredicted.
#[inline(always)]
fn keep(candidates: &mut Vec<u32>, passes: impl Fn(u32) -> bool) {
    let (slice, mut kept) = (candidates.as_mut_slice(), 0);
    for next in 0..slice.len() {
        let candidate = slice[next];
        slice[kept] = candidate;
        kept += usize::from(passes(candidate));
    }
    candidates.truncate(kept);
}

/// Keeps the candidates that are in `list`. Both ascend, and there is at least one candidate.
#[inline(always)]
fn keep_listed(candidates: &mut Vec<u32>, list: &[u32]) {
    let list = within(list, candidates[0], candidates[candidates.len() - 1]);
    if list.len() > 4 * candidates.len() {
        return keep(candidates, |position| list.binary_search(&position).is_ok());
    }
    let (mut next, mut listed, mut kept) = (0, 0, 0);
    while next < candidates.len() && listed < list.len() {
        let (candidate, position) = (candidates[next], list[listed]);
        candidates[kept] = candidate;
        kept += usize::from(candidate == position);
        next += usize::from(candidate <= position);
        listed += usize::from(candidate >= position);
    }
    candidates.truncate(kept);
}
