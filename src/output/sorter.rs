//! Holds itemsets compactly until they can be put in order.

use super::buckets::Buckets;
use super::records::RecordLayout;
use super::replay::replay;
use super::runs::{self, Run};
use crate::model::batch::Batch;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;

/// The runs that are being sorted at one time may always have this many bytes of records.
const SORTED_AT_ONCE: usize = 16 << 20;

pub struct Sorter<'a>(Buckets<'a>);

impl<'a> Sorter<'a> {
    pub fn new(layout: RecordLayout, control: &'a Control) -> Self {
        Self(Buckets::new(layout, control))
    }

    pub fn itemsets(&self) -> usize {
        self.0.len
    }

    /// What the records take.
    pub fn bytes(&self) -> usize {
        self.0.slabs.iter().map(Vec::len).sum()
    }

    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        self.0.add(batch)
    }

    /// Adds itemsets, each with its support.
    pub fn add_all<'b>(&mut self, itemsets: impl Iterator<Item = (&'b [u32], u64)>) -> Result<()> {
        let mut batch = Batch::new(self.0.layout.is_masked());
        for (itemset, support) in itemsets {
            batch.push(itemset, support);
            if batch.is_full() {
                self.0.control().check()?;
                self.add(&batch)?;
                batch.clear();
            }
        }
        self.add(&batch)
    }

    /// Adds a batch, and now and then keeps only the best `k`, as [`Self::keep_best`] does.
    pub fn add_keeping(&mut self, batch: &Batch, k: usize) -> Result<Option<(u64, u32)>> {
        self.add(batch)?;
        (self.0.len > k.saturating_add(k / 2)).then(|| self.keep_best(k)).transpose()
    }

    pub fn merge(parts: Vec<Self>) -> Result<Option<Self>> {
        let mut parts = parts.into_iter().filter(|part| part.0.len > 0);
        let Some(mut all) = parts.next() else { return Ok(None) };
        for part in parts {
            all.0.control().check()?;
            all.0.absorb(part.0);
        }
        Ok(Some(all))
    }

    /// The runs of the first `most` itemsets, in the result's order. Each is put in order only as
    /// it is replayed. After this, the sorter is only for replaying.
    pub fn sort(&mut self, most: usize, workers: &Workers) -> Result<Vec<Run>> {
        let most_bytes = (self.bytes() / 4).max(SORTED_AT_ONCE) / workers.count();
        runs::cut(&mut self.0, most, most_bytes, workers)
    }

    /// Gives the itemsets of `runs` to `write`, in order and in batches.
    pub fn replay(
        &self,
        runs: &[Run],
        mut write: impl FnMut(&mut Batch) -> Result<()>,
    ) -> Result<()> {
        replay(&self.0, runs, &mut write)
    }

    /// Gives back the memory of runs that will not be replayed again.
    pub fn release(&mut self, runs: &[Run]) {
        runs.iter().for_each(|run| self.0.release(run.blocks.clone()));
    }

    /// Drops all but the first `k` itemsets, of which there must be as many; returns the support
    /// and the length of the last.
    pub fn keep_best(&mut self, k: usize) -> Result<(u64, u32)> {
        let mut last = (0, 0);
        self.rebuild(k, |kept, batch| {
            last =
                batch.supports.last().copied().zip(batch.lengths.last().copied()).unwrap_or(last);
            kept.add(batch)
        })?;
        Ok(last)
    }

    pub fn keep_above(&mut self, support: u64) -> Result<()> {
        let mut above = 0;
        self.rebuild(usize::MAX, |kept, batch| {
            above += batch.supports.partition_point(|&own| own > support);
            kept.add(batch)
        })?;
        self.rebuild(above, Self::add)
    }

    /// Starts anew, with what `add` makes of the first `most` itemsets.
    fn rebuild(
        &mut self,
        most: usize,
        mut add: impl FnMut(&mut Self, &Batch) -> Result<()>,
    ) -> Result<()> {
        let control = self.0.control();
        let mut old = std::mem::replace(self, Self::new(self.0.layout, control));
        let runs = old.sort(most, &Workers::for_work(0, control))?;
        old.replay(&runs, |batch| add(self, batch))
    }
}

#[cfg(test)]
mod tests;
