//! The memory budget that the calls of one run of an expression share: there is a call for each
//! group or morsel.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

use itemsets_core::{Budget, Control};
use serde::Deserialize;

use crate::failure::{Failure, Outcome};

/// How long Polars is given to use up the results of other morsels, and drop them.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// How the calls of one expression run. Equal expressions have equal ones.
#[derive(Clone, Deserialize, PartialEq)]
pub struct Call {
    threads: usize,
    memory_limit: Option<usize>,
    /// A digest of the expression.
    expression: String,
}

/// It lasts while any of its calls or results does.
pub struct Account {
    threads: usize,
    budget: Arc<Budget>,
    calls: AtomicUsize,
    /// Calls hold it for reading, and one that must run alone for writing.
    turn: RwLock<()>,
    is_exhausted: AtomicBool,
}

/// What one call has charged to an account. Its result keeps it, until Polars drops that.
pub struct Reservation {
    pub control: Control,
    _account: Arc<Account>,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.control.refund(self.control.charged());
    }
}

fn accounts() -> MutexGuard<'static, Vec<(Call, Weak<Account>)>> {
    static ACCOUNTS: Mutex<Vec<(Call, Weak<Account>)>> = Mutex::new(Vec::new());
    ACCOUNTS.lock().expect("nothing panics under this lock")
}

impl Call {
    /// Later calls get a new account, which the results of earlier runs do not burden.
    pub fn begin_run(&self) {
        accounts().retain(|(call, _)| call != self);
    }

    /// By default, so many `copies` of its results must fit.
    pub fn account(&self, copies: usize) -> Arc<Account> {
        let mut accounts = accounts();
        accounts.retain(|(_, account)| account.strong_count() > 0);
        let known = accounts.iter().find(|(call, _)| call == self);
        known.and_then(|(_, account)| account.upgrade()).unwrap_or_else(|| {
            let account = Arc::new(Account {
                threads: self.threads,
                budget: Budget::for_copies(self.memory_limit, copies),
                calls: AtomicUsize::new(0),
                turn: RwLock::new(()),
                is_exhausted: AtomicBool::new(false),
            });
            accounts.push((self.clone(), Arc::downgrade(&account)));
            account
        })
    }
}

impl Account {
    pub fn reserve(self: &Arc<Self>) -> Arc<Reservation> {
        self.calls.fetch_add(1, Relaxed);
        let control = Control::new(self.threads, self.budget.clone(), None);
        Arc::new(Reservation { control, _account: self.clone() })
    }

    /// Runs `work` for a morsel. If it does not fit beside the others, it runs again once they are
    /// gone. They stay if the query keeps them, and then the whole run is too large.
    pub fn taking_turns<T>(
        self: &Arc<Self>,
        work: impl Fn(Arc<Reservation>) -> Outcome<T>,
    ) -> Outcome<T> {
        let is_too_large = |outcome: &Outcome<T>| matches!(outcome, Err(Failure::TooLarge { .. }));
        let together = self.turn.read().unwrap_or_else(PoisonError::into_inner);
        let outcome = work(self.reserve());
        drop(together);
        if !is_too_large(&outcome) || self.calls.load(Relaxed) == 1 {
            return outcome;
        }
        let _alone = self.turn.write().unwrap_or_else(PoisonError::into_inner);
        if self.is_exhausted.load(Relaxed) {
            return outcome;
        }
        // Each reservation holds the budget, as this account does.
        let start = Instant::now();
        while Arc::strong_count(&self.budget) > 1 && start.elapsed() < LONGEST_WAIT {
            thread::sleep(Duration::from_millis(1));
        }
        let outcome = work(self.reserve());
        self.is_exhausted.store(is_too_large(&outcome), Relaxed);
        outcome
    }
}
