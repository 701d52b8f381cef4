//! Itemsets that are held while an answer is worked out from them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::buffer::try_grow;
use crate::control::{Control, Result};
use crate::found::{Detail, Found};
use crate::lists::Lists;
use crate::plan::Plan;
use crate::query::Algorithm;
use crate::schedule::Schedule;
use crate::sink::shelves::{Layout, Shelves};
use crate::table::Table;

/// Working memory, charged a page at a time and refunded when this is dropped.
pub struct Held<'a> {
    pub control: &'a Control,
    charged: usize,
    owed: usize,
}

impl<'a> Held<'a> {
    pub fn new(control: &'a Control) -> Self {
        Self { control, charged: 0, owed: 0 }
    }

    #[inline]
    pub fn add(&mut self, bytes: usize) -> Result<()> {
        self.owed += bytes;
        if self.owed < 4096 {
            return Ok(());
        }
        self.charged += self.owed;
        self.control.charge(std::mem::take(&mut self.owed))
    }

    #[inline]
    pub fn extend<T: Copy>(&mut self, buffer: &mut Vec<T>, values: &[T]) -> Result<()> {
        self.add(size_of_val(values))?;
        reserve(buffer, values.len(), self.control)?;
        buffer.extend_from_slice(values);
        Ok(())
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.control.refund(self.charged);
    }
}

/// Makes room for `more` values, or fails as a result that is too large does.
#[inline]
pub fn reserve<T>(buffer: &mut Vec<T>, more: usize, control: &Control) -> Result<()> {
    match buffer.capacity() - buffer.len() >= more || try_grow(buffer, more) {
        true => Ok(()),
        false => Err(control.too_large(None)),
    }
}

/// Fewer than 2^32 itemsets, each ascending, and their supports.
pub struct Family<'a> {
    pub sets: Lists,
    pub supports: Vec<u64>,
    /// How many itemsets the search that made it has added to the job's progress.
    pub counted: u64,
    held: Held<'a>,
}

impl<'a> Family<'a> {
    pub fn new(control: &'a Control) -> Self {
        Self { sets: Lists::default(), supports: Vec::new(), counted: 0, held: Held::new(control) }
    }

    /// All that a search of `table` finds, which counts as `share` of the job.
    pub fn of(table: &Table, share: f64, control: &'a Control) -> Result<Self> {
        let schedule = Schedule {
            table,
            control,
            share,
            floor: &AtomicU64::new(0),
            length_floor: None,
            patience: u64::MAX,
        };
        Ok(Self::gather(&schedule, control, |_| Ok(()))?.expect("its patience has no end"))
    }

    /// All that a search finds, or `None` if its patience runs out. Each thread shows its part to
    /// `review` whenever that has grown.
    pub fn gather(
        schedule: &Schedule,
        control: &'a Control,
        review: impl Fn(&mut Self) -> Result<()> + Sync,
    ) -> Result<Option<Self>> {
        let plan = Plan::new(schedule.table, Algorithm::Auto, Detail::Items, schedule.control)?;
        let (mut parts, seen) = (Vec::new(), AtomicU64::new(0));
        let accept = |part: &mut Self, found: &mut Found| {
            seen.fetch_add(found.count, Relaxed);
            part.add(found)?;
            review(part)
        };
        let whole =
            schedule.run(plan.into_search(control), &mut parts, &|| Self::new(control), &accept)?;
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
        let control = self.held.control;
        if self.len() + itemsets >= u32::MAX as usize {
            return Err(control.too_large(None));
        }
        self.held.add(16 * itemsets + 4 * items)?;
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

    fn add(&mut self, found: &mut Found) -> Result<()> {
        found.spell_out();
        self.make_room(found.lengths.len(), found.codes.len())?;
        let mut end = self.sets.values.len();
        self.sets.offsets.extend(found.lengths.iter().map(|&length| {
            end += length as usize;
            end
        }));
        self.sets.values.extend_from_slice(&found.codes);
        self.supports.extend_from_slice(&found.supports);
        Ok(())
    }

    pub fn absorb(&mut self, other: &Family) -> Result<()> {
        let mut pace = self.held.control.pace();
        other.iter().try_for_each(|(itemset, support)| {
            pace.advance(itemset.len())?;
            self.push(itemset, support)
        })
    }

    /// Keeps the itemsets that pass, given each one's position, items and support.
    pub fn retain(&mut self, passes: impl Fn(usize, &[u32], u64) -> bool) -> Result<()> {
        let (control, Lists { offsets, values }) = (self.held.control, &mut self.sets);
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
        self.held = Held::new(control);
        self.held.add(16 * kept + 4 * filled)
    }

    /// The first `most` of these itemsets of `table`, in the order of a result.
    pub fn sorted(self, table: &Table, most: usize, threads: usize) -> Result<Self> {
        let control = self.held.control;
        let mut shelves = Shelves::new(Layout::new(table), control);
        let mut batch = Found { masked: table.is_masked(), ..Found::default() };
        for (itemset, support) in self.iter() {
            batch.push(itemset, support);
            if batch.is_full() {
                control.check()?;
                shelves.add(&batch)?;
                batch.clear();
            }
        }
        shelves.add(&batch)?;
        drop(self);
        let (runs, mut sorted) = (shelves.sort(most, threads)?, Self::new(control));
        shelves.replay(&runs, |found| sorted.add(found))?;
        Ok(sorted)
    }
}

/// An itemset's fingerprint is the XOR of 128 random bits for each of its items, so that of a
/// subset takes one step. A table that compares 64 of them errs once in 2^64 probes.
pub struct Prints(Vec<u128>);

impl Prints {
    pub fn new(items: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        Self((0..items).map(|_| random.u128(..)).collect())
    }

    #[inline]
    pub fn of(&self, itemset: &[u32]) -> u128 {
        itemset.iter().fold(0, |print, &item| print ^ self.0[item as usize])
    }
}
