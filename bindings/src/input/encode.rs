//! A list column as rows of small codes, which ascend with the items that they stand for.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;
use itemsets_core::{Control, Lists, with_capacity};
use polars_arrow::array::{
    Array, ArrayRef, MutableBinaryViewArray, PrimitiveArray, new_empty_array,
};
use polars_arrow::datatypes::{ArrowDataType, Field, PhysicalType};
use polars_arrow::types::{NativeType, PrimitiveType};

use super::distance::by_distance;
use super::layout::Layout;
use super::rows::Rows;
use super::vocabulary::Vocabulary;
use crate::arrow::column::{Column, Values};
use crate::arrow::describe::type_name;
use crate::arrow::gather::gather;
use crate::arrow::keys::{self, float_key, is_float};
use crate::arrow::read::{self, Nested};
use crate::failure::{Failure, Message, Outcome, invalid};

/// The code of a null, until nulls are taken out.
const NO_ITEM: u32 = u32::MAX;
/// Rows, distinct items and the length of a row must each stay below this.
const LIMIT: usize = 1 << 31;
/// How many values are read between two checks for an interrupt.
const STRETCH: usize = 1 << 18;

/// The field of the items in a column of lists.
pub fn item_field(column: &Field) -> Outcome<&Field> {
    match &column.dtype {
        ArrowDataType::LargeList(item) | ArrowDataType::FixedSizeList(item, _) => Ok(item),
        _ => Err(Failure::OptionType(Message::new(
            "{items} must be a List or Array column, with a list of items in each row, not {0}; \
             from_long, from_onehot and from_categories make one",
            &[&type_name(column)],
        ))),
    }
}

/// The rows, not yet read, if their items are integers that lie close together.
pub fn unread(
    column: &Column,
    shortest: usize,
    control: &Control,
) -> Outcome<Option<(Rows, Vocabulary)>> {
    use {PhysicalType::*, PrimitiveType::*};
    let field = item_field(&column.field)?.clone();
    let code = match field.dtype.to_physical_type() {
        Primitive(Int8 | UInt8) => by_distance::<u8>,
        Primitive(Int16 | UInt16) => by_distance::<u16>,
        Primitive(Int32 | UInt32) => by_distance::<u32>,
        Primitive(Int64 | UInt64) => by_distance::<u64>,
        Primitive(Int128 | UInt128) => by_distance::<u128>,
        _ => return Ok(None),
    };
    let layout = Layout::new(column, shortest, control)?;
    Ok(code(&layout, &field.dtype, control)?.map(|(coder, array)| {
        (Rows::new(layout, coder, false), Vocabulary { items: Values { field, array } })
    }))
}

/// One chunk's items, and the parts of them that are in rows worth reading.
struct Source {
    values: ArrayRef,
    spans: Vec<Range<usize>>,
}

/// Rows of fewer than `shortest` items come out empty, unread.
pub fn encode(column: &Column, shortest: usize, control: &Control) -> Outcome<(Lists, Vocabulary)> {
    use {PhysicalType::*, PrimitiveType::*};
    let field = item_field(&column.field)?.clone();
    let (offsets, sources) = lay_out(column, shortest, control)?;
    let total = offsets[offsets.len() - 1];
    let codes = with_capacity(total, control)?;
    let mut coder = Coder { sources: &sources, dtype: &field.dtype, codes, control };
    let items = match field.dtype.to_physical_type() {
        physical if total == 0 || physical == Null => {
            coder.codes.resize(total, NO_ITEM);
            new_empty_array(field.dtype.clone())
        }
        Primitive(Int8) => coder.integers::<i8>()?,
        Primitive(Int16) => coder.integers::<i16>()?,
        Primitive(Int32) => coder.integers::<i32>()?,
        Primitive(Int64) => coder.integers::<i64>()?,
        Primitive(Int128) => coder.integers::<i128>()?,
        Primitive(UInt8) => coder.integers::<u8>()?,
        Primitive(UInt16) => coder.integers::<u16>()?,
        Primitive(UInt32) => coder.integers::<u32>()?,
        Primitive(UInt64) => coder.integers::<u64>()?,
        Primitive(UInt128) => coder.integers::<u128>()?,
        Primitive(Float16 | Float32 | Float64) => coder.floats()?,
        Utf8View | BinaryView => coder.texts()?,
        _ => coder.anything()?,
    };
    if items.len() >= LIMIT {
        return Err(invalid("the data has 2^31 distinct items or more; the limit is below that"));
    }
    let mut rows = Lists { offsets, values: coder.codes };
    let may_lack = is_float(&field.dtype) || sources.iter().any(|source| source.values.has_nulls());
    if may_lack {
        rows.retain(|code| code != NO_ITEM, control)?;
    }
    Ok((rows, Vocabulary { items: Values { field, array: items } }))
}

/// Replaces each code by its rank.
pub fn recode(codes: &mut [u32], ranks: &[u32], control: &Control) -> Outcome<()> {
    for codes in codes.chunks_mut(STRETCH) {
        control.check()?;
        codes
            .iter_mut()
            .for_each(|code| *code = ranks.get(*code as usize).copied().unwrap_or(NO_ITEM));
    }
    Ok(())
}

/// The rows' offsets, and where their items are. A group's array holds the whole column's values,
/// so only what lies between its offsets may be touched.
fn lay_out(
    column: &Column,
    shortest: usize,
    control: &Control,
) -> Outcome<(Vec<usize>, Vec<Source>)> {
    if column.len() >= LIMIT {
        return Err(invalid(format!("the data has {} rows; the limit is 2^31 - 1", column.len())));
    }
    let mut offsets = with_capacity(column.len() + 1, control)?;
    offsets.push(0);
    let (mut sources, mut total, mut pace) = (Vec::new(), 0, control.pace());
    for chunk in &column.chunks {
        let lists = Nested::of(&**chunk).expect("a list column");
        let (first, last, validity) = (lists.start(0), lists.start(chunk.len()), chunk.validity());
        let mut spans: Vec<Range<usize>> = Vec::new();
        for row in 0..chunk.len() {
            let span = lists.start(row) - first..lists.start(row + 1) - first;
            if span.len() >= LIMIT {
                return Err(invalid(format!(
                    "a row has {} items; the limit is 2^31 - 1",
                    span.len()
                )));
            }
            if span.len() >= shortest.max(1) && validity.is_none_or(|valid| valid.get_bit(row)) {
                total += span.len();
                match spans.last_mut() {
                    Some(open) if open.end == span.start && open.len() < STRETCH => {
                        open.end = span.end
                    }
                    _ => spans.push(span),
                }
            }
            offsets.push(total);
            pace.advance(1)?;
        }
        sources.push(Source { values: lists.elements().sliced(first, last - first), spans });
    }
    Ok((offsets, sources))
}

struct Coder<'a> {
    sources: &'a [Source],
    dtype: &'a ArrowDataType,
    codes: Vec<u32>,
    control: &'a Control,
}

impl<'a> Coder<'a> {
    /// Codes each value by `code(chunk, position)`.
    #[inline(always)]
    fn fill(&mut self, mut code: impl FnMut(usize, usize) -> u32) -> Outcome<()> {
        let mut pace = self.control.pace();
        for (chunk, Source { values, spans }) in self.sources.iter().enumerate() {
            let valid = values.validity().filter(|valid| valid.unset_bits() > 0);
            for span in spans {
                pace.advance(span.len())?;
                let is_item = |at| valid.is_none_or(|valid| valid.get_bit(at));
                self.codes.extend(
                    span.clone().map(|at| if is_item(at) { code(chunk, at) } else { NO_ITEM }),
                );
            }
        }
        Ok(())
    }

    /// Sorts the distinct items, which are listed by code, and recodes the rows to match.
    fn rank<Key: Ord + Copy>(&mut self, keys: Vec<Key>) -> Outcome<Vec<(Key, u32)>> {
        let mut ranks = vec![0; keys.len()];
        let mut sorted: Vec<_> = keys.into_iter().zip(0..).collect();
        itemsets_core::sort(&mut sorted, self.control)?;
        (0..).zip(&sorted).for_each(|(rank, &(_, code))| ranks[code as usize] = rank);
        recode(&mut self.codes, &ranks, self.control)?;
        Ok(sorted)
    }

    /// Reads each chunk's values by one of the functions of [`read`] or [`keys`].
    fn readers<R>(&self, reader: impl Fn(&'a dyn Array) -> Option<R>) -> Outcome<Vec<R>> {
        let readers = self.sources.iter().map(|source| reader(&*source.values));
        let readers = readers.collect::<Option<_>>();
        readers.ok_or_else(|| invalid(format!("items cannot be of type {:?}", self.dtype)))
    }

    /// Ranks the distinct items by `keys`, and fetches them from where each was first seen.
    fn items_at<Key: Ord + Copy>(
        &mut self,
        keys: Vec<Key>,
        places: &[(usize, usize)],
    ) -> Outcome<ArrayRef> {
        let sorted = self.rank(keys)?;
        let places: Vec<_> = sorted.iter().map(|&(_, code)| places[code as usize]).collect();
        Ok(gather(self.dtype, &self.readers(Some)?, &places))
    }

    fn integers<T: NativeType + Ord + Hash + Integral>(&mut self) -> Outcome<ArrayRef> {
        let chunks = self.readers(read::slice::<T>)?;
        let items: Vec<T> = match self.by_distance(&chunks)? {
            Some(items) => items,
            None => {
                self.codes.clear();
                let mut seen = Seen::default();
                self.fill(|chunk, at| seen.code(chunks[chunk][at]))?;
                self.rank(seen.keys)?.into_iter().map(|(item, _)| item).collect()
            }
        };
        Ok(PrimitiveArray::new(self.dtype.clone(), items.into(), None).boxed())
    }

    /// Codes integers that lie close together by their distance from the least, with no hashing.
    fn by_distance<T: Ord + Integral>(&mut self, chunks: &[&[T]]) -> Outcome<Option<Vec<T>>> {
        if self.sources.iter().any(|source| source.values.has_nulls()) {
            return Ok(None);
        }
        let spans = || {
            self.sources
                .iter()
                .zip(chunks)
                .flat_map(|(source, values)| source.spans.iter().map(|span| &values[span.clone()]))
        };
        let first = spans().next().expect("there are items")[0];
        let (mut low, mut high, mut pace) = (0, 0, self.control.pace());
        let reach = (self.codes.capacity() / 4).clamp(64, 1 << 24) as i32;
        for values in spans() {
            pace.advance(values.len())?;
            if !values.iter().fold(true, |near, item| near & item.is_near(first)) {
                return Ok(None);
            }
            let before = self.codes.len();
            self.codes
                .extend(values.iter().map(|item| item.low_bits().wrapping_sub(first.low_bits())));
            for &distance in &self.codes[before..] {
                (low, high) = (low.min(distance as i32), high.max(distance as i32));
            }
            if high - low > reach {
                return Ok(None);
            }
        }
        self.codes.iter_mut().for_each(|code| *code = code.wrapping_sub(low as u32));
        Ok(Some((low..=high).map(|distance| first.plus(distance)).collect()))
    }

    fn floats(&mut self) -> Outcome<ArrayRef> {
        let (chunks, mut seen, mut places) = (self.readers(read::floats)?, Seen::default(), vec![]);
        self.fill(|chunk, at| {
            let float = chunks[chunk](at);
            let code = if float.is_nan() { NO_ITEM } else { seen.code(float_key(float)) };
            if code as usize == places.len() {
                places.push((chunk, at));
            }
            code
        })?;
        self.items_at(seen.keys, &places)
    }

    fn texts(&mut self) -> Outcome<ArrayRef> {
        let chunks = self.readers(read::bytes)?;
        // A short text is all in its view, which hashes and compares as one number.
        let (mut short, mut long) =
            (HashMap::<u128, u32>::default(), HashMap::<&[u8], u32>::default());
        let mut texts: Vec<&[u8]> = Vec::new();
        self.fill(|chunk, at| {
            let (view, next) = (chunks[chunk].views()[at], texts.len() as u32);
            let code = match view.is_inline() {
                true => *short.entry(view.as_u128()).or_insert(next),
                false => *long.entry(chunks[chunk].value(at)).or_insert(next),
            };
            if code == next {
                texts.push(chunks[chunk].value(at));
            }
            code
        })?;
        let sorted = self.rank(texts.into_iter().map(with_prefix).collect())?;
        // They are copied, or a result would keep all of the input's text alive.
        copied_texts(self.dtype, sorted.iter().map(|&((_, text), _)| text))
    }

    /// Any other type goes by keys of bytes that order as the values do.
    fn anything(&mut self) -> Outcome<ArrayRef> {
        let chunks = self.readers(keys::sorting)?;
        let (mut codes, mut places, mut key) = (HashMap::default(), Vec::new(), Vec::new());
        self.fill(|chunk, at| {
            key.clear();
            chunks[chunk](at, &mut key);
            codes.get(&key).copied().unwrap_or_else(|| {
                codes.insert(key.clone(), places.len() as u32);
                places.push((chunk, at));
                places.len() as u32 - 1
            })
        })?;
        let mut keys = vec![(0, &[][..]); places.len()];
        codes.iter().for_each(|(key, &code)| keys[code as usize] = with_prefix(key));
        self.items_at(keys, &places)
    }
}

/// `texts` as an array of `dtype`, which holds strings or bytes.
fn copied_texts<'a>(
    dtype: &ArrowDataType,
    texts: impl Iterator<Item = &'a [u8]>,
) -> Outcome<ArrayRef> {
    let bytes = MutableBinaryViewArray::<[u8]>::from_values_iter(texts).freeze();
    let is_text = *dtype.to_storage() == ArrowDataType::Utf8View;
    let mut array = if is_text { bytes.to_utf8view()?.boxed() } else { bytes.boxed() };
    *array.dtype_mut() = dtype.clone();
    Ok(array)
}

/// Sorts as `bytes` does, mostly without following the pointer.
fn with_prefix(bytes: &[u8]) -> (u64, &[u8]) {
    let mut prefix = [0; 8];
    prefix.iter_mut().zip(bytes).for_each(|(slot, &byte)| *slot = byte);
    (u64::from_be_bytes(prefix), bytes)
}

/// Codes in order of first appearance.
struct Seen<Key> {
    codes: HashMap<Key, u32>,
    keys: Vec<Key>,
}

impl<Key> Default for Seen<Key> {
    fn default() -> Self {
        Self { codes: HashMap::default(), keys: Vec::new() }
    }
}

impl<Key: Hash + Eq + Copy> Seen<Key> {
    #[inline(always)]
    fn code(&mut self, key: Key) -> u32 {
        *self.codes.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }
}

/// The arithmetic that every integer type needs here.
trait Integral: Copy {
    fn low_bits(self) -> u32;
    fn is_near(self, other: Self) -> bool;
    fn plus(self, distance: i32) -> Self;
}

macro_rules! integral {
    ($($type:ty)*) => {$(
        #[allow(clippy::unnecessary_cast, reason = "it is necessary for the other types")]
        impl Integral for $type {
            fn low_bits(self) -> u32 {
                self as u32
            }

            fn is_near(self, other: Self) -> bool {
                (self.abs_diff(other) as u128) < 1 << 30
            }

            fn plus(self, distance: i32) -> Self {
                self.wrapping_add(distance as Self)
            }
        }
    )*};
}
integral!(i8 i16 i32 i64 i128 u8 u16 u32 u64 u128);
