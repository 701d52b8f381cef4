//! A list column as rows of small codes, which ascend with the items that they stand for.

use itemsets_core::{Control, Lists, RowSource};
use polars_arrow::array::new_empty_array;
use polars_arrow::datatypes::{ArrowDataType, Field};

use super::bits::with_bits;
use super::distance::by_distance;
use super::hashed::by_hashing;
use super::layout::Layout;
use super::rows::{NoItems, Rows};
use super::vocabulary::Vocabulary;
use crate::arrow::column::{Column, Values};
use crate::arrow::describe::type_name;
use crate::arrow::keys::is_float;
use crate::failure::{Failure, Message, Outcome};

/// The field of the items in a column of lists.
pub fn item_field(column: &Field) -> Outcome<&Field> {
    match &column.dtype {
        ArrowDataType::LargeList(item) | ArrowDataType::FixedSizeList(item, _) => Ok(item),
        _ => Err(Failure::OptionType(Message::new(
            "{items} must be a List or Array column, with a list of items in each row, not {0}; \
             from_long, from_onehot and from_categories make one",
            &[&type_name(column)],
        ))),
    }
}

/// Rows of fewer than `shortest` items may come out empty, unread.
pub fn source(column: &Column, shortest: usize, control: &Control) -> Outcome<(Rows, Vocabulary)> {
    let field = item_field(&column.field)?.clone();
    let (layout, dtype) = (Layout::new(column, shortest, control)?, &field.dtype);
    let unhashed = if layout.values == 0 || *dtype.to_storage() == ArrowDataType::Null {
        Some((Box::new(NoItems) as _, new_empty_array(dtype.clone())))
    } else if is_float(dtype) {
        None
    } else {
        with_bits!(dtype, by_distance(&layout, dtype, control)).transpose()?.flatten()
    };
    let (coder, array) = unhashed.map_or_else(|| by_hashing(&layout, dtype, control), Ok)?;
    Ok((Rows::new(layout, coder), Vocabulary { items: Values { field, array } }))
}

/// All the rows, loaded.
pub fn encode(column: &Column, control: &Control) -> Outcome<(Lists, Vocabulary)> {
    let (rows, vocabulary) = source(column, 1, control)?;
    Ok((<dyn RowSource>::load(&rows, control)?, vocabulary))
}
