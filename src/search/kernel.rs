//! One thread's means to visit nodes. It hands each to the form that its parent's table has.

use fearless_simd::{Level, dispatch, prelude::*};

use super::bitsets::with_width;
use super::context::{Constraints, Context};
use super::frame::{Form, Frame};
use super::frames::by_bit::ByBit;
use super::frames::by_set::BySet;
use super::frames::sparse::Sparse;
use super::frames::tallies::Step;
use super::masks::MaskRows;
use super::report::{Reporter, Trail};
use super::shortcuts::singles;
use super::{prefix_tree, tripleeye};
use crate::model::batch::{Batch, Detail};
use crate::model::names::Names;
use crate::model::query::Miner;
use crate::reduce::table::Table;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// Some children of one node, with all that is needed to search them on any thread.
#[derive(Clone)]
pub struct Task {
    pub frame: Frame,
    pub(super) trail: Trail,
    /// The share of the whole search that lies below the node.
    pub(super) share: f64,
}

impl Task {
    pub fn share(&self) -> f64 {
        self.share * self.frame.share_of(self.frame.children.clone())
    }
}

pub struct Kernel<'a> {
    pub context: Context<'a>,
    pub(super) level: Level,
    singles_apart: bool,
    sparse: Sparse,
    by_bit: ByBit,
    by_set: BySet,
}

impl<'a> Kernel<'a> {
    pub fn new(table: &Table, miner: Miner, detail: Detail, control: &'a Control) -> Self {
        let (joined, mut remaining) = miner.orient(table.length, table.support);
        let singles_apart = singles::are_set_apart(table, miner);
        remaining.min += u64::from(singles_apart);
        let (longest, visit_items) =
            (table.longest.min(table.length.max), control.tuning.visit_items);
        let constraints = Constraints {
            miner,
            kind: table.kind,
            detail,
            joined,
            remaining,
            longest,
            visit_items,
        };
        let reporter = Reporter::new(table.is_masked(), table.multiset);
        let (sparse, by_bit, by_set) = Default::default();
        let context = Context::new(constraints, control.pace(), reporter);
        Self { context, level: control.level, singles_apart, sparse, by_bit, by_set }
    }

    /// What has been found since the caller last cleared it.
    pub fn batch(&mut self) -> &mut Batch {
        self.context.reporter.finish(self.level)
    }

    pub fn control(&self) -> &'a Control {
        self.context.pace.control
    }

    pub fn miner(&self) -> Miner {
        self.context.constraints.miner
    }

    pub fn raise_min_support(&mut self, support: u64) {
        let Constraints { miner, joined, remaining, .. } = &mut self.context.constraints;
        let bounds = miner.orient(joined, remaining).1;
        bounds.min = bounds.min.max(support);
    }

    /// Visits the root of the miner's tree; returns its children.
    pub fn root(&mut self, table: &Table) -> Result<Option<Task>> {
        let control = self.control();
        let root = match self.miner() {
            Miner::PrefixTree => prefix_tree::root(table, control)?,
            Miner::TripleEye => tripleeye::root(table, control)?,
        };
        let (cx, matrix) = (&mut self.context, &*root.matrix);
        cx.reach("merged twins", root.names.pairs() > table.names.pairs());
        cx.reporter.trail = Trail::new(root.names, table.is_masked());
        if self.singles_apart {
            dispatch!(self.level, simd => singles::report(simd, cx, matrix))?;
        }
        let elements = buffer::collected(0..matrix.holders.len() as u32, control)?;
        let step =
            Step { matrix, elements: &elements, pivot: u32::MAX, forced: root.forced, joined: 0 };
        let mut frame = Frame::default();
        let open = dispatch!(self.level, simd => self.project(simd, step, &mut frame))?;
        frame.mark = self.context.reporter.trail.mark();
        Ok(open.then(|| self.task(frame, 1.0)))
    }

    /// Visits the prefix tree's node that has the items of `path`, and whose rows are `masks` of the
    /// ascending items of `legend`. It swaps buffers with `frame`; returns whether that has children.
    pub(super) fn adopt(
        &mut self,
        path: &[u32],
        legend: &[u32],
        masks: &mut MaskRows,
        frame: &mut Frame,
    ) -> bool {
        let cx = &mut self.context;
        std::mem::swap(&mut frame.sets, &mut masks.sets);
        (frame.joined, frame.remaining) = (path.len() as u64, frame.sets.weight(frame.sets.len));
        if frame.remaining < cx.constraints.remaining.min {
            return false;
        }
        let items = path.iter().chain(legend).max().map_or(0, |&code| code as usize + 1);
        cx.reporter.trail = Trail::new(Names::new(items), cx.reporter.batch.masked);
        path.iter().for_each(|&code| cx.reporter.trail.join(code));
        cx.reporter.trail.set_legend(legend.iter().copied());
        let open = dispatch!(self.level, simd => self.by_bit.adopt(simd, cx, frame, legend.len()));
        frame.mark = cx.reporter.trail.mark();
        open
    }

    /// As [`Self::root`], from rows in which each item's bit is its code in a table of `items`.
    pub fn root_of_masks(&mut self, items: usize, mut masks: MaskRows) -> Option<Task> {
        let mut frame = Frame::default();
        let open = self.adopt(&[], &Vec::from_iter(0..items as u32), &mut masks, &mut frame);
        open.then(|| self.task(frame, 1.0))
    }

    /// Merges most of the rows that are equal.
    pub fn merge(&mut self, masks: &mut MaskRows) {
        if masks.len() > 0 {
            dispatch!(self.level, simd => self.by_bit.merge_all(simd, &mut self.context, &mut masks.sets));
        }
    }

    /// Visits one child of `task`'s node, and returns that child's children.
    pub fn descend(&mut self, task: &Task, candidate: usize) -> Result<Option<Task>> {
        self.context.reporter.trail = task.trail.clone();
        let mut frame = Frame::default();
        let open = self.visit(&task.frame, candidate, &mut frame)?;
        Ok(open
            .then(|| self.task(frame, task.share * task.frame.share_of(candidate..candidate + 1))))
    }

    /// `frame` must lie on the path to the node that was visited last.
    pub(super) fn task(&self, frame: Frame, share: f64) -> Task {
        Task { frame, trail: self.context.reporter.trail.clone(), share }
    }

    /// Visits one child of `parent`; returns whether `child` has children left to visit.
    pub fn visit(&mut self, parent: &Frame, candidate: usize, child: &mut Frame) -> Result<bool> {
        dispatch!(self.level, simd => self.visit_with(simd, parent, candidate, child))
    }

    #[inline(always)]
    pub(super) fn visit_with<S: Simd>(
        &mut self,
        simd: S,
        parent: &Frame,
        candidate: usize,
        child: &mut Frame,
    ) -> Result<bool> {
        debug_assert!(candidate < parent.candidates);
        let (cx, planes) = (&mut self.context, parent.sets.planes);
        let named = cx.constraints.detail == Detail::Items;
        if named {
            cx.reporter.trail.rewind(&parent.mark);
        }
        #[cfg(test)]
        cx.reach(super::coverage::width(parent.form, planes), true);
        let open = match parent.form {
            Form::Sparse => {
                let table = parent.sparse.as_deref().expect("a sparse frame has its table");
                let (matrix, elements) = (&table.matrix, &table.held[candidate]);
                let pivot = candidate as u32;
                let step = Step { matrix, elements, pivot, forced: &[], joined: parent.joined };
                self.project(simd, step, child)?
            }
            Form::ByBit => {
                with_width!(planes, W => self.by_bit.visit::<S, W>(simd, cx, parent, candidate, child))
            }
            Form::BySet => {
                with_width!(planes, W => self.by_set.visit::<S, W>(simd, cx, parent, candidate, child))
            }
        };
        debug_assert!(
            !open
                || child.remaining <= parent.remaining && child.all_joined() >= parent.all_joined()
        );
        if named && open {
            child.mark = self.context.reporter.trail.mark();
        }
        Ok(open)
    }

    #[inline(always)]
    fn project<S: Simd>(&mut self, simd: S, step: Step, child: &mut Frame) -> Result<bool> {
        self.sparse.visit(simd, &mut self.context, step, child, &mut self.by_bit, &mut self.by_set)
    }
}
