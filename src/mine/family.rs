//! Itemsets that are held while an answer is worked out from them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::schedule::Schedule;
use crate::model::batch::{Batch, Detail};
use crate::model::lists::Lists;
use crate::model::query::Algorithm;
use crate::output::records::RecordLayout;
use crate::output::sorter::Sorter;
use crate::plan::choice::Plan;
use crate::reduce::table::Table;
use crate::runtime::buffer::reserve_addresses as reserve;
use crate::runtime::control::{Charge, Control};
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;

/// Fewer than 2^32 itemsets, each ascending, and their supports.
pub struct Family<'a> {
    pub sets: Lists,
    pub supports: Vec<u64>,
    /// How many itemsets the search that made it has added to the job's progress.
    pub counted: u64,
    charge: Charge<'a>,
}

impl<'a> Family<'a> {
    pub fn new(control: &'a Control) -> Self {
        Self {
            sets: Lists::default(),
            supports: Vec::new(),
            counted: 0,
            charge: Charge::new(control),
        }
    }

    /// All that a search of `table` finds, which counts as `share` of the job.
    pub fn of(table: &Table, share: f64, control: &'a Control) -> Result<Self> {
        let all = Self::gather(&Schedule::new(table, share, control), control, |_| Ok(()))?;
        Ok(all.expect("there is no limit on work"))
    }

    /// All that a search finds, or `None` if it reaches its limit on work. Each thread shows its part to
    /// `review` whenever that has grown.
    pub fn gather(
        schedule: &Schedule,
        control: &'a Control,
        review: impl Fn(&mut Self) -> Result<()> + Sync,
    ) -> Result<Option<Self>> {
        let plan = Plan::new(schedule.table, Algorithm::Auto, Detail::Items, schedule.control)?;
        let (mut parts, seen) = (Vec::new(), AtomicU64::new(0));
        let accept = |part: &mut Self, batch: &mut Batch| {
            seen.fetch_add(batch.count, Relaxed);
            part.add(batch)?;
            review(part)
        };
        let whole =
            schedule.run(plan.into_search(), &mut parts, &|| Self::new(control), &accept)?;
        if !whole {
            return Ok(None);
        }
        parts.sort_by_key(Self::len);
        let mut all = parts.pop().unwrap_or_else(|| Self::new(control));
        parts.into_iter().try_for_each(|part| all.absorb(&part))?;
        all.counted = seen.into_inner();
        Ok(Some(all))
    }

    pub fn len(&self) -> usize {
        self.supports.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u32], u64)> {
        self.sets.iter().zip(self.supports.iter().copied())
    }

    fn make_room(&mut self, itemsets: usize, items: usize) -> Result<()> {
        let control = self.charge.control;
        if self.len() + itemsets >= u32::MAX as usize {
            return Err(control.too_large(None));
        }
        self.charge.add(16 * itemsets + 4 * items)?;
        reserve(&mut self.sets.values, items, control)?;
        reserve(&mut self.sets.offsets, itemsets, control)?;
        reserve(&mut self.supports, itemsets, control)
    }

    pub fn push(&mut self, itemset: &[u32], support: u64) -> Result<()> {
        self.make_room(1, itemset.len())?;
        self.sets.push(itemset.iter().copied());
        self.supports.push(support);
        Ok(())
    }

    fn add(&mut self, batch: &mut Batch) -> Result<()> {
        batch.spell_out();
        self.make_room(batch.lengths.len(), batch.codes.len())?;
        let mut end = self.sets.values.len();
        self.sets.offsets.extend(batch.lengths.iter().map(|&length| {
            end += length as usize;
            end
        }));
        self.sets.values.extend_from_slice(&batch.codes);
        self.supports.extend_from_slice(&batch.supports);
        Ok(())
    }

    pub fn absorb(&mut self, other: &Family) -> Result<()> {
        let mut pace = self.charge.control.pace();
        other.iter().try_for_each(|(itemset, support)| {
            pace.advance(itemset.len())?;
            self.push(itemset, support)
        })
    }

    /// Keeps the itemsets that pass, given each one's position, items and support.
    pub fn retain(&mut self, passes: impl Fn(usize, &[u32], u64) -> bool) -> Result<()> {
        let (control, Lists { offsets, values }) = (self.charge.control, &mut self.sets);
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
        self.charge.reset(16 * kept + 4 * filled)
    }

    /// The first `most` of these itemsets of `table`, in the order of a result.
    pub fn sorted(self, table: &Table, most: usize, workers: &Workers) -> Result<Self> {
        let control = self.charge.control;
        let mut sorter = Sorter::new(RecordLayout::new(table), control);
        sorter.add_all(self.iter())?;
        drop(self);
        let (runs, mut sorted) = (sorter.sort(most, workers)?, Self::new(control));
        sorter.replay(&runs, |batch| sorted.add(batch))?;
        Ok(sorted)
    }
}
