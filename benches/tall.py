"""`mine_closed` on millions of short rows: beside the peers, and with other options and items.

    python benches/tall.py [--lcm3 PATH --lcm5 PATH] [--baseline DIR]
        [--parts speed questions items threads memory long] [--only zipf_3m shared 2]

Items are Int32 and calls take one thread, unless a table says otherwise.
"""

import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import peers
import polars as pl
import polars_itemsets
from common import (
    Workload,
    add_baseline,
    added_memory,
    at_least,
    at_most,
    best_time,
    in_fresh_process,
    installations,
    mean_ratio,
    megabytes,
    process,
    ratio,
    row,
    run_parts,
    seconds,
    table,
    times,
    verdict,
    workload_parser,
)
from polars_itemsets import from_long, mine_closed
from tall_tables import ITEMS, as_items, cases, read

TOP_K, TOP_MINLEN = 20, 3


class Timing(NamedTuple):
    seconds: float
    processor_seconds: float
    found: int
    least_support: int


def _measure(name: str, function: str, items: str | None, options: dict[str, Any]) -> Timing:
    data = as_items(read(name), items) if items else read(name)
    runs: list[Timing] = []
    while len(runs) < 5 and sum(run.seconds for run in runs) < 1.2:
        start, busy = time.perf_counter(), time.process_time()
        found = getattr(polars_itemsets, function)(data, **options)
        spent = time.perf_counter() - start, time.process_time() - busy
        runs.append(Timing(*spent, found.height, found["support"].min()))
    return min(runs)


@cache
def worker(site: Path | None) -> ProcessPoolExecutor:
    return process(site)


@cache
def measure(
    site: Path | None,
    case: Workload,
    function: str = "mine_closed",
    items: str | None = None,
    **options: Any,
) -> Timing:
    """The best of a few calls, by the baseline at `site` or else by our own package."""
    options = {"min_support": case.min_support, "threads": 1} | options
    return worker(site).submit(_measure, case.data, function, items, options).result()


def lines(options: Namespace) -> Iterator[tuple[str, Path | None, Workload]]:
    for case in cases(options.only):
        for suffix, site in installations(options).items():
            yield f"{case}{suffix}", site, case


def beside(timing: Timing, plain: Timing) -> str:
    return "{}, {}, {}".format(
        seconds(timing.seconds), *at_most(timing.seconds / plain.seconds, 1.5)
    )


def speed(options: Namespace) -> None:
    sites, limit = installations(options), peers.time_limit(options.limit)
    rivals = peers.programs(options)
    rivals |= {name: peers.pyfim()[name] for name in ("PyFIM eclat", "PyFIM fpgrowth")}
    columns = [name for suffix in sites for name in (f"mine_closed{suffix}", "speed-up")]
    table("Beside the best peer, which only counts", "case", "itemsets", "best peer", *columns)
    ratios: dict[str, list[float]] = {suffix: [] for suffix in sites}
    for case in cases(options.only):
        every = options.peers == "all" or case.best_peer not in rivals
        run = peers.fastest(rivals, case, limit, case.best_peer, every)
        itemsets, cells = measure(None, case).found, []
        for suffix, site in sites.items():
            ours = measure(site, case)
            if ours.found != itemsets:
                raise SystemExit(f"{case}: {itemsets} itemsets, but {ours.found} by the baseline")
            ratios[suffix].append(ratio(run.seconds, ours.seconds))
            cells += [seconds(ours.seconds), times(ratios[suffix][-1])]
        row(case, f"{itemsets:,}", peers.described(run, itemsets), *cells)
    for name, of, target in [("geometric mean", mean_ratio, 10), ("least", min, 6)]:
        row(name, "", "", *(c for each in ratios.values() for c in at_least(of(each), target)))


def questions(options: Namespace) -> None:
    title = "top_k over mine_closed given the k-th support; mine_rules over mine_closed"
    table(title, "case", f"top_k={TOP_K}, minlen={TOP_MINLEN}", "mine_rules", "rules")
    for name, site, case in lines(options):
        any_support = Workload(case.data)  # Cases on one table share these two runs.
        top = measure(site, any_support, top_k=TOP_K, minlen=TOP_MINLEN)
        given = measure(site, any_support, min_support=top.least_support, minlen=TOP_MINLEN)
        rules = measure(site, case, "mine_rules")
        row(name, beside(top, given), beside(rules, measure(site, case)), f"{rules.found:,}")


def items(options: Namespace) -> None:
    table("Other items over integers", "case", *ITEMS)
    for name, site, case in lines(options):
        plain, others = measure(site, case), [measure(site, case, items=each) for each in ITEMS]
        if any(other.found != plain.found for other in others):
            raise SystemExit(f"{name}: the count depends on the type of the items")
        row(name, *(beside(other, plain) for other in others))


def threads(options: Namespace) -> None:
    title = "Two threads over one, on idle cores; serial is the share of time in which one runs"
    table(title, "case", "one", "two", "speed-up", "target", "serial", "target")
    for name, site, case in lines(options):
        one, two = measure(site, case), measure(site, case, threads=2)
        serial = min(max(2 - two.processor_seconds / two.seconds, 0), 1)
        figures = seconds(one.seconds), seconds(two.seconds)
        judged = *at_least(one.seconds / two.seconds, 1.8), f"{serial:.1%}"
        row(name, *figures, *judged, verdict("under 5%", serial < 0.05))


def _needed_and_peak(case: Workload) -> tuple[float, float]:
    size = case.column.estimated_size()
    time.sleep(1.5)  # Polars gives back what reading took after a second.
    added, result = added_memory(partial(mine_closed, case.column, min_support=case.min_support))
    return size + result.estimated_size(), size + added


def memory(options: Namespace) -> None:
    title = "Peak memory on all threads, input included, in a fresh process"
    table(title, "case", "input plus result", "peak", "target (1.3x, plus 100 MB)")
    for name, site, case in lines(options):
        needed, peak = in_fresh_process(_needed_and_peak, case, site=site)
        allowed = 1.3 * needed + 100e6
        target = verdict(f"at most {megabytes(allowed)}", peak <= allowed)
        row(name, megabytes(needed), megabytes(peak), target)


def _long_times(dtype: pl.DataType) -> tuple[float, float]:
    baskets = read("zipf_10m").head(5_000_000).to_frame().with_row_index("id")
    long = baskets.explode("items").with_columns(pl.all().cast(dtype)).rechunk()
    one_pass = partial(long.select, pl.col("id").rle().struct.field("len").sum())
    return best_time(partial(from_long, long, "id", "items"), budget=1), best_time(one_pass)


def long(options: Namespace) -> None:
    title = "from_long on 50 million lines, those of an id adjacent, on all threads"
    table(title, "ids and items", "time", "one pass that finds the runs of ids", "ratio")
    for dtype in (pl.Int32(), pl.String()):
        for suffix, site in installations(options).items():
            ours, one_pass = worker(site).submit(_long_times, dtype).result()
            row(f"{dtype}{suffix}", seconds(ours), seconds(one_pass), times(ours / one_pass))


if __name__ == "__main__":
    command = workload_parser(__doc__)
    peers.add_programs(command, ["lcm3", "lcm5"])
    add_baseline(command)
    command.add_argument(
        "--peers",
        choices=["named", "all"],
        default="named",
        help="named: the one known to be fastest on a case, if you supply it",
    )
    command.add_argument("--limit", type=float, default=120, help="seconds for a peer")
    run_parts(command, speed, questions, items, threads, memory, long)
