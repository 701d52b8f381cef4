//! The columns of any result, as the buffers of Arrow arrays.
//!
//! Items have the type `T`: codes on the way, and in the end whatever the caller stores them as.

use std::ops::Range;

use crate::runtime::buffer::reserve_addresses;
use crate::runtime::control::Control;
use crate::runtime::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    /// A list of items.
    Items,
    /// A list of positions of rows.
    Rows,
    Int64,
    UInt32,
    Float64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub dtype: ColumnType,
}

impl Field {
    pub(crate) const SUPPORT: Field = Field::new("support", ColumnType::Int64);
    pub(crate) const LENGTH: Field = Field::new("length", ColumnType::UInt32);
    pub(crate) const ROWS: Field = Field::new("rows", ColumnType::Rows);
    /// The number of each row's group, in whose place the caller puts its keys.
    pub(crate) const GROUP: Field = Field::new("group", ColumnType::UInt32);

    pub(crate) const fn new(name: &'static str, dtype: ColumnType) -> Self {
        Self { name, dtype }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ListColumn<T> {
    /// They start at zero, never fall, and end at the number of values.
    pub offsets: Vec<i64>,
    pub values: Vec<T>,
}

impl<T> Default for ListColumn<T> {
    fn default() -> Self {
        Self { offsets: vec![0], values: Vec::new() }
    }
}

impl<T> ListColumn<T> {
    #[inline]
    fn span(&self, rows: &Range<usize>) -> Range<usize> {
        self.offsets[rows.start] as usize..self.offsets[rows.end] as usize
    }

    /// Makes one list of the values pushed since the last list ended.
    #[inline]
    pub(crate) fn end_list(&mut self) {
        self.offsets.push(self.values.len() as i64);
    }

    #[inline]
    fn extend_from(
        &mut self,
        from: &ListColumn<u32>,
        rows: Range<usize>,
        convert: impl Fn(u32) -> T,
        control: &Control,
    ) -> Result<()> {
        let span = from.span(&rows);
        let shift = self.values.len() as i64 - span.start as i64;
        append(&mut self.offsets, &from.offsets[1..][rows], |end| end + shift, control)?;
        append(&mut self.values, &from.values[span], convert, control)
    }

    fn clear(&mut self) {
        self.offsets.truncate(1);
        self.values.clear();
    }

    fn shrink_to_fit(&mut self) {
        self.offsets.shrink_to_fit();
        self.values.shrink_to_fit();
    }
}

#[inline]
fn append<From: Copy, To>(
    to: &mut Vec<To>,
    from: &[From],
    convert: impl Fn(From) -> To,
    control: &Control,
) -> Result<()> {
    reserve_addresses(to, from.len(), control)?;
    to.extend(from.iter().map(|&value| convert(value)));
    Ok(())
}

#[derive(Clone, Debug, PartialEq)]
pub enum Column<T> {
    Items(ListColumn<T>),
    Rows(ListColumn<u32>),
    Int64(Vec<i64>),
    UInt32(Vec<u32>),
    Float64(Vec<f64>),
}

/// Evaluates `$lists` for a column of lists and `$numbers` for any other, with its contents as `$it`.
macro_rules! either {
    ($column:expr, $it:ident => $lists:expr, $numbers:expr) => {
        match $column {
            Column::Items($it) => $lists,
            Column::Rows($it) => $lists,
            Column::Int64($it) => $numbers,
            Column::UInt32($it) => $numbers,
            Column::Float64($it) => $numbers,
        }
    };
}

impl<T> Column<T> {
    pub fn new(dtype: ColumnType) -> Self {
        match dtype {
            ColumnType::Items => Column::Items(ListColumn::default()),
            ColumnType::Rows => Column::Rows(ListColumn::default()),
            ColumnType::Int64 => Column::Int64(Vec::new()),
            ColumnType::UInt32 => Column::UInt32(Vec::new()),
            ColumnType::Float64 => Column::Float64(Vec::new()),
        }
    }

    pub(crate) fn dtype(&self) -> ColumnType {
        match self {
            Column::Items(_) => ColumnType::Items,
            Column::Rows(_) => ColumnType::Rows,
            Column::Int64(_) => ColumnType::Int64,
            Column::UInt32(_) => ColumnType::UInt32,
            Column::Float64(_) => ColumnType::Float64,
        }
    }

    pub(crate) fn len(&self) -> usize {
        either!(self, it => it.offsets.len() - 1, it.len())
    }

    /// What these `rows` take once an item takes `item_bytes`.
    #[inline]
    pub(crate) fn bytes(&self, rows: Range<usize>, item_bytes: usize) -> usize {
        match self {
            Column::Items(lists) => 8 * rows.len() + item_bytes * lists.span(&rows).len(),
            Column::Rows(lists) => 8 * rows.len() + 4 * lists.span(&rows).len(),
            Column::Int64(_) | Column::Float64(_) => 8 * rows.len(),
            Column::UInt32(_) => 4 * rows.len(),
        }
    }

    /// Appends some `rows` of a column of the same type, with the `item` for each of its codes.
    #[inline]
    pub(crate) fn extend_from(
        &mut self,
        from: &Column<u32>,
        rows: Range<usize>,
        item: impl Fn(u32) -> T,
        control: &Control,
    ) -> Result<()> {
        use std::convert::identity as same;
        match (self, from) {
            (Self::Items(to), Column::Items(from)) => to.extend_from(from, rows, item, control),
            (Self::Rows(to), Column::Rows(from)) => to.extend_from(from, rows, same, control),
            (Self::Int64(to), Column::Int64(from)) => append(to, &from[rows], same, control),
            (Self::UInt32(to), Column::UInt32(from)) => append(to, &from[rows], same, control),
            (Self::Float64(to), Column::Float64(from)) => append(to, &from[rows], same, control),
            _ => unreachable!("the batches of one job have the same columns"),
        }
    }

    pub(crate) fn clear(&mut self) {
        either!(self, it => it.clear(), it.clear())
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        either!(self, it => it.shrink_to_fit(), it.shrink_to_fit())
    }
}

/// Appends some `rows` of each of `from` to its like in `to`.
pub(crate) fn extend_all(
    to: &mut [Column<u32>],
    from: &[Column<u32>],
    rows: Range<usize>,
    control: &Control,
) -> Result<()> {
    to.iter_mut()
        .zip(from)
        .try_for_each(|(to, from)| to.extend_from(from, rows.clone(), |code| code, control))
}

/// Some rows of a result: a column for each of its fields.
pub type Chunk<T> = Vec<Column<T>>;

pub struct Answer<T> {
    pub fields: Vec<Field>,
    pub chunks: Vec<Chunk<T>>,
}
