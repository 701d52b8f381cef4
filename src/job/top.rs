//! The first `top_k` of a sorted result, found under a floor on support that rises as they come.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Group, Outputs};
use crate::control::{Control, Result};
use crate::found::{Detail, Found};
use crate::plan::{Plan, least_work};
use crate::query::{Algorithm, Bounds, Kind};
use crate::schedule::Schedule;
use crate::search::Direction;
use crate::sink::Output;
use crate::sink::shelves::{Layout, Shelves};

/// Each guess at the floor is this many times the next.
const RUNG: u64 = 4;
/// A table with no more entries than this is searched once, with no guesses.
const SMALL_TABLE: usize = 1000;

impl Group {
    pub(super) fn mine_top<O: Output>(
        &mut self,
        k: usize,
        algorithm: Algorithm,
        control: &Control,
        outputs: &mut Outputs<O>,
    ) -> Result<()> {
        if k == 0 {
            return Ok(());
        }
        let (mut floors, mut best) = (self.floors(k), Vec::new());
        self.share /= floors.len() as f64;
        let floor = AtomicU64::new(0);
        while best.iter().map(Shelves::itemsets).sum::<usize>() < k
            && let Some(guess) = floors.pop()
        {
            floor.store(guess, Relaxed);
            best.clear();
            best = self.best_above(&floor, k, algorithm, control)?;
        }
        match self.table.kind {
            Kind::Frequent => self.mine_ties(best, floor.into_inner(), k, control, outputs),
            _ => self.write_sorted(best, k, control, outputs),
        }
    }

    /// A floor that is sure to be low enough, then ever higher guesses. One that is too high fails
    /// quickly, whereas a search from too low a floor wades through rare itemsets before it rises.
    fn floors(&self, k: usize) -> Vec<u64> {
        let table = &self.table;
        if table.kind == Kind::Maximal {
            return vec![table.support.min];
        }
        let mut supports = table.supports.clone();
        supports.sort_unstable_by(|a, b| b.cmp(a));
        supports.dedup();
        // Where nothing selects, items of `k` different supports give `k` itemsets.
        let selects = table.length != Bounds::ANY || table.support.max < table.total_weight();
        let sure = supports.get(k - 1).filter(|_| !selects).map_or(0, |&support| support);
        let mut floors = vec![sure.max(table.support.min)];
        if table.entries() > SMALL_TABLE {
            let top = supports[0].min(table.support.max);
            let guesses = std::iter::successors(Some(top / RUNG), |guess| Some(guess / RUNG));
            // Large weights would make for many guesses that all find the same.
            let most = table.by_items.holders.len().ilog(RUNG as usize) as usize;
            let lowest = floors[0];
            floors.extend(guesses.take_while(|&guess| guess > lowest).take(most));
            floors[1..].reverse();
        }
        floors
    }

    /// The best `k` or more of the itemsets that reach `floor`, or else all of them.
    fn best_above<'a>(
        &mut self,
        floor: &AtomicU64,
        k: usize,
        algorithm: Algorithm,
        control: &'a Control,
    ) -> Result<Vec<Shelves<'a>>> {
        let (layout, kind) = (Layout::new(&self.table), self.table.kind);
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
        let (mut miner, mut patience) = (algorithm, u64::MAX);
        if algorithm == Algorithm::Auto && kind == Kind::Closed {
            miner = Algorithm::PrefixTree;
            patience = least_work(&self.table, Direction::ByRows) as u64 + 1_000_000;
        }
        loop {
            self.table.support.min = floor.load(Relaxed);
            let (plan, mut shelves) = (self.plan(miner, Detail::Items, control)?, Vec::new());
            let schedule = Schedule { patience, ..self.schedule(floor, control) };
            let new = || Shelves::new(layout, control);
            if self.search(plan, miner, &schedule, &mut shelves, &new, &accept)? {
                return Ok(shelves);
            }
            (miner, patience) = (algorithm, u64::MAX);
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
}
