//! Runs a textbook miner on a reduced table. The papers know no weights, so rows and attributes are
//! written out as often as they count.

use super::{prefix_tree, tripleeye};
use crate::model::batch::Batch;
use crate::model::lists::Lists;
use crate::model::query::Miner;
use crate::reduce::table::Table;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

pub fn mine_table(
    table: &Table,
    miner: Miner,
    control: &Control,
    mut accept: impl FnMut(&mut Batch) -> Result<()>,
) -> Result<()> {
    let (mut names, mut items) = (table.names.clone(), Lists::default());
    for &name in &table.matrix.splitters.names {
        names.unfold(name, &mut items.values);
        items.end_list();
    }
    let mut rows = Lists::default();
    for (row, &weight) in table.rows().iter().zip(table.weights()) {
        control.check()?;
        let attributes = row
            .iter()
            .flat_map(|&attribute| items.span(attribute as usize))
            .map(|copy| copy as u32);
        buffer::reserve(&mut rows.values, attributes.clone().count() * weight as usize, control)?;
        (0..weight).for_each(|_| rows.push(attributes.clone()));
    }

    let mine = if miner == Miner::TripleEye { tripleeye::mine } else { prefix_tree::mine };
    let mut batch = Batch::new(table.is_masked());
    let mut codes = Vec::new();
    mine(
        &rows,
        items.values.len(),
        table.support.min,
        table.length.min,
        control,
        &mut |attributes, support| {
            if table.length.holds(attributes.len() as u64) && table.support.holds(support) {
                codes.clear();
                codes.extend(attributes.iter().map(|&attribute| items.values[attribute as usize]));
                batch.push(&codes, support);
            }
            if batch.is_full() {
                accept(&mut batch)?;
                batch.clear();
            }
            Ok(())
        },
    )?;
    accept(&mut batch)
}
