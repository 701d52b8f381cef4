"""Speed of the other kinds of itemset, rules, counting, matching and the lattice, on one thread.

    python benches/answers.py [--parts kinds rules counting matching covers]

It needs the data sets in ../shared.
"""

import os

os.environ["POLARS_MAX_THREADS"] = "1"

from argparse import Namespace
from functools import cache, partial

import peers
import polars as pl
import polars_itemsets
from common import (
    Workload,
    at_least,
    best_time,
    load,
    parser,
    ratio,
    row,
    run_parts,
    seconds,
    table,
    timed,
    verdict,
)
from peers import Rows

# For each kind: PyFIM's name for it, and a dense, a sparse and a wide workload.
KINDS = {
    "maximal": ("m", [Workload("chess", 1_000), Workload("retail", 4), Workload("khan", 5)]),
    "frequent": ("s", [Workload("chess", 1_600), Workload("retail", 4), Workload("khan", 9)]),
    "generators": ("g", [Workload("chess", 1_400), Workload("retail", 4), Workload("khan", 7)]),
}
RULES = [Workload("chess", 2_200), Workload("retail", 10), Workload("khan", 10)]
# Higher supports, and for sparse data fewer items, as mlxtend needs a cell for each.
FEWER_RULES = [Workload("chess", 2_750), Workload("groceries", 6), Workload("khan", 11)]
CONFIDENCE = 0.5
ITEMSETS = 100_000
DENSE_SPARSE_WIDE = ["mushroom", "online_retail", "khan"]


def pyfim_itemsets(target: str, name: str, rows: Rows, **thresholds: int) -> int:
    return len(peers.PYFIM[name](rows, target=target, report="a", **thresholds))


def pyfim_rules(name: str, rows: Rows, supp: int, zmin: int) -> int:
    """Mode "o" bounds the support of the whole rule. PyFIM's consequents are single items."""
    mine = peers.PYFIM[name]
    return len(mine(rows, "r", supp=supp, conf=100 * CONFIDENCE, zmin=2, report="acl", mode="o"))


def enumerating(rivals: dict[str, peers.Peer]) -> dict[str, peers.Peer]:
    """Without IsTa and Carpenter, which find only closed and maximal itemsets."""
    return {name: rivals[name] for name in ("PyFIM eclat", "PyFIM fpgrowth")}


def kinds(options: Namespace) -> None:
    title = f"Whole results, unsorted; PyFIM stops after {options.limit:g} s"
    table(title, "kind", "workload", "itemsets", "ours", "PyFIM", "it finds", "speed-up", "target")
    for kind, (target, cases) in KINDS.items():
        rivals = peers.pyfim(partial(pyfim_itemsets, target))
        rivals = rivals if kind == "maximal" else enumerating(rivals)
        for workload in cases:
            mine = getattr(polars_itemsets, f"mine_{kind}")
            job = partial(mine, workload.column, min_support=workload.min_support, sort=False)
            found, ours = job().height, best_time(job)
            run = peers.fastest(rivals, workload, peers.time_limit(options.limit))
            figures = f"{found:,}", seconds(ours), run, f"{run.found or 0:,}"
            row(kind, workload, *figures, *at_least(ratio(run.seconds, ours), 3))


def rules(options: Namespace) -> None:
    import mlxtend_peer  # Not at the top, where each peer's process would spend seconds on it.

    columns = "redundant", "rules", "ours", "peer", "its rules", "speed-up per rule", "target"
    table(f"Rules at confidence {CONFIDENCE}", "workload", *columns)
    pyfim = enumerating(peers.pyfim(pyfim_rules))
    mlxtend_rules = partial(mlxtend_peer.rules, CONFIDENCE)
    mlxtend: dict[str, peers.Peer] = {"mlxtend": partial(peers.on_rows, mlxtend_rules)}
    for rivals, cases, target in [(pyfim, RULES, 3), (mlxtend, FEWER_RULES, 50)]:
        for workload in cases:
            run = peers.fastest(rivals, workload, peers.time_limit(options.limit))
            for redundant in (False, True):
                job = partial(
                    polars_itemsets.mine_rules,
                    workload.column,
                    min_support=workload.min_support,
                    min_confidence=CONFIDENCE,
                    redundant=redundant,
                )
                found, ours = job().height, best_time(job)
                cells = [workload, redundant, f"{found:,}", seconds(ours), run]
                if run.found:
                    per_rule = (run.seconds / run.found) / (ours / found)
                    cells += [f"{run.found:,}", *at_least(per_rule, target)]
                row(*cells)


@cache
def top_itemsets(name: str) -> tuple[pl.DataFrame, float]:
    """The most frequent closed itemsets, and the seconds to mine them given their support."""
    top = polars_itemsets.mine_closed(load(name), top_k=ITEMSETS)
    mine = partial(polars_itemsets.mine_closed, load(name), min_support=top["support"][-1])
    return top, best_time(mine)


def counting(_: Namespace) -> None:
    table(f"count_support of {ITEMSETS:,} itemsets", "data", "mining", "counting", "target")
    for name in DENSE_SPARSE_WIDE:
        top, mining = top_itemsets(name)
        job = partial(polars_itemsets.count_support, load(name), top)
        if not job()["count"].equals(top["support"]):
            raise SystemExit(f"{name}: count_support differs from the mined support")
        elapsed = best_time(job)
        target = verdict("mining plus 0.2 s", elapsed < mining + 0.2)
        row(name, seconds(mining), seconds(elapsed), target)


def matches(data: pl.Series, itemsets: pl.DataFrame) -> int:
    matched = polars_itemsets.matching_itemsets("items", itemsets)
    return int(data.to_frame().select(matched).to_series().list.len().sum())


def matching(_: Namespace) -> None:
    columns = "rows x itemsets", "matches", "time", "ns a pair", "ns a match", "target"
    table(f"matching_itemsets against {ITEMSETS:,} itemsets", "data", *columns)
    for name in DENSE_SPARSE_WIDE:
        top, data = top_itemsets(name)[0], load(name)
        pairs, found = len(data) * top.height, matches(data, top)
        if found != top["support"].sum():
            raise SystemExit(f"{name}: the matches do not add up to the mined supports")
        elapsed = best_time(partial(matches, data, top))
        per_pair, per_match = 1e9 * elapsed / pairs, 1e9 * elapsed / found
        # Testing every pair cannot beat a nanosecond each. Few rows leave nothing to save.
        target = verdict("under 1 ns a pair", per_pair < 1) if len(data) > 1000 else ""
        figures = seconds(elapsed), f"{per_pair:.2f}", f"{per_match:.1f}"
        row(name, f"{pairs:,}", f"{found:,}", *figures, target)


def covers(_: Namespace) -> None:
    table(f"lattice of {ITEMSETS:,} itemsets", "data", "edges", "time", "target")
    for name in DENSE_SPARSE_WIDE:
        elapsed, edges = timed(partial(polars_itemsets.lattice, top_itemsets(name)[0]), limit=30)
        count = "" if edges is None else f"{edges.height:,}"
        row(name, count, seconds(elapsed), verdict("under 10 s", elapsed < 10))


if __name__ == "__main__":
    command = parser(__doc__)
    command.add_argument("--limit", type=float, default=10, help="seconds for a peer")
    run_parts(command, kinds, rules, counting, matching, covers)
