"""Polars expressions that run as native plugins."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from polars.plugins import register_plugin_function

from polars_itemsets import _native
from polars_itemsets._options import Column, ExpressionOptions, Options, require_type, shows

if TYPE_CHECKING:
    from typing_extensions import Unpack


@shows(ExpressionOptions)
def closed_itemsets(expr: Column, **options: Unpack[ExpressionOptions]) -> pl.Expr:
    """The closed itemsets of a list column, as structs of `itemset`, `support` and `length`.

    In `group_by().agg()` each group gets a list of them. Takes the arguments of `mine_closed` but
    `group_by`, `row_ids`, `sort` and `progress`, and always sorts. Polars cannot interrupt it,
    and raises its errors as `ComputeError`.

    Examples
    --------
    >>> import polars as pl
    >>> sales = pl.DataFrame({"shop": [1, 1, 2], "items": [["a", "b"], ["a"], ["c"]]})
    >>> sales.select(closed_itemsets("items", min_support=2)).unnest("items").rows()
    [(['a'], 2, 1)]
    >>> best = pl.col("items").itemsets.closed(top_k=1)
    >>> sales.group_by("shop", maintain_order=True).agg(best).explode("items").unnest("items").rows()
    [(1, ['a'], 2, 1), (2, ['c'], 1, 1)]
    """
    checked = Options.of("closed_itemsets", ExpressionOptions, options)
    extras = [checked.weight, as_literal(checked.containing), as_literal(checked.ignore)]
    arguments = {
        "options": checked.native("closed"),
        "threads": checked.thread_count,
        "memory_limit": checked.memory_limit,
        "expression": int.from_bytes(os.urandom(7), "little"),
        "given": tuple(extra is not None for extra in extras),
    }
    inputs = [extra for extra in extras if extra is not None]
    return plugin("closed", expr, inputs, arguments, changes_length=True)


def as_literal(values: pl.Series | None) -> pl.Expr | None:
    """All of `values` as one scalar, which each group gets whole."""
    return None if values is None else pl.lit(values.implode()).first()


def plugin(
    name: str, expr: Column, inputs: list[Column], arguments: dict[str, Any], **flags: Any
) -> pl.Expr:
    require_type("expr", expr, Column, "a column name or an expression")
    return register_plugin_function(
        plugin_path=Path(_native.__file__),
        function_name=name,
        args=[expr, *inputs],
        kwargs=arguments,
        use_abs_path=True,
        **flags,
    )


@pl.api.register_expr_namespace("itemsets")
class ItemsetsNamespace:
    """`pl.col(...).itemsets`. Type checkers cannot see it, so each method is also a function."""

    def __init__(self, expr: pl.Expr) -> None:
        self._expr = expr

    @shows(ExpressionOptions)
    def closed(self, **options: Unpack[ExpressionOptions]) -> pl.Expr:
        """The same as `closed_itemsets`."""
        return closed_itemsets(self._expr, **options)
