"""Runs tasks on a Dask cluster, which does all the scheduling and retrying."""

from __future__ import annotations

import copy
import uuid
import warnings
from collections.abc import Generator, Sequence

from distributed import Client, as_completed, get_worker

from polars_itemsets import _native
from polars_itemsets._cluster.tasks import Outcome, PicklableJob, Task, TaskRun


def on_cluster(job: PicklableJob, tasks: Sequence[Task], client: Client) -> Generator[Outcome]:
    _check_workers(client, job.build)
    call = uuid.uuid4().hex
    # Scattered data is lost with the workers that hold it, whereas a task's result is made again.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(copy.copy, job, key=f"itemsets-table-{call}")
    keys = [(f"itemsets-part-{call}", number) for number in range(len(tasks))]
    futures = client.map(_run_task, tasks, key=keys, job=shared)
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


def _run_task(task: Task, job: PicklableJob) -> Outcome:
    worker = get_worker()
    # This worker may have joined since the others were checked.
    _require_build(worker.address, (_native.VERSION, _native.BUILD), job.build)
    state = worker.state.tasks[worker.get_current_task()]
    return task(job, TaskRun(worker.state.nthreads, lambda: state.state == "cancelled"))


def _check_workers(client: Client, wanted: tuple[str, str]) -> None:
    # A nested function travels as code, so it runs whatever the worker has installed.
    def installed() -> tuple[str, str] | None:
        from importlib import import_module

        try:
            native = import_module("polars_itemsets._native")
        except ImportError:
            return None
        return native.VERSION, getattr(native, "BUILD", "unknown")

    for address, found in client.run(installed, on_error="ignore").items():
        _require_build(address, found, wanted)


def _require_build(address: str, found: Sequence[str] | None, wanted: Sequence[str]) -> None:
    if found is None or tuple(found) != tuple(wanted):
        named = "polars-itemsets {} (build {})".format
        has = "cannot import polars-itemsets" if found is None else f"runs {named(*found)}"
        raise RuntimeError(
            f"the worker at {address} {has}, but this process runs {named(*wanted)}; install the "
            "same release or commit for every worker, and restart them"
        )
