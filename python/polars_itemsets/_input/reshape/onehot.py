"""From a column per item."""

from collections.abc import Iterator
from typing import overload

import polars as pl
import polars.selectors as cs

from polars_itemsets._input.frames import as_frame
from polars_itemsets._input.lists import (
    OFFSET_BYTES,
    POSITION_BYTES,
    TEXT_BYTES,
    regroup,
)
from polars_itemsets._input.reshape import shared
from polars_itemsets._input.reshape.shared import (
    MOST_REPEATS,
    Columns,
    Eager,
    apply,
    repeat,
    split_columns,
)
from polars_itemsets._runtime.errors import DataError, Message, Option, OptionTypeError
from polars_itemsets._runtime.memory import require_memory

# Each block of rows costs a few calls for each column.
_LEAST_ROWS = 1024


@overload
def from_onehot(
    df: pl.LazyFrame, columns: Columns = None, *, counts: bool = False
) -> pl.LazyFrame: ...
@overload
def from_onehot(df: Eager, columns: Columns = None, *, counts: bool = False) -> pl.DataFrame: ...
def from_onehot(
    df: Eager | pl.LazyFrame, columns: Columns = None, *, counts: bool = False
) -> pl.DataFrame | pl.LazyFrame:
    """Turn a table that has a Boolean or 0/1 column per item into lists of the columns' names.

    Parameters
    ----------
    df
        A Polars frame, or a table of pandas, PyArrow or DuckDB. A lazy frame gives a lazy result,
        which reports bad values when it is collected.
    columns
        The items' columns, by name or selector; by default all Boolean and numeric ones. False, 0,
        null and NaN are no item.
    counts
        Take numbers above 1 as repeats of the item, for `multiset=True`, and not as an error.

    Returns
    -------
    DataFrame or LazyFrame
        The other columns, then `items`.

    Examples
    --------
    >>> table = pl.DataFrame({"guest": ["a", "b"], "tea": [1, 0], "gin": [True, True]})
    >>> from_onehot(table).rows()
    [('a', ['tea', 'gin']), ('b', ['gin'])]
    """
    frame = as_frame(df)
    schema = frame.collect_schema()
    possible = cs.boolean() | cs.numeric() | cs.by_dtype(pl.Null)
    names, others = split_columns(schema, possible if columns is None else columns)
    for name in names:
        if not (schema[name].is_numeric() or schema[name] in (pl.Boolean, pl.Null)):
            raise OptionTypeError(
                "a one-hot column must be Boolean or numeric, but {0!r} is {1}; "
                "leave it out of {columns}, or use from_categories",
                name,
                schema[name],
            )

    def gather(table: pl.DataFrame) -> pl.DataFrame:
        items = _marked_names([table.get_column(name) for name in names], counts)
        return pl.DataFrame([*map(table.get_column, others), items])

    return apply(gather, frame, row_by_row=True)


def _marked_names(columns: list[pl.Series], counts: bool) -> pl.Series:
    """Per row, the names of its marked columns, in memory that grows with the marks alone."""
    blocks = list(_blocks(columns, counts))
    if counts:
        _require_room_for_repeats(columns, pl.concat([marks for _, marks in blocks]))
    names = pl.Series([column.name for column in columns])
    lists = []
    for height, marks in blocks:
        items = names.gather(marks["column"])
        bounds = marks["row"].search_sorted(pl.int_range(height + 1, dtype=pl.UInt32, eager=True))
        if counts:
            items, bounds = repeat(items, marks["times"].cast(pl.UInt32), bounds)
        lists.append(regroup(items, bounds.diff(null_behavior="drop")))
    return pl.concat(lists)


def _blocks(columns: list[pl.Series], counts: bool) -> Iterator[tuple[int, pl.DataFrame]]:
    """The height and the marks of each block of rows, by row. Sparse blocks are taller."""
    start = n_marks = 0
    height = max(_LEAST_ROWS, shared.BATCH // len(columns))
    while True:
        height = min(height, len(columns[0]) - start)
        step = max(1, shared.BATCH // 4 // max(1, height))
        parts = []
        for first in range(0, len(columns), step):
            parts.append(
                _marks([c.slice(start, height) for c in columns[first : first + step]], first)
            )
            _check_marks(columns, parts[-1], counts)
            n_marks += parts[-1].height
            n_bytes = n_marks * TEXT_BYTES + (start + height) * OFFSET_BYTES
            require_memory(n_bytes, "the first {0:,} items of the one-hot table", n_marks)
        marks = pl.concat(parts if counts else [part.drop("times") for part in parts])
        yield height, marks.sort("row", maintain_order=True)
        start += height
        if start == len(columns[0]):
            return
        height = max(_LEAST_ROWS, min(4 * height, height * shared.BATCH // (marks.height + height)))


def _marks(columns: list[pl.Series], first: int) -> pl.DataFrame:
    """The cells that are not 0. One long Series is far quicker than a query of many columns."""
    cells = pl.concat([column.cast(pl.Float64) for column in columns], rechunk=True)
    found = ((cells != 0) & cells.is_not_nan()).arg_true()
    height = max(1, len(columns[0]))
    return pl.DataFrame(
        {"column": found // height + first, "row": found % height, "times": cells.gather(found)}
    )


def _check_marks(columns: list[pl.Series], marks: pl.DataFrame, counts: bool) -> None:
    times = marks["times"]
    wrong = ((times < 0) | (times != times.floor()) if counts else times != 1).arg_true()
    if len(wrong):
        position, _, value = marks.row(wrong[0])
        marks_only = Message("0 and 1 ({0} allows repeats)", Option("counts", True))
        raise DataError(
            "the column {0!r} holds {1:.15g}, but a one-hot column has only {2}; "
            "if it is no item, name the items in {columns}",
            columns[position].name,
            value,
            "whole numbers from 0" if counts else marks_only,
        )


def _require_room_for_repeats(columns: list[pl.Series], marks: pl.DataFrame) -> None:
    option, n_items = Option("counts", True), float(marks["times"].sum())
    if n_items > MOST_REPEATS + marks.height:
        position, _, value = marks.top_k(1, by="times").row(0)
        raise DataError(
            "{0} would add more than {1:,} items, the most from the column "
            "{2!r}, which holds {3:.15g}; cap it, or leave it out of {columns}",
            option,
            MOST_REPEATS,
            columns[position].name,
            value,
        )
    n_bytes = n_items * TEXT_BYTES + (n_items - marks.height) * POSITION_BYTES
    require_memory(n_bytes, "{0:,.0f} items, as {1} repeats them,", n_items, option)
