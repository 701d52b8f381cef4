"""Tables that come a batch at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

import polars as pl

Part = TypeVar("Part", pl.DataFrame, pl.Series)

_READ_AHEAD = ("POLARS_ROW_GROUP_PREFETCH_SIZE", "POLARS_RECORD_BATCH_PREFETCH_SIZE")


@dataclass(frozen=True)
class Batches:
    """A table that can be read once."""

    empty: pl.DataFrame
    """Its columns, without rows."""
    frames: Iterator[pl.DataFrame]

    def map(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> "Batches":
        return Batches(change(self.empty), map(change, self.frames))


@contextmanager
def short_read_ahead() -> Iterator[None]:
    """For queries that start in this context. Polars decodes hundreds of row groups ahead of a
    slower reader, and only its environment says otherwise (pola-rs/polars#28569)."""
    unset = [name for name in _READ_AHEAD if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, str(2 * pl.thread_pool_size())))
    try:
        yield
    finally:
        for name in unset:
            os.environ.pop(name, None)


class Merger(Generic[Part]):
    """Parts whose concatenation `merge` shrinks, as by summing the rows that have one key."""

    def __init__(self, merge: Callable[[Part], Part], parts: Iterable[Part] = ()) -> None:
        self._merge: Callable[[Part], Part] = merge
        self._held: list[Part] = []
        self._rows = 0
        for part in parts:
            self.add(part)

    def add(self, part: Part) -> None:
        self._held.append(part)
        self._rows += len(part)
        # Merging whenever the rows have doubled keeps time and memory in line with the result.
        if self._rows > 2 * len(self._held[0]):
            self.merged()

    def merged(self) -> Part:
        """All so far, of which there must be one or more."""
        self._held = [self._merge(pl.concat(self._held))]
        self._rows = len(self._held[0])
        return self._held[0]
