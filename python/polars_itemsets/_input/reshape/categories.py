"""From an ordinary table, whose cells become items `column=value`."""

from typing import cast, overload

import polars as pl
import polars.selectors as cs

from polars_itemsets._input.frames import ITEMS, as_frame
from polars_itemsets._input.lists import (
    INLINE_TEXT_BYTES,
    TEXT_BYTES,
)
from polars_itemsets._input.reshape import shared
from polars_itemsets._input.reshape.shared import (
    Columns,
    Eager,
    batches,
    by_position,
    split_columns,
)
from polars_itemsets._runtime.errors import OptionTypeError
from polars_itemsets._runtime.memory import require_memory

# Each batch costs a query over all columns.
_LEAST_ROWS = 256


@overload
def from_categories(df: pl.LazyFrame, columns: Columns = None) -> pl.LazyFrame: ...
@overload
def from_categories(df: Eager, columns: Columns = None) -> pl.DataFrame: ...
def from_categories(
    df: Eager | pl.LazyFrame, columns: Columns = None
) -> pl.DataFrame | pl.LazyFrame:
    """Turn each cell of an ordinary table into an item `column=value`.

    Parameters
    ----------
    df
        A Polars frame, or a table of pandas, PyArrow or DuckDB. A lazy frame gives a lazy result.
    columns
        The columns to turn into items, by name or selector; by default all. Only null is no item.
        A value gives one item whatever its type: 1 and 1.0 are both `column=1`.

    Returns
    -------
    DataFrame or LazyFrame
        The other columns, then `items`.

    Examples
    --------
    >>> table = pl.DataFrame({"cap": ["flat", None], "rings": [1, 0]})
    >>> from_categories(table).rows()
    [(['cap=flat', 'rings=1'],), (['rings=0'],)]
    """
    frame = as_frame(df)
    schema = frame.collect_schema()
    names, others = split_columns(schema, cs.all() if columns is None else columns)
    positions = {name: position for position, name in enumerate(schema)}
    labels = [f"{name}=" + _as_text(pl.nth(positions[name]), name, schema[name]) for name in names]
    result = by_position(schema, others), pl.list(labels).list.drop_nulls().alias(ITEMS)
    if isinstance(frame, pl.LazyFrame):
        return frame.select(result)
    height = max(_LEAST_ROWS, shared.BATCH // 2 // len(names))
    n_bytes = sum(_label_bytes(frame.get_column(name)) for name in names)
    # A batch holds its labels three times: as columns, as lists, and without nulls.
    n_bytes *= 1 + 2 * min(1, height / max(1, frame.height))
    require_memory(n_bytes, "the items of {0:,} rows by {1:,} columns", frame.height, len(names))
    return pl.concat([batch.select(result) for batch in batches(frame, height)])


def _label_bytes(column: pl.Series) -> float:
    """About what the labels of `column` take, each with its own copy of the name and the text."""
    name, column = column.name, column.alias("")  # Or "^a$" is a pattern.
    if column.dtype == pl.String:
        text = column.str.len_bytes().mean()
    elif column.dtype in (pl.Categorical, pl.Enum):
        text = column.cat.len_bytes().mean()
    elif column.dtype == pl.Binary:
        text = column.bin.size().mean()
    else:
        text = 26 if column.dtype == pl.Datetime else 4
    length = len(name.encode()) + 1 + cast(float, text or 0)
    return column.count() * (TEXT_BYTES + (length if length > INLINE_TEXT_BYTES else 0))


def _as_text(column: pl.Expr, name: str, dtype: pl.DataType) -> pl.Expr:
    """A value's text, which must not depend on the type that the other rows gave its column."""
    if dtype.is_nested() or dtype == pl.Object:
        raise OptionTypeError(
            "the column {0!r} is {1}, not a category; leave it out of {columns}", name, dtype
        )
    if dtype == pl.Duration:
        return column.dt.to_string("polars").str.replace(r"^0[mn]s$", "0µs")
    if isinstance(dtype, pl.Datetime):
        # Six decimals as in Polars' default unit, and nine only for a value that needs them.
        zone = "%:z" if dtype.time_zone else ""
        text = column.dt.to_string(f"%Y-%m-%d %H:%M:%S%.6f{zone}")
        if dtype.time_unit != "ns":
            return text
        return (
            pl.when(column.to_physical() % 1000 == 0).then(text).otherwise(column.cast(pl.String))
        )
    if dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    if isinstance(dtype, pl.Decimal) and dtype.scale:
        return column.cast(pl.String).str.strip_chars_end("0").str.strip_suffix(".")
    if dtype.is_float():
        # Through its text, a Float32 0.1 becomes 0.1 and not 0.10000000149011612.
        wide = column if dtype == pl.Float64 else column.cast(pl.String).cast(pl.Float64)
        exact = column.cast(pl.Float64)
        is_whole = (exact == exact.floor()) & (exact.abs() <= 2.0**64)
        whole = pl.when(is_whole).then(exact).cast(pl.Int128).cast(pl.String)
        return whole.fill_null(pl.when(~is_whole).then(wide).cast(pl.String))
    return column.cast(pl.String)
