//! `mine_rules`.

use itemsets_core::{Control, RuleQuery, mine_rules};
use pyo3::prelude::*;

use super::job::EncodedJob;
use super::run::Run;
use crate::arrow::column::{Column, Values};
use crate::failure::{Outcome, advising};
use crate::input::vocabulary::mismatch;
use crate::output::decode::with_decoder;

const ADVICE: &str = "Ask for fewer rules with a higher {min_support} or {min_confidence}, \
                      with {max_antecedent} or with {consequent}";

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct RuleOptions {
    min_confidence: f64,
    min_lift: f64,
    max_antecedent: Option<u64>,
    consequent: Option<Values>,
    redundant: bool,
}

#[pyfunction]
pub fn rules(py: Python, job: &EncodedJob, options: RuleOptions, run: Run) -> PyResult<Column> {
    run.watch(py, |control| mine(job, options, control).map_err(advising(ADVICE)))
}

fn mine(job: &EncodedJob, options: RuleOptions, control: &Control) -> Outcome<Column> {
    let (whole, vocabulary) = (job.take_whole()?, &job.decoding.vocabulary);
    let RuleOptions { min_confidence, min_lift, max_antecedent, consequent, redundant } = options;
    let codes = consequent
        .map(|items| vocabulary.look_up(&items, mismatch!("consequent"), control))
        .transpose()?;
    // An item that the data lacks gets a code that no row has.
    let mut consequent: Vec<u32> =
        codes.into_iter().flatten().map(|code| code.unwrap_or(u32::MAX)).collect();
    consequent.sort_unstable();
    consequent.dedup();
    let min_support = whole.query.min_support;
    let query =
        RuleQuery { min_support, min_confidence, min_lift, max_antecedent, consequent, redundant };
    with_decoder!(&vocabulary.items, decoder => {
        let answer = mine_rules(&query, whole, decoder.items(), control)?;
        job.decoding.column(answer, &decoder, None, control)
    })
}
