//! The explicit stack, and the tasks that can be split off it.

use fearless_simd::prelude::*;

use super::report::Trail;
use super::{Frame, Kernel};
use crate::control::Result;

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

pub struct Search<'a> {
    pub kernel: Kernel<'a>,
    /// Frames past `depth` are kept for their buffers.
    frames: Vec<Frame>,
    depth: usize,
    share: f64,
}

impl<'a> Search<'a> {
    pub fn new(kernel: Kernel<'a>) -> Self {
        Self { kernel, frames: vec![Frame::default()], depth: 0, share: 0.0 }
    }

    pub fn begin(&mut self, task: Task) {
        (self.frames[0], self.kernel.reporter.trail) = (task.frame, task.trail);
        (self.depth, self.share) = (1, task.share);
    }

    pub fn is_done(&self) -> bool {
        self.depth == 0
    }

    /// Searches on for about `work` more, or until enough is found to be worth handing over.
    pub fn advance(&mut self, work: u64) -> Result<()> {
        let until = self.kernel.work + work;
        fearless_simd::dispatch!(self.kernel.level, simd => self.run(simd, until))
    }

    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, until: u64) -> Result<()> {
        while self.depth > 0 && self.kernel.work < until && !self.kernel.found().is_full() {
            if self.frames.len() == self.depth {
                self.frames.push(Frame::default());
            }
            let [parent, child, ..] = &mut self.frames[self.depth - 1..] else { unreachable!() };
            match parent.children.next() {
                Some(candidate) => {
                    self.depth += usize::from(self.kernel.step(simd, parent, candidate, child)?);
                }
                None => self.depth -= 1,
            }
        }
        Ok(())
    }

    /// Each open frame, with the share of the whole search that lies below it.
    fn path(&self) -> impl Iterator<Item = (&Frame, f64)> {
        self.frames[..self.depth].iter().scan(self.share, |share, frame| {
            let (own, next) = (*share, frame.children.start);
            *share *= frame.share_of(next.saturating_sub(1)..next);
            Some((frame, own))
        })
    }

    /// The share of the whole search that this stack has yet to do.
    pub fn share_left(&self) -> f64 {
        self.path().map(|(frame, share)| share * frame.share_of(frame.children.clone())).sum()
    }

    /// Gives up half of the unvisited children nearest the root.
    pub fn split(&mut self) -> Option<Task> {
        let spare = |level: usize, frame: &Frame| {
            frame.children.len() > usize::from(level + 1 == self.depth)
        };
        let (level, (_, share)) =
            self.path().enumerate().find(|(level, (frame, _))| spare(*level, frame))?;
        let kept = &mut self.frames[level];
        let mut frame = kept.clone();
        kept.children.end -= kept.children.len().div_ceil(2);
        frame.children.start = kept.children.end;
        Some(Task { frame, trail: self.kernel.reporter.trail.clone(), share })
    }

    /// All that is left, as tasks.
    pub fn drain(&mut self) -> Vec<Task> {
        let trail = &self.kernel.reporter.trail;
        let open = self.path().filter(|(frame, _)| !frame.children.is_empty());
        let tasks = open
            .map(|(frame, share)| Task { frame: frame.clone(), trail: trail.clone(), share })
            .collect();
        self.depth = 0;
        tasks
    }

    /// Visits one child of `task`'s node, and returns that child's children.
    pub fn descend(&mut self, task: &Task, candidate: usize) -> Result<Option<Task>> {
        self.kernel.reporter.trail = task.trail.clone();
        let mut frame = Frame::default();
        let open = self.kernel.visit(&task.frame, candidate, &mut frame)?;
        let share = task.share * task.frame.share_of(candidate..candidate + 1);
        Ok(open.then(|| Task { frame, trail: self.kernel.reporter.trail.clone(), share }))
    }
}
