//! Categoricals and Enums come from Python as their physical codes, since Polars would look up each
//! value's text to export them. Python asks which codes occur, and sends their categories along.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use itemsets_core::{Control, NO_ITEM, RowSource, Workers, reserve, with_capacity};
use polars_arrow::array::FixedSizeListArray;
use polars_arrow::datatypes::ArrowDataType;

use super::encode::{encode, source};
use super::rows::Rows;
use super::vocabulary::Vocabulary;
use crate::arrow::column::{Column, Values};
use crate::arrow::gather::gather;
use crate::arrow::read;
use crate::failure::{Outcome, invalid};

/// How many values one task reads.
const STRETCH: usize = 1 << 15;

/// The distinct items in a column of lists, ascending.
pub fn distinct(column: &Column, control: &Control) -> Outcome<Values> {
    let (rows, Vocabulary { items: Values { field, array } }) = source(column, 1, control)?;
    let mut occurs = with_capacity(array.len(), control)?;
    occurs.resize_with(array.len(), AtomicBool::default);
    let workers = Workers::for_work(rows.start(rows.rows()) / 2, control);
    workers.map(rows.layout().blocks(STRETCH), |positions| {
        let mut codes = vec![0; positions.len()];
        rows.codes(positions, &mut codes);
        for occurs in codes.into_iter().filter_map(|code| occurs.get(code as usize)) {
            // To write each time would take the cache line from the other threads.
            if !occurs.load(Relaxed) {
                occurs.store(true, Relaxed);
            }
        }
        Ok(())
    })?;
    let mut places: Vec<u32> = Vec::new();
    for (code, _) in (0..).zip(occurs).filter(|(_, occurs)| occurs.load(Relaxed)) {
        reserve(&mut places, 1, control)?;
        places.push(code);
    }
    Ok(Values { array: gather(&field.dtype, &[&*array], &places), field })
}

/// Turns `rows`, whose vocabulary is of `physical` codes, into rows of `categories`. Those have the
/// physical `codes`, which ascend.
pub fn categorize(
    rows: &mut Rows,
    physical: &Vocabulary,
    (categories, codes): (Values, Values),
    control: &Control,
) -> Outcome<Vocabulary> {
    let (Values { field, array }, len) = (categories, codes.array.len());
    let readers = read::integers(&*physical.items.array).zip(read::integers(&*codes.array));
    let (own, given) = (readers.filter(|_| array.len() == len))
        .ok_or_else(|| invalid("each category must have an integer code"))?;
    let dtype = ArrowDataType::FixedSizeList(Box::new(field), 1);
    let one_a_row = FixedSizeListArray::new(dtype, len, array, None).boxed();
    let (ranks, vocabulary) = encode(&one_a_row.into(), control)?;
    let (mut recoded, mut pace) = (with_capacity(physical.len(), control)?, control.pace());
    let mut known = (0..len).map(|at| (given(at).size, ranks[at].first())).peekable();
    for code in (0..physical.len()).map(|at| own(at).size) {
        pace.advance(2)?;
        while known.next_if(|&(other, _)| other < code).is_some() {}
        let rank = known.next_if(|&(other, _)| other == code).and_then(|(_, rank)| rank);
        recoded.push(rank.copied().unwrap_or(NO_ITEM));
    }
    rows.recode(recoded);
    Ok(vocabulary)
}
