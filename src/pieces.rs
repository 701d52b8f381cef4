//! Cuts a job into parts of like cost that can run anywhere. A piece names its place in the
//! search by a path, so any process that has the same job finds the same itemsets there.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use crate::control::{Control, Result};
use crate::estimate::{Effort, Sampler, Size};
use crate::found::{Detail, Found};
use crate::job::{Group, Job, Outputs};
use crate::plan::Plan;
use crate::search::{Direction, Form, Kernel, Search, Task};
use crate::sink::Output;
use crate::threads;

/// A job is cut into about this many parts, however many workers there are.
const PARTS: f64 = 1024.0;
/// The share of a piece's cost that estimating it may take, on one thread while workers wait.
const SAMPLING_SHARE: f64 = 0.005;
const MOST_DRAWS: usize = 16;
/// The least work of a search, for each element of its root's children, that repays appraising each.
const ELEMENT_WORK: f64 = 5000.0;
/// Setting up a group, however small.
const GROUP_WORK: f64 = 5000.0;
/// An estimate that needs no more digits.
const HOPELESS: f64 = 1e24;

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

/// What parts are measured by, in the search's units of work.
#[derive(Clone, Copy)]
pub struct Prices {
    /// No part is meant to take less.
    pub least_part: f64,
    /// Writing one value of a result: an item, a support or a length.
    pub value: f64,
}

impl Prices {
    fn of(&self, size: Size) -> f64 {
        size.work + self.value * (size.items + 2.0 * size.itemsets)
    }

    /// The cost of all that `kernel` has done since the last call.
    fn take(&self, kernel: &mut Kernel) -> f64 {
        let work = std::mem::take(&mut kernel.work);
        let cost = self.of(Size::of(kernel.found(), work));
        kernel.found().clear();
        cost
    }
}

/// Estimates the costs of one group's subtrees.
struct Appraiser<'a> {
    search: Search<'a>,
    root: Option<Task>,
    sampler: Sampler<'a>,
    prices: Prices,
    seed: u64,
}

impl<'a> Appraiser<'a> {
    fn new(job: &Job, group: &Group, prices: Prices, control: &'a Control) -> Result<Self> {
        let detail = if prices.value > 0.0 { Detail::Sizes } else { Detail::Count };
        let mut plan = Plan::new(&group.table, job.query.algorithm, detail, control)?;
        let sampler = Sampler::new(&group.table, plan.direction(), detail, control);
        Ok(Self {
            root: plan.root.take(),
            search: plan.into_search(control),
            sampler,
            prices,
            seed: 0,
        })
    }

    /// A small sample mostly errs low, as it misses the rare large subtree. So a cost below `limit`
    /// is checked by as large a sample as is cheap beside `worth` of it.
    fn cost(
        &mut self,
        task: &Task,
        children: Range<usize>,
        limit: f64,
        worth: impl Fn(f64) -> f64,
    ) -> Result<f64> {
        let mut sample = |draws: usize| -> Result<_> {
            self.seed += 1;
            let effort = Effort { draws, seed: self.seed, enough: limit };
            let before = self.sampler.spent();
            let size = self.sampler.sample(&task.frame, children.clone(), effort)?;
            Ok((self.prices.of(size), self.sampler.spent() - before))
        };
        let (first, spent) = sample(1)?;
        if first > limit {
            return Ok(first);
        }
        let draws = ((worth(first) * SAMPLING_SHARE / spent) as usize).clamp(2, MOST_DRAWS);
        Ok((first + draws as f64 * sample(draws)?.0) / (1 + draws) as f64)
    }

    fn whole(&mut self) -> Result<f64> {
        let own = GROUP_WORK + self.prices.take(&mut self.search.kernel);
        let Some(root) = self.root.clone() else { return Ok(own) };
        Ok(own + self.cost(&root, root.frame.children.clone(), HOPELESS, |cost| cost)?)
    }
}

/// Parts in a fixed order, which depends on neither the threads nor the machine.
pub fn cut(job: &Job, prices: Prices, control: &Control) -> Result<Vec<Vec<Piece>>> {
    let appraiser = |number: usize, scratch: &mut Vec<u32>| {
        Appraiser::new(job, &job.group(number, scratch, control)?, prices, control)
    };
    let Some(last) = job.group_count().checked_sub(1) else { return Ok(Vec::new()) };
    let batch = last.div_ceil(16 * control.threads()).max(1);
    let mut costs = threads::map(control.threads(), control, (0..last).step_by(batch), |first| {
        let mut scratch = Vec::new();
        let cost = |number| appraiser(number, &mut scratch)?.whole();
        (first..last.min(first + batch)).map(cost).collect::<Result<Vec<_>>>()
    })?
    .concat();
    // The last group is often the only one, so its root is kept.
    let mut scratch = Vec::new();
    let mut kept = appraiser(last, &mut scratch)?;
    costs.push(kept.whole()?);

    let target = (costs.iter().sum::<f64>() / PARTS).max(prices.least_part);
    let mut parts = Parts { target, pieces: Vec::new(), load: 0.0 };
    for (number, &cost) in costs.iter().enumerate() {
        if cost <= target || job.query.algorithm.is_textbook() {
            parts.add(Piece::Groups(number..number + 1), cost);
        } else if number == last {
            parts.add_search(number, cost, &mut kept)?;
        } else {
            parts.add_search(number, cost, &mut appraiser(number, &mut scratch)?)?;
        }
    }
    Ok(parts.pack())
}

struct Parts {
    /// The most that a piece should cost.
    target: f64,
    pieces: Vec<(Piece, f64)>,
    /// About how many parts of that cost the pieces would fill.
    load: f64,
}

impl Parts {
    fn add(&mut self, piece: Piece, cost: f64) {
        self.load += (cost / self.target).min(1.0);
        self.pieces.push((piece, cost));
    }

    /// The pieces may add up to more than the first estimate, and then make larger parts.
    fn pack(self) -> Vec<Vec<Piece>> {
        let size = self.target * (self.load / PARTS).max(1.0);
        let (mut parts, mut room) = (Vec::<Vec<Piece>>::new(), -1.0);
        for (piece, cost) in self.pieces {
            if cost > room {
                parts.push(Vec::new());
                room = size;
            }
            room -= cost;
            let part = parts.last_mut().expect("pushed above");
            match (part.last_mut(), piece) {
                (Some(Piece::Groups(earlier)), Piece::Groups(next)) => earlier.end = next.end,
                (
                    Some(Piece::Subtrees { group, path, children: Some(later), .. }),
                    Piece::Subtrees { group: same, path: place, children: Some(next), .. },
                ) if (*group, &*path, later.start) == (same, &place, next.end) => {
                    later.start = next.start
                }
                (_, piece) => part.push(piece),
            }
        }
        parts
    }

    /// Halves ranges of children, and descends into single ones, until each is cheap enough.
    fn add_search(&mut self, group: usize, whole: f64, appraiser: &mut Appraiser) -> Result<()> {
        let (direction, target) = (appraiser.search.kernel.rules.direction, self.target);
        let piece = |path: &[usize], children| Piece::Subtrees {
            group,
            direction,
            path: path.to_vec(),
            children,
        };
        self.add(piece(&[], None), 0.0);
        let open =
            |task: Task, path: Vec<usize>| (task.frame.children.clone(), Arc::new(task), path);
        let Some((children, root, _)) = appraiser.root.take().map(|root| open(root, Vec::new()))
        else {
            return Ok(());
        };
        // In sparse data, one child can hold a thousand times the work of its like, which a sample
        // of several would miss. So each is appraised alone, where that is cheap beside the search.
        let elements: usize = children.clone().map(|child| root.frame.child_size(child)).sum();
        let is_cheap = root.frame.form == Form::Sparse && elements as f64 * ELEMENT_WORK < whole;
        let step = if is_cheap { 1 } else { children.len().max(1) };
        let mut pending: Vec<_> = threads::ranges(children, step)
            .map(|range| (range, root.clone(), Vec::new()))
            .collect();
        while let Some((children, task, mut path)) = pending.pop() {
            let cost = appraiser.cost(&task, children.clone(), 2.0 * target, |_| target)?;
            // The estimate of a hopeless search is too low, and its parts would never end.
            if cost <= target || self.load > 4.0 * PARTS {
                self.add(piece(&path, Some(children)), cost);
            } else if children.len() > 1 {
                let middle = children.start.midpoint(children.end);
                pending.push((children.start..middle, task.clone(), path.clone()));
                pending.push((middle..children.end, task, path));
            } else {
                path.push(children.start);
                let child = appraiser.search.descend(&task, children.start)?;
                self.add(piece(&path, None), appraiser.prices.take(&mut appraiser.search.kernel));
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
