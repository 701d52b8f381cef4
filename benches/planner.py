"""How well "auto" picks a miner, and how close estimate_closed comes, on one thread.

    python benches/planner.py [--half tuning|held-out|both] [--only chess zipf] [--parts grid]

Tune on one half of the cases only. The other says how the tuning does on cases it has not seen.
Without ../shared, only the generated shapes run.
"""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from time import perf_counter

from common import (
    GENERATED,
    MINERS,
    SHARED,
    Algorithm,
    Workload,
    at_most,
    best_time,
    row,
    run_parts,
    seconds,
    selected,
    table,
    timed,
    times,
    verdict,
    workload_parser,
)
from grid import ASTRONOMICAL, GRID, LARGE
from polars_itemsets import ResultTooLargeError, count_closed, estimate_closed, mine_closed

HALVES = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2), "both": slice(None)}
GRACE = 0.005
ABOUT_A_SECOND = 1.5


def chosen(cases: Sequence[Workload], options: Namespace) -> list[Workload]:
    half = selected(cases[HALVES[options.half]], options.only)
    return [case for case in half if SHARED.exists() or case.data in GENERATED]


def counting(case: Workload, algorithm: Algorithm, limit: float) -> tuple[float, set[int]]:
    """The seconds, and the counts of those runs that ended."""
    counts = set()
    count = partial(count_closed, case.column, algorithm=algorithm, threads=1, **case.thresholds)
    return best_time(lambda: counts.add(count()), budget=0.1, limit=limit), counts


def estimating(case: Workload) -> tuple[float, int, bool, str]:
    """The seconds, the itemsets, whether they are exact, and the miner that "auto" takes."""
    column = case.column
    start = perf_counter()
    estimate = estimate_closed(column, threads=1, **case.thresholds)
    return perf_counter() - start, estimate.itemsets, estimate.exact, estimate.algorithm


def error(case: Workload, estimate: int, exact: bool, count: int) -> float:
    """The factor by which an estimate is off, either way."""
    if exact and estimate != count:
        raise SystemExit(f"{case}: the exact estimate is {estimate}, but the count is {count}")
    return max(estimate, count, 1) / max(min(estimate, count), 1)


def nine_in_ten(what: str, passes: list[bool]) -> None:
    if passes:
        met = sum(passes) >= 0.9 * len(passes)
        row(what, f"{sum(passes)} of {len(passes)}", verdict("nine in ten", met))


def grid(options: Namespace) -> None:
    columns = "itemsets", "auto", "takes", *MINERS, "auto over the better", "estimate is off by"
    table(f"The planner, {options.half}", "case", *columns)
    pairs, errors, inexact = [], [], []
    for case in chosen(GRID, options):
        auto, counts = counting(case, "auto", 600)
        miners, others = zip(*(counting(case, m, 3 * auto + GRACE) for m in MINERS), strict=True)
        if len(counts := counts.union(*others)) > 1:
            raise SystemExit(f"{case}: the miners disagree: {counts}")
        count = counts.pop()
        _, estimate, exact, algorithm = estimating(case)
        pairs.append((auto, min(miners)))
        errors.append(error(case, estimate, exact, count))
        inexact += [] if exact else errors[-1:]
        figures = *map(seconds, miners), times(auto / min(miners))
        off = "exact" if exact else times(errors[-1])
        row(case, f"{count:,}", seconds(auto), algorithm, *figures, off)
    if pairs:
        table("Summary", "what", "figure", "target")
        nine_in_ten("within 1.3x of the better miner", [a <= 1.3 * b for a, b in pairs])
        nine_in_ten("within 1.3x plus 5 ms", [a <= 1.3 * b + GRACE for a, b in pairs])
        row("the worst, less 5 ms", *at_most(max((a - GRACE) / b for a, b in pairs), 2.5))
        nine_in_ten("estimates within 3x", [each <= 3 for each in errors])
        nine_in_ten("the same, of the inexact ones", [each <= 3 for each in inexact])


def large(options: Namespace) -> None:
    columns = "itemsets", "estimate", "time", "off by", "target"
    table("estimate_closed, where counting takes seconds", "case", *columns)
    for case in chosen(LARGE, options):
        elapsed, estimate, exact, _ = estimating(case)
        count = count_closed(case.column, **case.thresholds)
        off = error(case, estimate, exact, count)
        row(case, f"{count:,}", f"{estimate:,}", seconds(elapsed), *at_most(off, 3))


def refuse(case: Workload) -> None:
    with suppress(ResultTooLargeError):
        mine_closed(case.column, memory_limit=2**32, **case.thresholds)
        raise SystemExit(f"{case}: mine_closed did not refuse")


def astronomical(options: Namespace) -> None:
    columns = "estimate", "repeats", "time", "target", "mine_closed refuses in"
    table("estimate_closed, where the count is astronomical", "case", *columns)
    for case in chosen(ASTRONOMICAL, options):
        (first, *estimate), (second, *again) = estimating(case), estimating(case)
        elapsed = min(first, second)
        target = verdict(f"under {ABOUT_A_SECOND} s", elapsed < ABOUT_A_SECOND)
        figures = f"{estimate[0]:.2g}", estimate == again, seconds(elapsed)
        row(case, *figures, target, seconds(timed(partial(refuse, case), limit=10)[0]))


if __name__ == "__main__":
    command = workload_parser(__doc__)
    command.add_argument("--half", choices=HALVES, default="tuning")
    run_parts(command, grid, large, astronomical)
