//! What the papers leave out: where results go, and what the sets that they store take.

use crate::runtime::control::{Charge, Control};
use crate::runtime::error::Result;

/// Receives a closed itemset, as ascending codes, and its support.
pub type Report<'a> = dyn FnMut(&[u32], u64) -> Result<()> + 'a;

/// The memory of a miner's sets, which is given back when the miner ends.
pub struct StoredSets<'a> {
    charge: Charge<'a>,
    bytes_per_set: usize,
}

impl<'a> StoredSets<'a> {
    /// What a set costs beside its bits: its allocation, a hash table's slot and a tree's node.
    const OVERHEAD: usize = 160;

    pub fn new(width: usize, control: &'a Control) -> Self {
        Self {
            charge: Charge::new(control),
            bytes_per_set: 8 * width.div_ceil(64) + Self::OVERHEAD,
        }
    }

    pub fn add(&mut self, sets: usize) -> Result<()> {
        self.charge.add(sets * self.bytes_per_set)
    }

    pub fn control(&self) -> &'a Control {
        self.charge.control
    }
}
