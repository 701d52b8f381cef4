//! Generators. The search finds a superset of them, and a candidate is one exactly when all its
//! subsets that lack one item are candidates of greater support.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::Focus;
use super::closures::Closures;
use super::family::{Family, Held, Prints};
use crate::control::{Control, Result};
use crate::found::{Detail, Found};
use crate::job::{Group, Outputs};
use crate::query::Query;
use crate::schedule::Schedule;
use crate::sink::Output;
use crate::table::Table;
use crate::threads::{self, Crew};

impl Group {
    pub(crate) fn mine_generators<O: Output>(
        &self,
        focus: Focus,
        query: &Query,
        control: &Control,
        outputs: &mut Outputs<O>,
    ) -> Result<()> {
        let table = &self.table;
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
            Some(k) => at_least(k, table, self.share, &selects, control)?,
            None => sifted(Family::of(table, self.share, control)?, table, &selects, control)?,
        };
        let (counted, crew) =
            (generators.counted, Crew::for_work(generators.sets.values.len(), control));
        if query.top_k.is_some() || query.sort && O::DETAIL == Detail::Items {
            generators =
                generators.sorted(table, query.top_k.unwrap_or(usize::MAX), crew.size())?;
        }
        control.recount(counted, generators.len() as u64);
        let closures = O::CLOSURES
            .then(|| Closures::new(&generators, table, crew.size(), control))
            .transpose()?;

        let write = |range: Range<usize>, output: &mut O| {
            let offsets = &generators.sets.offsets;
            output.expect(range.len(), offsets[range.end] - offsets[range.start]);
            let mut batch = Found::default();
            for at in range {
                let generator = &generators.sets[at];
                batch.push(generator, focus.unscaled(generators.supports[at]));
                if let Some(closures) = &closures {
                    batch.push_closure(closures.get(at).unwrap_or(generator));
                }
                if batch.is_full() || batch.closure_codes.len() > 1 << 16 {
                    control.check()?;
                    output.write(self.origin(control), &mut batch)?;
                    batch.clear();
                }
            }
            output.write(self.origin(control), &mut batch)
        };
        if crew.size() == 1 {
            return write(0..generators.len(), outputs.last());
        }
        let new = outputs.new;
        outputs.done.extend(crew.map_ranges(generators.len(), control, |range| {
            let mut output = new();
            write(range, &mut output).map(|()| output)
        })?);
        Ok(())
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
        let schedule = Schedule {
            table,
            control,
            share,
            floor: &floor,
            length_floor: None,
            patience: u64::MAX,
        };
        let candidates = Family::gather(&schedule, control, review)?.expect("no end of patience");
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
pub(super) fn sifted<'a>(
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
    let crew = Crew::for_work(candidates.sets.values.len(), control);
    let verdicts = crew.map_ranges(candidates.len(), control, |range| {
        known.judge(&candidates, range, selects, control)
    })?;
    let verdicts = verdicts.concat();
    candidates.retain(|at, _, _| verdicts[at])?;
    Ok(candidates)
}

/// Supports by fingerprint. Its own open addressing lets a batch of probes wait for memory together.
struct Supports<'a> {
    prints: Prints,
    /// Half of a fingerprint, whose other half says where to start looking, and a support or zero.
    slots: Vec<[u64; 2]>,
    _held: Held<'a>,
}

/// How many itemsets are probed for at a time.
const BATCH: usize = 64;

impl<'a> Supports<'a> {
    fn new(family: &Family, items: usize, control: &'a Control) -> Result<Self> {
        let (size, mut held) = (2 * family.len() + 1, Held::new(control));
        held.add(16 * size)?;
        let slots = crate::buffer::zeroed(size);
        let mut known = Self { prints: Prints::new(items), slots, _held: held };
        let (mut prints, mut pace) = (Vec::new(), control.pace());
        for batch in threads::ranges(0..family.len(), BATCH) {
            pace.advance(16 * BATCH)?;
            prints.clear();
            prints.extend(batch.clone().map(|at| known.prints.of(&family.sets[at])));
            known.touch(&prints);
            for (&print, at) in prints.iter().zip(batch) {
                let slot = known.find(print);
                known.slots[slot] = [print as u64, family.supports[at]];
            }
        }
        Ok(known)
    }

    #[inline]
    fn home(&self, print: u128) -> usize {
        (((print >> 64) * self.slots.len() as u128) >> 64) as usize
    }

    /// Brings slots into the cache, in a loop that has no branch to wait for them.
    fn touch(&self, prints: &[u128]) {
        let load = |sum: u64, &print: &u128| sum ^ self.slots[self.home(print)][0];
        std::hint::black_box(prints.iter().fold(0, load));
    }

    /// The slot that has `print`, or the empty one that would.
    #[inline]
    fn find(&self, print: u128) -> usize {
        let mut slot = self.home(print);
        while self.slots[slot][0] != print as u64 && self.slots[slot][1] != 0 {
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
                    let print = self.prints.of(itemset);
                    subsets.extend(itemset.iter().map(|&item| print ^ self.prints.of(&[item])));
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
