//! A list column as rows of small codes, which ascend with the items that they stand for.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;
use itemsets_core::buffer::try_with_capacity;
use itemsets_core::control::Control;
use itemsets_core::lists::Lists;
use polars_arrow::array::{ArrayRef, BinaryViewArray, ListArray, PrimitiveArray, Utf8ViewArray};
use polars_arrow::types::NativeType;
use polars_core::prelude::*;

use crate::arrays::from_physical;
use crate::failure::{Failure, Outcome, invalid};
use crate::vocabulary::{Vocabulary, ordered_bytes};

/// The code of a null, until nulls are taken out.
const NO_ITEM: u32 = u32::MAX;
/// Rows, distinct items and the length of a row must each stay below this.
pub const LIMIT: usize = 1 << 31;
/// How many values are read between two checks for an interrupt.
const STRETCH: usize = 1 << 18;

/// The type of the items in a column of lists.
pub fn item_type(column: &DataType) -> Outcome<DataType> {
    match column {
        DataType::List(item) | DataType::Array(item, _) => Ok((**item).clone()),
        other => Err(Failure::Type(format!(
            "`items` must be a List or Array column, with a list of items in each row, not {other}; \
             from_long, from_onehot and from_categories make one"
        ))),
    }
}

/// One chunk's items, and the parts of them that are in rows worth reading.
struct Source {
    values: ArrayRef,
    spans: Vec<Range<usize>>,
}

/// Rows of fewer than `shortest` items come out empty, unread.
pub fn encode(column: &Series, shortest: usize, control: &Control) -> Outcome<(Lists, Vocabulary)> {
    let dtype = item_type(column.dtype())?;
    let column = match column.dtype() {
        DataType::List(_) => column.clone(),
        _ => column.array()?.to_list().into_series(),
    };
    let (offsets, sources) = lay_out(&column, shortest, control)?;
    let total = offsets[offsets.len() - 1];
    let codes = try_with_capacity(total).ok_or_else(|| control.too_large(None))?;
    let mut coder = Coder { sources: &sources, codes, control };
    let items = match dtype.to_physical() {
        _ if total == 0 || dtype.is_null() => {
            coder.codes.resize(total, NO_ITEM);
            Series::new_empty(PlSmallStr::EMPTY, &dtype)
        }
        DataType::Int8 => coder.integers::<i8>(&dtype)?,
        DataType::Int16 => coder.integers::<i16>(&dtype)?,
        DataType::Int32 => coder.integers::<i32>(&dtype)?,
        DataType::Int64 => coder.integers::<i64>(&dtype)?,
        DataType::Int128 => coder.integers::<i128>(&dtype)?,
        DataType::UInt8 => coder.integers::<u8>(&dtype)?,
        DataType::UInt16 => coder.integers::<u16>(&dtype)?,
        DataType::UInt32 => coder.integers::<u32>(&dtype)?,
        DataType::UInt64 => coder.integers::<u64>(&dtype)?,
        DataType::UInt128 => coder.integers::<u128>(&dtype)?,
        DataType::String | DataType::Binary => coder.texts(&dtype)?,
        _ => coder.anything(&dtype)?,
    };
    if items.len() >= LIMIT {
        return Err(invalid("the data has 2^31 distinct items or more; the limit is below that"));
    }
    let mut rows = Lists { offsets, values: coder.codes };
    let may_lack =
        dtype.to_storage().is_float() || sources.iter().any(|source| source.values.has_nulls());
    if may_lack {
        rows.retain(|code| code != NO_ITEM, control)?;
    }
    Ok((rows, Vocabulary { items }))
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
    column: &Series,
    shortest: usize,
    control: &Control,
) -> Outcome<(Vec<usize>, Vec<Source>)> {
    if column.len() >= LIMIT {
        return Err(invalid(format!("the data has {} rows; the limit is 2^31 - 1", column.len())));
    }
    let mut offsets = try_with_capacity(column.len() + 1).ok_or_else(|| control.too_large(None))?;
    offsets.push(0);
    let (mut sources, mut total, mut pace) = (Vec::new(), 0, control.pace());
    for chunk in column.chunks() {
        let lists: &ListArray<i64> = chunk.as_any().downcast_ref().expect("a list column");
        let (first, last) = (*lists.offsets().first() as usize, *lists.offsets().last() as usize);
        let mut spans: Vec<Range<usize>> = Vec::new();
        for (row, ends) in lists.offsets().windows(2).enumerate() {
            let span = ends[0] as usize - first..ends[1] as usize - first;
            if span.len() >= LIMIT {
                return Err(invalid(format!(
                    "a row has {} items; the limit is 2^31 - 1",
                    span.len()
                )));
            }
            if span.len() >= shortest.max(1)
                && lists.validity().is_none_or(|valid| valid.get_bit(row))
            {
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
        sources.push(Source { values: lists.values().sliced(first, last - first), spans });
    }
    Ok((offsets, sources))
}

struct Coder<'a> {
    sources: &'a [Source],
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
        itemsets_core::sorting::sort(&mut sorted, self.control)?;
        (0..).zip(&sorted).for_each(|(rank, &(_, code))| ranks[code as usize] = rank);
        recode(&mut self.codes, &ranks, self.control)?;
        Ok(sorted)
    }

    fn integers<T: NativeType + Ord + Hash + Whole>(
        &mut self,
        dtype: &DataType,
    ) -> Outcome<Series> {
        let array = |source: &'a Source| -> &'a [T] {
            source
                .values
                .as_any()
                .downcast_ref::<PrimitiveArray<T>>()
                .expect("the physical type")
                .values()
        };
        let chunks: Vec<&[T]> = self.sources.iter().map(array).collect();
        let mut items: Vec<T> = match self.by_distance(&chunks)? {
            Some(items) => items,
            None => {
                self.codes.clear();
                let mut seen = Seen::default();
                self.fill(|chunk, at| seen.code(chunks[chunk][at]))?;
                self.rank(seen.keys)?.into_iter().map(|(item, _)| item).collect()
            }
        };
        if let DataType::Categorical(_, mapping) = dtype {
            let texts = items.iter().map(|item| mapping.cat_to_str(item.low_bits()));
            items =
                self.rank(texts.collect())?.iter().map(|&(_, code)| items[code as usize]).collect();
        }
        Ok(from_physical(vec![PrimitiveArray::from_vec(items).boxed()], dtype))
    }

    /// Codes integers that lie close together by their distance from the least, with no hashing.
    fn by_distance<T: Ord + Whole>(&mut self, chunks: &[&[T]]) -> Outcome<Option<Vec<T>>> {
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

    fn texts(&mut self, dtype: &DataType) -> Outcome<Series> {
        let as_bytes =
            |source: &Source| match source.values.as_any().downcast_ref::<Utf8ViewArray>() {
                Some(texts) => texts.to_binview(),
                None => {
                    source.values.as_any().downcast_ref::<BinaryViewArray>().expect("views").clone()
                }
            };
        let chunks: Vec<_> = self.sources.iter().map(as_bytes).collect();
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
        let items = BinaryViewArray::arr_from_iter(sorted.iter().map(|&((_, text), _)| text));
        Ok(crate::arrays::from_bytes(items, dtype))
    }

    /// Any other type goes through Polars' row encoding, whose bytes order as the values do.
    fn anything(&mut self, dtype: &DataType) -> Outcome<Series> {
        let chunks: Vec<_> = self
            .sources
            .iter()
            .map(|source| from_physical(vec![source.values.clone()], dtype))
            .collect();
        let bytes = chunks.iter().map(ordered_bytes).collect::<Outcome<Vec<_>>>()?;
        let nans = chunks.iter().map(Series::to_storage);
        let nans = nans.map(|chunk| chunk.dtype().is_float().then(|| chunk.is_nan()).transpose());
        let nans = nans.collect::<PolarsResult<Vec<_>>>()?;
        let nans: Vec<_> =
            nans.iter().map(|nans| nans.as_ref().map(|nans| nans.downcast_as_array())).collect();
        let (mut seen, mut places) = (Seen::default(), Vec::new());
        let mut all = Series::new_empty(PlSmallStr::EMPTY, dtype);
        let mut starts = Vec::new();
        for chunk in &chunks {
            starts.push(all.len());
            all.append(chunk)?;
        }
        self.fill(|chunk, at| {
            if nans[chunk].is_some_and(|nans| nans.value(at)) {
                return NO_ITEM;
            }
            let code = seen.code(bytes[chunk].value(at));
            if code as usize == places.len() {
                places.push((starts[chunk] + at) as IdxSize);
            }
            code
        })?;
        let sorted = self.rank(seen.keys.into_iter().map(with_prefix).collect())?;
        let places: Vec<_> = sorted.iter().map(|&(_, code)| places[code as usize]).collect();
        Ok(all.take_slice(&places)?.rechunk())
    }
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
trait Whole: Copy {
    fn low_bits(self) -> u32;
    fn is_near(self, other: Self) -> bool;
    fn plus(self, distance: i32) -> Self;
}

macro_rules! whole {
    ($($type:ty)*) => {$(
        #[allow(clippy::unnecessary_cast, reason = "it is necessary for the other types")]
        impl Whole for $type {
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
whole!(i8 i16 i32 i64 i128 u8 u16 u32 u64 u128);
