//! The Python class of an encoded job, which runs once.

use std::sync::{Arc, Mutex};

use itemsets_core::job::{Job, Outlook};
use itemsets_core::sink::{Count, Footprint, LineFormat, Spectrum};
use polars_arrow::array::Utf8ViewArray;
use polars_arrow::datatypes::ArrowDataType::{Int64, UInt32};
use pyo3::prelude::*;

use super::run::{Run, miner_name};
use super::stream::Stream;
use crate::arrow::column::{Column, Values, field, numbers};
use crate::arrow::gather::bytes_each;
use crate::arrow::read::downcast;
use crate::failure::{Outcome, invalid};
use crate::job::options::Options;
use crate::job::request::Request;
use crate::job::work::Work;
use crate::output::itemsets::{Decoding, group_field};

#[pyclass(frozen, name = "Job", module = "polars_itemsets._native")]
pub struct EncodedJob {
    work: Mutex<Option<Work>>,
    pub decoding: Arc<Decoding>,
}

impl EncodedJob {
    pub fn of(work: Work, decoding: Arc<Decoding>) -> Self {
        Self { work: Mutex::new(Some(work)), decoding }
    }

    /// Running a job reduces its rows in place, so that large inputs are held only once.
    pub fn take(&self) -> Outcome<Work> {
        self.work
            .lock()
            .expect("taking cannot panic")
            .take()
            .ok_or_else(|| invalid("this job has run"))
    }

    pub fn take_whole(&self) -> Outcome<Job> {
        match self.take()? {
            Work::Whole(job) => Ok(*job),
            Work::Part(..) => Err(invalid("this needs a whole job, not a part")),
        }
    }
}

#[pymethods]
impl EncodedJob {
    #[new]
    fn new(py: Python, columns: Request, options: Options, run: Run) -> PyResult<Self> {
        let (job, decoding) = run.watch(py, |control| columns.job(&options, control))?;
        Ok(Self::of(Work::Whole(Box::new(job)), Arc::new(decoding)))
    }

    /// The items, by code.
    fn items(&self) -> Column {
        self.decoding.vocabulary.items.clone().into()
    }

    fn mine(&self, py: Python, run: Run) -> PyResult<Column> {
        run.watch(py, |control| self.take()?.collect(&self.decoding, control, None))
    }

    fn count(&self, py: Python, run: Run) -> PyResult<u64> {
        run.watch(py, |control| {
            Ok(self.take()?.run(control, &Count::default)?.iter().map(|count| count.0).sum())
        })
    }

    fn spectrum(&self, py: Python, run: Run) -> PyResult<Column> {
        run.watch(py, |control| {
            let cells = Spectrum::merge(self.take()?.run(control, &Spectrum::default)?);
            let keys = || cells.iter().map(|cell| cell.0);
            let mut fields =
                vec![field("length", UInt32), field("support", Int64), field("count", Int64)];
            let mut arrays = vec![
                numbers(keys().map(|(_, length, _)| length).collect()),
                numbers(keys().map(|(_, _, support)| support as i64).collect()),
                numbers(cells.iter().map(|cell| cell.1 as i64).collect()),
            ];
            if self.decoding.grouped {
                fields.push(group_field());
                arrays.push(numbers(keys().map(|(group, _, _)| group).collect()));
            }
            Ok(Column::of_structs(fields, vec![arrays]))
        })
    }

    /// Itemsets, bytes, whether they are exact, and the miner.
    fn estimate(&self, py: Python, run: Run) -> PyResult<(f64, f64, bool, &'static str)> {
        run.watch(py, |control| {
            let Outlook { size, exact, direction } = self.take_whole()?.outlook(control)?;
            let per_item = bytes_each(&*self.decoding.vocabulary.items.array);
            Ok((size.itemsets, Footprint::frame(per_item).of(size), exact, miner_name(direction)))
        })
    }

    fn stream_frames(&self, threads: usize) -> PyResult<Stream> {
        Stream::of_frames(self.take()?, self.decoding.clone(), threads)
    }

    fn stream_lines(
        &self,
        threads: usize,
        tokens: Values,
        prefix: &str,
        suffix: &str,
    ) -> PyResult<Stream> {
        let tokens = downcast::<Utf8ViewArray>(&*tokens.array)
            .filter(|tokens| tokens.len() == self.decoding.vocabulary.len())
            .ok_or_else(|| invalid("there must be a string for each item"))?;
        let format = LineFormat::new(tokens.iter().map(Option::unwrap_or_default), prefix, suffix);
        Stream::of_lines(self.take()?, format, threads)
    }
}
