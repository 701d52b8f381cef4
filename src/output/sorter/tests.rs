use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::*;
use crate::model::column::{Column, ColumnType, Field, ListColumn};
use crate::model::dataset::Dataset;
use crate::model::query::Query;
use crate::output::columns::{Columns, Schema};
use crate::output::sink::{Origin, Sink};
use crate::reduce::table::Table;
use crate::runtime::instruction_sets;

const EXTRAS: &[Field] =
    &[Field::new("score", ColumnType::Float64), Field::new("conditions", ColumnType::Items)];

#[test]
fn extras_stay_with_their_itemsets_through_merging_cutting_and_sorting() {
    let control = &Control::unlimited(1);
    for items in [100, 300] {
        let data = Dataset {
            rows: std::iter::once(0..items).collect(),
            items: items as usize,
            weights: Some(vec![9]),
        };
        let table = Table::new(data, &Query::default(), control).unwrap();
        let part = |parity: u32| {
            let (mut sorter, mut batch) =
                (Sorter::new(RecordLayout::new(&table), control), Batch::new(table.is_masked()));
            let (mut scores, mut conditions) = (Vec::new(), ListColumn::default());
            for item in (parity..items - 1).step_by(2) {
                batch.push(&[item, item + 1][..1 + item as usize % 3 / 2], 1 + u64::from(item % 7));
                scores.push(f64::from(item) / 2.0);
                conditions.values.extend(std::iter::repeat_n(item, item as usize % 4));
                conditions.end_list();
            }
            batch.extras = vec![Column::Float64(scores), Column::Items(conditions)];
            sorter.add(&batch).map(|()| sorter).unwrap()
        };
        let mut sorter = Sorter::merge(vec![part(0), part(1)]).unwrap().unwrap();
        sorter.keep_best(60).unwrap();
        let runs = sorter.sort(50, &Workers::all(control)).unwrap();
        let vocabulary: Vec<u64> = (1000..1000 + u64::from(items)).collect();
        let mut sink =
            Columns::new(Schema { extras: EXTRAS, ..Schema::default() }, &vocabulary, None);
        let origin = Origin { group: 0, codes: &table.codes, rows: None, control };
        sorter
            .replay(&runs, |batch| sink.write(origin, batch))
            .and_then(|()| sink.flush())
            .unwrap();

        let mut first: Vec<u64> = (0..u64::from(items) - 1).collect();
        first.sort_by_key(|item| Reverse((item % 7, item % 3 / 2)));
        first.truncate(50);
        let chunks = sink.into_chunks();
        let [.., Column::Float64(scores), Column::Items(conditions)] = &chunks[0][..] else {
            panic!("other columns")
        };
        assert!(first.iter().map(|&item| item as f64 / 2.0).eq(scores.iter().copied()));
        let repeated =
            first.iter().flat_map(|&item| std::iter::repeat_n(1000 + item, item as usize % 4));
        assert!(repeated.eq(conditions.values.iter().copied()) && conditions.offsets.len() == 51);
    }
}

/// Itemsets with long common beginnings, so that keys tie, and supports of every size.
fn in_order(rng: &mut fastrand::Rng, items: u32, count: usize) -> Vec<(Vec<u32>, u64)> {
    let supports = [1, 127, 128, 129, 255, 256, 40_000, 40_001, 40_300, 1 << 40, u64::MAX >> 1];
    let draw = |_| {
        let shared = (0..[0, 3, 60][rng.usize(..3)]).collect::<Vec<_>>();
        let own = (0..rng.usize(1..6)).map(|_| rng.u32(..items));
        Vec::from_iter(BTreeSet::from_iter(shared.into_iter().chain(own)))
    };
    let distinct: BTreeSet<_> = (0..count).map(draw).collect();
    let mut support = || if rng.bool() { 1 } else { rng.choice(supports).unwrap() };
    let mut all: Vec<_> = distinct.into_iter().map(|itemset| (itemset, support())).collect();
    all.sort_by_key(|(itemset, support)| Reverse((*support, itemset.len())));
    all
}

#[test]
fn runs_that_are_split_and_released_keep_the_order_in_every_layout() {
    let rng = &mut fastrand::Rng::with_seed(0);
    let layouts = [
        (RecordLayout::Mask { bytes: 9 }, 70),
        (RecordLayout::Mask { bytes: 16 }, 128),
        (RecordLayout::Codes16, 1 << 16),
        (RecordLayout::Codes32, u32::MAX),
    ];
    for (layout, items) in layouts {
        let expected = in_order(rng, items, 30_000);
        let mut shuffled: Vec<_> =
            expected.iter().map(|(own, support)| (&own[..], *support)).collect();
        rng.shuffle(&mut shuffled);
        for (_, level) in instruction_sets::levels() {
            let mut control = Control::unlimited(3);
            control.level = level;
            let mut counts = Vec::new();
            for (most, most_bytes) in [(usize::MAX, usize::MAX), (expected.len() - 500, 4000)] {
                let parts = shuffled.chunks(12_000).map(|part| {
                    let mut sorter = Sorter::new(layout, &control);
                    sorter.add_all(part.iter().copied()).map(|()| sorter).unwrap()
                });
                let mut sorter = Sorter::merge(parts.collect()).unwrap().unwrap();
                let runs =
                    runs::cut(&mut sorter.0, most, most_bytes, &Workers::all(&control)).unwrap();
                assert!(runs.iter().all(|run| run.bytes / 2 <= most_bytes));
                let mut found = Vec::new();
                for stretch in runs::stretches(&runs, 5) {
                    let collect = |batch: &mut Batch| {
                        batch.spell_out();
                        found
                            .extend(batch.iter().map(|(codes, support)| (codes.to_vec(), support)));
                        Ok(())
                    };
                    sorter.replay(stretch, collect).unwrap();
                    sorter.release(stretch);
                }
                assert!(found == expected[..most.min(expected.len())]);
                counts.push(runs.len());
            }
            assert!(counts[1] > counts[0] + 20, "large runs are split");
        }
    }
}
