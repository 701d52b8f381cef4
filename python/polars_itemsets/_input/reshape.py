"""From long, one-hot and ordinary tables to a list of items per row."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias, overload

import polars as pl
import polars.selectors as cs

from polars_itemsets._input.frames import (
    ITEMS,
    ArrowStream,
    as_frame,
    listed,
    regroup,
    require_columns,
)
from polars_itemsets._runtime.errors import DataError, Message, Option, OptionError, OptionTypeError

Names: TypeAlias = str | Sequence[str]
Columns: TypeAlias = Names | cs.Selector | None
Eager: TypeAlias = pl.DataFrame | ArrowStream

# Quantities may add this many items to a table: 1 GB as strings. One mistyped barcode in a
# quantity column would otherwise take all memory.
MOST_REPEATS = 2**26
_CELLS_AT_ONCE = 2**18


@overload
def from_long(
    df: pl.LazyFrame, id: Names, item: str, *, quantity: str | None = None, keep: Names = ()
) -> pl.LazyFrame: ...
@overload
def from_long(
    df: Eager, id: Names, item: str, *, quantity: str | None = None, keep: Names = ()
) -> pl.DataFrame: ...
def from_long(
    df: Eager | pl.LazyFrame, id: Names, item: str, *, quantity: str | None = None, keep: Names = ()
) -> pl.DataFrame | pl.LazyFrame:
    """Gather a table that has one line per (id, item) into one row per id.

    Parameters
    ----------
    df
        A Polars frame, or a table of pandas, PyArrow or DuckDB. A lazy frame gives a lazy result,
        which reports bad values when it is collected.
    id
        The column, or columns, that say which row a line belongs to. A null id is an error.
    item
        The column of items. A null or NaN is no item, and its id stays a row.
    quantity
        A column of whole numbers, zero or more, that repeat the item, for `multiset=True`.
    keep
        Columns to carry along. Each must have one value within an id.

    Returns
    -------
    DataFrame or LazyFrame
        The `id` and `keep` columns, then `items`. Rows come in order of first appearance.

    Examples
    --------
    >>> lines = pl.DataFrame({"bill": [7, 7, 3], "drink": ["tea", "gin", "tea"], "n": [2, 1, 0]})
    >>> from_long(lines, "bill", "drink", quantity="n").rows()
    [(7, ['tea', 'tea', 'gin']), (3, [])]
    """
    frame = as_frame(df)
    schema = frame.collect_schema()
    ids = as_names(id, "id")
    kept = [name for name in as_names(keep, "keep") if name not in ids]
    if not ids:
        raise OptionError("{id} must name at least one column")
    if not isinstance(item, str):
        raise OptionTypeError("{item} must be the name of one column, not {0!r}", item)
    quantities = [] if quantity is None else [quantity]
    for argument, names in {
        "id": ids,
        "item": [item],
        "quantity": quantities,
        "keep": kept,
    }.items():
        require_columns(schema, argument, names)
    if item in ids + kept:
        raise OptionError("the column {0!r} is {item}, so it cannot be in {id} or {keep} too", item)
    _require_free_name(ids + kept)
    if quantity is not None and not schema[quantity].is_numeric():
        raise OptionTypeError(
            "{quantity} must be a column of numbers, but {0!r} is {1}; "
            "convert it with pl.col({0!r}).cast(pl.Int64)",
            quantity,
            schema[quantity],
        )

    def gather(lines: pl.DataFrame) -> pl.DataFrame:
        return _gather_lines(lines, ids, item, quantity, kept)

    used = _at(schema, list(dict.fromkeys([*ids, *kept, item, *quantities])))
    return _apply(gather, frame.select(used), row_by_row=False)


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
    names, others = _split_columns(schema, possible if columns is None else columns)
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

    return _apply(gather, frame, row_by_row=True)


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
    names, others = _split_columns(schema, cs.all() if columns is None else columns)
    positions = {name: position for position, name in enumerate(schema)}
    labels = [f"{name}=" + _as_text(pl.nth(positions[name]), name, schema[name]) for name in names]
    return frame.select(_at(schema, others), pl.list(labels).list.drop_nulls().alias(ITEMS))


def as_names(names: Names, argument: str) -> list[str]:
    """One column name or several, as a list without repeats."""
    given = list(names) if isinstance(names, list | tuple) else [names]
    if not all(isinstance(name, str) for name in given):
        raise OptionTypeError(
            "{0} must be a column name or a list of them, not {1!r}", Option(argument), names
        )
    return list(dict.fromkeys(map(str, given)))


def _at(schema: Collection[str], names: Sequence[str]) -> pl.Expr:
    """These columns by position, because pl.col takes "*" and "^a$" for patterns."""
    positions = {name: position for position, name in enumerate(schema)}
    return cs.by_index([positions[name] for name in names]).as_expr()


def _apply(
    reshape: Callable[[pl.DataFrame], pl.DataFrame],
    frame: pl.DataFrame | pl.LazyFrame,
    *,
    row_by_row: bool,
) -> pl.DataFrame | pl.LazyFrame:
    """Reshape now, or as a step of the query: no expression can raise an error of our own."""
    if isinstance(frame, pl.DataFrame):
        return reshape(frame)
    schema = reshape(pl.DataFrame(schema=frame.collect_schema())).schema
    return frame.map_batches(reshape, schema=schema, streamable=row_by_row)


def _require_free_name(carried: Collection[str]) -> None:
    if ITEMS in carried:
        raise ValueError(f"the result's lists are called {ITEMS!r}, so rename or drop that column")


def _split_columns(schema: pl.Schema, columns: Names | cs.Selector) -> tuple[list[str], list[str]]:
    """The columns that give items, and the rest."""
    if isinstance(columns, cs.Selector):
        names = list(cs.expand_selector(schema, columns))
    else:
        names = as_names(columns, "columns")
        require_columns(schema, "columns", names)
    if not names:
        raise DataError(
            "no column gives items; the data has {0}. {columns} chooses among them: "
            "Boolean or 0/1 ones for from_onehot, any for from_categories",
            listed(schema),
        )
    chosen = set(names)
    others = [name for name in schema if name not in chosen]
    _require_free_name(others)
    return names, others


def _gather_lines(
    lines: pl.DataFrame, ids: list[str], item: str, quantity: str | None, kept: list[str]
) -> pl.DataFrame:
    for name in ids:
        missing = _nan_as_null(lines[name]).is_null()
        if missing.any():
            raise DataError(
                "{id} column {0!r} has no value in {1}; fill it in, "
                "or drop such lines with .drop_nulls({0!r})",
                name,
                _first_line(lines, missing),
            )
    values = _nan_as_null(lines[item])
    items = _at(lines.columns, [item])
    if quantity is not None:
        times = _checked_quantities(lines, quantity, values.is_not_null())
        # Positions are repeated, so that repeats of a string share its text.
        positions = pl.int_range(lines.height, dtype=pl.UInt32, eager=True)
        repeats = pl.select(pl.lit(positions).repeat_by(times)).to_series()
        lines, items = lines.with_columns(repeats.alias(item)), items.explode()
    elif values.has_nulls():
        lines, items = lines.with_columns(values), items.drop_nulls()

    carried = [_at(lines.columns, kept).unique(maintain_order=True)] if kept else []
    rows = lines.group_by(_at(lines.columns, ids), maintain_order=True).agg(
        *carried, items.alias(ITEMS)
    )
    rows = rows.with_columns(_only_value(rows, ids, name) for name in kept)
    if quantity is None:
        return rows
    return rows.with_columns(regroup(values.gather(rows[ITEMS].explode()), rows[ITEMS].list.len()))


def _nan_as_null(column: pl.Series) -> pl.Series:
    return column.fill_nan(None) if column.dtype.is_float() else column


def _first_line(lines: pl.DataFrame, wrong: pl.Series) -> str:
    positions = wrong.arg_true()
    cells = lines.row(positions[0], named=True)
    more = f" and {len(positions) - 1:,} more" if len(positions) > 1 else ""
    return f"the line {cells} (position {positions[0]}, from 0){more}"


def _checked_quantities(lines: pl.DataFrame, name: str, has_item: pl.Series) -> pl.Series:
    quantities = lines[name].cast(pl.Float64).fill_nan(None)
    column = f"pl.col({name!r})"
    faults = {
        "missing": (quantities.is_null() & has_item, f"{column}.is_not_null()"),
        "negative": (quantities < 0, f"{column} >= 0"),
        "fractional": (quantities != quantities.floor(), f"{column} % 1 == 0"),
    }
    for fault, (wrong, condition) in faults.items():
        if wrong.any():
            raise DataError(
                "{quantity} is {0} in {1}; leave {quantity} out, "
                "or first drop such lines with .filter({2})",
                fault,
                _first_line(lines, wrong),
                condition,
            )
    quantities = quantities.fill_null(0) * has_item
    if not quantities.sum() <= MOST_REPEATS + lines.height:
        raise DataError(
            "{quantity} would add more than {0:,} items, the most from {1}; leave {quantity} out, "
            "or first cap it with .with_columns({2}.clip(upper_bound=100))",
            MOST_REPEATS,
            _first_line(lines, quantities == quantities.max()),
            column,
        )
    return quantities.cast(pl.UInt32)


def _only_value(rows: pl.DataFrame, ids: list[str], name: str) -> pl.Series:
    varying = (rows[name].list.len() > 1).arg_true()
    if len(varying):
        row = rows.row(varying[0], named=True)
        key = {id_name: row[id_name] for id_name in ids}
        raise DataError(
            "{keep} column {0!r} varies within the id {1}, where it is {2!r} and {3!r}; "
            "add it to {id}, or leave it out of {keep}",
            name,
            key,
            *row[name][:2],
        )
    return rows[name].list.first()


def _marked_names(columns: list[pl.Series], counts: bool) -> pl.Series:
    """Per row, the names of its marked columns, in memory that grows with the marks alone."""
    height = len(columns[0])
    step = max(1, _CELLS_AT_ONCE // max(1, height))
    marks = pl.concat([_marks(columns[at : at + step]) for at in range(0, len(columns), step)])
    _check_marks(marks, counts)
    marks = marks.sort("row", maintain_order=True)
    if counts:
        marks = marks.select(
            pl.all().gather(pl.row_index().repeat_by(pl.col("times").cast(pl.UInt32)).explode())
        )
    bounds = marks["row"].search_sorted(pl.int_range(height + 1, dtype=pl.UInt32, eager=True))
    return regroup(marks["name"], bounds.diff(null_behavior="drop"))


def _marks(columns: list[pl.Series]) -> pl.DataFrame:
    """The cells that are not 0. One long Series is far quicker than a query of many columns."""
    cells = pl.concat([column.cast(pl.Float64) for column in columns], rechunk=True)
    found = ((cells != 0) & cells.is_not_nan()).arg_true()
    height = max(1, len(columns[0]))
    names = pl.Series([column.name for column in columns])
    return pl.DataFrame(
        {"name": names.gather(found // height), "row": found % height, "times": cells.gather(found)}
    )


def _check_marks(marks: pl.DataFrame, counts: bool) -> None:
    times = pl.col("times")
    wrong = marks.filter((times < 0) | (times != times.floor()) if counts else times != 1)
    if wrong.height:
        name, _, value = wrong.row(0)
        marks_only = Message("0 and 1 ({0} allows repeats)", Option("counts", True))
        raise DataError(
            "the column {0!r} holds {1:.15g}, but a one-hot column has only {2}; "
            "if it is no item, name the items in {columns}",
            name,
            value,
            "whole numbers from 0" if counts else marks_only,
        )
    if marks["times"].sum() > MOST_REPEATS + marks.height:
        name, _, value = marks.top_k(1, by="times").row(0)
        raise DataError(
            "{0} would add more than {1:,} items, the most from the column "
            "{2!r}, which holds {3:.15g}; cap it, or leave it out of {columns}",
            Option("counts", True),
            MOST_REPEATS,
            name,
            value,
        )


def _as_text(column: pl.Expr, name: str, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_nested() or dtype == pl.Object:
        raise OptionTypeError(
            "the column {0!r} is {1}, not a category; leave it out of {columns}", name, dtype
        )
    return column.dt.to_string("polars") if dtype == pl.Duration else column.cast(pl.String)
