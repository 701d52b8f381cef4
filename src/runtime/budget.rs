//! The memory and the threads that one call may take.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::memory;

/// Asking the system how much is free takes longer than filling this many bytes.
pub(super) const UNMEASURED: usize = 8 << 20;
/// What is kept free for the small allocations that cannot fail.
pub(super) const SLACK: usize = 64 << 20;

/// Jobs that run side by side for one call, such as the groups of an expression, share one.
pub struct Budget {
    given: Option<usize>,
    measured: OnceLock<usize>,
    /// How many copies of the result must fit in what is available.
    copies: usize,
    used: AtomicUsize,
    /// Whether some stage has the call's threads.
    pub(super) threads_taken: AtomicBool,
}

impl Budget {
    /// Without a `limit`, results may take most of the memory that is available.
    pub fn new(limit: Option<usize>) -> Arc<Self> {
        Self::for_copies(limit, 1)
    }

    /// The same for a caller that will hold so many `copies` of the result, in buffers that cannot
    /// fail without an abort, and so must be sure of their addresses.
    pub fn for_copies(limit: Option<usize>, copies: usize) -> Arc<Self> {
        let (measured, used, threads_taken) = Default::default();
        Arc::new(Self { given: limit, measured, copies, used, threads_taken })
    }

    /// The most bytes that results may take.
    pub fn limit(&self) -> usize {
        self.given.unwrap_or_else(|| {
            *self.measured.get_or_init(|| memory::available_memory(self.copies) / self.copies)
        })
    }

    pub fn allows(&self, bytes: usize) -> bool {
        bytes < UNMEASURED && self.given.is_none() || bytes <= self.limit()
    }

    /// Whether a working buffer of `bytes` can be filled without the process being killed. The
    /// limit is for results, so a low one refuses no input; a high one vouches for the memory.
    pub fn has_room(&self, bytes: usize) -> bool {
        bytes < UNMEASURED
            || self.given.is_some_and(|limit| bytes <= limit)
            || bytes.saturating_add(SLACK) <= memory::room()
    }

    /// Returns whether the limit still holds.
    pub(super) fn take(&self, bytes: usize) -> bool {
        self.allows(self.used.fetch_add(bytes, Relaxed).saturating_add(bytes))
    }

    pub(super) fn release(&self, bytes: usize) {
        self.used.fetch_sub(bytes, Relaxed);
    }
}
