//! Reads an array's values by position, whichever of several types they have.
//!
//! Each function gives `None` for an array of another kind. None of them looks at nulls.

use std::ops::Range;

use polars_arrow::array::{
    Array, BinaryViewArray, DictionaryArray, FixedSizeListArray, ListArray, MapArray,
    PrimitiveArray, Utf8ViewArray,
};
use polars_arrow::datatypes::{ArrowDataType, PhysicalType, TimeUnit};
use polars_arrow::match_integer_type;
use polars_arrow::types::NativeType;
use polars_utils::float16::pf16;

pub type Reader<'a, T> = Box<dyn Fn(usize) -> T + 'a>;

pub fn downcast<T: Array>(array: &dyn Array) -> Option<&T> {
    array.as_any().downcast_ref()
}

pub fn slice<T: NativeType>(array: &dyn Array) -> Option<&[T]> {
    Some(downcast::<PrimitiveArray<T>>(array)?.values())
}

/// Holds both an `i128` and a `u128`.
#[derive(Clone, Copy)]
pub struct Integer {
    pub is_negative: bool,
    pub size: u128,
}

/// Integers, and what is stored as one: decimals, dates and times.
pub fn integers(array: &dyn Array) -> Option<Reader<'_, Integer>> {
    macro_rules! read {
        ($($type:ty)*) => {$(
            if let Some(values) = slice::<$type>(array) {
                let zero = <$type>::default();
                return Some(Box::new(move |at| Integer {
                    is_negative: values[at] < zero,
                    size: u128::from(values[at].abs_diff(zero)),
                }));
            }
        )*};
    }
    read!(i64 i32 i16 i8 i128 u64 u32 u16 u8 u128);
    None
}

/// What the [`integers`] of `dtype` count, in units of 10 to the minus this: 3 for milliseconds.
pub fn scale(dtype: &ArrowDataType) -> i32 {
    use ArrowDataType::*;
    match dtype.to_storage() {
        Decimal(_, scale) => *scale as i32,
        Timestamp(unit, _) | Duration(unit) => match unit {
            TimeUnit::Second => 0,
            TimeUnit::Millisecond => 3,
            TimeUnit::Microsecond => 6,
            TimeUnit::Nanosecond => 9,
        },
        _ => 0,
    }
}

pub fn floats(array: &dyn Array) -> Option<Reader<'_, f64>> {
    fn read<T: NativeType + Into<f64>>(array: &dyn Array) -> Option<Reader<'_, f64>> {
        let values = slice::<T>(array)?;
        Some(Box::new(|at| values[at].into()))
    }
    read::<f64>(array).or_else(|| read::<f32>(array)).or_else(|| read::<pf16>(array))
}

/// The codes of a Categorical or an Enum, and the texts that they stand for.
pub fn categories(array: &dyn Array) -> Option<(Reader<'_, usize>, &Utf8ViewArray)> {
    let PhysicalType::Dictionary(code) = array.dtype().to_physical_type() else { return None };
    match_integer_type!(code, |$T| {
        let array = downcast::<DictionaryArray<$T>>(array)?;
        Some((Box::new(|at| array.key_value(at)), downcast(&**array.values())?))
    })
}

/// Strings, Categoricals and Enums.
pub fn texts(array: &dyn Array) -> Option<Reader<'_, &str>> {
    if let Some((code, texts)) = categories(array) {
        return Some(Box::new(move |at| texts.value(code(at))));
    }
    let texts = downcast::<Utf8ViewArray>(array)?;
    Some(Box::new(|at| texts.value(at)))
}

/// Strings or bytes, as bytes.
pub fn bytes(array: &dyn Array) -> Option<BinaryViewArray> {
    downcast(array).map(Utf8ViewArray::to_binview).or_else(|| downcast(array).cloned())
}

/// Lists, Arrays or Maps.
#[derive(Clone, Copy)]
pub enum Nested<'a> {
    List(&'a ListArray<i64>),
    Array(&'a FixedSizeListArray),
    Map(&'a MapArray),
}

impl<'a> Nested<'a> {
    pub fn of(array: &'a dyn Array) -> Option<Self> {
        let list = downcast(array).map(Self::List);
        list.or_else(|| downcast(array).map(Self::Array)).or_else(|| downcast(array).map(Self::Map))
    }

    /// The elements. A slice of a column still has those of the whole column.
    pub fn elements(self) -> &'a dyn Array {
        match self {
            Self::List(lists) => &**lists.values(),
            Self::Array(arrays) => &**arrays.values(),
            Self::Map(maps) => &**maps.field(),
        }
    }

    /// Where the elements of `row` start. The row after the last has a start too.
    #[inline]
    pub fn start(self, row: usize) -> usize {
        match self {
            Self::List(lists) => lists.offsets().as_slice()[row] as usize,
            Self::Array(arrays) => row * arrays.size(),
            Self::Map(maps) => maps.offsets().as_slice()[row] as usize,
        }
    }

    #[inline]
    pub fn span(self, row: usize) -> Range<usize> {
        self.start(row)..self.start(row + 1)
    }
}
