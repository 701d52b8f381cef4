"""The functions that count closed itemsets without building them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from polars_itemsets._cluster.parts import Outcome, Part, Search, TaskRun, check_client, running
from polars_itemsets._engine.options import (
    Column,
    CountOptions,
    Kind,
    Options,
    SpectrumOptions,
    shows,
)
from polars_itemsets._engine.request import Request
from polars_itemsets._input.frames import Data
from polars_itemsets._runtime.run import Run

if TYPE_CHECKING:
    from distributed import Client
    from typing_extensions import Unpack

SPECTRUM_COLUMNS = ("length", "support", "count")
# In units of work, about nanoseconds: well above what Dask spends on a task.
LEAST_PART = 1e7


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
    request = Request.of(data, items, checked, SPECTRUM_COLUMNS)
    with checked.run() as run:
        if client is None:
            return request.frame(request.job("closed", run).spectrum(run))
        with _spread(_spectrum_of_part, request, client, run) as spectra:
            return request.frame(_summed(spectra).to_struct())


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
    request = Request.of(data, items, checked)
    with checked.run() as run:
        return count("closed", request, client, run)


def count(kind: Kind, request: Request, client: Client | None, run: Run) -> int:
    if client is None:
        return request.job(kind, run).count(run)
    with _spread(_count_of_part, request, client, run) as counts:
        return sum(counts)


def _spread(
    task: Callable[[Part, Search, TaskRun], Outcome], request: Request, client: Client, run: Run
) -> AbstractContextManager[Iterator[Any]]:
    search = Search(request, run)
    tasks = [partial(task, part) for part in search.cut(LEAST_PART, 0.0, run)]
    return running(search, tasks, client, run)


def _count_of_part(part: Part, search: Search, run: TaskRun) -> Outcome:
    count = search.job.part(part).count(run)
    return count, count


def _spectrum_of_part(part: Part, search: Search, run: TaskRun) -> Outcome:
    spectrum = search.job.part(part).spectrum(run).struct.unnest()
    return int(spectrum["count"].sum()), spectrum


def _summed(spectra: Iterable[pl.DataFrame]) -> pl.DataFrame:
    def merge(held: list[pl.DataFrame]) -> pl.DataFrame:
        cell = [name for name in ("group", "length", "support") if name in held[0].columns]
        return pl.concat(held).group_by(cell).sum().sort(cell).select(held[0].columns)

    held, rows = [], 0
    for spectrum in spectra:
        held.append(spectrum)
        rows += spectrum.height
        # Merging whenever the rows have doubled keeps time and memory in line with the result.
        if rows > 2 * held[0].height:
            held = [merge(held)]
            rows = held[0].height
    return merge(held)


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
    checked = Options.of("estimate_closed", CountOptions, options)
    # Where several threads run out of budget depends on the clock.
    checked.threads = 1
    with checked.run() as run:
        itemsets, size, exact, miner = (
            Request.of(data, items, checked).job("closed", run).estimate(run)
        )
    return Estimate(round(itemsets), round(size), exact, miner)
