"""Other miners, each timed in a process of its own.

A peer is charged processor seconds, which never exceed the wall-clock seconds that we are
charged. PyFIM gets its rows as ready Python lists, with the garbage collector off. LCM reads a
file of densely numbered items, and the reading is part of its time.
"""

import gc
import multiprocessing
import os
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import fim
import polars as pl
import pyarrow as pa
from common import AtLeast, Workload, seconds, workloads

# Without these, LCM 3.0 spends most of its time handing memory back to the system.
MALLOC_SETTINGS = {"MALLOC_TRIM_THRESHOLD_": str(2**31 - 1), "MALLOC_TOP_PAD_": str(2**28)}
# Under this many seconds, a run is repeated, and every peer gets its turn.
CHEAP_RACE = 0.5

PYFIM: dict[str, Callable[..., Any]] = {
    "PyFIM eclat": fim.eclat,
    "PyFIM fpgrowth": partial(fim.fpgrowth, algo="c"),  # Up to a sixth faster than the default.
    "PyFIM carpenter": fim.carpenter,
    "PyFIM ista": fim.ista,
}

Rows = list[list[int]]


class Run(NamedTuple):
    peer: str
    seconds: float
    found: int | None = None

    def __str__(self) -> str:
        return f"{self.peer}, {seconds(self.seconds)}"


Peer = Callable[[Workload, float], tuple[float, int | None]]
"""Takes a time limit, and gives its seconds and how much it found."""


def _stop_after(limit: float) -> None:
    """Has the kernel end this process after `limit` processor seconds."""
    signal.setitimer(signal.ITIMER_PROF, limit)


def _serve(job: Callable[..., int], workload: Workload, limit: float, out: Connection) -> None:
    rows = workload.column.to_list()
    job([[0, 1], [0, 1], [0], [2]], supp=-1, zmin=1)  # Libraries import more on first use.
    gc.disable()
    _stop_after(limit)
    start = time.process_time()
    found = job(rows, supp=-workload.min_support, zmin=workload.minlen)
    elapsed = time.process_time() - start
    _stop_after(0)
    out.send((elapsed, found))


def on_rows(job: Callable[..., int], workload: Workload, limit: float) -> tuple[float, int | None]:
    """Times `job(rows, supp=, zmin=)`, which returns how much it found."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("spawn").Process(
        target=_serve, args=(job, workload, limit, sender), daemon=True
    )
    with patch.dict(os.environ, MALLOC_SETTINGS):
        process.start()
    process.join()
    if process.exitcode == -signal.SIGPROF:
        return AtLeast(limit), None
    if process.exitcode:
        raise RuntimeError(f"a peer ended with status {process.exitcode} on {workload}")
    elapsed, found = receiver.recv()
    return elapsed, found


def pyfim_count(name: str, rows: Rows, **thresholds: int) -> int:
    return int(sum(PYFIM[name](rows, target="c", report="#", **thresholds).values()))


def pyfim_frame(name: str, rows: Rows, **thresholds: int) -> int:
    """Builds the frame that `mine_closed(sort=False)` gives."""
    found = PYFIM[name](rows, target="c", report="a", **thresholds)
    pairs = pa.array(found, pa.struct({"itemset": pa.list_(pa.int64()), "support": pa.int64()}))
    frame = pl.DataFrame(pa.Table.from_struct_array(pairs))
    itemset = pl.col("itemset")
    return frame.with_columns(itemset.list.sort(), length=itemset.list.len()).height


def pyfim(job: Callable[..., int] = pyfim_count) -> dict[str, Peer]:
    """Each PyFIM algorithm as a peer that runs `job(name, rows, supp=, zmin=)`."""
    return {name: partial(on_rows, partial(job, name)) for name in PYFIM}


def likeliest_pyfim(workload: Workload) -> str:
    """The algorithm that the workload names, or else that another on the same data names."""
    if workload.data == "bms1" and workload.minlen > 1:
        return "PyFIM carpenter"  # Ten times as fast as the one that is named.
    return next((w.best_pyfim for w in [workload, *workloads([workload.data])] if w.best_pyfim), "")


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _lcm(
    command: Sequence[object], support: int, length: int, workload: Workload, limit: float
) -> tuple[float, int | None]:
    """With no output file, LCM prints its total and then the count of each length from 0."""
    items = workload.column.explode().unique().sort()
    number = pl.element().replace_strict(items, range(len(items))).cast(pl.String)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.dat"
        path.write_text("\n".join(workload.column.list.eval(number).list.join(" ")) + "\n")
        start = _children_seconds()
        done = subprocess.run(
            [*map(str, command), path, str(support)],
            capture_output=True,
            env=os.environ | MALLOC_SETTINGS,
            preexec_fn=partial(_stop_after, limit),
        )
        elapsed = _children_seconds() - start
    if done.returncode == -signal.SIGPROF:
        return AtLeast(limit), None
    done.check_returncode()
    return elapsed, sum(map(int, done.stdout.split()[1 + length :]))


def lcm3(program: Path) -> dict[str, Peer]:
    """It has no bound on length, so it counts the short itemsets too."""

    def plain(workload: Workload, limit: float) -> tuple[float, int | None]:
        return _lcm([program], workload.min_support, workload.minlen, workload, limit)

    return {"LCM 3.0": plain}


def lcm5(program: Path) -> dict[str, Peer]:
    def run(transposed: bool, workload: Workload, limit: float) -> tuple[float, int | None]:
        support, length = workload.min_support, workload.minlen
        if transposed:
            support, length = length, support
        command = [program, "Ct" if transposed else "C", "-l", length]
        return _lcm(command, support, length, workload, limit)

    return {"LCM 5.3": partial(run, False), "LCM 5.3 transposed": partial(run, True)}


def fastest(
    peers: dict[str, Peer], workload: Workload, best: Run, favourite: str = "", every: bool = True
) -> Run:
    """Races the peers against the `best` run so far, and stops each once it has fallen behind.

    The `favourite` goes first. The others run if `every` is set, or if that costs little.
    """
    for name in sorted(peers, key=lambda name: name != favourite):
        if every or name == favourite or best.seconds < CHEAP_RACE:
            elapsed, found = peers[name](workload, best.seconds)
            if found is not None and elapsed < CHEAP_RACE:
                elapsed = min(elapsed, peers[name](workload, best.seconds)[0])
            if not best.peer or (found is not None and elapsed < best.seconds):
                best = Run(name, elapsed, found)
    return best


def time_limit(limit: float) -> Run:
    """The run to beat before any peer has run."""
    return Run("", limit)
