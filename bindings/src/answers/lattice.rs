//! `lattice`.

use itemsets_core::answers::lattice::covers;
use itemsets_core::answers::wanted::Wanted;
use polars_arrow::array::PrimitiveArray;
use polars_core::prelude::*;
use pyo3::prelude::*;
use pyo3_polars::PySeries;

use super::itemsets::Itemsets;
use crate::decode::named_structs;
use crate::failure::advising;
use crate::watch::Run;

#[pyfunction]
pub fn lattice(py: Python, itemsets: PySeries, run: Run) -> PyResult<PySeries> {
    let edges = |control: &_| {
        let Wanted { sets, width, .. } = Itemsets::new(&itemsets.0, true, control)?.wanted;
        let (subsets, supersets): (Vec<u32>, Vec<u32>) =
            covers(&sets, width, control)?.into_iter().unzip();
        let columns = [subsets, supersets].map(|column| PrimitiveArray::from_vec(column).boxed());
        let fields = [("subset", DataType::UInt32), ("superset", DataType::UInt32)];
        Ok(PySeries(named_structs(fields, vec![columns.into()])))
    };
    run.watch(py, |control| edges(control).map_err(advising("Give it fewer itemsets")))
}
