//! Runs the pieces of one job.

use std::sync::{Arc, Mutex};

use super::piece::Piece;
use crate::mine::group::Group;
use crate::mine::job::Job;
use crate::mine::sinks::Sinks;
use crate::model::batch::{Batch, Detail};
use crate::model::query::Miner;
use crate::output::sink::Sink;
use crate::plan::choice::Plan;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::search::kernel::{Kernel, Task};
use crate::search::stack::Search;

/// A group whose root has been visited, and what that found.
struct Rooted {
    key: (usize, Miner, Detail),
    group: Group,
    root: Option<Task>,
    batch: Batch,
}

/// It keeps the last root for the next piece.
pub struct Runner {
    pub job: Job,
    last: Mutex<Option<Arc<Rooted>>>,
}

impl Runner {
    pub fn new(job: Job) -> Self {
        Self { job, last: Mutex::new(None) }
    }

    pub fn run<S: Sink>(
        &self,
        pieces: &[Piece],
        control: &Control,
        new: &(dyn Fn() -> S + Sync),
    ) -> Result<Vec<S>> {
        let mut sinks = Sinks::new(new);
        for piece in pieces {
            let (group, miner, path, children) = match piece {
                Piece::Groups(numbers) => {
                    sinks.all.extend(self.job.run_groups(numbers.clone(), control, new)?);
                    continue;
                }
                Piece::Subtrees { group, miner, path, children } => (group, miner, path, children),
            };
            let rooted = self.rooted((*group, *miner, S::DETAIL), control)?;
            let mut search =
                Search::new(Kernel::new(&rooted.group.table, *miner, S::DETAIL, control));
            *search.kernel.batch() = rooted.batch.clone();
            let mut node = rooted.root.clone();
            for &child in path {
                search.kernel.batch().clear();
                node =
                    search.kernel.descend(&node.expect("the path was cut from this job"), child)?;
            }
            if let (Some(children), Some(mut task)) = (children, node) {
                search.kernel.batch().clear();
                task.frame.children = children.clone();
                search.begin(task);
            }
            let origin = rooted.group.origin(control);
            let accept = |sink: &mut S, batch: &mut Batch| sink.write(origin, batch);
            rooted.group.schedule(control).run(search, &mut sinks.all, &new, &accept)?;
            sinks.settle()?;
        }
        sinks.finish()
    }

    fn rooted(&self, key: (usize, Miner, Detail), control: &Control) -> Result<Arc<Rooted>> {
        let mut last = self.last.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(rooted) = last.as_ref().filter(|rooted| rooted.key == key) {
            return Ok(rooted.clone());
        }
        let group = self.job.group(key.0, &mut Vec::new(), control)?;
        let Plan { mut kernel, root, .. } = Plan::of(&group.table, key.1, key.2, control)?;
        let batch = std::mem::take(kernel.batch());
        Ok(last.insert(Arc::new(Rooted { key, group, root, batch })).clone())
    }
}
