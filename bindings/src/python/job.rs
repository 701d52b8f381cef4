//! The Python class of an encoded job, which runs once.

use std::sync::{Arc, Mutex};

use itemsets_core::{Control, Count, Estimate, Footprint, Job, LineFormat, Spectrum, estimate};
use polars_arrow::array::Utf8ViewArray;
use pyo3::prelude::*;

use super::run::Run;
use super::stream::Stream;
use crate::arrow::column::{Column, Values};
use crate::arrow::gather::bytes_each;
use crate::arrow::read::downcast;
use crate::failure::{Outcome, invalid};
use crate::job::options::Options;
use crate::job::request::Request;
use crate::job::work::Work;
use crate::output::answer::Decoding;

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

    /// The whole job, with its rows in `data`.
    pub fn take_loaded(&self, control: &Control) -> Outcome<Job> {
        let mut job = self.take_whole()?;
        job.load(control)?;
        Ok(job)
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
            let work = self.take()?;
            let grouped = work.schema().grouped;
            let answer = Spectrum::answer(work.run(control, &Spectrum::default)?, grouped);
            self.decoding.itemless(answer, control)
        })
    }

    /// Itemsets, bytes, whether they are exact, and the miner.
    fn estimate(&self, py: Python, run: Run) -> PyResult<(f64, f64, bool, &'static str)> {
        run.watch(py, |control| {
            let Estimate { size, exact, miner } = estimate(self.take_whole()?, control)?;
            let per_item = bytes_each(&*self.decoding.vocabulary.items.array);
            Ok((size.itemsets, Footprint::frame(per_item).of(size), exact, miner.name()))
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
