//! Algorithm 1 of the TripleEye paper: intersect each closed itemset with all that are known.
//! It is the baseline that shows what the OI-Tree saves.

use foldhash::HashSet;

use super::bits::{self, Set};
use super::store::StoredSets;
use crate::model::lists::Lists;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// How many intersections it takes to find the closed itemsets: the cost in the paper's Figure 6.
pub fn intersections(rows: &Lists, items: usize, minlen: u64, control: &Control) -> Result<u64> {
    let minlen = minlen.max(1);
    let mut stored = StoredSets::new(items, control);
    // Line 1.
    let rows = bits::binarize(rows, items, minlen, &mut stored)?;
    Ok(search(&rows, minlen, &mut stored)?.1)
}

/// Returns the set C of all closed itemsets, and the number of intersections.
pub(super) fn search(
    rows: &[Set],
    minlen: u64,
    stored: &mut StoredSets,
) -> Result<(Vec<Set>, u64)> {
    let mut pace = stored.control().pace();
    let mut intersections = 0;
    let mut common = Vec::new();
    // Lines 2 and 3.
    let (mut c, mut in_c) = (Vec::new(), HashSet::<Set>::default());
    for row in rows {
        pace.advance(row.len())?;
        if in_c.insert(row.clone()) {
            c.push(row.clone());
        }
    }
    let mut waiting = c.clone();
    // Lines 5 and 6. The paper picks any member of A; the newest keeps C small for longest.
    while let Some(a) = waiting.pop() {
        // Lines 7 to 9. The range is C as it was before this step.
        for known in 0..c.len() {
            pace.advance(a.len())?;
            intersections += 1;
            bits::intersect(&a, &c[known], &mut common);
            if !in_c.contains(common.as_slice()) && bits::len(&common) >= minlen {
                stored.add(1)?;
                let new = Set::from(common.as_slice());
                in_c.insert(new.clone());
                waiting.push(new.clone());
                c.push(new);
            }
        }
    }
    Ok((c, intersections))
}
