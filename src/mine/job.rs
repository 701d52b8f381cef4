//! A request and its groups. Small groups go to the threads in batches, and a large one spreads by
//! itself.

use std::ops::Range;
use std::sync::Arc;

use super::group::{Group, Start};
use super::sinks::Sinks;
use super::{generators, sorted, top};
use crate::model::batch::{Batch, Detail};
use crate::model::dataset::Dataset;
use crate::model::kind::Kind;
use crate::model::lists::Lists;
use crate::model::query::Query;
use crate::model::source::RowSource;
use crate::output::columns::Schema;
use crate::output::sink::Sink;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::threads;

#[derive(Clone, Default)]
pub struct Job {
    pub data: Dataset,
    /// The rows of `data`, if they have not been loaded into it.
    pub source: Option<Arc<dyn RowSource>>,
    /// Each group's rows, ascending. Without groups, all rows are mined together.
    pub groups: Option<Lists>,
    pub query: Query,
    pub row_ids: bool,
}

impl Job {
    pub fn schema(&self) -> Schema {
        let extras = if self.query.kind == Kind::Generators { generators::EXTRAS } else { &[] };
        Schema { extras, row_ids: self.row_ids, grouped: self.groups.is_some() }
    }

    /// Brings the rows into `data`. `run` and `mine_rules` do so themselves, if they need to.
    pub fn load(&mut self, control: &Control) -> Result<()> {
        if let Some(source) = self.source.take() {
            self.data.rows = source.load(control)?;
        }
        Ok(())
    }

    /// Writes the result to sinks that `new` makes; returns them in its order.
    pub fn run<S: Sink>(
        mut self,
        control: &Control,
        new: &(dyn Fn() -> S + Sync),
    ) -> Result<Vec<S>> {
        self.load(control)?;
        if let Some(groups) = &self.groups {
            return self.run_groups(0..groups.len(), control, new);
        }
        let mut sinks = Sinks::new(new);
        let group = Group::new(self.data, &self.query, self.row_ids, None, control)?;
        mine(group, &self.query, control, &mut sinks)?;
        sinks.finish()
    }

    pub(crate) fn run_groups<S: Sink>(
        &self,
        numbers: Range<usize>,
        control: &Control,
        new: &(dyn Fn() -> S + Sync),
    ) -> Result<Vec<S>> {
        let batches = self.in_batches(numbers, control, |batch| {
            let (mut sinks, mut scratch) = (Sinks::new(new), Vec::new());
            for number in batch {
                mine(self.group(number, &mut scratch, control)?, &self.query, control, &mut sinks)?;
                sinks.settle()?;
                control.check()?;
            }
            sinks.finish()
        })?;
        Ok(batches.into_iter().flatten().collect())
    }

    pub(crate) fn group_count(&self) -> usize {
        self.groups.as_ref().map_or(1, |groups| groups.len())
    }

    /// The share of the rows that a group has.
    pub(crate) fn share(&self, number: usize) -> f64 {
        let share = |groups: &Lists| groups.span(number).len() as f64 / groups.values.len() as f64;
        self.groups.as_ref().map_or(1.0, share)
    }

    /// One group's table, with the codes of the whole data. `scratch` is reused between calls.
    pub(crate) fn group(
        &self,
        number: usize,
        scratch: &mut Vec<u32>,
        control: &Control,
    ) -> Result<Group> {
        let Some(groups) = &self.groups else {
            return Group::new(
                self.data.copied(control)?,
                &self.query,
                self.row_ids,
                None,
                control,
            );
        };
        let subset = self.data.subset(&groups[number], scratch, control)?;
        let containing = self.query.containing.iter().map(|&code| subset.own_code(code)).collect();
        let query = Query { containing, ..self.query };
        let mut group =
            Group::new(subset.data, &query, self.row_ids, Some(&groups[number]), control)?;
        group.table.codes.iter_mut().for_each(|code| *code = subset.codes[*code as usize]);
        (group.number, group.share) = (number as u32, self.share(number));
        Ok(group)
    }

    /// Applies `work` to batches of these groups, side by side, and keeps their order.
    pub(crate) fn in_batches<T: Send>(
        &self,
        numbers: Range<usize>,
        control: &Control,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let threads = if self.data.rows.values.len() < 10_000 { 1 } else { control.threads() };
        let batch = numbers.len().div_ceil(if threads == 1 { 1 } else { 16 * threads }).max(1);
        threads::map(threads, control, threads::ranges(numbers, batch), work)
    }
}

fn mine<S: Sink>(
    mut group: Group,
    query: &Query,
    control: &Control,
    sinks: &mut Sinks<S>,
) -> Result<()> {
    if let Some(focus) = group.focus {
        return generators::mine(&group, focus, query, control, sinks);
    }
    if let (Detail::Items, Some(k)) = (S::DETAIL, query.top_k) {
        return top::mine(&mut group, k, query.algorithm, control, sinks);
    }
    let start = group.start(query.algorithm, S::DETAIL, control)?;
    if let Start::Tuned(plan) = &start {
        group.refuse_hopeless(plan, sinks.last().footprint(), control)?;
        // The root has its own copy of the rows.
        group.table.matrix.holders = Lists::default();
    }
    if S::DETAIL == Detail::Items && query.sort {
        return sorted::mine(&group, start, control, sinks);
    }
    let accept = |sink: &mut S, batch: &mut Batch| sink.write(group.origin(control), batch);
    start.run(&group.schedule(control), &mut sinks.all, &sinks.new, &accept).map(drop)
}
