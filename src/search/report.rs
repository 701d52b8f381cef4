//! Turns the search's nodes into itemsets, as far as the output needs them.

use fearless_simd::{Level, dispatch, prelude::*};

use crate::model::batch::{Batch, mask_of};
use crate::model::names::Names;
use crate::runtime::buffer::scratch;
use crate::runtime::network::{LONGEST, Unsorted};
use crate::runtime::simd::{Flags, LANES, Lanes, deposit, set_bits, sort_distinct, vectorized};

/// A point on the [`Trail`] to come back to.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    path: usize,
    pairs: usize,
    /// Where the current legend starts and ends.
    legend: usize,
    legend_end: usize,
    path_mask: u128,
    legend_mask: u128,
}

/// What the path so far says about items. It grows and shrinks like a stack.
#[derive(Clone, Default)]
pub struct Trail {
    pub names: Names,
    masked: bool,
    /// The items that every itemset below the node holds, and that no table mentions any more.
    path: Vec<u32>,
    /// For each bit of a table, the item that it stands for. Room for a plane follows the last.
    legends: Vec<u32>,
    at: Mark,
}

impl Trail {
    pub fn new(names: Names, masked: bool) -> Self {
        Self { names, masked, ..Self::default() }
    }

    #[inline(always)]
    fn mask_of(&self, codes: &[u32]) -> u128 {
        if self.masked { mask_of(codes) } else { 0 }
    }

    #[inline(always)]
    pub fn mark(&self) -> Mark {
        Mark { path: self.path.len(), pairs: self.names.pairs(), ..self.at }
    }

    #[inline(always)]
    pub fn rewind(&mut self, mark: &Mark) {
        self.path.truncate(mark.path);
        self.names.truncate(mark.pairs);
        self.at = *mark;
    }

    #[inline(always)]
    pub fn join(&mut self, name: u32) {
        let from = self.path.len();
        self.names.unfold(name, &mut self.path);
        self.at.path_mask |= self.mask_of(&self.path[from..]);
    }

    /// Starts a legend that gives each item of each name a bit, in this order.
    pub fn set_legend(&mut self, names: impl Iterator<Item = u32>) {
        self.at.legend = self.at.legend_end;
        self.legends.truncate(self.at.legend);
        names.for_each(|name| self.names.unfold(name, &mut self.legends));
        self.at.legend_mask = self.mask_of(&self.legends[self.at.legend..]);
        self.at.legend_end = self.legends.len();
        self.legends.extend([0; 32]);
    }

    /// Follows a table that moves the bits in `joined` to the path and keeps those in `keep`.
    #[inline(always)]
    pub fn narrow(&mut self, joined: &[u32], keep: &[u32]) {
        let (old, new, path) = (self.at.legend, self.at.legend_end, self.path.len());
        let (legends, mut end) = (scratch(&mut self.legends, new + (new - old) + 32), new);
        for (plane, &word) in joined.iter().enumerate() {
            self.path.extend(set_bits(word).map(|bit| legends[old + plane * 32 + bit]));
        }
        for (plane, &word) in keep.iter().enumerate() {
            // Finished splitters have the highest bits, and no legend.
            for at in set_bits(word).map(|bit| old + plane * 32 + bit).take_while(|&at| at < new) {
                legends[end] = legends[at];
                end += 1;
            }
        }
        self.at.path_mask |= self.mask_of(&self.path[path..]);
        (self.at.legend, self.at.legend_end) = (new, end);
        self.at.legend_mask = self.mask_of(&self.legends[new..end]);
    }
}

pub struct Reporter {
    pub trail: Trail,
    pub batch: Batch,
    /// The itemsets of the batch whose codes are not in order yet.
    unsorted: Unsorted,
    /// Whether an itemset can repeat an item.
    repeats: bool,
}

impl Reporter {
    pub fn new(masked: bool, repeats: bool) -> Self {
        let (trail, unsorted) = Default::default();
        Self { trail, batch: Batch::new(masked), unsorted, repeats }
    }

    /// The batch, with each itemset's codes in order.
    pub fn finish(&mut self, level: Level) -> &mut Batch {
        if !self.unsorted.is_empty() {
            dispatch!(level, simd => self.unsorted.finish(simd, &mut self.batch.codes));
        }
        &mut self.batch
    }

    /// The itemset is the path and the items of `bits`.
    #[inline(always)]
    pub fn bits<S: Simd>(&mut self, simd: S, bits: &[u32]) {
        let Trail { path, legends, at, .. } = &self.trail;
        if self.batch.masked {
            // A legend ascends, so depositing spells it out: under the legend [1, 4, 5], whose mask
            // is 0b110010, the bits 0b101 become 0b100010.
            debug_assert!(legends[at.legend..at.legend_end].is_sorted());
            let word = |plane: usize| u128::from(bits.get(plane).copied().unwrap_or(0));
            let packed = word(0) | word(1) << 32 | word(2) << 64 | word(3) << 96;
            let (low, high) = (at.legend_mask as u64, (at.legend_mask >> 64) as u64);
            let upper = deposit(simd, (packed >> low.count_ones()) as u64, high);
            let spread = u128::from(deposit(simd, packed as u64, low)) | u128::from(upper) << 64;
            return self.batch.masks.push(at.path_mask | spread);
        }
        let (from, codes) = (self.batch.codes.len(), &mut self.batch.codes);
        codes.extend_from_slice(path);
        vectorized!(simd, {
            let planes = legends[at.legend..].as_chunks::<32>().0;
            for (legend, word) in planes.iter().zip(bits).filter(|(_, word)| **word != 0) {
                for (&items, byte) in legend.as_chunks::<LANES>().0.iter().zip(word.to_le_bytes()) {
                    let held = Flags::from_bitmask(simd, byte.into());
                    let len = codes.len() + byte.count_ones() as usize;
                    codes.extend_from_slice(
                        &Lanes::load_array(simd, items).compress(held).to_array(),
                    );
                    codes.truncate(len);
                }
            }
        });
        self.sort_from(simd, from);
    }

    /// The itemset is the path and the items of `names`.
    #[inline(always)]
    pub fn names<S: Simd>(&mut self, simd: S, names: impl Iterator<Item = u32>) {
        let from = self.batch.codes.len();
        for name in names {
            self.trail.names.unfold(name, &mut self.batch.codes);
        }
        self.add_path(simd, from);
    }

    /// The itemset is the path and the items of those `names` that have a bit in `chosen`.
    #[inline(always)]
    pub fn chosen_names<S: Simd>(&mut self, simd: S, names: &[u32], chosen: &[u32]) {
        let from = self.batch.codes.len();
        for (at, words) in chosen.chunks(2).enumerate() {
            // Longer loops end less often, and each end is mispredicted.
            let word = u64::from(words[0]) | u64::from(words.get(1).copied().unwrap_or(0)) << 32;
            for bit in set_bits(word) {
                self.trail.names.unfold(names[64 * at + bit], &mut self.batch.codes);
            }
        }
        self.add_path(simd, from);
    }

    /// Completes the itemset whose codes start at `from`.
    #[inline(always)]
    fn add_path<S: Simd>(&mut self, simd: S, from: usize) {
        if self.batch.masked {
            self.batch.masks.push(self.trail.at.path_mask | mask_of(&self.batch.codes));
            return self.batch.codes.clear();
        }
        self.batch.codes.extend_from_slice(&self.trail.path);
        self.sort_from(simd, from);
    }

    #[inline(always)]
    fn sort_from<S: Simd>(&mut self, simd: S, from: usize) {
        let codes = &mut self.batch.codes[from..];
        if codes.len() <= LONGEST {
            self.unsorted.add(simd, &mut self.batch.codes, from);
        } else if self.repeats {
            codes.sort_unstable();
        } else if !codes.is_sorted() {
            vectorized!(simd, { sort_distinct(simd, codes) });
        }
    }
}
