"""The ways to run a search: sorted in memory, streamed, counted, or into a folder."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import polars as pl

from polars_itemsets._cluster import counting
from polars_itemsets._cluster.fingerprint import fingerprint_of_parts
from polars_itemsets._cluster.folder import folder_path
from polars_itemsets._cluster.writing import sink
from polars_itemsets._engine.mining import ItemsetReader, mine
from polars_itemsets._engine.options import Kind, Options
from polars_itemsets._engine.reading import read_request
from polars_itemsets._input.frames import ITEMS
from polars_itemsets._runtime.errors import Message, ResultTooLargeError
from polars_itemsets.cli import formats
from polars_itemsets.cli.destination import Output
from polars_itemsets.cli.invocation import Invocation, Summary

if TYPE_CHECKING:
    from distributed import Client

_ASK_FOR_LESS = Message(
    "Ask for less with {top_k}, {min_support} or {minlen}, or write to a file or pipe without "
    "{sort}, which needs no memory for the result"
)


def write_sorted(call: Invocation, kind: Kind, format: str, out: Output) -> Summary:
    """Mine the whole result, under the memory guard, and then write it."""
    options = Options(**call.arguments)
    try:
        with options.run() as run:
            itemsets = mine(kind, call.data, ITEMS, options, run)
    except ResultTooLargeError as error:
        raise ResultTooLargeError("{0}", error.cause, advice=_ASK_FOR_LESS) from None
    formats.write([itemsets], itemsets.schema, format, out)
    return Summary(itemsets.height, miner=run.miner)


def write_streaming(call: Invocation, kind: Kind, format: str, out: Output) -> Summary:
    """Write itemsets as the search finds them."""
    with ItemsetReader(kind, call.data, ITEMS, Options(**call.arguments)) as reader:
        if format in formats.AROUND_SUPPORT:
            for text in reader.lines(formats.tokens(reader.items), *formats.AROUND_SUPPORT[format]):
                out.write(text)
        else:
            formats.write(reader.frames(), reader.schema, format, out)
        return Summary(reader.itemsets, miner=reader.miner)


def count(call: Invocation, kind: Kind) -> Summary:
    """Count itemsets without keeping them."""
    request = read_request(call.data, ITEMS, Options(**call.arguments), kind=kind)
    with _cluster(call.scheduler) as client, request.options.run() as run:
        return Summary(counting.count(kind, request, client, run), miner=run.miner)


def to_folder(call: Invocation, folder: str) -> Summary:
    """Write Parquet parts, or the ones that an earlier run left to do."""
    path = folder_path(folder, "output")
    request = read_request(call.data, ITEMS, Options(**call.arguments), digest=fingerprint_of_parts)
    with _cluster(call.scheduler) as client, request.options.run() as run:
        parts = sink(request, path, client, run)
    return Summary(parts.select(pl.len()).collect().item(), miner=run.miner)


@contextmanager
def _cluster(address: str | None) -> Iterator[Client | None]:
    """The client that --scheduler stands for, if it was given."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install 'polars-itemsets[dask]'") from None
    with Client(address) as client:  # type: ignore[no-untyped-call]
        yield client
