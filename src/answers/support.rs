//! The support of given itemsets.

use super::family::reserve;
use crate::control::{Control, Result};
use crate::index::{self, Index};
use crate::job::Job;
use crate::lists::Lists;
use crate::sink::ListColumn;
use crate::table::Dataset;
use crate::threads::Crew;

/// Counts weighted rows. Each row counts once by its bit, and only heavier ones are then listed.
pub(super) struct Counter {
    once: Index,
    /// Where each row of `once` is among those given.
    positions: Vec<u32>,
    heavy: Index,
    surplus: Vec<u64>,
}

impl Counter {
    /// Each row has distinct codes below `items`.
    pub fn new(
        rows: &Lists,
        items: usize,
        weight: impl Fn(usize) -> u64,
        control: &Control,
    ) -> Result<Self> {
        let heavier_than = |least| -> Result<(Index, Vec<u32>)> {
            let positions: Vec<u32> =
                (0..rows.len() as u32).filter(|&row| weight(row as usize) > least).collect();
            if positions.len() == rows.len() {
                return Ok((Index::new(rows, items, control)?, positions));
            }
            let some = positions.iter().map(|&row| rows[row as usize].iter().copied()).collect();
            Ok((Index::new(&some, items, control)?, positions))
        };
        let ((once, positions), (heavy, heavy_rows)) = (heavier_than(0)?, heavier_than(1)?);
        let surplus = heavy_rows.iter().map(|&row| weight(row as usize) - 1).collect();
        Ok(Self { once, positions, heavy, surplus })
    }

    pub fn cursor<'a>(&'a self, control: &'a Control) -> Cursor<'a> {
        let (once, heavy) = (self.once.cursor(control), self.heavy.cursor(control));
        Cursor { counter: self, once, heavy, found: Vec::new() }
    }
}

pub(super) struct Cursor<'a> {
    counter: &'a Counter,
    once: index::Cursor<'a>,
    heavy: index::Cursor<'a>,
    found: Vec<u32>,
}

impl Cursor<'_> {
    pub fn support(&mut self, itemset: &[u32]) -> Result<u64> {
        let Counter { once, heavy, surplus, .. } = self.counter;
        self.found.clear();
        self.heavy.positions(itemset, heavy.all(), &mut self.found)?;
        let surplus: u64 = self.found.iter().map(|&row| surplus[row as usize]).sum();
        Ok(self.once.count(itemset, once.all())? + surplus)
    }

    /// The positions of the rows that hold `itemset` and have any weight, ascending.
    pub fn rows(&mut self, itemset: &[u32]) -> Result<&[u32]> {
        let Counter { once, positions, .. } = self.counter;
        self.found.clear();
        self.once.positions(itemset, once.all(), &mut self.found)?;
        self.found.iter_mut().for_each(|row| *row = positions[*row as usize]);
        Ok(&self.found)
    }
}

/// Which itemsets to count in which group.
pub struct Questions {
    /// Distinct codes of the data, in any order.
    pub itemsets: Lists,
    /// Lists of positions in `itemsets`, and for each group the number of its list.
    pub lists: Lists,
    pub list_of_group: Vec<u32>,
    /// What the caller will spend on each answer, and on each row id.
    pub answer_bytes: usize,
    pub row_bytes: usize,
}

/// Some answers, group by group.
#[derive(Default)]
pub struct Counts {
    pub itemsets: Vec<u32>,
    pub groups: Vec<u32>,
    pub supports: Vec<i64>,
    pub rows: ListColumn<u32>,
}

impl Questions {
    /// The rows of `job` must not repeat a code.
    pub fn answer(&self, job: &Job, control: &Control) -> Result<Vec<Counts>> {
        let asked = self.list_of_group.iter().map(|&list| self.lists.span(list as usize).len());
        let bytes = asked.fold(0, usize::saturating_add).saturating_mul(self.answer_bytes);
        control.charge(bytes.min(usize::MAX / 2))?;
        let batches = job.in_batches(0..job.group_count(), control, |numbers| {
            let (mut chunks, mut scratch) = (vec![Counts::default()], Vec::new());
            for number in numbers {
                control.check()?;
                self.in_group(job, number, &mut scratch, &mut chunks, control)?;
            }
            Ok(chunks)
        })?;
        Ok(batches.into_iter().flatten().filter(|chunk| !chunk.supports.is_empty()).collect())
    }

    fn in_group(
        &self,
        job: &Job,
        number: usize,
        scratch: &mut Vec<u32>,
        chunks: &mut Vec<Counts>,
        control: &Control,
    ) -> Result<()> {
        let asked = &self.lists[self.list_of_group[number] as usize];
        if asked.is_empty() {
            return Ok(());
        }
        let members = job.groups.as_ref().map(|groups| &groups[number]);
        let subset = members.map(|members| job.data.subset(members, scratch));
        let data: &Dataset = subset.as_ref().map_or(&job.data, |(data, _)| data);
        // An item that the group lacks gets a code that no row has.
        let counter = Counter::new(&data.rows, data.items + 1, |row| data.weight(row), control)?;
        let count = |asked: &[u32], counts: &mut Counts| {
            let (mut cursor, mut renumbered) = (counter.cursor(control), Vec::new());
            for &position in asked {
                let mut itemset = &self.itemsets[position as usize];
                if let Some((_, codes)) = &subset {
                    let renumber = |code| codes.binary_search(code).unwrap_or(codes.len()) as u32;
                    renumbered.clear();
                    renumbered.extend(itemset.iter().map(renumber));
                    itemset = &renumbered;
                }
                if !job.row_ids {
                    counts.supports.push(cursor.support(itemset)? as i64);
                    continue;
                }
                let (rows, ListColumn { offsets, values }) =
                    (cursor.rows(itemset)?, &mut counts.rows);
                control.charge(rows.len() * self.row_bytes)?;
                reserve(values, rows.len(), control)?;
                values.extend(rows.iter().map(|&row| members.map_or(row, |all| all[row as usize])));
                offsets.push(values.len() as i64);
                counts
                    .supports
                    .push(rows.iter().map(|&row| data.weight(row as usize) as i64).sum());
            }
            counts.itemsets.extend_from_slice(asked);
            counts.groups.resize(counts.itemsets.len(), number as u32);
            Ok(())
        };
        let crew = Crew::for_work(asked.len().saturating_mul(8 + data.rows.len() / 1024), control);
        crew.append(asked.len(), chunks, control, |range, counts| count(&asked[range], counts))
    }
}
