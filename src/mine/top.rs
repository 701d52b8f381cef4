//! The first `top_k` of a sorted result, found under a floor on support that rises as they come.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::group::Group;
use super::schedule::Schedule;
use super::sinks::Sinks;
use super::{sorted, ties};
use crate::model::batch::{Batch, Detail};
use crate::model::query::{Algorithm, Bounds, Miner};
use crate::output::records::RecordLayout;
use crate::output::sink::Sink;
use crate::output::sorter::Sorter;
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::search::tripleeye;

/// Each guess at the floor is this many times the next.
const RUNG: u64 = 4;
/// A table with no more entries than this is searched once, with no guesses.
const SMALL_TABLE: usize = 1000;

pub fn mine<S: Sink>(
    group: &mut Group,
    k: usize,
    algorithm: Algorithm,
    control: &Control,
    sinks: &mut Sinks<S>,
) -> Result<()> {
    if k == 0 {
        return Ok(());
    }
    let (Some(mut best), floor) = best(group, k, algorithm, control)? else { return Ok(()) };
    if group.table.kind.keeps_perfect() && best.itemsets() >= k {
        let (support, _) = best.keep_best(k)?;
        if support < floor {
            // The search gave up on the itemsets of the last support.
            best.keep_above(support)?;
            let tied = ties::first(&mut group.table, support, k - best.itemsets(), control)?;
            return sorted::write(group, vec![best, tied], k, control, sinks);
        }
    }
    sorted::write(group, vec![best], k, control, sinks)
}

/// The best `k` or more itemsets, or else all, and the floor on support that the search reached.
pub fn best<'a>(
    group: &mut Group,
    k: usize,
    algorithm: Algorithm,
    control: &'a Control,
) -> Result<(Option<Sorter<'a>>, u64)> {
    let (mut floors, mut best) = (floors(&group.table, k), Vec::new());
    group.share /= floors.len() as f64;
    let floor = AtomicU64::new(0);
    while best.iter().map(Sorter::itemsets).sum::<usize>() < k
        && let Some(guess) = floors.pop()
    {
        floor.store(guess, Relaxed);
        best.clear();
        best = best_above(group, &floor, k, algorithm, control)?;
    }
    Ok((Sorter::merge(best)?, floor.into_inner()))
}

/// A floor that is sure to be low enough, then ever higher guesses. One that is too high fails
/// quickly, whereas a search from too low a floor wades through rare itemsets before it rises.
fn floors(table: &Table, k: usize) -> Vec<u64> {
    if table.kind.wants_leaves() {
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
        let most = table.rows().len().ilog(RUNG as usize) as usize;
        let lowest = floors[0];
        floors.extend(guesses.take_while(|&guess| guess > lowest).take(most));
        floors[1..].reverse();
    }
    floors
}

/// The best `k` or more of the itemsets that reach `floor`, or else all of them.
fn best_above<'a>(
    group: &mut Group,
    floor: &AtomicU64,
    k: usize,
    algorithm: Algorithm,
    control: &'a Control,
) -> Result<Vec<Sorter<'a>>> {
    let (layout, kind) = (RecordLayout::new(&group.table), group.table.kind);
    // A support, and how many itemsets have come with it while it was the last of the best.
    let tied = Mutex::new((0, 0));
    let accept = |sorter: &mut Sorter, batch: &mut Batch| {
        let Some((support, _)) = sorter.add_keeping(batch, k)? else { return Ok(()) };
        let mut least = if kind.wants_leaves() { 0 } else { support };
        if kind.keeps_perfect() {
            // All subsets of a long row tie, which is too many to wade through.
            let tied = &mut *tied.lock().expect("nothing panics under this lock");
            *tied = (*tied).max((support, 0));
            tied.1 += batch.supports.iter().filter(|&&own| own == tied.0).count();
            least += u64::from(tied.0 == support && tied.1 > k.saturating_mul(2).max(1000));
        }
        floor.fetch_max(least, Relaxed);
        Ok(())
    };
    // Only the prefix tree finds high supports early. It goes first, for as long as TripleEye
    // would take to start; after that, the floor it has reached makes for a sound plan.
    let (mut attempt, mut work_limit) = (algorithm, u64::MAX);
    if algorithm == Algorithm::Auto && kind.is_symmetric() {
        attempt = Algorithm::Tuned(Miner::PrefixTree);
        work_limit = tripleeye::least_work(&group.table) as u64 + 1_000_000;
    }
    loop {
        group.table.support.min = floor.load(Relaxed);
        let (start, mut sorters) = (group.start(attempt, Detail::Items, control)?, Vec::new());
        let schedule = Schedule { floor: Some(floor), work_limit, ..group.schedule(control) };
        if start.run(&schedule, &mut sorters, &|| Sorter::new(layout, control), &accept)? {
            return Ok(sorters);
        }
        (attempt, work_limit) = (algorithm, u64::MAX);
    }
}
