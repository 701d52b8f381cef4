//! The `closed_itemsets` expression.
#![allow(unsafe_code, reason = "the macro writes the plugin interface")]
#![allow(clippy::undocumented_unsafe_blocks, reason = "the same")]

use std::sync::{Arc, Mutex, Weak};

use itemsets_core::control::{Budget, Control};
use polars_core::prelude::*;
use pyo3_polars::derive::polars_expr;
use serde::Deserialize;

use crate::decode::itemset_fields;
use crate::encode::item_type;
use crate::failure::Outcome;
use crate::job::Work;
use crate::memory::default_limit;
use crate::request::{Options, Request};

/// How the calls of one expression run.
#[derive(Deserialize)]
pub struct Call {
    threads: usize,
    memory_limit: Option<usize>,
    /// The same in the calls for all groups of one expression.
    pub expression: u64,
}

#[derive(Deserialize)]
struct Arguments {
    options: Options,
    call: Call,
    /// Which of weight, containing and ignore follow the items among the inputs.
    given: (bool, bool, bool),
}

static BUDGETS: Mutex<Vec<(u64, Weak<Budget>)>> = Mutex::new(Vec::new());

/// One budget serves an expression for as long as any of its calls or results is alive.
fn shared_budget(call: &Call) -> Arc<Budget> {
    let mut budgets = BUDGETS.lock().expect("nothing panics under this lock");
    budgets.retain(|(_, budget)| budget.strong_count() > 0);
    let known = budgets.iter().find(|(expression, _)| *expression == call.expression);
    known.and_then(|(_, budget)| budget.upgrade()).unwrap_or_else(|| {
        // Polars copies the groups' results into one column, so it needs room for two.
        let budget =
            call.memory_limit.map_or_else(|| Budget::measured(|| default_limit() / 2), Budget::new);
        budgets.push((call.expression, Arc::downgrade(&budget)));
        budget
    })
}

/// Holds a call's bytes of the budget until Polars drops its result.
pub struct Held(pub Control);

impl Held {
    pub fn new(call: &Call) -> Arc<Self> {
        Arc::new(Self(Control::new(call.threads, shared_budget(call), None)))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.0.refund(self.0.charged());
    }
}

fn closed_type(inputs: &[Field]) -> PolarsResult<Field> {
    let fields = itemset_fields(item_type(inputs[0].dtype())?);
    Ok(Field::new(inputs[0].name().clone(), DataType::Struct(fields)))
}

#[polars_expr(output_type_func = closed_type)]
fn closed(inputs: &[Series], kwargs: Arguments) -> PolarsResult<Series> {
    Ok(mine(inputs, &kwargs)?.with_name(inputs[0].name().clone()))
}

fn mine(inputs: &[Series], arguments: &Arguments) -> Outcome<Series> {
    let mut rest = inputs[1..].iter().cloned();
    let [weights, containing, ignore] =
        <[bool; 3]>::from(arguments.given).map(|given| given.then(|| rest.next()).flatten());
    let unwrap = |list: Option<Series>| -> Outcome<_> {
        Ok(list.map(|list| list.list().map(|list| list.get_as_series(0))).transpose()?.flatten())
    };
    let request = Request {
        items: inputs[0].clone(),
        weights,
        containing: unwrap(containing)?,
        ignore: unwrap(ignore)?,
        ..Request::default()
    };
    let held = Held::new(&arguments.call);
    let (job, decoding) = request.job(&arguments.options, &held.0)?;
    Work::Whole(Box::new(job)).collect(&decoding, &held.0, Some(held.clone()))
}

/// Does nothing; it shows what Polars itself takes to call a plugin.
#[polars_expr(output_type = UInt32)]
fn empty(inputs: &[Series]) -> PolarsResult<Series> {
    Ok(Series::new_empty(inputs[0].name().clone(), &DataType::UInt32))
}
