"""Results that are read while the search runs."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl
from polars.io.plugins import register_io_source

from polars_itemsets import _native
from polars_itemsets._engine.options import Column, Kind, Options, ScanOptions, item_values, shows
from polars_itemsets._engine.request import Request
from polars_itemsets._input.frames import Data, as_frame
from polars_itemsets._runtime.run import Run

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Stream:
    """One search, to be read once, as frames or as text. Leaving its context stops the search."""

    def __init__(
        self, data: Data, items: Column | None = None, *, kind: Kind = "closed", **options: Any
    ) -> None:
        self._options = Options.of("scan_closed", ScanOptions, options)
        self._options.sort = False
        self._kind: Kind = kind
        self._request = Request.of(data, items, self._options)
        self._run = self._options.run()
        self._job = self._request.job(kind, self._run)
        self._running: _native.Stream | None = None

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, *_: object) -> None:
        if self._running is not None:
            self._running.close()
        self._run.__exit__()

    @property
    def schema(self) -> pl.Schema:
        request = self._request
        nothing = replace(
            request,
            items=request.items.clear(),
            weights=None,
            groups=None if request.groups is None else request.groups.clear(),
        )
        return request.frame(nothing.job(self._kind, self._run).mine(self._run)).schema

    @property
    def items(self) -> pl.Series:
        """The items by code, which may include some that no row has."""
        return self._job.items()

    @property
    def itemsets(self) -> int:
        return self._running.itemsets() if self._running else 0

    @property
    def miner(self) -> str:
        return self._run.miner

    def frames(self) -> Iterator[pl.DataFrame]:
        self._running = self._job.stream_frames(self._run.threads)
        return map(self._request.frame, batches(self._running, self._run))

    def lines(self, tokens: pl.Series, prefix: str, suffix: str) -> Iterator[bytes]:
        """Each itemset as its items' `tokens`, then its support between `prefix` and `suffix`."""
        self._running = self._job.stream_lines(self._run.threads, tokens, prefix, suffix)
        return batches(self._running, self._run)


def batches(running: _native.Stream, run: Run) -> Iterator[Any]:
    with closing(running):
        while (batch := running.next(run)) is not None:
            yield batch


@contextmanager
def _waking_polars() -> Iterator[None]:
    """Polars lets go of a source that it has stopped reading only when it is next called. Until
    then the search would wait, with its threads and its memory."""
    ended = threading.Event()

    def wake() -> None:
        while not ended.wait(0.2):
            pl.thread_pool_size()

    threading.Thread(target=wake, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


@shows(ScanOptions)
def scan_closed(
    data: Data, items: Column | None = None, **options: Unpack[ScanOptions]
) -> pl.LazyFrame:
    """Stream the closed itemsets from the running search, in bounded memory and in no order.

    Takes the arguments of `mine_closed` but `top_k`, `sort` and `memory_limit`. The search runs
    each time the LazyFrame does, waits when its reader is slow, and stops when its reader does.

    Examples
    --------
    >>> import polars as pl
    >>> found = scan_closed([["a", "b"], ["a", "c"], ["a"]])
    >>> found.filter(pl.col("support") > 1).collect().rows()
    [(['a'], 3, 1)]
    """
    frame = as_frame(data)
    # By the time of a run, an iterator would be spent, and a list may have changed.
    options["containing"] = item_values("containing", options.get("containing"))
    options["ignore"] = item_values("ignore", options.get("ignore"))
    # A search of no rows gives the schema, and raises now what can be known now.
    with Stream(frame.clear(), items, **options) as nothing:
        schema = nothing.schema

    def source(
        columns: list[str] | None, predicate: pl.Expr | None, rows: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        with Stream(frame, items, **options) as stream, _waking_polars():
            for batch in stream.frames():
                # Polars counts `rows` before the predicate.
                if rows is not None:
                    batch = batch.head(rows)
                    rows -= batch.height
                if predicate is not None:
                    batch = batch.filter(predicate)
                yield batch if columns is None else batch.select(columns)
                if rows == 0:
                    return

    return register_io_source(source, schema=schema)
