//! The tuned prefix-tree miner: the search with items as splitters and rows as elements.
//! `textbook/prefix_tree.rs` has the paper's Algorithm 1 as printed.
//!
//! | the paper | here |
//! | --- | --- |
//! | a node, whose path of IDs is an item set | a frame, and its joined splitters |
//! | its TID-list | its elements |
//! | a child's ID is smaller than its parent's | child `c` keeps the candidates before `c` |
//! | the stack that replaces recursion | [`super::stack::Search`] |
//! | lines 2 and 3: cut a TID-list under the threshold | the lower bound on `remaining` |
//! | lines 4 and 5: cut a TID-list that is in the library | a finished splitter holds all elements |
//! | lines 6 to 8: report a node that no child's TID-list equals | such children join the node at once |
//! | labels e, 2e, ... for repeats | attributes, in `reduce/multiset.rs` |
//!
//! The library holds a node's TID-list exactly when an item with a larger ID, outside the node, is
//! in all its rows (Proposition 5). Those items are the finished splitters, so a frame carries
//! them in place of the library. IDs go by frequency, and are given anew at each node.

use std::borrow::Cow;

use super::cost;
use super::root::Root;
use crate::model::matrix::{Matrix, Side};
use crate::model::names::Names;
use crate::reduce::merge::merge_equal;
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// The empty item set, whose TID-list is all rows.
pub fn root<'a>(table: &'a Table, control: &Control) -> Result<Root<'a>> {
    let mut names = table.names.clone();
    let may_merge = table.kind.takes_closure() && !table.is_masked();
    if may_merge && has_many_twins(&table.matrix, control)? {
        // A forced item is in every row, so it joins with its twins as part of the closure.
        let matrix = Cow::Owned(merge_twins(&table.matrix, &mut names, control)?);
        return Ok(Root { matrix, names, forced: &[] });
    }
    Ok(Root { matrix: Cow::Borrowed(&table.matrix), names, forced: &table.forced })
}

pub fn least_work(table: &Table) -> f64 {
    let lengths = table.rows().iter().map(|row| row.len() as f64);
    cost::least_work(lengths, table.length.min as f64, table.supports.len(), table.entries())
}

/// Whether items with equal TID-lists would cost more than merging them. Each of `k` twins would
/// scan the other `k`, in each of their rows.
fn has_many_twins(matrix: &Matrix, control: &Control) -> Result<bool> {
    let (items, entries) = (matrix.splitters.weights.len(), matrix.holders.values.len());
    let longest = matrix.holders.iter().map(<[u32]>::len).max().unwrap_or(0);
    if longest < 256 {
        return Ok(false);
    }
    // Each TID-list's hash and size. A collision only makes for a merge that finds nothing.
    let (mut tid_lists, mut pace) = (vec![(0u64, 0usize); items], control.pace());
    let mut random = fastrand::Rng::with_seed(0);
    for row in matrix.holders.iter() {
        pace.advance(row.len())?;
        let row_hash = random.u64(..);
        for &item in row {
            let (hash, rows) = &mut tid_lists[item as usize];
            (*hash, *rows) = (*hash ^ row_hash, *rows + 1);
        }
    }
    tid_lists.sort_unstable();
    let waste = |twins: &[(u64, usize)]| {
        (twins.len() - 1).saturating_mul(longest).saturating_mul(twins[0].1)
    };
    Ok(tid_lists.chunk_by(|a, b| a == b).map(waste).fold(0, usize::saturating_add) > 8 * entries)
}

/// Items with equal TID-lists become one splitter, whose name is all of theirs.
fn merge_twins(matrix: &Matrix, names: &mut Names, control: &Control) -> Result<Matrix> {
    let mut by_item = matrix.transposed(control)?;
    let (Side { weights, names: own_names }, mut merged_names) =
        (&mut by_item.elements, Vec::new());
    merge_equal(&mut by_item.holders, weights, control, |item, merged| {
        match merged_names.get_mut(merged) {
            Some(twin) => *twin = names.unite(*twin, own_names[item]),
            None => merged_names.push(own_names[item]),
        }
    })?;
    *own_names = merged_names;
    by_item.transposed(control)
}
