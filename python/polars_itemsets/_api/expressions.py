"""Polars expressions that run as native plugins."""

from __future__ import annotations

from typing import Unpack

import polars as pl

from polars_itemsets._engine import plugins
from polars_itemsets._engine.option_types import require_column
from polars_itemsets._engine.options import Column, ExpressionOptions, MatchOptions, Options, shows
from polars_itemsets._input.frames import Data
from polars_itemsets._input.itemsets import ITEMSET, itemsets_frame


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
    return plugins.closed(_column(expr), checked)


@shows(MatchOptions)
def matching_itemsets(expr: Column, itemsets: Data, **options: Unpack[MatchOptions]) -> pl.Expr:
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
        The most bytes that matches may take at a time. By default, most of what is available.

    Examples
    --------
    >>> import polars as pl
    >>> baskets = pl.DataFrame({"items": [["tea", "jam", "bun"], ["tea"], ["egg"]]})
    >>> baskets.select(matching_itemsets("items", [["jam", "tea"], ["tea"]])).to_series().to_list()
    [[0, 1], [1], []]
    """
    checked = Options.of("matching_itemsets", MatchOptions, options)
    wanted = itemsets_frame(itemsets)[ITEMSET]
    return plugins.matches(_column(expr), wanted, checked)


def _column(expr: Column) -> pl.Expr:
    require_column("expr", expr)
    return pl.col(expr) if isinstance(expr, str) else expr


@pl.api.register_expr_namespace("itemsets")
class ItemsetsNamespace:
    """`pl.col(...).itemsets`. Type checkers cannot see it, so each method is also a function."""

    def __init__(self, expr: pl.Expr) -> None:
        self._expr = expr

    @shows(ExpressionOptions)
    def closed(self, **options: Unpack[ExpressionOptions]) -> pl.Expr:
        """The same as `closed_itemsets`."""
        return closed_itemsets(self._expr, **options)

    @shows(MatchOptions)
    def matches(self, itemsets: Data, **options: Unpack[MatchOptions]) -> pl.Expr:
        """The same as `matching_itemsets`."""
        return matching_itemsets(self._expr, itemsets, **options)
