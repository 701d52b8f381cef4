//! Where found itemsets go. Each thread has an output of its own.

mod columns;
mod counts;
mod lines;
mod radix;
pub mod shelves;

pub use self::columns::{Chunk, Columns, Deliver, ListColumn};
pub use self::counts::{Count, Spectrum, Total};
pub use self::lines::{LineFormat, Lines};
pub(crate) use self::radix::sort_records;
use crate::control::{Control, Result};
use crate::estimate::Size;
use crate::found::{Detail, Found};
use crate::row_ids::RowFinder;

/// What an output must know about the table that a batch comes from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub group: u32,
    /// For each of the table's codes, the item's code in the whole data.
    pub codes: &'a [u32],
    pub rows: Option<&'a RowFinder>,
    pub control: &'a Control,
}

/// The bytes that an output keeps.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Footprint {
    pub per_itemset: usize,
    pub per_item: usize,
}

impl Footprint {
    /// That of a frame whose items take `per_item` bytes, beside an offset, a support and a length.
    pub fn frame(per_item: usize) -> Self {
        Self { per_itemset: 20, per_item }
    }

    pub fn of(self, size: Size) -> f64 {
        size.itemsets * self.per_itemset as f64 + size.items * self.per_item as f64
    }
}

pub trait Output: Send {
    const DETAIL: Detail;
    /// Whether generators must come with their closures.
    const CLOSURES: bool = false;

    /// Takes a batch, which may be empty.
    fn write(&mut self, origin: Origin, found: &mut Found) -> Result<()>;

    /// Passes on what it holds back. More may be written afterwards.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// Announces how many itemsets and items come next.
    fn expect(&mut self, _itemsets: usize, _items: usize) {}

    fn footprint(&self) -> Footprint {
        Footprint::default()
    }
}

/// A stream delivers what it has after this many batches, so that slow searches show results too.
const PATIENT_BATCHES: usize = 2000;
