//! Sorted results, and their first `top_k`.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Group, Outputs};
use crate::control::{Control, Result};
use crate::estimate::Size;
use crate::found::{Detail, Found};
use crate::plan::{Plan, least_work};
use crate::query::{Algorithm, Bounds, Kind, Query};
use crate::schedule::Schedule;
use crate::search::Direction;
use crate::sink::Output;
use crate::sink::shelves::{Layout, Shelves, stretches};
use crate::threads::{self, Loan};

/// Fewer items than this are sorted and written on one thread.
const SERIAL_ITEMS: usize = 1 << 17;

impl Group {
    pub(super) fn mine_sorted<O: Output>(
        &self,
        plan: Option<Plan>,
        algorithm: Algorithm,
        control: &Control,
        outputs: &mut Outputs<O>,
    ) -> Result<()> {
        let (layout, floor, mut shelves) =
            (Layout::new(&self.table), AtomicU64::new(0), Vec::new());
        // Shelves are smaller than the result, which must fit too: charge it as it is found.
        let (footprint, promised) = (outputs.last().footprint(), AtomicU64::new(0));
        let accept = |shelves: &mut Shelves, found: &mut Found| {
            let bytes = footprint.of(Size::of(found, 0)) as usize;
            promised.fetch_add(bytes as u64, Relaxed);
            control.charge(bytes)?;
            shelves.add(found)
        };
        let new = || Shelves::new(layout, control);
        self.search(plan, algorithm, &self.schedule(&floor, control), &mut shelves, &new, &accept)?;
        control.refund(promised.into_inner() as usize);
        self.write_sorted(shelves, usize::MAX, control, outputs)
    }

    /// Children are visited most frequent first, so the floor under the support rises early.
    pub(super) fn mine_top<O: Output>(
        &mut self,
        query: &Query,
        control: &Control,
        outputs: &mut Outputs<O>,
    ) -> Result<()> {
        let (k, kind) = (query.top_k.unwrap_or(usize::MAX), self.table.kind);
        if k == 0 {
            return Ok(());
        }
        let (layout, floor) = (Layout::new(&self.table), AtomicU64::new(self.first_floor(k)));
        let accept = |shelves: &mut Shelves, found: &mut Found| {
            if let Some((support, _)) = shelves.add_keeping(found, k)? {
                let least = match kind {
                    // A higher floor would change which itemsets are maximal.
                    Kind::Maximal => 0,
                    // Too many can tie, so they are left to `mine_ties`.
                    Kind::Frequent => support + 1,
                    _ => support,
                };
                floor.fetch_max(least, Relaxed);
            }
            Ok(())
        };
        // Only the prefix tree finds high supports early. It goes first, for as long as TripleEye
        // would take to start; after that, the floor it has reached makes for a sound plan.
        let (mut algorithm, mut patience) = (query.algorithm, u64::MAX);
        if algorithm == Algorithm::Auto && kind == Kind::Closed {
            (algorithm, patience) = (
                Algorithm::PrefixTree,
                least_work(&self.table, Direction::ByRows) as u64 + 1_000_000,
            );
        }
        loop {
            self.table.support.min = self.table.support.min.max(floor.load(Relaxed));
            let (plan, mut shelves) = (self.plan(algorithm, Detail::Items, control)?, Vec::new());
            let schedule = Schedule { patience, ..self.schedule(&floor, control) };
            if self.search(
                plan,
                algorithm,
                &schedule,
                &mut shelves,
                &|| Shelves::new(layout, control),
                &accept,
            )? {
                return match kind {
                    Kind::Frequent => {
                        self.mine_ties(shelves, floor.into_inner(), k, control, outputs)
                    }
                    _ => self.write_sorted(shelves, k, control, outputs),
                };
            }
            (algorithm, patience) = (query.algorithm, u64::MAX);
        }
    }

    /// Writes the first `k` frequent itemsets, of which `parts` has all that reach `floor`. Every
    /// subset of a long row can have the last support, so their search raises a floor on length.
    fn mine_ties<O: Output>(
        &mut self,
        parts: Vec<Shelves>,
        floor: u64,
        k: usize,
        control: &Control,
        outputs: &mut Outputs<O>,
    ) -> Result<()> {
        let Some(mut best) = Shelves::merge(parts)? else { return Ok(()) };
        let runs = best.sort(k, 1)?;
        let Some(last) = runs.last().filter(|last| last.support < floor) else {
            return self.write_sorted(vec![best], k, control, outputs);
        };
        let above = runs.iter().filter(|run| run.support > last.support);
        let ties = k - above.map(|run| run.records.len()).sum::<usize>();
        self.write_sorted(vec![best], k - ties, control, outputs)?;

        self.table.support = Bounds { min: last.support, max: last.support };
        self.table.length.min = last.length.into();
        let (no_floor, length_floor) = (AtomicU64::new(0), AtomicU64::new(0));
        let accept = |shelves: &mut Shelves, found: &mut Found| {
            let length = shelves.add_keeping(found, ties)?.map_or(0, |last| last.1);
            length_floor.fetch_max(length.into(), Relaxed);
            Ok(())
        };
        let (layout, mut shelves) = (Layout::new(&self.table), Vec::new());
        let plan = Plan::towards(&self.table, Direction::ByItems, Detail::Items, control)?;
        let schedule =
            Schedule { length_floor: Some(&length_floor), ..self.schedule(&no_floor, control) };
        schedule.run(
            plan.into_search(control),
            &mut shelves,
            &|| Shelves::new(layout, control),
            &accept,
        )?;
        self.write_sorted(shelves, ties, control, outputs)
    }

    /// Where nothing selects, items of `k` different supports give `k` itemsets.
    fn first_floor(&self, k: usize) -> u64 {
        let table = &self.table;
        let selects = table.length != Bounds::ANY || table.support.max < table.total_weight();
        if selects || table.kind == Kind::Maximal {
            return 0;
        }
        let mut supports = table.supports.clone();
        supports.sort_unstable_by(|a, b| b.cmp(a));
        supports.dedup();
        supports.get(k - 1).copied().unwrap_or(0)
    }

    /// Writes the first `most` itemsets of `parts`, in order.
    pub fn write_sorted<O: Output>(
        &self,
        parts: Vec<Shelves>,
        most: usize,
        control: &Control,
        outputs: &mut Outputs<O>,
    ) -> Result<()> {
        let Some(mut shelves) = Shelves::merge(parts)? else { return Ok(()) };
        let items = shelves.items();
        let loan = (items > SERIAL_ITEMS).then(|| Loan::try_for(control.threads())).flatten();
        let threads = loan.as_ref().map_or(1, |loan| loan.0);
        let runs = shelves.sort(most, threads)?;
        let write = |runs: &[_], output: &mut O| {
            let sizes = runs
                .iter()
                .map(|run: &crate::sink::shelves::Run| (run.records.len(), run.length as usize));
            output.expect(
                sizes.clone().map(|size| size.0).sum(),
                sizes.map(|size| size.0 * size.1).sum(),
            );
            shelves.replay(runs, |found| output.write(self.origin(control), found))
        };
        if threads == 1 {
            return write(&runs, outputs.last());
        }
        let stretches = stretches(runs, items.div_ceil(4 * threads));
        let new = outputs.new;
        let written = threads::map(threads, control, stretches.iter(), |runs| {
            let mut output = new();
            write(runs, &mut output).map(|()| output)
        })?;
        outputs.done.extend(written);
        Ok(())
    }
}
