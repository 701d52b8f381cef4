"""A search cut into parts, each of which is a task for one thread, here or on a cluster."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any, TypeAlias

from polars_itemsets import _native
from polars_itemsets._engine.request import Request
from polars_itemsets._runtime.run import Run

Part: TypeAlias = "list[_native._Piece]"
Outcome: TypeAlias = tuple[int, Any]
"""How many itemsets a task found, and what it made of them."""
Task: TypeAlias = "Callable[[PicklableJob, TaskRun], Outcome]"


class PicklableJob:
    """The encoded data and the options. A process gets it once, and all its tasks share it."""

    def __init__(self, request: Request, run: Run) -> None:
        request = replace(request, options=replace(request.options, sort=False))
        self.build = _native.VERSION, _native.BUILD
        """A part is a path in the search, which means the same only to the same build."""
        self.keys = request.keys
        self._options = request.options.native("closed")
        self._state = _native.job_state(request.job("closed", run), run)
        self._restored: _native.SharedJob | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_restored": None}

    def _shared(self) -> _native.SharedJob:
        if self._restored is None:
            self._restored = _native.SharedJob(self._state, self._options)
        return self._restored

    def cut(self, least_part: float, value_cost: float, run: Run) -> list[Part]:
        """At least one part, so that even an empty result has its schema."""
        return self._shared().cut(least_part, value_cost, run) or [[]]

    def part(self, part: Part) -> _native.Job:
        return self._shared().part(part)


class TaskRun(Run):
    """How a task runs: on one thread, and only for as long as its result is wanted."""

    def __init__(self, cores: int, is_cancelled: Callable[[], bool]) -> None:
        super().__init__(threads=1, progress=None)
        self.cores = cores
        """What all the tasks of this process may use together."""
        self._is_cancelled = is_cancelled

    def _report(self, share: float, itemsets: int) -> None:
        if self._is_cancelled():
            raise CancelledError
