"""Whatever users pass as data, as a Polars frame."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import chain
from typing import Any, Protocol, TypeAlias

import polars as pl

from polars_itemsets._input.batches import Batches
from polars_itemsets._input.lists import ITEMS as ITEMS
from polars_itemsets._input.lists import TEXT_BYTES, regroup
from polars_itemsets._runtime.errors import Option, OptionError
from polars_itemsets._runtime.memory import require_memory

_MOST_NAMES_SHOWN = 20


class ArrowStream(Protocol):
    """A table or column of PyArrow, pandas, DuckDB and the like."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class DaskFrame(Protocol):
    """A DataFrame or Series of Dask."""

    def __dask_graph__(self) -> Any: ...


Rows: TypeAlias = Sequence[Collection[Any] | None]
Data: TypeAlias = pl.DataFrame | pl.LazyFrame | pl.Series | ArrowStream | Rows | DaskFrame | Batches


def is_partitioned(data: object) -> bool:
    return hasattr(type(data), "__dask_graph__") and hasattr(type(data), "map_partitions")


def as_frame(data: Any) -> pl.DataFrame | pl.LazyFrame:
    """A frame of `data`, lazy if that is. A column that has no name is called `items`."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data
    if isinstance(data, list | tuple):
        return _from_rows(data)
    if is_partitioned(data):
        raise TypeError("only rows to mine may be a Dask DataFrame; call .compute() on this one")
    if hasattr(data, "to_frame") and not hasattr(data, "__arrow_c_stream__"):
        data = pl.Series(data)  # A Series of pandas 2 has no Arrow stream.
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(
            "the data must be a Polars frame or Series, an Arrow table (pandas, PyArrow, DuckDB) "
            f"or a list of lists, not {type(data).__name__}; read_transactions reads files"
        )
    if hasattr(data, "columns"):
        # Unlike its Arrow stream, this leaves out the index of a pandas frame.
        return pl.DataFrame(data)
    column = data if isinstance(data, pl.Series) else pl.Series(data)
    if column.dtype == pl.Struct:
        return column.struct.unnest()
    return column.to_frame(column.name or ITEMS)


def categories_of(dtype: pl.DataType) -> pl.DataType | None:
    """The type of the items, if `dtype` is that of lists of categories."""
    inner = dtype.inner if isinstance(dtype, pl.List | pl.Array) else None
    return inner if isinstance(inner, pl.Categorical | pl.Enum) else None


def exportable(column: pl.Series) -> pl.Series:
    """`column` in a form that reaches Rust whole and quickly. To export a slice of lists of
    categories, Polars converts all the values of the column that it came from."""
    dtype: Any = column.dtype
    if isinstance(dtype, pl.Array) and dtype.size == 0:
        column = column.arr.to_list()  # The import of these panics.
    while isinstance(dtype, pl.List | pl.Array):
        dtype = dtype.inner
    if isinstance(dtype, pl.Struct | pl.Map):
        return column.rechunk()  # A chunk without values exports its Enums without categories.
    if not isinstance(dtype, pl.Categorical | pl.Enum | pl.BaseExtension):
        return column
    if column.len() == 1:
        # Polars makes a scalar of one row, and panics if that holds text of an extension type.
        return pl.concat([column, column]).gather([0, 1]).slice(0, 1)
    return column.gather(pl.int_range(column.len(), eager=True))


def require_columns(schema: Collection[str], argument_name: str, names: Iterable[str]) -> None:
    """Raise an OptionError unless `schema`, or a list of column names, has all of `names`."""
    for name in names:
        if name in schema:
            continue
        by_lowercase = {column.lower(): column for column in schema}
        alike = get_close_matches(str(name).lower(), by_lowercase, n=1)
        hint = f" (did you mean {by_lowercase[alike[0]]!r}?)" if alike else ""
        raise OptionError(
            "{0} names the column {1!r}, which the data lacks{2}; its columns are {3}",
            Option(argument_name),
            name,
            hint,
            listed(schema),
        )


def by_name(frame: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
    """These columns, even if their names look like patterns, as "*" does."""
    return pl.DataFrame([frame.get_column(name) for name in names])


def listed(names: Collection[str]) -> str:
    """Names for a message, cut short if they are many."""
    shown = ", ".join(map(repr, list(names)[:_MOST_NAMES_SHOWN]))
    others = len(names) - _MOST_NAMES_SHOWN
    return f"{shown} and {others} more" if others > 0 else shown or "none"


def _from_rows(rows: Rows) -> pl.DataFrame:
    row_types = set(map(type, rows))
    for row_type in row_types - {type(None)}:
        if not issubclass(row_type, Collection) or issubclass(row_type, str | bytes | Mapping):
            position = list(map(type, rows)).index(row_type)
            raise TypeError(
                f"each row must be a list of items, but row {position} is {rows[position]!r}"
            )
    filled = [() if row is None else row for row in rows]
    lengths = pl.Series(list(map(len, filled)), dtype=pl.Int64)
    n_items = sum(map(len, filled))
    # Rows may be ranges, or one list many times. An item is twice a pointer, and then a value.
    require_memory(n_items * 24, "{0:,} items in lists", n_items)
    # Given nested lists, Polars would cast each row to the type of the first: 2.5 to 2.
    frame = regroup(series_of_items(list(chain.from_iterable(filled))), lengths).to_frame()
    if type(None) not in row_types:
        return frame
    return frame.select(pl.when(pl.Series([row is not None for row in rows])).then(ITEMS))


def series_of_items(items: list[Any], holder: str = "the rows hold") -> pl.Series:
    """Python values as a Series; `holder` says in an error where they came from."""
    if any(issubclass(item_type, float) for item_type in set(map(type, items))):
        # pandas pads rows of any type with NaN.
        items = [item if item == item else None for item in items]
    examples = dict(zip(map(type, items), items, strict=True))
    examples.pop(type(None), None)
    dtypes = [pl.Series([example]).dtype for example in examples.values()]
    kinds = {pl.Int64 if dtype.is_integer() else dtype.base_type() for dtype in dtypes}
    if len(kinds) > 1 or pl.Object in kinds:
        found = " and ".join(f"{kind.__name__} ({item!r})" for kind, item in examples.items())
        raise TypeError(
            f"all items must be of one type that Polars has, but {holder} {found}; "
            "convert them, with str(item) for instance"
        )
    if kinds & {pl.String, pl.Binary}:
        # Python shares a string among its uses, and Polars copies it for each.
        n_bytes = sum(map(len, filter(None, items))) + len(items) * TEXT_BYTES
        require_memory(n_bytes, "the text of {0:,} items", len(items))
    return pl.Series(items)
