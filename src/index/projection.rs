//! Bitmaps that cover only the lists of one item, the *pivot*.
//!
//! Millions of mined itemsets are made of a few thousand pairs of items. With its rarest item as
//! the pivot, a query ANDs a word or two for each item in place of whole bitmaps. If item a is in
//! lists 3, 70 and 900, and b in 3 and 900, then b's bitmap under the pivot a is 0b101.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;

use crate::model::lists::Lists;
use crate::runtime::buffer;
use crate::runtime::control::{Control, Pace};
use crate::runtime::error::Result;
use crate::runtime::simd::set_bits;

/// Itemsets that are known beforehand, by their pivots, so that each pivot is projected once.
pub struct Pivots {
    /// For each item, the lists that hold it.
    pub holders: Lists,
    /// For each item, the itemsets whose pivot it is.
    itemsets: Lists,
    next: AtomicUsize,
}

impl Pivots {
    /// `itemsets` must not be empty ones, and `holders` must cover their items.
    pub fn new(holders: Lists, itemsets: &Lists, control: &Control) -> Result<Self> {
        let rarity = |item: usize| (holders.span(item).len() as u64) << 32 | item as u64;
        let rarities: Vec<u64> = (0..holders.len()).map(rarity).collect();
        let (mut pivots, mut pace) =
            (Lists::with_capacity(itemsets.len(), itemsets.len(), control)?, control.pace());
        for itemset in itemsets.iter() {
            pace.advance(itemset.len())?;
            let rarest =
                itemset.iter().fold(u64::MAX, |least, &item| least.min(rarities[item as usize]));
            pivots.push([rarest as u32]);
        }
        let itemsets = pivots.transposed(holders.len(), control)?;
        Ok(Self { holders, itemsets, next: AtomicUsize::new(0) })
    }

    /// The lists and the itemsets of a pivot that no thread has taken yet.
    pub fn take(&self) -> Option<(&[u32], &[u32])> {
        loop {
            let pivot = self.next.fetch_add(1, Relaxed);
            if pivot >= self.holders.len() {
                return None;
            } else if !self.itemsets[pivot].is_empty() && !self.holders[pivot].is_empty() {
                return Some((&self.holders[pivot], &self.itemsets[pivot]));
            }
        }
    }
}

#[derive(Default)]
pub struct Projection {
    /// The bitmaps, end to end.
    words: Vec<u64>,
    /// How many words each has, under the current pivot.
    pub width: usize,
    /// For each item, where its bitmap under the current pivot starts; zero if it has none.
    starts: Vec<u32>,
    admitted: Vec<u32>,
    /// The starts of bitmaps that outlast their pivot's turn, by pivot and item.
    kept: HashMap<(u32, u32), u32>,
}

impl Projection {
    /// Turns to a pivot of so many `lists`, for queries of codes below `items`.
    #[inline(always)]
    pub fn turn_to(&mut self, lists: usize, items: usize) {
        self.admitted.drain(..).for_each(|item| self.starts[item as usize] = 0);
        if self.starts.len() < items {
            self.starts = vec![0; items];
        }
        self.width = lists.div_ceil(64);
        // The first bitmap is for all items that have none.
        self.words.resize(self.words.len().max(self.width), 0);
    }

    /// Drops the bitmaps of all pivots. `turn_to` must follow.
    pub fn clear(&mut self) {
        self.words.clear();
        self.kept.clear();
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..]) + 16 * self.kept.len()
    }

    /// Gives each of these items an empty bitmap, unless it has one.
    #[inline(always)]
    pub fn admit(&mut self, items: &[u32], control: &Control) -> Result<()> {
        for &item in items {
            if !self.is_admitted(item) {
                let end = self.words.len() + self.width;
                let start =
                    u32::try_from(self.words.len()).map_err(|_| control.out_of_memory(8 * end))?;
                buffer::reserve(&mut self.words, self.width, control)?;
                self.words.resize(end, 0);
                self.admitted.push(item);
                self.starts[item as usize] = start;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn is_admitted(&self, item: u32) -> bool {
        self.starts[item as usize] != 0
    }

    /// Fills the bitmaps of all admitted items in one pass. Bit `i` stands for the `i`th of `lists`.
    pub fn fill<'a>(
        &mut self,
        lists: impl Iterator<Item = &'a [u32]>,
        pace: &mut Pace,
    ) -> Result<()> {
        debug_assert!(self.kept.is_empty(), "the first bitmap would run into those that are kept");
        let (words, starts) = (&mut self.words[..], &self.starts[..]);
        for (bit, list) in lists.enumerate() {
            pace.advance(list.len())?;
            for &item in list {
                words[starts[item as usize] as usize + bit / 64] |= 1 << (bit % 64);
            }
        }
        Ok(())
    }

    /// Admits one item with these `bits`, and keeps them for whenever `pivot` comes again.
    #[inline(always)]
    pub fn keep(
        &mut self,
        pivot: u32,
        item: u32,
        bits: impl Iterator<Item = bool>,
        control: &Control,
    ) -> Result<()> {
        self.admit(&[item], control)?;
        let start = self.starts[item as usize];
        self.kept.insert((pivot, item), start);
        let words = &mut self.words[start as usize..];
        bits.enumerate()
            .for_each(|(bit, is_set)| words[bit / 64] |= u64::from(is_set) << (bit % 64));
        Ok(())
    }

    /// Admits an item with the bitmap that was kept for it; returns whether there is one.
    #[inline(always)]
    pub fn recall(&mut self, pivot: u32, item: u32) -> bool {
        let Some(&start) = self.kept.get(&(pivot, item)) else { return false };
        self.admitted.push(item);
        self.starts[item as usize] = start;
        true
    }

    /// After `fill`, for an item that was not admitted, this has more bits than its own.
    #[inline(always)]
    pub fn bitmap(&self, item: u32) -> &[u64] {
        &self.words[self.starts[item as usize] as usize..][..self.width]
    }

    /// Some `words` of the bitmap of an itemset, whose `items` were all admitted.
    #[inline(always)]
    pub fn intersect(
        &self,
        items: impl Iterator<Item = u32>,
        words: Range<usize>,
        common: &mut Vec<u64>,
    ) {
        common.clear();
        common.resize(words.len(), u64::MAX);
        for item in items {
            debug_assert!(self.is_admitted(item));
            common
                .iter_mut()
                .zip(&self.bitmap(item)[words.clone()])
                .for_each(|(word, more)| *word &= more);
        }
    }
}

/// The positions of a bitmap's bits.
#[inline(always)]
pub fn bits_of(bitmap: &[u64]) -> impl Iterator<Item = usize> {
    let bits = |(nth, &word): (usize, &u64)| set_bits(word).map(move |bit| 64 * nth + bit);
    bitmap.iter().enumerate().flat_map(bits)
}
