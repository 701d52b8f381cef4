"""From a line per item of a row, such as invoice lines."""

from collections.abc import Iterator
from itertools import pairwise
from typing import overload

import polars as pl

from polars_itemsets._input.frames import as_frame, by_name, require_columns
from polars_itemsets._input.lists import (
    OFFSET_BYTES,
    POSITION_BYTES,
    bytes_each,
    regroup,
)
from polars_itemsets._input.reshape import shared
from polars_itemsets._input.reshape.runs import Runs, changes
from polars_itemsets._input.reshape.shared import (
    MOST_REPEATS,
    Eager,
    Names,
    apply,
    as_names,
    batches,
    by_position,
    moved,
    repeat,
    require_free_name,
)
from polars_itemsets._runtime.errors import DataError, OptionError, OptionTypeError
from polars_itemsets._runtime.memory import require_memory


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
    require_free_name(ids + kept)
    if quantity is not None and not schema[quantity].is_numeric():
        raise OptionTypeError(
            "{quantity} must be a column of numbers, but {0!r} is {1}; "
            "convert it with pl.col({0!r}).cast(pl.Int64)",
            quantity,
            schema[quantity],
        )

    for name in [item, *kept]:
        if schema[name] == pl.Object:
            raise OptionTypeError(
                "the column {0!r} holds Python objects, which only {id} takes; "
                "convert them, with str for instance",
                name,
            )

    def gather(lines: pl.DataFrame) -> pl.DataFrame:
        return _gather_lines(lines, ids, item, quantity, kept)

    used = by_position(schema, list(dict.fromkeys([*ids, *kept, item, *quantities])))
    return apply(gather, frame.select(used), row_by_row=False)


def _gather_lines(
    lines: pl.DataFrame, ids: list[str], item: str, quantity: str | None, kept: list[str]
) -> pl.DataFrame:
    for name in ids:
        _require_id(lines, name)
    times = None if quantity is None else _checked_quantities(lines, quantity, item)
    runs = Runs.of(by_name(lines, ids))
    carried, values = by_name(lines, ids + kept), lines[item]
    _require_room(carried, values, times, runs)
    if runs.order is not None:
        # Lines are taken from all over, which is slow among chunks.
        carried = pl.DataFrame([column.rechunk() for column in carried.get_columns()])
        values, times = values.rechunk(), None if times is None else times.rechunk()

    rows: list[pl.DataFrame] = []
    for bounds in _batches_of_runs(runs.bounds):
        span = slice(bounds[0], bounds[-1])
        bounds = bounds - bounds[0]
        taken: slice | pl.Series
        if runs.order is None:
            taken, firsts = span, carried[span][bounds[:-1]]
        else:
            taken = runs.order[span]
            firsts = carried[taken.gather(bounds[:-1])]
        for name in kept:
            _require_constant(carried[name][taken], bounds, by_name(firsts, ids))
        items = _lists(values[taken], None if times is None else times[taken], bounds)
        rows.append(firsts.with_columns(items))
    return pl.concat(rows)


def _batches_of_runs(bounds: pl.Series) -> Iterator[pl.Series]:
    """`bounds` in slices that each span about a batch of lines; one slice even of no lines."""
    targets = pl.int_range(shared.BATCH, bounds[-1], shared.BATCH, dtype=pl.UInt32, eager=True)
    last = len(bounds) - 1
    cuts = [0, *sorted({*bounds.search_sorted(targets), last})]
    return (bounds[start : end + 1] for start, end in pairwise(cuts))


def _lists(values: pl.Series, times: pl.Series | None, bounds: pl.Series) -> pl.Series:
    """The items of each run of lines."""
    values = _nan_as_null(values)
    if times is not None:
        values, bounds = repeat(values, times, bounds)
    elif values.has_nulls():
        values, bounds = values.drop_nulls(), moved(bounds, values.is_not_null())
    return regroup(values, bounds.diff(null_behavior="drop"))


def _require_room(
    carried: pl.DataFrame, values: pl.Series, times: pl.Series | None, runs: Runs
) -> None:
    n_items = values.count() if times is None else int(times.sum())
    n_rows = len(runs.bounds) - 1
    row_bytes = sum(map(bytes_each, carried.dtypes))
    n_bytes = n_rows * (row_bytes + OFFSET_BYTES)
    if times is not None:
        n_bytes += max(0, n_items - len(values)) * POSITION_BYTES
    if runs.order is not None and carried.n_chunks() + values.n_chunks() > 2:
        n_bytes += len(values) * (row_bytes + bytes_each(values.dtype))
    is_shared = runs.order is None and times is None and values.n_chunks() == 1
    if not is_shared or values.has_nulls():
        n_bytes += n_items * bytes_each(values.dtype)
    cause = "{0:,} items in {1:,} rows" + ("" if times is None else ", as {quantity} repeats them,")
    require_memory(n_bytes, cause, n_items, n_rows)


def _nan_as_null(column: pl.Series) -> pl.Series:
    column = column.alias("")  # Methods of a Series take its name "^a$" for a pattern.
    return column.fill_nan(None) if column.dtype.is_float() else column


def _first_line(lines: pl.DataFrame, wrong: pl.Series) -> str:
    positions = wrong.arg_true()
    cells = lines.row(positions[0], named=True)
    more = f" and {len(positions) - 1:,} more" if len(positions) > 1 else ""
    return f"the line {cells} (position {positions[0]}, from 0){more}"


def _require_id(lines: pl.DataFrame, name: str) -> None:
    column = lines[name]
    if column.has_nulls() or (column.dtype.is_float() and _nan_as_null(column).has_nulls()):
        raise DataError(
            "{id} column {0!r} has no value in {1}; fill it in, "
            "or drop such lines with .drop_nulls({0!r})",
            name,
            _first_line(lines, _nan_as_null(column).is_null()),
        )


def _require_constant(column: pl.Series, bounds: pl.Series, ids: pl.DataFrame) -> None:
    """`column` may change only where a run starts."""
    changed = changes(column.to_frame())
    between_runs = bounds[1:-1] - 1
    if changed.sum() > changed.gather(between_runs).sum():
        line = changed.scatter(between_runs, False).arg_true()[0]
        raise DataError(
            "{keep} column {0!r} varies within the id {1}, where it is {2!r} and {3!r}; "
            "add it to {id}, or leave it out of {keep}",
            column.name,
            ids.row(bounds.search_sorted(line, "right") - 1, named=True),
            *column[line : line + 2].to_list(),
        )


def _checked_quantities(lines: pl.DataFrame, name: str, item: str) -> pl.Series:
    """How often each line gives its item."""
    require_memory(lines.height * POSITION_BYTES, "{0:,} quantities", lines.height)
    column = f"pl.col({name!r})"
    filters = {
        "missing": f"{column}.is_not_null()",
        "negative": f"{column} >= 0",
        "fractional": f"{column} % 1 == 0",
    }
    parts, total = [], 0.0
    for batch in batches(lines):
        quantities = _nan_as_null(batch[name].cast(pl.Float64))
        has_item = _nan_as_null(batch[item]).is_not_null()
        times = quantities.fill_null(0).clip(0, 2**32 - 1) * has_item
        total += float(times.sum())
        part = {
            "missing": quantities.is_null() & has_item,
            "negative": quantities < 0,
            "fractional": quantities != quantities.floor(),
            "times": times.cast(pl.UInt32),
        }
        parts.append(pl.DataFrame(part))
    found = pl.concat(parts)
    for fault, condition in filters.items():
        if found[fault].any():
            raise DataError(
                "{quantity} is {0} in {1}; leave {quantity} out, "
                "or first drop such lines with .filter({2})",
                fault,
                _first_line(lines, found[fault]),
                condition,
            )
    if not total <= MOST_REPEATS + lines.height:
        raise DataError(
            "{quantity} would add more than {0:,} items, the most from {1}; leave {quantity} out, "
            "or first cap it with .with_columns({2}.clip(upper_bound=100))",
            MOST_REPEATS,
            _first_line(lines, found["times"] == found["times"].max()),
            column,
        )
    return found["times"]
