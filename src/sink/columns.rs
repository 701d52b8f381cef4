//! Itemsets as the buffers of Arrow arrays, written once and in place.

use super::{Footprint, Origin, Output, PATIENT_BATCHES};
use crate::buffer::{try_grow, try_with_capacity};
use crate::control::{Control, Result};
use crate::found::{Detail, Found};

const FIRST_CHUNK_ITEMS: usize = 1 << 12;

pub struct ListColumn<T> {
    pub offsets: Vec<i64>,
    pub values: Vec<T>,
}

impl<T> Default for ListColumn<T> {
    fn default() -> Self {
        Self { offsets: vec![0], values: Vec::new() }
    }
}

#[inline]
fn extend_offsets(offsets: &mut Vec<i64>, lengths: &[u32]) {
    let mut end = offsets[offsets.len() - 1];
    offsets.extend(lengths.iter().map(move |&length| {
        end += i64::from(length);
        end
    }));
}

/// Some rows of a result. Items have the type `T` that the caller stores them as.
pub struct Chunk<T> {
    pub itemsets: ListColumn<T>,
    pub supports: Vec<i64>,
    pub lengths: Vec<u32>,
    pub closures: ListColumn<T>,
    /// Each group, and how many rows in a row belong to it.
    pub groups: Vec<(u32, usize)>,
    pub rows: ListColumn<u32>,
}

impl<T> Default for Chunk<T> {
    fn default() -> Self {
        let (itemsets, supports, lengths, closures, groups, rows) = Default::default();
        Self { itemsets, supports, lengths, closures, groups, rows }
    }
}

impl<T> Chunk<T> {
    fn with_capacity(itemsets: usize, items: usize) -> Option<Self> {
        let mut offsets = try_with_capacity(itemsets + 1)?;
        offsets.push(0);
        Some(Self {
            itemsets: ListColumn { offsets, values: try_with_capacity(items)? },
            supports: try_with_capacity(itemsets)?,
            lengths: try_with_capacity(itemsets)?,
            ..Self::default()
        })
    }

    fn has_room(&self, itemsets: usize, items: usize) -> bool {
        self.supports.len() + itemsets <= self.supports.capacity()
            && self.itemsets.values.len() + items <= self.itemsets.values.capacity()
    }
}

pub type Deliver<'a, T> = &'a (dyn Fn(Chunk<T>) -> Result<()> + Sync);

pub struct Columns<'a, T> {
    /// Each item, by its code in the whole data.
    vocabulary: &'a [T],
    /// A stream hands its chunks over here; otherwise they are kept, and charged.
    deliver: Option<Deliver<'a, T>>,
    done: Vec<Chunk<T>>,
    chunk: Chunk<T>,
    expected: Option<(usize, usize)>,
    written: usize,
    batches: usize,
    /// The vocabulary of the current group's table.
    items: (Option<u32>, Vec<T>),
    codes: Vec<u8>,
}

impl<'a, T: Copy + Default + Send + Sync> Columns<'a, T> {
    pub fn new(vocabulary: &'a [T], deliver: Option<Deliver<'a, T>>) -> Self {
        Self {
            vocabulary,
            deliver,
            done: Vec::new(),
            chunk: Chunk::default(),
            expected: None,
            written: 0,
            batches: 0,
            items: (None, Vec::new()),
            codes: Vec::new(),
        }
    }

    /// The chunks that were kept, up to the last flush.
    pub fn into_chunks(self) -> Vec<Chunk<T>> {
        self.done
    }

    /// Chunks grow with the result, so that small results stay small and large ones have few.
    fn open_chunk(&mut self, itemsets: usize, items: usize, control: &Control) -> Result<()> {
        self.flush()?;
        let most = if self.deliver.is_some() { 4 << 20 } else { 256 << 20 } / size_of::<T>().max(8);
        let (rows, room) = self.expected.take().unwrap_or_else(|| {
            let room = (8 * self.written).clamp(FIRST_CHUNK_ITEMS, most);
            ((2 * room * itemsets / items).min(room), room)
        });
        self.chunk = Chunk::with_capacity(rows.max(itemsets), room.max(items))
            .ok_or_else(|| control.too_large(None))?;
        Ok(())
    }

    fn write_items(&mut self, origin: Origin, found: &Found) -> Result<()> {
        let (itemsets, total) = (found.lengths.len(), found.total_length());
        let Footprint { per_itemset, per_item } = self.footprint();
        origin.control.charge(itemsets * per_itemset + total * per_item)?;
        if !self.chunk.has_room(itemsets, total) {
            self.open_chunk(itemsets, total, origin.control)?;
        }
        self.written += total;
        let (group, items) = &mut self.items;
        if group.replace(origin.group) != Some(origin.group) {
            items.clear();
            items.extend(origin.codes.iter().map(|&code| self.vocabulary[code as usize]));
            // Any byte is then a valid index, which spares the check.
            items.resize(items.len().max(256), T::default());
        }
        let Chunk { itemsets: ListColumn { offsets, values }, supports, lengths, groups, .. } =
            &mut self.chunk;
        extend_offsets(offsets, &found.lengths);
        if found.masked {
            let items: &[T; 256] = items.first_chunk().expect("padded above");
            values
                .extend(found.unmask(&mut self.codes).iter().map(|&code| items[usize::from(code)]));
        } else {
            let items = &items[..];
            values.extend(found.codes.iter().map(|&code| items[code as usize]));
        }
        supports.extend(found.supports.iter().map(|&support| support as i64));
        lengths.extend_from_slice(&found.lengths);
        match groups.last_mut() {
            Some((group, rows)) if *group == origin.group => *rows += itemsets,
            _ => groups.push((origin.group, itemsets)),
        }
        if found.closure_lengths.is_empty() { Ok(()) } else { self.write_closures(origin, found) }
    }

    fn write_closures(&mut self, origin: Origin, found: &Found) -> Result<()> {
        let (lengths, codes, items) =
            (&found.closure_lengths, &found.closure_codes, &self.items.1[..]);
        if self.deliver.is_none() {
            origin.control.charge(8 * lengths.len() + size_of::<T>() * codes.len())?;
        }
        let ListColumn { offsets, values } = &mut self.chunk.closures;
        // Closures are no shorter than their generators, for which the chunk has its room.
        let room = self.chunk.itemsets.values.capacity().saturating_sub(values.len());
        if !try_grow(values, room.max(codes.len()))
            || !try_grow(offsets, self.chunk.supports.capacity() + 1 - offsets.len())
        {
            return Err(origin.control.too_large(None));
        }
        extend_offsets(offsets, lengths);
        values.extend(codes.iter().map(|&code| items[code as usize]));
        Ok(())
    }

    /// Writes a batch in parts whose row ids are few enough to be held before they are charged.
    fn write_with_rows(&mut self, origin: Origin, found: &mut Found) -> Result<()> {
        let finder = origin.rows.expect("called only with a finder");
        found.spell_out();
        let (mut cursor, mut part) = (finder.cursor(origin.control), Found::default());
        let (mut itemsets, mut closures) = (found.iter().peekable(), found.closures());
        while itemsets.peek().is_some() {
            part.clear();
            let mut rows = 0;
            while rows < 1 << 18
                && let Some((codes, support)) = itemsets.next()
            {
                part.push(codes, support);
                closures.next().into_iter().for_each(|closure| part.push_closure(closure));
                rows += support.min(finder.rows() as u64) as usize;
            }
            let held = self.chunk.rows.values.len();
            let most = if self.deliver.is_some() { 1 << 20 } else { 1 << 26 };
            if held > most {
                self.flush()?;
            }
            self.write_items(origin, &part)?;
            let ListColumn { offsets, values } = &mut self.chunk.rows;
            let before = values.len();
            if !try_grow(values, rows) {
                return Err(origin.control.too_large(None));
            }
            for (codes, _) in part.iter() {
                cursor.append(codes, values)?;
                offsets.push(values.len() as i64);
            }
            if self.deliver.is_none() {
                origin.control.charge(4 * (values.len() - before) + 8 * part.lengths.len())?;
            }
        }
        Ok(())
    }
}

impl<T: Copy + Default + Send + Sync> Output for Columns<'_, T> {
    const DETAIL: Detail = Detail::Items;
    const CLOSURES: bool = true;

    fn write(&mut self, origin: Origin, found: &mut Found) -> Result<()> {
        self.batches += 1;
        let is_due = self.batches > PATIENT_BATCHES || self.chunk.closures.values.len() > 1 << 20;
        if let (Some(deliver), true) = (self.deliver, is_due) {
            // Even an empty chunk gives the reader its chance to stop the search.
            self.batches = 0;
            deliver(std::mem::take(&mut self.chunk))?;
        }
        match origin.rows {
            _ if found.lengths.is_empty() => Ok(()),
            Some(_) => self.write_with_rows(origin, found),
            None => self.write_items(origin, found),
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.batches = 0;
        let mut chunk = std::mem::take(&mut self.chunk);
        match self.deliver {
            _ if chunk.supports.is_empty() => {}
            Some(deliver) => deliver(chunk)?,
            None => {
                chunk.itemsets.values.shrink_to_fit();
                chunk.itemsets.offsets.shrink_to_fit();
                chunk.supports.shrink_to_fit();
                chunk.lengths.shrink_to_fit();
                chunk.closures.values.shrink_to_fit();
                chunk.rows.values.shrink_to_fit();
                self.done.push(chunk);
            }
        }
        Ok(())
    }

    fn expect(&mut self, itemsets: usize, items: usize) {
        // Small groups share chunks.
        self.expected = (items > 8 * self.written).then_some((itemsets, items));
    }

    fn footprint(&self) -> Footprint {
        if self.deliver.is_none() { Footprint::frame(size_of::<T>()) } else { Footprint::default() }
    }
}
