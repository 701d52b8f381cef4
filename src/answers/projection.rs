//! Which lists contain each itemset of a family that is known beforehand?
//!
//! Itemsets are taken by their rarest item, the pivot, with bitmaps that cover only the pivot's
//! lists. Most of those are a word or two long.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::control::{Control, Pace, Result};
use crate::lists::Lists;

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
            (Lists::with_capacity(itemsets.len(), itemsets.len()), control.pace());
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

/// Bitmaps over the lists of one pivot.
pub struct Projection {
    /// For each item, the number of its bitmap. Those that have none share the first.
    numbers: Vec<u32>,
    admitted: Vec<u32>,
    pub words: usize,
    bitmaps: Vec<u64>,
}

impl Projection {
    pub fn new(items: usize) -> Self {
        Self { numbers: vec![0; items], admitted: Vec::new(), words: 0, bitmaps: Vec::new() }
    }

    /// Starts on a pivot of so many `lists`.
    pub fn reset(&mut self, lists: usize) {
        self.admitted.drain(..).for_each(|item| self.numbers[item as usize] = 0);
        self.words = lists.div_ceil(64);
    }

    /// Has these items get bitmaps of their own.
    #[inline(always)]
    pub fn admit(&mut self, items: &[u32]) {
        for &item in items {
            if !self.is_admitted(item) {
                self.admitted.push(item);
                self.numbers[item as usize] = self.admitted.len() as u32;
            }
        }
    }

    #[inline(always)]
    pub fn is_admitted(&self, item: u32) -> bool {
        self.numbers[item as usize] != 0
    }

    /// Bit `i` stands for the `i`th of `lists`.
    pub fn fill<'a>(
        &mut self,
        lists: impl Iterator<Item = &'a [u32]>,
        pace: &mut Pace,
    ) -> Result<()> {
        self.bitmaps.clear();
        self.bitmaps.resize((self.admitted.len() + 1) * self.words, 0);
        let (bitmaps, numbers) = (&mut self.bitmaps[..], &self.numbers[..]);
        for (bit, list) in lists.enumerate() {
            pace.advance(list.len())?;
            for &item in list {
                bitmaps[numbers[item as usize] as usize * self.words + bit / 64] |= 1 << (bit % 64);
            }
        }
        Ok(())
    }

    /// For an item that was not admitted, this has more bits than its own.
    #[inline(always)]
    pub fn bitmap(&self, item: u32) -> &[u64] {
        &self.bitmaps[self.numbers[item as usize] as usize * self.words..][..self.words]
    }

    /// Some `words` of the bitmap of an itemset, whose items were all admitted.
    #[inline(always)]
    pub fn intersect(&self, itemset: &[u32], words: Range<usize>, common: &mut Vec<u64>) {
        common.clear();
        common.resize(words.len(), u64::MAX);
        for &item in itemset {
            let bitmap = &self.bitmap(item)[words.clone()];
            common.iter_mut().zip(bitmap).for_each(|(word, more)| *word &= more);
        }
    }
}

/// The positions of a bitmap's bits.
#[inline(always)]
pub fn bits_of(bitmap: &[u64]) -> impl Iterator<Item = usize> {
    let bits =
        |(nth, &word): (usize, &u64)| crate::simd::set_bits(word).map(move |bit| 64 * nth + bit);
    bitmap.iter().enumerate().flat_map(bits)
}
