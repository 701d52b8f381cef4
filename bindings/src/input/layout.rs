//! Where the values of each row are, in the chunks of a list column.
//!
//! The values that are read are numbered through all chunks, from 0: that is a value's *position*.

use std::ops::Range;

use itemsets_core::{Control, Workers, reserve, with_capacity};
use polars_arrow::array::{Array, ArrayRef};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::bitmap::bitmask::BitMask;

use crate::arrow::column::Column;
use crate::arrow::read::Nested;
use crate::failure::{Outcome, invalid};

/// Rows, distinct items and the length of a row must each stay below this.
pub const LIMIT: usize = 1 << 31;
/// How many rows one task looks through.
const STRETCH: usize = 1 << 16;
/// Starting a run costs about as much as reading so many values.
const RUN_COST: usize = 8;

pub struct Layout {
    pub chunks: Vec<Chunk>,
    /// Ascending. A row that is in none comes out empty.
    runs: Vec<Run>,
    pub rows: usize,
    pub values: usize,
}

pub struct Chunk {
    lists: ArrayRef,
    /// Only those between the offsets: a group's array has the values of the whole column.
    pub values: ArrayRef,
    /// Of `values`, if any is null.
    pub validity: Option<Bitmap>,
    first_row: usize,
}

/// Adjacent rows of one chunk.
struct Run {
    /// Numbered through the whole column.
    rows: Range<u32>,
    chunk: u32,
    /// The index of its first value among the chunk's.
    first: usize,
    position: usize,
}

/// Adjacent values of one chunk.
pub struct Span {
    pub chunk: usize,
    /// Indices into the chunk's `values`.
    pub values: Range<usize>,
    /// How far into the positions that were asked for they start.
    pub offset: usize,
}

impl Span {
    /// The part that belongs to these values, of a buffer for all that were asked for.
    pub fn of<'a>(&self, codes: &'a mut [u32]) -> &'a mut [u32] {
        &mut codes[self.offset..][..self.values.len()]
    }

    /// The same values, `size` at a time.
    pub fn pieces(self, size: usize) -> impl Iterator<Item = Span> {
        let Self { chunk, values, offset } = self;
        values.clone().step_by(size).map(move |first| Self {
            chunk,
            values: first..values.end.min(first + size),
            offset: offset + (first - values.start),
        })
    }
}

impl Chunk {
    fn new(lists: &ArrayRef, first_row: usize) -> Self {
        let nested = Nested::of(&**lists).expect("a list column");
        let first = nested.start(0);
        let values = nested.elements().sliced(first, nested.start(lists.len()) - first);
        let validity = values.validity().filter(|valid| valid.unset_bits() > 0).cloned();
        Self { lists: lists.clone(), values, validity, first_row }
    }

    fn nested(&self) -> Nested<'_> {
        Nested::of(&*self.lists).expect("a list column")
    }

    /// Whether all its rows are to be read, as can be told without looking at them.
    fn is_plain(&self, shortest: usize) -> bool {
        shortest <= 1 && !self.lists.has_nulls() && self.values.len() < LIMIT
    }

    /// The runs among `rows`. They leave out the values behind null rows, and stretches of rows
    /// that are shorter than `shortest` where that repays starting another run.
    fn runs(
        &self,
        rows: Range<usize>,
        shortest: usize,
        control: &Control,
    ) -> itemsets_core::Result<Vec<Range<usize>>> {
        let (lists, validity) = (self.nested(), self.lists.validity());
        let (mut runs, mut open, mut is_barred) = (Vec::new(), rows.start..rows.start, false);
        for row in rows {
            let len = lists.span(row).len();
            if validity.is_some_and(|valid| !valid.get_bit(row)) {
                is_barred |= len > 0;
            } else if len >= LIMIT {
                let text = format!("a row has {len} items; the limit is 2^31 - 1");
                return Err(itemsets_core::Error::Invalid(text));
            } else if len >= shortest {
                if is_barred || lists.start(row) - lists.start(open.end) >= RUN_COST {
                    reserve(&mut runs, 1, control)?;
                    runs.push(std::mem::replace(&mut open, row..row));
                }
                (open.end, is_barred) = (row + 1, false);
            }
        }
        runs.push(open);
        Ok(runs)
    }
}

impl Layout {
    /// Rows of fewer than `shortest` values may come out empty.
    pub fn new(column: &Column, shortest: usize, control: &Control) -> Outcome<Self> {
        if column.len() >= LIMIT {
            let rows = column.len();
            return Err(invalid(format!("the data has {rows} rows; the limit is 2^31 - 1")));
        }
        let mut layout = Self { chunks: Vec::new(), runs: Vec::new(), rows: 0, values: 0 };
        for lists in &column.chunks {
            layout.chunks.push(Chunk::new(lists, layout.rows));
            layout.rows += lists.len();
        }
        if layout.chunks.iter().all(|chunk| chunk.is_plain(shortest)) {
            for (chunk, lists) in column.chunks.iter().enumerate() {
                layout.push(chunk, 0..lists.len());
            }
            return Ok(layout);
        }
        let mut stretches = Vec::new();
        for (chunk, lists) in column.chunks.iter().enumerate() {
            let firsts = (0..lists.len()).step_by(STRETCH);
            stretches.extend(firsts.map(|first| (chunk, first..lists.len().min(first + STRETCH))));
        }
        let found = Workers::for_work(layout.rows / 2, control)
            .map(stretches.into_iter(), |(chunk, rows)| {
                Ok((chunk, layout.chunks[chunk].runs(rows, shortest, control)?))
            })?;
        layout.runs = with_capacity(found.iter().map(|(_, runs)| runs.len()).sum(), control)?;
        for (chunk, runs) in found {
            control.check()?;
            runs.into_iter().for_each(|rows| layout.push(chunk, rows));
        }
        Ok(layout)
    }

    fn push(&mut self, chunk: usize, rows: Range<usize>) {
        let (lists, first_row) = (self.chunks[chunk].nested(), self.chunks[chunk].first_row);
        let (start, end) = (lists.start(rows.start), lists.start(rows.end));
        if start < end {
            let rows = (first_row + rows.start) as u32..(first_row + rows.end) as u32;
            let first = start - lists.start(0);
            self.runs.push(Run { rows, chunk: chunk as u32, first, position: self.values });
            self.values += end - start;
        }
    }

    /// Each chunk's values, as `read` gives them.
    pub fn read<'a, R>(&'a self, read: impl Fn(&'a dyn Array) -> Option<R>) -> Option<Vec<R>> {
        self.chunks.iter().map(|chunk| read(&*chunk.values)).collect()
    }

    /// The runs that end after `row`.
    fn runs_from(&self, row: usize) -> &[Run] {
        &self.runs[self.runs.partition_point(|run| run.rows.end as usize <= row)..]
    }

    /// The position at which `row` starts. The row after the last has one too.
    pub fn start(&self, row: usize) -> usize {
        let Some(run) = self.runs_from(row).first() else { return self.values };
        let chunk = &self.chunks[run.chunk as usize];
        let (lists, row) = (chunk.nested(), row.max(run.rows.start as usize) - chunk.first_row);
        run.position + (lists.start(row) - lists.start(0) - run.first)
    }

    /// Writes the position at which each of `rows` ends.
    pub fn ends(&self, rows: Range<usize>, mut ends: &mut [usize]) {
        let mut row = rows.start;
        for run in self.runs_from(row) {
            let own =
                (run.rows.start as usize).clamp(row, rows.end)..rows.end.min(run.rows.end as _);
            let (before, rest) = ends.split_at_mut(own.start - row);
            before.fill(run.position);
            if own.is_empty() {
                return;
            }
            let chunk = &self.chunks[run.chunk as usize];
            let lists = chunk.nested();
            let shift = run.position.wrapping_sub(lists.start(0) + run.first);
            let (within, rest) = rest.split_at_mut(own.len());
            for (end, next) in within.iter_mut().zip(own.start - chunk.first_row + 1..) {
                *end = lists.start(next).wrapping_add(shift);
            }
            (row, ends) = (own.end, rest);
        }
        ends.fill(self.values);
    }

    /// The values at `positions`.
    pub fn spans(&self, positions: Range<usize>) -> impl Iterator<Item = Span> {
        let after = self.runs.partition_point(|run| run.position <= positions.start);
        (after.saturating_sub(1)..self.runs.len()).map_while(move |nth| {
            let run = &self.runs[nth];
            let next = self.runs.get(nth + 1).map_or(self.values, |next| next.position);
            let (start, end) = (run.position.max(positions.start), next.min(positions.end));
            (start < end).then(|| Span {
                chunk: run.chunk as usize,
                values: run.first + (start - run.position)..run.first + (end - run.position),
                offset: start - positions.start,
            })
        })
    }

    /// The chunk of the value at `position`, and its index there.
    pub fn place(&self, position: usize) -> (usize, usize) {
        let span = self.spans(position..position + 1).next().expect("there is such a value");
        (span.chunk, span.values.start)
    }

    /// All positions, `size` at a time.
    pub fn blocks(&self, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
        (0..self.values).step_by(size).map(move |first| first..self.values.min(first + size))
    }

    /// Calls `visit` with the place in `span` of each null.
    pub fn nulls(&self, span: &Span, mut visit: impl FnMut(usize)) {
        let Some(validity) = &self.chunks[span.chunk].validity else { return };
        let bits = BitMask::from_bitmap(validity).sliced(span.values.start, span.values.len());
        for first in (0..bits.len()).step_by(32) {
            let mut nulls =
                !bits.get_u32(first) & u32::MAX >> (first + 32).saturating_sub(bits.len());
            while nulls != 0 {
                visit(first + nulls.trailing_zeros() as usize);
                nulls &= nulls - 1;
            }
        }
    }
}
