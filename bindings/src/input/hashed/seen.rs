//! The values that one thread has met, and the batch that it is at.

use itemsets_core::{Control, Error, Result, reserve};

use super::prefetch::prefetch;
use crate::input::layout::{LIMIT, Layout, Span};

/// An index into a batch is a byte, which needs no check of its bounds.
pub const BATCH: usize = 256;
/// The id of a NaN.
pub const NO_ID: u32 = 0;

/// The id of each value of a batch. Those of nulls are left as they were.
pub type Ids = [u32; BATCH];

/// Adjacent values of one chunk.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub chunk: usize,
    /// The index of the first among the chunk's values.
    pub first: usize,
    position: usize,
    /// The indices, from `first`, of those to identify. They ascend.
    pub items: &'a [u8],
    pub control: &'a Control,
}

impl<'a> Batch<'a> {
    /// The values of `span` that are not null. Its offset counts from `position`.
    pub fn of(
        layout: &Layout,
        span: &Span,
        position: usize,
        items: &'a mut [u8; BATCH],
        control: &'a Control,
    ) -> Self {
        *items = std::array::from_fn(|at| at as u8);
        let mut items = &mut items[..span.values.len()];
        if layout.chunks[span.chunk].validity.is_some() {
            let mut is_item = [true; BATCH];
            layout.nulls(span, |at| is_item[at] = false);
            items = retained(items, |at| is_item[at]);
        }
        let (chunk, first) = (span.chunk, span.values.start);
        Self { chunk, first, position: position + span.offset, items, control }
    }

    #[inline(always)]
    pub fn indices(&self) -> impl Iterator<Item = usize> {
        self.items.iter().map(|&at| usize::from(at))
    }
}

/// Moves the `indices` that pass to the front, without a branch to mispredict.
#[inline(always)]
pub fn retained(indices: &mut [u8], mut passes: impl FnMut(usize) -> bool) -> &mut [u8] {
    let mut kept = 0;
    for nth in 0..indices.len() {
        let at = indices[nth];
        indices[kept] = at;
        kept += usize::from(passes(at.into()));
    }
    &mut indices[..kept]
}

/// Several ids may have one key, as both zeros have. Ranking makes one item of them.
pub struct Seen {
    /// Bytes that sort as the values do, one after another.
    keys: Vec<u8>,
    /// By id, where its key ends and the position at which it was first met.
    values: Vec<(usize, usize)>,
    pub has_nans: bool,
}

impl Seen {
    /// For a column of so many `values`. A small one never has to grow it.
    pub fn new(values: usize) -> Self {
        let expected = values.min(BATCH);
        let mut values = Vec::with_capacity(expected + 1);
        values.push((0, 0));
        Self { keys: Vec::with_capacity(16 * expected), values, has_nans: false }
    }

    /// The last id.
    pub fn len(&self) -> u32 {
        self.values.len() as u32 - 1
    }

    /// Gives the next id to the value at the index `at` of `batch`.
    #[inline]
    pub fn add(&mut self, key: &[u8], batch: &Batch, at: usize) -> Result<u32> {
        if self.values.len() >= LIMIT {
            return Err(too_many_items());
        }
        reserve(&mut self.keys, key.len(), batch.control)?;
        reserve(&mut self.values, 1, batch.control)?;
        self.keys.extend_from_slice(key);
        self.values.push((self.keys.len(), batch.position + at));
        Ok(self.len())
    }

    #[inline]
    pub fn key(&self, id: u32) -> &[u8] {
        &self.keys[self.values[id as usize - 1].0..self.values[id as usize].0]
    }

    #[inline]
    pub fn prefetch_key(&self, id: u32) {
        prefetch(&self.keys, self.values[id as usize - 1].0);
        prefetch(&self.keys, self.values[id as usize].0);
    }

    pub fn position(&self, id: u32) -> usize {
        self.values[id as usize].1
    }
}

pub fn too_many_items() -> Error {
    Error::Invalid("the data has 2^31 distinct items or more; the limit is below that".into())
}
