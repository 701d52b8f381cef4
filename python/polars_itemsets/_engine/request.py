"""Picks the columns of a call out of its data, and puts group keys back on its result."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import polars as pl

from polars_itemsets import _native
from polars_itemsets._engine.option_types import Column, require_column
from polars_itemsets._engine.options import DECLARED, Kind, Options
from polars_itemsets._input.frames import (
    Data,
    as_frame,
    categories_of,
    exportable,
    listed,
    require_columns,
)
from polars_itemsets._runtime.errors import DataError, Option, OptionError
from polars_itemsets._runtime.run import Run

ITEMSET_COLUMNS = ("itemset", "support", "length")
_LISTS_OF_ITEMS = ("itemset", "closure", "antecedent", "consequent")
_MAKERS = "from_long, from_onehot and from_categories make one from other layouts"
# It starts the names under which columns are selected, so that they cannot clash with group keys.
_PRIVATE = "\x01"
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
        frame = as_frame(data)
        schema = frame.collect_schema()
        if items is None:
            items = _only_list_column(schema)
        require_column("items", items)
        named = {"items": [items], **options.columns()}
        for name, wanted in named.items():
            for column in wanted:
                require_columns(schema, name, _names(column))

        by = named.pop("group_by")
        columns, keys = _select(frame, schema, {n: c[0] for n, c in named.items() if c}, by)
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

    def job(self, kind: Kind, run: Run) -> _native.Job:
        items, categories = self.items, None
        if (dtype := categories_of(items.dtype)) is not None:
            # Codes cross into Rust as they are; each category would be looked up by its text.
            # None of this uses Polars' pool of threads, which hangs in a forked process.
            items = items.to_physical()
            codes = _native.distinct_items(exportable(items), run)
            categories = (codes.cat.to(dtype), codes)
        inputs = {"items": exportable(items), "categories": categories} | {
            key: exportable(self.columns[name]) if name in self.columns else self.series(name)
            for name, key in _SERIES_KEYS.items()
        }
        return _native.Job(inputs, self.options.native(kind), run)

    def frame(self, result: pl.Series) -> pl.DataFrame:
        # A Map comes back from Rust as the list of its entries.
        items, ids, dtypes = self.items.dtype, self.columns.get("row_ids"), {}
        if isinstance(items, pl.List | pl.Array) and items.inner.is_nested():
            dtypes = dict.fromkeys(_LISTS_OF_ITEMS, pl.List(items.inner))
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


def _select(
    frame: pl.DataFrame | pl.LazyFrame,
    schema: pl.Schema,
    wanted: dict[str, Column],
    by: list[Column],
) -> tuple[dict[str, pl.Series], pl.DataFrame | None]:
    """The `wanted` columns, and the keys `by`."""
    has_expressions = any(isinstance(column, pl.Expr) for column in (*wanted.values(), *by))
    if isinstance(frame, pl.DataFrame) and not has_expressions:
        # This is several times quicker than a query, which matters for small inputs.
        columns = {name: frame.get_column(str(column)) for name, column in wanted.items()}
        return columns, frame.select(_exactly(schema, by)) if by else None
    aliases = [_PRIVATE + name for name in wanted]
    named = map(pl.Expr.alias, _exactly(schema, wanted.values()), aliases)
    selected = frame.lazy().select(*_exactly(schema, by), *named).collect()
    columns = {
        name: selected[_PRIVATE + name].alias(next(iter(_names(column)), name))
        for name, column in wanted.items()
    }
    return columns, selected.drop(aliases) if selected.width > len(aliases) else None


def _exactly(schema: pl.Schema, columns: Iterable[Column]) -> list[pl.Expr]:
    """Unlike `pl.col`, this never reads a name as a pattern."""
    return [pl.nth(schema.names().index(c)) if isinstance(c, str) else c for c in columns]


def _names(column: Column) -> list[str]:
    return column.meta.root_names() if isinstance(column, pl.Expr) else [column]


def _only_list_column(schema: pl.Schema) -> str:
    lists = [name for name, dtype in schema.items() if isinstance(dtype, pl.List | pl.Array)]
    if "support" in schema and set(lists) - {"closure", "rows"} == {"itemset"}:
        raise OptionError(
            "the data has the columns 'itemset' and 'support', as a mined result does; pass the "
            "rows that it was mined from, or {0} to take these itemsets as rows",
            Option("items", "itemset"),
        )
    if len(lists) == 1:
        return lists[0]
    if lists:
        raise OptionError(
            "the data has several list columns ({0}), so say which holds the items, as in {1}; "
            "if none does, {2}",
            *(listed(lists), Option("items", lists[0]), _MAKERS),
        )
    raise DataError(
        "the data has no List or Array column to take the items from; its columns are {0}; {1}",
        *(listed(schema), _MAKERS),
    )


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
    position = _PRIVATE + "position"
    rows = keys.with_row_index(position)
    if weights is not None and weights.dtype.is_integer():
        # A row of weight 0 is no row, so it does not place its group either.
        rows = rows.filter(weights.ne_missing(0))
    by = pl.exclude(position)
    grouped = rows.group_by(by, maintain_order=True).agg(pl.col(position).cast(pl.UInt32))
    return grouped.drop(position), grouped[position]
