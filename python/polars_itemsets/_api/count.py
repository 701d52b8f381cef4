"""The functions that count closed itemsets without building them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Unpack

import polars as pl

from polars_itemsets._cluster import counting
from polars_itemsets._cluster.scheduling import check_client
from polars_itemsets._engine.options import Column, CountOptions, Options, SpectrumOptions, shows
from polars_itemsets._engine.reading import read_request
from polars_itemsets._input.frames import Data

if TYPE_CHECKING:
    from distributed import Client

_SPECTRUM_COLUMNS = ("length", "support", "count")


@shows(SpectrumOptions)
def closed_spectrum(
    data: Data,
    items: Column | None = None,
    *,
    client: Client | None = None,
    **options: Unpack[SpectrumOptions],
) -> pl.DataFrame:
    """Count the closed itemsets of each length and support, to see where to set thresholds.

    Takes the arguments of `mine_closed` but `top_k`, `row_ids`, `sort` and `memory_limit`.

    Parameters
    ----------
    client
        Run on this Dask cluster. By default, on threads of this process.

    Returns
    -------
    DataFrame
        `length`, `support` and `count`, ascending by the first two, after any group keys.

    Examples
    --------
    >>> closed_spectrum([["a", "b"], ["a", "c"], ["a"]]).rows()
    [(1, 3, 1), (2, 1, 2)]
    """
    checked = Options.of("closed_spectrum", SpectrumOptions, options)
    check_client(client)
    request = read_request(data, items, checked, _SPECTRUM_COLUMNS, client=client)
    with checked.run() as run:
        return counting.spectrum(request, client, run)


@shows(CountOptions)
def count_closed(
    data: Data,
    items: Column | None = None,
    *,
    client: Client | None = None,
    **options: Unpack[CountOptions],
) -> int:
    """Count the closed itemsets.

    Takes the arguments of `closed_spectrum` but `group_by`.

    Examples
    --------
    >>> count_closed([["a", "b"], ["a", "c"], ["a"]], minlen=2)
    2
    """
    checked = Options.of("count_closed", CountOptions, options)
    check_client(client)
    request = read_request(data, items, checked, client=client)
    with checked.run() as run:
        return counting.count("closed", request, client, run)


@dataclass(frozen=True)
class Estimate:
    """What `mine_closed` would give."""

    itemsets: int
    bytes: int
    """The memory of the result."""
    exact: bool
    """Whether the search ran to its end, so that `itemsets` is the true count."""
    algorithm: Literal["prefix_tree", "tripleeye"]
    """The miner that was estimated: the one that "auto" takes, unless another was asked for."""


@shows(CountOptions)
def estimate_closed(
    data: Data, items: Column | None = None, **options: Unpack[CountOptions]
) -> Estimate:
    """Estimate the size of `mine_closed`'s result in about a second, however large it is.

    Takes the arguments of `count_closed` but `client`. Equal calls give equal estimates.

    Examples
    --------
    >>> estimate_closed([[1, 2], [1, 3], [1]])
    Estimate(itemsets=3, bytes=100, exact=True, algorithm='prefix_tree')
    """
    # Where several threads run out of budget depends on the clock.
    checked = replace(Options.of("estimate_closed", CountOptions, options), threads=1)
    with checked.run() as run:
        itemsets, size, exact, miner = (
            read_request(data, items, checked).job("closed", run).estimate(run)
        )
    return Estimate(round(itemsets), round(size), exact, miner)
