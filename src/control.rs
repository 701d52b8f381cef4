//! What a running job shares with its caller: the stop signal, the memory budget and progress.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread::{self, ThreadId};

use crate::search::Direction;

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// The caller asked the job to stop.
    Interrupted,
    /// The result would pass the memory limit; `estimate` is set if the search never began.
    TooLarge { limit: usize, progress: Progress, estimate: Option<f64> },
    /// The input or the options cannot be served; the text says why.
    Invalid(String),
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub itemsets: u64,
    /// The share of the search that is done, from 0 to 1.
    pub share: f64,
}

/// Called often on the thread that made the [`Control`]; returns whether to go on.
pub type Watcher = Box<dyn Fn(Progress) -> bool + Send + Sync>;

/// Bytes that results may take. Jobs that run side by side can share one.
pub struct Budget {
    limit: OnceLock<usize>,
    measure: fn() -> usize,
    used: AtomicUsize,
}

impl Budget {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit: limit.into(), measure: || 0, used: AtomicUsize::new(0) })
    }

    /// A limit that takes time to `measure`, which small results are spared.
    pub fn measured(measure: fn() -> usize) -> Arc<Self> {
        Arc::new(Self { limit: OnceLock::new(), measure, used: AtomicUsize::new(0) })
    }

    pub fn limit(&self) -> usize {
        *self.limit.get_or_init(self.measure)
    }

    pub fn allows(&self, bytes: usize) -> bool {
        bytes < 8 << 20 && self.limit.get().is_none() || bytes <= self.limit()
    }

    pub fn release(&self, bytes: usize) {
        self.used.fetch_sub(bytes, Relaxed);
    }
}

const WHOLE_SHARE: f64 = (1u64 << 60) as f64;

pub struct Control {
    threads: usize,
    budget: Arc<Budget>,
    charged: AtomicUsize,
    watcher: Option<(ThreadId, Watcher)>,
    failure: OnceLock<Error>,
    itemsets: AtomicU64,
    share: AtomicU64,
    direction: Mutex<Option<Direction>>,
}

impl Control {
    pub fn new(threads: usize, budget: Arc<Budget>, watcher: Option<Watcher>) -> Self {
        Self {
            threads: threads.max(1),
            budget,
            charged: AtomicUsize::new(0),
            watcher: watcher.map(|watcher| (thread::current().id(), watcher)),
            failure: OnceLock::new(),
            itemsets: AtomicU64::new(0),
            share: AtomicU64::new(0),
            direction: Mutex::new(None),
        }
    }

    /// No memory limit, and nobody watching.
    pub fn unlimited(threads: usize) -> Self {
        Self::new(threads, Budget::new(usize::MAX), None)
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Fails once the job should stop. Long loops call this at least every few milliseconds.
    pub fn check(&self) -> Result<()> {
        if let Some((owner, watcher)) = &self.watcher
            && self.failure.get().is_none()
            && thread::current().id() == *owner
            && !watcher(self.progress())
        {
            self.fail(Error::Interrupted);
        }
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Stops every thread of the job. The first failure wins, and is returned.
    pub fn fail(&self, error: Error) -> Error {
        self.failure.get_or_init(|| error).clone()
    }

    pub fn pace(&self) -> Pace<'_> {
        Pace { control: self, steps: 0 }
    }

    /// Accounts for memory that is about to be taken.
    pub fn charge(&self, bytes: usize) -> Result<()> {
        self.charged.fetch_add(bytes, Relaxed);
        if !self.budget.allows(self.budget.used.fetch_add(bytes, Relaxed).saturating_add(bytes)) {
            return Err(self.too_large(None));
        }
        Ok(())
    }

    pub fn refund(&self, bytes: usize) {
        self.charged.fetch_sub(bytes, Relaxed);
        self.budget.release(bytes);
    }

    /// The bytes that this job holds of its budget.
    pub fn charged(&self) -> usize {
        self.charged.load(Relaxed)
    }

    pub fn budget(&self) -> &Arc<Budget> {
        &self.budget
    }

    pub fn too_large(&self, estimate: Option<f64>) -> Error {
        self.fail(Error::TooLarge {
            limit: self.budget.limit(),
            progress: self.progress(),
            estimate,
        })
    }

    pub fn advance(&self, by: Progress) {
        self.itemsets.fetch_add(by.itemsets, Relaxed);
        self.share.fetch_add((by.share * WHOLE_SHARE) as u64, Relaxed);
    }

    /// Corrects the progress, once `counted` candidates have turned out to give `kept` itemsets.
    pub fn recount(&self, counted: u64, kept: u64) {
        self.itemsets.fetch_add(kept.wrapping_sub(counted), Relaxed);
    }

    /// The way that the job's latest search went.
    pub fn direction(&self) -> MutexGuard<'_, Option<Direction>> {
        self.direction.lock().expect("nothing panics under this lock")
    }

    pub fn progress(&self) -> Progress {
        let share = (self.share.load(Relaxed) as f64 / WHOLE_SHARE).min(1.0);
        Progress { itemsets: self.itemsets.load(Relaxed), share }
    }
}

/// Calls [`Control::check`] from a loop whose steps are too cheap to check each time.
pub struct Pace<'a> {
    control: &'a Control,
    steps: usize,
}

impl Pace<'_> {
    /// Counts `steps` more operations of a few nanoseconds each.
    #[inline]
    pub fn advance(&mut self, steps: usize) -> Result<()> {
        self.steps += steps + 1;
        if self.steps < 1 << 17 {
            return Ok(());
        }
        self.steps = 0;
        self.control.check()
    }
}
