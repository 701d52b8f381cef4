"""Builds the expressions that call the native plugins.

Equal arguments make equal calls, so Polars runs an expression once however often a query has it.
"""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import polars as pl
from polars.plugins import register_plugin_function

from polars_itemsets import _native
from polars_itemsets._engine.options import Column, Options
from polars_itemsets._engine.plugin_types import as_codes, from_codes, named_items, plain


class ItemsetsExpr(pl.Expr):
    """An expression with a value for each itemset, not for each row.

    A window pairs a group's values with its rows whenever they happen to be as many. A plugin
    cannot tell that it is in one, so the refusal is here.
    """

    @classmethod
    def of(cls, expr: pl.Expr) -> pl.Expr:
        expr.__class__ = cls
        return expr

    def alias(self, name: str) -> pl.Expr:
        return self.of(super().alias(name))

    def over(self, *keys: Any, **options: Any) -> pl.Expr:
        if options.get("mapping_strategy", "group_to_rows") == "group_to_rows":
            raise ValueError(
                "closed_itemsets gives a value for each itemset, which over() would pair with "
                "unrelated rows; pass mapping_strategy='join' to give each row all of its group's "
                "itemsets, or use group_by().agg()"
            )
        return super().over(*keys, **options)


def closed(column: pl.Expr, options: Options) -> pl.Expr:
    def call(rows: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        # The plugin refuses a column that has no items.
        item = dtype.inner if isinstance(dtype, pl.List | pl.Array) else pl.Null()
        lists = pl.List(plain(item, keep_enums=True))
        is_converted = plain(item) != item
        if is_converted:
            rows = as_codes(rows.cast(lists), lists)
        extras = [options.weight]
        for option, values in ("containing", options.containing), ("ignore", options.ignore):
            named = None if values is None else named_items(option, values, lists.inner)
            extras.append(None if named is None else pl.lit(_serialized(named)).first())
        inputs = [rows, *(extra for extra in extras if extra is not None)]
        arguments = {
            "options": options.native("closed"),
            "given": tuple(extra is not None for extra in extras),
        }
        found = _plugin("closed", inputs, arguments, options, changes_length=True)
        if not is_converted:
            return found
        return found.struct.with_fields(from_codes(pl.field("itemset"), lists).cast(pl.List(item)))

    return ItemsetsExpr.of(column.pipe_with_dtype(call))


def matches(column: pl.Expr, itemsets: pl.Series, options: Options) -> pl.Expr:
    stream = _serialized(itemsets.cast(plain(itemsets.dtype)))
    literal = pl.lit(stream)
    arguments = {"contents": {"digest": sha256(stream).hexdigest(), "multiset": options.multiset}}

    def call(rows: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        if plain(dtype) != dtype:
            rows = rows.cast(plain(dtype))
        return _plugin("matches", [rows, literal], arguments, options, is_elementwise=True)

    return column.pipe_with_dtype(call)


def _serialized(values: pl.Series) -> bytes:
    """For a literal that each call gets whole. A list would not do: the streaming engine copies it
    for each row, and Polars takes no two for equal."""
    return (
        values.to_frame("").rechunk().write_ipc_stream(None, compression="uncompressed").getvalue()
    )


def _plugin(
    name: str, inputs: Sequence[Column], arguments: dict[str, Any], options: Options, **flags: Any
) -> pl.Expr:
    call = {
        "threads": options.run().threads,
        "memory_limit": options.memory_limit,
        # The calls for all groups or morsels find the memory budget that they share by this.
        "expression": sha256(f"{inputs[0]} {arguments}".encode()).hexdigest(),
    }
    return register_plugin_function(
        plugin_path=Path(_native.__file__),
        function_name=name,
        args=inputs,
        kwargs={**arguments, "call": call},
        use_abs_path=True,
        **flags,
    )
