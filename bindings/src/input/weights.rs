//! The `weight` column.

use itemsets_core::{Control, with_capacity};
use polars_arrow::datatypes::ArrowDataType;

use crate::arrow::column::Column;
use crate::arrow::describe::{self, type_name};
use crate::arrow::keys::is_integer;
use crate::arrow::read;
use crate::failure::{Failure, Message, Outcome};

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
    let (mut weights, mut total) = (with_capacity(rows, control)?, 0u128);
    for chunk in &column.chunks {
        let (read, has_nulls) = (read::integers(&**chunk), chunk.has_nulls());
        for at in 0..chunk.len() {
            let weight = read.as_ref().filter(|_| !has_nulls || chunk.is_valid(at));
            let Some(weight) = weight.map(|read| read(at)).filter(|it| !it.is_negative) else {
                let template = "{weight} must not be null or negative, but {0} is {1} in row {2}; \
                                keep the other rows with .filter(pl.col({0}) >= 0)";
                let value = describe::value(&**chunk, at).unwrap_or_default();
                return Err(Failure::Data(Message::new(
                    template,
                    &[&name, &value, &weights.len()],
                )));
            };
            total = total.saturating_add(weight.size);
            weights.push(weight.size as u64);
        }
    }
    if total >= 1 << 63 {
        let template =
            "the weights in {0} sum to 2^63 or more; the limit is below that, so scale them down";
        return Err(Failure::Data(Message::new(template, &[&name])));
    }
    Ok(weights)
}
