//! Turns the search's nodes into itemsets, as far as the sink needs them.

use fearless_simd::prelude::*;

use super::Rules;
use crate::found::{Detail, Found, mask_of};
use crate::names::Names;
use crate::simd::{deposit, set_bits, sort_distinct};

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

#[derive(Default)]
pub struct Reporter {
    pub trail: Trail,
    pub found: Found,
    /// Whether an itemset can repeat an item.
    pub repeats: bool,
}

impl Reporter {
    /// Records a node if it passes the bounds; returns whether its items must follow.
    #[inline(always)]
    pub fn note(&mut self, rules: &Rules, joined: u64, remaining: u64) -> bool {
        let passes = rules.joined.holds(joined) & rules.remaining.holds(remaining);
        if rules.detail == Detail::Count || !passes {
            self.found.count += u64::from(passes);
            return false;
        }
        self.record(rules, joined, remaining)
    }

    /// The same for a node that is known to pass, where the sink needs more than a count.
    #[inline(always)]
    pub fn record(&mut self, rules: &Rules, joined: u64, remaining: u64) -> bool {
        self.found.count += 1;
        let (length, support) = rules.direction.orient(joined, remaining);
        self.found.lengths.push(length as u32);
        self.found.supports.push(support);
        rules.detail == Detail::Items
    }

    /// The itemset is the path and the items of `bits`.
    #[inline(always)]
    pub fn bits<S: Simd>(&mut self, simd: S, bits: &[u32]) {
        let Trail { path, legends, at, .. } = &self.trail;
        if self.found.masked {
            let word = |plane: usize| u128::from(bits.get(plane).copied().unwrap_or(0));
            let packed = word(0) | word(1) << 32 | word(2) << 64 | word(3) << 96;
            let (low, high) = (at.legend_mask as u64, (at.legend_mask >> 64) as u64);
            let upper = deposit(simd, (packed >> low.count_ones()) as u64, high);
            let spread = u128::from(deposit(simd, packed as u64, low)) | u128::from(upper) << 64;
            return self.found.masks.push(at.path_mask | spread);
        }
        let from = self.found.codes.len();
        self.found.codes.extend_from_slice(path);
        for (plane, &word) in bits.iter().enumerate() {
            let first = at.legend + plane * 32;
            self.found.codes.extend(set_bits(word).map(|bit| legends[first + bit]));
        }
        self.sort_from(simd, from);
    }

    /// The itemset is the path and the items of `names`.
    #[inline(always)]
    pub fn names<S: Simd>(&mut self, simd: S, names: impl Iterator<Item = u32>) {
        let from = self.found.codes.len();
        for name in names {
            self.trail.names.unfold(name, &mut self.found.codes);
        }
        if self.found.masked {
            self.found.masks.push(self.trail.at.path_mask | mask_of(&self.found.codes));
            return self.found.codes.clear();
        }
        self.found.codes.extend_from_slice(&self.trail.path);
        self.sort_from(simd, from);
    }

    #[inline(always)]
    fn sort_from<S: Simd>(&mut self, simd: S, from: usize) {
        let codes = &mut self.found.codes[from..];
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
