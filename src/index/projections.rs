//! A cursor's cache of bitmaps that cover only the lists of one item, the pivot.
//!
//! Millions of mined itemsets are made of a few thousand pairs of items. With the rarest item as
//! the pivot, such a query ANDs a block or two for each item in place of whole bitmaps.

use foldhash::HashMap;

use super::Wide;
use super::bitmaps::{Block, has_bit, push_bitmap, set_bit};
use crate::control::{Pace, Result};

/// The cache starts afresh when it has more blocks than this: 8 MB.
const MAX_BLOCKS: usize = 1 << 17;

#[derive(Default)]
pub struct Projections {
    pub blocks: Vec<Block>,
    /// For a pivot and an item, the bitmap whose bit `i` tells if the pivot's list `i` has the item.
    starts: HashMap<(u32, u32), u32>,
    /// Work that may go into new bitmaps. Each query earns a part of what it would cost without
    /// them, which bounds the loss when pairs never come again.
    credit: usize,
}

impl Projections {
    /// Finds or makes the bitmap of each item but the pivot, and lists them in `starts`.
    /// Returns false if that is not yet worth it to a query of this `cost`.
    #[inline(always)]
    pub fn prepare(
        &mut self,
        index: &Wide,
        pivot: u32,
        itemset: &[u32],
        cost: usize,
        starts: &mut Vec<u32>,
        pace: &mut Pace,
    ) -> Result<bool> {
        if self.blocks.len() > MAX_BLOCKS {
            *self = Self::default();
        }
        self.credit += cost.div_ceil(4);
        starts.clear();
        let positions = &index.positions[pivot as usize];
        for &item in itemset.iter().filter(|&&item| item != pivot) {
            if let Some(&start) = self.starts.get(&(pivot, item)) {
                starts.push(start);
                continue;
            }
            let Some(whole) = index.bitmap(item).filter(|_| self.credit >= positions.len()) else {
                return Ok(false);
            };
            self.credit -= positions.len();
            pace.advance(positions.len())?;
            starts.push(self.blocks.len() as u32);
            self.starts.insert((pivot, item), self.blocks.len() as u32);
            let bitmap = push_bitmap(&mut self.blocks, positions.len());
            for (bit, &position) in positions.iter().enumerate() {
                set_bit(bitmap, bit, has_bit(whole, position as usize));
            }
        }
        Ok(true)
    }
}
