//! A request and its groups. Small groups go to the threads in batches, and a large one spreads by
//! itself.

use std::ops::Range;
use std::sync::Arc;

use super::group::Group;
use super::sinks::Sinks;
use super::start::Start;
use super::tall::search::Tall;
use super::{generators, sorted, tall, top};
use crate::model::batch::{Batch, Detail};
use crate::model::dataset::Dataset;
use crate::model::kind::Kind;
use crate::model::lists::Lists;
use crate::model::query::Query;
use crate::model::source::RowSource;
use crate::output::columns::Schema;
use crate::output::sink::Sink;
use crate::reduce::ranking::TallRows;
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
        let mut sinks = Sinks::new(new);
        if self.run_tall(control, &mut sinks)? {
            return sinks.finish();
        }
        self.load(control)?;
        if let Some(groups) = &self.groups {
            return self.run_groups(0..groups.len(), control, new);
        }
        let group = Group::new(self.data, &self.query, self.row_ids, None, control)?;
        mine(group, &self.query, control, &mut sinks)?;
        sinks.finish()
    }

    /// The job's rows, if they are a tall table for this `query`.
    pub(crate) fn tall<'a>(
        &'a self,
        query: &Query,
        control: &'a Control,
    ) -> Result<Option<Tall<'a>>> {
        let source = self.source.as_deref().unwrap_or(&self.data.rows);
        let rows =
            TallRows { source, items: self.data.items, weights: self.data.weights.as_deref() };
        if self.groups.is_some() { Ok(None) } else { Tall::new(rows, query, control) }
    }

    /// Returns false, with nothing written, if the usual search does better.
    fn run_tall<S: Sink>(&self, control: &Control, sinks: &mut Sinks<S>) -> Result<bool> {
        let (query, kind) = (&self.query, self.query.kind);
        // The closures of generators need the rows, and only closed itemsets can be sampled for `top_k`.
        if kind.drops_perfect()
            || query
                .top_k
                .is_some_and(|k| k == 0 || !kind.is_symmetric() || S::DETAIL != Detail::Items)
        {
            return Ok(false);
        }
        let Some(tall) = self.tall(query, control)? else { return Ok(false) };
        let group = |table| {
            let (weights, items) = (&self.data.weights, self.data.items);
            let data = || {
                Ok(Dataset {
                    rows: tall.rows.source.load(control)?,
                    items,
                    weights: weights.clone(),
                })
            };
            Group::of_table(table, self.row_ids.then(data).transpose()?, None, control)
        };
        if let Some(k) = query.top_k {
            return tall::top::mine(&tall, query, k, group, control, sinks);
        }
        let Some((table, start)) = tall.start(query, S::DETAIL)? else { return Ok(false) };
        finish(group(table)?, start, query, control, sinks).map(|()| true)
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
    finish(group, start, query, control, sinks)
}

/// Runs a search that has started, and writes all that it finds.
fn finish<S: Sink>(
    mut group: Group,
    start: Start,
    query: &Query,
    control: &Control,
    sinks: &mut Sinks<S>,
) -> Result<()> {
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
