//! Sorted results.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::group::Group;
use super::sinks::Sinks;
use super::start::Start;
use crate::model::batch::{Batch, Size};
use crate::output::records::RecordLayout;
use crate::output::runs::{Run, stretches};
use crate::output::sink::{Footprint, Sink};
use crate::output::sorter::Sorter;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;

/// Beside a whole result, records may take this many bytes and a fifth of its size.
const SPARE_BYTES: f64 = (48 << 20) as f64;

pub fn mine<S: Sink>(
    group: &Group,
    start: Start,
    control: &Control,
    sinks: &mut Sinks<S>,
) -> Result<()> {
    let sorters = search(group, start, sinks.last().footprint(), control)?;
    write(group, sorters, usize::MAX, control, sinks)
}

fn search<'a>(
    group: &Group,
    start: Start,
    footprint: Footprint,
    control: &'a Control,
) -> Result<Vec<Sorter<'a>>> {
    let (layout, mut sorters) = (RecordLayout::new(&group.table), Vec::new());
    // Records are smaller than the result, which must fit too: charge it as it is found.
    let promised = AtomicUsize::new(0);
    let accept = |sorter: &mut Sorter, batch: &mut Batch| {
        let bytes = footprint.of(Size::of(batch, 0)) as usize;
        promised.fetch_add(bytes, Relaxed);
        control.charge(bytes)?;
        sorter.add(batch)
    };
    start.run(&group.schedule(control), &mut sorters, &|| Sorter::new(layout, control), &accept)?;
    control.refund(promised.into_inner());
    Ok(sorters)
}

/// Writes the first `most` itemsets of `parts`, in order.
pub fn write<S: Sink>(
    group: &Group,
    parts: Vec<Sorter>,
    most: usize,
    control: &Control,
    sinks: &mut Sinks<S>,
) -> Result<()> {
    let Some(mut sorter) = Sorter::merge(parts)? else { return Ok(()) };
    let workers = Workers::for_work(4 * sorter.itemsets().min(most) + sorter.bytes() / 8, control);
    let runs = sorter.sort(most, &workers)?;
    // Where records are large, those that have been written are given back between rounds.
    let spare = SPARE_BYTES + sinks.last().footprint().of(size_of_runs(&runs)) / 5.0;
    let rounds = sorter.bytes().div_ceil(spare as usize).min(8);
    let mut written = &runs[..0];
    for round in stretches(&runs, rounds) {
        sorter.release(std::mem::replace(&mut written, round));
        let parts = stretches(round, workers.parts(round.len()).len());
        sinks.write_parts(&workers, parts.into_iter(), |runs, sink| {
            let size = size_of_runs(runs);
            sink.expect(size.itemsets as usize, size.items as usize);
            sorter.replay(runs, |batch| sink.write(group.origin(control), batch))
        })?;
    }
    Ok(())
}

fn size_of_runs(runs: &[Run]) -> Size {
    let sum = |of: fn(&Run) -> usize| runs.iter().map(of).sum::<usize>() as f64;
    Size { itemsets: sum(|run| run.itemsets), items: sum(|run| run.items), work: 0.0 }
}
