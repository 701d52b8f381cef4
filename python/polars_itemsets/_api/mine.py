"""The functions that return itemsets."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

import polars as pl

from polars_itemsets._engine.mining import mine
from polars_itemsets._engine.options import (
    OPTIONS_OF_KIND,
    ClosedOptions,
    Column,
    FrequentOptions,
    Kind,
    MaximalOptions,
    Options,
    require_threshold,
    shows,
)
from polars_itemsets._input.frames import Data


@shows(ClosedOptions)
def mine_closed(
    data: Data, items: Column | None = None, **options: Unpack[ClosedOptions]
) -> pl.DataFrame:
    """Find the closed itemsets: those that occur, and have no superset with the same support.

    Parameters
    ----------
    data
        A Polars DataFrame, LazyFrame or Series, an Arrow table (pandas, PyArrow, DuckDB), or a
        list of lists. Each row is a set of items; nulls and NaN are no items.
    items
        The List or Array column, by name or as an expression. By default, the only one.
    minlen, maxlen
        Inclusive bounds on length. They select itemsets, and never shorten one.
    min_support, max_support
        Inclusive bounds on support. An int is a count of rows; a float is a share of them.
    multiset
        Let repeats in a row count, so that `[a, a, b]` holds `[a, a]`.
    top_k
        Give only the first `top_k` rows of the sorted result, without finding the rest.
    containing
        Give only itemsets that hold this item, or all of these items.
    ignore
        Take this item, or these items, out of the data first.
    weight
        A column of non-negative integers: how many times each row counts.
    group_by
        Mine each group alone. Shares and `top_k` hold per group.
    row_ids
        Add `rows`: the positions of the rows that hold each itemset, or, given a column's name,
        their values in that column.
    sort
        Order by support descending, length descending, then items. False is faster.
    algorithm
        "auto", "prefix_tree", "tripleeye", or the papers' literal "textbook_prefix_tree" and
        "textbook_tripleeye". All give the same frame.
    threads
        By default, as many as Polars uses.
    memory_limit
        The most bytes that the result may take. By default, most of what is available.
    progress
        Show a bar. By default, after two seconds in a terminal or notebook.

    Returns
    -------
    DataFrame
        `itemset` (a sorted list), `support` and `length`, after any group keys.

    Raises
    ------
    ResultTooLargeError
        If the result would pass `memory_limit`. A result is never cut short.

    Examples
    --------
    >>> import polars as pl
    >>> baskets = pl.DataFrame({"items": [["tea", "jam", "bun"], ["tea", "jam"], ["tea", "egg"]]})
    >>> baskets.pipe(mine_closed, minlen=2)
    shape: (3, 3)
    ┌───────────────────────┬─────────┬────────┐
    │ itemset               ┆ support ┆ length │
    │ ---                   ┆ ---     ┆ ---    │
    │ list[str]             ┆ i64     ┆ u32    │
    ╞═══════════════════════╪═════════╪════════╡
    │ ["jam", "tea"]        ┆ 2       ┆ 2      │
    │ ["bun", "jam", "tea"] ┆ 1       ┆ 3      │
    │ ["egg", "tea"]        ┆ 1       ┆ 2      │
    └───────────────────────┴─────────┴────────┘
    >>> baskets.pipe(mine_closed, containing="jam", top_k=1, row_ids=True).rows()
    [(['jam', 'tea'], 2, 2, [0, 1])]
    """
    return _mine("closed", data, items, options)


@shows(MaximalOptions)
def mine_maximal(
    data: Data, items: Column | None = None, **options: Unpack[MaximalOptions]
) -> pl.DataFrame:
    """Find the frequent itemsets that have no frequent superset.

    Takes the arguments of `mine_closed` but `algorithm`. `min_support` is required: it alone
    defines "frequent", and the other bounds select among the maximal itemsets.

    Examples
    --------
    >>> mine_maximal([["a", "b", "c"], ["a", "b"], ["a", "c"], ["c"]], min_support=2).rows()
    [(['a', 'b'], 2, 2), (['a', 'c'], 2, 2)]
    """
    return _mine("maximal", data, items, options)


@shows(FrequentOptions)
def mine_frequent(
    data: Data, items: Column | None = None, **options: Unpack[FrequentOptions]
) -> pl.DataFrame:
    """Find every frequent itemset, closed or not.

    Takes the arguments of `mine_closed` but `algorithm` and `multiset`. `min_support` or `top_k`
    is required.

    Examples
    --------
    >>> mine_frequent([["a", "b", "c"], ["a", "b"], ["a"]], min_support=2).rows()
    [(['a'], 3, 1), (['a', 'b'], 2, 2), (['b'], 2, 1)]
    """
    return _mine("frequent", data, items, options)


@shows(FrequentOptions)
def mine_generators(
    data: Data, items: Column | None = None, **options: Unpack[FrequentOptions]
) -> pl.DataFrame:
    """Find the itemsets that have no proper subset, even the empty one, with the same support.

    Takes the arguments of `mine_closed` but `algorithm` and `multiset`. `min_support` or `top_k`
    is required. The column `closure` has all the items that a generator's rows share.

    Examples
    --------
    >>> mine_generators([["a", "b", "c"], ["a", "b"], ["a"], ["c"]], min_support=2).rows()
    [(['a'], 3, 1, ['a']), (['b'], 2, 1, ['a', 'b']), (['c'], 2, 1, ['c'])]
    """
    return _mine("generators", data, items, options)


def _mine(kind: Kind, data: Data, items: Column | None, given: Mapping[str, Any]) -> pl.DataFrame:
    function, accepted = f"mine_{kind}", OPTIONS_OF_KIND[kind]
    options = Options.of(function, accepted, given)
    require_threshold(f"{function}()", kind, accepted, given)
    with options.run() as run:
        return mine(kind, data, items, options, run)
