//! A list column as the core reads it: coded a block at a time, straight from its chunks.

use std::ops::Range;

use itemsets_core::{NO_ITEM, RowSource};

use super::layout::Layout;

/// One way to turn values into codes.
pub trait Coder: Send + Sync {
    /// Writes the codes of the values at `positions`. A null may get any.
    fn read(&self, layout: &Layout, positions: Range<usize>, codes: &mut [u32]);
}

pub struct Rows {
    layout: Layout,
    coder: Box<dyn Coder>,
    /// What each of the coder's codes becomes, unless they all stay.
    recoded: Option<Vec<u32>>,
    has_gaps: bool,
}

impl Rows {
    /// `has_gaps` tells whether `coder` gives [`NO_ITEM`] to anything but nulls.
    pub fn new(layout: Layout, coder: Box<dyn Coder>, has_gaps: bool) -> Self {
        let has_gaps = has_gaps || layout.chunks.iter().any(|chunk| chunk.validity.is_some());
        Self { layout, coder, recoded: None, has_gaps }
    }
}

/// A code past the end of `recoded` is no item.
#[inline(always)]
pub fn recoded(code: u32, recoded: &[u32]) -> u32 {
    recoded.get(code as usize).copied().unwrap_or(NO_ITEM)
}

impl RowSource for Rows {
    fn rows(&self) -> usize {
        self.layout.rows
    }

    fn start(&self, row: usize) -> usize {
        self.layout.start(row)
    }

    fn read(&self, rows: Range<usize>, ends: &mut [usize], codes: &mut [u32]) {
        let positions = self.start(rows.start)..self.start(rows.end);
        self.layout.ends(rows, ends);
        self.coder.read(&self.layout, positions.clone(), codes);
        if let Some(map) = &self.recoded {
            codes.iter_mut().for_each(|code| *code = recoded(*code, map));
        }
        if self.has_gaps {
            for span in self.layout.spans(positions) {
                self.layout.nulls(&span, |at| codes[span.offset + at] = NO_ITEM);
            }
        }
    }

    fn has_gaps(&self) -> bool {
        self.has_gaps
    }
}
