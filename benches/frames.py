"""What threads gain, and what building the result costs in time and memory.

    python benches/frames.py [--only chess wide 7] [--parts threads building memory]

Only the part `pyfim` takes minutes.
"""

from argparse import Namespace
from functools import cache, partial

import peers
import polars as pl
from common import (
    SHARED,
    Workload,
    added_memory,
    answer,
    as_strings,
    at_least,
    at_most,
    best_time,
    in_fresh_process,
    mean_ratio,
    megabytes,
    ratio,
    row,
    run_parts,
    seconds,
    table,
    times,
    verdict,
    workload_parser,
    workloads,
    zipf_items,
)
from polars_itemsets import _native, count_closed, mine_closed

ITEM_BYTES = {"integer": 8, "string": 16}
OFFSET_BYTES, SUPPORT_BYTES, LENGTH_BYTES = 8, 8, 4


def result_bytes(workload: Workload, items: str = "integer") -> int:
    itemsets, _, sum_length = answer(workload)
    return sum_length * ITEM_BYTES[items] + itemsets * (OFFSET_BYTES + SUPPORT_BYTES + LENGTH_BYTES)


def fits(workload: Workload, options: Namespace, items: str = "integer") -> bool:
    """Whether the result is small enough to build. If not, a row of the table says so."""
    size = result_bytes(workload, items)
    if too_large := size > options.gigabytes * 1e9:
        row(workload, f"not run: {megabytes(size)} with {items} items")
    return not too_large


@cache
def column(workload: Workload, items: str) -> pl.Series:
    return as_strings(workload.column) if items == "string" else workload.column


@cache
def counting(workload: Workload, threads: int, items: str = "integer") -> float:
    data = column(workload, items)
    return best_time(partial(count_closed, data, threads=threads, **workload.thresholds))


@cache
def mining(
    workload: Workload, sort: bool, threads: int | None = None, items: str = "integer"
) -> float:
    data = column(workload, items)
    return best_time(partial(mine_closed, data, sort=sort, threads=threads, **workload.thresholds))


def threads(options: Namespace) -> None:
    title = "count_closed on two threads, where one takes over 0.2 s"
    table(title, "workload", "one thread", "two threads", "speed-up", "target")
    for workload in workloads(options.only):
        if (one := counting(workload, 1)) > 0.2:
            two = counting(workload, 2)
            row(workload, seconds(one), seconds(two), *at_least(one / two, 1.8))


def building(options: Namespace) -> None:
    title = "mine_closed(sort=False) on one thread, beside counting plus filling fresh memory"
    table(title, "workload", "items", "result", "count", "fill", "mine", "ratio", "target")
    for workload in workloads(options.only):
        for items in ITEM_BYTES:
            if fits(workload, options, items):
                size = result_bytes(workload, items)
                count = counting(workload, 1, items)
                fill = best_time(partial(_native.fill_fresh_memory, size))
                mine = mining(workload, False, 1, items)
                figures = map(seconds, (count, fill, mine))
                row(workload, items, megabytes(size), *figures, *at_most(mine / (count + fill), 2))


def sorting(options: Namespace) -> None:
    table("Sorting, on all threads", "workload", "sort=False", "sorted", "ratio", "target")
    for workload in workloads(options.only):
        if fits(workload, options):
            plain, ordered = mining(workload, False), mining(workload, True)
            row(workload, seconds(plain), seconds(ordered), *at_most(ordered / plain, 2))


def pyfim(options: Namespace) -> None:
    title = f"mine_closed(sort=False) on all threads; PyFIM stops after {options.limit:g} s"
    table(title, "workload", "ours", "PyFIM to the same frame", "speed-up", "target")
    rivals, limit = peers.pyfim(peers.pyfim_frame), peers.time_limit(options.limit)
    ratios = []
    for workload in workloads(options.only):
        if workload.best_peer and not workload.best_pyfim:
            row(workload, "", "not run: PyFIM is too slow even at counting it")
        elif fits(workload, options):
            named = peers.likeliest_pyfim(workload)
            run = peers.fastest(rivals, workload, limit, named, every=not named)
            ours = mining(workload, False)
            ratios.append(ratio(run.seconds, ours))
            row(workload, seconds(ours), run, times(ratios[-1]), "")
    if ratios:
        row("geometric mean", "", "", *at_least(mean_ratio(ratios), 40))


def input_and_peak(workload: Workload) -> tuple[int, int]:
    data = workload.column
    size = int(data.estimated_size())
    return size, size + added_memory(partial(mine_closed, data, **workload.thresholds))[0]


def memory(options: Namespace) -> None:
    title = "Peak memory of mine_closed, input included, in a fresh process"
    table(title, "workload", "input plus result", "peak", "target (1.3x, plus 100 MB)")
    for workload in workloads(options.only):
        if fits(workload, options):
            size, peak = in_fresh_process(input_and_peak, workload)
            needed = size + result_bytes(workload)
            allowed = 1.3 * needed + 100e6
            target = verdict(f"at most {megabytes(allowed)}", peak <= allowed)
            row(workload, megabytes(needed), megabytes(peak), target)


def small(_: Namespace) -> None:
    name = "groceries" if SHARED.exists() else "zipf"
    table(f"mine_closed on the first 100 rows of {name}", "items", "time", "target")
    for items in ITEM_BYTES:
        frame = column(Workload(name, first_rows=100), items).to_frame()
        elapsed = best_time(partial(mine_closed, frame), repeats=1000)
        row(items, seconds(elapsed), verdict("under 0.3 ms", elapsed < 300e-6))


def time_and_memory(rows: int) -> tuple[float, int]:
    """Of mining baskets of 10 string items: the seconds, and the bytes beyond the input."""
    names = as_strings(pl.Series([range(10_000)])).explode()
    data = names.gather(zipf_items(10 * rows, len(names))).reshape((rows, 10)).arr.to_list()
    mine = partial(mine_closed, data, min_support=0.001)
    added = added_memory(mine)[0]
    return best_time(mine, budget=2), added


def scaling(_: Namespace) -> None:
    title = "Baskets of 10 string items, min_support=0.001"
    table(title, "what", "1 million", "10 million", "ratio", "target")
    few, many = (in_fresh_process(time_and_memory, rows) for rows in (10**6, 10**7))
    row("time", seconds(few[0]), seconds(many[0]), *at_most(many[0] / few[0], 11))
    sizes = megabytes(few[1]), megabytes(many[1])
    row("memory beyond the input", *sizes, *at_most(many[1] / few[1], 11))


if __name__ == "__main__":
    command = workload_parser(__doc__)
    command.add_argument("--limit", type=float, default=30, help="seconds for PyFIM")
    command.add_argument("--gigabytes", type=float, default=15, help="the largest result to build")
    run_parts(command, threads, building, sorting, memory, small, scaling, pyfim)
