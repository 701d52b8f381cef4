//! Runs a textbook miner on a reduced table. The papers know no weights, so rows and labels are
//! written out as often as they count.

use super::{prefix_tree, tripleeye};
use crate::control::{Control, Result};
use crate::found::Found;
use crate::lists::Lists;
use crate::query::Algorithm;
use crate::table::Table;

pub fn mine_table(
    table: &Table,
    algorithm: Algorithm,
    control: &Control,
    mut accept: impl FnMut(&mut Found) -> Result<()>,
) -> Result<()> {
    let (mut names, mut items) = (table.names.clone(), Lists::default());
    for &name in &table.by_items.splitters.names {
        names.unfold(name, &mut items.values);
        items.end_list();
    }
    let mut rows = Lists::default();
    for (row, &weight) in table.by_items.holders.iter().zip(&table.by_items.elements.weights) {
        control.check()?;
        let labels =
            row.iter().flat_map(|&label| items.span(label as usize)).map(|copy| copy as u32);
        (0..weight).for_each(|_| rows.push(labels.clone()));
    }

    let mine =
        if algorithm == Algorithm::TextbookTripleEye { tripleeye::mine } else { prefix_tree::mine };
    let mut found = Found { masked: table.is_masked(), ..Found::default() };
    let mut codes = Vec::new();
    mine(
        &rows,
        items.values.len(),
        table.support.min,
        table.length.min,
        control,
        &mut |labels, support| {
            if table.length.holds(labels.len() as u64) && table.support.holds(support) {
                codes.clear();
                codes.extend(labels.iter().map(|&label| items.values[label as usize]));
                found.push(&codes, support);
            }
            if found.is_full() {
                accept(&mut found)?;
                found.clear();
            }
            Ok(())
        },
    )?;
    accept(&mut found)
}
