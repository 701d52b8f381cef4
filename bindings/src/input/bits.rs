//! Numbers of any type as unsigned integers of their width, so that those types share their code.

use std::ops::BitXor;

use polars_arrow::array::{Array, ArrayRef, PrimitiveArray};
use polars_arrow::datatypes::{ArrowDataType, PhysicalType};
use polars_arrow::types::NativeType;
use polars_buffer::Buffer;
use polars_utils::float16::pf16;

use crate::arrow::read::downcast;

pub trait Bits: NativeType + Ord + Into<u128> + BitXor<Output = Self> {
    type Signed: NativeType;
    /// The float of this width, if there is one.
    type Float: NativeType;

    /// The low bits of `wide`.
    fn cut(wide: u128) -> Self;

    fn is_signed(dtype: &ArrowDataType) -> bool {
        dtype.to_physical_type() == PhysicalType::Primitive(Self::Signed::PRIMITIVE)
    }

    /// What to flip in integers of `dtype` for their bits to order as they do: any sign.
    fn flip(dtype: &ArrowDataType) -> Self {
        Self::cut(u128::from(Self::is_signed(dtype)) << (8 * size_of::<Self>() - 1))
    }

    /// The values of `array`, which are not copied.
    fn of(array: &dyn Array) -> Option<Buffer<Self>> {
        fn cast<T: NativeType, B: NativeType>(array: &dyn Array) -> Option<Buffer<B>> {
            downcast::<PrimitiveArray<T>>(array)?.values().clone().try_transmute().ok()
        }
        (cast::<Self::Signed, _>(array).or_else(|| cast::<Self, _>(array)))
            .or_else(|| cast::<Self::Float, _>(array))
    }

    /// The integers of `dtype` that have these `bits`.
    fn integers(dtype: &ArrowDataType, bits: Vec<Self>) -> ArrayRef {
        if Self::is_signed(dtype) {
            let values = bytemuck::cast_vec::<_, Self::Signed>(bits);
            return PrimitiveArray::new(dtype.clone(), values.into(), None).boxed();
        }
        PrimitiveArray::new(dtype.clone(), bits.into(), None).boxed()
    }
}

macro_rules! bits {
    ($($bits:ty: $signed:ty, $float:ty;)*) => {$(
        impl Bits for $bits {
            type Signed = $signed;
            type Float = $float;

            #[inline(always)]
            #[allow(clippy::unnecessary_cast, reason = "it is necessary for the other types")]
            fn cut(wide: u128) -> Self {
                wide as Self
            }
        }
    )*};
}
bits! { u8: i8, u8; u16: i16, pf16; u32: i32, f32; u64: i64, f64; u128: i128, u128; }

/// Calls the generic `$function` for the width of `$dtype`. `None` unless that is stored as numbers.
macro_rules! with_bits {
    ($dtype:expr, $function:ident $arguments:tt) => {{
        use polars_arrow::datatypes::PhysicalType::Primitive;
        use polars_arrow::types::PrimitiveType::*;
        match $dtype.to_physical_type() {
            Primitive(Int8 | UInt8) => Some($function::<u8> $arguments),
            Primitive(Int16 | UInt16 | Float16) => Some($function::<u16> $arguments),
            Primitive(Int32 | UInt32 | Float32) => Some($function::<u32> $arguments),
            Primitive(Int64 | UInt64 | Float64) => Some($function::<u64> $arguments),
            Primitive(Int128 | UInt128) => Some($function::<u128> $arguments),
            _ => None,
        }
    }};
}
pub(crate) use with_bits;
