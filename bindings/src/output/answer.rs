//! Any result of the core as a column of structs.

use std::sync::Arc;

use itemsets_core::{self as core, Answer, ColumnType, Control};
use polars_arrow::array::{ArrayRef, PrimitiveArray};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_buffer::Buffer;

use super::decode::Decoder;
use crate::arrow::column::{
    Column, Values, field, list_of, list_of_numbers, lists_of_numbers, numbers,
};
use crate::failure::Outcome;
use crate::input::vocabulary::Vocabulary;

/// All that is needed to turn codes and positions back into values.
#[derive(Clone)]
pub struct Decoding {
    pub vocabulary: Vocabulary,
    /// What stands for each row in lists of rows. Without it, its position does.
    pub row_values: Option<Values>,
}

/// The Arrow fields of a result whose items are `item`, and whose rows are `row` or else positions.
pub fn arrow_fields(fields: &[core::Field], item: &Field, row: Option<&Field>) -> Vec<Field> {
    let dtype = |dtype| match dtype {
        ColumnType::Items => list_of(item),
        ColumnType::Rows => row.map_or_else(list_of_numbers::<u32>, list_of),
        ColumnType::Int64 => ArrowDataType::Int64,
        ColumnType::UInt32 => ArrowDataType::UInt32,
        ColumnType::Float64 => ArrowDataType::Float64,
    };
    fields.iter().map(|own| field(own.name, dtype(own.dtype))).collect()
}

impl Decoding {
    /// `guard` lives as long as any UInt32 field does, such as `length`.
    pub fn column<T>(
        &self,
        answer: Answer<T>,
        decoder: &Decoder<T>,
        guard: Option<Guard>,
        control: &Control,
    ) -> Outcome<Column> {
        let array = |column| -> Outcome<ArrayRef> {
            Ok(match (column, &self.row_values) {
                (core::Column::Items(lists), _) => decoder.lists(lists, control)?,
                (core::Column::Rows(lists), Some(ids)) => {
                    Decoder::positions(ids).lists(lists, control)?
                }
                (core::Column::Rows(lists), None) => {
                    lists_of_numbers(lists.offsets, PrimitiveArray::from_vec(lists.values))
                }
                (core::Column::Int64(values), _) => numbers(values),
                (core::Column::UInt32(values), _) => guarded(values, guard.clone()).boxed(),
                (core::Column::Float64(values), _) => numbers(values),
            })
        };
        let chunks = answer.chunks.into_iter().map(|chunk| chunk.into_iter().map(array).collect());
        let row = self.row_values.as_ref().map(|ids| &ids.field);
        let fields = arrow_fields(&answer.fields, &self.vocabulary.items.field, row);
        Ok(Column::of_structs(fields, chunks.collect::<Outcome<_>>()?))
    }

    /// For a result that has no lists of items.
    pub fn itemless(&self, answer: Answer<u32>, control: &Control) -> Outcome<Column> {
        self.column(answer, &Decoder::positions(&self.vocabulary.items), None, control)
    }
}

/// Something that is dropped when Polars lets go of an array.
pub type Guard = Arc<dyn Send + Sync>;

pub fn guarded(values: Vec<u32>, guard: Option<Guard>) -> PrimitiveArray<u32> {
    struct Guarded {
        values: Vec<u32>,
        _guard: Guard,
    }
    impl AsRef<[u32]> for Guarded {
        fn as_ref(&self) -> &[u32] {
            &self.values
        }
    }
    let buffer = match guard {
        Some(_guard) => Buffer::from_owner(Guarded { values, _guard }),
        None => values.into(),
    };
    PrimitiveArray::new(ArrowDataType::UInt32, buffer, None)
}
