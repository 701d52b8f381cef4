//! Runs a search to its end: on the caller's thread at first, and on all threads once it proves
//! long. A thread that runs dry gets half of what another has left nearest the root.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use crate::control::{Control, Progress, Result};
use crate::found::Found;
use crate::search::{Kernel, Rules, Search, Task};
use crate::table::Table;
use crate::threads::{Loan, broadcast};

/// The work between two looks at the other threads and the caller.
const SLICE: u64 = 100_000;
/// Starting threads does not repay for less work than this.
const SERIAL_WORK: u64 = 1_000_000;

pub struct Schedule<'a> {
    pub table: &'a Table,
    pub control: &'a Control,
    /// The share of the whole job that this search is.
    pub share: f64,
    /// A support that no result will be under; it may rise during the search.
    pub floor: &'a AtomicU64,
    /// The same for length.
    pub length_floor: Option<&'a AtomicU64>,
    /// The work after which a thread gives up.
    pub patience: u64,
}

#[derive(Default)]
struct Queue {
    tasks: Vec<Task>,
    busy: usize,
    abandoned: bool,
}

#[derive(Default)]
struct Pool {
    queue: Mutex<Queue>,
    changed: Condvar,
    waiting: AtomicUsize,
}

const UNPOISONED: &str = "nothing panics under the queue's lock";

impl<'a> Schedule<'a> {
    /// Hands all that `search` finds to the last of `sinks`, and to as many new ones as there are
    /// further threads. Returns whether the search ended within its patience.
    pub fn run<Sink: Send>(
        &self,
        mut search: Search<'a>,
        sinks: &mut Vec<Sink>,
        new_sink: &(impl Fn() -> Sink + Sync),
        accept: &(impl Fn(&mut Sink, &mut Found) -> Result<()> + Sync),
    ) -> Result<bool> {
        let mut sink = sinks.pop().unwrap_or_else(new_sink);
        let (mut left, start) = (1.0, search.kernel.work);
        let loan = loop {
            self.slice(&mut search, &mut left, |found| accept(&mut sink, found))?;
            if search.is_done() || search.kernel.work > self.patience {
                sinks.push(sink);
                return Ok(search.is_done());
            }
            if search.kernel.work - start > SERIAL_WORK
                && let Some(loan) = Loan::try_for(self.control.threads())
            {
                break loan;
            }
        };
        sinks.push(sink);

        let (rules, pool) = (search.kernel.rules, Pool::default());
        pool.queue.lock().expect(UNPOISONED).tasks = search.drain();
        drop(search);
        sinks.extend(broadcast(loan.0, self.control, || {
            let mut search =
                Search::new(Kernel::new(self.table, rules.direction, rules.detail, self.control));
            let mut sink = new_sink();
            while let Some(task) = pool.take(self.control)? {
                let mut left = task.share();
                search.begin(task);
                while !search.is_done() && search.kernel.work <= self.patience {
                    self.slice(&mut search, &mut left, |found| accept(&mut sink, found))?;
                    left -= pool.feed(&mut search);
                }
                pool.finish(search.is_done());
            }
            Ok(sink)
        })?);
        Ok(!pool.queue.into_inner().expect(UNPOISONED).abandoned)
    }

    fn slice(
        &self,
        search: &mut Search,
        left: &mut f64,
        accept: impl FnOnce(&mut Found) -> Result<()>,
    ) -> Result<()> {
        search.kernel.raise_min_support(self.floor.load(Relaxed));
        if let Some(floor) = self.length_floor {
            let Rules { direction, joined, remaining, .. } = &mut search.kernel.rules;
            let length = direction.orient(joined, remaining).0;
            length.min = length.min.max(floor.load(Relaxed));
        }
        search.advance(SLICE)?;
        let done = std::mem::replace(left, search.share_left()) - *left;
        let found = search.kernel.found();
        self.control.advance(Progress { itemsets: found.count, share: done.max(0.0) * self.share });
        accept(found)?;
        found.clear();
        self.control.check()
    }
}

impl Pool {
    /// Waits for a task; `None` once no thread has any left.
    fn take(&self, control: &Control) -> Result<Option<Task>> {
        let mut queue = self.queue.lock().expect(UNPOISONED);
        while !queue.abandoned {
            if let Some(task) = queue.tasks.pop() {
                queue.busy += 1;
                return Ok(Some(task));
            } else if queue.busy == 0 {
                break;
            }
            self.waiting.fetch_add(1, Relaxed);
            // A thread that fails tells only `control`.
            queue =
                self.changed.wait_timeout(queue, Duration::from_millis(10)).expect(UNPOISONED).0;
            self.waiting.fetch_sub(1, Relaxed);
            control.check()?;
        }
        Ok(None)
    }

    /// Splits tasks off for the threads that wait; returns the share given away.
    fn feed(&self, search: &mut Search) -> f64 {
        let mut given = 0.0;
        if self.waiting.load(Relaxed) > 0 {
            let mut queue = self.queue.lock().expect(UNPOISONED);
            while queue.tasks.len() < self.waiting.load(Relaxed)
                && let Some(task) = search.split()
            {
                given += task.share();
                queue.tasks.push(task);
                self.changed.notify_one();
            }
        }
        given
    }

    fn finish(&self, whole: bool) {
        let mut queue = self.queue.lock().expect(UNPOISONED);
        queue.busy -= 1;
        queue.abandoned |= !whole;
        if queue.busy == 0 {
            self.changed.notify_all();
        }
    }
}
