//! Cuts a job into pieces by their estimated costs, and packs those into parts.

use std::ops::Range;
use std::sync::Arc;

use super::piece::Piece;
use crate::mine::group::Group;
use crate::mine::job::Job;
use crate::model::batch::{Detail, Size};
use crate::model::query::Algorithm;
use crate::plan::choice::Plan;
use crate::plan::sample::{Effort, Sampler};
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::threads;
use crate::search::frame::Form;
use crate::search::kernel::{Kernel, Task};

/// A job is cut into about this many parts, however many workers there are.
const PARTS: f64 = 1024.0;
/// The share of a piece's cost that estimating it may take, on one thread while workers wait.
const SAMPLING_SHARE: f64 = 0.005;
const MOST_DRAWS: usize = 16;
/// The least work of a search, for each element of its root's children, that repays estimating each.
const ELEMENT_WORK: f64 = 5000.0;
/// Setting up a group, however small.
const GROUP_WORK: f64 = 5000.0;
/// An estimate that needs no more digits.
const HOPELESS: f64 = 1e24;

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
        let work = std::mem::take(&mut kernel.context.work);
        let cost = self.of(Size::of(kernel.batch(), work));
        kernel.batch().clear();
        cost
    }
}

/// Estimates the costs of one group's subtrees.
struct CostEstimator<'a> {
    kernel: Kernel<'a>,
    root: Option<Task>,
    sampler: Sampler<'a>,
    prices: Prices,
    seed: u64,
}

impl<'a> CostEstimator<'a> {
    fn new(job: &Job, group: &Group, prices: Prices, control: &'a Control) -> Result<Self> {
        let detail = if prices.value > 0.0 { Detail::Sizes } else { Detail::Count };
        let plan = Plan::new(&group.table, job.query.algorithm, detail, control)?;
        let sampler = Sampler::new(&group.table, plan.miner(), detail, control);
        control.note_miner(plan.miner().name());
        Ok(Self { root: plan.root, kernel: plan.kernel, sampler, prices, seed: 0 })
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
        let own = GROUP_WORK + self.prices.take(&mut self.kernel);
        let Some(root) = self.root.clone() else { return Ok(own) };
        Ok(own + self.cost(&root, root.frame.children.clone(), HOPELESS, |cost| cost)?)
    }
}

/// Parts in a fixed order, which depends on neither the threads nor the machine.
pub fn cut(job: &Job, prices: Prices, control: &Control) -> Result<Vec<Vec<Piece>>> {
    let estimator = |number: usize, scratch: &mut Vec<u32>| {
        CostEstimator::new(job, &job.group(number, scratch, control)?, prices, control)
    };
    let Some(last) = job.group_count().checked_sub(1) else { return Ok(Vec::new()) };
    let batch = last.div_ceil(16 * control.threads()).max(1);
    let mut costs = threads::map(control.threads(), control, (0..last).step_by(batch), |first| {
        let mut scratch = Vec::new();
        let cost = |number| estimator(number, &mut scratch)?.whole();
        (first..last.min(first + batch)).map(cost).collect::<Result<Vec<_>>>()
    })?
    .concat();
    // The last group is often the only one, so its root is kept.
    let mut scratch = Vec::new();
    let mut kept = estimator(last, &mut scratch)?;
    costs.push(kept.whole()?);

    let target = (costs.iter().sum::<f64>() / PARTS).max(prices.least_part);
    let mut parts = Parts { target, pieces: Vec::new(), load: 0.0 };
    for (number, &cost) in costs.iter().enumerate() {
        if cost <= target || matches!(job.query.algorithm, Algorithm::Textbook(_)) {
            parts.add(Piece::Groups(number..number + 1), cost);
        } else if number == last {
            parts.add_search(number, cost, &mut kept)?;
        } else {
            parts.add_search(number, cost, &mut estimator(number, &mut scratch)?)?;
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
    fn add_search(
        &mut self,
        group: usize,
        whole: f64,
        estimator: &mut CostEstimator,
    ) -> Result<()> {
        let (miner, target) = (estimator.kernel.miner(), self.target);
        let piece = |path: &[usize], children| Piece::Subtrees {
            group,
            miner,
            path: path.to_vec(),
            children,
        };
        self.add(piece(&[], None), 0.0);
        let open =
            |task: Task, path: Vec<usize>| (task.frame.children.clone(), Arc::new(task), path);
        let Some((children, root, _)) = estimator.root.take().map(|root| open(root, Vec::new()))
        else {
            return Ok(());
        };
        // In sparse data, one child can hold a thousand times the work of its like, which a sample
        // of several would miss. So each is estimated alone, where that is cheap beside the search.
        let elements: usize = children.clone().map(|child| root.frame.child_size(child)).sum();
        let is_cheap = root.frame.form == Form::Sparse && elements as f64 * ELEMENT_WORK < whole;
        let step = if is_cheap { 1 } else { children.len().max(1) };
        let mut pending: Vec<_> = threads::ranges(children, step)
            .map(|range| (range, root.clone(), Vec::new()))
            .collect();
        while let Some((children, task, mut path)) = pending.pop() {
            let cost = estimator.cost(&task, children.clone(), 2.0 * target, |_| target)?;
            // The estimate of a hopeless search is too low, and its parts would never end.
            if cost <= target || self.load > 4.0 * PARTS {
                self.add(piece(&path, Some(children)), cost);
            } else if children.len() > 1 {
                let middle = children.start.midpoint(children.end);
                pending.push((children.start..middle, task.clone(), path.clone()));
                pending.push((middle..children.end, task, path));
            } else {
                path.push(children.start);
                let child = estimator.kernel.descend(&task, children.start)?;
                self.add(piece(&path, None), estimator.prices.take(&mut estimator.kernel));
                pending.extend(child.map(|child| open(child, path)));
            }
        }
        Ok(())
    }
}
