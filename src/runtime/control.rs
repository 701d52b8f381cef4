//! What a running job shares with its caller: the stop signal, the budget and progress.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, ThreadId};

use fearless_simd::Level;

use super::budget::Budget;
use super::error::{Error, Progress, Result};
use super::instruction_sets;
use super::tuning::Tuning;

/// Called often on the thread that made the [`Control`]; returns whether to go on.
pub type Watcher = Box<dyn Fn(Progress) -> bool + Send + Sync>;

const WHOLE_SHARE: f64 = (1u64 << 60) as f64;

pub struct Control {
    threads: usize,
    pub(crate) level: Level,
    pub(crate) tuning: Tuning,
    budget: Arc<Budget>,
    charged: AtomicUsize,
    watcher: Option<(ThreadId, Watcher)>,
    failure: OnceLock<Error>,
    itemsets: AtomicU64,
    share: AtomicU64,
    miner: Mutex<Option<&'static str>>,
}

impl Control {
    pub fn new(threads: usize, budget: Arc<Budget>, watcher: Option<Watcher>) -> Self {
        Self {
            threads: threads.max(1),
            level: instruction_sets::level(),
            tuning: Tuning::default(),
            budget,
            charged: AtomicUsize::new(0),
            watcher: watcher.map(|watcher| (thread::current().id(), watcher)),
            failure: OnceLock::new(),
            itemsets: AtomicU64::new(0),
            share: AtomicU64::new(0),
            miner: Mutex::new(None),
        }
    }

    /// No memory limit, and nobody watching.
    pub fn unlimited(threads: usize) -> Self {
        Self::new(threads, Budget::new(Some(usize::MAX)), None)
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

    /// Accounts for memory that the result is about to take.
    pub fn charge(&self, bytes: usize) -> Result<()> {
        self.charged.fetch_add(bytes, Relaxed);
        if self.budget.take(bytes) { Ok(()) } else { Err(self.too_large(None)) }
    }

    pub fn refund(&self, bytes: usize) {
        self.charged.fetch_sub(bytes, Relaxed);
        self.budget.release(bytes);
    }

    /// The bytes that this job holds of its budget.
    pub fn charged(&self) -> usize {
        self.charged.load(Relaxed)
    }

    /// Fails unless the system has room for working memory that grows with the input.
    #[inline]
    pub fn require_room(&self, bytes: usize) -> Result<()> {
        if self.budget.has_room(bytes) { Ok(()) } else { Err(self.out_of_memory(bytes)) }
    }

    pub(crate) fn budget(&self) -> &Budget {
        &self.budget
    }

    pub(crate) fn too_large(&self, estimate: Option<f64>) -> Error {
        let (limit, progress) = (self.budget.limit(), self.progress());
        self.fail(Error::TooLarge { limit, progress, estimate })
    }

    pub(crate) fn out_of_memory(&self, bytes: usize) -> Error {
        self.fail(Error::OutOfMemory { bytes })
    }

    pub(crate) fn advance(&self, by: Progress) {
        self.itemsets.fetch_add(by.itemsets, Relaxed);
        self.share.fetch_add((by.share * WHOLE_SHARE) as u64, Relaxed);
    }

    /// Corrects the progress, once `counted` candidates have turned out to give `kept` itemsets.
    pub(crate) fn recount(&self, counted: u64, kept: u64) {
        self.itemsets.fetch_add(kept.wrapping_sub(counted), Relaxed);
    }

    pub fn progress(&self) -> Progress {
        let share = (self.share.load(Relaxed) as f64 / WHOLE_SHARE).min(1.0);
        Progress { itemsets: self.itemsets.load(Relaxed), share }
    }

    /// The name of the miner that ran the job's latest search.
    pub fn miner(&self) -> Option<&'static str> {
        *self.miner.lock().expect("nothing panics under this lock")
    }

    pub(crate) fn note_miner(&self, name: &'static str) {
        *self.miner.lock().expect("nothing panics under this lock") = Some(name);
    }
}

/// Calls [`Control::check`] from a loop whose steps are too cheap to check each time.
pub struct Pace<'a> {
    pub control: &'a Control,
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

/// Memory that is held on the way to a result: charged a page at a time, and refunded on drop.
pub struct Charge<'a> {
    pub control: &'a Control,
    charged: usize,
    owed: usize,
}

impl<'a> Charge<'a> {
    pub fn new(control: &'a Control) -> Self {
        Self { control, charged: 0, owed: 0 }
    }

    #[inline]
    pub fn add(&mut self, bytes: usize) -> Result<()> {
        self.owed += bytes;
        if self.owed < 4096 {
            return Ok(());
        }
        self.charged += self.owed;
        self.control.charge(std::mem::take(&mut self.owed))
    }

    /// Takes over what `other` holds.
    pub fn absorb(&mut self, mut other: Charge) {
        self.charged += std::mem::take(&mut other.charged);
        self.owed += other.owed;
    }

    /// Holds only `bytes` from now on.
    pub fn reset(&mut self, bytes: usize) -> Result<()> {
        *self = Self::new(self.control);
        self.add(bytes)
    }
}

impl Drop for Charge<'_> {
    fn drop(&mut self) {
        self.control.refund(self.charged);
    }
}
