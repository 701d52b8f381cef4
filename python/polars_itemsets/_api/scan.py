"""Itemsets that are read while the search runs."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Unpack

import polars as pl
from polars.io.plugins import register_io_source

from polars_itemsets._engine.mining import ItemsetReader
from polars_itemsets._engine.options import Column, Options, ScanOptions, shows
from polars_itemsets._engine.reading import kept_and_empty
from polars_itemsets._input.frames import Data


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
    checked = Options.of("scan_closed", ScanOptions, options)
    frame, empty = kept_and_empty(data, items, checked)
    # A search of no rows gives the schema, and raises now what can be known now.
    with ItemsetReader("closed", empty, items, checked) as nothing:
        schema = nothing.schema

    def source(
        columns: list[str] | None, predicate: pl.Expr | None, rows: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        with ItemsetReader("closed", frame, items, checked) as reader, _waking_polars():
            for batch in reader.frames():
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
