//! Columns of positions, such as the rows of each group.

use itemsets_core::Lists;
use polars_arrow::array::Array;

use crate::arrow::column::Column;
use crate::arrow::read::{self, Nested};
use crate::failure::{Outcome, invalid};

/// A UInt32 column, whose values must be below `bound`.
pub fn positions(column: &Column, bound: usize) -> Outcome<Vec<u32>> {
    let chunks = column.chunks.iter().map(|chunk| checked(&**chunk, bound));
    Ok(chunks.collect::<Outcome<Vec<_>>>()?.concat())
}

/// A List(UInt32) column, whose values must be below `bound`.
pub fn lists_of_positions(column: &Column, bound: usize) -> Outcome<Lists> {
    let mut all = Lists::default();
    for chunk in &column.chunks {
        let lists = Nested::of(&**chunk).filter(|_| !chunk.has_nulls());
        let lists = lists.ok_or_else(|| invalid("positions must come in lists, without nulls"))?;
        let (first, before) = (lists.start(0), all.values.len());
        let values = lists.elements().sliced(first, lists.start(chunk.len()) - first);
        all.values.extend_from_slice(checked(&*values, bound)?);
        all.offsets.extend((1..=chunk.len()).map(|row| before + lists.start(row) - first));
    }
    Ok(all)
}

fn checked(array: &dyn Array, bound: usize) -> Outcome<&[u32]> {
    let is_within = |values: &&[u32]| {
        values.is_empty() || (values.iter().fold(0, |most, &at| most.max(at)) as usize) < bound
    };
    (read::slice(array).filter(|_| !array.has_nulls()).filter(is_within))
        .ok_or_else(|| invalid(format!("positions must be UInt32 values below {bound}")))
}
