"""Columns of lists: making them from their items, and the memory that they take."""

import polars as pl
from polars.datatypes import DataTypeClass

ITEMS = "items"

OFFSET_BYTES, POSITION_BYTES = 8, 4
# A string takes 16 bytes, which hold up to 12 of text. Longer text lies elsewhere.
TEXT_BYTES, INLINE_TEXT_BYTES = 16, 12


def bytes_each(dtype: pl.DataType | DataTypeClass) -> float:
    """The least that a value takes, which is what a copy takes when it can share its text."""
    if dtype in (pl.String, pl.Binary):
        return TEXT_BYTES
    if isinstance(dtype, pl.Array):
        return dtype.size * bytes_each(dtype.inner)
    return pl.Series(dtype=dtype).clear(8).estimated_size() / 8


def regroup(values: pl.Series, lengths: pl.Series) -> pl.Series:
    """The `items` column that takes `lengths` of `values` for each row in turn."""
    if lengths.is_empty():
        return pl.Series(ITEMS, [], dtype=pl.List(values.dtype))
    # Polars makes no lists from offsets. But lists of nulls are only offsets, and `list.eval` puts
    # them around what an elementwise function returns for their elements, without a copy.
    hollow = pl.select(pl.lit(None).repeat_by(lengths.cast(pl.UInt32).rechunk()).alias(ITEMS))
    batch_sizes = []

    def fill(nulls: pl.Series) -> pl.Series:
        batch_sizes.append(len(nulls))
        return values.head(len(nulls))

    filled = pl.element().map_batches(fill, values.dtype, is_elementwise=True)
    rows = hollow.to_series().list.eval(filled)
    if batch_sizes == [len(values)]:
        return rows
    # Polars is free to pass the elements in several batches, which do not say where they begin.
    ends = lengths.cum_sum()
    copied = pl.lit(values.implode()).list.gather(pl.int_ranges(ends - lengths, ends))
    return pl.select(copied.alias(ITEMS)).to_series()
