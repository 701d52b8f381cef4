//! Itemsets and their supports, in flat arrays.

use std::ops::Range;

use super::batch::Batch;
use super::lists::Lists;
use crate::runtime::buffer::{self, reserve};
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// Fewer than 2^32 itemsets, each ascending.
#[derive(Clone, Default)]
pub struct Itemsets {
    pub sets: Lists,
    pub supports: Vec<u64>,
}

impl Itemsets {
    /// The 32-bit words that so many `itemsets` take, with so many `items` in all.
    pub fn words(itemsets: usize, items: usize) -> usize {
        4 * itemsets + items
    }

    pub fn len(&self) -> usize {
        self.supports.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u32], u64)> {
        self.sets.iter().zip(self.supports.iter().copied())
    }

    fn make_room(&mut self, itemsets: usize, items: usize, control: &Control) -> Result<()> {
        if self.len() + itemsets >= u32::MAX as usize {
            return Err(control.too_large(None));
        }
        reserve(&mut self.sets.values, items, control)?;
        reserve(&mut self.sets.offsets, itemsets, control)?;
        reserve(&mut self.supports, itemsets, control)
    }

    pub fn push(&mut self, itemset: &[u32], support: u64, control: &Control) -> Result<()> {
        self.make_room(1, itemset.len(), control)?;
        self.sets.push(itemset.iter().copied());
        self.supports.push(support);
        Ok(())
    }

    /// The batch's items must be spelled out.
    pub fn add(&mut self, batch: &Batch, control: &Control) -> Result<()> {
        self.make_room(batch.lengths.len(), batch.codes.len(), control)?;
        let mut end = self.sets.values.len();
        self.sets.offsets.extend(batch.lengths.iter().map(|&length| {
            end += length as usize;
            end
        }));
        self.sets.values.extend_from_slice(&batch.codes);
        self.supports.extend_from_slice(&batch.supports);
        Ok(())
    }

    pub fn absorb(&mut self, other: Itemsets, control: &Control) -> Result<()> {
        if self.len() == 0 {
            *self = other;
            return Ok(());
        }
        control.check()?;
        self.make_room(other.len(), other.sets.values.len(), control)?;
        let before = self.sets.values.len();
        self.sets.offsets.extend(other.sets.offsets[1..].iter().map(|end| before + end));
        self.sets.values.extend_from_slice(&other.sets.values);
        self.supports.extend_from_slice(&other.supports);
        Ok(())
    }

    /// Those at these positions.
    pub fn select(&self, positions: &[u32], control: &Control) -> Result<Self> {
        let supports =
            buffer::collected(positions.iter().map(|&at| self.supports[at as usize]), control)?;
        Ok(Self { sets: self.sets.select(positions, control)?, supports })
    }

    /// Keeps the itemsets that pass, given each one's position, items and support.
    pub fn retain(
        &mut self,
        passes: impl Fn(usize, &[u32], u64) -> bool,
        control: &Control,
    ) -> Result<()> {
        let Lists { offsets, values } = &mut self.sets;
        let (mut kept, mut start, mut filled, mut pace) = (0, 0, 0, control.pace());
        for at in 0..self.supports.len() {
            let span = std::mem::replace(&mut start, offsets[at + 1])..start;
            pace.advance(span.len())?;
            if passes(at, &values[span.clone()], self.supports[at]) {
                if filled < span.start {
                    values.copy_within(span.clone(), filled);
                }
                filled += span.len();
                (offsets[kept + 1], self.supports[kept]) = (filled, self.supports[at]);
                kept += 1;
            }
        }
        offsets.truncate(kept + 1);
        values.truncate(filled);
        self.supports.truncate(kept);
        Ok(())
    }

    /// Gives some of them to `write`, in batches that are like the empty `batch`.
    pub fn replay(
        &self,
        range: Range<usize>,
        mut batch: Batch,
        mut write: impl FnMut(&mut Batch) -> Result<()>,
    ) -> Result<()> {
        for at in range {
            batch.push(&self.sets[at], self.supports[at]);
            if batch.is_full() {
                write(&mut batch)?;
                batch.clear();
            }
        }
        write(&mut batch)
    }
}
