//! Rules as the buffers of Arrow arrays.

use super::collector::{RULE_BYTES, Record, Rules, sides};
use super::measures::Supports;
use crate::model::column::{Chunk, Column, ColumnType, Field, ListColumn};
use crate::model::lists::Lists;
use crate::runtime::buffer::reserve_addresses as reserve;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;

const MEASURES: [&str; 4] = ["confidence", "lift", "leverage", "conviction"];

pub fn fields(grouped: bool) -> Vec<Field> {
    let mut fields =
        Vec::from(["antecedent", "consequent"].map(|name| Field::new(name, ColumnType::Items)));
    fields.push(Field::SUPPORT);
    fields.extend(MEASURES.map(|name| Field::new(name, ColumnType::Float64)));
    fields.extend(grouped.then_some(Field::GROUP));
    fields
}

/// The chunk that is being written.
#[derive(Default)]
pub struct RuleColumns<T> {
    antecedents: ListColumn<T>,
    consequents: ListColumn<T>,
    supports: Vec<i64>,
    measures: [Vec<f64>; MEASURES.len()],
    groups: Vec<u32>,
}

impl<T> RuleColumns<T> {
    /// In the order of [`fields`].
    pub fn close(self, grouped: bool) -> Chunk<T> {
        let mut columns = vec![
            Column::Items(self.antecedents),
            Column::Items(self.consequents),
            Column::Int64(self.supports),
        ];
        columns.extend(self.measures.map(Column::Float64));
        columns.extend(grouped.then_some(Column::UInt32(self.groups)));
        columns
    }
}

/// How many rules are written at a time, column by column.
const BATCH: usize = 1024;

impl Rules<'_> {
    /// `items` has each item, by its code in these rules.
    pub fn write<T: Copy + Default + Send + Sync>(
        &self,
        items: &[T],
        group: Option<u32>,
        chunks: &mut Vec<RuleColumns<T>>,
        control: &Control,
    ) -> Result<()> {
        if self.records.is_empty() {
            return Ok(());
        }
        let workers = Workers::for_work(4 * self.records.len(), control);
        workers.append(self.records.len(), chunks, RuleColumns::default, |range, columns| {
            let records = &self.records[range];
            let RuleColumns { antecedents, consequents, supports, measures, groups } = columns;
            control.charge(records.len() * RULE_BYTES)?;
            if let Some(group) = group {
                control.charge(4 * records.len())?;
                reserve(groups, records.len(), control)?;
                groups.resize(groups.len() + records.len(), group);
            }
            let (lefts, rights) = (&self.antecedents.sets, &self.consequents.sets);
            write_side(records, |record| sides(record).0, lefts, items, antecedents, control)?;
            write_side(records, |record| sides(record).1, rights, items, consequents, control)?;
            self.write_measures(records, supports, measures, control)
        })
    }

    fn write_measures(
        &self,
        records: &[Record],
        supports: &mut Vec<i64>,
        measures: &mut [Vec<f64>; 4],
        control: &Control,
    ) -> Result<()> {
        reserve(supports, records.len(), control)?;
        measures.iter_mut().try_for_each(|column| reserve(column, records.len(), control))?;
        let ([confidence, lift, leverage, conviction], mut batch) = (measures, Vec::new());
        let mut pace = control.pace();
        for records in records.chunks(BATCH) {
            pace.advance(8 * BATCH)?;
            batch.clear();
            batch.extend(records.iter().map(|record| Supports {
                rule: !record[1],
                antecedent: self.antecedents.supports[sides(record).0],
                consequent: self.consequents.supports[sides(record).1],
                total: self.total,
            }));
            supports.extend(batch.iter().map(|supports| supports.rule as i64));
            confidence.extend(records.iter().map(|record| f64::from_bits(!record[0])));
            lift.extend(batch.iter().map(|supports| supports.lift()));
            leverage.extend(batch.iter().map(|supports| supports.leverage()));
            conviction.extend(batch.iter().map(|supports| supports.conviction()));
        }
        Ok(())
    }
}

fn write_side<T: Copy>(
    records: &[Record],
    side: impl Fn(&Record) -> usize,
    sets: &Lists,
    items: &[T],
    ListColumn { offsets, values }: &mut ListColumn<T>,
    control: &Control,
) -> Result<()> {
    reserve(offsets, records.len(), control)?;
    let (mut end, mut pace) = (values.len(), control.pace());
    for records in records.chunks(BATCH) {
        pace.advance(2 * BATCH)?;
        offsets.extend(records.iter().map(|record| {
            end += sets.span(side(record)).len();
            end as i64
        }));
    }
    let more = end - values.len();
    control.charge(more * size_of::<T>())?;
    reserve(values, more, control)?;
    for record in records {
        let itemset = &sets[side(record)];
        pace.advance(itemset.len())?;
        values.extend(itemset.iter().map(|&code| items[code as usize]));
    }
    Ok(())
}
