//! A job that is cut into parts, to be sent to other processes and run a part at a time.

use std::sync::Arc;

use itemsets_core::{Control, Dataset, Job, Lists, Miner, Piece, Prices, Runner, cut};
use polars_arrow::array::PrimitiveArray;
use pyo3::prelude::*;

use super::job::EncodedJob;
use super::run::Run;
use crate::arrow::column::{Column, lists_of_numbers, numbers};
use crate::failure::{Failure, Outcome, invalid};
use crate::input::positions::lists_of_positions;
use crate::input::vocabulary::Vocabulary;
use crate::input::weights::weights;
use crate::job::options::Options;
use crate::job::work::Work;
use crate::output::answer::Decoding;

/// A piece as plain values: the groups, and for a part of one group's search whether its miner
/// is TripleEye, the path, and the children.
type PlainPiece = ((usize, usize), Option<(bool, Vec<usize>, Option<(usize, usize)>)>);

/// An encoded job, as Series that can be pickled.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct State {
    rows: Column,
    items: Column,
    weights: Option<Column>,
    groups: Option<Column>,
    containing: Vec<u32>,
    row_values: Option<Column>,
}

#[pyclass(frozen, module = "polars_itemsets._native")]
pub struct SharedJob {
    runner: Arc<Runner>,
    decoding: Arc<Decoding>,
}

/// Uses up `job`.
#[pyfunction]
pub fn job_state(py: Python, job: &EncodedJob, run: Run) -> PyResult<State> {
    let Job { data, groups, query, .. } = run.watch(py, |control| job.take_loaded(control))?;
    let column = |Lists { offsets, values }| -> Column {
        let offsets: Vec<i64> = offsets.into_iter().map(|offset| offset as i64).collect();
        lists_of_numbers(offsets, PrimitiveArray::from_vec(values)).into()
    };
    Ok(State {
        rows: column(data.rows),
        items: job.decoding.vocabulary.items.clone().into(),
        weights: data.weights.map(|weights| numbers(weights).into()),
        groups: groups.map(column),
        containing: query.containing,
        row_values: job.decoding.row_values.clone().map(Column::from),
    })
}

impl State {
    /// The state has been through Python, and perhaps a network, so every position is checked.
    fn restore(self, options: &Options) -> Outcome<SharedJob> {
        let vocabulary = Vocabulary { items: self.items.joined() };
        let rows = lists_of_positions(&self.rows, vocabulary.len())?;
        let weights = self
            .weights
            .map(|column| weights(&column, rows.len(), &Control::unlimited(1)))
            .transpose()?;
        let groups = self.groups.map(|it| lists_of_positions(&it, rows.len())).transpose()?;
        let row_values = self.row_values.map(|values| values.joined());
        // The code after the last stands for an item that the data lacks.
        if self.containing.iter().any(|&code| code as usize > vocabulary.len())
            || row_values.as_ref().is_some_and(|values| values.array.len() != rows.len())
        {
            return Err(invalid("the columns of this job do not belong together"));
        }
        let (data, mut query) =
            (Dataset { rows, items: vocabulary.len(), weights }, options.query()?);
        query.containing = self.containing;
        let decoding = Decoding { vocabulary, row_values };
        let runner =
            Runner::new(Job { data, groups, query, row_ids: options.row_ids, source: None });
        Ok(SharedJob { runner: Arc::new(runner), decoding: Arc::new(decoding) })
    }
}

#[pymethods]
impl SharedJob {
    #[new]
    fn new(state: State, options: Options) -> PyResult<Self> {
        Ok(state.restore(&options)?)
    }

    /// Parts of at least `least_part` each, where writing a value of the result costs `value`.
    /// A unit is about a nanosecond.
    fn cut(
        &self,
        py: Python,
        least_part: f64,
        value: f64,
        run: Run,
    ) -> PyResult<Vec<Vec<PlainPiece>>> {
        let parts = run.watch(py, |control| {
            cut(&self.runner.job, Prices { least_part, value }, control).map_err(Failure::from)
        })?;
        let plain = |piece| match piece {
            Piece::Groups(groups) => ((groups.start, groups.end), None),
            Piece::Subtrees { group, miner, path, children } => {
                let children = children.map(|children| (children.start, children.end));
                ((group, group + 1), Some((miner == Miner::TripleEye, path, children)))
            }
        };
        Ok(parts.into_iter().map(|part| part.into_iter().map(plain).collect()).collect())
    }

    fn part(&self, pieces: Vec<PlainPiece>) -> EncodedJob {
        let piece = |((group, end), subtrees): PlainPiece| match subtrees {
            None => Piece::Groups(group..end),
            Some((is_tripleeye, path, children)) => {
                let miner = if is_tripleeye { Miner::TripleEye } else { Miner::PrefixTree };
                Piece::Subtrees {
                    group,
                    miner,
                    path,
                    children: children.map(|(start, end)| start..end),
                }
            }
        };
        EncodedJob::of(
            Work::Part(self.runner.clone(), pieces.into_iter().map(piece).collect()),
            self.decoding.clone(),
        )
    }
}
