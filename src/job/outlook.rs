//! How large a job's result would be, found within a fixed amount of work.

use std::sync::atomic::AtomicU64;

use super::{Group, Job};
use crate::control::{Control, Result};
use crate::estimate::{Effort, Sampler, Size};
use crate::found::{Detail, Found};
use crate::plan::Plan;
use crate::schedule::Schedule;
use crate::search::{Direction, Task};
use crate::sink::{Output, Total};

/// About a third of a second, and two thirds.
const SEARCH_WORK: u64 = 500_000_000;
const SAMPLE_WORK: f64 = 8e8;

pub struct Outlook {
    pub size: Size,
    pub exact: bool,
    pub direction: Direction,
}

impl Job {
    /// Ignores groups. `control` must have one thread for the outcome to be repeatable.
    pub fn outlook(self, control: &Control) -> Result<Outlook> {
        let group = Group::new(self.data, &self.query, false, None, control)?;
        let mut plan = Plan::new(&group.table, self.query.algorithm, Detail::Sizes, control)?;
        let (direction, mut size) = (plan.direction(), Size::of(plan.kernel.found(), 0));
        let root = plan.root.clone();

        let (floor, mut totals) = (AtomicU64::new(0), Vec::new());
        let patience = plan.kernel.work + SEARCH_WORK;
        let schedule = Schedule { patience, ..group.schedule(&floor, control) };
        let accept =
            |total: &mut Total, found: &mut Found| total.write(group.origin(control), found);
        let exact =
            schedule.run(plan.into_search(control), &mut totals, &Total::default, &accept)?;
        let mut counted = Size::default();
        totals.iter().for_each(|total| counted.add(total.0, 1.0));

        if let (false, Some(Task { frame, .. })) = (exact, root) {
            // Each round takes about twice the one before, and counts by its number of draws.
            let mut sampler = Sampler::new(&group.table, direction, Detail::Sizes, control);
            let (mut sum, mut draws) = (Size::default(), 1);
            while sampler.spent() < SAMPLE_WORK / 2.0 && draws < 1 << 20 {
                let effort = Effort { draws, seed: draws as u64, enough: 1e30 };
                sum.add(sampler.sample(&frame, frame.children.clone(), effort)?, draws as f64);
                draws *= 2;
            }
            size.add(sum, 1.0 / (draws - 1) as f64);
        }
        let size = if exact || counted.itemsets > size.itemsets { counted } else { size };
        Ok(Outlook { size, exact, direction })
    }
}
