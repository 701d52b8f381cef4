//! A job that is cut into parts, to be sent to other processes and run a part at a time.

use std::sync::Arc;

use itemsets_core::job;
use itemsets_core::lists::Lists;
use itemsets_core::pieces::{Piece, Prices, Runner, cut};
use itemsets_core::search::Direction;
use itemsets_core::table::Dataset;
use polars_arrow::array::PrimitiveArray;
use polars_core::prelude::*;
use pyo3::prelude::*;
use pyo3_polars::PySeries;

use crate::arrays::{from_physical, lists};
use crate::decode::{Decoding, RowIds};
use crate::failure::{Failure, Outcome};
use crate::job::{Job, Work};
use crate::request::{Options, checked_weights, positions};
use crate::vocabulary::Vocabulary;
use crate::watch::Run;

/// A piece as plain values: the groups, and for a part of one group's search whether it goes by
/// rows, the path, and the children.
type PlainPiece = ((usize, usize), Option<(bool, Vec<usize>, Option<(usize, usize)>)>);

/// An encoded job, as Series that can be pickled.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct State {
    rows: PySeries,
    items: PySeries,
    weights: Option<PySeries>,
    groups: Option<PySeries>,
    containing: Vec<u32>,
    row_values: Option<PySeries>,
}

#[pyclass(frozen, module = "polars_itemsets._native")]
pub struct SharedJob {
    runner: Arc<Runner>,
    decoding: Arc<Decoding>,
}

/// Uses up `job`.
#[pyfunction]
pub fn job_state(job: &Job) -> PyResult<State> {
    let job::Job { data, groups, query, .. } = job.take_whole()?;
    let column = |Lists { offsets, values }| {
        let offsets: Vec<i64> = offsets.into_iter().map(|offset| offset as i64).collect();
        let array = lists(offsets.into(), PrimitiveArray::from_vec(values).boxed());
        PySeries(from_physical(vec![array], &DataType::UInt32.implode()))
    };
    Ok(State {
        rows: column(data.rows),
        items: PySeries(job.decoding.vocabulary.items.clone()),
        weights: data.weights.map(|weights| PySeries(Series::from_vec(PlSmallStr::EMPTY, weights))),
        groups: groups.map(column),
        containing: query.containing,
        row_values: match &job.decoding.row_ids {
            RowIds::Values(values) => Some(PySeries(values.clone())),
            _ => None,
        },
    })
}

impl State {
    fn restore(self, options: &Options) -> Outcome<SharedJob> {
        let rows = positions(&self.rows.0)?;
        let weights =
            self.weights.map(|weights| checked_weights(&weights.0, rows.len())).transpose()?;
        let groups = self.groups.map(|groups| positions(&groups.0)).transpose()?;
        let (data, mut query) =
            (Dataset { rows, items: self.items.0.len(), weights }, options.query()?);
        query.containing = self.containing;
        let decoding = Decoding {
            vocabulary: Vocabulary { items: self.items.0.rechunk() },
            grouped: groups.is_some(),
            closures: false,
            row_ids: RowIds::new(options.row_ids, self.row_values.map(|values| values.0)),
        };
        let runner = Runner::new(job::Job { data, groups, query, row_ids: options.row_ids });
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
            Piece::Subtrees { group, direction, path, children } => {
                let children = children.map(|children| (children.start, children.end));
                ((group, group + 1), Some((direction == Direction::ByRows, path, children)))
            }
        };
        Ok(parts.into_iter().map(|part| part.into_iter().map(plain).collect()).collect())
    }

    fn part(&self, pieces: Vec<PlainPiece>) -> Job {
        let piece = |((group, end), subtrees): PlainPiece| match subtrees {
            None => Piece::Groups(group..end),
            Some((by_rows, path, children)) => {
                let direction = if by_rows { Direction::ByRows } else { Direction::ByItems };
                Piece::Subtrees {
                    group,
                    direction,
                    path,
                    children: children.map(|(start, end)| start..end),
                }
            }
        };
        Job::of(
            Work::Part(self.runner.clone(), pieces.into_iter().map(piece).collect()),
            self.decoding.clone(),
        )
    }
}
