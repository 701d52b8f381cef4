//! `count_support`.

use itemsets_core::{Control, SupportQuery};
use pyo3::prelude::*;

use super::job::EncodedJob;
use super::run::Run;
use crate::arrow::column::Column;
use crate::failure::{Outcome, advising};
use crate::input::itemsets::Itemsets;
use crate::input::positions::{lists_of_positions, positions};

const ADVICE: &str = "Count fewer itemsets or groups at a time, or leave out {row_ids}";

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SupportOptions {
    itemsets: Column,
    /// Lists of positions in `itemsets`, and for each group the number of the list to count in it.
    lists: Column,
    list_of_group: Column,
    answer_bytes: usize,
    row_bytes: usize,
}

/// Group by group: the position of each itemset, the group, the support and any rows.
#[pyfunction]
pub fn supports(py: Python, job: &EncodedJob, asked: SupportOptions, run: Run) -> PyResult<Column> {
    run.watch(py, |control| count(job, asked, control).map_err(advising(ADVICE)))
}

fn count(job: &EncodedJob, asked: SupportOptions, control: &Control) -> Outcome<Column> {
    let (mut whole, decoding) = (job.take_loaded(control)?, &job.decoding);
    let itemsets = Itemsets::new(&asked.itemsets, whole.query.multiset, control)?;
    whole.data.rows = itemsets.translate(&whole.data.rows, &decoding.vocabulary, control)?;
    whole.data.items = itemsets.given.width;
    let query = SupportQuery {
        itemsets: itemsets.given.sets,
        lists: lists_of_positions(&asked.lists, asked.itemsets.len())?,
        list_of_group: positions(&asked.list_of_group, asked.lists.len())?,
        answer_bytes: asked.answer_bytes,
        row_bytes: asked.row_bytes,
    };
    decoding.itemless(query.run(&whole, control)?, control)
}
