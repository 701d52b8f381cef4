"""A search in this process, for its whole result or to be read as it runs."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, Self

import polars as pl

from polars_itemsets import _native
from polars_itemsets._engine.options import Column, Kind, Options
from polars_itemsets._engine.reading import read_request
from polars_itemsets._engine.request import ITEMSET_COLUMNS, Request
from polars_itemsets._input.frames import Data
from polars_itemsets._runtime.run import Run


def mine(kind: Kind, data: Data, items: Column | None, options: Options, run: Run) -> pl.DataFrame:
    request = _request(kind, data, items, options)
    return request.frame(request.job(kind, run).mine(run))


def _request(kind: Kind, data: Data, items: Column | None, options: Options) -> Request:
    columns = [*ITEMSET_COLUMNS, *["closure"] * (kind == "generators")]
    return read_request(data, items, options, columns, kind=kind)


class ItemsetReader:
    """One search, to be read once, as frames or as text. Leaving its context stops the search."""

    def __init__(self, kind: Kind, data: Data, items: Column | None, options: Options) -> None:
        self._kind: Kind = kind
        # No result is held, so there is none to sort or to limit.
        self._request = _request(kind, data, items, replace(options, sort=False, memory_limit=None))
        self._run = self._request.options.run()
        self._job = self._request.job(kind, self._run)
        self._stream: _native.Stream | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._stream is not None:
            self._stream.close()
        self._run.__exit__()

    @property
    def schema(self) -> pl.Schema:
        nothing = self._request.cleared()
        return nothing.frame(nothing.job(self._kind, self._run).mine(self._run)).schema

    @property
    def items(self) -> pl.Series:
        """The items by code, which may include some that no row has."""
        return self._job.items()

    @property
    def itemsets(self) -> int:
        return self._stream.itemsets() if self._stream else 0

    @property
    def miner(self) -> str:
        return self._run.miner

    def frames(self) -> Iterator[pl.DataFrame]:
        self._stream = self._job.stream_frames(self._run.threads)
        return map(self._request.frame, batches(self._stream, self._run))

    def lines(self, tokens: pl.Series, prefix: str, suffix: str) -> Iterator[bytes]:
        """Each itemset as its items' `tokens`, then its support between `prefix` and `suffix`."""
        self._stream = self._job.stream_lines(self._run.threads, tokens, prefix, suffix)
        return batches(self._stream, self._run)


def batches(stream: _native.Stream, run: Run) -> Iterator[Any]:
    with closing(stream):
        while (batch := stream.next(run)) is not None:
            yield batch
