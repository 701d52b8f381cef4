"""What the reshaping functions share: choosing columns, and working in batches."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeAlias

import polars as pl
import polars.selectors as cs

from polars_itemsets._input.frames import ITEMS, ArrowStream, listed, require_columns
from polars_itemsets._runtime.errors import DataError, Option, OptionTypeError

Names: TypeAlias = str | Sequence[str]
Columns: TypeAlias = Names | cs.Selector | None
Eager: TypeAlias = pl.DataFrame | ArrowStream

# Quantities may add this many items to a table: 1 GB as strings. One mistyped barcode in a
# quantity column would otherwise take all memory.
MOST_REPEATS = 2**26
# Python sees Ctrl-C only between its calls to Polars, so a call gets about this many values.
BATCH = 2**20


def as_names(names: Names, argument: str) -> list[str]:
    """One column name or several, as a list without repeats."""
    given = list(names) if isinstance(names, list | tuple) else [names]
    if not all(isinstance(name, str) for name in given):
        raise OptionTypeError(
            "{0} must be a column name or a list of them, not {1!r}", Option(argument), names
        )
    return list(dict.fromkeys(map(str, given)))


def by_position(schema: Collection[str], names: Sequence[str]) -> pl.Expr:
    """These columns by position, because pl.col takes "*" and "^a$" for patterns."""
    positions = {name: position for position, name in enumerate(schema)}
    return cs.by_index([positions[name] for name in names]).as_expr()


def apply(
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


def require_free_name(carried: Collection[str]) -> None:
    if ITEMS in carried:
        raise ValueError(f"the result's lists are called {ITEMS!r}, so rename or drop that column")


def split_columns(schema: pl.Schema, columns: Names | cs.Selector) -> tuple[list[str], list[str]]:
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
    require_free_name(others)
    return names, others


def batches(frame: pl.DataFrame, height: int | None = None) -> Iterator[pl.DataFrame]:
    """Slices of `frame` in turn; at least one, so that an empty frame gives its types."""
    height = height or BATCH
    return (frame.slice(start, height) for start in range(0, max(1, frame.height), height))


def repeat(values: pl.Series, times: pl.Series, bounds: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each of `values`, `times` over, and where the `bounds` between rows then are."""
    # Positions are repeated, so that repeats of a string share its text.
    positions = pl.int_range(len(values), dtype=pl.UInt32).repeat_by(times)
    repeats = values.gather(pl.select(positions.explode(empty_as_null=False)).to_series())
    return repeats, moved(bounds, times)


def moved(bounds: pl.Series, times: pl.Series) -> pl.Series:
    """`bounds` once each value comes `times` over: 0, 2, 3 with times 5, 0, 1 become 0, 5, 6."""
    return pl.concat([pl.Series([0], dtype=pl.UInt32), times.cum_sum()]).gather(bounds)
