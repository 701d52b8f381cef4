//! Arrow arrays as Series, without Polars checking each value again.
#![allow(unsafe_code)]

use polars_arrow::array::{
    Array, ArrayRef, BinaryViewArray, BinaryViewArrayGeneric, ListArray, View, ViewType,
};
use polars_arrow::offset::OffsetsBuffer;
use polars_buffer::Buffer;
use polars_core::prelude::*;

/// `chunks` must hold the physical values of `dtype`, as taken from a Series of that type.
pub fn from_physical(chunks: Vec<ArrayRef>, dtype: &DataType) -> Series {
    // SAFETY: every caller passes values that came out of a Series of this type.
    unsafe { Series::from_chunks_and_dtype_unchecked(PlSmallStr::EMPTY, chunks, dtype) }
}

/// `items` must be values of a Series of `dtype`, which holds text or bytes.
pub fn from_bytes(items: BinaryViewArray, dtype: &DataType) -> Series {
    if dtype.to_physical() == DataType::Binary {
        return from_physical(vec![items.boxed()], dtype);
    }
    // SAFETY: each value is a whole value of a String column.
    from_physical(vec![unsafe { items.to_utf8view_unchecked() }.boxed()], dtype)
}

/// `views` must all be views of `vocabulary`, whose buffers the result shares.
pub fn views_into<T: ViewType + ?Sized>(
    vocabulary: &BinaryViewArrayGeneric<T>,
    views: Vec<View>,
) -> ArrayRef {
    let (dtype, buffers) = (vocabulary.dtype().clone(), vocabulary.data_buffers().clone());
    // SAFETY: the views are copies of the vocabulary's, and the buffers are the same.
    unsafe {
        BinaryViewArrayGeneric::<T>::new_unchecked_unknown_md(
            dtype,
            views.into(),
            buffers,
            None,
            None,
        )
    }
    .boxed()
}

/// `offsets` must start at zero and never fall.
pub fn lists(offsets: Buffer<i64>, values: ArrayRef) -> ArrayRef {
    // SAFETY: every caller's offsets are running sums of lengths.
    let offsets = unsafe { OffsetsBuffer::new_unchecked(offsets) };
    ListArray::new(
        ListArray::<i64>::default_datatype(values.dtype().clone()),
        offsets,
        values,
        None,
    )
    .boxed()
}
