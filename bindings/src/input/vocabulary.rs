//! The distinct items of a column, by code.

use std::cmp::Ordering;

use foldhash::HashMap;
use itemsets_core::{Control, reserve, with_capacity};
use polars_arrow::datatypes::{ArrowDataType, PhysicalType};

use crate::arrow::column::Values;
use crate::arrow::describe::{self, type_name};
use crate::arrow::keys::{self, KeyWriter, is_integer};
use crate::failure::{Failure, Message, Outcome};

#[derive(Clone)]
pub struct Vocabulary {
    /// Ascending. It may hold items that no row has.
    pub items: Values,
}

/// The message for an option whose values cannot be items. It is a macro so that the option's name
/// becomes a field of the template.
macro_rules! mismatch {
    ($option:literal) => {
        concat!(
            "{",
            $option,
            "} holds values of type {0}{1}, but the items are of type {2}; \
             write them as the data does"
        )
    };
}
pub(crate) use mismatch;

impl Vocabulary {
    pub fn len(&self) -> usize {
        self.items.array.len()
    }

    /// The code of each of `values`, or `None` where the data lacks it. Text matches text whether
    /// it is a String, a Categorical or an Enum. `mismatch` comes from [`mismatch!`].
    pub fn look_up(
        &self,
        values: &Values,
        mismatch: &'static str,
        control: &Control,
    ) -> Outcome<Vec<Option<u32>>> {
        let (own, given) = (&self.items.field.dtype, &values.field.dtype);
        let (len, is_null) =
            (values.array.len(), |it| *ArrowDataType::to_storage(it) == ArrowDataType::Null);
        if len == 0 || is_null(own) || is_null(given) {
            return Ok(vec![None; len]);
        }
        let writers = keys::matching(&*self.items.array, own)
            .zip(keys::matching(&*values.array, own))
            .filter(|_| is_integer(given) || !is_integer(own));
        let Some((write_item, write_value)) = writers else {
            let example = describe::value(&*values.array, 0);
            let example = example.map_or_else(String::new, |value| format!(", such as {value}"));
            let (given, own) = (type_name(&values.field), type_name(&self.items.field));
            return Err(Failure::OptionType(Message::new(mismatch, &[&given, &example, &own])));
        };
        // An Enum, even one inside a struct, is not in the order of its text.
        let keys_ascend = matches!(
            own.to_physical_type(),
            PhysicalType::Primitive(_) | PhysicalType::Utf8View | PhysicalType::BinaryView
        );
        let (mut known, mut by_key) = (Vec::new(), None);
        if !keys_ascend || len > self.len() / 16 {
            by_key = Some(self.by_key(&write_item, &mut known, control)?);
        }
        let (mut codes, mut pace) = (with_capacity(len, control)?, control.pace());
        let mut key = Vec::new();
        for at in 0..len {
            pace.advance(16)?;
            key.clear();
            codes.push(write_value(at, &mut key).and_then(|()| match &by_key {
                Some(by_key) => by_key.get(&key[..]).copied(),
                None => self.search(&write_item, &key),
            }));
        }
        Ok(codes)
    }

    /// The code of each item's key. The keys are written to `keys`.
    fn by_key<'a>(
        &self,
        write: &KeyWriter,
        keys: &'a mut Vec<u8>,
        control: &Control,
    ) -> Outcome<HashMap<&'a [u8], u32>> {
        let (mut lengths, mut pace) = (with_capacity(self.len(), control)?, control.pace());
        let mut key = Vec::new();
        for code in 0..self.len() {
            pace.advance(8)?;
            key.clear();
            write(code, &mut key);
            reserve(keys, key.len(), control)?;
            keys.extend_from_slice(&key);
            lengths.push(key.len());
        }
        // Up to 16 slots for 7 entries.
        control.require_room(self.len() * 16 / 7 * (size_of::<(&[u8], u32)>() + 1))?;
        let mut codes = HashMap::with_capacity_and_hasher(self.len(), Default::default());
        let mut rest = &keys[..];
        for (code, len) in (0..).zip(lengths) {
            pace.advance(16)?;
            codes.insert(rest.split_off(..len).expect("it was written"), code);
        }
        Ok(codes)
    }

    /// The code of `key`, where the items' keys ascend.
    fn search(&self, write: &KeyWriter, key: &[u8]) -> Option<u32> {
        let (mut codes, mut other) = (0..self.len(), Vec::new());
        while !codes.is_empty() {
            let middle = codes.start.midpoint(codes.end);
            other.clear();
            write(middle, &mut other);
            match other[..].cmp(key) {
                Ordering::Less => codes.start = middle + 1,
                Ordering::Equal => return Some(middle as u32),
                Ordering::Greater => codes.end = middle,
            }
        }
        None
    }
}
