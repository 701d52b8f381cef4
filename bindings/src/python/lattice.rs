//! `lattice`.

use itemsets_core::answers::lattice::covers;
use itemsets_core::answers::wanted::Wanted;
use polars_arrow::datatypes::ArrowDataType::UInt32;
use pyo3::prelude::*;

use super::run::Run;
use crate::arrow::column::{Column, field, numbers};
use crate::failure::advising;
use crate::input::itemsets::Itemsets;

#[pyfunction]
pub fn lattice(py: Python, itemsets: Column, run: Run) -> PyResult<Column> {
    let edges = |control: &_| {
        let Wanted { sets, width, .. } = Itemsets::new(&itemsets, true, control)?.wanted;
        let (subsets, supersets): (Vec<u32>, Vec<u32>) =
            covers(&sets, width, control)?.into_iter().unzip();
        let fields = vec![field("subset", UInt32), field("superset", UInt32)];
        Ok(Column::of_structs(fields, vec![vec![numbers(subsets), numbers(supersets)]]))
    };
    run.watch(py, |control| edges(control).map_err(advising("Give it fewer itemsets")))
}
