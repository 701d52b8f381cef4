//! The prefix-tree paper's Algorithm 1, with its global TID-list library.
//!
//! A node's ID is an item, and the path to it is an itemset. Its children are all the smaller IDs,
//! largest first, so every superset of an itemset is finished before the itemset itself is.

use foldhash::HashSet;

use super::bits::{self, Set};
use super::store::{Report, StoredSets};
use crate::model::lists::Lists;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

struct Node {
    tid_list: Set,
    support: u64,
    /// The children that are still to be visited have IDs below this.
    unvisited: u32,
    has_child_of_same_support: bool,
}

/// Reports each closed itemset that has at least `min_support` rows and `minlen` items.
pub fn mine(
    rows: &Lists,
    items: usize,
    min_support: u64,
    minlen: u64,
    control: &Control,
    report: &mut Report,
) -> Result<()> {
    let mut pace = control.pace();
    let mut stored = StoredSets::new(rows.len(), control);
    let tid_lists = bits::binarize(&rows.transposed(items, control)?, rows.len(), 0, &mut stored)?;
    let mut library = HashSet::<Set>::default();
    let mut tid_list = Vec::new();

    // The stack holds the root, and at most one node for each item of the longest row.
    stored.add(1 + rows.iter().map(<[u32]>::len).max().unwrap_or(0))?;
    let mut path = Vec::new();
    let mut stack = vec![Node {
        tid_list: bits::from_members(0..rows.len() as u32, rows.len()),
        support: rows.len() as u64,
        unvisited: items as u32,
        has_child_of_same_support: false,
    }];

    // Line 1.
    while let Some(node) = stack.last_mut() {
        pace.advance(node.tid_list.len())?;
        if let Some(id) = node.unvisited.checked_sub(1) {
            node.unvisited = id;
            bits::intersect(&node.tid_list, &tid_lists[id as usize], &mut tid_list);
            let support = bits::len(&tid_list);
            // Line 6.
            node.has_child_of_same_support |= support == node.support;
            // Lines 2 to 5.
            if support >= min_support.max(1) && !library.contains(tid_list.as_slice()) {
                let tid_list = tid_list.as_slice().into();
                path.push(id);
                stack.push(Node {
                    tid_list,
                    support,
                    unvisited: id,
                    has_child_of_same_support: false,
                });
            }
            continue;
        }
        // Lines 7 and 8 wait until now: recorded earlier, a TID-list would prune its own closure.
        if !node.has_child_of_same_support {
            stored.add(1)?;
            library.insert(node.tid_list.clone());
            if path.len() as u64 >= minlen.max(1) {
                let itemset: Vec<u32> = path.iter().rev().copied().collect();
                report(&itemset, node.support)?;
            }
        }
        path.pop();
        stack.pop();
    }
    Ok(())
}
