//! The first children of a sparse frame have the most elements and the fewest candidates. Visiting
//! one would tally every finished splitter, only to find that none holds all its elements. So their
//! results come from a table over the subsets of those few candidates, and each is then checked
//! against its own elements, of which the first three or four mostly settle it.

use fearless_simd::prelude::*;

use super::bitsets::grow;
use super::cube::MAX_AXES;
use super::frame::Sparse;
use super::{Kernel, kernel};
use crate::control::Result;
use crate::query::Kind;
use crate::simd::{LANES, load, set_bits};

#[derive(Default)]
pub struct Leaders {
    /// For each element, the leading candidates that hold it.
    masks: Vec<u32>,
    /// For each subset of them, the weight of its elements, and the leaders that hold them all.
    weights: Vec<u64>,
    closures: Vec<u32>,
    /// Subsets whose elements all have some other splitter, as their supersets then do too.
    repeats: Vec<u32>,
    /// For each splitter, the last step of a check at which all elements so far had it.
    stamps: Vec<u64>,
    step: u64,
}

impl Kernel<'_> {
    /// Reports all that lies in a node's first few children; returns how many those are.
    #[inline(always)]
    pub(super) fn settle_leaders<S: Simd>(
        &mut self,
        simd: S,
        table: &Sparse,
        joined: u64,
    ) -> Result<usize> {
        // The table then has about as many cells as there are elements.
        let count =
            (table.holders.len().max(1).ilog2() as usize).min(MAX_AXES).min(table.held.len());
        if self.rules.kind != Kind::Closed || 1 << count < LANES {
            return Ok(0);
        }
        kernel!(simd, {
            let mut leaders = std::mem::take(&mut self.leaders);
            leaders.tabulate(table, count);
            self.work += ((count << count) + 12 * table.holders.len()) as u64;
            for subset in 1..1u32 << count {
                let remaining = leaders.weights[subset as usize];
                if !self.rules.remaining.holds(remaining)
                    | (leaders.closures[subset as usize] != subset)
                {
                    continue;
                }
                let added: u64 = set_bits(subset).map(|bit| table.splitters.weights[bit]).sum();
                if !self.rules.joined.holds(joined + added)
                    || leaders.repeats.iter().any(|repeat| repeat & !subset == 0)
                {
                    continue;
                }
                let (is_repeat, steps) = leaders.check(simd, table, count as u32, subset);
                self.work += 100 + 3 * steps as u64;
                self.pace.advance(steps)?;
                if is_repeat {
                    leaders.repeats.push(subset);
                } else if self.reporter.note(&self.rules, joined + added, remaining) {
                    if self.rules.names_splitters() {
                        self.reporter
                            .names(simd, set_bits(subset).map(|bit| table.splitters.names[bit]));
                    } else {
                        let elements = Elements::new(simd, &leaders.masks, subset);
                        self.reporter.names(simd, elements.map(|at| table.elements.names[at]));
                    }
                }
            }
            self.leaders = leaders;
            Ok(count)
        })
    }
}

impl Leaders {
    #[inline(always)]
    fn tabulate(&mut self, table: &Sparse, count: usize) {
        self.masks.clear();
        self.masks.resize(table.holders.len().next_multiple_of(64), 0);
        for leader in 0..count {
            table.held[leader].iter().for_each(|&at| self.masks[at as usize] |= 1 << leader);
        }
        let (weights, closures) =
            (grow(&mut self.weights, 1 << count), grow(&mut self.closures, 1 << count));
        weights.fill(0);
        closures.fill(!0);
        for (&mask, &weight) in self.masks.iter().zip(&table.elements.weights) {
            weights[mask as usize] += weight;
            closures[mask as usize] = mask;
        }
        fold(weights, |own, superset| own + superset);
        fold(closures, |own, superset| own & superset);
        self.repeats.clear();
        grow(&mut self.stamps, table.splitters.weights.len());
    }

    /// Whether a splitter that is no leader holds all elements of `subset`, and the steps it took.
    #[inline(always)]
    fn check<S: Simd>(
        &mut self,
        simd: S,
        table: &Sparse,
        count: u32,
        subset: u32,
    ) -> (bool, usize) {
        let (stamps, mut steps) = (&mut self.stamps[..], 0);
        let mut elements = Elements::new(simd, &self.masks, subset);
        let first = elements.next().expect("the subset has weight");
        self.step += 1;
        let mut any = false;
        for &splitter in &table.holders[first] {
            stamps[splitter as usize] = self.step * u64::from(splitter >= count);
            any |= splitter >= count;
        }
        while any && let Some(element) = elements.next() {
            let (step, holders) = (self.step, &table.holders[element]);
            any = false;
            for &splitter in holders {
                let stamp = &mut stamps[splitter as usize];
                any |= *stamp == step;
                *stamp += u64::from(*stamp == step);
            }
            self.step += 1;
            steps += 10 + holders.len();
        }
        (any, steps + elements.next / 16)
    }
}

/// The zeta transform: combines each cell with all its supersets.
#[inline(always)]
fn fold<T: Copy>(cells: &mut [T], combine: impl Fn(T, T) -> T) {
    for block in cells.as_chunks_mut::<LANES>().0 {
        for axis in [1, 2, 4] {
            for cell in 0..LANES {
                if cell & axis == 0 {
                    block[cell] = combine(block[cell], block[cell | axis]);
                }
            }
        }
    }
    let blocks = cells.as_chunks_mut::<LANES>().0;
    for axis in 0..blocks.len().ilog2() {
        for pair in blocks.chunks_exact_mut(2 << axis) {
            let (without, with) = pair.split_at_mut(1 << axis);
            for (own, superset) in without.iter_mut().zip(with) {
                *own = std::array::from_fn(|lane| combine(own[lane], superset[lane]));
            }
        }
    }
}

/// The elements that have all of a subset, found 64 at a time.
struct Elements<'a, S> {
    simd: S,
    masks: &'a [u32],
    subset: u32,
    next: usize,
    pending: u64,
}

impl<'a, S> Elements<'a, S> {
    #[inline(always)]
    fn new(simd: S, masks: &'a [u32], subset: u32) -> Self {
        Self { simd, masks, subset, next: 0, pending: 0 }
    }
}

impl<S: Simd> Iterator for Elements<'_, S> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.pending == 0 {
            let masks = self.masks.get(self.next..self.next + 64)?;
            for at in (0..64).step_by(LANES) {
                self.pending |=
                    (!load(self.simd, masks, at) & self.subset).simd_eq(0).to_bitmask() << at;
            }
            self.next += 64;
        }
        let lane = self.pending.trailing_zeros() as usize;
        self.pending &= self.pending - 1;
        Some(self.next - 64 + lane)
    }
}
