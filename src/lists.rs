//! Many lists of small integers in two flat arrays: rows of items, or items' rows.

use std::ops::{Index, Range};

use crate::control::{Control, Pace, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lists {
    /// List `i` is `values[offsets[i]..offsets[i + 1]]`.
    pub offsets: Vec<usize>,
    pub values: Vec<u32>,
}

impl Default for Lists {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl Lists {
    pub fn with_capacity(lists: usize, values: usize) -> Self {
        let mut offsets = Vec::with_capacity(lists + 1);
        offsets.push(0);
        Self { offsets, values: Vec::with_capacity(values) }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn clear(&mut self) {
        self.offsets.truncate(1);
        self.values.clear();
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
        let (mut start, mut kept, mut pace) = (0, 0, control.pace());
        for end in &mut self.offsets[1..] {
            pace.advance(*end - start)?;
            for at in start..*end {
                self.values[kept] = self.values[at];
                kept += usize::from(passes(self.values[at]));
            }
            (start, *end) = (*end, kept);
        }
        self.values.truncate(kept);
        Ok(())
    }

    /// For each value below `width`, the lists that hold it, ascending.
    pub fn transposed(&self, width: usize, control: &Control) -> Result<Lists> {
        let mut transposed = Lists::default();
        self.transpose_into(width, &mut transposed, &mut control.pace())?;
        Ok(transposed)
    }

    pub fn transpose_into(&self, width: usize, into: &mut Lists, pace: &mut Pace) -> Result<()> {
        into.offsets.clear();
        into.offsets.resize(width + 2, 0);
        let offsets = &mut into.offsets[..];
        for values in self.values.chunks(1 << 16) {
            pace.advance(values.len())?;
            values.iter().for_each(|&value| offsets[value as usize + 2] += 1);
        }
        for value in 2..offsets.len() {
            offsets[value] += offsets[value - 1];
        }
        crate::buffer::make_room(&mut into.values, self.values.len());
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
