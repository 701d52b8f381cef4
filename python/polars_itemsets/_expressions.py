"""Polars expressions that run as native plugins."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from polars.plugins import register_plugin_function

from polars_itemsets import _native
from polars_itemsets._frames import Data
from polars_itemsets._itemsets import ITEMSET, itemsets_frame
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
    >>> by_shop = sales.group_by("shop", maintain_order=True).agg(best)
    >>> by_shop.explode("items").unnest("items").rows()
    [(1, ['a'], 2, 1), (2, ['c'], 1, 1)]
    """
    checked = Options.of("closed_itemsets", ExpressionOptions, options)
    values = (None if v is None else _literal(v) for v in (checked.containing, checked.ignore))
    extras = [checked.weight, *values]
    call = _call(checked)
    given = tuple(extra is not None for extra in extras)
    arguments = {"options": checked.native("closed"), "call": call, "given": given}
    inputs = [_wrapped(expr), *(extra for extra in extras if extra is not None)]
    found = _plugin("closed", inputs, arguments, changes_length=True)
    ended = _plugin("end_run", [pl.field("support")], call, is_elementwise=True)
    return found.struct.with_fields(ended)


def matching_itemsets(
    expr: Column, itemsets: Data, *, multiset: bool = False, memory_limit: int | None = None
) -> pl.Expr:
    """For each row, the positions in `itemsets` of those that it holds, ascending.

    It is elementwise, so it streams. Polars cannot interrupt it, and raises its errors as
    `ComputeError`.

    Parameters
    ----------
    expr
        The List or Array column. A null list is an empty row.
    itemsets
        A frame with an `itemset` column, a List Series, or a list of lists. Every row holds an
        empty itemset, and none holds a null one.
    multiset
        Let repeats count, so that `[a, b]` does not hold `[a, a]`.
    memory_limit
        The most bytes that matches may take at a time. By default, half of what is available.

    Examples
    --------
    >>> import polars as pl
    >>> baskets = pl.DataFrame({"items": [["tea", "jam", "bun"], ["tea"], ["egg"]]})
    >>> baskets.select(matching_itemsets("items", [["jam", "tea"], ["tea"]])).to_series().to_list()
    [[0, 1], [1], []]
    """
    checked = Options(multiset=multiset, memory_limit=memory_limit)
    inputs = [_wrapped(expr), _literal(itemsets_frame(itemsets)[ITEMSET])]
    arguments = {"call": _call(checked), "multiset": multiset}
    return _plugin("matches", inputs, arguments, is_elementwise=True)


def _call(options: Options) -> dict[str, Any]:
    """How the calls of a new expression run, with a number that they share."""
    return {
        "threads": options.thread_count,
        "memory_limit": options.memory_limit,
        "expression": int.from_bytes(os.urandom(7), "little"),
    }


def _literal(values: pl.Series) -> pl.Expr:
    """All of `values` as one scalar, which each group gets whole."""
    return pl.lit(values.implode()).first()


def _wrapped(expr: Column) -> pl.Expr:
    """Rust imports a struct chunk by chunk, which avoids the fault that `exportable` describes."""
    require_type("expr", expr, Column, "a column name or an expression")
    return pl.struct(expr)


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


@pl.api.register_expr_namespace("itemsets")
class ItemsetsNamespace:
    """`pl.col(...).itemsets`. Type checkers cannot see it, so each method is also a function."""

    def __init__(self, expr: pl.Expr) -> None:
        self._expr = expr

    @shows(ExpressionOptions)
    def closed(self, **options: Unpack[ExpressionOptions]) -> pl.Expr:
        """The same as `closed_itemsets`."""
        return closed_itemsets(self._expr, **options)

    def matches(
        self, itemsets: Data, *, multiset: bool = False, memory_limit: int | None = None
    ) -> pl.Expr:
        """The same as `matching_itemsets`."""
        return matching_itemsets(self._expr, itemsets, multiset=multiset, memory_limit=memory_limit)
