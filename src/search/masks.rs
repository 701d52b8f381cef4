//! Rows as masks of up to 256 items: a table that the prefix tree can split by bit as it is.

use std::borrow::Borrow;

use fearless_simd::prelude::*;

use super::bitsets::{Bitsets, PLANE, WEIGHT, planes_for};
use super::frame::{MASK_PLANES, Mask};
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::simd::{LANES, Lanes};

pub const MASK_BITS: usize = 32 * MASK_PLANES;
/// Kernels add weights in signed 32-bit lanes, so those of one table must not sum to more.
pub const LANE_LIMIT: u64 = i32::MAX as u64 - 1;

#[derive(Default)]
pub struct MaskRows {
    pub(super) sets: Bitsets,
}

impl MaskRows {
    /// The mask of the one item that has this `bit`.
    pub fn mask_of(bit: usize) -> Mask {
        std::array::from_fn(|plane| u32::from(plane == bit / 32) << (bit % 32))
    }

    /// Empties it, and makes room for `rows` masks of so many `bits`.
    pub fn reset(&mut self, bits: usize, rows: usize, control: &Control) -> Result<()> {
        let words = Bitsets::bytes(planes_for(bits), rows + 2 * LANES) / 4;
        if self.sets.words.len() < words {
            buffer::resize(&mut self.sets.words, words, control)?;
        }
        self.sets.reset(planes_for(bits), rows);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.sets.len
    }

    pub fn all_have(&self, bit: usize) -> bool {
        self.sets.column(PLANE + bit / 32)[..self.len()]
            .iter()
            .all(|word| word >> (bit % 32) & 1 == 1)
    }

    /// A row of no weight is left out.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, mask: Lanes<S>, weight: u32) {
        let Bitsets { words, stride, planes, len } = &mut self.sets;
        for (plane, &word) in mask.to_array().iter().enumerate().take(*planes) {
            words[(PLANE + plane) * *stride + *len] = word;
        }
        words[WEIGHT * *stride + *len] = weight;
        *len += usize::from(weight > 0);
    }

    /// All the rows of `parts`, which have equally many `planes`.
    fn joined<Part: Borrow<Self>>(
        parts: Vec<Part>,
        planes: usize,
        control: &Control,
    ) -> Result<Self> {
        let mut all = Self::default();
        all.reset(32 * planes, parts.iter().map(|part| part.borrow().len()).sum(), control)?;
        for part in parts {
            let (sets, first) = (&part.borrow().sets, all.len());
            for column in (PLANE..PLANE + planes).chain([WEIGHT]) {
                all.sets.column_mut(column)[first..][..sets.len]
                    .copy_from_slice(&sets.column(column)[..sets.len]);
            }
            all.sets.len += sets.len;
        }
        Ok(all)
    }

    /// All the rows of `parts`, which have so many `bits`.
    pub fn concat(parts: Vec<Self>, bits: usize, control: &Control) -> Result<Self> {
        Self::joined(parts, planes_for(bits), control)
    }

    /// The same rows, with no room to spare.
    pub fn copied(&self, control: &Control) -> Result<Self> {
        Self::joined(vec![self], self.sets.planes, control)
    }
}
