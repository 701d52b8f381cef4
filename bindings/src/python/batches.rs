//! The loops over a batch of coded rows, for input that is too large to hold.
//!
//! Rows that lack any of the `required` codes count as empty.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use itemsets_core::{Control, Lists, NO_ITEM, filled, with_capacity};
use polars_arrow::array::PrimitiveArray;
use pyo3::prelude::*;

use super::run::Run;
use crate::arrow::column::{Column, Values, lists_of_numbers, numbers};
use crate::failure::Outcome;
use crate::input::positions::lists_of_positions;
use crate::input::vocabulary::{Vocabulary, mismatch};
use crate::input::weights::weights;

fn holds(row: &[u32], required: &[u32]) -> bool {
    required.iter().all(|code| row.contains(code))
}

fn look_up(items: &Values, among: Values, control: &Control) -> Outcome<Vec<Option<u32>>> {
    Vocabulary { items: among }.look_up(items, mismatch!("items"), control)
}

/// Rows of codes below `items`, in two bytes each if they fit. A cast in Polars would share the
/// offsets, and with them keep the wide codes alive.
fn narrow(rows: &Lists, items: usize, control: &Control) -> Outcome<Column> {
    let mut offsets = with_capacity(rows.offsets.len(), control)?;
    offsets.extend(rows.offsets.iter().map(|&offset| offset as i64));
    if items > 1 << 16 {
        return Ok(lists_of_numbers(offsets, PrimitiveArray::from_slice(&rows.values)).into());
    }
    let mut values = with_capacity(rows.values.len(), control)?;
    values.extend(rows.values.iter().map(|&code| code as u16));
    Ok(lists_of_numbers(offsets, PrimitiveArray::from_vec(values)).into())
}

/// The place of each of `items` in `among`, or null.
#[pyfunction]
pub fn item_places(py: Python, items: Values, among: Values, run: Run) -> PyResult<Column> {
    let places = run.watch(py, |control| look_up(&items, among, control))?;
    Ok(PrimitiveArray::from(places).boxed().into())
}

/// The rows in narrow codes, and the support of each of `items` codes.
#[pyfunction]
pub fn counted_rows(
    py: Python,
    rows: Column,
    items: usize,
    required: Vec<u32>,
    weight: Option<Column>,
    run: Run,
) -> PyResult<(Column, Column)> {
    run.watch(py, |control| {
        let rows = lists_of_positions(&rows, items)?;
        let weights = weight.map(|column| weights(&column, rows.len(), control)).transpose()?;
        let (mut tallies, mut pace) = (filled((0u64, usize::MAX), items, control)?, control.pace());
        for row in (0..rows.len()).filter(|&row| holds(&rows[row], &required)) {
            pace.advance(rows[row].len())?;
            let weight = weights.as_ref().map_or(1, |weights| weights[row]);
            for &code in &rows[row] {
                let (support, last_row) = &mut tallies[code as usize];
                *support += weight * u64::from(std::mem::replace(last_row, row) != row);
            }
        }
        let supports = numbers(tallies.into_iter().map(|(support, _)| support).collect());
        Ok((narrow(&rows, items, control)?, supports.into()))
    })
}

/// Rewrites rows of places in `items` as places in `kept`, without the items that it lacks. Rows
/// that are then under `shortest` come out empty. Each row also gets a hash that ignores its order.
#[pyfunction]
pub fn reduced_rows(
    py: Python,
    rows: Column,
    items: Values,
    kept: Values,
    required: Vec<u32>,
    shortest: u64,
    run: Run,
) -> PyResult<(Column, Column)> {
    run.watch(py, |control| {
        let size = kept.array.len();
        let places: Vec<u32> = look_up(&items, kept, control)?
            .into_iter()
            .map(|place| place.unwrap_or(NO_ITEM))
            .collect();
        let rows = lists_of_positions(&rows, places.len())?;
        let mut values = filled(0u32, rows.values.len(), control)?;
        let mut offsets = with_capacity(rows.len() + 1, control)?;
        let mut hashes = with_capacity(rows.len(), control)?;
        let (mut end, mut pace, hasher) = (0, control.pace(), FixedState::default());
        offsets.push(0);
        for row in 0..rows.len() {
            let (start, row) = (end, &rows[row]);
            pace.advance(row.len())?;
            for &code in if holds(row, &required) { row } else { &[] } {
                values[end] = places[code as usize];
                end += usize::from(values[end] != NO_ITEM);
            }
            if ((end - start) as u64) < shortest {
                end = start;
            }
            let hashed = values[start..end].iter().map(|place| hasher.hash_one(place));
            hashes.push(hashed.fold(0, u64::wrapping_add));
            offsets.push(end);
        }
        values.truncate(end);
        Ok((narrow(&Lists { offsets, values }, size, control)?, numbers(hashes).into()))
    })
}
