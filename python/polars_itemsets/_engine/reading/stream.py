"""Batches as they come to this process. A few are held, and many are coded and put on disk.

The source is read once, so it does not matter what a second reading would give.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TypeVar

import polars as pl

from polars_itemsets._engine.reading.coded import ROWS, Coded, Tally
from polars_itemsets._engine.reading.reduction import Call, Digest
from polars_itemsets._engine.request import Request
from polars_itemsets._engine.selection import Selection
from polars_itemsets._input.batches import Batches, short_read_ahead
from polars_itemsets._input.lists import TEXT_BYTES
from polars_itemsets._runtime.memory import fits_in_memory
from polars_itemsets._runtime.run import Run
from polars_itemsets._runtime.spool import Spool

T = TypeVar("T")

# Input up to this size is mined as it is.
HELD_BYTES = 256 << 20
BATCH_BYTES = 64 << 20
_UNCOUNTED_BYTES = 64 << 10
# Without a threshold no item can be dropped, so input is held while so many times it is free.
_HEADROOM = 4


def read_stream(data: pl.LazyFrame | Batches, selection: Selection, call: Call) -> Request:
    with call.options.run() as run, closing(_Reader(selection, call, run)) as reader:
        if isinstance(data, Batches):
            for frame in data.frames:
                reader.add(selection.picked(frame))
            return reader.request(lambda: selection.picked(data.empty))
        if (names := selection.names) is None:
            _feed(selection.query(data), reader.add)
        else:
            # Even renaming is a step of its own, for which Polars queues ten batches a thread.
            plain = data.select(selection.exactly(names))
            _feed(plain, lambda frame: reader.add(selection.picked(frame)))
        return reader.request(lambda: selection.query(data).clear().collect())


def _feed(query: pl.LazyFrame, take: Callable[[pl.DataFrame], None]) -> None:
    """Unlike `collect_batches`, this sees Ctrl-C while a step such as a sort holds the rows up."""
    errors: list[BaseException] = []

    def stops(batch: pl.DataFrame) -> bool:
        try:
            take(batch)
        except BaseException as error:  # Polars would keep only its text.
            errors.append(error)
        return bool(errors)

    with short_read_ahead():
        query.sink_batches(stops)
    if errors:
        raise errors[0]


def _size(selected: pl.DataFrame) -> int:
    """Or more. `estimated_size` leaves out the views of text."""
    size, rows = int(selected.estimated_size()), selected[ROWS]
    # To count the values of a small batch would take as long as to mine it.
    is_counted = size > _UNCOUNTED_BYTES and isinstance(rows.dtype, pl.List)
    return size + TEXT_BYTES * (int(rows.list.len().sum()) if is_counted else size)


class _Reader:
    def __init__(self, selection: Selection, call: Call, run: Run) -> None:
        self._selection, self._call, self._run = selection, call, run
        self._waiting: deque[tuple[pl.DataFrame, int]] = deque()
        self._waiting_bytes = self._rows = 0
        self._tallies: Spool[Tally] = Spool()
        self._frames: Spool[tuple[pl.DataFrame, list[int]]] = Spool()
        self._uncoded: Spool[pl.Series] = Spool()

    def add(self, selected: pl.DataFrame) -> None:
        self._waiting.append((selected, _size(selected)))
        self._waiting_bytes += self._waiting[-1][1]
        self._rows += selected.height
        if self._tallies or not self._may_hold():
            while self._waiting_bytes >= BATCH_BYTES:
                self._code_batch()
        self._run.report_rows("reading", self._rows)

    def request(self, empty: Callable[[], pl.DataFrame]) -> Request:
        if not self._tallies:
            frames = [frame for frame, _ in self._waiting]
            return self._call.whole(self._selection, pl.concat(frames) if frames else empty())
        if self._waiting:
            self._code_batch()
        return self._call.reduced(self._selection, self, self._run)

    def _may_hold(self) -> bool:
        if self._waiting_bytes <= HELD_BYTES:
            return True
        # A folder resumes only on the same table, so for one, free memory must not decide.
        least = self._call.options.min_support
        keeps_all = isinstance(least, int) and least == 1 and self._call.digest is None
        return keeps_all and fits_in_memory(_HEADROOM * self._waiting_bytes)

    def _code_batch(self) -> None:
        frames, taken = [], 0
        while self._waiting and taken < BATCH_BYTES:
            frame, size = self._waiting.popleft()
            frames.append(frame)
            taken += size
        self._waiting_bytes -= taken
        selected, call = pl.concat(frames), self._call
        if not self._tallies:
            call.check(self._selection, selected)
        coded = Coded.of(selected, call.options, call.kind, Run(threads=self._run.threads))
        self._tallies.append(coded.tally)
        self._frames.append((coded.frame, coded.required))
        if call.digest is not None:
            self._uncoded.append(selected[ROWS])

    def map_tallies(self, function: Callable[[Tally], T]) -> Iterator[T]:
        return map(function, self._tallies)

    def map_batches(self, function: Callable[[Coded], T]) -> Iterator[T]:
        rows = 0
        for (frame, required), tally in zip(self._frames, self._tallies, strict=True):
            yield function(Coded(frame, required, tally))
            rows += frame.height
            self._run.report_rows("reducing", rows)

    def fingerprint(self, digest: Digest) -> str:
        return digest(self._uncoded)

    def close(self) -> None:
        for spool in (self._tallies, self._frames, self._uncoded):
            spool.close()
