//! The Python class of an encoded job, which runs once.

use std::sync::{Arc, Mutex};

use itemsets_core::control::{self, Control};
use itemsets_core::job::{self, Outlook};
use itemsets_core::pieces::{Piece, Runner};
use itemsets_core::search::Direction;
use itemsets_core::sink::{Columns, Count, Footprint, Output, Spectrum};
use polars_arrow::array::PrimitiveArray;
use polars_core::prelude::*;
use pyo3::prelude::*;
use pyo3_polars::PySeries;

use crate::decode::{Decoding, Tether, bytes_each, named_structs, with_decoder};
use crate::failure::{Outcome, invalid};
use crate::request::{Inputs, Options, Request};
use crate::stream::Stream;
use crate::watch::Run;

pub enum Work {
    Whole(Box<job::Job>),
    Part(Arc<Runner>, Vec<Piece>),
}

impl Work {
    pub fn run<O: Output>(
        self,
        control: &Control,
        new: &(dyn Fn() -> O + Sync),
    ) -> control::Result<Vec<O>> {
        match self {
            Work::Whole(job) => job.run(control, new),
            Work::Part(runner, pieces) => runner.run(&pieces, control, new),
        }
    }

    pub fn collect(
        self,
        decoding: &Decoding,
        control: &Control,
        tether: Option<Tether>,
    ) -> Outcome<Series> {
        with_decoder!(&decoding.vocabulary.items, decoder => {
            let outputs = self.run(control, &|| Columns::new(&decoder.items, None))?;
            decoding.series(outputs.into_iter().flat_map(Columns::into_chunks), &decoder, tether, control)
        })
    }
}

#[pyclass(frozen, module = "polars_itemsets._native")]
pub struct Job {
    work: Mutex<Option<Work>>,
    pub decoding: Arc<Decoding>,
}

impl Job {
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

    pub fn take_whole(&self) -> Outcome<job::Job> {
        match self.take()? {
            Work::Whole(job) => Ok(*job),
            Work::Part(..) => Err(invalid("this needs a whole job, not a part")),
        }
    }
}

#[pymethods]
impl Job {
    #[new]
    fn new(py: Python, columns: Inputs, options: Options, run: Run) -> PyResult<Self> {
        let request = Request::from(columns);
        let (job, decoding) = run.watch(py, |control| request.job(&options, control))?;
        Ok(Self::of(Work::Whole(Box::new(job)), Arc::new(decoding)))
    }

    /// The items, by code.
    fn items(&self) -> PySeries {
        PySeries(self.decoding.vocabulary.items.clone())
    }

    fn mine(&self, py: Python, run: Run) -> PyResult<PySeries> {
        run.watch(py, |control| self.take()?.collect(&self.decoding, control, None)).map(PySeries)
    }

    fn count(&self, py: Python, run: Run) -> PyResult<u64> {
        run.watch(py, |control| {
            Ok(self.take()?.run(control, &Count::default)?.iter().map(|count| count.0).sum())
        })
    }

    fn spectrum(&self, py: Python, run: Run) -> PyResult<PySeries> {
        run.watch(py, |control| {
            let cells = Spectrum::merge(self.take()?.run(control, &Spectrum::default)?);
            let keys = || cells.iter().map(|cell| cell.0);
            let mut columns = vec![
                PrimitiveArray::from_values(keys().map(|(_, length, _)| length)).boxed(),
                PrimitiveArray::from_values(keys().map(|(_, _, support)| support as i64)).boxed(),
                PrimitiveArray::from_values(cells.iter().map(|cell| cell.1 as i64)).boxed(),
                PrimitiveArray::from_values(keys().map(|(group, _, _)| group)).boxed(),
            ];
            columns.truncate(3 + usize::from(self.decoding.grouped));
            let types = [DataType::UInt32, DataType::Int64, DataType::Int64, DataType::UInt32];
            let fields = ["length", "support", "count", "group"].into_iter().zip(types);
            Ok(PySeries(named_structs(fields.take(columns.len()), vec![columns])))
        })
    }

    /// Itemsets, bytes, whether they are exact, and the miner.
    fn estimate(&self, py: Python, run: Run) -> PyResult<(f64, f64, bool, &'static str)> {
        run.watch(py, |control| {
            let Outlook { size, exact, direction } = self.take_whole()?.outlook(control)?;
            let per_item = bytes_each(&self.decoding.vocabulary.items);
            Ok((size.itemsets, Footprint::frame(per_item).of(size), exact, miner_name(direction)))
        })
    }

    fn stream_frames(&self, threads: usize) -> PyResult<Stream> {
        Stream::of_frames(self.take()?, self.decoding.clone(), threads)
    }

    fn stream_lines(
        &self,
        threads: usize,
        tokens: PySeries,
        prefix: &str,
        suffix: &str,
    ) -> PyResult<Stream> {
        let tokens = tokens.0.str().map_err(crate::failure::Failure::from)?;
        if tokens.len() != self.decoding.vocabulary.items.len() {
            return Err(invalid("there must be one token for each item").into());
        }
        let format = itemsets_core::sink::LineFormat::new(
            tokens.iter().map(Option::unwrap_or_default),
            prefix,
            suffix,
        );
        Stream::of_lines(self.take()?, format, threads)
    }
}

pub fn miner_name(direction: Direction) -> &'static str {
    match direction {
        Direction::ByItems => "prefix_tree",
        Direction::ByRows => "tripleeye",
    }
}
