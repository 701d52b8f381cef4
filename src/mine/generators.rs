//! Generators. The search finds a superset of them, and a candidate is one exactly when all its
//! subsets that lack one item are candidates of greater support.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::closures::Closures;
use super::family::Family;
use super::group::Group;
use super::hashes::ItemHashes;
use super::schedule::Schedule;
use super::sinks::Sinks;
use super::sorted;
use crate::model::batch::{Batch, Detail};
use crate::model::column::{Column, ColumnType, Field};
use crate::model::query::Query;
use crate::output::records::RecordLayout;
use crate::output::sink::Sink;
use crate::output::sorter::Sorter;
use crate::reduce::focus::Focus;
use crate::reduce::table::Table;
use crate::runtime::buffer;
use crate::runtime::control::{Charge, Control};
use crate::runtime::error::Result;
use crate::runtime::threads::{self, Workers};

pub const EXTRAS: &[Field] = &[Field::new("closure", ColumnType::Items)];

pub fn mine<S: Sink>(
    group: &Group,
    focus: Focus,
    query: &Query,
    control: &Control,
    sinks: &mut Sinks<S>,
) -> Result<()> {
    let table = &group.table;
    let code = |item| table.codes.binary_search(item).ok().map(|code| code as u32);
    let Some(containing) = query.containing.iter().map(code).collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    let selects = |itemset: &[u32], found: u64| {
        query.length.holds(itemset.len() as u64)
            && containing.iter().all(|item| itemset.contains(item))
            && focus.support.holds(focus.unscaled(found))
            // Otherwise the empty set has the same support.
            && focus.unscaled(found) < focus.total
    };
    let mut generators = match query.top_k {
        Some(0) => return Ok(()),
        Some(k) => at_least(k, table, group.share, &selects, control)?,
        None => sifted(Family::of(table, group.share, control)?, table, &selects, control)?,
    };
    let (counted, workers) =
        (generators.counted, Workers::for_work(generators.sets.values.len(), control));
    if let Some(k) = query.top_k {
        generators = generators.sorted(table, k, &workers)?;
    }
    control.recount(counted, generators.len() as u64);
    let closures =
        S::EXTRAS.then(|| Closures::new(&generators, table, &workers, control)).transpose()?;
    let found =
        Generators { family: generators, closures, focus, masked: table.is_masked(), control };

    let parts = workers.parts(found.family.len());
    if query.sort && query.top_k.is_none() && S::DETAIL == Detail::Items {
        let layout = RecordLayout::new(table);
        let sorters = workers.map(parts, |range| {
            let mut sorter = Sorter::new(layout, control);
            found.replay(range, |batch| sorter.add(batch)).map(|()| sorter)
        })?;
        drop((found, workers));
        return sorted::write(group, sorters, usize::MAX, control, sinks);
    }
    sinks.write_parts(&workers, parts, |range, sink| {
        let offsets = &found.family.sets.offsets;
        sink.expect(range.len(), offsets[range.end] - offsets[range.start]);
        found.replay(range, |batch| sink.write(group.origin(control), batch))
    })
}

struct Generators<'a> {
    family: Family<'a>,
    closures: Option<Closures<'a>>,
    focus: Focus,
    masked: bool,
    control: &'a Control,
}

impl Generators<'_> {
    /// Gives some of them to `write` in batches, with any closures as extras.
    fn replay(
        &self,
        range: Range<usize>,
        mut write: impl FnMut(&mut Batch) -> Result<()>,
    ) -> Result<()> {
        let mut batch = Batch::new(self.masked);
        batch.extras.extend(self.closures.as_ref().map(|_| Column::new(ColumnType::Items)));
        for at in range {
            let generator = &self.family.sets[at];
            batch.push(generator, self.focus.unscaled(self.family.supports[at]));
            if let (Some(closures), [Column::Items(column)]) =
                (&self.closures, &mut batch.extras[..])
            {
                column.values.extend_from_slice(closures.get(at).unwrap_or(generator));
                column.end_list();
            }
            if batch.is_full() {
                self.control.check()?;
                write(&mut batch)?;
                batch.clear();
            }
        }
        write(&mut batch)
    }
}

/// Takes an itemset and its support.
type Selects<'a> = &'a (dyn Fn(&[u32], u64) -> bool + Sync);

/// The selected generators down to some support: `k` or more of them, or else all.
fn at_least<'a>(
    k: usize,
    table: &Table,
    share: f64,
    selects: Selects,
    control: &'a Control,
) -> Result<Family<'a>> {
    // Some of the best candidates will fail, so the floor is kept under more than `k` of them.
    let mut wanted = k.saturating_add(k / 2);
    loop {
        let (floor, due) = (AtomicU64::new(0), AtomicUsize::new(wanted));
        let review = |part: &mut Family| {
            if part.len() < due.load(Relaxed) {
                return Ok(());
            }
            let selected = part.iter().filter(|&(itemset, support)| selects(itemset, support));
            let mut supports: Vec<u64> = selected.map(|(_, support)| support).collect();
            if let Some(nth) = supports.len().checked_sub(wanted) {
                floor.fetch_max(*supports.select_nth_unstable(nth).1, Relaxed);
            }
            let floor = floor.load(Relaxed);
            part.retain(|_, _, support| support >= floor)?;
            due.store(wanted.max(part.len() + part.len() / 2), Relaxed);
            Ok(())
        };
        let schedule = Schedule { floor: Some(&floor), ..Schedule::new(table, share, control) };
        let candidates = Family::gather(&schedule, control, review)?.expect("no limit on work");
        let floor = floor.into_inner();
        let is_sure = |itemset: &[u32], support| support >= floor && selects(itemset, support);
        let generators = sifted(candidates, table, &is_sure, control)?;
        if generators.len() >= k || floor <= table.support.min {
            return Ok(generators);
        }
        control.recount(generators.counted, 0);
        wanted = wanted.saturating_mul(4);
    }
}

/// The selected itemsets of `table` that have no non-empty proper subset with the same support.
pub fn sifted<'a>(
    mut candidates: Family<'a>,
    table: &Table,
    selects: Selects,
    control: &Control,
) -> Result<Family<'a>> {
    // The search leaves out the items that all the table's rows hold.
    let everywhere = table.total_weight();
    for (item, &support) in (0..).zip(&table.supports) {
        if support == everywhere && support >= table.support.min {
            candidates.push(&[item], support)?;
        }
    }
    let known = Supports::new(&candidates, table.codes.len(), control)?;
    let workers = Workers::for_work(candidates.sets.values.len(), control);
    let verdicts = workers
        .map_ranges(candidates.len(), |range| known.judge(&candidates, range, selects, control))?;
    let verdicts = verdicts.concat();
    candidates.retain(|at, _, _| verdicts[at])?;
    Ok(candidates)
}

/// Supports by hash. Its own open addressing lets a batch of probes wait for memory together.
struct Supports<'a> {
    hashes: ItemHashes,
    /// Half of a hash, whose other half says where to start looking, and a support or zero.
    slots: Vec<[u64; 2]>,
    _charge: Charge<'a>,
}

/// How many itemsets are probed for at a time.
const BATCH: usize = 64;

impl<'a> Supports<'a> {
    fn new(family: &Family, items: usize, control: &'a Control) -> Result<Self> {
        let (size, mut charge) = (2 * family.len() + 1, Charge::new(control));
        charge.add(16 * size)?;
        let slots = buffer::zeroed(size, control)?;
        let mut known = Self { hashes: ItemHashes::new(items), slots, _charge: charge };
        let (mut hashes, mut pace) = (Vec::new(), control.pace());
        for batch in threads::ranges(0..family.len(), BATCH) {
            pace.advance(16 * BATCH)?;
            hashes.clear();
            hashes.extend(batch.clone().map(|at| known.hashes.of(&family.sets[at])));
            known.touch(&hashes);
            for (&hash, at) in hashes.iter().zip(batch) {
                let slot = known.find(hash);
                known.slots[slot] = [hash as u64, family.supports[at]];
            }
        }
        Ok(known)
    }

    #[inline]
    fn home(&self, hash: u128) -> usize {
        (((hash >> 64) * self.slots.len() as u128) >> 64) as usize
    }

    /// Brings slots into the cache, in a loop that has no branch to wait for them.
    fn touch(&self, hashes: &[u128]) {
        let load = |sum: u64, &hash: &u128| sum ^ self.slots[self.home(hash)][0];
        std::hint::black_box(hashes.iter().fold(0, load));
    }

    /// The slot that has `hash`, or the empty one that would.
    #[inline]
    fn find(&self, hash: u128) -> usize {
        let mut slot = self.home(hash);
        while self.slots[slot][0] != hash as u64 && self.slots[slot][1] != 0 {
            slot = if slot + 1 == self.slots.len() { 0 } else { slot + 1 };
        }
        slot
    }

    /// For each candidate in `range`, whether it is selected and minimal.
    fn judge(
        &self,
        candidates: &Family,
        range: Range<usize>,
        selects: Selects,
        control: &Control,
    ) -> Result<Vec<bool>> {
        let mut verdicts = Vec::with_capacity(range.len());
        let (mut subsets, mut asked, mut pace) = (Vec::new(), Vec::new(), control.pace());
        for batch in threads::ranges(range, BATCH) {
            subsets.clear();
            asked.clear();
            for at in batch {
                let (itemset, support) = (&candidates.sets[at], candidates.supports[at]);
                let is_selected = selects(itemset, support);
                if is_selected && itemset.len() > 1 {
                    let hash = self.hashes.of(itemset);
                    subsets.extend(itemset.iter().map(|&item| hash ^ self.hashes.of(&[item])));
                    asked.extend(itemset.iter().map(|_| (verdicts.len(), support)));
                }
                verdicts.push(is_selected);
            }
            pace.advance(4 * (BATCH + subsets.len()))?;
            self.touch(&subsets);
            for (&subset, &(verdict, support)) in subsets.iter().zip(&asked) {
                verdicts[verdict] &= self.slots[self.find(subset)][1] > support;
            }
        }
        Ok(verdicts)
    }
}
