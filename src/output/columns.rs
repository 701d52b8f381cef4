//! Itemsets as the buffers of Arrow arrays, written once and in place.

use super::sink::{BATCHES_PER_DELIVERY, Footprint, Origin, Sink};
use crate::index::row_ids::RowFinder;
use crate::model::batch::{Batch, Detail};
use crate::model::column::{Chunk, Column, ColumnType, Field, ListColumn, extend_all};
use crate::runtime::buffer::reserve_addresses;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

const FIRST_CHUNK_ITEMS: usize = 1 << 12;
/// The bytes of a column at which a chunk is full, if it is streamed and if it is kept.
const STREAMED_BYTES: usize = 4 << 20;
const KEPT_BYTES: usize = 256 << 20;
/// About how many row ids are found before they are charged.
const ROWS_AT_ONCE: usize = 1 << 18;

/// The columns that a result has beside `itemset`, `support` and `length`.
#[derive(Clone, Copy, Default)]
pub struct Schema {
    /// Those of each batch's extras.
    pub(crate) extras: &'static [Field],
    pub(crate) row_ids: bool,
    pub grouped: bool,
}

impl Schema {
    pub fn fields(self) -> Vec<Field> {
        let mut fields =
            vec![Field::new("itemset", ColumnType::Items), Field::SUPPORT, Field::LENGTH];
        fields.extend(self.extras);
        fields.extend(self.row_ids.then_some(Field::ROWS));
        fields.extend(self.grouped.then_some(Field::GROUP));
        fields
    }
}

/// The chunk that is being written.
struct OpenChunk<T> {
    itemsets: ListColumn<T>,
    supports: Vec<i64>,
    lengths: Vec<u32>,
    extras: Vec<Column<T>>,
    rows: ListColumn<u32>,
    groups: Vec<u32>,
    /// What the extras and the row ids take, whose sizes are not known beforehand.
    unplanned_bytes: usize,
}

impl<T> OpenChunk<T> {
    fn new(schema: Schema) -> Self {
        let (itemsets, supports, lengths, rows, groups) = Default::default();
        let extras = schema.extras.iter().map(|field| Column::new(field.dtype)).collect();
        Self { itemsets, supports, lengths, extras, rows, groups, unplanned_bytes: 0 }
    }

    fn reserve(&mut self, itemsets: usize, items: usize, control: &Control) -> Result<()> {
        reserve_addresses(&mut self.itemsets.offsets, itemsets, control)?;
        reserve_addresses(&mut self.itemsets.values, items, control)?;
        reserve_addresses(&mut self.supports, itemsets, control)?;
        reserve_addresses(&mut self.lengths, itemsets, control)
    }

    fn has_room(&self, itemsets: usize, items: usize) -> bool {
        self.supports.len() + itemsets <= self.supports.capacity()
            && self.itemsets.values.len() + items <= self.itemsets.values.capacity()
    }

    /// In the order of [`Schema::fields`].
    fn close(self, schema: Schema) -> Chunk<T> {
        let mut columns = vec![
            Column::Items(self.itemsets),
            Column::Int64(self.supports),
            Column::UInt32(self.lengths),
        ];
        columns.extend(self.extras);
        columns.extend(schema.row_ids.then_some(Column::Rows(self.rows)));
        columns.extend(schema.grouped.then_some(Column::UInt32(self.groups)));
        columns
    }
}

pub type Deliver<'a, T> = &'a (dyn Fn(Chunk<T>) -> Result<()> + Sync);

pub struct Columns<'a, T> {
    schema: Schema,
    /// Each item, by its code in the whole data.
    vocabulary: &'a [T],
    /// A stream hands its chunks over here; otherwise they are kept, and charged.
    deliver: Option<Deliver<'a, T>>,
    done: Vec<Chunk<T>>,
    chunk: OpenChunk<T>,
    expected: Option<(usize, usize)>,
    items_written: usize,
    batches: usize,
    /// The current group, and each item by its code in that group's table.
    items: (Option<u32>, Vec<T>),
    unmasked: Vec<u8>,
}

impl<'a, T: Copy + Default + Send + Sync> Columns<'a, T> {
    pub fn new(schema: Schema, vocabulary: &'a [T], deliver: Option<Deliver<'a, T>>) -> Self {
        Self {
            schema,
            vocabulary,
            deliver,
            done: Vec::new(),
            chunk: OpenChunk::new(schema),
            expected: None,
            items_written: 0,
            batches: 0,
            items: (None, Vec::new()),
            unmasked: Vec::new(),
        }
    }

    /// The chunks that were kept, up to the last flush.
    pub fn into_chunks(self) -> Vec<Chunk<T>> {
        self.done
    }

    fn take_chunk(&mut self) -> Chunk<T> {
        self.batches = 0;
        std::mem::replace(&mut self.chunk, OpenChunk::new(self.schema)).close(self.schema)
    }

    fn charge(&self, bytes: usize, control: &Control) -> Result<()> {
        if self.deliver.is_some() { Ok(()) } else { control.charge(bytes) }
    }

    /// Chunks grow with the result, so that small results stay small and large ones have few.
    fn make_room(&mut self, itemsets: usize, items: usize, control: &Control) -> Result<()> {
        let full = if self.deliver.is_some() { STREAMED_BYTES } else { KEPT_BYTES };
        if self.chunk.has_room(itemsets, items) && self.chunk.unplanned_bytes <= full {
            return Ok(());
        }
        self.flush()?;
        let (rows, room) = self.expected.take().unwrap_or_else(|| {
            let room =
                (8 * self.items_written).clamp(FIRST_CHUNK_ITEMS, full / size_of::<T>().max(8));
            ((2 * room * itemsets / items).min(room), room)
        });
        self.chunk.reserve(rows.max(itemsets), room.max(items), control)
    }

    /// Writes all but the row ids.
    fn write_itemsets(&mut self, origin: Origin, batch: &Batch) -> Result<()> {
        let (count, total, control) = (batch.lengths.len(), batch.total_length(), origin.control);
        let Footprint { per_itemset, per_item } = Footprint::frame(size_of::<T>());
        let extra_bytes = batch.extra_bytes(per_item);
        let per_itemset = per_itemset + 4 * usize::from(self.schema.grouped);
        self.charge(count * per_itemset + total * per_item + extra_bytes, control)?;
        self.make_room(count, total, control)?;
        self.items_written += total;
        let (group, items) = &mut self.items;
        if group.replace(origin.group) != Some(origin.group) {
            items.clear();
            items.extend(origin.codes.iter().map(|&code| self.vocabulary[code as usize]));
            // Any byte is then a valid index, which spares the check.
            items.resize(items.len().max(256), T::default());
        }

        let (chunk, items) = (&mut self.chunk, &items[..]);
        let ListColumn { offsets, values } = &mut chunk.itemsets;
        let mut end = values.len() as i64;
        offsets.extend(batch.lengths.iter().map(move |&length| {
            end += i64::from(length);
            end
        }));
        if batch.masked {
            let items: &[T; 256] = items.first_chunk().expect("padded above");
            let codes = batch.unmask(control.level, &mut self.unmasked);
            values.extend(codes.iter().map(|&code| items[usize::from(code)]));
        } else {
            values.extend(batch.codes.iter().map(|&code| items[code as usize]));
        }
        chunk.supports.extend(batch.supports.iter().map(|&support| support as i64));
        chunk.lengths.extend_from_slice(&batch.lengths);
        debug_assert_eq!(chunk.extras.len(), batch.extras.len());
        for (column, extra) in chunk.extras.iter_mut().zip(&batch.extras) {
            column.extend_from(extra, 0..count, |code| items[code as usize], control)?;
        }
        chunk.unplanned_bytes += extra_bytes;
        if self.schema.grouped {
            reserve_addresses(&mut chunk.groups, count, control)?;
            chunk.groups.resize(chunk.supports.len(), origin.group);
        }
        Ok(())
    }

    /// Writes a batch in parts whose row ids are few enough to be held before they are charged.
    fn write_with_rows(
        &mut self,
        origin: Origin,
        finder: &RowFinder,
        batch: &mut Batch,
    ) -> Result<()> {
        batch.spell_out();
        let (control, mut part) = (origin.control, Batch::like(false, &batch.extras));
        let (mut cursor, mut itemsets) =
            (finder.cursor(control), batch.iter().enumerate().peekable());
        while let Some(&(first, _)) = itemsets.peek() {
            part.clear();
            let mut rows = 0;
            while rows < ROWS_AT_ONCE
                && let Some((_, (codes, support))) = itemsets.next()
            {
                part.push(codes, support);
                rows += support.min(finder.rows() as u64) as usize;
            }
            extend_all(
                &mut part.extras,
                &batch.extras,
                first..first + part.lengths.len(),
                control,
            )?;
            self.write_itemsets(origin, &part)?;
            let column = &mut self.chunk.rows;
            let before = column.values.len();
            reserve_addresses(&mut column.values, rows, control)?;
            reserve_addresses(&mut column.offsets, part.lengths.len(), control)?;
            for (codes, _) in part.iter() {
                cursor.append(codes, &mut column.values)?;
                column.end_list();
            }
            let bytes = 4 * (column.values.len() - before) + 8 * part.lengths.len();
            self.chunk.unplanned_bytes += bytes;
            self.charge(bytes, control)?;
        }
        Ok(())
    }
}

impl<T: Copy + Default + Send + Sync> Sink for Columns<'_, T> {
    const DETAIL: Detail = Detail::Items;
    const EXTRAS: bool = true;

    fn write(&mut self, origin: Origin, batch: &mut Batch) -> Result<()> {
        self.batches += 1;
        if let Some(deliver) = self.deliver.filter(|_| self.batches > BATCHES_PER_DELIVERY) {
            // Even an empty chunk gives the reader its chance to stop the search.
            deliver(self.take_chunk())?;
        }
        match origin.rows {
            _ if batch.lengths.is_empty() => Ok(()),
            Some(finder) => self.write_with_rows(origin, finder, batch),
            None => self.write_itemsets(origin, batch),
        }
    }

    fn flush(&mut self) -> Result<()> {
        if self.chunk.supports.is_empty() {
            return Ok(());
        }
        let mut chunk = self.take_chunk();
        if let Some(deliver) = self.deliver {
            return deliver(chunk);
        }
        chunk.iter_mut().for_each(Column::shrink_to_fit);
        self.done.push(chunk);
        Ok(())
    }

    fn expect(&mut self, itemsets: usize, items: usize) {
        // Small groups share chunks.
        self.expected = (items > 8 * self.items_written).then_some((itemsets, items));
    }

    fn footprint(&self) -> Footprint {
        if self.deliver.is_none() { Footprint::frame(size_of::<T>()) } else { Footprint::default() }
    }
}
