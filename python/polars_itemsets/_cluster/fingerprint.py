"""Digests of columns that depend on their values alone: not on chunks, processes or versions.

What is hashed is part of the folder's format (docs/cluster.md), and must never change.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import polars as pl

_SLICE = 1 << 18

_Parts = Callable[[], Iterator[pl.Series]]
"""Goes through the one or more parts of a column."""


def fingerprint(columns: Iterable[pl.Series | None]) -> str:
    return _digest(None if column is None else [column] for column in columns)


def fingerprint_of_parts(parts: Iterable[pl.Series]) -> str:
    """That of the one column which they make up. It goes through them several times."""
    return _digest([parts])


def _digest(columns: Iterable[Iterable[pl.Series] | None]) -> str:
    digest = hashlib.sha256()
    for parts in columns:
        for text in ["none\n"] if parts is None else _lines(parts.__iter__):
            digest.update(text.encode())
    return digest.hexdigest()


def _lines(parts: _Parts) -> Iterator[str]:
    def lines_of(change: Callable[[pl.Series], pl.Series]) -> Iterator[str]:
        return _lines(lambda: map(change, parts()))

    dtype = next(parts()).dtype
    if isinstance(dtype, pl.BaseExtension):
        yield from lines_of(lambda part: part.ext.storage())
    elif isinstance(dtype, pl.Array):
        yield from lines_of(lambda part: part.arr.to_list())
    elif isinstance(dtype, pl.Map):
        yield from lines_of(lambda part: part.map.entries())
    elif isinstance(dtype, pl.List):
        yield from lines_of(lambda part: part.list.len())
        yield from lines_of(lambda part: part.explode(empty_as_null=False, keep_nulls=False))
    elif isinstance(dtype, pl.Struct):
        yield from lines_of(pl.Series.is_null)
        for position in range(len(dtype.fields)):
            yield from lines_of(partial(_field, position))
    else:
        yield f"{sum(map(len, parts()))} values\n"
        for part in parts():
            for values in part.to_frame().iter_slices(_SLICE):
                plain = _plain(values.to_series()).to_frame()
                yield plain.write_csv(include_header=False, null_value="null", quote_style="never")


def _field(position: int, structs: pl.Series) -> pl.Series:
    return structs.drop_nulls().struct.unnest().to_series(position)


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
