"""Calls the native plugins.

Categories never cross into them. A group or a morsel is a slice of the whole column, all of whose
values the import of a dictionary would convert, in every call.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
from polars.plugins import register_plugin_function

from polars_itemsets import _native
from polars_itemsets._engine.options import Column, Options
from polars_itemsets._input.frames import categories_of


def closed(rows: pl.Expr, dtype: pl.DataType, *, options: Options) -> pl.Expr:
    categories, call = categories_of(dtype), _call(options)
    named = {"containing": options.containing, "ignore": options.ignore}
    fields = [_plugin("end_run", [pl.field("support")], call, is_elementwise=True)]
    if isinstance(categories, pl.Enum):
        # Its codes are in its own order, which its text is not.
        rows = rows.cast(pl.List(categories)).to_physical()
        named = {name: _codes(name, values, categories) for name, values in named.items()}
        fields.append(pl.field("itemset").list.eval(pl.element().cat.to(categories)))
    elif categories is not None:
        rows = rows.cast(pl.List(pl.String))
        fields.append(pl.field("itemset").cast(pl.List(categories)))
    extras = [options.weight, *(None if v is None else _literal(v) for v in named.values())]
    given = tuple(extra is not None for extra in extras)
    arguments = {"options": options.native("closed"), "call": call, "given": given}
    inputs = [_wrapped(rows), *(extra for extra in extras if extra is not None)]
    return _plugin("closed", inputs, arguments, changes_length=True).struct.with_fields(fields)


def matches(rows: pl.Expr, dtype: pl.DataType, *, itemsets: pl.Series, options: Options) -> pl.Expr:
    if categories_of(dtype) is not None:
        rows = rows.cast(pl.List(pl.String))
    if categories_of(itemsets.dtype) is not None:
        itemsets = itemsets.cast(pl.List(pl.String))
    # The streaming engine repeats a literal for each row. It shares bytes, but would copy a list.
    stream = itemsets.to_frame().rechunk().write_ipc_stream(None, compression="uncompressed")
    inputs = [_wrapped(rows), pl.lit(stream.getvalue())]
    arguments = {"call": _call(options), "multiset": options.multiset}
    return _plugin("matches", inputs, arguments, is_elementwise=True)


def _codes(name: str, values: pl.Series | None, enum: pl.Enum) -> pl.Series | None:
    """A value that is no category gets a null, which is no item."""
    if values is None:
        return None
    if not isinstance(values.dtype, pl.String | pl.Categorical | pl.Enum):
        raise TypeError(
            f"`{name}` holds {values[0]!r}, but the items are an Enum; write it as text"
        )
    return values.cast(pl.String).cast(enum, strict=False).to_physical()


def _call(options: Options) -> dict[str, Any]:
    """How the calls of a new expression run, with a number that they share."""
    return {
        "threads": options.run().threads,
        "memory_limit": options.memory_limit,
        "expression": int.from_bytes(os.urandom(7), "little"),
    }


def _literal(values: pl.Series) -> pl.Expr:
    """All of `values` as one scalar, which each group gets whole."""
    if isinstance(values.dtype, pl.Categorical | pl.Enum):
        values = values.cast(pl.String)
    return pl.lit(values.implode()).first()


def _wrapped(rows: pl.Expr) -> pl.Expr:
    """Rust imports a struct chunk by chunk. For categories that are nested deeper, this avoids the
    fault that `exportable` describes."""
    return pl.struct(rows)


def _plugin(
    name: str, inputs: Sequence[Column], arguments: dict[str, Any], **flags: Any
) -> pl.Expr:
    return register_plugin_function(
        plugin_path=Path(_native.__file__),
        function_name=name,
        args=inputs,
        kwargs=arguments,
        use_abs_path=True,
        **flags,
    )
