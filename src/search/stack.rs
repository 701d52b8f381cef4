//! The explicit stack, and the tasks that can be split off it.

use fearless_simd::prelude::*;

use super::frame::Frame;
use super::kernel::{Kernel, Task};
use super::masks::MaskRows;
use crate::runtime::error::Result;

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
        (self.frames[0], self.kernel.context.reporter.trail) = (task.frame, task.trail);
        (self.depth, self.share) = (1, task.share);
    }

    /// Begins with the node that has the items of `path`, and whose rows are `masks` of the
    /// ascending items of `legend`. What `masks` then holds is only a buffer.
    pub fn begin_with_masks(&mut self, path: &[u32], legend: &[u32], masks: &mut MaskRows) {
        self.depth = usize::from(self.kernel.adopt(path, legend, masks, &mut self.frames[0]));
    }

    pub fn is_done(&self) -> bool {
        self.depth == 0
    }

    /// Searches on for about `work` more, or until enough is found to be worth handing over.
    pub fn advance(&mut self, work: u64) -> Result<()> {
        let until = self.kernel.context.work + work;
        fearless_simd::dispatch!(self.kernel.level, simd => self.run(simd, until))
    }

    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, until: u64) -> Result<()> {
        while self.depth > 0
            && self.kernel.context.work < until
            && !self.kernel.context.reporter.batch.is_full()
        {
            if self.frames.len() == self.depth {
                self.frames.push(Frame::default());
            }
            let [parent, child, ..] = &mut self.frames[self.depth - 1..] else { unreachable!() };
            match parent.children.next() {
                Some(candidate) => {
                    self.depth +=
                        usize::from(self.kernel.visit_with(simd, parent, candidate, child)?);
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
        Some(self.kernel.task(frame, share))
    }

    /// All that is left, as tasks.
    pub fn drain(&mut self) -> Vec<Task> {
        let open = self.path().filter(|(frame, _)| !frame.children.is_empty());
        let tasks = open.map(|(frame, share)| self.kernel.task(frame.clone(), share)).collect();
        self.depth = 0;
        tasks
    }
}
