//! Holds itemsets compactly, in a bucket of records for each length, until they can be put in order.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::records::RecordLayout;
use crate::model::batch::Batch;
use crate::model::column::{Column, extend_all};
use crate::runtime::buffer::{self, reserve_addresses};
use crate::runtime::control::{Charge, Control};
use crate::runtime::error::Result;
use crate::runtime::radix::sort_records;
use crate::runtime::threads::Workers;

/// Neighbouring records of one bucket that have the same support.
#[derive(Clone)]
pub struct Run {
    pub support: u64,
    pub length: u32,
    pub records: Range<usize>,
}

pub struct Sorter<'a> {
    layout: RecordLayout,
    by_length: HashMap<u32, Vec<u64>>,
    /// The batches' extras, as they came. If there are any, each record ends in a word that is its
    /// position here. No two itemsets are equal, so that word never decides the order.
    extras: Vec<Column<u32>>,
    len: usize,
    charge: Charge<'a>,
}

impl<'a> Sorter<'a> {
    pub fn new(layout: RecordLayout, control: &'a Control) -> Self {
        Self {
            layout,
            by_length: HashMap::default(),
            extras: Vec::new(),
            len: 0,
            charge: Charge::new(control),
        }
    }

    pub fn itemsets(&self) -> usize {
        self.len
    }

    /// The sum of the itemsets' lengths.
    pub fn items(&self) -> usize {
        let items = |(&length, words): (&u32, &Vec<u64>)| {
            words.len() / self.widths()(length) * length as usize
        };
        self.by_length.iter().map(items).sum()
    }

    /// The words of a record, by its length.
    fn widths(&self) -> impl Fn(u32) -> usize + Copy + use<> {
        let (layout, position) = (self.layout, usize::from(!self.extras.is_empty()));
        move |length| layout.width(length) + position
    }

    fn add_extras(&mut self, extras: &[Column<u32>], rows: usize) -> Result<()> {
        if self.len == 0 {
            self.extras = Batch::like(false, extras).extras;
        }
        extend_all(&mut self.extras, extras, 0..rows, self.charge.control)
    }

    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        debug_assert_eq!(batch.masked, self.layout.is_masked());
        self.charge.add(batch.extra_bytes(4))?;
        self.add_extras(&batch.extras, batch.lengths.len())?;
        let (layout, control, mut start, mut added) = (self.layout, self.charge.control, 0, 0);
        for (at, (&length, &support)) in batch.lengths.iter().zip(&batch.supports).enumerate() {
            let (words, width) = (self.by_length.entry(length).or_default(), layout.width(length));
            reserve_addresses(words, width + 3, control)?;
            if batch.masked {
                words.extend_from_slice(&layout.pack_mask(support, batch.masks[at]));
                words.truncate(words.len() - 3 + width);
            } else {
                layout.pack_codes(support, &batch.codes[start..start + length as usize], words);
                start += length as usize;
            }
            if !batch.extras.is_empty() {
                words.push((self.len + at) as u64);
                added += 8;
            }
            added += 8 * width;
        }
        self.len += batch.lengths.len();
        self.charge.add(added)
    }

    /// Adds itemsets, each with its support.
    pub fn add_all<'b>(&mut self, itemsets: impl Iterator<Item = (&'b [u32], u64)>) -> Result<()> {
        let mut batch = Batch::new(self.layout.is_masked());
        for (itemset, support) in itemsets {
            batch.push(itemset, support);
            if batch.is_full() {
                self.charge.control.check()?;
                self.add(&batch)?;
                batch.clear();
            }
        }
        self.add(&batch)
    }

    /// Adds a batch, and now and then keeps only the best `k`, as [`Self::keep_best`] does.
    pub fn add_keeping(&mut self, batch: &Batch, k: usize) -> Result<Option<(u64, u32)>> {
        self.add(batch)?;
        (self.len > k.saturating_add(k / 2)).then(|| self.keep_best(k)).transpose()
    }

    pub fn merge(parts: Vec<Self>) -> Result<Option<Self>> {
        let mut parts = parts.into_iter().filter(|part| part.len > 0);
        let Some(mut all) = parts.next() else { return Ok(None) };
        parts.try_for_each(|part| all.absorb(part))?;
        Ok(Some(all))
    }

    fn absorb(&mut self, other: Sorter) -> Result<()> {
        let (control, width) = (self.charge.control, self.widths());
        self.add_extras(&other.extras, other.len)?;
        for (length, mut more) in other.by_length {
            control.check()?;
            if !self.extras.is_empty() {
                let positions = more.iter_mut().skip(width(length) - 1).step_by(width(length));
                positions.for_each(|position| *position += self.len as u64);
            }
            let words = self.by_length.entry(length).or_default();
            reserve_addresses(words, more.len(), control)?;
            words.extend_from_slice(&more);
        }
        self.len += other.len;
        self.charge.absorb(other.charge);
        Ok(())
    }

    /// Sorts the buckets; returns the first `most` itemsets in the result's order.
    pub fn sort(&mut self, most: usize, workers: &Workers) -> Result<Vec<Run>> {
        let (layout, width, control) = (self.layout, self.widths(), self.charge.control);
        let mut buckets: Vec<_> = self.by_length.iter_mut().collect();
        buckets.sort_unstable_by_key(|(_, words)| Reverse(words.len()));
        let runs = workers.map(buckets.into_iter(), |(&length, words)| {
            let mut runs = Vec::<Run>::new();
            sort_records(words, width(length), control)?;
            for (at, record) in words.chunks_exact(width(length)).enumerate() {
                let support = layout.support(record);
                match runs.last_mut() {
                    Some(run) if run.support == support => run.records.end += 1,
                    _ => {
                        buffer::reserve(&mut runs, 1, control)?;
                        runs.push(Run { support, length, records: at..at + 1 });
                    }
                }
            }
            Ok(runs)
        })?;
        control.require_room(2 * size_of::<Run>() * runs.iter().map(Vec::len).sum::<usize>())?;
        let (mut runs, mut left) = (runs.concat(), most);
        runs.sort_by_key(|run| Reverse((run.support, run.length)));
        runs.retain_mut(|run| {
            run.records.end = run.records.start + run.records.len().min(left);
            left -= run.records.len();
            !run.records.is_empty()
        });
        Ok(runs)
    }

    /// Drops all but the first `k` itemsets, of which there must be as many; returns the support
    /// and the length of the last.
    pub fn keep_best(&mut self, k: usize) -> Result<(u64, u32)> {
        let (layout, width, control) = (self.layout, self.widths(), self.charge.control);
        let mut ranks = buffer::with_capacity(self.len, control)?;
        for (&length, words) in &self.by_length {
            let records = words.chunks_exact(width(length));
            ranks.extend(records.map(|record| Reverse((layout.support(record), length))));
        }
        let Reverse(last) = *ranks.select_nth_unstable(k - 1).1;
        let mut ties_left = ranks[..k].iter().filter(|rank| rank.0 == last).count();
        let tied = self.by_length.get_mut(&last.1).expect("the last has this length");
        sort_records(tied, width(last.1), control)?;
        self.retain(|rank| {
            let is_tie_kept = rank == last && ties_left > 0;
            ties_left -= usize::from(is_tie_kept);
            rank > last || is_tie_kept
        })?;
        Ok(last)
    }

    pub fn keep_above(&mut self, support: u64) -> Result<()> {
        self.retain(|(own, _)| own > support)
    }

    /// Keeps the itemsets that pass, given each one's support and length.
    fn retain(&mut self, mut passes: impl FnMut((u64, u32)) -> bool) -> Result<()> {
        let (widths, mut kept_extras) = (self.widths(), Batch::like(false, &self.extras));
        self.len = 0;
        for (&length, words) in &mut self.by_length {
            let (width, mut kept) = (widths(length), 0);
            for at in (0..words.len()).step_by(width) {
                if !passes((self.layout.support(&words[at..]), length)) {
                    continue;
                }
                words.copy_within(at..at + width, kept);
                kept += width;
                if !self.extras.is_empty() {
                    let old = std::mem::replace(&mut words[kept - 1], self.len as u64) as usize;
                    extend_all(
                        &mut kept_extras.extras,
                        &self.extras,
                        old..old + 1,
                        self.charge.control,
                    )?;
                }
                self.len += 1;
            }
            words.truncate(kept);
        }
        let record_bytes: usize = self.by_length.values().map(|words| 8 * words.len()).sum();
        self.charge.reset(record_bytes + kept_extras.extra_bytes(4))?;
        self.extras = kept_extras.extras;
        Ok(())
    }

    /// Gives the itemsets of `runs` to `write`, in batches.
    pub fn replay(
        &self,
        runs: &[Run],
        mut write: impl FnMut(&mut Batch) -> Result<()>,
    ) -> Result<()> {
        let (layout, control) = (self.layout, self.charge.control);
        let mut batch = Batch::like(layout.is_masked(), &self.extras);
        for run in runs {
            let (width, own_width) = (self.widths()(run.length), layout.width(run.length));
            let words =
                &self.by_length[&run.length][run.records.start * width..run.records.end * width];
            for record in words.chunks_exact(width) {
                let (record, position) = record.split_at(own_width);
                batch.supports.push(run.support);
                batch.lengths.push(run.length);
                if batch.masked {
                    batch.masks.push(layout.unpack_mask(record));
                } else {
                    layout.unpack_codes(record, run.length, &mut batch.codes);
                }
                if let &[at] = position {
                    extend_all(
                        &mut batch.extras,
                        &self.extras,
                        at as usize..at as usize + 1,
                        control,
                    )?;
                }
                if batch.is_full() {
                    control.check()?;
                    write(&mut batch)?;
                    batch.clear();
                }
            }
        }
        write(&mut batch)
    }
}

/// Cuts runs into stretches of about `items` items each.
pub fn stretches(runs: Vec<Run>, items: usize) -> Vec<Vec<Run>> {
    let (mut stretches, mut room) = (Vec::<Vec<Run>>::new(), 0);
    for mut run in runs {
        while !run.records.is_empty() {
            if room == 0 {
                stretches.push(Vec::new());
                room = items;
            }
            let taken = run.records.len().min(room.div_ceil(run.length as usize));
            let records = run.records.start..run.records.start + taken;
            run.records.start = records.end;
            room = room.saturating_sub(taken * run.length as usize);
            stretches.last_mut().expect("pushed above").push(Run { records, ..run });
        }
    }
    stretches
}

#[cfg(test)]
mod tests;
