"""Other miners, each timed in a process of its own.

A peer is charged processor seconds, which never exceed the wall-clock seconds that we are
charged. PyFIM gets its rows as ready Python lists, with the garbage collector off. The others are
programs that you build and name with a flag. They read a file of densely numbered items, and the
reading is part of their time, except for In-Close5, which reports its time without it.
"""

import argparse
import gc
import multiprocessing
import os
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any, NamedTuple
from unittest.mock import patch

import fim
import polars as pl
import pyarrow as pa
from common import AtLeast, Workload, seconds, workloads

# Without these, LCM 3.0 spends most of its time handing memory back to the system.
MALLOC_SETTINGS = {"MALLOC_TRIM_THRESHOLD_": str(2**31 - 1), "MALLOC_TOP_PAD_": str(2**28)}
# Under this many seconds, a run is repeated, and every peer gets its turn.
CHEAP_RACE = 0.5
# Added to the time limit of a program that is not charged for reading.
READING_SECONDS = 0.2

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


@lru_cache(maxsize=1)
def _file(workload: Workload) -> IO[bytes]:
    """The rows as text: items numbered densely, each row sorted, and none empty."""
    column = workload.column.filter(workload.column.list.len() > 0)
    items = column.explode().unique().sort()
    numbers = column.list.eval(pl.element().replace_strict(items, range(len(items)))).list.sort()
    lines = numbers.to_frame().lazy().select(pl.first().cast(pl.List(pl.String)).list.join(" "))
    file = tempfile.NamedTemporaryFile(suffix=".dat")  # noqa: SIM115 (the cache closes it)
    lines.sink_csv(file.name, include_header=False)
    return file


def _program(command: Sequence[object], limit: float) -> tuple[float, bytes | None]:
    """The seconds that `command` takes, and what it prints unless it had to be stopped."""
    start = _children_seconds()
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        env=os.environ | MALLOC_SETTINGS,
        preexec_fn=partial(_stop_after, limit),
    )
    if done.returncode == -signal.SIGPROF:
        return AtLeast(limit), None
    done.check_returncode()
    return _children_seconds() - start, done.stdout


def _lcm(
    command: Sequence[object], support: int, length: int, workload: Workload, limit: float
) -> tuple[float, int | None]:
    """With no output file, LCM prints its total and then the count of each length from 0."""
    elapsed, printed = _program([*command, _file(workload).name, support], limit)
    return elapsed, None if printed is None else sum(map(int, printed.split()[1 + length :]))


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


def inclose(program: Path) -> dict[str, Peer]:
    """`program FILE SUPPORT MINLEN [transposed]` prints its count and its seconds."""

    def run(words: list[str], workload: Workload, limit: float) -> tuple[float, int | None]:
        command = [program, _file(workload).name, workload.min_support, workload.minlen, *words]
        elapsed, printed = _program(command, limit + READING_SECONDS)
        if printed is None:
            return AtLeast(limit), None
        found, after_reading = printed.split()
        return min(elapsed, float(after_reading)), int(found)

    return {"In-Close5": partial(run, []), "In-Close5 transposed": partial(run, ["transposed"])}


def adambe(program: Path) -> dict[str, Peer]:
    """It prints a line of fields, of which the third from the end is its count."""

    def run(workload: Workload, limit: float) -> tuple[float, int | None]:
        thresholds = ["-x", workload.min_support, "-y", workload.minlen]
        command = [program, "-i", _file(workload).name, "-s", 7, *thresholds]
        elapsed, printed = _program(command, limit)
        return elapsed, None if printed is None else int(printed.split(b",")[-3])

    return {"AdaMBE": run}


PROGRAMS = {
    "lcm3": (lcm3, "LCM 3.0 for closed itemsets"),
    "lcm5": (lcm5, "LCM 5.3"),
    "inclose": (inclose, "In-Close5"),
    "adambe": (adambe, "AdaMBE"),
}


def add_programs(command: argparse.ArgumentParser, names: Sequence[str] = (*PROGRAMS,)) -> None:
    for name in names:
        command.add_argument(f"--{name}", type=Path, help=f"a built {PROGRAMS[name][1]}")


def programs(options: argparse.Namespace) -> dict[str, Peer]:
    """The peers that the flags of `add_programs` supply."""
    supplied: dict[str, Peer] = {}
    for name, (peers_of, _) in PROGRAMS.items():
        if path := getattr(options, name, None):
            supplied |= peers_of(path.resolve())
    return supplied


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


def named(peers: dict[str, Peer], workload: Workload, limit: float) -> Run:
    """One run of the peer that the workload names, or a race if it names none."""
    if not workload.best_peer:
        return fastest(peers, workload, time_limit(limit))
    if workload.best_peer not in peers:
        raise SystemExit(f"The best peer on {workload} is {workload.best_peer}; give its flag")
    return Run(workload.best_peer, *peers[workload.best_peer](workload, limit))


def described(run: Run, itemsets: int) -> str:
    """The run, with its count if that is not `itemsets`."""
    # PyFIM leaves out the itemset that every row holds, and its eclat a few more at support 1.
    slack = 1 + itemsets / 1000 if run.peer in PYFIM else 0
    agrees = run.found is None or abs(run.found - itemsets) <= slack
    return f"{run}" if agrees else f"{run} (COUNTS {run.found:,})"


def time_limit(limit: float) -> Run:
    """The run to beat before any peer has run."""
    return Run("", limit)
