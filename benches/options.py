"""What top_k, containing, row_ids, the expression, groups and streaming cost.

    python benches/options.py [--parts top_k containing row_ids expression groups streaming]

It needs the data sets in ../shared.
"""

import gc
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import peers
import polars as pl
from common import (
    Workload,
    answer,
    as_strings,
    at_least,
    at_most,
    best_time,
    in_fresh_process,
    load,
    megabytes,
    parser,
    peak_memory,
    row,
    run_parts,
    seconds,
    table,
    timed,
    verdict,
    workloads,
    zipf,
)
from polars.plugins import register_plugin_function
from polars_itemsets import _native, closed_itemsets, mine_closed, scan_closed

TOP_K = [
    (Workload("online_retail", minlen=4), 20),
    (Workload("online_retail", minlen=6), 10_000),
    (Workload("retail"), 1_000),
    (Workload("ap_news", minlen=3), 100_000),
    (Workload("chess"), 100_000),
    (Workload("connect", minlen=15), 1_000),
    (Workload("golub", minlen=20), 1_000),
]
DENSE_SPARSE_WIDE = [
    Workload("chess", min_support=1_200),
    Workload("mushroom"),
    Workload("retail", min_support=2),
    Workload("online_retail", min_support=60),
    Workload("golub"),
]
GROUPS, ROWS_IN_GROUP, SUPPORT_IN_GROUP = 100_000, 20, 2


def mining(workload: Workload, **options: Any) -> Callable[[], pl.DataFrame]:
    return partial(mine_closed, workload.column, **workload.thresholds | options)


def top_k(_: Namespace) -> None:
    columns = "k", "k-th support", "top_k", "given that support", "ratio", "target"
    table("top_k", "workload", *columns)
    for workload, k in TOP_K:
        job = mining(workload, top_k=k)
        first, top = timed(job, limit=10)
        if top is None:
            row(workload, f"{k:,}", "", seconds(first), "", "", verdict("at most 3x", False))
            continue
        support = top["support"][-1]
        ours, given = best_time(job), best_time(mining(workload, min_support=support))
        row(workload, f"{k:,}", support, seconds(ours), seconds(given), *at_most(ours / given, 3))


def containing(_: Namespace) -> None:
    columns = "x", "containing", "one pass", "rows that hold x", "ratio, less the pass", "target"
    table("containing=[x]", "workload", *columns)
    for workload in DENSE_SPARSE_WIDE:
        data = workload.column
        ranked = data.explode().value_counts().sort("count", "items", descending=True)["items"]
        for rank in (1, 30):
            item = ranked[rank - 1]
            one_pass = best_time(partial(data.list.contains, item))
            holders = data.filter(data.list.contains(item))
            alone = best_time(partial(mine_closed, holders, **workload.thresholds))
            ours = best_time(mining(workload, containing=[item]))
            figures = map(seconds, (ours, one_pass, alone))
            excess = max(0, ours - one_pass) / alone
            row(workload, f"number {rank} by support", *figures, *at_most(excess, 1.5))


def row_ids(_: Namespace) -> None:
    columns = "added", "fill", "without", "with", "ratio, less the fill", "target"
    table("row_ids=True", "workload", *columns)
    for workload in workloads(["wide", "online_retail"]):
        itemsets, sum_support, _length = answer(workload)
        added = 4 * sum_support + 8 * itemsets
        fill = best_time(partial(_native.fill_fresh_memory, added))
        without, ours = best_time(mining(workload)), best_time(mining(workload, row_ids=True))
        figures = map(seconds, (fill, without, ours))
        row(workload, megabytes(added), *figures, *at_most((ours - fill) / without, 2))


def expression(_: Namespace) -> None:
    columns = "mine_closed", "closed_itemsets", "ratio", "target"
    table("The expression on a whole column", "workload", *columns)
    for workload in DENSE_SPARSE_WIDE:
        closed = closed_itemsets("items", **workload.thresholds)
        function = best_time(mining(workload))
        plugin = best_time(partial(workload.column.to_frame().select, closed))
        row(workload, seconds(function), seconds(plugin), *at_most(plugin / function, 1.2))


def pyfim_loop(name: str, groups: list[list[list[str]]]) -> list[object]:
    return [peers.PYFIM[name](rows, target="c", supp=-SUPPORT_IN_GROUP) for rows in groups]


def fastest_pyfim_loop(shops: pl.DataFrame) -> peers.Run:
    """Over ready Python lists, by the algorithm that is fastest on the first groups."""
    gc.disable()
    groups = shops.group_by("shop", maintain_order=True).agg("items")["items"].to_list()
    name = min(peers.PYFIM, key=lambda name: timed(partial(pyfim_loop, name, groups[:1000]))[0])
    elapsed = timed(partial(pyfim_loop, name, groups))[0]
    gc.enable()
    return peers.Run(name, elapsed)


def groups(_: Namespace) -> None:
    title = f"{GROUPS:,} groups of {ROWS_IN_GROUP} baskets, string items"
    table(title, "what", "time", "beside", "ratio", "target")
    shops = as_strings(zipf(GROUPS * ROWS_IN_GROUP, 1_000, 5)).to_frame()
    shops = shops.with_columns(shop=pl.int_range(pl.len()) // ROWS_IN_GROUP)
    by_shop = partial(mine_closed, group_by="shop", min_support=SUPPORT_IN_GROUP)

    ours = best_time(partial(by_shop, shops), budget=2)
    loop = fastest_pyfim_loop(shops)
    row("group_by=", seconds(ours), f"a loop of {loop}", *at_least(loop.seconds / ours, 10))
    tenth = shops.head(shops.height // 10)
    fewer = best_time(partial(by_shop, tenth))
    row("group_by=", seconds(ours), f"a tenth, {seconds(fewer)}", *at_most(ours / fewer, 11))

    def aggregating(plugin: pl.Expr) -> float:
        return best_time(lambda: shops.group_by("shop").agg(plugin), budget=2)

    nothing = register_plugin_function(
        plugin_path=Path(_native.__file__),
        function_name="empty",
        args="items",
        kwargs={"unused": 0},
        changes_length=True,
    )
    empty = aggregating(nothing)
    agg = aggregating(closed_itemsets("items", min_support=SUPPORT_IN_GROUP))
    beside = f"group_by=, once an empty plugin's {seconds(empty)} is taken off"
    row("group_by().agg()", seconds(agg), beside, *at_most((agg - empty) / ours, 2))

    huge = as_strings(load("chess")).to_frame().with_columns(shop=pl.lit(-1, pl.Int64))
    start = time.process_time()
    elapsed = timed(partial(by_shop, pl.concat([tenth, huge]), min_support=0.3))[0]
    busy, threads = time.process_time() - start, pl.thread_pool_size()
    beside = f"processor time on {threads} threads, {seconds(busy)}"
    row("one huge group", seconds(elapsed), beside, *at_least(busy / elapsed, 0.8 * threads))


def sink(workload: Workload) -> tuple[int, float, int]:
    """The itemsets written, the seconds, and the peak memory of the whole process."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "closed.parquet"
        stream = scan_closed(workload.column, **workload.thresholds)
        elapsed = timed(partial(stream.sink_parquet, path))[0]
        return pl.scan_parquet(path).select(pl.len()).collect().item(), elapsed, peak_memory()


def streaming(_: Namespace) -> None:
    table("scan_closed", "what", "itemsets", "time", "peak memory", "target")
    first = best_time(lambda: scan_closed(load("chess")).head(10).collect(), limit=10)
    row("chess, head(10)", 10, seconds(first), "", verdict("under 1 s", first < 1))
    for minlen in (26, 1):
        workload = Workload("chess", minlen=minlen, first_rows=1000)
        itemsets, elapsed, peak = in_fresh_process(sink, workload)
        figures = f"{itemsets:,}", seconds(elapsed), megabytes(peak)
        row(f"{workload}, sink_parquet", *figures, verdict("under 500 MB", peak < 500e6))


if __name__ == "__main__":
    run_parts(parser(__doc__), top_k, containing, row_ids, expression, groups, streaming)
