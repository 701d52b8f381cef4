//! The support of any itemset, in weighted rows or from the closed itemsets.

use super::containment::{self, Index};
use crate::model::itemsets::Itemsets;
use crate::model::lists::Lists;
use crate::reduce::table::Table;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::sort::sort;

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

/// A frequent itemset's support is the greatest of any closed itemset that holds it.
pub struct ClosedSupports {
    /// The most frequent first.
    index: Index,
    supports: Vec<u64>,
}

impl ClosedSupports {
    /// `closed` has at least the frequent closed itemsets, in codes below `items`.
    pub fn new(closed: &Itemsets, items: usize, control: &Control) -> Result<Self> {
        let ranks = (0..closed.len() as u32).map(|at| (!closed.supports[at as usize], at));
        let mut ranks = buffer::collected(ranks, control)?;
        sort(&mut ranks, control)?;
        let order = buffer::collected(ranks.into_iter().map(|(_, at)| at), control)?;
        let Itemsets { sets, supports } = closed.select(&order, control)?;
        Ok(Self { index: Index::new(&sets, items, control)?, supports })
    }

    /// What gives one thread the supports of itemsets; zero for those that are not frequent.
    pub fn cursor<'a>(&'a self, control: &'a Control) -> impl FnMut(&[u32]) -> Result<u64> {
        let (mut cursor, mut holders) = (self.index.cursor(control), Vec::new());
        move |itemset| {
            holders.clear();
            // Only the first holder matters, so they are sought in ranges that grow.
            let (mut start, mut end) = (0, 1 << 12);
            while holders.is_empty() && (start as usize) < self.supports.len() {
                cursor.positions(itemset, start..end, &mut holders)?;
                (start, end) = (end, end.saturating_mul(4));
            }
            Ok(holders.first().map_or(0, |&at| self.supports[at as usize]))
        }
    }
}
