//! The `weight` column.

use itemsets_core::{Control, Workers, zeroed};
use polars_arrow::array::Array;
use polars_arrow::datatypes::ArrowDataType;

use super::bits::{Bits, with_bits};
use crate::arrow::column::Column;
use crate::arrow::describe::{self, type_name};
use crate::arrow::keys::is_integer;
use crate::arrow::read;
use crate::failure::{Failure, Message, Outcome};

/// How many weights one task reads.
const STRETCH: usize = 1 << 16;

/// A weight for each of `rows`. Their sum fits an `i64`.
pub fn weights(column: &Column, rows: usize, control: &Control) -> Outcome<Vec<u64>> {
    let (name, dtype) = (format_args!("{:?}", column.field.name.as_str()), &column.field.dtype);
    if !(is_integer(dtype) || *dtype == ArrowDataType::Null) {
        let template = "{weight} must be a column of integers, but {0} is of type {1}; \
                        round it and cast it to pl.Int64";
        let values = Message::new(template, &[&name, &type_name(&column.field)]);
        return Err(Failure::OptionType(values));
    }
    if column.len() != rows {
        let template = "{weight} has {0} values for {1} rows; give it a column";
        return Err(Failure::Option(Message::new(template, &[&column.len(), &rows])));
    }
    let mut weights = zeroed(rows, control)?;
    let (mut rest, mut tasks) = (&mut weights[..], Vec::new());
    for chunk in &column.chunks {
        let own = rest.split_off_mut(..chunk.len()).expect("the chunks make up the rows");
        tasks.extend((0..).step_by(STRETCH).zip(own.chunks_mut(STRETCH)).map(|it| (&**chunk, it)));
    }
    let sums = Workers::for_work(rows / 2, control)
        .map(tasks.into_iter(), |(chunk, (first, own))| {
            Ok(with_bits!(dtype, copy(chunk, first, own)).flatten())
        })?;
    let Some(total) = sums.into_iter().sum::<Option<u128>>() else {
        let template = "{weight} must not be null or negative, but {0} is {1} in row {2}; \
                        keep the other rows with .filter(pl.col({0}) >= 0)";
        let (value, row) = first_refused(column).expect("a task has met one");
        return Err(Failure::Data(Message::new(template, &[&name, &value, &row])));
    };
    if total >= 1 << 63 {
        let template =
            "the weights in {0} sum to 2^63 or more; the limit is below that, so scale them down";
        return Err(Failure::Data(Message::new(template, &[&name])));
    }
    Ok(weights)
}

/// Fills `weights` from the index `first` of `chunk`, and gives their sum, in which none counts as
/// more than 2^64 - 1. `None` if one of them is negative, or any in `chunk` is null.
fn copy<B: Bits>(chunk: &dyn Array, first: usize, weights: &mut [u64]) -> Option<u128> {
    let values = B::of(chunk).filter(|_| !chunk.has_nulls())?;
    let (mut sum, mut bits) = (0, 0);
    for (weight, &value) in weights.iter_mut().zip(&values[first..]) {
        *weight = value.into().min(u64::MAX.into()) as u64;
        (sum, bits) = (sum + u128::from(*weight), bits | value.into());
    }
    (bits & B::flip(chunk.dtype()).into() == 0).then_some(sum)
}

/// The first weight that is null or negative, and its row.
fn first_refused(column: &Column) -> Option<(String, usize)> {
    let mut before = 0;
    column.chunks.iter().find_map(|chunk| {
        let (read, first) = (read::integers(&**chunk), before);
        before += chunk.len();
        let is_refused = |&at: &usize| {
            read.as_ref().is_none_or(|read| chunk.is_null(at) || read(at).is_negative)
        };
        let at = (0..chunk.len()).find(is_refused)?;
        Some((describe::value(&**chunk, at).unwrap_or_default(), first + at))
    })
}
