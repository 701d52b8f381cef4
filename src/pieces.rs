//! Cuts a job into parts of like cost that can run anywhere. A piece names its place in the
//! search by a path, so any process that has the same job finds the same itemsets there.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use crate::control::{Control, Result};
use crate::estimate::{Effort, Sampler};
use crate::found::{Detail, Found};
use crate::job::{Group, Job, Outputs};
use crate::plan::Plan;
use crate::search::{Direction, Kernel, Search, Task};
use crate::sink::Output;

/// A job is cut into about this many parts, however many workers there are.
const PARTS: f64 = 1024.0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Groups(Range<usize>),
    /// Some children of the node at `path`; with none, what visiting the node itself reports.
    Subtrees {
        group: usize,
        direction: Direction,
        path: Vec<usize>,
        children: Option<Range<usize>>,
    },
}

/// Parts in a fixed order, none meant to take less than `least_work`.
pub fn cut(job: &Job, least_work: f64, control: &Control) -> Result<Vec<Vec<Piece>>> {
    let (mut scratch, mut costs) = (Vec::new(), Vec::new());
    let mut start = |number: usize| -> Result<_> {
        let group = job.group(number, &mut scratch, control)?;
        let plan = Plan::new(&group.table, job.query.algorithm, Detail::Count, control)?;
        let sampler = Sampler::new(&group.table, plan.direction(), Detail::Count, control);
        Ok((plan, sampler))
    };
    let mut last = None;
    for number in 0..job.group_count() {
        let (mut plan, mut sampler) = start(number)?;
        let found = plan.kernel.found().count as f64;
        costs.push(
            5000.0 + plan.kernel.work as f64 + found + plan.sample(&mut sampler, EFFORT)?.work,
        );
        last = Some((number, (plan, sampler)));
    }
    let target = (costs.iter().sum::<f64>() / PARTS).max(least_work);
    let mut parts = Parts { target, parts: Vec::new(), room: 0.0 };
    for (number, &cost) in costs.iter().enumerate() {
        if cost <= target || job.query.algorithm.is_textbook() {
            parts.add(Piece::Groups(number..number + 1), cost);
            continue;
        }
        let (plan, sampler) = match last.take_if(|last| last.0 == number) {
            Some((_, started)) => started,
            None => start(number)?,
        };
        parts.add_search(number, plan, sampler)?;
    }
    Ok(parts.parts)
}

const EFFORT: Effort = Effort { draws: 2, seed: 0, enough: 1e24 };

struct Parts {
    target: f64,
    parts: Vec<Vec<Piece>>,
    room: f64,
}

impl Parts {
    fn add(&mut self, piece: Piece, cost: f64) {
        if cost > self.room || self.parts.is_empty() {
            self.parts.push(Vec::new());
            self.room = self.target;
        }
        self.room -= cost;
        let part = self.parts.last_mut().expect("pushed above");
        match (part.last_mut(), piece) {
            (Some(Piece::Groups(earlier)), Piece::Groups(next)) => earlier.end = next.end,
            (_, piece) => part.push(piece),
        }
    }

    /// Halves ranges of children, and descends into single ones, until each is cheap enough.
    fn add_search(&mut self, group: usize, mut plan: Plan, mut sampler: Sampler) -> Result<()> {
        let direction = plan.direction();
        let piece = |path: &[usize], children| Piece::Subtrees {
            group,
            direction,
            path: path.to_vec(),
            children,
        };
        self.add(piece(&[], None), 0.0);
        let open = |task: Task, path| (task.frame.children.clone(), Arc::new(task), path);
        let mut pending: Vec<_> =
            plan.root.take().map(|root| open(root, Vec::new())).into_iter().collect();
        let mut search = plan.into_search();
        while let Some((children, task, mut path)) = pending.pop() {
            let effort =
                Effort { enough: 2.0 * self.target, seed: self.parts.len() as u64, ..EFFORT };
            let cost = sampler.sample(&task.frame, children.clone(), effort)?.work;
            // The estimate of a hopeless search is too low, and its parts would never end.
            if cost <= self.target || self.parts.len() > 4 * PARTS as usize {
                self.add(piece(&path, Some(children)), cost);
            } else if children.len() > 1 {
                let middle = children.start.midpoint(children.end);
                pending.push((children.start..middle, task.clone(), path.clone()));
                pending.push((middle..children.end, task, path));
            } else {
                path.push(children.start);
                let before = search.kernel.work;
                let child = search.descend(&task, children.start)?;
                self.add(piece(&path, None), (search.kernel.work - before) as f64);
                pending.extend(child.map(|child| open(child, path)));
            }
        }
        Ok(())
    }
}

struct Rooted {
    key: (usize, Direction, Detail),
    group: Group,
    root: Option<Task>,
    found: Found,
}

/// Runs pieces of one job, and keeps the last root for the next piece.
pub struct Runner {
    pub job: Job,
    last: Mutex<Option<Arc<Rooted>>>,
}

impl Runner {
    pub fn new(job: Job) -> Self {
        Self { job, last: Mutex::new(None) }
    }

    pub fn run<O: Output>(
        &self,
        pieces: &[Piece],
        control: &Control,
        new: &(dyn Fn() -> O + Sync),
    ) -> Result<Vec<O>> {
        let mut outputs = Outputs::new(new);
        for piece in pieces {
            let (group, direction, path, children) = match piece {
                Piece::Groups(numbers) => {
                    outputs.done.extend(self.job.run_groups(numbers.clone(), control, new)?);
                    continue;
                }
                Piece::Subtrees { group, direction, path, children } => {
                    (group, direction, path, children)
                }
            };
            let rooted = self.rooted((*group, *direction, O::DETAIL), control)?;
            let mut search =
                Search::new(Kernel::new(&rooted.group.table, *direction, O::DETAIL, control));
            *search.kernel.found() = rooted.found.clone();
            let mut node = rooted.root.clone();
            for &child in path {
                search.kernel.found().clear();
                node = search.descend(&node.expect("the path was cut from this job"), child)?;
            }
            if let (Some(children), Some(mut task)) = (children, node) {
                search.kernel.found().clear();
                task.frame.children = children.clone();
                search.begin(task);
            }
            let (origin, floor) = (rooted.group.origin(control), AtomicU64::new(0));
            let accept = |output: &mut O, found: &mut Found| output.write(origin, found);
            rooted.group.schedule(&floor, control).run(search, &mut outputs.done, &new, &accept)?;
            outputs.settle()?;
        }
        outputs.finish()
    }

    fn rooted(&self, key: (usize, Direction, Detail), control: &Control) -> Result<Arc<Rooted>> {
        let mut last = self.last.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(rooted) = last.as_ref().filter(|rooted| rooted.key == key) {
            return Ok(rooted.clone());
        }
        let group = self.job.group(key.0, &mut Vec::new(), control)?;
        let Plan { mut kernel, root, .. } = Plan::towards(&group.table, key.1, key.2, control)?;
        let found = std::mem::take(kernel.found());
        Ok(last.insert(Arc::new(Rooted { key, group, root, found })).clone())
    }
}
