//! What takes a search's itemsets. Each thread has a sink of its own.

use crate::index::row_ids::RowFinder;
use crate::model::batch::{Batch, Detail, Size};
use crate::runtime::control::Control;
use crate::runtime::error::Result;

/// A stream delivers what it has after this many batches, so that slow searches show results too.
pub(super) const BATCHES_PER_DELIVERY: usize = 2000;

/// What a sink must know about the table that a batch comes from.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub(crate) group: u32,
    /// For each of the table's codes, the item's code in the whole data.
    pub(crate) codes: &'a [u32],
    pub(crate) rows: Option<&'a RowFinder>,
    pub(crate) control: &'a Control,
}

/// The bytes that a sink keeps.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Footprint {
    pub(crate) per_itemset: usize,
    pub(crate) per_item: usize,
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

pub trait Sink: Send {
    const DETAIL: Detail;
    /// Whether it takes the extras of a batch, which are otherwise not worked out.
    const EXTRAS: bool = false;

    /// Takes a batch, which may be empty.
    fn write(&mut self, origin: Origin, batch: &mut Batch) -> Result<()>;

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
