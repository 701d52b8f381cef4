//! Results that would not fit, or never end, if they were found in the usual way.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::harness::{MINERS, Setting, mine};
use super::shapes::dataset;
use crate::mine::job::Job;
use crate::model::batch::{Batch, Detail};
use crate::model::kind::Kind;
use crate::model::query::{Algorithm, Bounds, Query};
use crate::output::sink::{Origin, Sink};
use crate::runtime::control::Control;
use crate::runtime::error::Result;

struct Largest<'a>(&'a AtomicUsize, u64);

impl Sink for Largest<'_> {
    const DETAIL: Detail = Detail::Items;

    fn write(&mut self, _: Origin, batch: &mut Batch) -> Result<()> {
        self.0.fetch_max(batch.codes.len(), Relaxed);
        self.1 += batch.count;
        Ok(())
    }
}

#[test]
fn long_itemsets_come_a_few_at_a_time() {
    // All 2,047 intersections of these rows are closed, and have 1,000 items or more.
    let row = |lacking| (0..1011).filter(|&item| item != lacking).collect();
    let data = dataset(&(0..11).map(row).collect());
    for algorithm in MINERS.map(Algorithm::Tuned) {
        let job = Job {
            data: data.clone(),
            query: Query { algorithm, sort: false, ..Query::default() },
            ..Job::default()
        };
        let (mut control, largest) = (Control::unlimited(1), AtomicUsize::new(0));
        control.tuning.visit_items = 10_000;
        let sinks = job.run(&control, &|| Largest(&largest, 0)).unwrap();
        assert_eq!(sinks.iter().map(|sink| sink.1).sum::<u64>(), 2047);
        assert!(largest.load(Relaxed) < 50_000, "a batch of {largest:?} items");
    }
}

#[test]
fn the_first_of_all_subsets_of_a_long_row_need_no_others() {
    for (most, tail) in [
        (u64::MAX, vec![vec![97, 98, 99], vec![97, 98], vec![97, 99]]),
        (50, vec![vec![49], vec![50], vec![51]]),
    ] {
        let length = Bounds { min: 1, max: most };
        let query = Query { kind: Kind::Frequent, top_k: Some(3), length, ..Query::default() };
        let job = Job { data: dataset(&vec![(0..100).collect()]), query, ..Job::default() };
        let found = mine(&job, Setting::plain()).into_iter().map(|itemset| itemset.items);
        let shared = if most == 50 { 49 } else { 97 };
        assert!(found.eq(tail.into_iter().map(|tail| Vec::from_iter((0..shared).chain(tail)))));
    }
}
