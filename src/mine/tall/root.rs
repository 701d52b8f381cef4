//! The root of a tall table's search. Its segments are projected on all threads, a round of pivots
//! at a time, and the threads then share out those pivots.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::goal::Goal;
use super::splitter::{Node, Splitter};
use crate::model::itemsets::Itemsets;
use crate::reduce::projections::{Projections, rounds};
use crate::reduce::segment::Segment;
use crate::runtime::error::{Progress, Result};
use crate::runtime::threads::Workers;

/// For each kind, a superset of the itemsets of `segments`, each with its support; `None` if
/// they are too many. `legend` has the code of each rank.
pub fn search(
    goal: &Goal,
    segments: &[Segment],
    legend: &[u32],
    workers: &Workers,
) -> Result<Option<Vec<Itemsets>>> {
    let mut projections: Vec<_> = segments.iter().map(|_| Projections::default()).collect();
    let (mut sizes, mut supports) = (vec![0; legend.len()], vec![0; legend.len()]);
    let sums = Mutex::new((&mut sizes, &mut supports));
    workers.map(segments.iter().zip(&mut projections), |(segment, projection)| {
        let (own_sizes, mut own_supports) =
            (projection.measure(segment, legend.len()), vec![0; legend.len()]);
        segment.tally(&mut own_supports);
        let (sizes, supports) = &mut *sums.lock().expect("nothing panics under this lock");
        sizes.iter_mut().zip(own_sizes).for_each(|(sum, size)| *sum += size);
        supports.iter_mut().zip(own_supports).for_each(|(sum, support)| *sum += support);
        Ok(())
    })?;

    let least = (goal.table.length.min as usize).max(2) - 1;
    let total = sizes[1..].iter().sum::<usize>().max(1) as f64;
    let idle = Mutex::new(Vec::<Splitter>::new());
    let idle_splitters = || idle.lock().expect("nothing panics under this lock");
    for ranks in rounds(&sizes, segments, goal.control) {
        workers.map(segments.iter().zip(&mut projections), |(segment, projection)| {
            projection.fill(segment, ranks.clone(), least, goal.control)
        })?;
        let share = sizes[ranks.clone()].iter().sum::<usize>() as f64 / total;
        // The largest go first, so that the threads end together.
        let mut pivots = Vec::from_iter(ranks);
        pivots.sort_by_key(|&pivot| Reverse(sizes[pivot]));
        let (root, next) =
            (Node { projections: &projections, legend, supports: &supports }, AtomicUsize::new(0));
        workers.broadcast(|| {
            let spare = idle_splitters().pop();
            let mut splitter = spare.unwrap_or_else(|| Splitter::new(goal));
            while let Some(&rank) = pivots.get(next.fetch_add(1, Relaxed)) {
                splitter.visit(root, rank)?;
            }
            idle_splitters().push(splitter);
            Ok(())
        })?;
        if goal.is_given_up() {
            return Ok(None);
        }
        goal.control.advance(Progress { itemsets: 0, share });
    }
    let mut all = vec![Itemsets::default(); goal.kinds.len()];
    for splitter in idle_splitters().drain(..) {
        all.iter_mut()
            .zip(splitter.found)
            .try_for_each(|(all, own)| all.absorb(own, goal.control))?;
    }
    Ok(Some(all))
}
