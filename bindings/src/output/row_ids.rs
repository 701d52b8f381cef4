//! A result's `rows` column.

use itemsets_core::control::Control;
use itemsets_core::sink::ListColumn;
use polars_arrow::array::{ArrayRef, PrimitiveArray};
use polars_arrow::datatypes::Field;

use super::decode::Decoder;
use crate::arrow::column::{Values, field, list_of, list_of_numbers, lists_of_numbers};
use crate::failure::Outcome;

#[derive(Clone)]
pub enum RowIds {
    None,
    Positions,
    Values(Values),
}

impl RowIds {
    pub fn new(wanted: bool, values: Option<Values>) -> Self {
        match values {
            Some(values) => RowIds::Values(values),
            None if wanted => RowIds::Positions,
            None => RowIds::None,
        }
    }

    pub fn field(&self) -> Option<Field> {
        match self {
            RowIds::None => None,
            RowIds::Positions => Some(field("rows", list_of_numbers::<u32>())),
            RowIds::Values(ids) => Some(field("rows", list_of(&ids.field))),
        }
    }

    pub fn array(&self, rows: ListColumn<u32>, control: &Control) -> Outcome<Option<ArrayRef>> {
        Ok(match self {
            RowIds::None => None,
            RowIds::Positions => {
                Some(lists_of_numbers(rows.offsets, PrimitiveArray::from_vec(rows.values)))
            }
            RowIds::Values(ids) => Some(Decoder::positions(ids).lists(rows, control)?),
        })
    }
}
