//! Threads that live for one call. With no pool, a forked process inherits nothing that hangs.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::Duration;

use crate::control::{Control, Error, Result};

static LENT: AtomicUsize = AtomicUsize::new(0);

/// The right to run one search on several threads. Searches that run side by side, one for each
/// group, would otherwise each start a full set.
pub struct Loan(pub usize);

impl Loan {
    pub fn try_for(threads: usize) -> Option<Loan> {
        let grant = |lent: usize| (lent + 1 < threads).then_some(threads);
        LENT.fetch_update(Relaxed, Relaxed, grant).ok().map(|lent| Loan(threads - lent))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        LENT.fetch_sub(self.0, Relaxed);
    }
}

/// The threads for one stage of a job: the caller's alone, unless the stage is long.
pub struct Crew(Option<Loan>);

impl Crew {
    /// For so many `steps` of a few nanoseconds each.
    pub fn for_work(steps: usize, control: &Control) -> Self {
        Self((steps > 1 << 17).then(|| Loan::try_for(control.threads())).flatten())
    }

    pub fn size(&self) -> usize {
        self.0.as_ref().map_or(1, |loan| loan.0)
    }

    /// Applies `work` to ranges that make up `0..len`, and keeps their order.
    pub fn map_ranges<T: Send>(
        &self,
        len: usize,
        control: &Control,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let step = len.div_ceil(if self.size() == 1 { 1 } else { 4 * self.size() });
        map(self.size(), control, ranges(0..len, step.max(1)), work)
    }

    /// Has `write` add `0..len` to `chunks`. One thread goes on with the last chunk, so that small
    /// groups share it.
    pub fn append<Chunk: Default + Send>(
        &self,
        len: usize,
        chunks: &mut Vec<Chunk>,
        control: &Control,
        write: impl Fn(Range<usize>, &mut Chunk) -> Result<()> + Sync,
    ) -> Result<()> {
        if let (1, Some(last)) = (self.size(), chunks.last_mut()) {
            return write(0..len, last);
        }
        chunks.extend(self.map_ranges(len, control, |range| {
            let mut chunk = Chunk::default();
            write(range, &mut chunk).map(|()| chunk)
        })?);
        Ok(())
    }
}

/// Cuts `whole` into ranges of at most `step`.
pub fn ranges(whole: Range<usize>, step: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    whole.clone().step_by(step).map(move |first| first..whole.end.min(first + step))
}

/// Runs `work` once on each of `threads` threads, while the caller watches for interrupts.
pub fn broadcast<T: Send>(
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
