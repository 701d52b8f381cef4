"""Recalibrates src/search/cost.rs on this processor.

    python benches/costs.py [--only chess zipf] [--parts operations forecasts]

`operations` times both miners on the planner's grid, and fits the nanoseconds that a unit of each
formula takes. A formula is right when its factor, against the overall rate, is near 1. One with a
small share of the work is fitted poorly, and matters little. `forecasts` scales each form's
forecast in turn. If one of those is quicker than the forecasts as they are, scale that one.
"""

from argparse import Namespace
from functools import partial
from statistics import geometric_mean

import numpy as np
from common import (
    GENERATED,
    MINERS,
    SHARED,
    Workload,
    best_time,
    encoded,
    row,
    run_parts,
    selected,
    table,
    times,
    workload_parser,
    workloads,
)
from grid import GRID
from polars_itemsets import _native, count_closed
from scipy.optimize import nnls

WORK_LIMIT = 200_000_000
LEAST_SECONDS = 0.002
FORMS = ["sparse", "by bit", "by set"]


def profile(case: Workload, miner: str) -> tuple[float, dict[str, int]]:
    job = partial(encoded, case.column, algorithm=miner, **case.thresholds)
    seconds, work = min(_native.profile(job(), WORK_LIMIT) for _ in range(2))
    return seconds, dict(work)


def operations(options: Namespace) -> None:
    cases = [c for c in selected(GRID, options.only) if SHARED.exists() or c.data in GENERATED]
    runs = [profile(case, miner) for case in cases for miner in MINERS]
    runs = [run for run in runs if run[0] > LEAST_SECONDS]
    names = [name for name in runs[0][1] if any(work[name] for _, work in runs)]
    # Work for each nanosecond, so that every run counts alike in the fit.
    rates = np.array([[work[name] / (1e9 * seconds) for name in names] for seconds, work in runs])
    fitted, overall = nnls(rates, np.ones(len(runs)))[0], 1 / np.median(rates.sum(axis=1))
    shares = (rates / rates.sum(axis=1, keepdims=True)).mean(axis=0)
    table(f"{len(runs)} searches, at {overall:.2f} ns a unit", "operation", "share", "factor")
    for share, name, factor in sorted(zip(shares, names, fitted, strict=True), reverse=True):
        row(name, f"{share:.1%}", f"{factor / overall:.2f}")
    table("Time against work", "formulas", "median error", "nine in ten within")
    for name, ratios in ("as they are", rates.sum(axis=1) * overall), ("fitted", rates @ fitted):
        row(name, *map(times, np.exp(np.quantile(abs(np.log(ratios)), [0.5, 0.9]))))


def forecasts(options: Namespace) -> None:
    biases = [(form, factor) for form in FORMS for factor in (0.5, 2.0)]
    ratios: dict[tuple[str, float], list[float]] = {bias: [] for bias in biases}
    for case in workloads(options.only):
        count = partial(count_closed, case.column, threads=1, **case.thresholds)
        plain = best_time(count, repeats=3)
        for form, factor in biases:
            _native.bias_forecasts([factor if each == form else 1.0 for each in FORMS])
            ratios[form, factor].append(best_time(count, repeats=3) / plain)
        _native.bias_forecasts([1.0] * len(FORMS))
    table("Time with one forecast scaled", "form", "factor", "geometric mean", "best", "worst")
    for (form, factor), each in ratios.items():
        row(form, factor, *map(times, (geometric_mean(each), min(each), max(each))))


if __name__ == "__main__":
    run_parts(workload_parser(__doc__), operations, forecasts)
