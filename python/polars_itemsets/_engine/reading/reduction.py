"""From coded batches to one table of the frequent items alone.

An item that has some share of all rows has that share in at least one batch. So only the items
that are frequent in some batch are counted over all of them, and the rare ones never meet.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Protocol, TypeVar

import polars as pl

from polars_itemsets import _native
from polars_itemsets._engine.options import Kind, Options
from polars_itemsets._engine.reading.coded import (
    MOST_WEIGHT,
    WEIGHT,
    Coded,
    Tally,
    distinct,
    merge_equal,
    weighted,
)
from polars_itemsets._engine.request import Request
from polars_itemsets._engine.selection import Selection
from polars_itemsets._input.batches import Merger
from polars_itemsets._runtime.run import Run

T = TypeVar("T")

Digest = Callable[[Iterable[pl.Series]], str]
"""The fingerprint of a column, from its parts, which it may go through several times."""


class Store(Protocol):
    """One or more coded batches. Functions go to where they are, and results come in order."""

    def map_tallies(self, function: Callable[[Tally], T]) -> Iterable[T]: ...

    def map_batches(self, function: Callable[[Coded], T]) -> Iterable[T]: ...

    def fingerprint(self, digest: Digest) -> str: ...


@dataclass
class ReducedRequest(Request):
    """Its `items` are places in `vocabulary`."""

    vocabulary: pl.Series
    kind: Kind
    fingerprint: str | None
    """That of the items as they were read."""

    @property
    def item_dtype(self) -> pl.DataType:
        return self.vocabulary.dtype

    def job(self, kind: Kind, run: Run) -> _native.Job:
        assert kind == self.kind, "what may be dropped depends on the kind"
        codes = pl.int_range(len(self.vocabulary), dtype=pl.UInt32, eager=True)
        inputs = {"items": self.items, "categories": (self.vocabulary, codes), **self.beside_rows()}
        return _native.Job(inputs, self.options.native(kind), run)


@dataclass(frozen=True)
class Call:
    """What a request is made for."""

    options: Options
    kind: Kind
    result_columns: Collection[str]
    digest: Digest | None
    """Given if the result goes to a folder."""

    def whole(self, selection: Selection, selected: pl.DataFrame) -> Request:
        return Request.of_columns(selection.split(selected), self.options, self.result_columns)

    def check(self, selection: Selection, selected: pl.DataFrame) -> None:
        """Raises what the types of the columns alone give cause for."""
        self.whole(selection, selected.clear()).job(self.kind, Run())

    def reduced(self, selection: Selection, store: Store, run: Run) -> ReducedRequest:
        options = self.options
        least, total = _least_and_total(store, options.min_support)
        kept = _frequent(store, least, total, Run(threads=run.threads))
        # A folder's tasks are places in one table, which must not depend on where batches end.
        needs_rows = options.row_ids is not False or self.digest is not None
        takes_weights = not options.algorithm.startswith("textbook") and total < MOST_WEIGHT
        reduce = partial(
            Coded.reduced,
            kept=kept,
            shortest=1 if self.kind == "generators" else options.minlen,
            may_merge=takes_weights and not needs_rows,
        )
        table = _joined(store.map_batches(reduce))
        columns, keys = selection.split(table)
        if WEIGHT in table.columns:
            columns.setdefault("weight", table[WEIGHT])
        request = Request.of_columns((columns, keys), options, self.result_columns)
        fingerprint = None if self.digest is None else store.fingerprint(self.digest)
        return ReducedRequest(
            **vars(request), vocabulary=kept, kind=self.kind, fingerprint=fingerprint
        )


def _least_and_total(store: Store, min_support: int | float) -> tuple[int, int]:
    """A support that every frequent item of any group has, and the weight of all rows."""
    total, groups = 0, None
    for totals in store.map_tallies(attrgetter("totals")):
        total += totals.weight
        if totals.groups is not None:
            groups = groups or Merger(merge_equal)
            groups.add(totals.groups)
    if isinstance(min_support, int):
        return min_support, total
    smallest = total
    if groups is not None:
        weights = groups.merged()[WEIGHT]
        smallest = min(weights.filter(weights > 0).bottom_k(1), default=0)
    # A little under, whichever way floats round. The search applies the exact bound.
    return max(1, int(min(smallest, MOST_WEIGHT) * min_support * (1 - 1e-9))), total


def _frequent(store: Store, least: int, total: int, run: Run) -> pl.Series:
    likely = store.map_tallies(partial(Tally.likely, least=least, total=total))
    items = Merger(partial(distinct, run=run), likely).merged()
    if least == 1:
        return items
    counts = iter(store.map_tallies(partial(Tally.supports_of, items=items)))
    return items.filter(sum(counts, start=next(counts)) >= least)


def _joined(parts: Iterable[tuple[pl.DataFrame, bool]]) -> pl.DataFrame:
    """One table, in which each run of merged parts is merged further."""
    frames: list[pl.DataFrame] = []
    has_merged = False
    for is_merged, run in groupby(parts, itemgetter(1)):
        alike: Iterator[pl.DataFrame] = map(itemgetter(0), run)
        frames += [Merger(merge_equal, alike).merged()] if is_merged else alike
        has_merged |= is_merged
    return pl.concat(map(weighted, frames) if has_merged else frames)
