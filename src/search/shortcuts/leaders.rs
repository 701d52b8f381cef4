//! The first candidates of a sparse frame are its *leaders*. Their children have the most elements
//! and the fewest candidates, and a visit would tally every finished splitter, only to find that
//! none holds all the elements. So their results come from a table over the subsets of the leaders.
//! Each is then checked against its own elements, of which the first three or four mostly settle it.

use fearless_simd::prelude::*;

use super::zeta::fold_supersets;
use crate::model::matrix::Matrix;
use crate::runtime::buffer::scratch;
use crate::runtime::error::Result;
use crate::runtime::simd::{LANES, load, set_bits, vectorized};
use crate::search::context::{Context, MAX_AXES};
use crate::search::cost::Operation;
use crate::search::frame::{Frame, SparseTable};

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

impl Leaders {
    /// Reports all that lies in the first few children of `node`; returns how many those are.
    #[inline(always)]
    pub fn settle<S: Simd>(
        &mut self,
        simd: S,
        cx: &mut Context,
        table: &SparseTable,
        node: &Frame,
    ) -> Result<usize> {
        let (matrix, elements) = (&table.matrix, table.matrix.holders.len());
        // The table then has about as many cells as there are elements.
        let most = (elements.max(1).ilog2() as usize).min(MAX_AXES).min(table.held.len());
        let reach: u64 = matrix.splitters.weights[..most].iter().sum();
        let count = most.min(cx.constraints.most_axes(node.joined + reach, node.remaining));
        if !cx.constraints.kind.is_symmetric() || 1 << count < LANES {
            return Ok(0);
        }
        vectorized!(simd, {
            self.tabulate(table, count);
            cx.spend(Operation::TabulateLeaders { leaders: count, elements });
            for subset in 1..1u32 << count {
                let remaining = self.weights[subset as usize];
                if !cx.constraints.remaining.holds(remaining)
                    | (self.closures[subset as usize] != subset)
                {
                    continue;
                }
                let added: u64 = set_bits(subset).map(|bit| matrix.splitters.weights[bit]).sum();
                if !cx.constraints.joined.holds(node.joined + added)
                    || self.repeats.iter().any(|repeat| repeat & !subset == 0)
                {
                    continue;
                }
                let (is_repeat, steps) = self.check(simd, matrix, count as u32, subset);
                cx.spend(Operation::CheckLeaders { steps });
                cx.pace.advance(steps)?;
                cx.reach("a leader that is a repeat", is_repeat);
                if is_repeat {
                    self.repeats.push(subset);
                } else if !cx.offer(node.joined + added, remaining) {
                } else if cx.constraints.names_splitters() {
                    cx.reporter
                        .names(simd, set_bits(subset).map(|bit| matrix.splitters.names[bit]));
                } else {
                    let elements = Elements::new(simd, &self.masks, subset);
                    cx.reporter.names(simd, elements.map(|at| matrix.elements.names[at]));
                }
            }
            Ok(count)
        })
    }

    #[inline(always)]
    fn tabulate(&mut self, table: &SparseTable, count: usize) {
        self.masks.clear();
        self.masks.resize(table.matrix.holders.len().next_multiple_of(64), 0);
        for leader in 0..count {
            table.held[leader].iter().for_each(|&at| self.masks[at as usize] |= 1 << leader);
        }
        let (weights, closures) =
            (scratch(&mut self.weights, 1 << count), scratch(&mut self.closures, 1 << count));
        weights.fill(0);
        closures.fill(!0);
        for (&mask, &weight) in self.masks.iter().zip(&table.matrix.elements.weights) {
            weights[mask as usize] += weight;
            closures[mask as usize] = mask;
        }
        fold(weights, |own, superset| own + superset);
        fold(closures, |own, superset| own & superset);
        self.repeats.clear();
        scratch(&mut self.stamps, table.matrix.splitters.weights.len());
    }

    /// Whether a splitter that is no leader holds all elements of `subset`, and the steps it took.
    /// A splitter's stamp keeps up with the step for as long as each element has it.
    #[inline(always)]
    fn check<S: Simd>(
        &mut self,
        simd: S,
        matrix: &Matrix,
        count: u32,
        subset: u32,
    ) -> (bool, usize) {
        let (stamps, mut steps) = (&mut self.stamps[..], 0);
        let mut elements = Elements::new(simd, &self.masks, subset);
        let first = elements.next().expect("the subset has weight");
        self.step += 1;
        let mut any = false;
        for &splitter in &matrix.holders[first] {
            stamps[splitter as usize] = self.step * u64::from(splitter >= count);
            any |= splitter >= count;
        }
        while any && let Some(element) = elements.next() {
            let (step, holders) = (self.step, &matrix.holders[element]);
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

/// The zeta transform within each eight cells, and then across them a vector at a time.
#[inline(always)]
fn fold<T: Copy>(cells: &mut [T], combine: impl Fn(T, T) -> T + Copy) {
    let blocks = cells.as_chunks_mut::<LANES>().0;
    blocks.iter_mut().for_each(|block| fold_supersets(block, combine));
    fold_supersets(
        blocks,
        #[inline(always)]
        |a, b| std::array::from_fn(|lane| combine(a[lane], b[lane])),
    );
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
