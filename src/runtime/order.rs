//! Finds the order of equally wide records of bytes, without moving them.
//!
//! Each record gets a key of one word: the first bits in which the records differ, then its number.
//! Keys are sorted, and records that tie get new keys from the bits in which those few differ.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::buffer;
use super::control::Control;
use super::error::Result;
use super::quicksort::Quicksort;
use super::simd::extract;

/// Up to this many records are compared directly.
const FEW: usize = 3;

/// Distinct records, end to end, with at least 16 bytes after the last.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub bytes: &'a [u8],
    pub width: usize,
    pub len: usize,
}

impl Records<'_> {
    /// Sixteen bytes of a record, from `offset`. Those past its end never decide, as records differ.
    #[inline(always)]
    fn window(self, number: u64, offset: usize) -> u128 {
        let bytes = &self.bytes[number as usize * self.width + offset..][..16];
        u128::from_be_bytes(bytes.try_into().expect("sixteen bytes"))
    }

    #[inline(always)]
    fn precedes(self, first: u64, second: u64, mut offset: usize) -> bool {
        while offset + 16 < self.width && self.window(first, offset) == self.window(second, offset)
        {
            offset += 16;
        }
        self.window(first, offset) < self.window(second, offset)
    }
}

/// The numbers of records in their order, and the working memory that finds them.
#[derive(Default)]
pub struct Order {
    pub numbers: Vec<u64>,
    /// Ranges of `numbers` whose records are equal up to an offset, and not yet in order.
    ties: Vec<(Range<usize>, usize)>,
    quicksort: Quicksort,
}

impl Order {
    /// Appends the order of `records` to `numbers`.
    pub fn append(&mut self, records: Records, control: &Control) -> Result<()> {
        let first = self.numbers.len();
        buffer::reserve(&mut self.numbers, records.len, control)?;
        self.numbers.extend(0..records.len as u64);
        dispatch!(control.level, simd => self.settle(simd, first, records, control))
    }

    #[inline(always)]
    fn settle<S: Simd>(
        &mut self,
        simd: S,
        first: usize,
        records: Records,
        control: &Control,
    ) -> Result<()> {
        let (numbers, mut pace) = (&mut self.numbers[first..], control.pace());
        if records.len <= FEW {
            insertion_sort(numbers, records, 0);
            return Ok(());
        }
        let number_bits = records.len.ilog2() + 1;
        let number_mask = (1 << number_bits) - 1;
        self.ties.push((0..records.len, 0));
        while let Some((range, mut offset)) = self.ties.pop() {
            let (start, keys) = (range.start, &mut numbers[range]);
            pace.advance(4 * keys.len())?;
            let mut differing = 0;
            while offset < records.width {
                let own = records.window(keys[0], offset);
                differing =
                    keys.iter().fold(0, |bits, &it| bits | records.window(it, offset) ^ own)
                        & !u128::MAX.unbounded_shr(8 * (records.width - offset).min(16) as u32);
                if differing != 0 {
                    break;
                }
                offset += 16;
            }
            if differing == 0 {
                continue;
            }
            let (high, low) = ((differing >> 64) as u64, differing as u64);
            let (high_shift, low_shift) = (64 - high.count_ones(), 64 - low.count_ones());
            for key in keys.iter_mut() {
                let window = records.window(*key, offset);
                let upper = extract(simd, (window >> 64) as u64, high).wrapping_shl(high_shift);
                let lower = extract(simd, window as u64, low).wrapping_shl(low_shift);
                // Keys are compared as signed numbers, so the top bit stays clear.
                *key |= (upper | lower.unbounded_shr(high.count_ones())) >> 1 & !number_mask;
            }
            self.quicksort.sort(simd, bytemuck::cast_slice_mut(keys), control)?;

            // The bytes before the first bit that the keys had no room for are settled.
            let mut unused = differing;
            for byte in (0..16).rev() {
                let rest = differing & ((1 << (8 * byte)) - 1);
                if (differing ^ rest).count_ones() > 63 - number_bits {
                    break;
                }
                (unused, offset) = (rest, offset + 1);
            }
            if unused == 0 && offset >= records.width {
                keys.iter_mut().for_each(|key| *key &= number_mask);
                continue;
            }
            let mut at = start;
            for tied in keys.chunk_by_mut(|a, b| a ^ b <= number_mask) {
                tied.iter_mut().for_each(|key| *key &= number_mask);
                if tied.len() > FEW {
                    self.ties.push((at..at + tied.len(), offset));
                } else {
                    insertion_sort(tied, records, offset);
                }
                at += tied.len();
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn insertion_sort(numbers: &mut [u64], records: Records, offset: usize) {
    for end in 1..numbers.len() {
        for at in (0..end).rev() {
            let (a, b) = (numbers[at], numbers[at + 1]);
            let swaps = records.precedes(b, a, offset);
            (numbers[at], numbers[at + 1]) = std::hint::select_unpredictable(swaps, (b, a), (a, b));
        }
    }
}
