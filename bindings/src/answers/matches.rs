//! The `matching_itemsets` expression.
#![allow(unsafe_code, reason = "the macro writes the plugin interface")]
#![allow(clippy::undocumented_unsafe_blocks, reason = "the same")]

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use itemsets_core::answers::matching::Matcher;
use itemsets_core::control::Control;
use itemsets_core::sink::ListColumn;
use polars_arrow::array::PrimitiveArray;
use polars_core::prelude::*;
use pyo3_polars::derive::polars_expr;
use serde::Deserialize;

use super::itemsets::Itemsets;
use crate::arrays::{from_physical, lists};
use crate::decode::tethered;
use crate::encode::encode;
use crate::failure::{Outcome, advising};
use crate::plugin::{Call, Held, items, items_type};

const ADVICE: &str = "Match fewer itemsets, or stream the rows to a file with sink_parquet";

/// Polars calls once for each morsel, and never says that a query is over. So the tries of the
/// last few expressions are kept.
static RECENT: Mutex<VecDeque<(u64, Arc<Slot>)>> = Mutex::new(VecDeque::new());
const MOST_RECENT: usize = 8;

type Compiled = Arc<(Itemsets, Matcher)>;
type Slot = Mutex<Option<Compiled>>;

#[derive(Deserialize)]
struct Arguments {
    call: Call,
    multiset: bool,
}

fn matches_type(inputs: &[Field]) -> PolarsResult<Field> {
    items_type(&inputs[0])?;
    Ok(Field::new(inputs[0].name().clone(), DataType::UInt32.implode()))
}

/// The second input is all the itemsets, as an Arrow IPC stream.
#[polars_expr(output_type_func = matches_type)]
fn matches(inputs: &[Series], kwargs: Arguments) -> PolarsResult<Series> {
    let matched = match_rows(&items(&inputs[0])?, &inputs[1], &kwargs).map_err(advising(ADVICE))?;
    Ok(matched.with_name(inputs[0].name().clone()))
}

fn match_rows(rows: &Series, itemsets: &Series, arguments: &Arguments) -> Outcome<Series> {
    let dtype = DataType::UInt32.implode();
    if rows.is_empty() {
        return Ok(Series::new_empty(PlSmallStr::EMPTY, &dtype));
    }
    let held = Held::new(&arguments.call);
    let (itemsets, matcher) = &*compiled(itemsets, arguments, &held.0)?;
    let (rows, vocabulary) = encode(rows, 1, &held.0)?;
    let rows = itemsets.translate(&rows, &vocabulary, &held.0)?;
    let array = |ListColumn { offsets, values }| {
        let values = PrimitiveArray::<u32>::new(
            ArrowDataType::UInt32,
            tethered(values, Some(held.clone())),
            None,
        );
        lists(offsets.into(), values.boxed())
    };
    Ok(from_physical(matcher.match_all(&rows, &held.0)?.into_iter().map(array).collect(), &dtype))
}

fn compiled(itemsets: &Series, arguments: &Arguments, control: &Control) -> Outcome<Compiled> {
    let (expression, mut recent) =
        (arguments.call.expression, RECENT.lock().expect("nothing panics under this lock"));
    let known =
        recent.iter().position(|entry| entry.0 == expression).and_then(|at| recent.remove(at));
    let slot = known.map_or_else(Arc::default, |entry| entry.1);
    recent.push_front((expression, slot.clone()));
    recent.truncate(MOST_RECENT);
    drop(recent);

    let mut slot = slot.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if let Some(compiled) = &*slot {
        return Ok(compiled.clone());
    }
    let stream = itemsets.binary()?.get(0).expect("Python passes one value");
    let frame = DataFrame::deserialize_from_reader(&mut std::io::Cursor::new(stream))?;
    let mut itemsets =
        Itemsets::new(frame[0].as_materialized_series(), arguments.multiset, control)?;
    let matcher =
        Matcher::new(&std::mem::take(&mut itemsets.wanted.sets), itemsets.wanted.width, control)?;
    Ok(slot.insert(Arc::new((itemsets, matcher))).clone())
}
