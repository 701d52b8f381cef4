//! A quicksort of distinct words, in which no branch depends on a comparison.

use fearless_simd::{i64x8, prelude::*};

use super::buffer::scratch;
use super::control::Control;
use super::error::Result;
use super::sort::sort;

/// Ranges of up to this many keys are not partitioned.
const FEW: usize = 32;
/// More keys than this go to the sort that can be interrupted.
const MOST: usize = 1 << 21;

/// Working memory.
#[derive(Default)]
pub struct Quicksort {
    keys: Vec<i64>,
    upper: Vec<i64>,
    /// The start and end of each range that is left, and how often it may still be partitioned.
    pending: Vec<(usize, usize, u32)>,
}

impl Quicksort {
    #[inline(always)]
    pub fn sort<S: Simd>(&mut self, simd: S, keys: &mut [i64], control: &Control) -> Result<()> {
        // Vectors of two keys gain nothing.
        if S::i64s::LEN < 4 || keys.len() > MOST {
            return sort(keys, control);
        }
        let copy = scratch(&mut self.keys, keys.len() + FEW);
        let upper = scratch(&mut self.upper, keys.len() + FEW);
        copy[..keys.len()].copy_from_slice(keys);
        self.pending.push((0, keys.len(), 2 * keys.len().ilog2()));
        while let Some((start, mut end, mut depth)) = self.pending.pop() {
            while end - start > FEW && depth > 0 {
                let middle = start + partition(simd, &mut copy[start..end], upper);
                depth -= 1;
                self.pending.push((middle, end, depth));
                end = middle;
            }
            let (from, to) = (&copy[start..], &mut keys[start..end]);
            match to.len() {
                ..=8 => place::<S, 1>(simd, from, to),
                9..=16 => place::<S, 2>(simd, from, to),
                17..=FEW => place::<S, 4>(simd, from, to),
                len => {
                    to.copy_from_slice(&from[..len]);
                    sort(to, control)?;
                }
            }
        }
        Ok(())
    }
}

/// Moves the keys under a pivot to the front; returns how many they are.
#[inline(always)]
fn partition<S: Simd>(simd: S, keys: &mut [i64], upper: &mut [i64]) -> usize {
    let (lanes, step) = (S::i64s::LEN, (keys.len() - 1) / 8);
    let median = |a: i64, b: i64, c: i64| a.min(b).max(a.max(b).min(c));
    let third = |at: usize| median(keys[at * step], keys[(at + 1) * step], keys[(at + 2) * step]);
    let (pivot, whole) = (median(third(0), third(3), third(6)), keys.len() / lanes * lanes);
    let mut low = 0;
    for at in (0..whole).step_by(lanes) {
        let some = S::i64s::from_slice(simd, &keys[at..at + lanes]);
        let is_low = some.simd_lt(pivot);
        some.compress(is_low).store_slice(&mut keys[low..][..lanes]);
        some.compress(!is_low).store_slice(&mut upper[at - low..][..lanes]);
        low += is_low.to_bitmask().count_ones() as usize;
    }
    for at in whole..keys.len() {
        let key = keys[at];
        (keys[low], upper[at - low]) = (key, key);
        low += usize::from(key < pivot);
    }
    let high = keys.len() - low;
    keys[low..].copy_from_slice(&upper[..high]);
    low
}

/// Fills `to` with the first keys of `from`, each at the count of those below it.
#[inline(always)]
fn place<S: Simd, const BLOCKS: usize>(simd: S, from: &[i64], to: &mut [i64]) {
    let (from, mut ranks) = (&from[..8 * BLOCKS], [i64x8::splat(simd, 0); BLOCKS]);
    let keys = &from[..to.len()];
    for &key in keys {
        for block in 0..BLOCKS {
            ranks[block] -=
                i64x8::from_slice(simd, &from[8 * block..][..8]).simd_gt(key).to_vector();
        }
    }
    let mut places = [[0; 8]; BLOCKS];
    for block in 0..BLOCKS {
        places[block] = ranks[block].to_array();
    }
    for (&place, &key) in places.as_flattened().iter().zip(keys) {
        to[place as usize] = key;
    }
}
