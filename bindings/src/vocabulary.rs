//! The distinct items of a column, by code.

use foldhash::HashMap;
use polars_arrow::array::BinaryArray;
use polars_core::chunked_array::ops::row_encode::_get_rows_encoded_arr;
use polars_core::prelude::*;

use crate::failure::{Failure, Outcome};

#[derive(Clone)]
pub struct Vocabulary {
    /// Ascending, in one chunk. It may hold items that no row has.
    pub items: Series,
}

impl Vocabulary {
    /// The code of each of `values`, or `None` where the data lacks it. Text matches text whether
    /// it is a String, a Categorical or an Enum; `argument` is named if the types cannot match.
    pub fn look_up(&self, values: &Series, argument: &str) -> Outcome<Vec<Option<u32>>> {
        let (own, given) = (&self.items.dtype().to_storage(), &values.dtype().to_storage());
        if values.is_empty() || own.is_null() || given.is_null() {
            return Ok(vec![None; values.len()]);
        }
        let mismatch = || {
            Failure::Type(format!(
                "`{argument}` holds values of type {given}, such as {}, but the items are of type {own}; \
                 write them as the data does",
                values.get(0).unwrap_or_default()
            ))
        };
        if !are_comparable(own, given) {
            return Err(mismatch());
        }
        let (items, values) = (self.items.to_storage(), values.to_storage());
        let common = if is_text(own) { &DataType::String } else { own };
        // A value that does not survive the cast, being too large or too fine, is no item.
        let cast = values.cast(common).map_err(|_| mismatch())?;
        let survives = !holds_floats(own) && !is_text(own);
        let back = if survives { cast.cast(given)? } else { values.clone() };
        let (before, after) = (ordered_bytes(values)?, ordered_bytes(&back)?);
        let (known, wanted) = (ordered_bytes(&items.cast(common)?)?, ordered_bytes(&cast)?);
        let codes: HashMap<&[u8], u32> = known.values_iter().zip(0..).collect();
        let code = |at| {
            codes.get(wanted.value(at)).copied().filter(|_| before.value(at) == after.value(at))
        };
        Ok((0..values.len()).map(code).collect())
    }
}

fn is_text(dtype: &DataType) -> bool {
    dtype.is_string() || dtype.is_categorical() || dtype.is_enum()
}

fn holds_floats(dtype: &DataType) -> bool {
    match dtype.leaf_dtype() {
        DataType::Struct(fields) => fields.iter().any(|field| holds_floats(field.dtype())),
        leaf => leaf.is_float(),
    }
}

fn are_comparable(own: &DataType, given: &DataType) -> bool {
    let is_number = |dtype: &DataType| dtype.is_primitive_numeric() || dtype.is_decimal();
    is_text(own) && is_text(given)
        || is_number(own) && is_number(given) && (given.is_integer() || !own.is_integer())
        || own.is_array() && given.is_list()
        || std::mem::discriminant(own) == std::mem::discriminant(given)
}

/// For each value, bytes that compare as it does.
pub fn ordered_bytes(values: &Series) -> Outcome<BinaryArray<i64>> {
    Ok(_get_rows_encoded_arr(&[values.to_storage().clone().into()], &[false], &[false], false)?)
}
