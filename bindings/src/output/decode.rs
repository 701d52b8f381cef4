//! Turns the items that a search has written back into values of their own type.
#![allow(unsafe_code, reason = "the core's buffers become arrays without being read again")]

use itemsets_core::{Control, ListColumn};
use polars_arrow::array::{ArrayRef, BinaryViewArrayGeneric, PrimitiveArray, View, ViewType};
use polars_arrow::datatypes::ArrowDataType;
use polars_arrow::types::NativeType;

use crate::arrow::arrays::{from_offsets, from_views};
use crate::arrow::column::{Values, list_of};
use crate::arrow::gather::{bytes_each, gather};
use crate::arrow::read::{self, downcast};
use crate::failure::Outcome;

type Finish<'a, T> = Box<dyn Fn(Vec<T>, &Control) -> Outcome<ArrayRef> + Sync + 'a>;

/// How items are stored while a result is written, and how a buffer of them becomes an array.
pub struct Decoder<'a, T> {
    items: Vec<T>,
    finish: Finish<'a, T>,
    /// Of lists of the items.
    dtype: ArrowDataType,
}

/// Evaluates `$body` with `$decoder` bound to the [`Decoder`] that suits the [`Values`] `$items`.
macro_rules! with_decoder {
    ($items:expr, $decoder:ident => $body:expr) => {{
        use polars_arrow::datatypes::PhysicalType::*;
        use polars_arrow::types::PrimitiveType::*;
        use $crate::output::decode::Decoder;
        let items: &$crate::arrow::column::Values = $items;
        // Types of one size share their code.
        match items.field.dtype.to_physical_type() {
            Primitive(Int8 | UInt8) => {
                let $decoder = Decoder::<u8>::numbers::<i8, u8>(items);
                $body
            }
            Primitive(Int16 | UInt16 | Float16) => {
                let $decoder = Decoder::<u16>::numbers::<i16, polars_utils::float16::pf16>(items);
                $body
            }
            Primitive(Int32 | UInt32 | Float32) => {
                let $decoder = Decoder::<u32>::numbers::<i32, f32>(items);
                $body
            }
            Primitive(Int64 | UInt64 | Float64) => {
                let $decoder = Decoder::<u64>::numbers::<i64, f64>(items);
                $body
            }
            Primitive(Int128 | UInt128) => {
                let $decoder = Decoder::<u128>::numbers::<i128, u128>(items);
                $body
            }
            Utf8View | BinaryView => {
                let $decoder = Decoder::views(items);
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

impl<'a, T> Decoder<'a, T> {
    fn new(values: &Values, items: Vec<T>, finish: Finish<'a, T>) -> Self {
        Self { items, finish, dtype: list_of(&values.field) }
    }

    /// What the core is to write for each code.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// `column` is as the core wrote it from [`Self::items`].
    pub fn lists(&self, column: ListColumn<T>, control: &Control) -> Outcome<ArrayRef> {
        let values = (self.finish)(column.values, control)?;
        // SAFETY: the offsets of the core's columns are running sums of lengths.
        Ok(unsafe { from_offsets(self.dtype.clone(), column.offsets, values) })
    }
}

impl<'a, Bits: NativeType> Decoder<'a, Bits> {
    /// For items of the type `Bits`, or of one of two others of its size.
    pub fn numbers<Signed: NativeType, Float: NativeType>(items: &'a Values) -> Self {
        (Self::typed::<Bits>(items).or_else(|| Self::typed::<Signed>(items)))
            .or_else(|| Self::typed::<Float>(items))
            .expect("one of the three")
    }

    fn typed<T: NativeType>(items: &'a Values) -> Option<Self> {
        let bits = bytemuck::cast_slice(read::slice::<T>(&*items.array)?).to_vec();
        let finish = |bits, _: &Control| {
            let values = bytemuck::cast_vec::<Bits, T>(bits).into();
            Ok(PrimitiveArray::new(items.field.dtype.clone(), values, None).boxed())
        };
        Some(Self::new(items, bits, Box::new(finish)))
    }
}

impl<'a> Decoder<'a, View> {
    pub fn views(items: &'a Values) -> Self {
        Self::viewing::<str>(items).or_else(|| Self::viewing::<[u8]>(items)).expect("text or bytes")
    }

    fn viewing<T: ViewType + ?Sized>(items: &'a Values) -> Option<Self> {
        let array = downcast::<BinaryViewArrayGeneric<T>>(&*items.array)?;
        let finish = |views, _: &Control| {
            let (dtype, buffers) = (items.field.dtype.clone(), array.data_buffers().clone());
            // SAFETY: the core writes only copies of `self.items`, which are the views of `array`.
            Ok(unsafe { from_views::<T>(dtype, views, buffers, None) })
        };
        Some(Self::new(items, array.views().as_slice().to_vec(), Box::new(finish)))
    }
}

impl<'a> Decoder<'a, u32> {
    pub fn gathering(items: &'a Values) -> Self {
        Self { items: (0..items.array.len() as u32).collect(), ..Self::positions(items) }
    }

    /// For positions in `values`, which the caller has paid for and is about to drop.
    pub fn positions(values: &'a Values) -> Self {
        let finish = |positions: Vec<u32>, control: &Control| {
            control.check()?;
            control.charge(positions.len() * bytes_each(&*values.array).saturating_sub(4))?;
            control.require_room(positions.len() * bytes_each(&*values.array))?;
            Ok(gather(&values.field.dtype, &[&*values.array], &positions))
        };
        Self::new(values, Vec::new(), Box::new(finish))
    }
}
