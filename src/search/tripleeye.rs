//! The tuned TripleEye (Shindo et al., 2012): the search with rows as splitters and items as
//! elements. `textbook/tripleeye.rs` has the paper's Algorithm 4 as printed.
//!
//! | the paper | here |
//! | --- | --- |
//! | a closed itemset is an intersection of rows (Definition 3.1) | a frame's elements, and its joined splitters |
//! | the root F, all items | the root's elements |
//! | the Ordered Inclusion Tree | the open frames: only its part along the path is kept |
//! | FirstPos(A), the next itemset to intersect | the next child of the deepest frame |
//! | RightSibDesc(a), all that `a` must meet (the localization theorem) | the child's candidates |
//! | line 7: intersect `a` with each of them | making the child's table |
//! | line 7: keep those of `minlen` items, and Lemma 4.3 | the lower bound on `remaining` |
//! | line 7: drop those that the tree has | a finished splitter holds all elements |
//! | the binarized database (section 4.3.2) | frames split by set, where a row is a bitset of items |
//!
//! A set lies in the tree under its first superset, so an intersection is already there exactly
//! when a finished row contains it. The paper has no supports; here the weight of the rows that
//! have joined a node is its support, and `min_support` prunes too.

use std::borrow::Cow;

use super::cost;
use super::root::Root;
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// The set F of all items. It is a result only if some row equals it.
pub fn root<'a>(table: &'a Table, control: &Control) -> Result<Root<'a>> {
    let matrix = Cow::Owned(table.matrix.transposed(control)?);
    Ok(Root { matrix, names: table.names.clone(), forced: &[] })
}

pub fn least_work(table: &Table) -> f64 {
    let rows_per_weight = table.rows().len() as f64 / table.total_weight().max(1) as f64;
    let rows = |weight: u64| weight as f64 * rows_per_weight;
    let sizes = table.supports.iter().copied().map(rows);
    cost::least_work(sizes, rows(table.support.min), table.rows().len(), table.entries())
}
