//! Itemsets that are held while an answer is worked out from them.

use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::schedule::Schedule;
use crate::model::batch::{Batch, Detail};
use crate::model::itemsets::Itemsets;
use crate::model::query::Algorithm;
use crate::output::records::RecordLayout;
use crate::output::sorter::Sorter;
use crate::plan::choice::Plan;
use crate::reduce::table::Table;
use crate::runtime::control::{Charge, Control};
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;

/// Itemsets that are charged to the budget for as long as they are held.
pub struct Family<'a> {
    itemsets: Itemsets,
    /// How many itemsets the search that made it has added to the job's progress.
    pub counted: u64,
    charge: Charge<'a>,
}

impl Deref for Family<'_> {
    type Target = Itemsets;

    fn deref(&self) -> &Itemsets {
        &self.itemsets
    }
}

impl<'a> Family<'a> {
    pub fn new(control: &'a Control) -> Self {
        Self { itemsets: Itemsets::default(), counted: 0, charge: Charge::new(control) }
    }

    pub fn holding(itemsets: Itemsets, control: &'a Control) -> Result<Self> {
        let mut family = Self { itemsets, ..Self::new(control) };
        family.recharge().map(|()| family)
    }

    fn recharge(&mut self) -> Result<()> {
        self.charge.reset(4 * Itemsets::words(self.len(), self.sets.values.len()))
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
        Self::gather_from(plan, schedule, control, review)
    }

    /// The same for a search that has been planned.
    pub fn gather_from<'b>(
        plan: Plan<'b>,
        schedule: &Schedule<'b>,
        control: &'a Control,
        review: impl Fn(&mut Self) -> Result<()> + Sync,
    ) -> Result<Option<Self>> {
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
        parts.sort_by_key(|part| part.len());
        let mut all = parts.pop().unwrap_or_else(|| Self::new(control));
        parts.into_iter().try_for_each(|part| all.absorb(part))?;
        all.counted = seen.into_inner();
        Ok(Some(all))
    }

    pub fn set_support(&mut self, at: usize, support: u64) {
        self.itemsets.supports[at] = support;
    }

    pub fn push(&mut self, itemset: &[u32], support: u64) -> Result<()> {
        self.charge.add(4 * Itemsets::words(1, itemset.len()))?;
        self.itemsets.push(itemset, support, self.charge.control)
    }

    fn add(&mut self, batch: &mut Batch) -> Result<()> {
        batch.spell_out();
        self.charge.add(4 * Itemsets::words(batch.lengths.len(), batch.codes.len()))?;
        self.itemsets.add(batch, self.charge.control)
    }

    pub fn absorb(&mut self, other: Family) -> Result<()> {
        self.charge.absorb(other.charge);
        self.itemsets.absorb(other.itemsets, self.charge.control)
    }

    /// As [`Itemsets::retain`].
    pub fn retain(&mut self, passes: impl Fn(usize, &[u32], u64) -> bool) -> Result<()> {
        self.itemsets.retain(passes, self.charge.control)?;
        self.recharge()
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
