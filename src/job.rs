//! A whole request, from encoded rows to outputs: reduce, plan, search, and put in order.

mod groups;
mod ordered;
mod outlook;
#[cfg(test)]
mod tests;
mod top;

use std::sync::atomic::AtomicU64;

pub use self::outlook::Outlook;
use crate::answers::Focus;
use crate::control::{Control, Progress, Result};
use crate::estimate::{Effort, Sampler};
use crate::found::{Detail, Found};
use crate::lists::Lists;
use crate::plan::Plan;
use crate::query::{Algorithm, Kind, Query};
use crate::row_ids::RowFinder;
use crate::schedule::Schedule;
use crate::sink::{Footprint, Origin, Output};
use crate::table::{Dataset, Table};
use crate::textbook;

#[derive(Clone, Default)]
pub struct Job {
    pub data: Dataset,
    /// Each group's rows, ascending. Without groups, all rows are mined together.
    pub groups: Option<Lists>,
    pub query: Query,
    pub row_ids: bool,
}

/// The outputs of a job, in the order of its result.
pub struct Outputs<'a, O> {
    pub done: Vec<O>,
    pub new: &'a (dyn Fn() -> O + Sync),
    flushed: usize,
}

impl<'a, O: Output> Outputs<'a, O> {
    pub fn new(new: &'a (dyn Fn() -> O + Sync)) -> Self {
        Self { done: Vec::new(), new, flushed: 0 }
    }

    /// Flushes all but the last, which goes on to serve the next search.
    pub fn settle(&mut self) -> Result<()> {
        let finished = self.flushed..self.done.len().saturating_sub(1);
        self.flushed = finished.end;
        self.done[finished].iter_mut().try_for_each(O::flush)
    }

    pub fn finish(mut self) -> Result<Vec<O>> {
        self.done[self.flushed..].iter_mut().try_for_each(O::flush)?;
        Ok(self.done)
    }

    pub fn last(&mut self) -> &mut O {
        if self.done.is_empty() {
            self.done.push((self.new)());
        }
        self.done.last_mut().expect("pushed above")
    }
}

impl Job {
    pub fn run<O: Output>(
        mut self,
        control: &Control,
        new: &(dyn Fn() -> O + Sync),
    ) -> Result<Vec<O>> {
        if let Some(groups) = &self.groups {
            return self.run_groups(0..groups.len(), control, new);
        }
        let mut outputs = Outputs::new(new);
        let data = std::mem::take(&mut self.data);
        Group::new(data, &self.query, self.row_ids, None, control)?.mine(
            &self.query,
            control,
            &mut outputs,
        )?;
        outputs.finish()
    }
}

/// One group's table, or that of all the data.
pub struct Group {
    pub number: u32,
    /// The share of the job that it is.
    pub share: f64,
    pub table: Table,
    rows: Option<RowFinder>,
    /// Generators are judged on all rows, whatever selects them.
    focus: Option<Focus>,
}

impl Group {
    /// `positions` says where the rows are in the whole data, if they are only a part of it.
    pub fn new(
        mut data: Dataset,
        query: &Query,
        row_ids: bool,
        positions: Option<&[u32]>,
        control: &Control,
    ) -> Result<Self> {
        let kept = row_ids.then(|| data.clone());
        let focused =
            (query.kind == Kind::Generators).then(|| Focus::new(&mut data, query, control));
        let (focus, subsets) = focused.transpose()?.unzip();
        let table = Table::new(data, subsets.as_ref().unwrap_or(query), control)?;
        let position = |row: usize| positions.map_or(row as u32, |positions| positions[row]);
        let rows = kept.map(|data| RowFinder::new(&data, &table, position, control)).transpose()?;
        Ok(Self { number: 0, share: 1.0, table, rows, focus })
    }

    pub fn origin<'a>(&'a self, control: &'a Control) -> Origin<'a> {
        Origin { group: self.number, codes: &self.table.codes, rows: self.rows.as_ref(), control }
    }

    pub fn schedule<'a>(&'a self, floor: &'a AtomicU64, control: &'a Control) -> Schedule<'a> {
        let (table, share) = (&self.table, self.share);
        Schedule { table, control, share, floor, length_floor: None, patience: u64::MAX }
    }

    pub fn mine<O: Output>(
        mut self,
        query: &Query,
        control: &Control,
        outputs: &mut Outputs<O>,
    ) -> Result<()> {
        if let Some(focus) = self.focus {
            return self.mine_generators(focus, query, control, outputs);
        }
        if let (Detail::Items, Some(k)) = (O::DETAIL, query.top_k) {
            return self.mine_top(k, query.algorithm, control, outputs);
        }
        let plan = self.plan(query.algorithm, O::DETAIL, control)?;
        if let Some(plan) = &plan {
            self.refuse_hopeless(plan, outputs.last(), control)?;
            // The root has its own copy of the rows.
            self.table.by_items.holders = Lists::default();
        }
        if O::DETAIL == Detail::Items && query.sort {
            return self.mine_sorted(plan, query.algorithm, control, outputs);
        }
        let (origin, floor) = (self.origin(control), AtomicU64::new(0));
        let accept = |output: &mut O, found: &mut Found| output.write(origin, found);
        let schedule = self.schedule(&floor, control);
        self.search(plan, query.algorithm, &schedule, &mut outputs.done, &outputs.new, &accept)
            .map(drop)
    }

    /// The textbook miners have no plan.
    fn plan<'a>(
        &self,
        algorithm: Algorithm,
        detail: Detail,
        control: &'a Control,
    ) -> Result<Option<Plan<'a>>> {
        (!algorithm.is_textbook())
            .then(|| Plan::new(&self.table, algorithm, detail, control))
            .transpose()
    }

    /// Returns whether the search ended within the schedule's patience.
    fn search<'a, Sink: Send>(
        &self,
        plan: Option<Plan<'a>>,
        algorithm: Algorithm,
        schedule: &Schedule<'a>,
        sinks: &mut Vec<Sink>,
        new_sink: &(impl Fn() -> Sink + Sync),
        accept: &(impl Fn(&mut Sink, &mut Found) -> Result<()> + Sync),
    ) -> Result<bool> {
        if let Some(plan) = plan {
            return schedule.run(plan.into_search(schedule.control), sinks, new_sink, accept);
        }
        let mut sink = sinks.pop().unwrap_or_else(new_sink);
        textbook::mine_table(&self.table, algorithm, schedule.control, |found| {
            schedule.control.advance(Progress { itemsets: found.count, share: 0.0 });
            accept(&mut sink, found)
        })?;
        sinks.push(sink);
        Ok(true)
    }

    /// Refuses a result that is beyond doubt too large. An unbiased estimate passes ten times the
    /// truth at most once in ten, so six in a row do so at most once in a million.
    fn refuse_hopeless<O: Output>(&self, plan: &Plan, output: &O, control: &Control) -> Result<()> {
        // However small the table, a long row has too many subsets.
        let has_long_row = || self.table.by_items.holders.iter().any(|row| row.len() > 24);
        if output.footprint() == Footprint::default()
            || plan.root.is_none()
            || !(plan.may_be_long(&self.table)
                || self.table.kind == Kind::Frequent && has_long_row())
        {
            return Ok(());
        }
        let mut sampler = Sampler::new(&self.table, plan.direction(), Detail::Sizes, control);
        let mut least = f64::INFINITY;
        for seed in 1..=6 {
            let size = plan.sample(&mut sampler, Effort { draws: 1, seed, enough: 1e14 })?;
            if control.budget().allows((output.footprint().of(size) / 10.0) as usize) {
                return Ok(());
            }
            least = least.min(size.itemsets);
        }
        Err(control.too_large(Some(least)))
    }
}
