"""A search cut into parts, each of which is a task for one thread, here or on a cluster."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from polars_itemsets import _native
from polars_itemsets._engine.request import Request
from polars_itemsets._runtime.run import Run

if TYPE_CHECKING:
    from distributed import Client

Part: TypeAlias = "list[_native._Piece]"
Outcome: TypeAlias = tuple[int, Any]
"""How many itemsets a task found, and what it made of them."""
Task: TypeAlias = "Callable[[Search, TaskRun], Outcome]"


class Search:
    """The encoded data and the options. A process gets it once, and all its tasks share it."""

    def __init__(self, request: Request, run: Run) -> None:
        request.options.sort = False
        self.version = _native.VERSION
        self.keys = request.keys
        self._options = request.options.native("closed")
        self._state = _native.job_state(request.job("closed", run))
        self._job: _native.SharedJob | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_job": None}

    @property
    def job(self) -> _native.SharedJob:
        if self._job is None:
            self._job = _native.SharedJob(self._state, self._options)
        return self._job

    def cut(self, least_part: float, value_cost: float, run: Run) -> list[Part]:
        """At least one part, so that even an empty result has its schema."""
        return self.job.cut(least_part, value_cost, run) or [[]]


class TaskRun(Run):
    """How a task runs: on one thread, and only for as long as its result is wanted."""

    def __init__(self, cores: int, is_cancelled: Callable[[], bool]) -> None:
        super().__init__(threads=1, progress=None)
        self.cores = cores
        """What all the tasks of this process may use together."""
        self._is_cancelled = is_cancelled

    def _report(self, share: float, itemsets: int) -> None:
        if self._is_cancelled():
            raise CancelledError


@contextmanager
def running(
    search: Search, tasks: Sequence[Task], client: Client | None, run: Run, *, skipped: int = 0
) -> Iterator[Iterator[Any]]:
    """The tasks' results as they come. Leaving the context stops the tasks that are left."""
    if client is None:
        outcomes = _on_threads(search, tasks, run.threads)
    else:
        from polars_itemsets._cluster.dask import on_cluster

        outcomes = on_cluster(search, tasks, client)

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
        raise TypeError(
            f"`client` must be a dask.distributed.Client, not {client!r}; "
            "Client(address) and Client(cluster) make one"
        )
    if client.asynchronous:
        raise ValueError("`client` must be a blocking one; make it without asynchronous=True")


def _on_threads(search: Search, tasks: Sequence[Task], threads: int) -> Generator[Outcome]:
    stop, pool = threading.Event(), ThreadPoolExecutor(threads, "itemsets")
    try:
        futures = [pool.submit(task, search, TaskRun(threads, stop.is_set)) for task in tasks]
        for future in as_completed(futures):
            yield future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
