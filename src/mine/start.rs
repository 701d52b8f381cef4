//! A search that is ready to run, by any algorithm.

use super::schedule::Schedule;
use crate::model::batch::Batch;
use crate::model::itemsets::Itemsets;
use crate::model::query::Miner;
use crate::plan::choice::Plan;
use crate::runtime::error::{Progress, Result};
use crate::runtime::threads::Workers;
use crate::textbook;

pub enum Start<'a> {
    Tuned(Box<Plan<'a>>),
    Textbook(Miner),
    /// A tall table's search holds its itemsets, so it has ended by now.
    Found(Itemsets),
}

impl<'a> Start<'a> {
    /// As [`Schedule::run`].
    pub fn run<Part: Send>(
        self,
        schedule: &Schedule<'a>,
        parts: &mut Vec<Part>,
        new_part: &(impl Fn() -> Part + Sync),
        accept: &(impl Fn(&mut Part, &mut Batch) -> Result<()> + Sync),
    ) -> Result<bool> {
        let Schedule { table, control, .. } = *schedule;
        let pass_on = |part: &mut Part, batch: &mut Batch| {
            control.advance(Progress { itemsets: batch.count, share: 0.0 });
            accept(part, batch).and_then(|()| control.check())
        };
        match self {
            Start::Tuned(plan) => return schedule.run(plan.into_search(), parts, new_part, accept),
            Start::Textbook(miner) => {
                let mut part = parts.pop().unwrap_or_else(new_part);
                textbook::run::mine_table(table, miner, control, |batch| {
                    pass_on(&mut part, batch)
                })?;
                parts.push(part);
            }
            Start::Found(found) => {
                let workers = Workers::for_work(found.sets.values.len(), control);
                workers.append(found.len(), parts, new_part, |range, part| {
                    found.replay(range, Batch::new(table.is_masked()), |batch| pass_on(part, batch))
                })?;
            }
        }
        Ok(true)
    }
}
