//! A batch of itemsets on its way from the search to an output.

use fearless_simd::{Level, dispatch, mask8x16, prelude::*, u8x16};

use super::column::Column;
use crate::runtime::buffer::scratch;
use crate::runtime::instruction_sets;

/// How much of each itemset an output needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    Count,
    /// Length and support.
    Sizes,
    Items,
}

/// The most items for which itemsets travel as masks.
pub const MASK_ITEMS: usize = 128;

/// Meaningful only where all codes are below 128.
#[inline(always)]
pub fn mask_of(codes: &[u32]) -> u128 {
    codes.iter().fold(0, |mask, &code| mask | 1 << (code % 128))
}

#[derive(Clone, Default)]
pub struct Batch {
    pub count: u64,
    pub supports: Vec<u64>,
    pub lengths: Vec<u32>,
    /// Whether the items are in `masks`, a bit a code, or in `codes`.
    pub masked: bool,
    pub masks: Vec<u128>,
    /// The itemsets end to end, each ascending.
    pub codes: Vec<u32>,
    /// Further columns, such as the closures of generators, with a value for each itemset.
    pub extras: Vec<Column<u32>>,
}

/// How much a result holds, or is estimated to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub itemsets: f64,
    /// The sum of their lengths.
    pub items: f64,
    /// What finding them takes, in the search's units of work.
    pub work: f64,
}

impl Size {
    pub(crate) fn of(batch: &Batch, work: u64) -> Self {
        Self { itemsets: batch.count as f64, items: batch.total_length() as f64, work: work as f64 }
    }

    pub(crate) fn add(&mut self, other: Size, times: f64) {
        self.itemsets += other.itemsets * times;
        self.items += other.items * times;
        self.work += other.work * times;
    }
}

impl Batch {
    pub fn new(masked: bool) -> Self {
        Self { masked, ..Self::default() }
    }

    /// An empty batch whose extras have the types of these.
    pub fn like(masked: bool, extras: &[Column<u32>]) -> Self {
        Self {
            extras: extras.iter().map(|column| Column::new(column.dtype())).collect(),
            ..Self::new(masked)
        }
    }

    pub fn clear(&mut self) {
        self.count = 0;
        self.supports.clear();
        self.lengths.clear();
        self.masks.clear();
        self.codes.clear();
        self.extras.iter_mut().for_each(Column::clear);
    }

    /// Whether the batch should be handed over while it is still in cache.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.lengths.len() + self.codes.len() / 16 >= 2048
            || !self.extras.is_empty() && self.extra_bytes(4) > 1 << 18
    }

    pub fn push(&mut self, codes: &[u32], support: u64) {
        self.count += 1;
        self.supports.push(support);
        self.lengths.push(codes.len() as u32);
        if self.masked {
            self.masks.push(mask_of(codes));
        } else {
            self.codes.extend_from_slice(codes);
        }
    }

    /// What the extras take once an item takes `item_bytes`.
    pub fn extra_bytes(&self, item_bytes: usize) -> usize {
        self.extras.iter().map(|column| column.bytes(0..column.len(), item_bytes)).sum()
    }

    pub fn total_length(&self) -> usize {
        self.lengths.iter().map(|&length| length as usize).sum()
    }

    /// The codes of `masks`, end to end.
    ///
    /// Sixteen bits of a mask write as many codes at once, and the next overwrite those to spare.
    pub fn unmask<'a>(&self, level: Level, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        dispatch!(level, simd => {
            let (codes, mut filled) = (scratch(buffer, self.total_length() + 16), 0);
            let all = self.masks.iter().fold(0, |all, mask| all | mask);
            let steps = 8 - all.leading_zeros() as usize / 16;
            for mask in &self.masks {
                let mut next = u8x16::from_fn(simd, |lane| lane as u8);
                for &bits in &mask.to_le_bytes().as_chunks().0[..steps] {
                    let bits = u16::from_le_bytes(bits);
                    let held = next.compress(mask8x16::from_bitmask(simd, bits.into()));
                    held.store_slice(&mut codes[filled..][..16]);
                    filled += bits.count_ones() as usize;
                    next += 16;
                }
            }
            &codes[..filled]
        })
    }

    /// Fills `codes`, whichever way the items came.
    pub fn spell_out(&mut self) {
        if self.masked {
            let (level, buffer) = (instruction_sets::level(), &mut Vec::new());
            self.codes = self.unmask(level, buffer).iter().map(|&code| code.into()).collect();
        }
    }

    /// Each itemset's codes and support; needs `codes`.
    pub fn iter(&self) -> impl Iterator<Item = (&[u32], u64)> {
        let mut rest = &self.codes[..];
        let next = move |&length: &u32| rest.split_off(..length as usize).expect("lengths add up");
        self.lengths.iter().map(next).zip(self.supports.iter().copied())
    }

    /// The invariant: as far as `detail` goes, each itemset has its items, in order.
    pub fn is_whole(&self, detail: Detail) -> bool {
        let sized = if detail == Detail::Count { 0 } else { self.count as usize };
        let has_items = || match self.masked {
            true => {
                self.masks.iter().map(|mask| mask.count_ones()).eq(self.lengths.iter().copied())
            }
            false => {
                self.codes.len() == self.total_length()
                    && self.iter().all(|(codes, _)| codes.is_sorted())
            }
        };
        (self.lengths.len(), self.supports.len()) == (sized, sized)
            && (detail != Detail::Items || has_items())
    }
}
