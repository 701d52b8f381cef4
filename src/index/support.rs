//! The support of any itemset, in weighted rows.

use super::containment::{self, Index};
use crate::model::lists::Lists;
use crate::reduce::table::Table;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// Each row counts once by its bit, and only heavier ones are then listed.
pub struct Counter {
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
            let mut positions = buffer::collected(0..rows.len() as u32, control)?;
            positions.retain(|&row| weight(row as usize) > least);
            positions.shrink_to_fit();
            if positions.len() == rows.len() {
                return Ok((Index::new(rows, items, control)?, positions));
            }
            Ok((Index::new(&rows.select(&positions, control)?, items, control)?, positions))
        };
        let ((once, positions), (heavy, heavy_rows)) = (heavier_than(0)?, heavier_than(1)?);
        let surplus = heavy_rows.iter().map(|&row| weight(row as usize) - 1).collect();
        Ok(Self { once, positions, heavy, surplus })
    }

    pub fn of_table(table: &Table, control: &Control) -> Result<Self> {
        Self::new(table.rows(), table.supports.len(), |row| table.weights()[row], control)
    }

    pub fn cursor<'a>(&'a self, control: &'a Control) -> Cursor<'a> {
        let (once, heavy) = (self.once.cursor(control), self.heavy.cursor(control));
        Cursor { counter: self, once, heavy, found: Vec::new() }
    }
}

pub struct Cursor<'a> {
    counter: &'a Counter,
    once: containment::Cursor<'a>,
    heavy: containment::Cursor<'a>,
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
