"""Runs tasks on threads of this process, or hands them to Dask."""

from __future__ import annotations

import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from polars_itemsets._cluster.tasks import Outcome, PicklableJob, Task, TaskRun
from polars_itemsets._runtime.errors import OptionError, OptionTypeError
from polars_itemsets._runtime.run import Run

if TYPE_CHECKING:
    from distributed import Client


@contextmanager
def running(
    job: PicklableJob, tasks: Sequence[Task], client: Client | None, run: Run, *, skipped: int = 0
) -> Iterator[Iterator[Any]]:
    """The tasks' results as they come. Leaving the context stops the tasks that are left."""
    if client is None:
        outcomes = _on_threads(job, tasks, run.threads)
    else:
        from polars_itemsets._cluster.dask import on_cluster

        outcomes = on_cluster(job, tasks, client)

    def results() -> Iterator[Any]:
        total = 0
        for done, (itemsets, result) in enumerate(outcomes, skipped + 1):
            total += itemsets
            if run.report is not None:
                run.report(done / (skipped + len(tasks)), total)
            yield result

    with closing(outcomes):
        yield results()


def check_client(client: object) -> None:
    if client is None:
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError("`client` needs Dask: pip install 'polars-itemsets[dask]'") from error
    if not isinstance(client, Client):
        raise OptionTypeError(
            "{client} must be a dask.distributed.Client, not {0!r}; "
            "Client(address) and Client(cluster) make one",
            client,
        )
    if client.asynchronous:
        raise OptionError("{client} must be a blocking one; make it without asynchronous=True")


def _on_threads(job: PicklableJob, tasks: Sequence[Task], threads: int) -> Generator[Outcome]:
    stop, pool = threading.Event(), ThreadPoolExecutor(threads, "itemsets")
    try:
        futures = [pool.submit(task, job, TaskRun(threads, stop.is_set)) for task in tasks]
        for future in as_completed(futures):
            yield future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
