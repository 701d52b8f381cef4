"""The three experiments of the TripleEye paper (Shindo et al.), counting on one thread.

    python benches/paper.py [--parts intersections minlen rows] [--charts]

It needs the data sets in ../shared. Each curve starts at its cheap end, and ends at the first
run that has to be stopped.
"""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import peers
import polars as pl
from common import (
    MINERS,
    Algorithm,
    AtLeast,
    Workload,
    best_time,
    encoded,
    load,
    parser,
    row,
    run_parts,
    seconds,
    table,
    times,
)
from polars_itemsets import _native, count_closed

INTERSECTION_ROWS = {"chess": range(20, 121, 20), "bms1": range(400, 2001, 400)}
MINLENS = [
    # Smaller than the paper's sets, so that the peers end within the limit too.
    ("chess", 250, [35, 30, 25, 15, 1]),
    ("l15i40t5k", 500, [15, 10, 5, 1]),
    ("chess", 1_000, [35, 30, 25, 15, 1]),
    ("l15i40t5k", 3_000, [15, 10, 5, 1]),
    ("bms1", None, [30, 20, 10, 1]),
    ("t10i4d100k", 50_000, [20, 15, 10, 1]),
]
SCALES = [
    ("l15i40t5k", range(1_000, 5_001, 1_000), [1, 10, 12, 15]),
    ("t10i4d100k", range(10_000, 60_001, 10_000), [10, 12, 15, 20]),
]


class Point(NamedTuple):
    data: str
    series: str
    x: int
    y: float
    stopped: bool = False


def draw(points: list[Point], options: Namespace, name: str, title: str, x: str, y: str) -> None:
    if options.charts:
        import charts  # Not at the top, where each peer's process would load Altair.

        frame = pl.DataFrame(points).rename({"x": x, "y": y})
        charts.save(charts.curves(frame, title, x, y), name)


def curve(
    data: str, series: str, cases: dict[int, Workload], measure: Callable[[Workload], float]
) -> list[Point]:
    points = []
    for x, workload in cases.items():
        elapsed = measure(workload)
        points.append(Point(data, series, x, float(elapsed), isinstance(elapsed, AtLeast)))
        row(data, series, f"{x:,}", seconds(elapsed))
        if points[-1].stopped:
            break
    return points


def ours(algorithm: Algorithm, limit: float, workload: Workload) -> float:
    count = partial(count_closed, workload.column, minlen=workload.minlen)
    return best_time(partial(count, algorithm=algorithm, threads=1), budget=0.2, limit=limit)


def intersections(options: Namespace) -> None:
    title = "Intersections (the paper has 286,037,651 and 37,447 for 120 rows of chess)"
    table(title, "data", "rows", "Algorithm 1", "Algorithm 4", "ratio")
    points = []
    for data, sizes in INTERSECTION_ROWS.items():
        for size in sizes:
            naive, tree = (
                _native.count_intersections(encoded(load(data, size)), n) for n in (True, False)
            )
            row(data, f"{size:,}", f"{naive:,}", f"{tree:,}", times(naive / tree))
            points.append(Point(data, "TripleEye (Algorithm 4)", size, tree))
            points.append(Point(data, "naive (Algorithm 1)", size, naive))
    title = "Intersections needed to find every closed itemset"
    draw(points, options, "paper-intersections.png", title, "rows", "intersections")


def minlen(options: Namespace) -> None:
    def pyfim(name: str, workload: Workload) -> float:
        return peers.pyfim()[name](workload, options.limit)[0]

    miners: dict[str, Callable[[Workload], float]] = {
        **{name: partial(ours, name, options.limit) for name in reversed(MINERS)},
        **{name: partial(pyfim, name) for name in ("PyFIM ista", "PyFIM fpgrowth")},
    }
    table("Time against minlen", "data", "miner", "minlen", "time")
    points = []
    for data, first_rows, minlens in MINLENS:
        panel = str(Workload(data, first_rows=first_rows))
        for name, miner in miners.items():
            cases = {each: Workload(data, minlen=each, first_rows=first_rows) for each in minlens}
            points += curve(panel, name, cases, miner)
    draw(points, options, "paper-minlen.png", "Time against minlen", "minlen", "seconds")


def rows(options: Namespace) -> None:
    table("TripleEye's time against rows", "data", "threshold", "rows", "time")
    tripleeye = partial(ours, "tripleeye", options.limit)
    points = []
    for data, sizes, minlens in SCALES:
        for length in minlens:
            cases = {size: Workload(data, minlen=length, first_rows=size) for size in sizes}
            points += curve(data, f"minlen={length}", cases, tripleeye)
    draw(points, options, "paper-rows.png", "TripleEye's time against rows", "rows", "seconds")


if __name__ == "__main__":
    command = parser(__doc__)
    command.add_argument("--limit", type=float, default=8, help="seconds for a run")
    command.add_argument("--charts", action="store_true", help="draw docs/images/paper-*.png")
    run_parts(command, intersections, minlen, rows)
