//! How large a job's result would be, found within a fixed amount of work.

use std::sync::atomic::AtomicU64;

use super::{Group, Job};
use crate::control::{Control, Result};
use crate::estimate::{Effort, Sampler, Size};
use crate::found::{Detail, Found};
use crate::plan::Plan;
use crate::schedule::Schedule;
use crate::search::Direction;
use crate::sink::{Output, Total};

/// About a third of a second each.
const SEARCH_WORK: f64 = 4e8;
const SAMPLE_WORK: f64 = 4e8;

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
        let mut sampler = Sampler::new(&group.table, direction, Detail::Sizes, control);
        let mut effort = Effort { draws: 1, seed: 0, enough: 1e30 };
        let mut below = plan.sample(&mut sampler, effort)?;
        // Each round takes about four times the one before; a search that will end needs no more.
        while sampler.spent() < SAMPLE_WORK / 4.0 && below.work > sampler.spent() * 10.0 {
            effort = Effort { draws: effort.draws * 4, seed: effort.seed + 1, ..effort };
            below = plan.sample(&mut sampler, effort)?;
        }
        size.add(below, 1.0);

        if below.work < 1.5 * SEARCH_WORK {
            let (floor, mut totals) = (AtomicU64::new(0), Vec::new());
            let patience = plan.kernel.work + SEARCH_WORK as u64;
            let schedule = Schedule { patience, ..group.schedule(&floor, control) };
            let accept =
                |total: &mut Total, found: &mut Found| total.write(group.origin(control), found);
            let exact =
                schedule.run(plan.into_search(control), &mut totals, &Total::default, &accept)?;
            let mut counted = Size::default();
            totals.iter().for_each(|total| counted.add(total.0, 1.0));
            if exact || counted.itemsets > size.itemsets {
                return Ok(Outlook { size: counted, exact, direction });
            }
        }
        Ok(Outlook { size, exact: false, direction })
    }
}
