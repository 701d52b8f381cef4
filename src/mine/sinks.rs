//! The sinks of one job, in the order of its result.

use crate::output::sink::Sink;
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;

pub struct Sinks<'a, S> {
    pub all: Vec<S>,
    pub new: &'a (dyn Fn() -> S + Sync),
    flushed: usize,
}

impl<'a, S: Sink> Sinks<'a, S> {
    pub fn new(new: &'a (dyn Fn() -> S + Sync)) -> Self {
        Self { all: Vec::new(), new, flushed: 0 }
    }

    pub fn last(&mut self) -> &mut S {
        if self.all.is_empty() {
            self.all.push((self.new)());
        }
        self.all.last_mut().expect("pushed above")
    }

    /// Has `write` put each of `parts` in a sink, in order. One thread goes on with the last sink.
    pub fn write_parts<Part>(
        &mut self,
        workers: &Workers,
        mut parts: impl ExactSizeIterator<Item = Part> + Send,
        write: impl Fn(Part, &mut S) -> Result<()> + Sync,
    ) -> Result<()> {
        if workers.count() == 1 {
            return parts.try_for_each(|part| write(part, self.last()));
        }
        let new = self.new;
        self.all.extend(workers.map(parts, |part| {
            let mut sink = new();
            write(part, &mut sink).map(|()| sink)
        })?);
        Ok(())
    }

    /// Flushes all but the last, which goes on to serve the next search.
    pub fn settle(&mut self) -> Result<()> {
        let finished = self.flushed..self.all.len().saturating_sub(1);
        self.flushed = finished.end;
        self.all[finished].iter_mut().try_for_each(S::flush)
    }

    pub fn finish(mut self) -> Result<Vec<S>> {
        self.all[self.flushed..].iter_mut().try_for_each(S::flush)?;
        Ok(self.all)
    }
}
