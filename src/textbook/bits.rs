//! Sets as rows of bits: the "binarized database" of TripleEye's section 4.3.2.

use std::rc::Rc;

use super::store::StoredSets;
use crate::model::lists::Lists;
use crate::runtime::error::Result;

/// Shared, so that a tree and a hash table can hold the same set.
pub type Set = Rc<[u64]>;

pub fn words(width: usize) -> usize {
    width.div_ceil(64)
}

pub fn from_members(members: impl IntoIterator<Item = u32>, width: usize) -> Set {
    let mut set = vec![0; words(width)];
    for member in members {
        set[member as usize / 64] |= 1 << (member % 64);
    }
    set.into()
}

/// The lists of at least `minlen` members, as sets.
pub fn binarize(
    lists: &Lists,
    width: usize,
    minlen: u64,
    stored: &mut StoredSets,
) -> Result<Vec<Set>> {
    let long_enough = lists.iter().filter(|list| list.len() as u64 >= minlen);
    stored.add(long_enough.clone().count())?;
    let mut pace = stored.control().pace();
    long_enough
        .map(|list| {
            pace.advance(list.len() + words(width))?;
            Ok(from_members(list.iter().copied(), width))
        })
        .collect()
}

pub fn members(set: &[u64]) -> Vec<u32> {
    let mut members = Vec::new();
    for (position, mut word) in set.iter().copied().enumerate() {
        while word != 0 {
            members.push(64 * position as u32 + word.trailing_zeros());
            word &= word - 1;
        }
    }
    members
}

pub fn len(set: &[u64]) -> u64 {
    set.iter().map(|word| u64::from(word.count_ones())).sum()
}

/// Whether x ⊇ y.
pub fn contain(x: &[u64], y: &[u64]) -> bool {
    x.iter().zip(y).all(|(x, y)| x | y == *x)
}

/// Writes x ∩ y to `common`. Most intersections are thrown away, so they share one buffer.
pub fn intersect(x: &[u64], y: &[u64], common: &mut Vec<u64>) {
    common.clear();
    common.extend(x.iter().zip(y).map(|(x, y)| x & y));
}
