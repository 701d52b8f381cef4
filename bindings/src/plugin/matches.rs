//! The `matching_itemsets` expression.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use itemsets_core::{Control, ListColumn, Matcher};
use polars_arrow::array::ArrayRef;
use polars_arrow::datatypes::{ArrowDataType, Field};
use serde::Deserialize;

use super::abi::{Plugin, export_plugin};
use super::budget::{Call, Reservation};
use super::literal::deserialized;
use crate::arrow::column::{Column, field, list_of_numbers, lists_of_numbers};
use crate::failure::{Outcome, advising};
use crate::input::encode::{encode, item_field};
use crate::input::itemsets::Itemsets;
use crate::output::answer::guarded;

const ADVICE: &str = "Match fewer itemsets, or stream fewer rows at a time: \
                      collect(engine=\"streaming\") after pl.Config.set_streaming_chunk_size(1000)";

/// Polars calls once for each morsel, and never says that a query is over. So the last few tries
/// are kept.
static RECENT: Mutex<VecDeque<(Contents, Arc<Slot>)>> = Mutex::new(VecDeque::new());
const MOST_RECENT: usize = 8;

type Compiled = Arc<(Itemsets, Matcher)>;
type Slot = Mutex<Option<Compiled>>;

/// All that a trie depends on.
#[derive(Clone, Deserialize, PartialEq)]
struct Contents {
    /// Of the itemsets.
    digest: String,
    multiset: bool,
}

#[derive(Deserialize)]
struct Matches {
    call: Call,
    contents: Contents,
}
export_plugin!(Matches, "matches");

impl Plugin for Matches {
    fn plan(&self, inputs: &[Field]) -> Outcome<ArrowDataType> {
        self.call.begin_run();
        item_field(&inputs[0]).map(|_| list_of_numbers::<u32>())
    }

    /// The second input is all the itemsets, as an Arrow IPC stream.
    fn run(&self, inputs: Vec<Column>) -> Outcome<Column> {
        let work = |reservation| self.arrays(&inputs[0], &inputs[1], reservation);
        let chunks = match inputs[0].len() {
            0 => Vec::new(),
            _ => self.call.account(1).taking_turns(work).map_err(advising(ADVICE))?,
        };
        Ok(Column { field: field("", list_of_numbers::<u32>()), chunks })
    }
}

impl Matches {
    fn arrays(
        &self,
        rows: &Column,
        itemsets: &Column,
        reservation: Arc<Reservation>,
    ) -> Outcome<Vec<ArrayRef>> {
        let control = &reservation.control;
        let (itemsets, matcher) = &*compiled(itemsets, &self.contents, control)?;
        let (rows, vocabulary) = encode(rows, control)?;
        let rows = itemsets.translate(&rows, &vocabulary, control)?;
        let array = |ListColumn { offsets, values }| {
            lists_of_numbers(offsets, guarded(values, Some(reservation.clone())))
        };
        Ok(matcher.match_all(&rows, control)?.into_iter().map(array).collect())
    }
}

fn compiled(stream: &Column, contents: &Contents, control: &Control) -> Outcome<Compiled> {
    let mut recent = RECENT.lock().expect("nothing panics under this lock");
    let known =
        recent.iter().position(|entry| entry.0 == *contents).and_then(|at| recent.remove(at));
    let slot = known.map_or_else(Arc::default, |entry| entry.1);
    recent.push_front((contents.clone(), slot.clone()));
    recent.truncate(MOST_RECENT);
    drop(recent);

    let mut slot = slot.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if let Some(compiled) = &*slot {
        return Ok(compiled.clone());
    }
    let mut itemsets = Itemsets::new(&deserialized(stream)?, contents.multiset, control)?;
    let matcher =
        Matcher::new(&std::mem::take(&mut itemsets.given.sets), itemsets.given.width, control)?;
    Ok(slot.insert(Arc::new((itemsets, matcher))).clone())
}
