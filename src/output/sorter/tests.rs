use super::*;
use crate::model::column::{ColumnType, Field, ListColumn};
use crate::model::dataset::Dataset;
use crate::model::query::Query;
use crate::output::columns::{Columns, Schema};
use crate::output::sink::{Origin, Sink};
use crate::reduce::table::Table;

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
