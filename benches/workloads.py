"""Checks the answer to each workload, and times counting and mining on one thread beside the peers.

    python benches/workloads.py [--lcm3 PATH --lcm5 PATH --inclose PATH --adambe PATH]
        [--quick] [--baseline DIR] [--only chess wide 7] [--charts]

The workloads are those of ../shared/workloads.csv, or generated ones without it. Our items are
Int32, and `mine_closed` has its defaults, so it builds the sorted frame. The peers only count.
"""

import argparse
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import peers
import polars as pl
from common import (
    MINERS,
    Algorithm,
    Answer,
    Workload,
    add_baseline,
    answer,
    at_least,
    best_time,
    mean_ratio,
    process,
    ratio,
    row,
    seconds,
    spectrum_answer,
    table,
    times,
    workload_parser,
    workloads,
)
from peers import Peer, Run
from polars_itemsets import _native, count_closed, mine_closed

# For each function, the targets over the best peer: the geometric mean, and the least.
TARGETS = {"count_closed": (10, 2), "mine_closed": (5, 1.5)}


class Times(NamedTuple):
    count_closed: float
    mine_closed: float


@dataclass
class Result:
    workload: Workload
    peer: Run
    times: dict[str, Times]
    """By the suffix that names the installation."""


@lru_cache(maxsize=1)
def column(workload: Workload) -> pl.Series:
    return workload.column.cast(pl.List(pl.Int32)).rechunk()


def check(workload: Workload, function: str, found: Answer) -> None:
    if found != answer(workload):
        raise SystemExit(f"{workload}: expected {answer(workload)}, but {function} gives {found}")


def time_count(workload: Workload, algorithm: Algorithm = "auto", limit: float = 600) -> float:
    data, itemsets = column(workload), answer(workload).itemsets

    def count() -> None:
        found = count_closed(data, algorithm=algorithm, threads=1, **workload.thresholds)
        if found != itemsets:
            raise SystemExit(f"{workload}: {algorithm} counts {found}, not {itemsets}")

    return best_time(count, limit=limit)


def time_mine(workload: Workload) -> float:
    mine = partial(mine_closed, column(workload), threads=1, **workload.thresholds)
    # This run is not timed: the first gigabytes that a process touches can cost double.
    mined = mine()
    lengths = mined["itemset"].list.len().cast(pl.Int64)
    if not lengths.equals(mined["length"]):
        raise SystemExit(f"{workload}: `length` is not the length of `itemset`")
    found = Answer(mined.height, int(mined["support"].sum()), int(lengths.sum()))
    check(workload, "mine_closed", found)
    del mined, lengths
    return best_time(mine, budget=1)


def time_defaults(workload: Workload) -> Times:
    return Times(time_count(workload), time_mine(workload))


def other_ways() -> list[str]:
    """Each miner, and the best instruction set short of AVX-512 on a machine that has that."""
    best, *others = _native.instruction_sets()
    return [*MINERS, *[name for name in others if "512" in best and "512" not in name][:1]]


def time_other_way(workload: Workload, way: str, limit: float) -> float:
    if way in MINERS:
        return time_count(workload, way, limit)
    _native.use_instruction_set(way)
    elapsed = time_count(workload)
    _native.use_instruction_set(_native.instruction_sets()[0])
    return elapsed


def best_peer(workload: Workload, programs: dict[str, Peer], options: argparse.Namespace) -> Run:
    if options.quick:
        return peers.named(programs | peers.pyfim(), workload, options.limit)
    every = options.peers == "all" or not workload.best_peer
    best = peers.fastest(
        programs, workload, peers.time_limit(options.limit), workload.best_peer, every
    )
    return peers.fastest(peers.pyfim(), workload, best, peers.likeliest_pyfim(workload), every)


def speed_ups(results: list[Result], suffix: str, function: str) -> list[float]:
    return [ratio(each.peer.seconds, getattr(each.times[suffix], function)) for each in results]


def summarize(results: list[Result]) -> None:
    table("Over the best peer's count", "what", "geometric mean", "target", "least", "target")
    for suffix in results[0].times:
        for function, (mean, least) in TARGETS.items():
            ratios = speed_ups(results, suffix, function)
            cells = *at_least(mean_ratio(ratios), mean), *at_least(min(ratios), least)
            row(function + suffix, *cells)


def draw(results: list[Result]) -> None:
    import charts  # Not at the top, where each peer's process would load Altair.

    ratios = speed_ups(results, "", "count_closed")
    points = pl.DataFrame(
        {
            "workload": [str(each.workload) for each in results],
            "speed_up": [float(each) for each in ratios],
            "label": [times(each) for each in ratios],
            "peer": [each.peer.peer for each in results],
        }
    )
    subtitle = [
        f"Geometric mean {times(mean_ratio(ratios))}, with {_native.instruction_sets()[0]}.",
        "The colour names the fastest peer on that workload.",
    ]
    charts.save(charts.speed_ups(points, subtitle), "speed.png")


def arguments() -> argparse.Namespace:
    command = workload_parser(__doc__)
    peers.add_programs(command)
    add_baseline(command)
    command.add_argument(
        "--peers",
        choices=["named", "all", "none"],
        default="named",
        help=f"named: those that the workload names; all if they take under {peers.CHEAP_RACE} s",
    )
    command.add_argument(
        "--quick", action="store_true", help="only the named best peer, once, and our defaults"
    )
    command.add_argument("--limit", type=float, default=30, help="seconds for a peer")
    command.add_argument("--charts", action="store_true", help="draw docs/images/speed.png")
    return command.parse_args()


def main() -> None:
    options = arguments()
    programs, has_peers = peers.programs(options), options.peers != "none"
    baseline = process(options.baseline) if options.baseline else None
    ways = [] if options.quick else other_ways()

    suffixes = ["", *[", baseline"] * bool(baseline)]
    columns = [function + suffix for suffix in suffixes for function in Times._fields]
    title = f"One thread, with {_native.instruction_sets()[0]}; in brackets, the speed-up"
    counts = [f"count_closed, {way}" for way in ways]
    table(title, "workload", "itemsets", *["best peer"] * has_peers, *columns, *counts)
    results = []
    for workload in workloads(options.only):
        itemsets = answer(workload).itemsets
        ours = {"": time_defaults(workload)}
        if baseline:
            ours[suffixes[1]] = baseline.submit(time_defaults, workload).result()
        figures = [each for both in ours.values() for each in both]
        if not options.quick:
            check(workload, "closed_spectrum", spectrum_answer(workload))
            limit = max(1, 3 * ours[""].count_closed)
            figures += [time_other_way(workload, way, limit) for way in ways]
        cells = list(map(seconds, figures))
        if has_peers:
            peer = best_peer(workload, programs, options)
            results.append(Result(workload, peer, ours))
            cells = [f"{seconds(each)} ({times(ratio(peer.seconds, each))})" for each in figures]
            cells.insert(0, peers.described(peer, itemsets))
        row(workload, f"{itemsets:,}", *cells)
    if results:
        summarize(results)
        if options.charts:
            draw(results)


if __name__ == "__main__":
    main()
