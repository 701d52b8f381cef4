//! Rows that are coded as they are read, so that a large input is never held twice.

use std::ops::Range;

use super::lists::Lists;
use crate::runtime::buffer;
use crate::runtime::control::Control;
use crate::runtime::error::Result;
use crate::runtime::threads::Workers;

/// The code of a value that is no item: a null, say, or one that is ignored.
pub const NO_ITEM: u32 = u32::MAX;
/// About how many values are read at a time: few enough to stay in the second-level cache.
pub(crate) const BLOCK_VALUES: usize = 1 << 15;

/// Any thread can read any rows, any number of times.
pub trait RowSource: Send + Sync {
    fn rows(&self) -> usize;

    /// How many values come before `row`, which may be the one after the last.
    fn start(&self, row: usize) -> usize;

    /// Writes, for each of `rows`, the `start` of the next row to `ends`, and its values' codes to
    /// `codes`. Both are exactly long enough.
    fn read(&self, rows: Range<usize>, ends: &mut [usize], codes: &mut [u32]);

    /// Whether any code may be [`NO_ITEM`].
    fn has_gaps(&self) -> bool;
}

impl dyn RowSource + '_ {
    pub(crate) fn values(&self) -> usize {
        self.start(self.rows())
    }

    /// Cuts `rows` into ranges of about `values` values, where each row counts as one more.
    pub(crate) fn cut(&self, rows: Range<usize>, values: usize) -> Vec<Range<usize>> {
        let (mut ranges, mut first) = (Vec::new(), rows.start);
        while first < rows.end {
            let (mut low, mut high) = (first + 1, rows.end.min(first + values));
            let limit = self.start(first) + first + values;
            while low < high {
                let middle = low.midpoint(high);
                if self.start(middle) + middle < limit { low = middle + 1 } else { high = middle }
            }
            ranges.push(std::mem::replace(&mut first, low)..low);
        }
        ranges
    }

    /// All the rows, without the values that are no items.
    pub fn load(&self, control: &Control) -> Result<Lists> {
        let mut offsets = buffer::zeroed(self.rows() + 1, control)?;
        let mut values = buffer::zeroed(self.values(), control)?;
        let (mut ends, mut codes) = (&mut offsets[1..], &mut values[..]);
        let blocks = self.cut(0..self.rows(), 32 * BLOCK_VALUES).into_iter().map(move |rows| {
            let count = self.start(rows.end) - self.start(rows.start);
            let own = ends.split_off_mut(..rows.len()).zip(codes.split_off_mut(..count));
            (rows, own.expect("the blocks make up the rows"))
        });
        Workers::for_work(self.values() / 2, control).map(blocks, |(rows, (ends, codes))| {
            self.read(rows, ends, codes);
            Ok(())
        })?;
        let mut rows = Lists { offsets, values };
        if self.has_gaps() {
            rows.retain(|code| code != NO_ITEM, control)?;
        }
        Ok(rows)
    }
}

impl RowSource for Lists {
    fn rows(&self) -> usize {
        self.len()
    }

    fn start(&self, row: usize) -> usize {
        self.offsets[row]
    }

    fn read(&self, rows: Range<usize>, ends: &mut [usize], codes: &mut [u32]) {
        codes.copy_from_slice(&self.values[self.offsets[rows.start]..self.offsets[rows.end]]);
        ends.copy_from_slice(&self.offsets[1..][rows]);
    }

    fn has_gaps(&self) -> bool {
        false
    }
}
