//! Multisets as sets: k copies of an item e are the labels e, 2e, ... ke.
//!
//! Labels between two quantities that occur are held by the same rows, so one label stands for
//! the whole run. An item costs as many labels as it has distinct quantities.

use std::ops::Range;

use foldhash::HashSet;

use crate::control::{Control, Result};
use crate::lists::Lists;

pub struct Labels {
    /// Each label's item, ascending.
    pub items: Vec<u32>,
    /// How many more copies each label means than the one before it.
    pub copies: Vec<u64>,
    /// Each item's first label.
    firsts: Vec<u32>,
}

impl Labels {
    pub fn one_each(items: usize) -> Self {
        let codes: Vec<u32> = (0..items as u32).collect();
        Self { firsts: codes.clone(), items: codes, copies: vec![1; items] }
    }

    /// Labels for every quantity that occurs in `rows`.
    pub fn new(rows: &Lists, items: usize, control: &Control) -> Result<Self> {
        let mut seen = HashSet::default();
        for_each_quantity(rows, items, control, |row| seen.extend(row.iter().copied()))?;
        let mut quantities: Vec<(u32, u64)> = seen.into_iter().collect();
        quantities.sort_unstable();
        let mut labels = Self { items: Vec::new(), copies: Vec::new(), firsts: vec![0; items] };
        for run in quantities.chunk_by(|a, b| a.0 == b.0) {
            labels.firsts[run[0].0 as usize] = labels.len() as u32;
            let mut previous = 0;
            for &(item, quantity) in run {
                labels.items.push(item);
                labels.copies.push(quantity - std::mem::replace(&mut previous, quantity));
            }
        }
        Ok(labels)
    }

    #[allow(clippy::len_without_is_empty, reason = "nothing asks")]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// The labels that mean `quantity` copies of `item`, or fewer.
    pub fn of(&self, item: u32, quantity: u64) -> Range<u32> {
        let first = self.firsts[item as usize];
        let (mut end, mut left) = (first, quantity);
        while self.items.get(end as usize) == Some(&item) && left >= self.copies[end as usize] {
            left -= self.copies[end as usize];
            end += 1;
        }
        first..end
    }

    pub fn apply(&self, rows: &Lists, control: &Control) -> Result<Lists> {
        let mut labelled = Lists::with_capacity(rows.len(), 0);
        for_each_quantity(rows, self.firsts.len(), control, |row| {
            labelled.push(row.iter().flat_map(|&(item, quantity)| self.of(item, quantity)));
        })?;
        Ok(labelled)
    }
}

/// Calls `visit` with each row's distinct items and their quantities.
pub fn for_each_quantity(
    rows: &Lists,
    items: usize,
    control: &Control,
    mut visit: impl FnMut(&[(u32, u64)]),
) -> Result<()> {
    let (mut counts, mut distinct, mut pace) = (vec![0; items], Vec::new(), control.pace());
    for row in rows.iter() {
        pace.advance(4 * row.len())?;
        distinct.clear();
        for run in row.chunk_by(|a, b| a == b) {
            if counts[run[0] as usize] == 0 {
                distinct.push((run[0], 0));
            }
            counts[run[0] as usize] += run.len() as u64;
        }
        for (item, quantity) in &mut distinct {
            *quantity = std::mem::take(&mut counts[*item as usize]);
        }
        visit(&distinct);
    }
    Ok(())
}
