//! A list column as the core reads it: coded a block at a time, straight from its chunks.

use std::ops::Range;

use itemsets_core::{Control, NO_ITEM, RowSource, with_capacity};

use super::layout::Layout;
use crate::failure::Outcome;

/// One way to turn values into codes.
pub trait Coder: Send + Sync {
    /// Writes the codes of the values at `positions`. A null may get any.
    fn read(&self, layout: &Layout, positions: Range<usize>, codes: &mut [u32]);

    /// Whether a value that is not null may get [`NO_ITEM`].
    fn has_gaps(&self) -> bool {
        false
    }
}

/// For a column that has no values, or only those of the type Null.
pub struct NoItems;

impl Coder for NoItems {
    fn read(&self, _: &Layout, _: Range<usize>, codes: &mut [u32]) {
        codes.fill(NO_ITEM);
    }

    fn has_gaps(&self) -> bool {
        true
    }
}

pub struct Rows {
    layout: Layout,
    coder: Box<dyn Coder>,
    /// What each of the coder's codes becomes, unless they all stay.
    recoded: Option<Vec<u32>>,
    has_gaps: bool,
}

impl Rows {
    pub fn new(layout: Layout, coder: Box<dyn Coder>) -> Self {
        let has_gaps = coder.has_gaps() || layout.chunks.iter().any(|it| it.validity.is_some());
        Self { layout, coder, recoded: None, has_gaps }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Replaces each code by the one that `codes` has at that index. Only a code that no row has
    /// may become [`NO_ITEM`].
    pub fn recode(&mut self, codes: Vec<u32>) {
        match &mut self.recoded {
            Some(earlier) => earlier.iter_mut().for_each(|code| *code = recoded(*code, &codes)),
            None => self.recoded = Some(codes),
        }
    }

    /// Takes out the items `ignored`, of the so many `items` that there are.
    pub fn ignore(&mut self, ignored: &[u32], items: usize, control: &Control) -> Outcome<()> {
        if !ignored.is_empty() {
            let mut codes = with_capacity(items, control)?;
            codes.extend(0..items as u32);
            ignored.iter().for_each(|&code| codes[code as usize] = NO_ITEM);
            self.recode(codes);
            self.has_gaps = true;
        }
        Ok(())
    }

    /// Writes the codes of the values at `positions`.
    pub fn codes(&self, positions: Range<usize>, codes: &mut [u32]) {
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
        self.codes(self.start(rows.start)..self.start(rows.end), codes);
        self.layout.ends(rows, ends);
    }

    fn has_gaps(&self) -> bool {
        self.has_gaps
    }
}
