"""From any data to a request. Of a large input, only what can be in the result is held."""

from collections.abc import Collection
from typing import Any

import polars as pl

from polars_itemsets._engine.options import Column, Kind, Options
from polars_itemsets._engine.reading.partitions import empty_frame, read_partitions
from polars_itemsets._engine.reading.reduction import Call, Digest
from polars_itemsets._engine.reading.stream import read_stream
from polars_itemsets._engine.request import ITEMSET_COLUMNS, Request
from polars_itemsets._engine.selection import Selection
from polars_itemsets._input.batches import Batches
from polars_itemsets._input.frames import Data, as_frame, is_partitioned


def read_request(
    data: Data,
    items: Column | None,
    options: Options,
    result_columns: Collection[str] = ITEMSET_COLUMNS,
    *,
    kind: Kind = "closed",
    client: Any = None,
    digest: Digest | None = None,
) -> Request:
    """`client` computes a Dask DataFrame. `digest` makes the fingerprint that a folder needs."""
    call = Call(options, kind, result_columns, digest)
    if isinstance(data, pl.LazyFrame | Batches):
        schema = data.empty.schema if isinstance(data, Batches) else data.collect_schema()
        return read_stream(data, Selection.of(schema, items, options), call)
    if is_partitioned(data):
        return read_partitions(data, items, call, client)
    return Request.of(data, items, options, result_columns)


def kept_and_empty(data: Data, items: Column | None, options: Options) -> tuple[Data, Data]:
    """`data` in a form that can be read many times, and its columns without rows."""
    if is_partitioned(data):
        return data, empty_frame(data, items, options)
    frame = as_frame(data)
    return frame, frame.clear()
