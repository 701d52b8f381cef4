//! Records as they arrive, in a bucket for each band of supports and each length. Most buckets fit
//! the cache, and their order is that of the result.
//!
//! A bucket is some blocks of a few large slabs, so no record moves when a bucket grows or when
//! threads put their buckets together.

use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::records::{Band, PADDING, RecordLayout, pack_mask};
use crate::model::batch::Batch;
use crate::model::column::{Column, extend_all};
use crate::runtime::buffer::{self, reserve_addresses};
use crate::runtime::control::{Charge, Control};
use crate::runtime::error::Result;
use crate::runtime::simd::prefetch;

/// Each block of a bucket is a quarter larger than the one before, but by no more than this.
const MOST_GROWTH: usize = 8 << 10;
const FIRST_BLOCK: usize = 64;
const FIRST_SLAB: usize = 4 << 10;
const LARGEST_SLAB: usize = 64 << 20;
/// The last bytes of a record that has extras: the number of their row.
pub const ROW_BYTES: usize = 8;

/// Records of one bucket, end to end.
#[derive(Clone)]
pub struct Block {
    pub band: Band,
    pub length: u32,
    pub width: usize,
    pub slab: usize,
    pub bytes: Range<usize>,
    /// How far `bytes` may grow. [`PADDING`] follows.
    limit: usize,
    /// What to add to the numbers of its rows of extras.
    pub first_row: usize,
}

impl Block {
    pub fn itemsets(&self) -> usize {
        self.bytes.len() / self.width
    }

    /// Ascends with the bucket's place in the result.
    pub fn bucket(&self) -> Reverse<(Band, u32)> {
        Reverse((self.band, self.length))
    }

    pub fn part(&self, records: Range<usize>) -> Self {
        let [start, end] =
            [records.start, records.end].map(|at| self.bytes.start + at * self.width);
        Self { bytes: start..end, limit: end, ..*self }
    }
}

pub struct Buckets<'a> {
    pub layout: RecordLayout,
    pub slabs: Vec<Vec<u8>>,
    pub blocks: Vec<Block>,
    /// For each length and band, the number of the block that takes its next record, if any.
    open: Vec<Vec<u32>>,
    /// The extras as each thread's batches had them, with the number of their first row.
    pub extras: Vec<(usize, Vec<Column<u32>>)>,
    pub len: usize,
    charge: Charge<'a>,
}

impl<'a> Buckets<'a> {
    pub fn new(layout: RecordLayout, control: &'a Control) -> Self {
        let (slabs, blocks, open, extras) = Default::default();
        Self { layout, slabs, blocks, open, extras, len: 0, charge: Charge::new(control) }
    }

    pub fn control(&self) -> &'a Control {
        self.charge.control
    }

    /// A block's records, and whatever follows them.
    pub fn records(&self, block: &Block) -> &[u8] {
        &self.slabs[block.slab][block.bytes.start..]
    }

    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        debug_assert_eq!(batch.masked, self.layout.is_masked());
        let control = self.control();
        if !batch.extras.is_empty() {
            self.charge.add(batch.extra_bytes(4))?;
            if self.extras.is_empty() {
                self.extras.push((0, Batch::like(false, &batch.extras).extras));
            }
            let (_, extras) = self.extras.last_mut().expect("pushed above");
            extend_all(extras, &batch.extras, 0..batch.lengths.len(), control)?;
        }
        dispatch!(control.level, simd => self.pack(simd, batch))?;
        self.len += batch.lengths.len();
        Ok(())
    }

    #[inline(always)]
    fn pack<S: Simd>(&mut self, simd: S, batch: &Batch) -> Result<()> {
        let (layout, mut codes) = (self.layout, &batch.codes[..]);
        for (at, (&length, &support)) in batch.lengths.iter().zip(&batch.supports).enumerate() {
            let band = Band::of(support);
            let open = self.open.get(length as usize).and_then(|bands| bands.get(band.index()));
            let block = match self.blocks.get_mut(open.map_or(usize::MAX, |&it| it as usize)) {
                Some(block) if block.bytes.end < block.limit => block,
                full => {
                    let last_size = full.map_or(0, |block| block.bytes.len());
                    self.open_block(band, length, last_size)?;
                    self.blocks.last_mut().expect("just opened")
                }
            };
            let record = &mut self.slabs[block.slab][block.bytes.end..];
            block.bytes.end += block.width;
            // There are more buckets than the processor can follow by itself.
            prefetch(simd, record, 128);
            let items = band.pack(support, record);
            if batch.masked {
                pack_mask(simd, batch.masks[at], items);
            } else {
                layout.pack_codes(codes, length as usize, items);
                codes = &codes[length as usize..];
            }
            if !batch.extras.is_empty() {
                let row = (self.len + at) as u64;
                record[block.width - ROW_BYTES..block.width].copy_from_slice(&row.to_ne_bytes());
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn open_block(&mut self, band: Band, length: u32, last_size: usize) -> Result<()> {
        let control = self.control();
        let row_bytes = if self.extras.is_empty() { 0 } else { ROW_BYTES };
        let width = band.support_bytes() + self.layout.item_bytes(length) + row_bytes;
        let wanted = last_size + (last_size / 4).clamp(FIRST_BLOCK, MOST_GROWTH);
        let size = wanted.next_multiple_of(width);
        self.charge.add(size + PADDING)?;

        let (used, capacity) = self.slabs.last().map_or((0, 0), |it| (it.len(), it.capacity()));
        if used + size + PADDING > capacity {
            let (mut slab, next) = (Vec::new(), (8 * capacity).clamp(FIRST_SLAB, LARGEST_SLAB));
            reserve_addresses(&mut slab, next.max(size + PADDING), control)?;
            self.slabs.push(slab);
        }
        let slab = self.slabs.len() - 1;
        let start = self.slabs[slab].len();
        self.slabs[slab].resize(start + size + PADDING, 0);

        let bands = &mut buffer::scratch(&mut self.open, length as usize + 1)[length as usize];
        bands.resize(bands.len().max(band.index() + 1), u32::MAX);
        bands[band.index()] = self.blocks.len() as u32;
        let (bytes, limit) = (start..start, start + size);
        buffer::reserve(&mut self.blocks, 1, control)?;
        self.blocks.push(Block { band, length, width, slab, bytes, limit, first_row: 0 });
        Ok(())
    }

    /// Takes over the records of `other`, where they lie.
    pub fn absorb(&mut self, other: Buckets) {
        let (slabs, rows) = (self.slabs.len(), self.len);
        self.blocks.extend(other.blocks.into_iter().map(|block| Block {
            slab: slabs + block.slab,
            first_row: rows + block.first_row,
            ..block
        }));
        self.slabs.extend(other.slabs);
        self.extras.extend(other.extras.into_iter().map(|(first, extras)| (rows + first, extras)));
        self.len += other.len;
        self.charge.absorb(other.charge);
    }

    /// Puts the blocks in the order of their buckets.
    pub fn sort_blocks(&mut self) {
        self.open.clear();
        self.blocks.sort_unstable_by_key(Block::bucket);
    }

    /// Gives back the memory of blocks that will not be read again.
    pub fn release(&mut self, blocks: Range<usize>) {
        for block in &self.blocks[blocks] {
            buffer::release(&mut self.slabs[block.slab][block.bytes.clone()]);
        }
    }
}
