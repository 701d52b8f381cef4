//! `mine_rules`.

use itemsets_core::answers::rules::{RuleColumns, RuleQuery};
use itemsets_core::control::Control;
use polars_arrow::array::{ArrayRef, PrimitiveArray};
use polars_core::prelude::*;
use pyo3::prelude::*;
use pyo3_polars::PySeries;

use crate::decode::{Decoder, group_numbers, named_structs, with_decoder};
use crate::failure::{Outcome, advising};
use crate::job::Job;
use crate::watch::Run;

const ADVICE: &str = "Ask for fewer rules with a higher min_support or min_confidence, with max_antecedent or with consequent";

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct RuleOptions {
    min_confidence: f64,
    min_lift: f64,
    max_antecedent: Option<u64>,
    consequent: Option<PySeries>,
    redundant: bool,
}

#[pyfunction]
pub fn rules(py: Python, job: &Job, options: RuleOptions, run: Run) -> PyResult<PySeries> {
    run.watch(py, |control| mine(job, options, control).map_err(advising(ADVICE))).map(PySeries)
}

fn mine(job: &Job, options: RuleOptions, control: &Control) -> Outcome<Series> {
    let (whole, vocabulary, grouped) =
        (job.take_whole()?, &job.decoding.vocabulary, job.decoding.grouped);
    let RuleOptions { min_confidence, min_lift, max_antecedent, consequent, redundant } = options;
    let codes = consequent.map(|items| vocabulary.look_up(&items.0, "consequent")).transpose()?;
    // An item that the data lacks gets a code that no row has.
    let mut consequent: Vec<u32> =
        codes.into_iter().flatten().map(|code| code.unwrap_or(u32::MAX)).collect();
    consequent.sort_unstable();
    consequent.dedup();
    let min_support = whole.query.min_support;
    let query =
        RuleQuery { min_support, min_confidence, min_lift, max_antecedent, consequent, redundant };
    let chunks = with_decoder!(&vocabulary.items, decoder => {
        let chunks = query.run(whole, &decoder.items, control)?.into_iter();
        chunks.map(|chunk| arrays(chunk, &decoder, grouped, control)).collect::<Outcome<_>>()?
    });
    let sides =
        ["antecedent", "consequent"].map(|name| (name, vocabulary.items.dtype().clone().implode()));
    let measures =
        ["confidence", "lift", "leverage", "conviction"].map(|name| (name, DataType::Float64));
    let fields = sides.into_iter().chain([("support", DataType::Int64)]).chain(measures);
    Ok(named_structs(fields.chain(grouped.then_some(("group", DataType::UInt32))), chunks))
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
        PrimitiveArray::from_vec(chunk.supports).boxed(),
    ];
    columns.extend(chunk.measures.map(|measure| PrimitiveArray::from_vec(measure).boxed()));
    columns.extend(grouped.then(|| group_numbers(&chunk.groups)));
    Ok(columns)
}
