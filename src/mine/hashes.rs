//! Zobrist hashing: an itemset's hash is the XOR of 128 random bits for each of its items, so that
//! of a subset takes one step.

use std::hash::{BuildHasher, RandomState};

/// Hashes stand in for items in comparisons. Any 129 of them have a subset whose XOR is zero, so
/// the bits are drawn anew for each search, and no input can be made to collide. A table that
/// compares 64 of the bits then errs once in 2^64 probes. No result depends on the draw.
pub struct ItemHashes(Vec<u128>);

impl ItemHashes {
    pub fn new(items: usize) -> Self {
        let key = RandomState::new();
        let half = |number: usize| u128::from(key.hash_one(number));
        Self((0..items).map(|item| half(2 * item) << 64 | half(2 * item + 1)).collect())
    }

    #[inline]
    pub fn of(&self, itemset: &[u32]) -> u128 {
        itemset.iter().fold(0, |hash, &item| hash ^ self.0[item as usize])
    }
}
