//! Many lists of small integers in two flat arrays: rows of items, or items' rows.

use std::ops::{Index, Range};

use crate::runtime::buffer;
use crate::runtime::control::{Control, Pace};
use crate::runtime::error::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lists {
    /// List `i` is `values[offsets[i]..offsets[i + 1]]`.
    pub offsets: Vec<usize>,
    pub values: Vec<u32>,
}

impl Default for Lists {
    fn default() -> Self {
        Self { offsets: vec![0], values: Vec::new() }
    }
}

impl Lists {
    pub fn with_capacity(lists: usize, values: usize, control: &Control) -> Result<Self> {
        let mut offsets = buffer::with_capacity(lists + 1, control)?;
        offsets.push(0);
        Ok(Self { offsets, values: buffer::with_capacity(values, control)? })
    }

    pub(crate) fn copied(&self, control: &Control) -> Result<Self> {
        let offsets = buffer::collected(self.offsets.iter().copied(), control)?;
        Ok(Self { offsets, values: buffer::collected(self.values.iter().copied(), control)? })
    }

    /// The lists at these positions.
    pub(crate) fn select(&self, positions: &[u32], control: &Control) -> Result<Self> {
        let values = positions.iter().map(|&at| self.span(at as usize).len()).sum();
        let mut selected = Self::with_capacity(positions.len(), values, control)?;
        let mut pace = control.pace();
        for &at in positions {
            pace.advance(self.span(at as usize).len())?;
            selected.push(self[at as usize].iter().copied());
        }
        Ok(selected)
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Makes one list of the values pushed since the last list ended.
    pub fn end_list(&mut self) {
        self.offsets.push(self.values.len());
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = u32>) {
        self.values.extend(list);
        self.end_list();
    }

    #[inline]
    pub fn span(&self, list: usize) -> Range<usize> {
        self.offsets[list]..self.offsets[list + 1]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
        self.offsets.windows(2).map(|ends| &self.values[ends[0]..ends[1]])
    }

    /// Keeps the values that pass; every list stays.
    pub fn retain(&mut self, passes: impl Fn(u32) -> bool, control: &Control) -> Result<()> {
        self.retain_by_list(|_, value| passes(value), control)
    }

    /// The same, where `passes` also gets the position of the value's list.
    #[inline]
    pub(crate) fn retain_by_list(
        &mut self,
        mut passes: impl FnMut(usize, u32) -> bool,
        control: &Control,
    ) -> Result<()> {
        let (mut start, mut kept, mut pace) = (0, 0, control.pace());
        for (list, end) in self.offsets[1..].iter_mut().enumerate() {
            pace.advance(*end - start)?;
            for at in start..*end {
                self.values[kept] = self.values[at];
                kept += usize::from(passes(list, self.values[at]));
            }
            (start, *end) = (*end, kept);
        }
        self.values.truncate(kept);
        Ok(())
    }

    /// Keeps the first of equal values in each list. All are below `width`.
    pub(crate) fn drop_repeats(&mut self, width: usize, control: &Control) -> Result<()> {
        let mut last_lists = buffer::filled(usize::MAX, width, control)?;
        let is_new =
            |list, value: u32| std::mem::replace(&mut last_lists[value as usize], list) != list;
        self.retain_by_list(is_new, control)
    }

    /// For each value below `width`, the lists that hold it, ascending.
    pub fn transposed(&self, width: usize, control: &Control) -> Result<Lists> {
        let mut transposed = Lists::default();
        self.transpose_into(width, &mut transposed, &mut control.pace())?;
        Ok(transposed)
    }

    pub fn transpose_into(&self, width: usize, into: &mut Lists, pace: &mut Pace) -> Result<()> {
        into.offsets.clear();
        buffer::resize(&mut into.offsets, width + 2, pace.control)?;
        // Counts go two places on, so that after the sums each list's start is one place on, and
        // filling the list moves that to its end.
        let offsets = &mut into.offsets[..];
        for values in self.values.chunks(1 << 16) {
            pace.advance(values.len())?;
            values.iter().for_each(|&value| offsets[value as usize + 2] += 1);
        }
        for value in 2..offsets.len() {
            offsets[value] += offsets[value - 1];
        }
        buffer::resize(&mut into.values, self.values.len(), pace.control)?;
        let values = &mut into.values[..];
        for (position, list) in self.iter().enumerate() {
            pace.advance(list.len())?;
            for &value in list {
                let next = &mut offsets[value as usize + 1];
                values[*next] = position as u32;
                *next += 1;
            }
        }
        into.offsets.pop();
        Ok(())
    }
}

impl Index<usize> for Lists {
    type Output = [u32];

    #[inline(always)]
    fn index(&self, list: usize) -> &[u32] {
        &self.values[self.span(list)]
    }
}

impl<List: IntoIterator<Item = u32>> FromIterator<List> for Lists {
    fn from_iter<I: IntoIterator<Item = List>>(lists: I) -> Self {
        let mut all = Self::default();
        lists.into_iter().for_each(|list| all.push(list));
        all
    }
}
