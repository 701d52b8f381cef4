//! Finds the rows that hold each itemset of a result. Doing so afterwards lets the search merge
//! and drop rows freely.

use super::containment::{self, Index};
use crate::model::dataset::Dataset;
use crate::model::lists::Lists;
use crate::reduce::multiset::Quantities;
use crate::reduce::table::Table;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

pub struct RowFinder {
    index: Index,
    /// Where each indexed row is in the whole data.
    positions: Vec<u32>,
    quantities: Option<Quantities>,
}

impl RowFinder {
    /// `table` must come from `data`; `position` gives each row's place in the whole data.
    pub fn new(
        data: Dataset,
        table: &Table,
        position: impl Fn(usize) -> u32,
        control: &Control,
    ) -> Result<Self> {
        const DROPPED: u32 = u32::MAX;
        let (items, mut pace) = (table.codes.len(), control.pace());
        let mut numbers = buffer::filled(DROPPED, data.items, control)?;
        (0..).zip(&table.codes).for_each(|(number, &code)| numbers[code as usize] = number);
        let mut rows = Lists::with_capacity(data.rows.len(), 0, control)?;
        let (mut positions, mut last_rows) =
            (buffer::with_capacity(data.rows.len(), control)?, vec![usize::MAX; items]);
        for (at, row) in data.rows.iter().enumerate().filter(|(at, _)| data.weight(*at) > 0) {
            pace.advance(row.len())?;
            let before = rows.values.len();
            let known =
                row.iter().map(|&code| numbers[code as usize]).filter(|&item| item != DROPPED);
            let is_new = |&item: &u32| {
                table.multiset || std::mem::replace(&mut last_rows[item as usize], at) != at
            };
            buffer::reserve(&mut rows.values, row.len(), control)?;
            rows.values.extend(known.filter(is_new));
            if ((rows.values.len() - before) as u64) < table.length.min {
                rows.values.truncate(before);
            } else {
                rows.end_list();
                positions.push(position(at));
            }
        }
        drop(data);
        let quantities =
            table.multiset.then(|| Quantities::new(&rows, items, control)).transpose()?;
        let index = match &quantities {
            Some(quantities) => {
                Index::new(&quantities.apply(&rows, control)?, quantities.len(), control)?
            }
            None => Index::new(&rows, items, control)?,
        };
        Ok(Self { index, positions, quantities })
    }

    pub fn rows(&self) -> usize {
        self.positions.len()
    }

    pub fn cursor<'a>(&'a self, control: &'a Control) -> Cursor<'a> {
        Cursor { finder: self, cursor: self.index.cursor(control), attributes: Vec::new() }
    }
}

pub struct Cursor<'a> {
    finder: &'a RowFinder,
    cursor: containment::Cursor<'a>,
    attributes: Vec<u32>,
}

impl Cursor<'_> {
    /// Appends the positions of the rows that hold an itemset of the table, ascending.
    pub fn append(&mut self, itemset: &[u32], rows: &mut Vec<u32>) -> Result<()> {
        let RowFinder { index, positions, quantities } = self.finder;
        let mut wanted = itemset;
        if let Some(quantities) = quantities {
            self.attributes.clear();
            for copies in itemset.chunk_by(|a, b| a == b) {
                self.attributes.extend(quantities.of(copies[0], copies.len() as u64));
            }
            wanted = &self.attributes;
        }
        let before = rows.len();
        self.cursor.positions(wanted, index.all(), rows)?;
        rows[before..].iter_mut().for_each(|row| *row = positions[*row as usize]);
        Ok(())
    }
}
