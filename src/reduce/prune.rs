//! Drops rare attributes and short rows, in place.

use crate::model::lists::Lists;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

pub struct Pruner {
    pub rows: Lists,
    pub weights: Vec<u64>,
    /// What each attribute adds to a length.
    pub copies: Vec<u64>,
    /// Each attribute's number before any was dropped.
    pub origins: Vec<u32>,
}

const DROPPED: u32 = u32::MAX;

impl Pruner {
    /// Returns the supports of the attributes that are left.
    pub fn run(
        &mut self,
        min_support: u64,
        minlen: u64,
        multiset: bool,
        control: &Control,
    ) -> Result<Vec<u64>> {
        let mut supports = self.count(if multiset { 1 } else { minlen }, control)?;
        loop {
            let (mut numbers, mut kept) = (Vec::with_capacity(supports.len() + 1), 0);
            for attribute in 0..supports.len() {
                let is_frequent = supports[attribute] >= min_support;
                numbers.push(if is_frequent { kept as u32 } else { DROPPED });
                (self.copies[kept], self.origins[kept]) =
                    (self.copies[attribute], self.origins[attribute]);
                supports[kept] = supports[attribute];
                kept += usize::from(is_frequent);
            }
            numbers.push(DROPPED);
            self.copies.truncate(kept);
            self.origins.truncate(kept);
            supports.truncate(kept);
            self.renumber(&numbers, &mut supports, minlen, multiset, control)?;
            // The search drops the rest as it goes, so a pass that would gain little is not made.
            let rare = supports.iter().filter(|&&support| support < min_support).count();
            if rare * 8 <= kept {
                return Ok(supports);
            }
        }
    }

    /// The attributes' supports. Rows shorter than `shortest` lose their weight, and a repeat in a row
    /// becomes the number after the last attribute.
    fn count(&mut self, shortest: u64, control: &Control) -> Result<Vec<u64>> {
        let attributes = self.origins.len();
        let (mut tallies, mut pace) =
            (buffer::filled((0u64, usize::MAX), attributes, control)?, control.pace());
        let Lists { offsets, values } = &mut self.rows;
        for (row, (ends, weight)) in offsets.windows(2).zip(&mut self.weights).enumerate() {
            let items = &mut values[ends[0]..ends[1]];
            pace.advance(items.len())?;
            if (items.len() as u64) < shortest || *weight == 0 {
                *weight = 0;
                continue;
            }
            for attribute in items {
                let (support, last_row) = &mut tallies[*attribute as usize];
                if std::mem::replace(last_row, row) == row {
                    *attribute = attributes as u32;
                } else {
                    *support += *weight;
                }
            }
        }
        Ok(tallies.into_iter().map(|(support, _)| support).collect())
    }

    /// Gives attributes their new `numbers`, and drops the rows that are then too short.
    fn renumber(
        &mut self,
        numbers: &[u32],
        supports: &mut [u64],
        minlen: u64,
        multiset: bool,
        control: &Control,
    ) -> Result<()> {
        let (offsets, values) = (&mut self.rows.offsets[..], &mut self.rows.values[..]);
        let (mut kept_rows, mut filled, mut start, mut pace) = (0, 0, 0, control.pace());
        for row in 0..self.weights.len() {
            let (end, weight, first) = (offsets[row + 1], self.weights[row], filled);
            let span = std::mem::replace(&mut start, end)..end;
            pace.advance(span.len())?;
            if weight == 0 {
                continue;
            }
            for at in span {
                let attribute = numbers[values[at] as usize];
                values[filled] = attribute;
                filled += usize::from(attribute != DROPPED);
            }
            let kept = &values[first..filled];
            let copies = kept.iter().map(|&attribute| self.copies[attribute as usize]);
            if (if multiset { copies.sum() } else { kept.len() as u64 }) < minlen {
                kept.iter().for_each(|&attribute| supports[attribute as usize] -= weight);
                filled = first;
                continue;
            }
            (self.weights[kept_rows], offsets[kept_rows + 1]) = (weight, filled);
            kept_rows += 1;
        }
        self.rows.offsets.truncate(kept_rows + 1);
        self.rows.values.truncate(filled);
        self.weights.truncate(kept_rows);
        Ok(())
    }
}
