//! Sorts fixed-size records of words, most significant word first.

use fearless_simd::{dispatch, prelude::*};

use super::buffer;
use super::control::Control;
use super::error::Result;
use super::simd::extract;

/// Ranges of up to this many records are sorted by comparison.
const FEW: usize = 48;

pub fn sort_records<const WIDTH: usize>(
    records: &mut [[u64; WIDTH]],
    control: &Control,
) -> Result<()> {
    dispatch!(control.level, simd => sort(simd, records, control))
}

/// Partitions on the leading bits in which records differ, so shared prefixes cost nothing.
#[inline(always)]
fn sort<S: Simd, const WIDTH: usize>(
    simd: S,
    records: &mut [[u64; WIDTH]],
    control: &Control,
) -> Result<()> {
    let (words, width) = (records.as_flattened_mut(), WIDTH);
    let (mut scratch, mut starts, mut pace) = (Vec::new(), Vec::new(), control.pace());
    let mut pending = vec![(0..words.len(), 0)];
    while let Some((span, first_word)) = pending.pop() {
        let (offset, records) = (span.start, &mut words[span]);
        let len = records.len() / width;
        if len <= FEW {
            sort_few::<WIDTH>(records.as_chunks_mut().0);
            continue;
        }
        let differing = (first_word..width).find_map(|word| {
            let first = records[word];
            let bits =
                records.chunks_exact(width).fold(0, |bits, record| bits | record[word] ^ first);
            (bits != 0).then_some((word, bits))
        });
        let Some((word, mut bits)) = differing else { continue };
        for _ in len.ilog2().min(11)..bits.count_ones() {
            bits &= bits - 1;
        }
        let digit = |record: &[u64]| extract(simd, record[word], bits) as usize;
        starts.clear();
        starts.resize((1 << bits.count_ones()) + 1, 0);
        records.chunks_exact(width).for_each(|record| starts[digit(record) + 1] += width);
        (1..starts.len()).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        // Neighbouring small buckets are sorted together.
        let mut from = 0;
        for bucket in starts.windows(2) {
            if bucket[1] - from > 16 * width && bucket[0] > from {
                pending.push((offset + from..offset + bucket[0], word));
                from = bucket[0];
            }
        }
        pending.push((offset + from..offset + records.len(), word));
        if from == 0 {
            // All would be sorted together again: split at each bucket.
            pending.pop();
            pending
                .extend(starts.windows(2).map(|ends| (offset + ends[0]..offset + ends[1], word)));
        }
        if scratch.len() < records.len() {
            scratch = buffer::zeroed(records.len(), control)?;
        }
        for block in records.chunks(width << 12) {
            pace.advance(4 * block.len())?;
            for record in block.chunks_exact(width) {
                let next = &mut starts[digit(record)];
                scratch[*next..*next + width].copy_from_slice(record);
                *next += width;
            }
        }
        records.copy_from_slice(&scratch[..records.len()]);
    }
    Ok(())
}

#[inline(always)]
fn sort_few<const WIDTH: usize>(records: &mut [[u64; WIDTH]]) {
    match WIDTH {
        2 => records.sort_unstable_by_key(|it| u128::from(it[0]) << 64 | u128::from(it[1])),
        _ => records.sort_unstable(),
    }
}
