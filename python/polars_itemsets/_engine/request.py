"""Picks the columns of a call out of its data, and puts group keys back on its result."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import polars as pl
from polars.datatypes import DataTypeClass

from polars_itemsets import _native
from polars_itemsets._engine.option_types import Column
from polars_itemsets._engine.options import DECLARED, Kind, Options
from polars_itemsets._engine.selection import PRIVATE, Columns, Selection
from polars_itemsets._input.frames import (
    Data,
    as_frame,
    categories_of,
    exportable,
)
from polars_itemsets._runtime.errors import OptionError
from polars_itemsets._runtime.run import Run

ITEMSET_COLUMNS = ("itemset", "support", "length")
_LISTS_OF_ITEMS = ("itemset", "closure", "antecedent", "consequent")
_SERIES_KEYS = {name: declared.series for name, declared in DECLARED.items() if declared.series}


@dataclass
class Request:
    options: Options
    items: pl.Series
    columns: dict[str, pl.Series]
    """The column of each option that names one. That of `group_by` lists each group's rows."""
    keys: pl.DataFrame | None
    """A row for each group."""

    @classmethod
    def of(
        cls,
        data: Data,
        items: Column | None,
        options: Options,
        result_columns: Collection[str] = ITEMSET_COLUMNS,
    ) -> "Request":
        """That of data which is held whole. `read_request` takes any."""
        frame = as_frame(data)
        assert isinstance(frame, pl.DataFrame)
        selection = Selection.of(frame.schema, items, options)
        return cls.of_columns(selection.columns(frame), options, result_columns)

    @classmethod
    def of_columns(
        cls, selected: Columns, options: Options, result_columns: Collection[str]
    ) -> "Request":
        columns, keys = selected
        for each in columns.values():
            _refuse_objects(each)
        if keys is not None:
            taken = [*result_columns, *["rows"] * (options.row_ids is not False)]
            keys, columns["group_by"] = _group(keys, columns.get("weight"), taken)
        return cls(options, columns.pop("items"), columns, keys)

    def cleared(self) -> "Request":
        """The same request of no rows."""
        columns = {name: column.clear() for name, column in self.columns.items()}
        return replace(self, items=self.items.clear(), columns=columns)

    def series(self, name: str) -> pl.Series | None:
        """The column that the option `name` names, or the items that it holds."""
        value = getattr(self.options, name)
        return value if isinstance(value, pl.Series) else self.columns.get(name)

    @property
    def item_dtype(self) -> pl.DataType | DataTypeClass:
        assert isinstance(self.items.dtype, pl.List | pl.Array)
        return self.items.dtype.inner

    def beside_rows(self) -> dict[str, pl.Series | None]:
        """What a native job takes beside the rows."""
        return {
            key: exportable(self.columns[name]) if name in self.columns else self.series(name)
            for name, key in _SERIES_KEYS.items()
        }

    def job(self, kind: Kind, run: Run) -> _native.Job:
        items, categories = self.items, None
        if (dtype := categories_of(items.dtype)) is not None:
            # Codes cross into Rust as they are; each category would be looked up by its text.
            # None of this uses Polars' pool of threads, which hangs in a forked process.
            items = items.to_physical()
            codes = _native.distinct_items(exportable(items), run)
            categories = (codes.cat.to(dtype), codes)
        inputs = {"items": exportable(items), "categories": categories, **self.beside_rows()}
        return _native.Job(inputs, self.options.native(kind), run)

    def frame(self, result: pl.Series) -> pl.DataFrame:
        # A Map comes back from Rust as the list of its entries.
        ids, dtypes = self.columns.get("row_ids"), {}
        if self.item_dtype.is_nested():
            dtypes = dict.fromkeys(_LISTS_OF_ITEMS, pl.List(self.item_dtype))
        if ids is not None and ids.dtype.is_nested():
            dtypes["rows"] = pl.List(ids.dtype)
        if dtypes:
            result = result.cast(
                pl.Struct({n: dtypes.get(n, d) for n, d in result.struct.schema.items()})
            )
        return with_keys(result, self.keys)


def with_keys(result: pl.Series, keys: pl.DataFrame | None) -> pl.DataFrame:
    """The fields of a result from Rust, with `keys` in place of its group numbers."""
    frame = result.struct.unnest()
    if keys is None:
        return frame
    return keys[frame["group"]].hstack(frame.drop("group"))


def _refuse_objects(column: pl.Series) -> None:
    if isinstance(column.dtype, pl.Object):
        raise TypeError(
            f"the column {column.name!r} holds Python objects; give it a Polars type, such as "
            "pl.List(pl.String) for items"
        )


def _group(
    keys: pl.DataFrame, weights: pl.Series | None, taken: Collection[str]
) -> tuple[pl.DataFrame, pl.Series]:
    for name in keys.columns:
        if name in taken:
            raise OptionError(
                "the {group_by} key {0!r} has the name of a column of the result; rename it, "
                "as pl.col({0!r}).alias({1!r}) does",
                *(name, name + "_key"),
            )
    position = PRIVATE + "position"
    rows = keys.with_row_index(position)
    if weights is not None and weights.dtype.is_integer():
        # A row of weight 0 is no row, so it does not place its group either.
        rows = rows.filter(weights.ne_missing(0))
    by = pl.exclude(position)
    grouped = rows.group_by(by, maintain_order=True).agg(pl.col(position).cast(pl.UInt32))
    return grouped.drop(position), grouped[position]
