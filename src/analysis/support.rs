//! The support of given itemsets.

use crate::index::support::Counter;
use crate::mine::job::Job;
use crate::model::column::{Answer, Column, ColumnType, Field, ListColumn};
use crate::model::lists::Lists;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;

/// Which itemsets to count in which group.
pub struct SupportQuery {
    /// Distinct codes of the data, in any order.
    pub itemsets: Lists,
    /// Lists of positions in `itemsets`, and for each group the number of its list.
    pub lists: Lists,
    pub list_of_group: Vec<u32>,
    /// What the caller will spend on each answer, and on each row id.
    pub answer_bytes: usize,
    pub row_bytes: usize,
}

/// Some answers.
#[derive(Default)]
struct Counts {
    positions: Vec<u32>,
    groups: Vec<u32>,
    supports: Vec<i64>,
    rows: ListColumn<u32>,
}

impl SupportQuery {
    /// Group by group: the position of each itemset, the group, the support and any rows.
    /// The rows of `job` must not repeat a code.
    pub fn run<T>(&self, job: &Job, control: &Control) -> Result<Answer<T>> {
        let asked = self.list_of_group.iter().map(|&list| self.lists.span(list as usize).len());
        let bytes = asked.fold(0, usize::saturating_add).saturating_mul(self.answer_bytes);
        control.charge(bytes.min(usize::MAX / 2))?;
        let batches = job.in_batches(0..job.group_count(), control, |numbers| {
            let (mut parts, mut scratch) = (vec![Counts::default()], Vec::new());
            for number in numbers {
                control.check()?;
                self.in_group(job, number, &mut scratch, &mut parts, control)?;
            }
            Ok(parts)
        })?;
        let chunk = |Counts { positions, groups, supports, rows }| {
            let mut columns =
                vec![Column::UInt32(positions), Column::UInt32(groups), Column::Int64(supports)];
            columns.extend(job.row_ids.then_some(Column::Rows(rows)));
            columns
        };
        let mut fields =
            vec![Field::new("position", ColumnType::UInt32), Field::GROUP, Field::SUPPORT];
        fields.extend(job.row_ids.then_some(Field::ROWS));
        let parts = batches.into_iter().flatten().filter(|part| !part.supports.is_empty());
        Ok(Answer { fields, chunks: parts.map(chunk).collect() })
    }

    fn in_group(
        &self,
        job: &Job,
        number: usize,
        scratch: &mut Vec<u32>,
        parts: &mut Vec<Counts>,
        control: &Control,
    ) -> Result<()> {
        let asked = &self.lists[self.list_of_group[number] as usize];
        if asked.is_empty() {
            return Ok(());
        }
        let members = job.groups.as_ref().map(|groups| &groups[number]);
        let subset =
            members.map(|members| job.data.subset(members, scratch, control)).transpose()?;
        let data = subset.as_ref().map_or(&job.data, |subset| &subset.data);
        // One more code stands for the items that the group lacks.
        let counter = Counter::new(&data.rows, data.items + 1, |row| data.weight(row), control)?;
        let count = |asked: &[u32], counts: &mut Counts| {
            let (mut cursor, mut own) = (counter.cursor(control), Vec::new());
            for &position in asked {
                let mut itemset = &self.itemsets[position as usize];
                if let Some(subset) = &subset {
                    own.clear();
                    own.extend(itemset.iter().map(|&code| subset.own_code(code)));
                    itemset = &own;
                }
                if !job.row_ids {
                    counts.supports.push(cursor.support(itemset)? as i64);
                    continue;
                }
                let (rows, values) = (cursor.rows(itemset)?, &mut counts.rows.values);
                control.charge(rows.len() * self.row_bytes)?;
                buffer::reserve_addresses(values, rows.len(), control)?;
                values.extend(rows.iter().map(|&row| members.map_or(row, |all| all[row as usize])));
                counts.rows.end_list();
                counts
                    .supports
                    .push(rows.iter().map(|&row| data.weight(row as usize) as i64).sum());
            }
            counts.positions.extend_from_slice(asked);
            counts.groups.resize(counts.positions.len(), number as u32);
            Ok(())
        };
        let workers =
            Workers::for_work(asked.len().saturating_mul(8 + data.rows.len() / 1024), control);
        workers.append(asked.len(), parts, Counts::default, |range, counts| {
            count(&asked[range], counts)
        })
    }
}
