"""The ways to run a search: sorted in memory, streamed, counted, or into a folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import polars as pl

import polars_itemsets as api
from polars_itemsets._frames import ITEMS
from polars_itemsets._options import Kind, Options
from polars_itemsets._progress import Run
from polars_itemsets._request import Request
from polars_itemsets._stream import Stream
from polars_itemsets.cli import formats
from polars_itemsets.cli.job import Found, Job, arguments_checked


def write_sorted(job: Job, kind: Kind, format: str, out: BinaryIO) -> Found:
    """Mine the whole result, under the memory guard, and then write it."""
    mine: Callable[..., pl.DataFrame] = getattr(api, f"mine_{kind}")
    try:
        with arguments_checked():
            itemsets = mine(job.data, ITEMS, **job.arguments)
    except api.ResultTooLargeError as error:
        how_far = str(error).partition(". ")[0].replace("memory_limit", "`memory_limit`")
        raise MemoryError(
            f"{how_far}. Ask for less with `top_k`, `min_support` or `minlen`, or write to a file "
            "or pipe without `sort`, which needs no memory for the result"
        ) from None
    formats.write([itemsets], itemsets.schema, format, out)
    return Found(itemsets.height, miner=_miner(job))


def write_streaming(job: Job, kind: Kind, format: str, out: BinaryIO) -> Found:
    """Write itemsets as the search finds them."""
    job.arguments.pop("memory_limit", None)  # No result is held.
    with _stream(job, kind) as stream:
        if format in formats.AROUND_SUPPORT:
            tokens = formats.tokens(stream.items)
            out.writelines(stream.lines(tokens, *formats.AROUND_SUPPORT[format]))
        else:
            formats.write(stream.frames(), stream.schema, format, out)
        return Found(stream.itemsets, miner=stream.algorithm)


def count(job: Job, kind: Kind) -> Found:
    """Count itemsets without keeping them."""
    with _cluster(job) as client, arguments_checked():
        if kind == "closed":
            itemsets = api.count_closed(job.data, ITEMS, **client, **job.arguments)
        else:
            options = Options(**job.arguments)
            with Run(options) as run:
                itemsets = Request.of(job.data, ITEMS, options).job(kind, run).count(run)
    return Found(itemsets, miner=_miner(job))


def to_folder(job: Job, folder: str) -> Found:
    """Write Parquet parts, or the ones that an earlier run left to do."""
    with _cluster(job) as client:
        parts = api.sink_closed(job.data, folder, items=ITEMS, **client, **job.arguments)
    return Found(parts.select(pl.len()).collect().item(), miner=_miner(job))


def _stream(job: Job, kind: Kind) -> Stream:
    with arguments_checked():
        return Stream(job.data, ITEMS, kind=kind, **job.arguments)


def _miner(job: Job) -> str | None:
    """The miner that was asked for. Only a stream tells which one "auto" took."""
    asked: str = job.arguments.get("algorithm", "auto")
    return None if asked == "auto" else asked


@contextmanager
def _cluster(job: Job) -> Iterator[dict[str, Any]]:
    """The `client` argument that --scheduler stands for, if it was given."""
    address = job.arguments.pop("scheduler", None)
    if address is None:
        yield {}
        return
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install 'polars-itemsets[dask]'") from None
    with Client(address) as client:  # type: ignore[no-untyped-call]
        yield {"client": client}
