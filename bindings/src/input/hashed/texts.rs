//! Strings and bytes. Up to 60 bytes, a text is a key of 2, 4 or 8 words, which hashes and compares
//! without a loop over its length.

use itemsets_core::Result;
use polars_arrow::array::{BinaryViewArray, View};
use polars_buffer::Buffer;

use super::prefetch::prefetch_once;
use super::seen::{BATCH, Batch, Ids, Seen, retained};
use super::table::{BytesTable, Table};

/// The longest text of each table but the last. A view holds a text of 12 bytes itself.
const LONGEST: [u32; 3] = [12, 28, 60];

#[derive(Default)]
pub struct Texts {
    views: Table<2>,
    medium: Table<4>,
    long: Table<8>,
    longer: BytesTable,
    by_view: bool,
}

/// Whether so many `values` point into the same little text, as they do after a join or a gather.
/// Then there are few distinct views, and the text need not be read to tell them apart.
pub fn share_their_text(chunks: &[BinaryViewArray], values: usize) -> bool {
    let buffers = |chunk: usize| chunks[chunk].data_buffers().iter().map(|it| it.as_ptr_range());
    chunks[0].total_buffer_len() <= values / 2
        && (1..chunks.len()).all(|chunk| buffers(chunk).eq(buffers(0)))
}

impl Texts {
    /// `by_view` requires that all views point into the same buffers.
    pub fn new(by_view: bool) -> Self {
        Self { by_view, ..Self::default() }
    }

    /// `views` starts with the batch.
    pub fn identify(
        &mut self,
        batch: Batch,
        views: &[View],
        buffers: &[Buffer<u8>],
        seen: &mut Seen,
        ids: &mut Ids,
    ) -> Result<()> {
        let table_for = |len| LONGEST.iter().filter(|&&longest| len > longest).count();
        let Some(&last) = batch.items.last() else { return Ok(()) };
        let lengths = views[..=last.into()].iter().map(|view| view.length);
        let (least, most) = match self.by_view {
            true => (0, 0),
            false => {
                lengths.fold((u32::MAX, 0), |(least, most), len| (len.min(least), len.max(most)))
            }
        };
        let tables = table_for(least)..table_for(most) + 1;
        for table in tables.clone() {
            let mut items = [0; BATCH];
            let mut batch = batch;
            if tables.len() > 1 {
                let items = &mut items[..batch.items.len()];
                items.copy_from_slice(batch.items);
                let lengths = table.checked_sub(1).map_or(0, |before| LONGEST[before] + 1)
                    ..=LONGEST.get(table).copied().unwrap_or(u32::MAX);
                batch.items = retained(items, |at| {
                    views[at].length.wrapping_sub(*lengths.start())
                        <= lengths.end() - lengths.start()
                });
            }
            let add = |at: usize| seen.add(text(&views[at], buffers), &batch, at);
            let view = |at: usize| {
                prefetch_once(views, at + BATCH);
                &views[at]
            };
            match table {
                0 => self.views.identify(batch, ids, |at| bytemuck::cast(*view(at)), add),
                1 => self.medium.identify(batch, ids, |at| words(view(at), buffers), add),
                2 => self.long.identify(batch, ids, |at| words(view(at), buffers), add),
                _ => self.longer.identify(batch, seen, ids, |at| outside(view(at), buffers)),
            }?;
        }
        Ok(())
    }
}

fn text<'a>(view: &'a View, buffers: &'a [Buffer<u8>]) -> &'a [u8] {
    view.get_inlined_slice().unwrap_or_else(|| outside(view, buffers))
}

#[inline(always)]
fn outside<'a>(view: &View, buffers: &'a [Buffer<u8>]) -> &'a [u8] {
    let (start, len) = (view.offset as usize, view.length as usize);
    let text = &buffers[view.buffer_idx as usize][start..start + len];
    // Where each value has its own bytes, those of the next batch follow.
    prefetch_once(text, BATCH * len);
    text
}

/// The view's first word has the length and four bytes. The others have eight bytes each, and
/// overlap where the text ends: for 18 bytes they are 4..12, 10..18 and 10..18.
#[inline(always)]
fn words<const WORDS: usize>(view: &View, buffers: &[Buffer<u8>]) -> [u64; WORDS] {
    let text = outside(view, buffers);
    assert!(text.len() > LONGEST[0] as usize);
    let mut words = [bytemuck::cast::<_, [u64; 2]>(*view)[0]; WORDS];
    for (nth, word) in words.iter_mut().enumerate().skip(1) {
        let start = (8 * nth - 4).min(text.len() - 8);
        *word = bytemuck::pod_read_unaligned(&text[start..start + 8]);
    }
    words
}
