//! Threads that live for one call. With no pool, a forked process inherits nothing that hangs.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use super::control::Control;
use super::error::{Error, Result};

/// The threads of one stage: all that the call may use, or only the caller's.
///
/// One stage of a call has them at a time. Searches that run side by side, one for each group,
/// would otherwise each start a full set. Other calls are not affected.
pub struct Workers<'a> {
    control: &'a Control,
    count: usize,
}

impl<'a> Workers<'a> {
    /// All the threads, unless another stage has them.
    pub fn all(control: &'a Control) -> Self {
        let is_granted =
            control.threads() > 1 && !control.budget().threads_taken.swap(true, Acquire);
        Self { control, count: if is_granted { control.threads() } else { 1 } }
    }

    /// For so many `steps` of a few nanoseconds each. A short stage does not repay starting threads.
    pub fn for_work(steps: usize, control: &'a Control) -> Self {
        if steps > 1 << 17 { Self::all(control) } else { Self { control, count: 1 } }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Runs `work` once on each thread.
    pub fn broadcast<T: Send>(&self, work: impl Fn() -> Result<T> + Sync) -> Result<Vec<T>> {
        broadcast(self.count, self.control, work)
    }

    /// Applies `work` to each job, and keeps the jobs' order.
    pub fn map<Job, T: Send>(
        &self,
        jobs: impl ExactSizeIterator<Item = Job> + Send,
        work: impl Fn(Job) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        map(self.count, self.control, jobs, work)
    }

    /// Ranges that make up `0..len`: one, or a few for each thread.
    pub fn parts(&self, len: usize) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let step = len.div_ceil(if self.count == 1 { 1 } else { 4 * self.count });
        ranges(0..len, step.max(1))
    }

    /// Applies `work` to ranges that make up `0..len`, and keeps their order.
    pub fn map_ranges<T: Send>(
        &self,
        len: usize,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.map(self.parts(len), work)
    }

    /// Has `write` add `0..len` to `chunks`. One thread goes on with the last chunk, so that small
    /// groups share it.
    pub fn append<Chunk: Send>(
        &self,
        len: usize,
        chunks: &mut Vec<Chunk>,
        new: impl Fn() -> Chunk + Sync,
        write: impl Fn(Range<usize>, &mut Chunk) -> Result<()> + Sync,
    ) -> Result<()> {
        if let (1, Some(last)) = (self.count, chunks.last_mut()) {
            return write(0..len, last);
        }
        chunks.extend(self.map_ranges(len, |range| {
            let mut chunk = new();
            write(range, &mut chunk).map(|()| chunk)
        })?);
        Ok(())
    }
}

impl Drop for Workers<'_> {
    fn drop(&mut self) {
        if self.count > 1 {
            self.control.budget().threads_taken.store(false, Release);
        }
    }
}

/// Cuts `whole` into ranges of at most `step`.
pub fn ranges(whole: Range<usize>, step: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    whole.clone().step_by(step).map(move |first| first..whole.end.min(first + step))
}

/// Runs `work` once on each of `threads` threads, while the caller watches for interrupts.
fn broadcast<T: Send>(
    threads: usize,
    control: &Control,
    work: impl Fn() -> Result<T> + Sync,
) -> Result<Vec<T>> {
    if threads <= 1 {
        return Ok(vec![work()?]);
    }
    let (sender, receiver) = mpsc::channel();
    let mut outcomes = Vec::new();
    thread::scope(|scope| {
        for _ in 0..threads {
            let (sender, work) = (sender.clone(), &work);
            // If the system has no thread to give, the others take its work.
            let _ = thread::Builder::new().name("itemsets".into()).spawn_scoped(scope, move || {
                let outcome = catch_unwind(AssertUnwindSafe(work));
                match &outcome {
                    Ok(Ok(_)) => {}
                    Ok(Err(error)) => drop(control.fail(error.clone())),
                    Err(_) => drop(control.fail(Error::Interrupted)),
                }
                let _ = sender.send(outcome);
            });
        }
        drop(sender);
        loop {
            match receiver.recv_timeout(Duration::from_millis(10)) {
                Ok(outcome) => outcomes.push(outcome),
                Err(mpsc::RecvTimeoutError::Timeout) => drop(control.check()),
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
            }
        }
    });
    if outcomes.is_empty() {
        return Ok(vec![work()?]);
    }
    let results: Vec<_> =
        outcomes.into_iter().map(|outcome| outcome.unwrap_or_else(|p| resume_unwind(p))).collect();
    control.check()?;
    results.into_iter().collect()
}

/// Applies `work` to each job, on up to `threads` threads, and keeps the jobs' order.
pub fn map<Job, T: Send>(
    threads: usize,
    control: &Control,
    jobs: impl ExactSizeIterator<Item = Job> + Send,
    work: impl Fn(Job) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let threads = threads.min(jobs.len());
    let jobs = Mutex::new(jobs.enumerate());
    let next = || jobs.lock().expect("taking a job cannot panic").next();
    let shares = broadcast(threads, control, || {
        let mut done = Vec::new();
        while let Some((position, job)) = next() {
            control.check()?;
            done.push((position, work(job)?));
        }
        Ok(done)
    })?;
    let mut done: Vec<_> = shares.into_iter().flatten().collect();
    done.sort_by_key(|(position, _)| *position);
    Ok(done.into_iter().map(|(_, value)| value).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_has_its_threads_once_whatever_other_calls_hold() {
        let (paused, call) = (Control::unlimited(4), Control::unlimited(4));
        let (held, first) = (Workers::all(&paused), Workers::all(&call));
        assert_eq!((held.count(), first.count(), Workers::all(&call).count()), (4, 4, 1));
        drop(first);
        assert_eq!(Workers::all(&call).count(), 4);
    }
}
