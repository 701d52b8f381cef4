"""What workers gain, on a local Dask cluster and in a simulation of a large one.

    python benches/cluster.py [--parts workers simulation chess]

It needs the data sets in ../shared.
"""

import heapq
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from common import Workload, at_least, parser, row, run_parts, seconds, table, timed, verdict
from distributed import Client, LocalCluster
from polars_itemsets import count_closed
from polars_itemsets._cluster.counting import LEAST_PART
from polars_itemsets._cluster.tasks import PicklableJob
from polars_itemsets._engine.options import Options
from polars_itemsets._engine.request import Request

LONG_RUN = Workload("online_retail", min_support=24)
DENSE_AND_SPARSE = [Workload("chess"), Workload("online_retail", min_support=26)]
SIMULATED_WORKERS = 64
CHESS_ITEMSETS = 930_851_335


@contextmanager
def cluster_of(workers: int) -> Iterator[Client]:
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    settings = {"threads_per_worker": 1, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=workers, **local, **settings) as cluster, Client(cluster) as client:
        count_closed([[1]], client=client)  # Workers import the package on first use.
        yield client


def counting(workload: Workload, client: Client | None) -> tuple[float, int | None]:
    return timed(partial(count_closed, workload.column, client=client, **workload.thresholds))


def workers(_: Namespace) -> None:
    runs = []
    for count in (1, 2):
        with cluster_of(count) as client:
            runs.append(counting(LONG_RUN, client))
    (one, found), (two, again) = runs
    if found != again:
        raise SystemExit(f"{LONG_RUN}: one worker counts {found}, and two count {again}")
    columns = "workload", "itemsets", "one", "two", "speed-up", "target"
    table("count_closed on one-thread workers", *columns)
    row(LONG_RUN, f"{found:,}", seconds(one), seconds(two), *at_least(one / two, 1.7))


def task_seconds(workload: Workload) -> tuple[float, list[float]]:
    """The seconds that cutting takes, and those of each task."""
    options = Options(threads=1, progress=False, **workload.thresholds)
    run = options.run()
    job = PicklableJob(Request.of(workload.column, None, options), run)
    start = time.perf_counter()
    parts = job.cut(LEAST_PART, 0.0, run)
    cutting = time.perf_counter() - start
    return cutting, [timed(partial(job.part(part).count, run))[0] for part in parts]


def simulation(_: Namespace) -> None:
    columns = "cutting", "tasks", "their sum", "the longest", "busy", "target"
    table(f"{SIMULATED_WORKERS} workers, each taking the next task", "workload", *columns)
    for workload in DENSE_AND_SPARSE:
        cutting, tasks = task_seconds(workload)
        ends = [0.0] * SIMULATED_WORKERS
        for task in tasks:
            heapq.heapreplace(ends, ends[0] + task)
        busy = sum(tasks) / (SIMULATED_WORKERS * max(ends))
        figures = seconds(cutting), len(tasks), seconds(sum(tasks)), seconds(max(tasks))
        row(workload, *figures, f"{busy:.0%}", verdict("80%", busy >= 0.8))


def chess(_: Namespace) -> None:
    table("All of chess", "where", "itemsets", "time", "target")
    with cluster_of(2) as client:
        for place, each in [("here", None), ("two workers", client)]:
            elapsed, found = counting(Workload("chess"), each)
            target = verdict(f"{CHESS_ITEMSETS:,}", found == CHESS_ITEMSETS)
            row(place, f"{found:,}", seconds(elapsed), target)


if __name__ == "__main__":
    run_parts(parser(__doc__), workers, simulation, chess)
