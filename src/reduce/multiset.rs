//! Multisets as sets: the prefix-tree paper labels k copies of an item e as e, 2e, ... ke.
//!
//! Labels between two quantities that occur are held by the same rows, so one attribute stands
//! for the whole run. If rows have 1, 2 or 100 of an item, its attributes are worth 1, 1 and 98.

use std::ops::Range;

use foldhash::HashSet;

use crate::model::lists::Lists;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

pub struct Quantities {
    /// Each attribute's item, ascending.
    pub items: Vec<u32>,
    /// How many more copies each attribute means than the one before it.
    pub copies: Vec<u64>,
    /// Each item's first attribute.
    firsts: Vec<u32>,
}

impl Quantities {
    pub fn one_each(items: usize) -> Self {
        let codes: Vec<u32> = (0..items as u32).collect();
        Self { firsts: codes.clone(), items: codes, copies: vec![1; items] }
    }

    /// Attributes for every quantity that occurs in `rows`.
    pub fn new(rows: &Lists, items: usize, control: &Control) -> Result<Self> {
        let mut seen = HashSet::default();
        for_each_quantity(rows, items, control, |row| {
            seen.extend(row.iter().copied());
            Ok(())
        })?;
        let mut quantities: Vec<(u32, u64)> = seen.into_iter().collect();
        quantities.sort_unstable();
        let mut attributes = Self { items: Vec::new(), copies: Vec::new(), firsts: vec![0; items] };
        for run in quantities.chunk_by(|a, b| a.0 == b.0) {
            attributes.firsts[run[0].0 as usize] = attributes.len() as u32;
            let mut previous = 0;
            for &(item, quantity) in run {
                attributes.items.push(item);
                attributes.copies.push(quantity - std::mem::replace(&mut previous, quantity));
            }
        }
        Ok(attributes)
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// The attributes that mean `quantity` copies of `item`, or fewer.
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
        let mut rewritten = Lists::with_capacity(rows.len(), 0, control)?;
        for_each_quantity(rows, self.firsts.len(), control, |row| {
            for &(item, quantity) in row {
                let attributes = self.of(item, quantity);
                buffer::reserve(&mut rewritten.values, attributes.len(), control)?;
                rewritten.values.extend(attributes);
            }
            rewritten.end_list();
            Ok(())
        })?;
        Ok(rewritten)
    }
}

/// Calls `visit` with each row's distinct items and their quantities.
fn for_each_quantity(
    rows: &Lists,
    items: usize,
    control: &Control,
    mut visit: impl FnMut(&[(u32, u64)]) -> Result<()>,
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
        visit(&distinct)?;
    }
    Ok(())
}
