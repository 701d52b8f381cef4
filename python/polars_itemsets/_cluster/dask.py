"""Runs tasks on a Dask cluster, which does all the scheduling and retrying."""

from __future__ import annotations

import copy
import uuid
import warnings
from collections.abc import Generator, Sequence

from distributed import Client, as_completed, get_worker

from polars_itemsets import _native
from polars_itemsets._cluster.parts import Outcome, Search, Task, TaskRun


def on_cluster(search: Search, tasks: Sequence[Task], client: Client) -> Generator[Outcome]:
    _check_workers(client)
    call = uuid.uuid4().hex
    # Scattered data is lost with the workers that hold it, whereas a task's result is made again.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(copy.copy, search, key=f"itemsets-table-{call}")
    keys = [(f"itemsets-part-{call}", number) for number in range(len(tasks))]
    futures = client.map(_run_task, tasks, key=keys, search=shared)
    finished = as_completed(futures, client.loop, with_results=True)  # type: ignore[no-untyped-call]
    try:
        for future, outcome in finished:
            if future.cancelled():
                raise RuntimeError(f"the cluster gave up the run: {outcome}")
            future.release()
            yield outcome
    finally:
        # Dask cancels the tasks that no future stands for.
        for future in [*futures, shared]:
            future.release()  # type: ignore[no-untyped-call]


def _run_task(task: Task, search: Search) -> Outcome:
    worker = get_worker()
    # This worker may have joined since the others were checked.
    _require_version(worker.address, _native.VERSION, search.version)
    state = worker.state.tasks[worker.get_current_task()]
    return task(search, TaskRun(worker.state.nthreads, lambda: state.state == "cancelled"))


def _check_workers(client: Client) -> None:
    # A nested function travels as code, so it runs whatever the worker has installed.
    def installed() -> str | None:
        try:
            from polars_itemsets._native import VERSION
        except ImportError:
            return None
        return VERSION

    for address, version in client.run(installed, on_error="ignore").items():
        _require_version(address, version, _native.VERSION)


def _require_version(address: str, found: str | None, wanted: str) -> None:
    if found != wanted:
        has = "cannot import polars-itemsets" if found is None else f"runs polars-itemsets {found}"
        raise RuntimeError(
            f"the worker at {address} {has}, but this process runs {wanted}; install "
            f"polars-itemsets=={wanted} for every worker, and restart them"
        )
