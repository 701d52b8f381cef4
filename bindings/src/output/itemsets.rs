//! Chunks of found itemsets as a column of structs.

use std::sync::Arc;

use itemsets_core::control::Control;
use itemsets_core::sink::Chunk;
use polars_arrow::array::{ArrayRef, PrimitiveArray};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_buffer::Buffer;

use super::decode::Decoder;
use super::row_ids::RowIds;
use crate::arrow::column::{Column, field, list_of, numbers};
use crate::failure::Outcome;
use crate::input::vocabulary::Vocabulary;

/// All that is needed to turn codes back into a frame.
#[derive(Clone)]
pub struct Decoding {
    pub vocabulary: Vocabulary,
    pub grouped: bool,
    pub closures: bool,
    pub row_ids: RowIds,
}

pub fn itemset_fields(item: &Field) -> Vec<Field> {
    vec![
        field("itemset", list_of(item)),
        field("support", ArrowDataType::Int64),
        field("length", ArrowDataType::UInt32),
    ]
}

impl Decoding {
    fn fields(&self) -> Vec<Field> {
        let item = &self.vocabulary.items.field;
        let mut fields = itemset_fields(item);
        fields.extend(self.closures.then(|| field("closure", list_of(item))));
        fields.extend(self.row_ids.field());
        fields.extend(self.grouped.then(group_field));
        fields
    }

    /// `guard` lives as long as the `length` field does.
    pub fn column<T>(
        &self,
        chunks: impl IntoIterator<Item = Chunk<T>>,
        decoder: &Decoder<T>,
        guard: Option<Guard>,
        control: &Control,
    ) -> Outcome<Column> {
        let arrays = chunks.into_iter().map(|chunk| {
            let mut arrays = vec![
                decoder.lists(chunk.itemsets, control)?,
                numbers(chunk.supports),
                guarded(chunk.lengths, guard.clone()).boxed(),
            ];
            if self.closures {
                arrays.push(decoder.lists(chunk.closures, control)?);
            }
            arrays.extend(self.row_ids.array(chunk.rows, control)?);
            arrays.extend(self.grouped.then(|| group_numbers(&chunk.groups)));
            Ok(arrays)
        });
        Ok(Column::of_structs(self.fields(), arrays.collect::<Outcome<_>>()?))
    }
}

pub fn group_field() -> Field {
    field("group", ArrowDataType::UInt32)
}

/// Repeats each group's number for as many rows as it has.
pub fn group_numbers(groups: &[(u32, usize)]) -> ArrayRef {
    let mut repeated = Vec::with_capacity(groups.iter().map(|group| group.1).sum());
    groups.iter().for_each(|&(group, rows)| repeated.resize(repeated.len() + rows, group));
    numbers(repeated)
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
