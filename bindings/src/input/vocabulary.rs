//! The distinct items of a column, by code.

use foldhash::HashMap;
use polars_arrow::datatypes::ArrowDataType;

use crate::arrow::column::Values;
use crate::arrow::describe::{self, type_name};
use crate::arrow::keys::{self, is_integer};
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
    pub fn look_up(&self, values: &Values, mismatch: &'static str) -> Outcome<Vec<Option<u32>>> {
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
        let (mut known, mut ends, mut key) = (Vec::new(), vec![0], Vec::new());
        for code in 0..self.len() {
            write_item(code, &mut known);
            ends.push(known.len());
        }
        let codes: HashMap<&[u8], u32> =
            ends.windows(2).map(|ends| &known[ends[0]..ends[1]]).zip(0..).collect();
        let code = |at| {
            key.clear();
            write_value(at, &mut key)?;
            codes.get(&key[..]).copied()
        };
        Ok((0..len).map(code).collect())
    }
}
