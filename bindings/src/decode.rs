//! Chunks of a result as a struct Series, which Python unnests.

use std::sync::Arc;

use bytemuck::Pod;
use itemsets_core::control::Control;
use itemsets_core::sink::{Chunk, ListColumn};
use polars_arrow::array::{
    ArrayRef, BinaryViewArrayGeneric, PrimitiveArray, StructArray, View, ViewType,
};
use polars_arrow::types::NativeType;
use polars_buffer::Buffer;
use polars_core::prelude::*;

use crate::arrays::{from_physical, lists, views_into};
use crate::failure::Outcome;
use crate::vocabulary::Vocabulary;

type Finish<'a, T> = Box<dyn Fn(Vec<T>, &Control) -> Outcome<ArrayRef> + Sync + 'a>;

/// How items are stored while a result is written, and how a buffer of them becomes an array.
pub struct Decoder<'a, T> {
    /// By code.
    pub items: Vec<T>,
    pub finish: Finish<'a, T>,
}

/// Evaluates `$body` with `$decoder` bound to the [`Decoder`] that suits the Series `$items`.
macro_rules! with_decoder {
    ($items:expr, $decoder:ident => $body:expr) => {{
        use polars_core::prelude::DataType::*;
        use $crate::decode::Decoder;
        let items: &polars_core::prelude::Series = $items;
        // Types of one size share their code.
        match items.dtype().to_physical() {
            Int8 | UInt8 => {
                let $decoder = Decoder::<u8>::numbers::<i8>(items);
                $body
            }
            Int16 | UInt16 => {
                let $decoder = Decoder::<u16>::numbers::<i16>(items);
                $body
            }
            Int32 | UInt32 => {
                let $decoder = Decoder::<u32>::numbers::<i32>(items);
                $body
            }
            Int64 | UInt64 => {
                let $decoder = Decoder::<u64>::numbers::<i64>(items);
                $body
            }
            Int128 | UInt128 => {
                let $decoder = Decoder::<u128>::numbers::<i128>(items);
                $body
            }
            String => {
                let $decoder = Decoder::views::<str>(items);
                $body
            }
            Binary => {
                let $decoder = Decoder::views::<[u8]>(items);
                $body
            }
            _ => {
                let $decoder = Decoder::gathering(items);
                $body
            }
        }
    }};
}
pub(crate) use with_decoder;

impl<T> Decoder<'_, T> {
    pub fn lists(&self, column: ListColumn<T>, control: &Control) -> Outcome<ArrayRef> {
        Ok(lists(column.offsets.into(), (self.finish)(column.values, control)?))
    }
}

impl<'a, Bits: NativeType> Decoder<'a, Bits> {
    pub fn numbers<Signed: NativeType>(items: &Series) -> Self {
        Self::typed::<Bits>(items).or_else(|| Self::typed::<Signed>(items)).expect("signed or not")
    }

    fn typed<T: NativeType + Pod>(items: &Series) -> Option<Self> {
        let array = items.chunks()[0].as_any().downcast_ref::<PrimitiveArray<T>>()?;
        let finish = |values, _: &Control| {
            Ok(PrimitiveArray::<T>::from_vec(bytemuck::cast_vec(values)).boxed())
        };
        Some(Self {
            items: bytemuck::cast_slice(array.values()).to_vec(),
            finish: Box::new(finish),
        })
    }
}

impl<'a> Decoder<'a, View> {
    pub fn views<T: ViewType + ?Sized>(items: &'a Series) -> Self {
        let array: &BinaryViewArrayGeneric<T> =
            items.chunks()[0].as_any().downcast_ref().expect("views");
        Self {
            items: array.views().as_slice().to_vec(),
            finish: Box::new(|views, _| Ok(views_into(array, views))),
        }
    }
}

impl<'a> Decoder<'a, u32> {
    pub fn gathering(items: &'a Series) -> Self {
        let finish = |codes: Vec<u32>, control: &Control| gather(items, &codes, control);
        Self { items: (0..items.len() as u32).collect(), finish: Box::new(finish) }
    }
}

/// The bytes that a result takes for each copy of one of `values`.
pub fn bytes_each(values: &Series) -> usize {
    match values.dtype().to_physical() {
        DataType::String | DataType::Binary => size_of::<View>(),
        _ => values.to_physical_repr().estimated_size().div_ceil(values.len().max(1)),
    }
}

/// The values at `positions`, which the caller has paid for and is about to drop.
fn gather(values: &Series, positions: &[u32], control: &Control) -> Outcome<ArrayRef> {
    control.check()?;
    control.charge(positions.len() * bytes_each(values).saturating_sub(4))?;
    Ok(values.take_slice(positions)?.rechunk().chunks()[0].clone())
}

/// What a result's `rows` column holds.
#[derive(Clone)]
pub enum RowIds {
    None,
    Positions,
    Values(Series),
}

impl RowIds {
    pub fn new(wanted: bool, values: Option<Series>) -> Self {
        match values {
            Some(values) => RowIds::Values(values.rechunk()),
            None if wanted => RowIds::Positions,
            None => RowIds::None,
        }
    }

    /// The type of the column, if there is one.
    pub fn dtype(&self) -> Option<DataType> {
        match self {
            RowIds::None => None,
            RowIds::Positions => Some(DataType::UInt32.implode()),
            RowIds::Values(ids) => Some(ids.dtype().clone().implode()),
        }
    }

    pub fn array(&self, rows: ListColumn<u32>, control: &Control) -> Outcome<Option<ArrayRef>> {
        let values = match self {
            RowIds::None => return Ok(None),
            RowIds::Positions => PrimitiveArray::from_vec(rows.values).boxed(),
            RowIds::Values(ids) => gather(ids, &rows.values, control)?,
        };
        Ok(Some(lists(rows.offsets.into(), values)))
    }
}

/// All that is needed to turn codes back into a frame.
#[derive(Clone)]
pub struct Decoding {
    pub vocabulary: Vocabulary,
    pub grouped: bool,
    pub closures: bool,
    pub row_ids: RowIds,
}

/// Something that lives as long as a result's buffers do.
pub type Tether = Arc<dyn Send + Sync>;

struct Tethered<T> {
    values: Vec<T>,
    _tether: Tether,
}

impl<T> AsRef<[T]> for Tethered<T> {
    fn as_ref(&self) -> &[T] {
        &self.values
    }
}

pub fn tethered<T: Send + Sync + 'static>(values: Vec<T>, tether: Option<Tether>) -> Buffer<T> {
    match tether {
        Some(_tether) => Buffer::from_owner(Tethered { values, _tether }),
        None => values.into(),
    }
}

pub fn itemset_fields(item: DataType) -> Vec<Field> {
    let fields =
        [("itemset", item.implode()), ("support", DataType::Int64), ("length", DataType::UInt32)];
    fields.into_iter().map(|(name, dtype)| Field::new(name.into(), dtype)).collect()
}

impl Decoding {
    fn fields(&self) -> Vec<Field> {
        let item = self.vocabulary.items.dtype();
        let mut fields = itemset_fields(item.clone());
        fields.extend(self.closures.then(|| Field::new("closure".into(), item.clone().implode())));
        fields.extend(self.row_ids.dtype().map(|dtype| Field::new("rows".into(), dtype)));
        fields.extend(self.grouped.then(|| Field::new("group".into(), DataType::UInt32)));
        fields
    }

    pub fn series<T>(
        &self,
        chunks: impl IntoIterator<Item = Chunk<T>>,
        decoder: &Decoder<T>,
        tether: Option<Tether>,
        control: &Control,
    ) -> Outcome<Series> {
        let arrays = chunks.into_iter().map(|chunk| {
            let supports = tethered(chunk.supports, tether.clone());
            let mut columns = vec![
                decoder.lists(chunk.itemsets, control)?,
                PrimitiveArray::new(ArrowDataType::Int64, supports, None).boxed(),
                PrimitiveArray::from_vec(chunk.lengths).boxed(),
            ];
            if self.closures {
                columns.push(decoder.lists(chunk.closures, control)?);
            }
            columns.extend(self.row_ids.array(chunk.rows, control)?);
            columns.extend(self.grouped.then(|| group_numbers(&chunk.groups)));
            Ok(columns)
        });
        Ok(structs(self.fields(), arrays.collect::<Outcome<_>>()?))
    }
}

/// Repeats each group's number for as many rows as it has.
pub fn group_numbers(groups: &[(u32, usize)]) -> ArrayRef {
    let mut numbers = Vec::with_capacity(groups.iter().map(|group| group.1).sum());
    groups.iter().for_each(|&(group, rows)| numbers.resize(numbers.len() + rows, group));
    PrimitiveArray::from_vec(numbers).boxed()
}

pub fn named_structs<'a>(
    fields: impl IntoIterator<Item = (&'a str, DataType)>,
    chunks: Vec<Vec<ArrayRef>>,
) -> Series {
    structs(
        fields.into_iter().map(|(name, dtype)| Field::new(name.into(), dtype)).collect(),
        chunks,
    )
}

/// A struct Series from chunks of its fields' physical arrays.
pub fn structs(fields: Vec<Field>, chunks: Vec<Vec<ArrayRef>>) -> Series {
    let chunk = |columns: Vec<ArrayRef>| {
        let field = |(field, column): (&Field, &ArrayRef)| {
            ArrowField::new(field.name.clone(), column.dtype().clone(), true)
        };
        let dtype = ArrowDataType::Struct(fields.iter().zip(&columns).map(field).collect());
        StructArray::new(dtype, columns[0].len(), columns, None).boxed()
    };
    let chunks: Vec<_> = chunks.into_iter().map(chunk).collect();
    match DataType::Struct(fields) {
        dtype if chunks.is_empty() => Series::new_empty(PlSmallStr::EMPTY, &dtype),
        dtype => from_physical(chunks, &dtype),
    }
}
