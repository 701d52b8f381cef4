//! Items that have no ready code are hashed, once.
//!
//! Each thread numbers the values that it meets, from 1, and stores those *ids* in as few bytes as
//! they need. Then the threads' distinct values are ranked together, which gives each thread a map
//! from its ids to codes. That is applied as the rows are read.

mod identify;
mod prefetch;
mod rank;
mod seen;
mod table;
mod texts;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use itemsets_core::{Control, Result, Workers, reserve, with_capacity};
use polars_arrow::array::{ArrayRef, MutableBinaryViewArray};
use polars_arrow::datatypes::ArrowDataType;

use self::identify::{Identify, identifier};
use self::seen::{BATCH, Batch, Seen};
use super::layout::Layout;
use super::rows::{Coder, recoded};
use crate::arrow::gather::{bytes_each, gather};
use crate::arrow::read;
use crate::failure::Outcome;

/// So many values go to a thread at a time, and are stored in one width.
const BLOCK: usize = 1 << 14;

struct Stored {
    blocks: Vec<Block>,
    /// For each thread, the ids of its blocks.
    ids: Vec<Vec<u8>>,
    /// For each thread, the code of each id.
    codes: Vec<Vec<u32>>,
    has_gaps: bool,
}

#[derive(Clone, Copy, Default)]
struct Block {
    thread: usize,
    /// Where it starts among that thread's ids.
    offset: usize,
    /// The bytes of an id.
    width: usize,
}

/// What one thread has done.
struct Share {
    seen: Seen,
    ids: Vec<u8>,
    /// With their numbers.
    blocks: Vec<(usize, Block)>,
}

/// The coder and the items.
pub fn by_hashing(
    layout: &Layout,
    dtype: &ArrowDataType,
    control: &Control,
) -> Outcome<(Box<dyn Coder>, ArrayRef)> {
    let (workers, next) = (Workers::for_work(layout.values, control), AtomicUsize::new(0));
    let shares = workers.broadcast(|| {
        let identify = identifier(layout, dtype)?;
        hash_blocks(layout, identify, &next, layout.values / workers.count(), control)
    })?;
    drop(workers);
    let mut blocks = vec![Block::default(); layout.values.div_ceil(BLOCK)];
    let (mut seen, mut ids) = (Vec::new(), Vec::new());
    for (thread, share) in shares.into_iter().enumerate() {
        share.blocks.into_iter().for_each(|(nth, block)| blocks[nth] = Block { thread, ..block });
        seen.push(share.seen);
        ids.push(share.ids);
    }
    let has_gaps = seen.iter().any(|seen| seen.has_nans);
    let (codes, firsts) = rank::rank(&seen, control)?;
    drop(seen);
    let items = items_at(layout, dtype, &firsts, control)?;
    Ok((Box::new(Stored { blocks, ids, codes, has_gaps }), items))
}

/// Takes blocks from `next` until none is left, which will be about `expected` values.
fn hash_blocks(
    layout: &Layout,
    mut identify: Identify,
    next: &AtomicUsize,
    expected: usize,
    control: &Control,
) -> Result<Share> {
    let ids = with_capacity(2 * expected, control)?;
    let mut share = Share { seen: Seen::new(layout.values), ids, blocks: Vec::new() };
    // A batch may write past its end.
    let mut ids = vec![0; layout.values.min(BLOCK) + BATCH];
    loop {
        let nth = next.fetch_add(1, Relaxed);
        let positions = nth * BLOCK..layout.values.min((nth + 1) * BLOCK);
        if positions.is_empty() {
            return Ok(share);
        }
        for span in layout.spans(positions.clone()).flat_map(|span| span.pieces(BATCH)) {
            let mut items = [0; BATCH];
            let batch = Batch::of(layout, &span, positions.start, &mut items, control);
            let ids = ids[span.offset..].first_chunk_mut().expect("there is room for a batch");
            identify(batch, &mut share.seen, ids)?;
        }
        control.check()?;
        let width = (share.seen.len() | 1).ilog2() as usize / 8 + 1;
        share.blocks.push((nth, Block { thread: 0, offset: share.ids.len(), width }));
        reserve(&mut share.ids, positions.len() * width, control)?;
        let pack = [pack::<1>, pack::<2>, pack::<3>, pack::<4>][width - 1];
        pack(&ids[..positions.len()], &mut share.ids);
    }
}

fn pack<const WIDTH: usize>(ids: &[u32], bytes: &mut Vec<u8>) {
    let before = bytes.len();
    bytes.resize(before + WIDTH * ids.len(), 0);
    for (bytes, id) in bytes[before..].as_chunks_mut::<WIDTH>().0.iter_mut().zip(ids) {
        bytes.copy_from_slice(&id.to_le_bytes()[..WIDTH]);
    }
}

fn unpack<const WIDTH: usize>(bytes: &[u8], code_of_id: &[u32], codes: &mut [u32]) {
    for (code, bytes) in codes.iter_mut().zip(bytes.as_chunks::<WIDTH>().0) {
        let mut id = [0; 4];
        id[..WIDTH].copy_from_slice(bytes);
        *code = recoded(u32::from_le_bytes(id), code_of_id);
    }
}

impl Coder for Stored {
    fn read(&self, _: &Layout, positions: Range<usize>, mut codes: &mut [u32]) {
        while !codes.is_empty() {
            let position = positions.end - codes.len();
            let (Block { thread, offset, width }, skipped) =
                (self.blocks[position / BLOCK], position % BLOCK);
            let (own, rest) = codes.split_at_mut(codes.len().min(BLOCK - skipped));
            let unpack = [unpack::<1>, unpack::<2>, unpack::<3>, unpack::<4>][width - 1];
            unpack(&self.ids[thread][offset + skipped * width..], &self.codes[thread], own);
            codes = rest;
        }
    }

    fn has_gaps(&self) -> bool {
        self.has_gaps
    }
}

/// Copies of the values at `positions`.
fn items_at(
    layout: &Layout,
    dtype: &ArrowDataType,
    positions: &[usize],
    control: &Control,
) -> Outcome<ArrayRef> {
    let (mut places, mut pace) = (with_capacity(positions.len(), control)?, control.pace());
    for &position in positions {
        pace.advance(4)?;
        places.push(layout.place(position));
    }
    let sources = layout.read(Some).expect("each chunk has values");
    let Some(chunks) = layout.read(read::bytes) else {
        control.require_room(places.len() * bytes_each(sources[0]))?;
        return Ok(gather(dtype, &sources, &places));
    };
    // To share the text would be to keep all of the input's alive in a result.
    let texts = places.iter().map(|&(chunk, at)| chunks[chunk].value(at));
    control.require_room(texts.clone().map(|text| 16 + text.len()).sum())?;
    let mut copies = MutableBinaryViewArray::<[u8]>::with_capacity(places.len());
    for text in texts {
        pace.advance(16)?;
        copies.push_value(text);
    }
    let (bytes, is_text) = (copies.freeze(), *dtype.to_storage() == ArrowDataType::Utf8View);
    let mut array = if is_text { bytes.to_utf8view()?.boxed() } else { bytes.boxed() };
    *array.dtype_mut() = dtype.clone();
    Ok(array)
}
