"""Checks the answer to each workload, and times counting on one thread beside the peers.

    python benches/workloads.py [--lcm3 PATH --lcm5 PATH] [--only chess wide 7] [--charts]

The workloads are those of ../shared/workloads.csv, or generated ones without it.
"""

import argparse
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import peers
import polars as pl
from common import (
    MINERS,
    Algorithm,
    Answer,
    Workload,
    answer,
    at_least,
    best_time,
    mean_ratio,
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


@dataclass
class Result:
    workload: Workload
    auto: float
    without_avx512: float
    better_miner: float
    peer: Run
    pyfim: Run


def mined_answer(workload: Workload) -> Answer:
    mined = mine_closed(workload.column, **workload.thresholds)
    lengths = mined["itemset"].list.len().cast(pl.Int64)
    if not lengths.equals(mined["length"]):
        raise SystemExit(f"{workload}: `length` is not the length of `itemset`")
    return Answer(mined.height, int(mined["support"].sum()), int(lengths.sum()))


def check(workload: Workload) -> None:
    found = {"closed_spectrum": spectrum_answer(workload), "mine_closed": mined_answer(workload)}
    if set(found.values()) != {answer(workload)}:
        raise SystemExit(f"{workload}: expected {answer(workload)}, but found {found}")


def time_count(
    workload: Workload, algorithm: Algorithm, itemsets: int, limit: float = 600
) -> float:
    column = workload.column

    def count() -> None:
        found = count_closed(column, algorithm=algorithm, threads=1, **workload.thresholds)
        if found != itemsets:
            raise SystemExit(f"{workload}: {algorithm} counts {found}, not {itemsets}")

    return best_time(count, limit=limit)


def race(
    workload: Workload, programs: dict[str, Peer], every: bool, limit: float
) -> tuple[Run, Run]:
    """The fastest peer, and the fastest PyFIM algorithm."""
    every = every or not workload.best_peer
    favourite = peers.likeliest_pyfim(workload)
    pyfim = peers.fastest(peers.pyfim(), workload, peers.time_limit(limit), favourite, every)
    return peers.fastest(programs, workload, pyfim, workload.best_peer, every), pyfim


def beside(run: Run, ours: float, itemsets: int) -> list[str]:
    # PyFIM leaves out the itemset that every row holds, and its eclat a few more at support 1.
    agrees = run.found is None or abs(run.found - itemsets) <= 1 + itemsets / 1000
    return [f"{run}" if agrees else f"{run} (counts {run.found})", times(ratio(run.seconds, ours))]


def summarize(results: list[Result], instruction_sets: list[str]) -> None:
    table("Summary", "what", "geometric mean", "target", "least", "target")

    def line(what: str, ratios: list[float], mean: float, least: float) -> None:
        row(what, *at_least(mean_ratio(ratios), mean), *at_least(min(ratios), least))

    best, narrow = instruction_sets[0], instruction_sets[-1]
    if best != narrow:
        over_peer = [ratio(each.peer.seconds, each.auto) for each in results]
        line(f"auto with {best}, over the best peer", over_peer, 20, 4)
    over_peer = [ratio(each.peer.seconds, each.without_avx512) for each in results]
    line(f"auto with {narrow}, over the best peer", over_peer, 10, 2)
    if best == narrow:
        line("the same, against the targets set for AVX-512", over_peer, 20, 4)
    over_pyfim = [ratio(each.pyfim.seconds, each.auto) for each in results]
    line("auto, over the best PyFIM", over_pyfim, 10, 1.5)
    over_pyfim = [ratio(each.pyfim.seconds, each.better_miner) for each in results]
    line("the better miner, over the best PyFIM", over_pyfim, 10, 1.5)


def draw(results: list[Result], instruction_set: str) -> None:
    import charts  # Not at the top, where each peer's process would load Altair.

    ratios = [ratio(each.peer.seconds, each.auto) for each in results]
    points = pl.DataFrame(
        {
            "workload": [str(each.workload) for each in results],
            "speed_up": [float(each) for each in ratios],
            "label": [times(each) for each in ratios],
            "peer": [each.peer.peer for each in results],
        }
    )
    subtitle = [
        f"Geometric mean {times(mean_ratio(ratios))}, with {instruction_set}.",
        "The colour names the fastest peer on that workload.",
    ]
    charts.save(charts.speed_ups(points, subtitle), "speed.png")


def arguments() -> argparse.Namespace:
    command = workload_parser(__doc__)
    command.add_argument("--lcm3", type=Path, help="a built LCM 3.0 for closed itemsets")
    command.add_argument("--lcm5", type=Path, help="a built LCM 5.3")
    command.add_argument(
        "--peers",
        choices=["named", "all", "none"],
        default="named",
        help=f"named: those that the workload names; all if they take under {peers.CHEAP_RACE} s",
    )
    command.add_argument("--limit", type=float, default=30, help="seconds for a peer")
    command.add_argument("--no-check", action="store_true", help="build no spectrum or frame")
    command.add_argument("--charts", action="store_true", help="draw docs/images/speed.png")
    return command.parse_args()


def main() -> None:
    options = arguments()
    programs = peers.lcm3(options.lcm3.resolve()) if options.lcm3 else {}
    programs |= peers.lcm5(options.lcm5.resolve()) if options.lcm5 else {}
    best, *others = _native.instruction_sets()
    narrow = next(name for name in [best, *others] if "512" not in name)
    instruction_sets = list(dict.fromkeys([best, narrow]))

    columns = [*(f"auto, {name}" for name in instruction_sets), *MINERS]
    if options.peers != "none":
        columns += ["best peer", "speed-up", "best PyFIM", "speed-up"]
    title = f"count_closed on one thread; peers stop after {options.limit:g} s"
    table(title, "workload", "itemsets", *columns)
    results = []
    for workload in workloads(options.only):
        if not options.no_check:
            check(workload)
        itemsets = answer(workload).itemsets
        clock = partial(time_count, workload, itemsets=itemsets)
        auto = {}
        for name in reversed(instruction_sets):
            _native.use_instruction_set(name)
            auto[name] = clock("auto")
        miners = [clock(miner, limit=max(1, 3 * auto[best])) for miner in MINERS]
        cells = [seconds(each) for each in [*reversed(auto.values()), *miners]]
        if options.peers != "none":
            peer, pyfim = race(workload, programs, options.peers == "all", options.limit)
            cells += beside(peer, auto[best], itemsets) + beside(pyfim, auto[best], itemsets)
            results.append(Result(workload, auto[best], auto[narrow], min(miners), peer, pyfim))
        row(workload, f"{itemsets:,}", *cells)
    if results:
        summarize(results, instruction_sets)
        if options.charts:
            draw(results, best)


if __name__ == "__main__":
    main()
