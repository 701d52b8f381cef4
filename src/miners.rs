//! The two tuned miners: one search, started from the table or from its transpose.

use std::borrow::Cow;

use crate::control::{Control, Result};
use crate::lists::Lists;
use crate::names::Names;
use crate::search::{Direction, Side, Sparse};
use crate::table::{Table, merge_equal};

/// What the root of a search is built from.
pub struct Source<'a> {
    pub table: Cow<'a, Sparse>,
    pub names: Names,
    /// Splitters that join the root whatever the kind of itemset.
    pub forced: Vec<u32>,
}

impl<'a> Source<'a> {
    pub fn new(table: &'a Table, direction: Direction, control: &Control) -> Result<Self> {
        match direction {
            Direction::ByItems => prefix_tree(table, control),
            Direction::ByRows => tripleeye(table, control),
        }
    }
}

/// The prefix tree splits on items. A node's elements are its TID-list, and its finished
/// splitters are the part of the TID-list library that can still matter below it.
fn prefix_tree<'a>(table: &'a Table, control: &Control) -> Result<Source<'a>> {
    let (by_items, mut names) = (&table.by_items, table.names.clone());
    let may_merge = table.kind.is_closed() && !table.is_masked();
    if !(may_merge && has_many_twins(by_items, control)?) {
        return Ok(Source { table: Cow::Borrowed(by_items), names, forced: table.forced.clone() });
    }
    let mut tid_lists = by_items.holders.transposed(by_items.splitters.weights.len(), control)?;
    let mut splitters = Side { weights: by_items.splitters.weights.clone(), names: Vec::new() };
    merge_equal(&mut tid_lists, &mut splitters.weights, control, |label, merged| {
        let name = by_items.splitters.names[label];
        match splitters.names.get_mut(merged) {
            Some(twin) => *twin = names.unite(*twin, name),
            None => splitters.names.push(name),
        }
    })?;
    let holders = tid_lists.transposed(by_items.holders.len(), control)?;
    let elements = by_items.elements.clone();
    let merged = Sparse { holders, held: Lists::default(), elements, splitters };
    Ok(Source { table: Cow::Owned(merged), names, forced: Vec::new() })
}

/// Whether items with equal TID-lists would cost more than merging them. Each of `k` twins would
/// scan the other `k`, in each of their rows.
fn has_many_twins(table: &Sparse, control: &Control) -> Result<bool> {
    let (labels, entries) = (table.splitters.weights.len(), table.holders.values.len());
    let longest = table.holders.iter().map(<[u32]>::len).max().unwrap_or(0);
    if longest < 256 {
        return Ok(false);
    }
    let (mut prints, mut pace) = (vec![(0u64, 0usize); labels], control.pace());
    let mut random = fastrand::Rng::with_seed(0);
    for row in table.holders.iter() {
        pace.advance(row.len())?;
        let print = random.u64(..);
        for &label in row {
            let (sum, rows) = &mut prints[label as usize];
            (*sum, *rows) = (*sum ^ print, *rows + 1);
        }
    }
    prints.sort_unstable();
    let waste = |twins: &[(u64, usize)]| {
        (twins.len() - 1).saturating_mul(longest).saturating_mul(twins[0].1)
    };
    Ok(prints.chunk_by(|a, b| a == b).map(waste).fold(0, usize::saturating_add) > 8 * entries)
}

/// TripleEye splits on rows. The root is the set F of all items, the open frames are the part of
/// the Ordered Inclusion Tree along the path, and a frame's candidates are its RightSibDesc. The
/// weight of the rows that have joined a node is its support.
fn tripleeye<'a>(table: &'a Table, control: &Control) -> Result<Source<'a>> {
    let Sparse { holders: rows, elements, splitters, .. } = &table.by_items;
    let transposed = Sparse {
        holders: rows.transposed(splitters.weights.len(), control)?,
        held: Lists::default(),
        elements: splitters.clone(),
        splitters: elements.clone(),
    };
    Ok(Source { table: Cow::Owned(transposed), names: table.names.clone(), forced: Vec::new() })
}
