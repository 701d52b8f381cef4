//! How large a job's result would be, found within a fixed amount of work.

use super::group::Group;
use super::job::Job;
use super::schedule::Schedule;
use crate::model::batch::{Batch, Detail, Size};
use crate::model::query::Miner;
use crate::plan::choice::Plan;
use crate::plan::sample::{Effort, Sampler};
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::search::kernel::Task;

/// About a third of a second, and two thirds.
const SEARCH_WORK: u64 = 500_000_000;
const SAMPLE_WORK: f64 = 8e8;

pub struct Estimate {
    pub size: Size,
    pub exact: bool,
    pub miner: Miner,
}

/// Ignores groups. `control` must have one thread for the outcome to be repeatable.
pub fn estimate(mut job: Job, control: &Control) -> Result<Estimate> {
    job.load(control)?;
    let group = Group::new(job.data, &job.query, false, None, control)?;
    let mut plan = Plan::new(&group.table, job.query.algorithm, Detail::Sizes, control)?;
    let (miner, mut size) = (plan.miner(), Size::of(plan.kernel.batch(), 0));
    let root = plan.root.clone();

    let work_limit = plan.kernel.context.work + SEARCH_WORK;
    let (schedule, mut parts) = (Schedule { work_limit, ..group.schedule(control) }, Vec::new());
    let accept = |part: &mut Size, batch: &mut Batch| {
        part.add(Size::of(batch, 0), 1.0);
        Ok(())
    };
    let exact = schedule.run(plan.into_search(), &mut parts, &Size::default, &accept)?;
    let mut counted = Size::default();
    parts.into_iter().for_each(|part| counted.add(part, 1.0));

    if let (false, Some(Task { frame, .. })) = (exact, root) {
        // Each round takes about twice the one before, and counts by its number of draws.
        let mut sampler = Sampler::new(&group.table, miner, Detail::Sizes, control);
        let (mut sum, mut draws) = (Size::default(), 1);
        while sampler.spent() < SAMPLE_WORK / 2.0 && draws < 1 << 20 {
            let effort = Effort { draws, seed: draws as u64, enough: 1e30 };
            sum.add(sampler.sample(&frame, frame.children.clone(), effort)?, draws as f64);
            draws *= 2;
        }
        size.add(sum, 1.0 / (draws - 1) as f64);
    }
    let size = if exact || counted.itemsets > size.itemsets { counted } else { size };
    Ok(Estimate { size, exact, miner })
}
