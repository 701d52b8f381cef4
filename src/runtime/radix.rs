//! Sorts fixed-size records of words, most significant word first.

use fearless_simd::{dispatch, prelude::*};

use super::buffer;
use super::control::Control;
use super::error::Result;
use super::simd::extract;

/// Ranges of up to this many records are sorted by comparison.
const FEW: usize = 48;

pub fn sort_records(words: &mut [u64], width: usize, control: &Control) -> Result<()> {
    dispatch!(control.level, simd => match width {
        1 => sort::<_, 1>(simd, words, 1, control),
        2 => sort::<_, 2>(simd, words, 2, control),
        3 => sort::<_, 3>(simd, words, 3, control),
        _ => sort::<_, 0>(simd, words, width, control),
    })
}

/// Partitions on the leading bits in which records differ, so shared prefixes cost nothing.
/// `WIDTH` is `width`, or zero for records too wide to have a kernel of their own.
#[inline(always)]
fn sort<S: Simd, const WIDTH: usize>(
    simd: S,
    words: &mut [u64],
    width: usize,
    control: &Control,
) -> Result<()> {
    let width = if WIDTH == 0 { width } else { WIDTH };
    let (mut scratch, mut starts, mut pace) = (Vec::new(), Vec::new(), control.pace());
    let mut pending = vec![(0..words.len(), 0)];
    while let Some((span, first_word)) = pending.pop() {
        let (offset, records) = (span.start, &mut words[span]);
        let len = records.len() / width;
        if len <= FEW && sort_few::<WIDTH>(records) || len < 2 {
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

/// Returns whether records of this width can be sorted by comparison.
#[inline(always)]
fn sort_few<const WIDTH: usize>(records: &mut [u64]) -> bool {
    match WIDTH {
        1 => records.sort_unstable(),
        2 => records
            .as_chunks_mut()
            .0
            .sort_unstable_by_key(|&[high, low]| u128::from(high) << 64 | u128::from(low)),
        3 => records.as_chunks_mut::<3>().0.sort_unstable(),
        _ => return false,
    }
    true
}
