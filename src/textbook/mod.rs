//! The papers' algorithms as they are printed, for study and for cross-checks of the tuned miners.
//!
//! Comments of the form "Line 4" refer to the papers' pseudocode. Rows hold distinct item codes
//! below `items`, in any order, and may be empty or repeated.

mod bits;
pub mod naive;
mod oi_tree;
pub mod prefix_tree;
mod table;
#[cfg(test)]
mod tests;
pub mod tripleeye;

pub use self::table::mine_table;

use crate::control::{Control, Result};

/// Receives a closed itemset, as ascending codes, and its support.
pub type Report<'a> = dyn FnMut(&[u32], u64) -> Result<()> + 'a;

/// The memory that a miner's stored sets take of the budget, given back when the miner ends.
struct Loan<'a> {
    control: &'a Control,
    bytes_per_set: usize,
    bytes: usize,
}

impl<'a> Loan<'a> {
    /// What a set costs beside its bits: its allocation, a hash table's slot and a tree's node.
    const OVERHEAD: usize = 160;

    fn new(width: usize, control: &'a Control) -> Self {
        Self { control, bytes_per_set: 8 * bits::words(width) + Self::OVERHEAD, bytes: 0 }
    }

    fn charge(&mut self, sets: usize) -> Result<()> {
        self.bytes += sets * self.bytes_per_set;
        self.control.charge(sets * self.bytes_per_set)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.control.refund(self.bytes);
    }
}
