"""How a call runs: its threads, its memory limit and its progress bar."""

import sys
import time
from typing import Any

import polars as pl

_QUIET_SECONDS = 2.0
_MOST_THREADS = 1024


class Run:
    """What the Rust side asks of a call. As a context manager, it takes the bar down at the end."""

    def __init__(
        self,
        *,
        threads: int | None = None,
        memory_limit: int | None = None,
        progress: bool | None = False,
        miner: str = "auto",
    ) -> None:
        self.threads = min(threads or pl.thread_pool_size(), _MOST_THREADS)
        self.memory_limit = memory_limit
        self.report = None if progress is False else self._report
        self.miner = miner
        """What "auto" took, once a search has run."""
        self._forced = bool(progress)
        self._start = time.monotonic()
        self._bar: Any = None

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.report = None
        if self._bar is not None:
            self._bar.close()

    def note_miner(self, miner: str) -> None:
        if self.miner == "auto":
            self.miner = miner

    def report_rows(self, step: str, rows: int) -> None:
        """For the steps before a search, which have a run of their own."""
        text = f"{step} {rows:,} rows"
        if self.report is not None and self._has_bar(desc=text, bar_format="{desc} {elapsed}"):
            self._bar.set_description_str(text, refresh=False)
            self._bar.update()

    def _report(self, share: float, itemsets: int) -> None:
        text = f"{itemsets:,} itemsets"
        layout = "mining {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
        if self._has_bar(total=1.0, initial=share, postfix=text, bar_format=layout):
            self._bar.set_postfix_str(text, refresh=False)
            self._bar.update(share - self._bar.n)

    def _has_bar(self, **looks: Any) -> bool:
        """Puts one up if it is due."""
        if self._bar is None:
            is_due = time.monotonic() - self._start > _QUIET_SECONDS and _is_watched()
            if not (self._forced or is_due):
                return False
            from tqdm import tqdm

            # tqdm's monitor is a thread that would outlive the call.
            bar_type = type("Bar", (tqdm,), {"monitor_interval": 0})
            self._bar = bar_type(miniters=0, leave=False, **looks)
        return True


def _is_watched() -> bool:
    """Whether standard error goes to a terminal or a notebook."""
    return sys.stderr is not None and (
        sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
    )
