//! `top_k` on a tall table. A sample of the rows says about what support the last will have.

use super::search::Tall;
use crate::mine::group::Group;
use crate::mine::schedule::Schedule;
use crate::mine::sinks::Sinks;
use crate::mine::{sorted, top};
use crate::model::batch::{Batch, Detail};
use crate::model::dataset::Dataset;
use crate::model::lists::Lists;
use crate::model::query::{Query, Support};
use crate::model::source::NO_ITEM;
use crate::output::records::RecordLayout;
use crate::output::sink::Sink;
use crate::output::sorter::Sorter;
use crate::reduce::table::Table;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// A sample takes one row in so many: the first, and if that says too little, the second.
const STRIDES: [usize; 2] = [128, 16];
/// The least support in a sample, in rows, that says enough.
const TELLING_ROWS: f64 = 12.0;

/// Returns false, with nothing written, if the usual search does better. `group` makes one of a table.
pub fn mine<S: Sink>(
    tall: &Tall,
    query: &Query,
    k: usize,
    group: impl Fn(Table) -> Result<Group>,
    control: &Control,
    sinks: &mut Sinks<S>,
) -> Result<bool> {
    let least = query.support(tall.total).min;
    let mut floor = guess(tall, query, k, control)?.max(least);
    while Tall::is_high(floor, tall.rows, tall.total, control) {
        let attempt = Query { min_support: Support::Count(floor), ..query.clone() };
        let Some((table, start)) = tall.start(&attempt, Detail::Items)? else { break };
        let (layout, mut best) = (RecordLayout::new(&table), Vec::new());
        let accept = |best: &mut Sorter, batch: &mut Batch| best.add_keeping(batch, k).map(drop);
        let schedule = Schedule::new(&table, 1.0, control);
        start.run(&schedule, &mut best, &|| Sorter::new(layout, control), &accept)?;
        if floor > least {
            tall.reach(query, "tall: guessed");
        }
        if floor == least || best.iter().map(Sorter::itemsets).sum::<usize>() >= k {
            return sorted::write(&group(table)?, best, k, control, sinks).map(|()| true);
        }
        floor = least.max(floor / 3);
    }
    Ok(false)
}

/// A support that the `k`th itemset is likely to reach, or zero.
fn guess(tall: &Tall, query: &Query, k: usize, control: &Control) -> Result<u64> {
    let support = query.support(tall.total);
    let row_weight = tall.total as f64 / tall.rows.source.rows() as f64;
    for stride in STRIDES {
        // What is under this in the sample is of no use, so the sample's search need not go there.
        let telling = (TELLING_ROWS * row_weight) as u64;
        let least = telling.max(support.min / stride as u64 / 2).max(1);
        let max_support = Support::Count(support.max / stride as u64);
        let query = Query { min_support: Support::Count(least), max_support, ..query.clone() };
        let mut group = Group::new(sample(tall, stride), &query, false, None, control)?;
        group.share = 0.0;
        let best = top::best(&mut group, k, query.algorithm, control)?.0;
        if let Some(mut best) = best.filter(|best| best.itemsets() >= k) {
            // The best of a sample are there partly by luck: allow two standard deviations.
            let rows = best.keep_best(k)?.0 as f64 / row_weight;
            return Ok(((rows - 2.0 * rows.sqrt()) * row_weight * stride as f64) as u64);
        } else if least > telling {
            break;
        }
    }
    Ok(0)
}

fn sample(tall: &Tall, stride: usize) -> Dataset {
    let (source, mut random) = (tall.rows.source, fastrand::Rng::with_seed(0));
    let (mut rows, mut weights, mut codes) = (Lists::default(), Vec::new(), Vec::new());
    // A row at random from each stretch, as data may repeat at just this stride.
    for first in (0..source.rows() / stride).map(|nth| nth * stride) {
        let row = first + random.usize(..stride);
        codes.resize(source.start(row + 1) - source.start(row), 0);
        source.read(row..row + 1, &mut [0], &mut codes);
        rows.push(codes.iter().copied().filter(|&code| code != NO_ITEM));
        weights.push(tall.rows.weights.map_or(1, |weights| weights[row]));
    }
    Dataset { rows, items: tall.rows.items, weights: Some(weights) }
}
