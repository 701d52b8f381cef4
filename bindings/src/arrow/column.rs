//! The columns that cross to and from Polars.

use polars_arrow::array::{Array, ArrayRef, ListArray, PrimitiveArray, StructArray};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_arrow::types::NativeType;

use super::gather::gather;

/// A Series, as Arrow has it. The field's metadata tells Polars an Enum from a Categorical, so
/// values that go back take their field along.
#[derive(Clone)]
pub struct Column {
    pub field: Field,
    pub chunks: Vec<ArrayRef>,
}

/// A column in one chunk.
#[derive(Clone)]
pub struct Values {
    pub field: Field,
    pub array: ArrayRef,
}

impl Column {
    /// A column of structs, which Python unnests, from chunks of its fields' arrays.
    pub fn of_structs(fields: Vec<Field>, chunks: Vec<Vec<ArrayRef>>) -> Self {
        let dtype = ArrowDataType::Struct(fields);
        let chunk = |arrays: Vec<ArrayRef>| {
            StructArray::new(dtype.clone(), arrays[0].len(), arrays, None).boxed()
        };
        Self { chunks: chunks.into_iter().map(chunk).collect(), field: field("", dtype) }
    }

    pub fn len(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }

    /// Copies the values, unless they are in one chunk already.
    pub fn joined(&self) -> Values {
        let array = match &self.chunks[..] {
            [array] => array.clone(),
            chunks => {
                let sources: Vec<&dyn Array> = chunks.iter().map(|chunk| &**chunk).collect();
                let places = (0..chunks.len())
                    .flat_map(|chunk| (0..chunks[chunk].len()).map(move |at| (chunk, at)));
                gather(&self.field.dtype, &sources, &places.collect::<Vec<_>>())
            }
        };
        Values { field: self.field.clone(), array }
    }
}

impl From<Values> for Column {
    fn from(Values { field, array }: Values) -> Self {
        Self { field, chunks: vec![array] }
    }
}

impl From<ArrayRef> for Column {
    fn from(array: ArrayRef) -> Self {
        Self { field: field("", array.dtype().clone()), chunks: vec![array] }
    }
}

pub fn field(name: &str, dtype: ArrowDataType) -> Field {
    Field::new(name.into(), dtype, true)
}

/// The type of lists of `item`.
pub fn list_of(item: &Field) -> ArrowDataType {
    ArrowDataType::LargeList(Box::new(Field { name: "item".into(), ..item.clone() }))
}

/// The type of lists of `T`.
pub fn list_of_numbers<T: NativeType>() -> ArrowDataType {
    list_of(&field("", T::PRIMITIVE.into()))
}

pub fn numbers<T: NativeType>(values: Vec<T>) -> ArrayRef {
    PrimitiveArray::from_vec(values).boxed()
}

/// Panics unless `offsets` ascend within `values`.
pub fn lists_of_numbers<T: NativeType>(offsets: Vec<i64>, values: PrimitiveArray<T>) -> ArrayRef {
    let offsets = offsets.try_into().expect("offsets are running sums");
    ListArray::<i64>::new(list_of_numbers::<T>(), offsets, values.boxed(), None).boxed()
}
