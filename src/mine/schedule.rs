//! Runs a search to its end: on the caller's thread at first, and on all threads once it proves
//! long. A thread that runs dry gets half of what another has left nearest the root.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use crate::model::batch::Batch;
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::{Progress, Result};
use crate::runtime::threads::Workers;
use crate::search::context::Constraints;
use crate::search::kernel::{Kernel, Task};
use crate::search::stack::Search;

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
    pub floor: Option<&'a AtomicU64>,
    /// The work after which a thread gives up.
    pub work_limit: u64,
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
    pub fn new(table: &'a Table, share: f64, control: &'a Control) -> Self {
        Self { table, control, share, floor: None, work_limit: u64::MAX }
    }

    /// Hands all that `search` finds to the last of `parts`, and to as many new ones as there are
    /// further threads. Returns whether the search ended within the limit on work.
    pub fn run<Part: Send>(
        &self,
        mut search: Search<'a>,
        parts: &mut Vec<Part>,
        new_part: &(impl Fn() -> Part + Sync),
        accept: &(impl Fn(&mut Part, &mut Batch) -> Result<()> + Sync),
    ) -> Result<bool> {
        let mut part = parts.pop().unwrap_or_else(new_part);
        let (mut left, start) = (1.0, search.kernel.context.work);
        let workers = loop {
            self.slice(&mut search, &mut left, |batch| accept(&mut part, batch))?;
            if search.is_done() || search.kernel.context.work > self.work_limit {
                parts.push(part);
                return Ok(search.is_done());
            }
            if search.kernel.context.work - start > SERIAL_WORK
                && let workers = Workers::all(self.control)
                && workers.count() > 1
            {
                break workers;
            }
        };
        parts.push(part);

        let (Constraints { miner, detail, .. }, pool) =
            (search.kernel.context.constraints, Pool::default());
        pool.queue.lock().expect(UNPOISONED).tasks = search.drain();
        drop(search);
        parts.extend(workers.broadcast(|| {
            let mut search = Search::new(Kernel::new(self.table, miner, detail, self.control));
            let mut part = new_part();
            while let Some(task) = pool.take(self.control)? {
                let mut left = task.share();
                search.begin(task);
                while !search.is_done() && search.kernel.context.work <= self.work_limit {
                    self.slice(&mut search, &mut left, |batch| accept(&mut part, batch))?;
                    left -= pool.feed(&mut search);
                }
                pool.finish(search.is_done());
            }
            Ok(part)
        })?);
        Ok(!pool.queue.into_inner().expect(UNPOISONED).abandoned)
    }

    fn slice(
        &self,
        search: &mut Search,
        left: &mut f64,
        accept: impl FnOnce(&mut Batch) -> Result<()>,
    ) -> Result<()> {
        if let Some(floor) = self.floor {
            search.kernel.raise_min_support(floor.load(Relaxed));
        }
        search.advance(SLICE)?;
        let done = std::mem::replace(left, search.share_left()) - *left;
        let detail = search.kernel.context.constraints.detail;
        let batch = search.kernel.batch();
        debug_assert!(batch.is_whole(detail));
        self.control.advance(Progress { itemsets: batch.count, share: done.max(0.0) * self.share });
        accept(batch)?;
        batch.clear();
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
