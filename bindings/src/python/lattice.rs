//! `lattice`.

use pyo3::prelude::*;

use super::run::Run;
use crate::arrow::column::Column;
use crate::failure::advising;
use crate::input::itemsets::Itemsets;
use crate::output::answer::Decoding;

#[pyfunction]
pub fn lattice(py: Python, itemsets: Column, run: Run) -> PyResult<Column> {
    let edges = |control: &_| {
        let Itemsets { given, vocabulary } = Itemsets::new(&itemsets, true, control)?;
        let answer = itemsets_core::lattice(&given.sets, given.width, control)?;
        Decoding { vocabulary, row_values: None }.itemless(answer, control)
    };
    run.watch(py, |control| edges(control).map_err(advising("Give it fewer itemsets")))
}
