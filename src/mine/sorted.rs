//! Sorted results.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::group::Group;
use super::sinks::Sinks;
use super::start::Start;
use crate::model::batch::{Batch, Size};
use crate::output::records::RecordLayout;
use crate::output::sink::Sink;
use crate::output::sorter::{Run, Sorter, stretches};
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;

pub fn mine<S: Sink>(
    group: &Group,
    start: Start,
    control: &Control,
    sinks: &mut Sinks<S>,
) -> Result<()> {
    let (layout, mut sorters) = (RecordLayout::new(&group.table), Vec::new());
    // Records are smaller than the result, which must fit too: charge it as it is found.
    let (footprint, promised) = (sinks.last().footprint(), AtomicUsize::new(0));
    let accept = |sorter: &mut Sorter, batch: &mut Batch| {
        let bytes = footprint.of(Size::of(batch, 0)) as usize;
        promised.fetch_add(bytes, Relaxed);
        control.charge(bytes)?;
        sorter.add(batch)
    };
    start.run(&group.schedule(control), &mut sorters, &|| Sorter::new(layout, control), &accept)?;
    control.refund(promised.into_inner());
    write(group, sorters, usize::MAX, control, sinks)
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
    let items = sorter.items();
    let workers = Workers::for_work(items, control);
    let runs = sorter.sort(most, &workers)?;
    let stretches = match workers.count() {
        1 => vec![runs],
        threads => stretches(runs, items.div_ceil(4 * threads)),
    };
    sinks.write_parts(&workers, stretches.iter(), |runs, sink| {
        let itemsets = |run: &Run| run.records.len();
        let items = runs.iter().map(|run| itemsets(run) * run.length as usize).sum();
        sink.expect(runs.iter().map(itemsets).sum(), items);
        sorter.replay(runs, |batch| sink.write(group.origin(control), batch))
    })
}
