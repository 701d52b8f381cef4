//! Copies chosen values of any type into a new array.
#![allow(unsafe_code, reason = "views are copied without reading their text")]

use foldhash::HashMap;
use polars_arrow::array::{
    Array, ArrayRef, BinaryViewArrayGeneric, BooleanArray, DictionaryArray, DictionaryKey,
    FixedSizeListArray, ListArray, MapArray, NullArray, PrimitiveArray, StructArray, Utf8ViewArray,
    View, ViewType, new_empty_array,
};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::{ArrowDataType, PhysicalType};
use polars_arrow::offset::{Offset, Offsets, OffsetsBuffer};
use polars_arrow::types::NativeType;
use polars_arrow::{match_integer_type, with_match_primitive_type_full};

use super::arrays::from_views;
use super::read::{Nested, downcast};

/// Where a value is: which source, and its position there.
pub trait Place: Copy {
    fn get(self) -> (usize, usize);
}

impl Place for (usize, usize) {
    fn get(self) -> (usize, usize) {
        self
    }
}

/// A position in the only source.
impl Place for u32 {
    fn get(self) -> (usize, usize) {
        (0, self as usize)
    }
}

/// The values at `places` among `sources`, which are of the type `dtype`.
pub fn gather(dtype: &ArrowDataType, sources: &[&dyn Array], places: &[impl Place]) -> ArrayRef {
    let dtype = dtype.clone();
    let physical = dtype.to_physical_type();
    if places.is_empty() {
        return new_empty_array(dtype);
    } else if physical == PhysicalType::Null {
        return NullArray::new(dtype, places.len()).boxed();
    }
    let validity = (sources.iter().any(|source| source.has_nulls()))
        .then(|| each(places, |source, at| sources[source].is_valid(at)));
    match physical {
        PhysicalType::Boolean => {
            let sources = typed::<BooleanArray>(sources);
            let flags = each(places, |source, at| sources[source].value(at));
            BooleanArray::new(dtype, flags, validity).boxed()
        }
        PhysicalType::Primitive(primitive) => with_match_primitive_type_full!(primitive, |$T| {
            let values = numbers::<$T>(&typed(sources), places);
            PrimitiveArray::new(dtype, values.into(), validity).boxed()
        }),
        PhysicalType::Utf8View => views::<str>(dtype, &typed(sources), places, validity),
        PhysicalType::BinaryView => views::<[u8]>(dtype, &typed(sources), places, validity),
        PhysicalType::Dictionary(code) => match_integer_type!(code, |$T| {
            categories::<$T>(dtype, &typed(sources), places, validity)
        }),
        PhysicalType::Struct => {
            let sources = typed::<StructArray>(sources);
            let fields = sources[0].fields().iter().enumerate().map(|(nth, field)| {
                let sources: Vec<_> = sources.iter().map(|it| &*it.values()[nth]).collect();
                gather(&field.dtype, &sources, places)
            });
            StructArray::new(dtype, places.len(), fields.collect(), validity).boxed()
        }
        _ => lists(dtype, sources, places, validity),
    }
}

/// About the bytes that [`gather`] takes for each value of `array`.
pub fn bytes_each(array: &dyn Array) -> usize {
    match array.dtype().to_physical_type() {
        PhysicalType::Primitive(primitive) => {
            with_match_primitive_type_full!(primitive, |$T| size_of::<$T>())
        }
        PhysicalType::Dictionary(code) => match_integer_type!(code, |$T| size_of::<$T>()),
        PhysicalType::Utf8View | PhysicalType::BinaryView => size_of::<View>(),
        PhysicalType::Struct => {
            typed::<StructArray>(&[array])[0].values().iter().map(|it| bytes_each(&**it)).sum()
        }
        _ => Nested::of(array).map_or(1, |lists| {
            let elements = lists.start(array.len()) - lists.start(0);
            8 + (elements * bytes_each(lists.elements())).div_ceil(array.len().max(1))
        }),
    }
}

fn typed<'a, T: Array>(sources: &[&'a dyn Array]) -> Vec<&'a T> {
    sources.iter().map(|&source| downcast(source).expect("the sources have this type")).collect()
}

fn each<T, All: FromIterator<T>>(
    places: &[impl Place],
    mut value: impl FnMut(usize, usize) -> T,
) -> All {
    places.iter().map(|place| place.get()).map(|(source, at)| value(source, at)).collect()
}

fn numbers<T: NativeType>(sources: &[&PrimitiveArray<T>], places: &[impl Place]) -> Vec<T> {
    let sources: Vec<&[T]> = sources.iter().map(|source| &source.values()[..]).collect();
    each(places, |source, at| sources[source][at])
}

/// The result shares the buffers of all sources, one after another.
fn views<T: ViewType + ?Sized>(
    dtype: ArrowDataType,
    sources: &[&BinaryViewArrayGeneric<T>],
    places: &[impl Place],
    validity: Option<Bitmap>,
) -> ArrayRef {
    let (mut buffers, mut firsts) = (Vec::new(), Vec::new());
    for source in sources {
        firsts.push(u32::try_from(buffers.len()).expect("a view can name each buffer"));
        buffers.extend(source.data_buffers().iter().cloned());
    }
    let views = each(places, |source, at| {
        let mut view = sources[source].views()[at];
        if !view.is_inline() {
            view.buffer_idx += firsts[source];
        }
        view
    });
    // SAFETY: each view is a source's, and its buffer's number has moved as that buffer has.
    unsafe { from_views::<T>(dtype, views, buffers.into(), validity) }
}

/// The chunks of an Enum have one dictionary. Those of a Categorical each have their own.
fn categories<Code: DictionaryKey>(
    dtype: ArrowDataType,
    sources: &[&DictionaryArray<Code>],
    places: &[impl Place],
    validity: Option<Bitmap>,
) -> ArrayRef {
    let (codes, texts) = if sources.len() == 1 || sources[0].is_ordered() {
        let codes: Vec<_> = sources.iter().map(|source| source.keys()).collect();
        (numbers(&codes, places), sources[0].values().clone())
    } else {
        let dictionaries: Vec<_> = sources.iter().map(|source| &**source.values()).collect();
        let texts = typed::<Utf8ViewArray>(&dictionaries);
        let (mut codes, mut firsts) = (HashMap::default(), Vec::new());
        let recoded = each(places, |source, at| {
            if sources[source].is_null(at) {
                return Code::default();
            }
            let at = sources[source].key_value(at);
            *codes.entry(texts[source].value(at)).or_insert_with(|| {
                firsts.push((source, at));
                Code::try_from(firsts.len() - 1).ok().expect("a type has a code for each category")
            })
        });
        (recoded, gather(&ArrowDataType::Utf8View, &dictionaries, &firsts))
    };
    let codes = PrimitiveArray::from_vec(codes).with_validity(validity);
    // SAFETY: each code that is not null is that of a source with this dictionary, or was just
    // given to one of `texts`.
    unsafe { DictionaryArray::try_new_unchecked(dtype, codes, texts) }.expect("its type").boxed()
}

fn lists(
    dtype: ArrowDataType,
    sources: &[&dyn Array],
    places: &[impl Place],
    validity: Option<Bitmap>,
) -> ArrayRef {
    fn offsets<O: Offset>(lengths: Vec<usize>) -> OffsetsBuffer<O> {
        Offsets::try_from_lengths(lengths.into_iter()).expect("the type can count them").into()
    }
    let nested = |&source| Nested::of(source).expect("a type that Polars has");
    let (sources, mut inner): (Vec<_>, _) = (sources.iter().map(nested).collect(), Vec::new());
    let lengths = each(places, |source, at| {
        let span = sources[source].span(at);
        inner.extend(span.clone().map(|element| (source, element)));
        span.len()
    });
    let elements: Vec<_> = sources.iter().map(|source| source.elements()).collect();
    let elements = gather(elements[0].dtype(), &elements, &inner);
    match sources[0] {
        Nested::List(_) => {
            ListArray::<i64>::new(dtype, offsets(lengths), elements, validity).boxed()
        }
        Nested::Array(_) => {
            FixedSizeListArray::new(dtype, places.len(), elements, validity).boxed()
        }
        Nested::Map(_) => MapArray::new(dtype, offsets(lengths), elements, validity).boxed(),
    }
}
