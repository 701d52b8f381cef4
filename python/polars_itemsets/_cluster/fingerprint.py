"""Digests of columns that depend on their values alone: not on chunks, processes or versions.

What is hashed is part of the folder's format (docs/cluster.md), and must never change.
"""

import hashlib
from collections.abc import Iterable, Iterator

import polars as pl

_SLICE = 1 << 18


def fingerprint(columns: Iterable[pl.Series | None]) -> str:
    digest = hashlib.sha256()
    for column in columns:
        for text in ["none\n"] if column is None else _lines(column):
            digest.update(text.encode())
    return digest.hexdigest()


def _lines(column: pl.Series) -> Iterator[str]:
    dtype = column.dtype
    if isinstance(dtype, pl.BaseExtension):
        yield from _lines(column.ext.storage())
    elif isinstance(dtype, pl.Array):
        yield from _lines(column.arr.to_list())
    elif isinstance(dtype, pl.List):
        yield from _lines(column.list.len())
        yield from _lines(column.explode(empty_as_null=False, keep_nulls=False))
    elif isinstance(dtype, pl.Struct):
        yield from _lines(column.is_null())
        for field in column.drop_nulls().struct.unnest():
            yield from _lines(field)
    else:
        yield f"{column.len()} values\n"
        for values in column.to_frame().iter_slices(_SLICE):
            plain = _plain(values.to_series()).to_frame()
            yield plain.write_csv(include_header=False, null_value="null", quote_style="never")


def _plain(column: pl.Series) -> pl.Series:
    """As integers or hexadecimal bytes, which have only one spelling."""
    dtype = column.dtype
    if isinstance(dtype, pl.Categorical | pl.Enum | pl.String):
        return column.cast(pl.String).str.encode("hex")
    if isinstance(dtype, pl.Binary):
        return column.bin.encode("hex")
    if isinstance(dtype, pl.Boolean | pl.Null):
        return column.cast(pl.UInt8)
    if dtype.is_float():
        return column.cast(pl.Float64).fill_nan(float("nan")).reinterpret(dtype=pl.Int64)
    return column.to_physical()
