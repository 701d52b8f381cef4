//! Which lists contain an itemset? The lists may be rows, or other itemsets.
//!
//! Every item has the positions of its lists, and frequent items have them as a bitmap too. A query
//! either ANDs bitmaps or sifts the positions of its rarest item, whichever is less work. Queries
//! that keep pairing the same items move on to much shorter bitmaps: see [`super::projection`].

use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::bitmaps::{And, BLOCK_BITS, Block, has_bit, push_bitmap, set_bit};
use super::projection::Projection;
use super::visitors::{Count, Visitor, Words};
use crate::model::lists::Lists;
use crate::runtime::buffer;
use crate::runtime::control::{Control, Pace};
use crate::runtime::error::Result;

/// An item in a smaller share of the lists than one in this many gains nothing from a bitmap.
const RAREST_BITMAP: usize = 1024;

/// Bitmaps may take this much, plus twice what the positions take.
const FREE_BITMAP_BYTES: usize = 8 << 20;

/// With fewer positions than this, sifting them is as fast as looking projections up.
const MIN_PROJECTED: usize = 32;
/// A cursor drops its projections when they take more than this.
const MOST_PROJECTED_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
struct Entry {
    support: u32,
    /// The block at which the item's bitmap starts, if it has one.
    start: Option<u32>,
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
            let mut masks = buffer::filled(0, items, control)?;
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

/// Finds the lists in `range` that contain `itemset`: distinct codes below `items`, in any order.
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
    starts: Vec<u32>,
    tile: Vec<Words>,
    projection: Projection,
    /// The bitmap of an itemset under its pivot.
    common: Vec<u64>,
    /// Work that may go into new projections. Each query earns a part of what it would cost without
    /// them, which bounds the loss when pairs never come again.
    credit: usize,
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
    fn search(
        &mut self,
        itemset: &[u32],
        range: Range<u32>,
        visitor: &mut impl Visitor,
    ) -> Result<()> {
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
                dispatch!(pace.control.level, _simd => visitor.take_mask(mask));
                Ok(())
            }
            Layout::Wide(wide) => dispatch!(pace.control.level, simd => {
                wide.search(simd, itemset, range, scratch, pace, visitor)
            }),
        }
    }
}

impl Wide {
    fn new(lists: &Lists, items: usize, control: &Control) -> Result<Self> {
        let positions = lists.transposed(items, control)?;
        let mut entries: Vec<_> = positions
            .iter()
            .map(|list| Entry { support: list.len() as u32, start: None })
            .collect();

        let blocks = lists.len().div_ceil(BLOCK_BITS);
        let room = FREE_BITMAP_BYTES + 2 * size_of_val(positions.values.as_slice());
        let mut frequent: Vec<usize> = (0..items)
            .filter(|&item| positions[item].len() > lists.len() / RAREST_BITMAP)
            .collect();
        frequent.sort_by_key(|&item| Reverse(entries[item].support));
        frequent.truncate(room / (blocks * size_of::<Block>()));

        let mut bitmaps = buffer::with_capacity(frequent.len() * blocks, control)?;
        let mut pace = control.pace();
        for item in frequent {
            pace.advance(positions[item].len() + blocks)?;
            entries[item].start = Some(bitmaps.len() as u32);
            let bitmap = push_bitmap(&mut bitmaps, lists.len());
            positions[item].iter().for_each(|&position| set_bit(bitmap, position as usize));
        }
        Ok(Self { lists: lists.len(), positions, entries, bitmaps })
    }

    #[inline(always)]
    fn bitmap(&self, item: u32) -> Option<&[Block]> {
        self.entries[item as usize].start.map(|start| &self.bitmaps[start as usize..])
    }

    #[inline(always)]
    fn search<S: Simd, V: Visitor>(
        &self,
        simd: S,
        itemset: &[u32],
        range: Range<usize>,
        scratch: &mut Scratch,
        pace: &mut Pace,
        visitor: &mut V,
    ) -> Result<()> {
        let support = |item: u32| self.entries[item as usize].support;
        let (mut rarest, mut all_have_bitmaps) = (u64::MAX, true);
        for &item in itemset {
            rarest = rarest.min(u64::from(support(item)) << 32 | u64::from(item));
            all_have_bitmaps &= self.entries[item as usize].start.is_some();
        }
        // Costs are in positions sifted. One costs about as much as two blocks ANDed.
        let (cost_of_sifting, rarest) = ((rarest >> 32) as usize, rarest as u32);
        let cost_of_bitmaps = match all_have_bitmaps {
            true => self.lists / BLOCK_BITS * itemset.len().min(8) / 2,
            false => usize::MAX,
        };

        if range.len() == self.lists
            && itemset.len() > 2
            && (MIN_PROJECTED..self.lists / 4).contains(&cost_of_sifting)
            && self.project(rarest, itemset, cost_of_sifting.min(cost_of_bitmaps), scratch, pace)?
        {
            let Scratch { projection, common, .. } = scratch;
            let others = itemset.iter().copied().filter(|&item| item != rarest);
            projection.intersect(others, 0..projection.width, common);
            pace.advance(common.len() * itemset.len())?;
            common.resize(common.len().next_multiple_of(8), 0);
            visitor.take_blocks(
                simd,
                0,
                common.as_chunks().0,
                Some(&self.positions[rarest as usize]),
            );
            return Ok(());
        }

        let Scratch { rarest_first, candidates, starts, tile, .. } = scratch;
        let use_bitmaps = cost_of_bitmaps <= cost_of_sifting;
        let mut itemset = itemset;
        // A short itemset is ANDed to its end anyway, so its order does not matter.
        if !use_bitmaps || itemset.len() > 32 {
            itemset.clone_into(rarest_first);
            rarest_first.sort_unstable_by_key(|&item| support(item));
            itemset = rarest_first;
        }
        if !use_bitmaps {
            return self.sift_positions(itemset, range, candidates, pace, visitor);
        }
        starts.clear();
        starts.extend(itemset.iter().map(|&item| self.entries[item as usize].start.unwrap_or(0)));
        And { blocks: &self.bitmaps, starts, bits: range }.run(
            simd,
            tile,
            pace,
            #[inline(always)]
            |base, blocks| visitor.take_blocks(simd, base, blocks, None),
        )
    }

    /// Finds or makes the bitmap of each item under `pivot`. Returns false if that is not yet worth
    /// it to a query of this `cost`.
    #[inline(always)]
    fn project(
        &self,
        pivot: u32,
        itemset: &[u32],
        cost: usize,
        scratch: &mut Scratch,
        pace: &mut Pace,
    ) -> Result<bool> {
        let (Scratch { projection, credit, .. }, positions) =
            (scratch, &self.positions[pivot as usize]);
        if projection.bytes() > MOST_PROJECTED_BYTES {
            projection.clear();
        }
        projection.turn_to(positions.len(), self.entries.len());
        *credit += cost.div_ceil(4);
        for &item in itemset {
            if item == pivot || projection.recall(pivot, item) {
                continue;
            }
            let Some(whole) = self.bitmap(item).filter(|_| *credit >= positions.len()) else {
                return Ok(false);
            };
            *credit -= positions.len();
            pace.advance(positions.len())?;
            let bits = positions.iter().map(|&position| has_bit(whole, position as usize));
            projection.keep(pivot, item, bits, pace.control)?;
        }
        Ok(true)
    }

    #[inline(always)]
    fn sift_positions<V: Visitor>(
        &self,
        rarest_first: &[u32],
        range: Range<usize>,
        candidates: &mut Vec<u32>,
        pace: &mut Pace,
        visitor: &mut V,
    ) -> Result<()> {
        let rarest = &self.positions[rarest_first[0] as usize];
        for batch in within(rarest, range.start as u32, range.end as u32 - 1).chunks(2048) {
            batch.clone_into(candidates);
            pace.advance(batch.len())?;
            for &item in &rarest_first[1..] {
                if candidates.is_empty() {
                    break;
                }
                pace.advance(candidates.len())?;
                match self.bitmap(item) {
                    Some(bitmap) => keep(candidates, |position| has_bit(bitmap, position as usize)),
                    None => keep_listed(candidates, &self.positions[item as usize]),
                }
            }
            visitor.take_positions(candidates);
        }
        Ok(())
    }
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

#[cfg(test)]
mod tests;
