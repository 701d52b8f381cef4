"""Picks the columns of a call out of its data, and puts group keys back on its result."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import polars as pl

from polars_itemsets import _native
from polars_itemsets._engine.options import Column, Kind, Options, require_type
from polars_itemsets._input.frames import (
    Data,
    as_frame,
    categories_of,
    exportable,
    listed,
    require_columns,
)
from polars_itemsets._runtime.run import Run

ITEMSET_COLUMNS = ("itemset", "support", "length")
_LISTS_OF_ITEMS = ("itemset", "closure", "antecedent", "consequent")
_MAKERS = "from_long, from_onehot and from_categories make one from other layouts"
# Names under which columns are selected, so that they cannot clash with group keys.
_ROLES = ("\x01items", "\x01weight", "\x01row_ids")


@dataclass
class Request:
    options: Options
    items: pl.Series
    weights: pl.Series | None
    row_values: pl.Series | None
    keys: pl.DataFrame | None
    """A row for each group."""
    groups: pl.Series | None
    """Each group's rows."""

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
        require_type("items", items, Column | None, "a column name or an expression")
        ids = options.row_ids if isinstance(options.row_ids, str) else None
        wanted = (_only_list_column(schema) if items is None else items, options.weight, ids)
        for role, column in zip(_ROLES, wanted, strict=True):
            require_columns(schema, role[1:], _names(column))
        for key in options.group_by:
            require_columns(schema, "group_by", _names(key))

        columns: list[pl.Series | None]
        has_expressions = any(isinstance(c, pl.Expr) for c in (*wanted, *options.group_by))
        if isinstance(frame, pl.DataFrame) and not has_expressions:
            # This is several times quicker than a query, which matters for small inputs.
            columns = [frame.get_column(c) if isinstance(c, str) else None for c in wanted]
            keys = frame.select(_exactly(schema, options.group_by)) if options.group_by else None
        else:
            chosen = {role: c for role, c in zip(_ROLES, wanted, strict=True) if c is not None}
            named = map(pl.Expr.alias, _exactly(schema, chosen.values()), chosen)
            selected = frame.lazy().select(*_exactly(schema, options.group_by), *named).collect()
            columns = [
                None if c is None else selected[role].alias(next(iter(_names(c)), role[1:]))
                for role, c in zip(_ROLES, wanted, strict=True)
            ]
            keys = selected.drop(chosen) if selected.width > len(chosen) else None
        item_column, weights, row_values = (None if c is None else _usable(c) for c in columns)
        assert item_column is not None

        groups = None
        if keys is not None:
            taken = [*result_columns, *["rows"] * (options.row_ids is not False)]
            keys, groups = _group(keys, weights, taken)
        return cls(options, item_column, weights, row_values, keys, groups)

    def job(self, kind: Kind, run: Run) -> _native.Job:
        items, categories = self.items, None
        if categories_of(items.dtype) is not None:
            # Codes cross into Rust as they are; each category would be looked up by its text.
            # These options keep Polars off its pool of threads, which hangs in a forked process.
            used = items.explode(empty_as_null=False).unique(maintain_order=True)
            used = used.drop_nulls().sort(multithreaded=False)
            items, categories = items.to_physical(), (used, used.to_physical())
        columns = {
            "items": exportable(items),
            "categories": categories,
            "weights": self.weights,
            "groups": self.groups,
            "containing": self.options.containing,
            "ignore": self.options.ignore,
            "row_values": None if self.row_values is None else exportable(self.row_values),
        }
        return _native.Job(columns, self.options.native(kind), run)

    def frame(self, result: pl.Series) -> pl.DataFrame:
        # A Map comes back from Rust as the list of its entries.
        items, ids, dtypes = self.items.dtype, self.row_values, {}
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


def _exactly(schema: pl.Schema, columns: Iterable[Column]) -> list[pl.Expr]:
    """Unlike `pl.col`, this never reads a name as a pattern."""
    return [pl.nth(schema.names().index(c)) if isinstance(c, str) else c for c in columns]


def _names(column: Column | None) -> list[str]:
    if isinstance(column, pl.Expr):
        return column.meta.root_names()
    return [] if column is None else [column]


def _only_list_column(schema: pl.Schema) -> str:
    lists = [name for name, dtype in schema.items() if isinstance(dtype, pl.List | pl.Array)]
    if len(lists) == 1:
        return lists[0]
    if lists:
        raise ValueError(
            f"the data has several list columns ({listed(lists)}), so say which holds the items, "
            f"as in items={lists[0]!r}; if none does, {_MAKERS}"
        )
    raise ValueError(
        f"the data has no List or Array column to take the items from; its columns are "
        f"{listed(schema)}; {_MAKERS}"
    )


def _usable(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Object):
        raise TypeError(
            f"the column {column.name!r} holds Python objects; give it a Polars type, such as "
            "pl.List(pl.String) for items"
        )
    return column


def _group(
    keys: pl.DataFrame, weights: pl.Series | None, taken: Collection[str]
) -> tuple[pl.DataFrame, pl.Series]:
    for name in keys.columns:
        if name in taken:
            raise ValueError(
                f"the `group_by` key {name!r} has the name of a column of the result; rename it, "
                f"as in group_by=pl.col({name!r}).alias({name + '_key'!r})"
            )
    position = _ROLES[0]
    rows = keys.with_row_index(position)
    if weights is not None and weights.dtype.is_integer():
        # A row of weight 0 is no row, so it does not place its group either.
        rows = rows.filter(weights.ne_missing(0))
    by = pl.exclude(position)
    grouped = rows.group_by(by, maintain_order=True).agg(pl.col(position).cast(pl.UInt32))
    return grouped.drop(position), grouped[position]
