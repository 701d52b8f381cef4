//! Sinks that build no itemsets.

use foldhash::HashMap;

use super::sink::{Origin, Sink};
use crate::model::batch::{Batch, Detail};
use crate::model::column::{Answer, Column, ColumnType, Field};
use crate::runtime::error::Result;

#[derive(Default)]
pub struct Count(pub u64);

impl Sink for Count {
    const DETAIL: Detail = Detail::Count;

    fn write(&mut self, _: Origin, batch: &mut Batch) -> Result<()> {
        self.0 += batch.count;
        Ok(())
    }
}

/// How many itemsets there are of each (group, length, support).
#[derive(Default)]
pub struct Spectrum(HashMap<(u32, u32, u64), u64>);

impl Spectrum {
    /// The sum of several: `length`, `support`, `count` and, if `grouped`, the group.
    pub fn answer<T>(parts: Vec<Spectrum>, grouped: bool) -> Answer<T> {
        let cells = Self::merge(parts);
        let mut fields =
            vec![Field::LENGTH, Field::SUPPORT, Field::new("count", ColumnType::Int64)];
        let mut columns = vec![
            Column::UInt32(cells.iter().map(|&((_, length, _), _)| length).collect()),
            Column::Int64(cells.iter().map(|&((_, _, support), _)| support as i64).collect()),
            Column::Int64(cells.iter().map(|&(_, count)| count as i64).collect()),
        ];
        if grouped {
            fields.push(Field::GROUP);
            columns.push(Column::UInt32(cells.iter().map(|&((group, ..), _)| group).collect()));
        }
        Answer { fields, chunks: vec![columns] }
    }

    /// Ordered by group, length and support.
    pub(crate) fn merge(parts: Vec<Spectrum>) -> Vec<((u32, u32, u64), u64)> {
        let mut cells: Vec<_> = parts.into_iter().flat_map(|part| part.0).collect();
        cells.sort_unstable();
        cells.dedup_by(|later, earlier| {
            earlier.1 += if later.0 == earlier.0 { later.1 } else { 0 };
            later.0 == earlier.0
        });
        cells
    }
}

impl Sink for Spectrum {
    const DETAIL: Detail = Detail::Sizes;

    fn write(&mut self, origin: Origin, batch: &mut Batch) -> Result<()> {
        let before = self.0.len();
        for (&length, &support) in batch.lengths.iter().zip(&batch.supports) {
            *self.0.entry((origin.group, length, support)).or_default() += 1;
        }
        // With large weights, nearly every itemset has a support of its own.
        origin.control.charge((self.0.len() - before) * 96)
    }
}
