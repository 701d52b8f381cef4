//! Itemsets held compactly until they can be put in order.
//!
//! A shelf holds the itemsets of one length, each a record of the same few words: the support,
//! inverted, then the items as packed codes or as a mask. Records compare as their itemsets do.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::radix::sort_records;
use crate::buffer::try_grow;
use crate::control::{Control, Result};
use crate::found::Found;
use crate::table::Table;
use crate::threads;

#[derive(Clone, Copy)]
pub struct Layout {
    top_support: u64,
    support_bits: u32,
    code_bits: u32,
    /// The bits of a mask, if items are held as masks.
    mask_bits: Option<u32>,
}

fn bits_for(value: u64) -> u32 {
    (u64::BITS - value.leading_zeros()).max(1)
}

impl Layout {
    pub fn new(table: &Table) -> Self {
        let (top_support, items) = (table.total_weight(), table.codes.len() as u32);
        let mask_bits = table.is_masked().then_some(items);
        Self {
            top_support,
            support_bits: bits_for(top_support),
            code_bits: bits_for(items.into()),
            mask_bits,
        }
    }

    #[inline(always)]
    fn width(self, length: u32) -> usize {
        let item_bits =
            self.mask_bits.map_or(length as usize * self.code_bits as usize, |bits| bits as usize);
        (self.support_bits as usize + item_bits).div_ceil(64)
    }

    #[inline(always)]
    fn support(self, record: &[u64]) -> u64 {
        self.top_support - (record[0] >> (64 - self.support_bits))
    }

    /// The lowest item in which two itemsets differ is in the one that comes first.
    #[inline(always)]
    fn pack_mask(self, support: u64, mask: u128) -> [u64; 3] {
        let (items, shift) = (!mask.reverse_bits(), self.support_bits);
        let shifted = items >> shift;
        let first = (self.top_support - support) << (64 - shift) | (shifted >> 64) as u64;
        [first, shifted as u64, (items as u64) << (64 - shift)]
    }

    #[inline(always)]
    fn unpack_mask(self, record: &[u64]) -> u128 {
        let word = |at: usize| u128::from(record.get(at).copied().unwrap_or(!0));
        let items =
            (word(0) << 64 | word(1)) << self.support_bits | word(2) >> (64 - self.support_bits);
        (!items).reverse_bits()
    }

    #[inline(always)]
    fn pack_codes(self, support: u64, codes: &[u32], words: &mut Vec<u64>) {
        let (mut pending, mut bits) = (u128::from(self.top_support - support), self.support_bits);
        for &code in codes {
            (pending, bits) = (pending << self.code_bits | u128::from(code), bits + self.code_bits);
            if bits > 64 {
                bits -= 64;
                words.push((pending >> bits) as u64);
            }
        }
        words.push((pending as u64) << (64 - bits));
    }

    #[inline(always)]
    fn unpack_codes(self, record: &[u64], length: u32, codes: &mut Vec<u32>) {
        codes.extend((0..length as usize).map(|item| {
            let first = self.support_bits as usize + item * self.code_bits as usize;
            let next = record.get(first / 64 + 1).copied().unwrap_or(0);
            let window = u128::from(record[first / 64]) << 64 | u128::from(next);
            ((window << (first % 64) >> 64) as u64 >> (64 - self.code_bits)) as u32
        }));
    }
}

/// Neighbouring records of one shelf that have the same support.
#[derive(Clone)]
pub struct Run {
    pub support: u64,
    pub length: u32,
    pub records: Range<usize>,
}

pub struct Shelves<'a> {
    layout: Layout,
    by_length: HashMap<u32, Vec<u64>>,
    len: usize,
    charged: usize,
    control: &'a Control,
}

impl Drop for Shelves<'_> {
    fn drop(&mut self) {
        self.control.refund(self.charged);
    }
}

impl<'a> Shelves<'a> {
    pub fn new(layout: Layout, control: &'a Control) -> Self {
        Self { layout, by_length: HashMap::default(), len: 0, charged: 0, control }
    }

    pub fn itemsets(&self) -> usize {
        self.len
    }

    /// The sum of the itemsets' lengths.
    pub fn items(&self) -> usize {
        let items = |(&length, words): (&u32, &Vec<u64>)| {
            words.len() / self.layout.width(length) * length as usize
        };
        self.by_length.iter().map(items).sum()
    }

    pub fn add(&mut self, found: &Found) -> Result<()> {
        let (layout, mut start, mut added) = (self.layout, 0, 0);
        for (at, (&length, &support)) in found.lengths.iter().zip(&found.supports).enumerate() {
            let (words, width) = (self.by_length.entry(length).or_default(), layout.width(length));
            if words.capacity() - words.len() < width + 3 && !try_grow(words, width + 32) {
                return Err(self.control.too_large(None));
            }
            if found.masked {
                words.extend_from_slice(&layout.pack_mask(support, found.masks[at]));
                words.truncate(words.len() - 3 + width);
            } else {
                layout.pack_codes(support, &found.codes[start..start + length as usize], words);
                start += length as usize;
            }
            added += 8 * width;
        }
        self.len += found.lengths.len();
        self.charged += added;
        self.control.charge(added)
    }

    /// Adds a batch, and now and then keeps only the best `k`, as [`Self::keep_best`] does.
    pub fn add_keeping(&mut self, found: &Found, k: usize) -> Result<Option<(u64, u32)>> {
        self.add(found)?;
        (self.len > k.saturating_add(k / 2)).then(|| self.keep_best(k)).transpose()
    }

    pub fn merge(parts: Vec<Self>) -> Result<Option<Self>> {
        let mut parts = parts.into_iter();
        let Some(mut all) = parts.next() else { return Ok(None) };
        parts.try_for_each(|part| all.absorb(part))?;
        Ok(Some(all))
    }

    pub fn absorb(&mut self, mut other: Shelves) -> Result<()> {
        for (length, more) in other.by_length.drain() {
            self.control.check()?;
            let words = self.by_length.entry(length).or_default();
            if !try_grow(words, more.len()) {
                return Err(self.control.too_large(None));
            }
            words.extend_from_slice(&more);
        }
        self.len += other.len;
        self.charged += std::mem::take(&mut other.charged);
        Ok(())
    }

    /// Sorts the shelves; returns the first `most` itemsets in the result's order.
    pub fn sort(&mut self, most: usize, threads: usize) -> Result<Vec<Run>> {
        let (layout, control) = (self.layout, self.control);
        let mut shelves: Vec<_> = self.by_length.iter_mut().collect();
        shelves.sort_unstable_by_key(|(_, words)| Reverse(words.len()));
        let runs = threads::map(threads, control, shelves.into_iter(), |(&length, words)| {
            let (width, mut runs) = (layout.width(length), Vec::<Run>::new());
            sort_records(words, width, control)?;
            for (at, record) in words.chunks_exact(width).enumerate() {
                let support = layout.support(record);
                match runs.last_mut() {
                    Some(run) if run.support == support => run.records.end += 1,
                    _ => runs.push(Run { support, length, records: at..at + 1 }),
                }
            }
            Ok(runs)
        })?;
        let (mut runs, mut left) = (runs.concat(), most);
        runs.sort_by_key(|run| Reverse((run.support, run.length)));
        runs.retain_mut(|run| {
            run.records.end = run.records.start + run.records.len().min(left);
            left -= run.records.len();
            !run.records.is_empty()
        });
        Ok(runs)
    }

    /// Drops itemsets that cannot be among the first `k`, of which there must be as many; returns
    /// the support and the length of the last of those.
    pub fn keep_best(&mut self, k: usize) -> Result<(u64, u32)> {
        let layout = self.layout;
        let mut ranks = Vec::with_capacity(self.len);
        for (&length, words) in &self.by_length {
            let records = words.chunks_exact(layout.width(length));
            ranks.extend(records.map(|record| Reverse((layout.support(record), length))));
        }
        let Reverse(last) = *ranks.select_nth_unstable(k - 1).1;
        let mut ties_left = ranks[..k].iter().filter(|rank| rank.0 == last).count();
        for (&length, words) in &mut self.by_length {
            let (width, mut kept) = (layout.width(length), 0);
            if length == last.1 {
                sort_records(words, width, self.control)?;
            }
            for at in (0..words.len()).step_by(width) {
                let rank = (layout.support(&words[at..]), length);
                if rank > last || rank == last && ties_left > 0 {
                    ties_left -= usize::from(rank == last);
                    words.copy_within(at..at + width, kept);
                    kept += width;
                }
            }
            words.truncate(kept);
        }
        let bytes = self.by_length.values().map(|words| 8 * words.len()).sum();
        self.control.refund(std::mem::replace(&mut self.charged, bytes) - bytes);
        self.len = k;
        Ok(last)
    }

    /// Gives the itemsets of `runs` to `write`, in batches.
    pub fn replay(
        &self,
        runs: &[Run],
        mut write: impl FnMut(&mut Found) -> Result<()>,
    ) -> Result<()> {
        let layout = self.layout;
        let mut found = Found { masked: layout.mask_bits.is_some(), ..Found::default() };
        for run in runs {
            let width = layout.width(run.length);
            let words =
                &self.by_length[&run.length][run.records.start * width..run.records.end * width];
            for record in words.chunks_exact(width) {
                found.supports.push(run.support);
                found.lengths.push(run.length);
                if found.masked {
                    found.masks.push(layout.unpack_mask(record));
                } else {
                    layout.unpack_codes(record, run.length, &mut found.codes);
                }
                if found.is_full() {
                    self.control.check()?;
                    write(&mut found)?;
                    found.clear();
                }
            }
        }
        write(&mut found)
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
