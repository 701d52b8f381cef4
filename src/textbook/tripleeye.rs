//! TripleEye: Algorithm 4 of Shindo et al. (2012), with the speedups of its section 4.3.

use foldhash::HashSet;

use super::bits::{self, Set};
use super::oi_tree::{OiTree, ROOT};
use super::store::{Report, StoredSets};
use crate::model::lists::Lists;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// Reports each closed itemset that has at least `min_support` rows and `minlen` items.
pub fn mine(
    rows: &Lists,
    items: usize,
    min_support: u64,
    minlen: u64,
    control: &Control,
    report: &mut Report,
) -> Result<()> {
    let minlen = minlen.max(1);
    let mut pace = control.pace();
    let mut stored = StoredSets::new(items, control);
    // Line 1.
    let rows = bits::binarize(rows, items, minlen, &mut stored)?;
    let (c, _) = search(&rows, items, minlen, &mut stored)?;
    // Line 17. The paper has no supports. They also tell whether the root F is a result.
    for node in &c.nodes {
        pace.advance(rows.len() * node.itemset.len())?;
        let support = rows.iter().filter(|row| bits::contain(row, &node.itemset)).count() as u64;
        if support >= min_support.max(1) {
            report(&bits::members(&node.itemset), support)?;
        }
    }
    Ok(())
}

/// How many intersections it takes to find the closed itemsets: the cost in the paper's Figure 6.
#[cfg(any(test, feature = "probes"))]
pub fn intersections(rows: &Lists, items: usize, minlen: u64, control: &Control) -> Result<u64> {
    let minlen = minlen.max(1);
    let mut stored = StoredSets::new(items, control);
    let rows = bits::binarize(rows, items, minlen, &mut stored)?;
    Ok(search(&rows, items, minlen, &mut stored)?.1)
}

/// Returns the tree C of all closed itemsets, and the number of intersections.
pub(super) fn search(
    rows: &[Set],
    items: usize,
    minlen: u64,
    stored: &mut StoredSets,
) -> Result<(OiTree, u64)> {
    let mut pace = stored.control().pace();
    let mut intersections = 0;
    let mut common = Vec::new();
    // Line 3.
    let mut c = OiTree::construct(rows.to_vec(), items, &mut pace)?;
    // Lines 5, 6 and 8. By Lemma 4.1 new nodes land below `a`. So the set A is always the nodes
    // after `a`, and FirstPos(A) is the next of them.
    let mut a = ROOT;
    while let Some(first_pos) = c.next_pos(a) {
        a = first_pos;
        pace.advance(1)?;
        // Line 7. T is kept in order of discovery, so that every run breaks ties alike.
        let (mut t, mut in_t) = (Vec::new(), HashSet::<Set>::default());
        c.right_sib_desc(a, |d| {
            pace.advance(d.len())?;
            intersections += 1;
            bits::intersect(&c.nodes[a].itemset, d, &mut common);
            let long_enough = bits::len(&common) >= minlen;
            if long_enough && !c.contains(&common) && !in_t.contains(common.as_slice()) {
                stored.add(1)?;
                let new = Set::from(common.as_slice());
                in_t.insert(new.clone());
                t.push(new);
            }
            // Lemma 4.3: the descendants of `d` share still less with `a`.
            Ok(long_enough)
        })?;
        // Lines 9 to 13.
        c.grow(t, &mut pace)?;
    }
    Ok((c, intersections))
}
