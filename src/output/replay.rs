//! Sorts one run at a time, and turns its records back into batches while they are in cache.

use std::cmp::Reverse;
use std::iter::repeat_n;
use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::buckets::{Block, Buckets, ROW_BYTES};
use super::records::{PADDING, RecordLayout, STRIDE, unpack_mask};
use super::runs::Run;
use crate::model::batch::Batch;
use crate::model::column::extend_all;
use crate::runtime::buffer;
use crate::runtime::error::Result;
use crate::runtime::order::{Order, Records};
use crate::runtime::simd::prefetch;

/// Sorted records that have the same support and length.
struct Span {
    support: u64,
    length: u32,
    width: usize,
    /// Where the items of their bucket's first record are.
    first_items: usize,
    /// Where their numbers are in the order.
    places: Range<usize>,
}

/// One run, in order.
#[derive(Default)]
struct Sorted {
    /// Its buckets, one after another.
    bytes: Vec<u8>,
    order: Order,
    spans: Vec<Span>,
}

pub fn replay(
    buckets: &Buckets,
    runs: &[Run],
    write: &mut dyn FnMut(&mut Batch) -> Result<()>,
) -> Result<()> {
    let extras = buckets.extras.first().map_or(&[][..], |(_, extras)| extras);
    let mut batch = Batch::like(buckets.layout.is_masked(), extras);
    let (control, mut sorted) = (buckets.control(), Sorted::default());
    let largest = runs.iter().map(|run| run.bytes).max().unwrap_or(0);
    buffer::reserve(&mut sorted.bytes, largest + PADDING, control)?;
    for run in runs {
        sorted.load(buckets, &buckets.blocks[run.blocks.clone()])?;
        dispatch!(control.level, simd => {
            sorted.replay(simd, buckets, run.itemsets, &mut batch, write)
        })?;
    }
    write(&mut batch)
}

impl Sorted {
    fn load(&mut self, buckets: &Buckets, blocks: &[Block]) -> Result<()> {
        let (control, mut pace) = (buckets.control(), buckets.control().pace());
        self.bytes.clear();
        self.order.numbers.clear();
        self.spans.clear();
        for bucket in blocks.chunk_by(|a, b| a.length == b.length) {
            let Block { band, length, width, .. } = bucket[0];
            let start = self.bytes.len();
            for block in bucket {
                pace.advance(block.bytes.len() / 16)?;
                let from = self.bytes.len();
                self.bytes.extend_from_slice(&buckets.records(block)[..block.bytes.len()]);
                if !buckets.extras.is_empty() {
                    for record in self.bytes[from..].chunks_exact_mut(width) {
                        let row = (row_of(record) + block.first_row) as u64;
                        record[width - ROW_BYTES..].copy_from_slice(&row.to_ne_bytes());
                    }
                }
            }
            let (end, mut place) = (self.bytes.len(), self.order.numbers.len());
            self.bytes.extend_from_slice(&[0; PADDING]);
            let bytes = &self.bytes[start..];
            self.order.append(Records { bytes, width, len: (end - start) / width }, control)?;

            let support_of = |&number: &u64| band.support(&bytes[number as usize * width..]);
            while let rest @ [first, ..] = &self.order.numbers[place..] {
                let (support, first_items) = (support_of(first), start + band.support_bytes());
                let count = match band.is_one_support() {
                    true => rest.len(),
                    false => count_leading(rest, |number| support_of(number) == support),
                };
                let places = place..place + count;
                place = places.end;
                buffer::reserve(&mut self.spans, 1, control)?;
                self.spans.push(Span { support, length, width, first_items, places });
            }
            self.bytes.truncate(end);
        }
        self.bytes.extend_from_slice(&[0; PADDING]);
        // Lengths fall already, and the spans of each are in order.
        self.spans.sort_by_key(|span| Reverse(span.support));
        Ok(())
    }

    /// Adds the first `most` itemsets to `batch`, which goes to `write` whenever it is full.
    #[inline(always)]
    fn replay<S: Simd>(
        &self,
        simd: S,
        buckets: &Buckets,
        mut most: usize,
        batch: &mut Batch,
        write: &mut dyn FnMut(&mut Batch) -> Result<()>,
    ) -> Result<()> {
        for span in &self.spans {
            let numbers = &self.order.numbers[span.places.clone()];
            let numbers = &numbers[..numbers.len().min(most)];
            most -= numbers.len();
            // A few thousand items at a time, or one itemset if its extras may be large.
            let step =
                if batch.extras.is_empty() { 4096 >> span.length.ilog2().min(12) } else { 1 };
            for numbers in numbers.chunks(step) {
                self.unpack(simd, buckets.layout, span, numbers, batch);
                if !batch.extras.is_empty() {
                    let items = &self.bytes[span.first_items + numbers[0] as usize * span.width..];
                    let row = row_of(&items[..buckets.layout.item_bytes(span.length) + ROW_BYTES]);
                    let part = buckets.extras.partition_point(|(first, _)| *first <= row) - 1;
                    let (first, extras) = &buckets.extras[part];
                    let rows = row - first..row - first + 1;
                    extend_all(&mut batch.extras, extras, rows, buckets.control())?;
                }
                if batch.is_full() {
                    buckets.control().check()?;
                    write(batch)?;
                    batch.clear();
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn unpack<S: Simd>(
        &self,
        simd: S,
        layout: RecordLayout,
        span: &Span,
        numbers: &[u64],
        batch: &mut Batch,
    ) {
        let (length, width, all) =
            (span.length as usize, span.width, &self.bytes[span.first_items..]);
        let ahead = |at: usize| numbers.get(at + 16).map_or(0, |&next| next as usize * width);
        batch.supports.extend(repeat_n(span.support, numbers.len()));
        batch.lengths.extend(repeat_n(span.length, numbers.len()));
        if let RecordLayout::Mask { bytes } = layout {
            let start = batch.masks.len();
            batch.masks.resize(start + numbers.len(), 0);
            for (at, (mask, &number)) in batch.masks[start..].iter_mut().zip(numbers).enumerate() {
                prefetch(simd, all, ahead(at));
                *mask = unpack_mask(simd, &all[number as usize * width..], bytes);
            }
            return;
        }
        let (start, total) = (batch.codes.len(), numbers.len() * length);
        batch.codes.resize(start + total + STRIDE, 0);
        let codes = &mut batch.codes[start..];
        for (at, &number) in numbers.iter().enumerate() {
            prefetch(simd, all, ahead(at));
            layout.unpack_codes(&all[number as usize * width..], length, &mut codes[at * length..]);
        }
        batch.codes.truncate(start + total);
    }
}

fn row_of(record: &[u8]) -> usize {
    u64::from_ne_bytes(*record.last_chunk().expect("it has extras")) as usize
}

/// How many values pass, if the first does and those that do come first. Steps double, as a few are
/// as likely as many.
fn count_leading(values: &[u64], passes: impl Fn(&u64) -> bool) -> usize {
    let mut known = 1;
    while values.get(2 * known - 1).is_some_and(&passes) {
        known *= 2;
    }
    known + values[known..values.len().min(2 * known - 1)].partition_point(passes)
}
