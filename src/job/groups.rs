//! Many groups: small ones go to the threads in batches, and a large one spreads by itself.

use std::ops::Range;

use super::{Group, Job, Outputs};
use crate::control::{Control, Result};
use crate::query::Query;
use crate::sink::Output;
use crate::threads;

impl Job {
    pub fn group_count(&self) -> usize {
        self.groups.as_ref().map_or(1, |groups| groups.len())
    }

    /// One group's table, with the codes of the whole data. `scratch` is reused between calls.
    pub fn group(&self, number: usize, scratch: &mut Vec<u32>, control: &Control) -> Result<Group> {
        let Some(groups) = &self.groups else {
            return Group::new(self.data.clone(), &self.query, self.row_ids, None, control);
        };
        let (data, codes) = self.data.subset(&groups[number], scratch);
        // An item that the group lacks gets a code that no row has.
        let renumber = |code| codes.binary_search(code).unwrap_or(codes.len()) as u32;
        let query = Query {
            containing: self.query.containing.iter().map(renumber).collect(),
            ..self.query
        };
        let mut group = Group::new(data, &query, self.row_ids, Some(&groups[number]), control)?;
        group.table.codes.iter_mut().for_each(|code| *code = codes[*code as usize]);
        (group.number, group.share) =
            (number as u32, groups.span(number).len() as f64 / groups.values.len() as f64);
        Ok(group)
    }

    /// Applies `work` to batches of these groups, side by side, and keeps their order.
    pub fn in_batches<T: Send>(
        &self,
        numbers: Range<usize>,
        control: &Control,
        work: impl Fn(Range<usize>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let threads = if self.data.rows.values.len() < 10_000 { 1 } else { control.threads() };
        let batch = numbers.len().div_ceil(if threads == 1 { 1 } else { 16 * threads }).max(1);
        threads::map(threads, control, threads::ranges(numbers, batch), work)
    }

    pub fn run_groups<O: Output>(
        &self,
        numbers: Range<usize>,
        control: &Control,
        new: &(dyn Fn() -> O + Sync),
    ) -> Result<Vec<O>> {
        let batches = self.in_batches(numbers, control, |batch| {
            let (mut outputs, mut scratch) = (Outputs::new(new), Vec::new());
            for number in batch {
                self.group(number, &mut scratch, control)?.mine(
                    &self.query,
                    control,
                    &mut outputs,
                )?;
                outputs.settle()?;
                control.check()?;
            }
            outputs.finish()
        })?;
        Ok(batches.into_iter().flatten().collect())
    }
}
