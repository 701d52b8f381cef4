//! Arrow arrays from parts that are known to be valid, without checking each value again.
#![allow(unsafe_code, reason = "a check would read all of a result once more")]

use polars_arrow::array::{ArrayRef, BinaryViewArrayGeneric, ListArray, View, ViewType};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::ArrowDataType;
use polars_arrow::offset::OffsetsBuffer;
use polars_buffer::Buffer;

/// Text or bytes of the type `dtype`.
///
/// # Safety
///
/// Each view must be a copy of one from an array of `T`, and if it points into a buffer, then into
/// the same bytes among `buffers`.
pub unsafe fn from_views<T: ViewType + ?Sized>(
    dtype: ArrowDataType,
    views: Vec<View>,
    buffers: Buffer<Buffer<u8>>,
    validity: Option<Bitmap>,
) -> ArrayRef {
    // SAFETY: the caller vouches for the views.
    unsafe {
        BinaryViewArrayGeneric::<T>::new_unchecked_unknown_md(
            dtype,
            views.into(),
            buffers,
            validity,
            None,
        )
    }
    .boxed()
}

/// Lists of the type `dtype`. It panics if the last offset is beyond `values`.
///
/// # Safety
///
/// `offsets` must start with a zero and never fall.
pub unsafe fn from_offsets(dtype: ArrowDataType, offsets: Vec<i64>, values: ArrayRef) -> ArrayRef {
    debug_assert!(offsets[0] == 0 && offsets.is_sorted());
    // SAFETY: the caller vouches for the offsets.
    let offsets = unsafe { OffsetsBuffer::new_unchecked(offsets.into()) };
    ListArray::new(dtype, offsets, values, None).boxed()
}
