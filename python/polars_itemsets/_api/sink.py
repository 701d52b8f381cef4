"""Writes the closed itemsets to a folder of Parquet parts, here or on a cluster."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
from polars.io.plugins import register_io_source

from polars_itemsets._api.stream import batches
from polars_itemsets._cluster.fingerprint import fingerprint
from polars_itemsets._cluster.folder import Desk, Folder, folder_path, part_name
from polars_itemsets._cluster.parts import Outcome, Part, Search, TaskRun, check_client, running
from polars_itemsets._engine.options import Column, Options, ScanOptions, shows
from polars_itemsets._engine.request import Request, with_keys
from polars_itemsets._input.frames import Data
from polars_itemsets._runtime.run import Run

if TYPE_CHECKING:
    from distributed import Client
    from typing_extensions import Unpack

# In the search's units of work, which are about nanoseconds.
LEAST_PART = 2e8
VALUE_COST = 20.0

_ROW_GROUP_VALUES = 1 << 20
_RECORDED = ("minlen", "maxlen", "min_support", "max_support", "multiset", "algorithm")


@shows(ScanOptions)
def sink_closed(
    data: Data,
    path: str | os.PathLike[str],
    items: Column | None = None,
    *,
    client: Client | None = None,
    **options: Unpack[ScanOptions],
) -> pl.LazyFrame:
    """Write the closed itemsets to a folder of Parquet parts, in bounded memory and in no order.

    Takes the arguments of `mine_closed` but `top_k`, `sort` and `memory_limit`. If a run is
    stopped, the same call resumes it; once the folder is finished, the same call only opens it.

    Parameters
    ----------
    path
        A new or empty folder, or one that the same call has written to. With `client`, it must be
        on a file system that this process and all workers see at the same path.
    client
        Run on this Dask cluster. By default, on threads of this process.

    Returns
    -------
    LazyFrame
        A scan of the finished folder, with the columns of `mine_closed`.

    Raises
    ------
    FileExistsError
        If the folder holds other files, or the result of other data or options. It is left as is.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     found = sink_closed([["a", "b"], ["a", "c"], ["a"]], folder, minlen=2)
    ...     found.sort("itemset").collect().rows()
    [(['a', 'b'], 1, 2), (['a', 'c'], 1, 2)]
    """
    checked = Options.of("sink_closed", ScanOptions, options)
    place = folder_path(path)
    check_client(client)
    request = Request.of(data, items, checked)
    with checked.run() as run:
        return sink(request, place, client, run)


def sink(request: Request, place: Path, client: Client | None, run: Run) -> pl.LazyFrame:
    search = Search(request, run)
    empty = request.frame(search.job.part([]).mine(run))
    recorded = {name: getattr(request.options, name) for name in _RECORDED}
    recorded["row_ids"] = request.options.row_ids is not False
    folder = Folder(place, _fingerprints(request), recorded, empty)
    while (result := folder.finished()) is None:
        parts = search.cut(LEAST_PART, VALUE_COST, run)
        with folder.writing(parts) as desk:
            tasks = [
                partial(_write_part, parts[number], desk, part_name(number), empty.schema)
                for number in folder.missing(len(parts))
            ]
            skipped = len(parts) - len(tasks)
            with running(search, tasks, client, run, skipped=skipped) as written:
                list(written)
    return result


def _fingerprints(request: Request) -> dict[str, str]:
    def as_set(values: pl.Series | None) -> pl.Series | None:
        return None if values is None else values.unique().sort()

    columns: dict[str, list[pl.Series | None]] = {
        "items": [request.items],
        "weight": [request.weights],
        "group_by": [request.groups, *([] if request.keys is None else request.keys)],
        "row_ids": [request.row_values],
        "containing": [as_set(request.options.containing)],
        "ignore": [as_set(request.options.ignore)],
    }
    return {name: fingerprint(hashed) for name, hashed in columns.items()}


def _write_part(
    part: Part, desk: Desk, name: str, schema: pl.Schema, search: Search, run: TaskRun
) -> Outcome:
    pace = _Pace(run.cores)
    with closing(search.job.part(part).stream_frames(run.threads)) as stream:
        frames = (with_keys(batch, search.keys) for batch in batches(stream, run))
        first, rows = _first_row_group(frames)

        def source(*_: object) -> Iterator[pl.DataFrame]:
            for frame in chain(first, frames):
                yield frame
                pace.keep()

        found = register_io_source(source, schema=schema)
        desk.publish(name, partial(found.sink_parquet, row_group_size=rows))
        pace.keep()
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


class _Pace:
    """Holds the process to `cores`. Polars encodes Parquet on its whole pool, whose size is fixed
    on import, so the only way to have it use less is to feed it more slowly."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._lead = self._measure()

    def _measure(self) -> float:
        return time.process_time() / self._cores - time.monotonic()

    def keep(self) -> None:
        if pl.thread_pool_size() > self._cores:
            # The pause is short because what else the process runs is measured too.
            pause = min(max(self._measure() - self._lead, 0.0), 0.25)
            self._lead = self._measure() - pause
            time.sleep(pause)
