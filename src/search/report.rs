//! Turns the search's nodes into itemsets, as far as the output needs them.

use fearless_simd::prelude::*;

use crate::model::batch::{Batch, mask_of};
use crate::model::names::Names;
use crate::runtime::simd::{deposit, set_bits, sort_distinct};

/// A point on the [`Trail`] to come back to.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    path: usize,
    pairs: usize,
    legends: usize,
    /// Where the current legend starts.
    legend: usize,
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
    /// For each bit of a table, the item that it stands for.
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
        let (path, legends) = (self.path.len(), self.legends.len());
        Mark { path, legends, pairs: self.names.pairs(), ..self.at }
    }

    #[inline(always)]
    pub fn rewind(&mut self, mark: &Mark) {
        self.path.truncate(mark.path);
        self.legends.truncate(mark.legends);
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
        self.at.legend = self.legends.len();
        names.for_each(|name| self.names.unfold(name, &mut self.legends));
        self.at.legend_mask = self.mask_of(&self.legends[self.at.legend..]);
    }

    /// Follows a table that moves the bits in `joined` to the path and keeps those in `keep`.
    #[inline(always)]
    pub fn narrow(&mut self, joined: &[u32], keep: &[u32]) {
        let (old, new, path) = (self.at.legend, self.legends.len(), self.path.len());
        for (plane, &word) in joined.iter().enumerate() {
            self.path.extend(set_bits(word).map(|bit| self.legends[old + plane * 32 + bit]));
        }
        for (plane, &word) in keep.iter().enumerate() {
            // Finished splitters have the highest bits, and no legend.
            for at in set_bits(word).map(|bit| old + plane * 32 + bit).take_while(|&at| at < new) {
                self.legends.push(self.legends[at]);
            }
        }
        self.at.path_mask |= self.mask_of(&self.path[path..]);
        (self.at.legend, self.at.legend_mask) = (new, self.mask_of(&self.legends[new..]));
    }
}

pub struct Reporter {
    pub trail: Trail,
    pub batch: Batch,
    /// Whether an itemset can repeat an item.
    repeats: bool,
}

impl Reporter {
    pub fn new(masked: bool, repeats: bool) -> Self {
        Self { trail: Trail::default(), batch: Batch::new(masked), repeats }
    }

    /// The itemset is the path and the items of `bits`.
    #[inline(always)]
    pub fn bits<S: Simd>(&mut self, simd: S, bits: &[u32]) {
        let Trail { path, legends, at, .. } = &self.trail;
        if self.batch.masked {
            // A legend ascends, so depositing spells it out: under the legend [1, 4, 5], whose mask
            // is 0b110010, the bits 0b101 become 0b100010.
            debug_assert!(legends[at.legend..].is_sorted());
            let word = |plane: usize| u128::from(bits.get(plane).copied().unwrap_or(0));
            let packed = word(0) | word(1) << 32 | word(2) << 64 | word(3) << 96;
            let (low, high) = (at.legend_mask as u64, (at.legend_mask >> 64) as u64);
            let upper = deposit(simd, (packed >> low.count_ones()) as u64, high);
            let spread = u128::from(deposit(simd, packed as u64, low)) | u128::from(upper) << 64;
            return self.batch.masks.push(at.path_mask | spread);
        }
        let from = self.batch.codes.len();
        self.batch.codes.extend_from_slice(path);
        for (plane, &word) in bits.iter().enumerate() {
            let first = at.legend + plane * 32;
            self.batch.codes.extend(set_bits(word).map(|bit| legends[first + bit]));
        }
        self.sort_from(simd, from);
    }

    /// The itemset is the path and the items of `names`.
    #[inline(always)]
    pub fn names<S: Simd>(&mut self, simd: S, names: impl Iterator<Item = u32>) {
        let from = self.batch.codes.len();
        for name in names {
            self.trail.names.unfold(name, &mut self.batch.codes);
        }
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
        if self.repeats {
            codes.sort_unstable();
        } else if codes.len() <= 16 || !codes.is_sorted() {
            simd.vectorize(
                #[inline(always)]
                || sort_distinct(simd, codes),
            );
        }
    }
}
