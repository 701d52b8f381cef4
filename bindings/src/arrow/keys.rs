//! Values of any type as bytes, to hash and to sort. Nulls come first, at every depth.

use std::mem::discriminant;

use polars_arrow::array::{Array, BinaryViewArray, BooleanArray, StructArray};
use polars_arrow::datatypes::ArrowDataType::{self, *};
use polars_utils::float16::pf16;

use super::read::{self, Integer, Nested, Reader, downcast};

/// Appends the key of the value at a position. Gives `None` if the value has none.
pub type KeyWriter<'a> = Box<dyn Fn(usize, &mut Vec<u8>) -> Option<()> + 'a>;

// A list that ends sorts before one that goes on, be it with a null.
const END: u8 = 0;
const NULL: u8 = 1;
const VALUE: u8 = 2;

/// Keys that sort as Polars sorts the values. `None` for a type that Polars does not have.
pub fn sorting(array: &dyn Array) -> Option<KeyWriter<'_>> {
    writer(array, array.dtype(), true)
}

/// Keys of the values as if cast to `dtype`, or `None` if the two types have no equal values.
/// A value that would not survive the cast, being too large or too fine, has no key, or one that no
/// value of `dtype` has. Only a cast to floats rounds.
pub fn matching<'a>(array: &'a dyn Array, dtype: &ArrowDataType) -> Option<KeyWriter<'a>> {
    writer(array, dtype, false)
}

/// Sorts as the float does. Both zeros have one key, and so have all NaNs, which come last.
pub fn float_key(float: f64) -> u64 {
    let bits = (float + 0.0).to_bits();
    match float {
        _ if float.is_nan() => u64::MAX,
        0.0.. => bits | 1 << 63,
        _ => !bits,
    }
}

pub fn is_float(dtype: &ArrowDataType) -> bool {
    matches!(dtype.to_storage(), Float16 | Float32 | Float64)
}

pub fn is_integer(dtype: &ArrowDataType) -> bool {
    let dtype = dtype.to_storage();
    matches!(dtype, Int8 | Int16 | Int32 | Int64 | Int128)
        || matches!(dtype, UInt8 | UInt16 | UInt32 | UInt64 | UInt128)
}

pub fn is_number(dtype: &ArrowDataType) -> bool {
    is_integer(dtype) || is_float(dtype) || matches!(dtype.to_storage(), Decimal(..))
}

fn writer<'a>(array: &'a dyn Array, dtype: &ArrowDataType, sorts: bool) -> Option<KeyWriter<'a>> {
    let all_null = *array.dtype().to_storage() == Null;
    let write = if all_null { never() } else { value_writer(array, dtype.to_storage(), sorts)? };
    let validity = array.validity();
    Some(Box::new(move |at, key| {
        let is_null = all_null || validity.is_some_and(|valid| !valid.get_bit(at));
        key.push(if is_null { NULL } else { VALUE });
        if is_null { Some(()) } else { write(at, key) }
    }))
}

fn value_writer<'a>(
    array: &'a dyn Array,
    dtype: &ArrowDataType,
    sorts: bool,
) -> Option<KeyWriter<'a>> {
    Some(match dtype {
        Null => never(),
        Boolean => {
            let flags = downcast::<BooleanArray>(array)?;
            fixed(|at| Some([u8::from(flags.value(at))]))
        }
        // An Enum sorts by its codes, and a Categorical by its text.
        Dictionary(_, _, true) if sorts => {
            let (code, _) = read::categories(array)?;
            fixed(move |at| Some(code(at).to_be_bytes()))
        }
        Utf8View | Dictionary(..) => {
            let text = read::texts(array)?;
            Box::new(move |at, key| write_bytes(text(at).as_bytes(), key))
        }
        BinaryView => {
            let bytes = downcast::<BinaryViewArray>(array)?;
            Box::new(|at, key| write_bytes(bytes.value(at), key))
        }
        Struct(fields) => {
            let structs = downcast::<StructArray>(array)?;
            let given = Some(structs.fields()).filter(|given| given.len() == fields.len())?;
            let writers = fields.iter().map(|field| {
                let nth = given.iter().position(|other| other.name == field.name)?;
                writer(&*structs.values()[nth], &field.dtype, sorts)
            });
            let writers = writers.collect::<Option<Vec<_>>>()?;
            Box::new(move |at, key| writers.iter().try_for_each(|write| write(at, key)))
        }
        LargeList(element) | FixedSizeList(element, _) | Map(element, _) => {
            let lists = Nested::of(array)?;
            let write = writer(lists.elements(), &element.dtype, sorts)?;
            Box::new(move |at, key| {
                lists.span(at).try_for_each(|element| write(element, key))?;
                key.push(END);
                Some(())
            })
        }
        Float16 | Float32 | Float64 => {
            let (float, round) = (as_floats(array)?, rounding(dtype));
            fixed(move |at| Some(float_key(round(float(at))).to_be_bytes()))
        }
        _ => {
            let integer = as_integers(array, dtype)?;
            fixed(move |at| integer(at).map(integer_key))
        }
    })
}

fn never() -> KeyWriter<'static> {
    Box::new(|_, _| None)
}

fn fixed<'a, const N: usize>(bytes: impl Fn(usize) -> Option<[u8; N]> + 'a) -> KeyWriter<'a> {
    Box::new(move |at, key| bytes(at).map(|bytes| key.extend_from_slice(&bytes)))
}

/// Two zeros end the bytes, and a zero among them is written as 0, 1. So "a" sorts before "a\0".
fn write_bytes(bytes: &[u8], key: &mut Vec<u8>) -> Option<()> {
    for (nth, run) in bytes.split(|&byte| byte == 0).enumerate() {
        if nth > 0 {
            key.extend_from_slice(&[0, 1]);
        }
        key.extend_from_slice(run);
    }
    key.extend_from_slice(&[0, 0]);
    Some(())
}

fn integer_key(Integer { is_negative, size }: Integer) -> [u8; 17] {
    let mut key = [u8::from(!is_negative); 17];
    key[1..].copy_from_slice(&if is_negative { !size } else { size }.to_be_bytes());
    key
}

fn rounding(dtype: &ArrowDataType) -> fn(f64) -> f64 {
    match dtype.to_storage() {
        Float16 => |float| pf16::from(float).into(),
        Float32 => |float| (float as f32).into(),
        _ => |float| float,
    }
}

fn as_floats(array: &dyn Array) -> Option<Reader<'_, f64>> {
    read::floats(array).or_else(|| {
        let integer = read::integers(array).filter(|_| is_number(array.dtype()))?;
        let unit = 10f64.powi(read::scale(array.dtype()));
        Some(Box::new(move |at| {
            let Integer { is_negative, size } = integer(at);
            size as f64 / if is_negative { -unit } else { unit }
        }))
    })
}

/// The values in the units of `dtype`, where they are a whole number of those.
fn as_integers<'a>(
    array: &'a dyn Array,
    dtype: &ArrowDataType,
) -> Option<Reader<'a, Option<Integer>>> {
    let given = array.dtype().to_storage();
    if !(is_number(given) && is_number(dtype) || discriminant(given) == discriminant(dtype)) {
        return None;
    }
    let digits = read::scale(dtype) - read::scale(given);
    if let Some(float) = read::floats(array) {
        let (unit, round) = (10f64.powi(digits), rounding(given));
        return Some(Box::new(move |at| {
            let units = (float(at) * unit).round();
            let survives = round(units / unit) == float(at) && units.abs() < u128::MAX as f64;
            survives.then_some(Integer { is_negative: units < 0.0, size: units.abs() as u128 })
        }));
    }
    let (integer, factor) = (read::integers(array)?, 10u128.pow(digits.unsigned_abs()));
    Some(Box::new(move |at| {
        let Integer { is_negative, size } = integer(at);
        let size = match digits {
            0.. => size.checked_mul(factor)?,
            _ => (size % factor == 0).then(|| size / factor)?,
        };
        Some(Integer { is_negative, size })
    }))
}
