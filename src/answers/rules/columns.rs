//! Rules as the buffers of Arrow arrays.

use super::Supports;
use super::collector::{RULE_BYTES, Record, Rules, sides};
use crate::answers::family::reserve;
use crate::control::{Control, Result};
use crate::lists::Lists;
use crate::sink::ListColumn;
use crate::threads::Crew;

/// Some rows of a result. Items have the type `T` that the caller stores them as.
#[derive(Default)]
pub struct RuleColumns<T> {
    pub antecedents: ListColumn<T>,
    pub consequents: ListColumn<T>,
    pub supports: Vec<i64>,
    /// Confidence, lift, leverage and conviction.
    pub measures: [Vec<f64>; 4],
    /// Each group, and how many rows in a row belong to it.
    pub groups: Vec<(u32, usize)>,
}

/// How many rules are written at a time, column by column.
const BATCH: usize = 1024;

impl Rules<'_> {
    /// `items` has each item, by its code in these rules.
    pub fn write<T: Copy + Default + Send + Sync>(
        &self,
        items: &[T],
        group: u32,
        chunks: &mut Vec<RuleColumns<T>>,
        control: &Control,
    ) -> Result<()> {
        if self.records.is_empty() {
            return Ok(());
        }
        let crew = Crew::for_work(4 * self.records.len(), control);
        crew.append(self.records.len(), chunks, control, |range, columns| {
            let records = &self.records[range];
            columns.groups.push((group, records.len()));
            let RuleColumns { antecedents, consequents, supports, measures, .. } = columns;
            control.charge(records.len() * RULE_BYTES)?;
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
