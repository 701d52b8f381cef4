"""A Dask DataFrame, whose partitions are coded, counted and reduced where they are."""

import hashlib
import pickle
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import polars as pl

from polars_itemsets._engine.options import Column, Options
from polars_itemsets._engine.reading.coded import ROWS, Coded, Tally
from polars_itemsets._engine.reading.reduction import Call, Digest
from polars_itemsets._engine.request import Request
from polars_itemsets._engine.selection import Selection
from polars_itemsets._input.frames import ITEMS
from polars_itemsets._runtime.errors import DataError, OptionTypeError
from polars_itemsets._runtime.run import Run

T = TypeVar("T")

_Partition = tuple[Coded, str | None, str]
"""With the fingerprint of its items, if a folder needs it, and a digest of its tally."""


def read_partitions(data: Any, items: Column | None, call: Call, client: Any) -> Request:
    import dask

    frame = _named(data)
    empty = empty_frame(frame, items, call.options, client)
    selection = Selection.of(empty.schema, items, call.options)
    if (names := selection.names) is None:
        raise OptionTypeError(
            "with a Dask DataFrame, {items}, {weight} and {group_by} must be names of columns, "
            "since an expression would see one partition at a time; compute the column in Dask"
        )
    call.check(selection, selection.picked(empty))
    code = partial(_coded, selection=selection, call=call)
    parts = [dask.delayed(code)(part) for part in frame[names].to_delayed()]  # type: ignore[attr-defined]
    store = _Partitions(dask.persist(*parts, scheduler=client), client)  # type: ignore[attr-defined,no-untyped-call]
    return call.reduced(selection, store, Run(threads=call.options.threads))


def empty_frame(
    data: Any, items: Column | None, options: Options, client: Any = None
) -> pl.DataFrame:
    """The columns of `data`. Dask does not know what those of Python objects hold; workers look."""
    frame = _named(data)
    empty = pl.DataFrame(frame._meta)
    named = {str(column) for column in chain([items], *options.columns().values())}
    objects = [name for name, dtype in frame.dtypes.items() if dtype == "object"]
    unknown = [name for name in objects if items is None or name in named]
    if not unknown:
        return empty
    found = _mapped(_types, frame[unknown].to_delayed(), client)
    return empty.with_columns(pl.concat(found, how="vertical_relaxed"))


def _named(data: Any) -> Any:
    return data if data.ndim == 2 else data.to_frame(data.name or ITEMS)


def _mapped(function: Callable[[Any], T], parts: Any, client: Any) -> list[T]:
    import dask

    tasks = [dask.delayed(function)(part) for part in parts]  # type: ignore[attr-defined]
    return list(dask.compute(*tasks, scheduler=client))  # type: ignore[attr-defined,no-untyped-call]


def _as_polars(partition: Any) -> pl.DataFrame:
    """A column of nulls alone has no type of its own, though Polars takes it for text."""
    frame = pl.DataFrame(partition)
    blank = (column for column in frame if column.null_count() == frame.height)
    return frame.with_columns(pl.Series(c.name, dtype=pl.Null).clear(len(c)) for c in blank)


def _types(partition: Any) -> pl.DataFrame:
    return _as_polars(partition).clear()


def _coded(partition: Any, selection: Selection, call: Call) -> _Partition:
    typed = [column.cast(selection.schema[column.name]) for column in _as_polars(partition)]
    selected = selection.picked(pl.DataFrame(typed))
    coded = Coded.of(selected, call.options, call.kind, Run(threads=1))
    fingerprint = None if call.digest is None else call.digest([selected[ROWS]])
    return coded, fingerprint, hashlib.sha256(pickle.dumps(coded.tally)).hexdigest()


def _applied(function: Callable[[Coded], T], partition: _Partition) -> tuple[T, Any]:
    coded, *marks = partition
    return function(coded), marks


def _of_tally(function: Callable[[Tally], T], coded: Coded) -> T:
    return function(coded.tally)


class _Partitions:
    def __init__(self, parts: Any, client: Any) -> None:
        self._parts, self._client = parts, client
        self._marks: list[Any] = []

    def map_tallies(self, function: Callable[[Tally], T]) -> list[T]:
        return self.map_batches(partial(_of_tally, function))

    def map_batches(self, function: Callable[[Coded], T]) -> list[T]:
        outcomes = _mapped(partial(_applied, function), self._parts, self._client)
        marks = [each for _, each in outcomes]
        # Dask reads a partition again if the worker that held it is lost.
        if marks != (self._marks or marks):
            raise DataError(
                "a partition of the Dask DataFrame was read again after its worker was lost, and "
                "gave other rows; write the frame to Parquet first, and mine that"
            )
        self._marks = marks
        return [result for result, _ in outcomes]

    def fingerprint(self, digest: Digest) -> str:
        return digest([pl.Series([fingerprint for fingerprint, _ in self._marks])])
