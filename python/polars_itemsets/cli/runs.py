"""The ways to run a search: sorted in memory, streamed, counted, or into a folder."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO

import polars as pl

from polars_itemsets._api import count as _count
from polars_itemsets._api.mine import mine
from polars_itemsets._api.sink import sink
from polars_itemsets._api.stream import Stream
from polars_itemsets._cluster.folder import folder_path
from polars_itemsets._engine.options import Kind, Options
from polars_itemsets._engine.request import Request
from polars_itemsets._input.frames import ITEMS
from polars_itemsets._runtime.errors import ResultTooLargeError
from polars_itemsets.cli import formats
from polars_itemsets.cli.job import Found, Job, arguments_checked

if TYPE_CHECKING:
    from distributed import Client


def write_sorted(job: Job, kind: Kind, format: str, out: BinaryIO) -> Found:
    """Mine the whole result, under the memory guard, and then write it."""
    try:
        with arguments_checked(), (options := Options(**job.arguments)).run() as run:
            itemsets = mine(kind, job.data, ITEMS, options, run)
    except ResultTooLargeError as error:
        how_far = str(error).partition(". ")[0].replace("memory_limit", "`memory_limit`")
        raise MemoryError(
            f"{how_far}. Ask for less with `top_k`, `min_support` or `minlen`, or write to a file "
            "or pipe without `sort`, which needs no memory for the result"
        ) from None
    formats.write([itemsets], itemsets.schema, format, out)
    return Found(itemsets.height, miner=run.miner)


def write_streaming(job: Job, kind: Kind, format: str, out: BinaryIO) -> Found:
    """Write itemsets as the search finds them."""
    job.arguments.pop("memory_limit", None)  # No result is held.
    with _stream(job, kind) as stream:
        if format in formats.AROUND_SUPPORT:
            tokens = formats.tokens(stream.items)
            out.writelines(stream.lines(tokens, *formats.AROUND_SUPPORT[format]))
        else:
            formats.write(stream.frames(), stream.schema, format, out)
        return Found(stream.itemsets, miner=stream.miner)


def count(job: Job, kind: Kind) -> Found:
    """Count itemsets without keeping them."""
    with _cluster(job) as client, arguments_checked():
        request = Request.of(job.data, ITEMS, Options(**job.arguments))
        with request.options.run() as run:
            return Found(_count.count(kind, request, client, run), miner=run.miner)


def to_folder(job: Job, folder: str) -> Found:
    """Write Parquet parts, or the ones that an earlier run left to do."""
    with _cluster(job) as client:
        with arguments_checked():
            request = Request.of(job.data, ITEMS, Options(**job.arguments))
        with request.options.run() as run:
            parts = sink(request, folder_path(folder), client, run)
    return Found(parts.select(pl.len()).collect().item(), miner=run.miner)


def _stream(job: Job, kind: Kind) -> Stream:
    with arguments_checked():
        return Stream(job.data, ITEMS, kind=kind, **job.arguments)


@contextmanager
def _cluster(job: Job) -> Iterator[Client | None]:
    """The client that --scheduler stands for, if it was given."""
    address = job.arguments.pop("scheduler", None)
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install 'polars-itemsets[dask]'") from None
    with Client(address) as client:  # type: ignore[no-untyped-call]
        yield client
