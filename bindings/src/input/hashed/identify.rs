//! For each type, what tells its values apart and what orders them.

use itemsets_core::{Error, Result};
use polars_arrow::array::View;
use polars_arrow::datatypes::{ArrowDataType, PhysicalType};

use super::prefetch::prefetch_once;
use super::seen::{BATCH, Batch, Ids, NO_ID, Seen};
use super::table::{BytesTable, Table};
use super::texts::{Texts, share_their_text};
use crate::arrow::keys::{self, float_key, is_float};
use crate::arrow::read;
use crate::input::bits::{Bits, with_bits};
use crate::input::layout::Layout;

/// Writes the ids of a batch. It holds the tables of one thread.
pub type Identify<'a> = Box<dyn FnMut(Batch, &mut Seen, &mut Ids) -> Result<()> + 'a>;

pub fn identifier<'a>(layout: &'a Layout, dtype: &ArrowDataType) -> Result<Identify<'a>> {
    let identify = match (dtype.to_physical_type(), dtype.to_storage()) {
        (PhysicalType::Utf8View | PhysicalType::BinaryView, _) => texts(layout),
        (_, ArrowDataType::Dictionary(_, _, true)) => enums(layout),
        (_, ArrowDataType::Dictionary(..)) => categoricals(layout),
        _ => with_bits!(dtype, numbers(layout, dtype)).unwrap_or_else(|| anything(layout)),
    };
    identify.ok_or_else(|| Error::Invalid(format!("items cannot be of type {dtype:?}")))
}

fn numbers<'a, B: Bits>(layout: &'a Layout, dtype: &ArrowDataType) -> Option<Identify<'a>> {
    let (chunks, flip) = (layout.read(B::of)?, B::flip(dtype));
    let floats = if is_float(dtype) { layout.read(read::floats) } else { None };
    let (mut narrow, mut wide) = (Table::<1>::default(), Table::<2>::default());
    Some(Box::new(move |batch, seen, ids| {
        let values = &chunks[batch.chunk][batch.first..];
        let add = |at: usize| {
            let Some(floats) = &floats else {
                return seen.add((values[at] ^ flip).to_be_bytes().as_ref(), &batch, at);
            };
            let float = floats[batch.chunk](batch.first + at);
            seen.has_nans |= float.is_nan();
            if float.is_nan() {
                return Ok(NO_ID);
            }
            seen.add(&float_key(float).to_be_bytes(), &batch, at)
        };
        let words = |at: usize| {
            prefetch_once(values, at + BATCH);
            [values[at].into() as u64, (values[at].into() >> 64) as u64]
        };
        if const { size_of::<B>() <= 8 } {
            narrow.identify(batch, ids, |at| [words(at)[0]], add)
        } else {
            wide.identify(batch, ids, words, add)
        }
    }))
}

fn texts(layout: &Layout) -> Option<Identify<'_>> {
    let chunks = layout.read(read::bytes)?;
    let mut texts = Texts::new(share_their_text(&chunks, layout.values));
    Some(Box::new(move |batch, seen, ids| {
        let chunk = &chunks[batch.chunk];
        texts.identify(batch, &chunk.views()[batch.first..], chunk.data_buffers(), seen, ids)
    }))
}

/// All chunks have one dictionary, whose order is that of the items.
fn enums(layout: &Layout) -> Option<Identify<'_>> {
    let (chunks, mut table) = (layout.read(read::categories)?, Table::default());
    Some(Box::new(move |batch, seen, ids| {
        let mut codes = [0; BATCH];
        batch.indices().for_each(|at| codes[at] = chunks[batch.chunk].0(batch.first + at) as u64);
        let add = |at: usize| seen.add(&codes[at].to_be_bytes(), &batch, at);
        table.identify(batch, ids, |at| [codes[at]], add)
    }))
}

/// Each chunk has a dictionary of its own, so only the text tells.
fn categoricals(layout: &Layout) -> Option<Identify<'_>> {
    let (chunks, mut texts) = (layout.read(read::categories)?, Texts::new(false));
    let mut views = vec![View::default(); layout.values.min(BATCH)];
    Some(Box::new(move |batch, seen, ids| {
        let (code, dictionary) = &chunks[batch.chunk];
        batch.indices().for_each(|at| views[at] = dictionary.views()[code(batch.first + at)]);
        texts.identify(batch, &views, dictionary.data_buffers(), seen, ids)
    }))
}

fn anything(layout: &Layout) -> Option<Identify<'_>> {
    let chunks = layout.read(keys::sorting)?;
    let (mut table, mut keys) = (BytesTable::default(), Vec::new());
    Some(Box::new(move |batch, seen, ids| {
        let mut spans = [(0, 0); BATCH];
        keys.clear();
        for at in batch.indices() {
            let start = keys.len();
            chunks[batch.chunk](batch.first + at, &mut keys);
            spans[at] = (start, keys.len());
        }
        table.identify(batch, seen, ids, |at| &keys[spans[at].0..spans[at].1])
    }))
}
