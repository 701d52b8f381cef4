"""Counts itemsets, here or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from polars_itemsets._cluster.scheduling import running
from polars_itemsets._cluster.tasks import Outcome, Part, PicklableJob, TaskRun
from polars_itemsets._engine.options import Kind
from polars_itemsets._engine.request import Request
from polars_itemsets._input.batches import Merger
from polars_itemsets._runtime.run import Run

if TYPE_CHECKING:
    from distributed import Client

# In units of work, about nanoseconds: well above what Dask spends on a task.
LEAST_PART = 1e7


def count(kind: Kind, request: Request, client: Client | None, run: Run) -> int:
    """A cluster counts closed itemsets only."""
    if client is None:
        return request.job(kind, run).count(run)
    assert kind == "closed"
    with _spread(_count_of_part, request, client, run) as counts:
        return sum(counts)


def spectrum(request: Request, client: Client | None, run: Run) -> pl.DataFrame:
    if client is None:
        return request.frame(request.job("closed", run).spectrum(run))
    with _spread(_spectrum_of_part, request, client, run) as spectra:
        return request.frame(_summed(spectra).to_struct())


def _spread(
    task: Callable[[Part, PicklableJob, TaskRun], Outcome],
    request: Request,
    client: Client,
    run: Run,
) -> AbstractContextManager[Iterator[Any]]:
    job = PicklableJob(request, run)
    tasks = [partial(task, part) for part in job.cut(LEAST_PART, 0.0, run)]
    return running(job, tasks, client, run)


def _count_of_part(part: Part, job: PicklableJob, run: TaskRun) -> Outcome:
    itemsets = job.part(part).count(run)
    return itemsets, itemsets


def _spectrum_of_part(part: Part, job: PicklableJob, run: TaskRun) -> Outcome:
    cells = job.part(part).spectrum(run).struct.unnest()
    return int(cells["count"].sum()), cells


def _summed(spectra: Iterable[pl.DataFrame]) -> pl.DataFrame:
    def merge(held: pl.DataFrame) -> pl.DataFrame:
        cell = [name for name in ("group", "length", "support") if name in held.columns]
        return held.group_by(cell).sum().sort(cell).select(held.columns)

    return Merger(merge, spectra).merged()
