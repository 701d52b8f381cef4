//! `count_support`.

use itemsets_core::answers::support::{Counts, Questions};
use itemsets_core::control::Control;
use polars_arrow::array::PrimitiveArray;
use polars_core::prelude::*;
use pyo3::prelude::*;
use pyo3_polars::PySeries;

use super::itemsets::Itemsets;
use crate::decode::named_structs;
use crate::failure::{Outcome, advising};
use crate::job::Job;
use crate::request::positions;
use crate::watch::Run;

const ADVICE: &str = "Count fewer itemsets or groups at a time, or leave out row_ids";

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Asked {
    itemsets: PySeries,
    /// Lists of positions in `itemsets`, and for each group the number of the list to count in it.
    lists: PySeries,
    list_of_group: PySeries,
    answer_bytes: usize,
    row_bytes: usize,
}

/// Group by group: the position of each itemset, the group, the support and any rows.
#[pyfunction]
pub fn supports(py: Python, job: &Job, asked: Asked, run: Run) -> PyResult<PySeries> {
    run.watch(py, |control| count(job, asked, control).map_err(advising(ADVICE))).map(PySeries)
}

fn count(job: &Job, asked: Asked, control: &Control) -> Outcome<Series> {
    let (mut whole, decoding) = (job.take_whole()?, &job.decoding);
    let itemsets = Itemsets::new(&asked.itemsets.0, whole.query.multiset, control)?;
    whole.data.rows = itemsets.translate(&whole.data.rows, &decoding.vocabulary, control)?;
    whole.data.items = itemsets.wanted.width;
    let questions = Questions {
        itemsets: itemsets.wanted.sets,
        lists: positions(&asked.lists.0)?,
        list_of_group: asked.list_of_group.0.u32()?.into_no_null_iter().collect(),
        answer_bytes: asked.answer_bytes,
        row_bytes: asked.row_bytes,
    };
    let arrays = |Counts { itemsets, groups, supports, rows }| {
        let mut columns =
            Vec::from([itemsets, groups].map(|column| PrimitiveArray::from_vec(column).boxed()));
        columns.push(PrimitiveArray::from_vec(supports).boxed());
        columns.extend(decoding.row_ids.array(rows, control)?);
        Ok(columns)
    };
    let chunks =
        questions.answer(&whole, control)?.into_iter().map(arrays).collect::<Outcome<_>>()?;
    let fields =
        [("position", DataType::UInt32), ("group", DataType::UInt32), ("support", DataType::Int64)];
    let rows = decoding.row_ids.dtype().map(|dtype| ("rows", dtype));
    Ok(named_structs(fields.into_iter().chain(rows), chunks))
}
