//! `mine_rules`.

use itemsets_core::answers::rules::{RuleColumns, RuleQuery};
use itemsets_core::control::Control;
use polars_arrow::array::ArrayRef;
use polars_arrow::datatypes::ArrowDataType::{Float64, Int64};
use pyo3::prelude::*;

use super::job::EncodedJob;
use super::run::Run;
use crate::arrow::column::{Column, Values, field, list_of, numbers};
use crate::failure::{Outcome, advising};
use crate::input::vocabulary::mismatch;
use crate::output::decode::{Decoder, with_decoder};
use crate::output::itemsets::{group_field, group_numbers};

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
    let (whole, vocabulary, grouped) =
        (job.take_whole()?, &job.decoding.vocabulary, job.decoding.grouped);
    let RuleOptions { min_confidence, min_lift, max_antecedent, consequent, redundant } = options;
    let codes =
        consequent.map(|items| vocabulary.look_up(&items, mismatch!("consequent"))).transpose()?;
    // An item that the data lacks gets a code that no row has.
    let mut consequent: Vec<u32> =
        codes.into_iter().flatten().map(|code| code.unwrap_or(u32::MAX)).collect();
    consequent.sort_unstable();
    consequent.dedup();
    let min_support = whole.query.min_support;
    let query =
        RuleQuery { min_support, min_confidence, min_lift, max_antecedent, consequent, redundant };
    let chunks = with_decoder!(&vocabulary.items, decoder => {
        let chunks = query.run(whole, decoder.items(), control)?.into_iter();
        chunks.map(|chunk| arrays(chunk, &decoder, grouped, control)).collect::<Outcome<_>>()?
    });
    let sides =
        ["antecedent", "consequent"].map(|name| field(name, list_of(&vocabulary.items.field)));
    let measures = ["confidence", "lift", "leverage", "conviction"].map(|it| field(it, Float64));
    let fields = sides.into_iter().chain([field("support", Int64)]).chain(measures);
    Ok(Column::of_structs(fields.chain(grouped.then(group_field)).collect(), chunks))
}

fn arrays<T>(
    chunk: RuleColumns<T>,
    decoder: &Decoder<T>,
    grouped: bool,
    control: &Control,
) -> Outcome<Vec<ArrayRef>> {
    let mut columns = vec![
        decoder.lists(chunk.antecedents, control)?,
        decoder.lists(chunk.consequents, control)?,
        numbers(chunk.supports),
    ];
    columns.extend(chunk.measures.map(numbers));
    columns.extend(grouped.then(|| group_numbers(&chunk.groups)));
    Ok(columns)
}
