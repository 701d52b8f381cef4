//! Finds the rows that hold each itemset of a result. Doing so afterwards lets the search merge
//! and drop rows freely.

use crate::control::{Control, Result};
use crate::index::{self, Index};
use crate::lists::Lists;
use crate::multiset::Labels;
use crate::table::{Dataset, Table};

pub struct RowFinder {
    index: Index,
    /// Where each indexed row is in the whole data.
    positions: Vec<u32>,
    labels: Option<Labels>,
}

impl RowFinder {
    /// `table` must come from `data`; `position` gives each row's place in the whole data.
    pub fn new(
        data: &Dataset,
        table: &Table,
        position: impl Fn(usize) -> u32,
        control: &Control,
    ) -> Result<Self> {
        let (items, mut pace) = (table.codes.len(), control.pace());
        let mut numbers = vec![None; data.items];
        (0..).zip(&table.codes).for_each(|(number, &code)| numbers[code as usize] = Some(number));
        let (mut rows, mut positions, mut last_rows) =
            (Lists::default(), Vec::new(), vec![usize::MAX; items]);
        for (at, row) in data.rows.iter().enumerate().filter(|(at, _)| data.weight(*at) > 0) {
            pace.advance(row.len())?;
            let before = rows.values.len();
            let known = row.iter().filter_map(|&code| numbers[code as usize]);
            let is_new = |&item: &u32| {
                table.multiset || std::mem::replace(&mut last_rows[item as usize], at) != at
            };
            rows.values.extend(known.filter(is_new));
            if ((rows.values.len() - before) as u64) < table.length.min {
                rows.values.truncate(before);
            } else {
                rows.end_list();
                positions.push(position(at));
            }
        }
        let labels = table.multiset.then(|| Labels::new(&rows, items, control)).transpose()?;
        let index = match &labels {
            Some(labels) => Index::new(&labels.apply(&rows, control)?, labels.len(), control)?,
            None => Index::new(&rows, items, control)?,
        };
        Ok(Self { index, positions, labels })
    }

    pub fn rows(&self) -> usize {
        self.positions.len()
    }

    pub fn cursor<'a>(&'a self, control: &'a Control) -> Cursor<'a> {
        Cursor { finder: self, cursor: self.index.cursor(control), labels: Vec::new() }
    }
}

pub struct Cursor<'a> {
    finder: &'a RowFinder,
    cursor: index::Cursor<'a>,
    labels: Vec<u32>,
}

impl Cursor<'_> {
    /// Appends the positions of the rows that hold an itemset of the table, ascending.
    pub fn append(&mut self, itemset: &[u32], rows: &mut Vec<u32>) -> Result<()> {
        let RowFinder { index, positions, labels } = self.finder;
        let mut wanted = itemset;
        if let Some(labels) = labels {
            self.labels.clear();
            for copies in itemset.chunk_by(|a, b| a == b) {
                self.labels.extend(labels.of(copies[0], copies.len() as u64));
            }
            wanted = &self.labels;
        }
        let before = rows.len();
        self.cursor.positions(wanted, index.all(), rows)?;
        rows[before..].iter_mut().for_each(|row| *row = positions[*row as usize]);
        Ok(())
    }
}
