//! The `closed_itemsets` expression.
#![allow(unsafe_code, reason = "the macro writes the plugin interface")]
#![allow(clippy::undocumented_unsafe_blocks, reason = "the same")]

use std::sync::{Arc, Mutex, MutexGuard, Weak};

use itemsets_core::control::{Budget, Control};
use polars_core::prelude::*;
use pyo3_polars::derive::polars_expr;
use serde::Deserialize;

use crate::arrays::from_physical;
use crate::decode::itemset_fields;
use crate::encode::item_type;
use crate::failure::{Outcome, invalid};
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

fn budgets() -> MutexGuard<'static, Vec<(u64, Weak<Budget>)>> {
    static BUDGETS: Mutex<Vec<(u64, Weak<Budget>)>> = Mutex::new(Vec::new());
    BUDGETS.lock().expect("nothing panics under this lock")
}

/// One budget serves an expression until its run ends, or none of its calls or results is alive.
fn shared_budget(call: &Call) -> Arc<Budget> {
    let mut budgets = budgets();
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

/// Python passes the column of items as the one field of a struct.
pub fn items_type(wrapped: &Field) -> PolarsResult<DataType> {
    match wrapped.dtype() {
        DataType::Struct(fields) if fields.len() == 1 => Ok(item_type(fields[0].dtype())?),
        _ => Err(invalid("the items must come as a struct of one field").into()),
    }
}

pub fn items(wrapped: &Series) -> Outcome<Series> {
    items_type(&wrapped.field())?;
    Ok(wrapped.struct_()?.fields_as_series().swap_remove(0))
}

/// The values of a literal that Python passes as one list.
fn literal(list: &Series) -> Outcome<Series> {
    let list = list.list()?;
    let physical = list.get_as_series(0).expect("Python passes one list");
    Ok(from_physical(physical.chunks().clone(), list.inner_dtype()))
}

fn closed_type(inputs: &[Field]) -> PolarsResult<Field> {
    let fields = itemset_fields(items_type(&inputs[0])?);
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
    let request = Request {
        items: items(&inputs[0])?,
        weights,
        containing: containing.as_ref().map(literal).transpose()?,
        ignore: ignore.as_ref().map(literal).transpose()?,
        ..Request::default()
    };
    let held = Held::new(&arguments.call);
    let (job, decoding) = request.job(&arguments.options, &held.0)?;
    Work::Whole(Box::new(job)).collect(&decoding, &held.0, Some(held.clone()))
}

/// Passes its input on, once all groups are done. The expression's next run gets a new budget.
#[polars_expr(output_type = Int64)]
fn end_run(inputs: &[Series], kwargs: Call) -> PolarsResult<Series> {
    budgets().retain(|(expression, _)| *expression != kwargs.expression);
    Ok(inputs[0].clone())
}

/// Does nothing; it shows what Polars itself takes to call a plugin.
#[polars_expr(output_type = UInt32)]
fn empty(inputs: &[Series]) -> PolarsResult<Series> {
    Ok(Series::new_empty(inputs[0].name().clone(), &DataType::UInt32))
}
