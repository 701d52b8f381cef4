"""Writes the parts that a folder lacks, here or on a cluster."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING

import polars as pl
from polars.io.plugins import register_io_source

from polars_itemsets._cluster.folder import Folder, part_name
from polars_itemsets._cluster.manifest import Identity, Manifest
from polars_itemsets._cluster.scheduling import running
from polars_itemsets._cluster.staging import Staging
from polars_itemsets._cluster.tasks import Outcome, Part, PicklableJob, TaskRun
from polars_itemsets._engine.mining import batches
from polars_itemsets._engine.request import Request, with_keys
from polars_itemsets._runtime.run import Run

if TYPE_CHECKING:
    from distributed import Client

# In the search's units of work, which are about nanoseconds.
LEAST_PART = 2e8
VALUE_COST = 20.0

_ROW_GROUP_VALUES = 1 << 20


def sink(request: Request, path: Path, client: Client | None, run: Run) -> pl.LazyFrame:
    job = PicklableJob(request, run)
    empty = request.frame(job.part([]).mine(run))
    identity = Identity.of(request, empty)
    folder = Folder(path, identity)
    if (result := folder.finished()) is not None:
        return result
    parts = job.cut(LEAST_PART, VALUE_COST, run)
    manifest = Manifest.of(identity, parts)
    with folder.writing(manifest) as staging:
        write = partial(_write_part, staging, empty.schema)
        tasks = [
            partial(write, part_name(number), manifest.part_metadata(number), parts[number])
            for number in folder.missing(manifest)
        ]
        with running(job, tasks, client, run, skipped=len(parts) - len(tasks)) as written:
            list(written)
    return folder.scan(manifest)


def _write_part(
    staging: Staging,
    schema: pl.Schema,
    name: str,
    metadata: dict[str, str],
    part: Part,
    job: PicklableJob,
    run: TaskRun,
) -> Outcome:
    throttle = _CpuThrottle(run.cores)
    with closing(job.part(part).stream_frames(run.threads)) as stream:
        frames = (with_keys(batch, job.keys) for batch in batches(stream, run))
        first, rows = _first_row_group(frames)

        def source(*_: object) -> Iterator[pl.DataFrame]:
            for frame in chain(first, frames):
                yield frame
                throttle.wait()

        def write(file: IO[bytes]) -> None:
            found = register_io_source(source, schema=schema)
            found.sink_parquet(file, row_group_size=rows, metadata=metadata)

        staging.publish(name, write)
        throttle.wait()
        return stream.itemsets(), None


def _first_row_group(frames: Iterator[pl.DataFrame]) -> tuple[list[pl.DataFrame], int]:
    """The first frames, and how many such rows make a row group. Polars holds several row groups
    at once and sizes them by rows, of which one may list a million row ids."""
    first, rows, values = [], 0, 0
    for frame in frames:
        first.append(frame)
        lists = (column for column in frame if isinstance(column.dtype, pl.List))
        rows += frame.height
        values += frame.height * frame.width + sum(int(each.list.len().sum()) for each in lists)
        if values >= _ROW_GROUP_VALUES:
            break
    return first, max(1, _ROW_GROUP_VALUES * rows // max(values, 1))


class _CpuThrottle:
    """Holds the process to `cores`. Polars encodes Parquet on its whole pool, whose size is fixed
    on import, so the only way to have it use less is to feed it more slowly."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._lead = self._measure()

    def _measure(self) -> float:
        return time.process_time() / self._cores - time.monotonic()

    def wait(self) -> None:
        if pl.thread_pool_size() > self._cores:
            # The pause is short because what else the process runs is measured too.
            pause = min(max(self._measure() - self._lead, 0.0), 0.25)
            self._lead = self._measure() - pause
            time.sleep(pause)
