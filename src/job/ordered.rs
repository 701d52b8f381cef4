//! Sorted results.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Group, Outputs};
use crate::control::{Control, Result};
use crate::estimate::Size;
use crate::found::Found;
use crate::plan::Plan;
use crate::query::Algorithm;

use crate::sink::Output;
use crate::sink::shelves::{Layout, Run, Shelves, stretches};
use crate::threads::{self, Loan};

/// Fewer items than this are sorted and written on one thread.
const SERIAL_ITEMS: usize = 1 << 17;

impl Group {
    pub(super) fn mine_sorted<O: Output>(
        &self,
        plan: Option<Plan>,
        algorithm: Algorithm,
        control: &Control,
        outputs: &mut Outputs<O>,
    ) -> Result<()> {
        let (layout, floor, mut shelves) =
            (Layout::new(&self.table), AtomicU64::new(0), Vec::new());
        // Shelves are smaller than the result, which must fit too: charge it as it is found.
        let (footprint, promised) = (outputs.last().footprint(), AtomicU64::new(0));
        let accept = |shelves: &mut Shelves, found: &mut Found| {
            let bytes = footprint.of(Size::of(found, 0)) as usize;
            promised.fetch_add(bytes as u64, Relaxed);
            control.charge(bytes)?;
            shelves.add(found)
        };
        let new = || Shelves::new(layout, control);
        self.search(plan, algorithm, &self.schedule(&floor, control), &mut shelves, &new, &accept)?;
        control.refund(promised.into_inner() as usize);
        self.write_sorted(shelves, usize::MAX, control, outputs)
    }

    /// Writes the first `most` itemsets of `parts`, in order.
    pub fn write_sorted<O: Output>(
        &self,
        parts: Vec<Shelves>,
        most: usize,
        control: &Control,
        outputs: &mut Outputs<O>,
    ) -> Result<()> {
        let Some(mut shelves) = Shelves::merge(parts)? else { return Ok(()) };
        let items = shelves.items();
        let loan = (items > SERIAL_ITEMS).then(|| Loan::try_for(control.threads())).flatten();
        let threads = loan.as_ref().map_or(1, |loan| loan.0);
        let runs = shelves.sort(most, threads)?;
        let write = |runs: &[_], output: &mut O| {
            let sizes = runs.iter().map(|run: &Run| (run.records.len(), run.length as usize));
            output.expect(
                sizes.clone().map(|size| size.0).sum(),
                sizes.map(|size| size.0 * size.1).sum(),
            );
            shelves.replay(runs, |found| output.write(self.origin(control), found))
        };
        if threads == 1 {
            return write(&runs, outputs.last());
        }
        let stretches = stretches(runs, items.div_ceil(4 * threads));
        let new = outputs.new;
        let written = threads::map(threads, control, stretches.iter(), |runs| {
            let mut output = new();
            write(runs, &mut output).map(|()| output)
        })?;
        outputs.done.extend(written);
        Ok(())
    }
}
