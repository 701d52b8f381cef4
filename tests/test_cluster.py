"""Runs on a real scheduler and worker processes, all on the loopback interface."""

import itertools
import os
import pickle
import random
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import dask.dataframe as dd
import pandas as pd
import polars as pl
import psutil
import pytest
from distributed import Client, Future, LocalCluster
from folders import (
    ROWS,
    UNFINISHED,
    assert_same_itemsets,
    parts,
    python,
    random_rows,
    snapshot,
    wait_until,
)
from large_inputs import FUNCTIONS, random_options, random_table, result
from polars.testing import assert_frame_equal
from polars_itemsets import (
    closed_spectrum,
    count_closed,
    mine_closed,
    read_transactions,
    sink_closed,
)
from polars_itemsets._cluster import counting, writing

LARGER = random_rows(60, 20, 0.55)
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


@pytest.fixture(scope="module")
def cluster():
    # The scheduler serves HTTP even without a dashboard, so that needs an address too.
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [each for process in processes for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        yield client
        # Whether a call ended well or not, it leaves nothing on the cluster.
        wait_until(lambda: not cluster.scheduler.tasks)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(writing, "LEAST_PART", 1e5)
    monkeypatch.setattr(counting, "LEAST_PART", 2e3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"algorithm": "tripleeye", "minlen": 3, "min_support": 0.05},
        {"weight": "weight", "containing": "7", "ignore": ["1"], "multiset": True},
        {"group_by": ["shop", "weight"], "max_support": 5},
        {"group_by": "shop", "min_support": 1000},
    ],
    ids=lambda options: "-".join(options),
)
def test_the_cluster_finds_what_one_process_does(client, tmp_path, options):
    data = pl.DataFrame({"items": [row + row[-1:] for row in LARGER]}).with_columns(
        pl.col("items").cast(pl.List(pl.String)).cast(pl.List(pl.Categorical)),
        weight=pl.int_range(pl.len()) % 3,
        shop=pl.when(pl.int_range(pl.len()) > 9).then(pl.lit("big", pl.Enum(["big"]))),
    )
    expected = mine_closed(data, row_ids="shop", **options)
    found = sink_closed(data, tmp_path, client=client, row_ids="shop", **options)
    assert_same_itemsets(found, expected)
    assert_frame_equal(
        closed_spectrum(data, client=client, **options), closed_spectrum(data, **options)
    )
    if "group_by" not in options:
        assert count_closed(data, client=client, **options) == expected.height


def test_no_rows_give_empty_results(client, tmp_path):
    data = pl.DataFrame(schema={"items": pl.List(pl.String), "shop": pl.Int8})
    assert count_closed(data, client=client) == 0
    assert_frame_equal(
        closed_spectrum(data, group_by="shop", client=client),
        closed_spectrum(data, group_by="shop"),
    )
    found = sink_closed(data, tmp_path, group_by="shop", client=client)
    assert_frame_equal(found.collect(), mine_closed(data, group_by="shop"))


def test_all_workers_take_part_and_get_the_table_once(client, tmp_path):
    def tallies(dask_worker):
        return dask_worker.state.executed_count, dask_worker.state.transfer_incoming_count_total

    before = client.run(tallies)
    sink_closed(LARGER, tmp_path, client=client)
    added = [
        (tasks - before[address][0], transfers - before[address][1])
        for address, (tasks, transfers) in client.run(tallies).items()
    ]
    assert min(tasks for tasks, _ in added) > 1
    assert sum(tasks for tasks, _ in added) == len(parts(tmp_path)) + 1
    assert sum(transfers for _, transfers in added) == 1


def test_millions_of_itemsets_of_chess_on_the_cluster(client, shared, monkeypatch):
    monkeypatch.setattr(counting, "LEAST_PART", 1e6)
    chess = read_transactions(shared / "data" / "chess.dat.gz")
    assert count_closed(chess.head(1000), client=client) == 38_558_373


@needs_signals
def test_the_tasks_of_killed_workers_are_redone(client, tmp_path):
    def die_with_a_part_half_written():
        real_fsync, written = os.fsync, []

        def fsync(descriptor):
            written.append(descriptor)
            if len(written) == 3:
                os.ftruncate(descriptor, 10)
                os.kill(os.getpid(), signal.SIGKILL)
            real_fsync(descriptor)

        os.fsync = fsync
        return os.getpid()

    # Both die, so the encoded table is lost as well.
    doomed = set(client.run(die_with_a_part_half_written).values())
    assert_same_itemsets(sink_closed(LARGER, tmp_path, client=client), mine_closed(LARGER))
    assert_same_itemsets(pl.scan_parquet(tmp_path), mine_closed(LARGER))
    client.wait_for_workers(2)
    assert doomed.isdisjoint(client.run(os.getpid).values())


@needs_signals
@pytest.mark.parametrize("resume_on_cluster", [True, False])
def test_a_killed_driver_is_resumed(client, tmp_path, resume_on_cluster):
    script = """
import os, distributed
writing.LEAST_PART = 1e5
writing.Run._report = lambda *_: parts(Path(sys.argv[1])) and os.kill(os.getpid(), 9)
sink_closed(random_rows(60, 20, 0.55), sys.argv[1], client=distributed.Client(sys.argv[2]))
"""
    with python(script, tmp_path, client.scheduler.address) as driver:
        assert driver.wait() == -signal.SIGKILL
    assert (tmp_path / UNFINISHED).exists()
    wait_until(lambda: not any(client.processing().values()))
    done = {part.name: snapshot(tmp_path)[part.name] for part in parts(tmp_path)}

    sink_closed(LARGER, tmp_path, client=client if resume_on_cluster else None)
    assert_same_itemsets(pl.scan_parquet(tmp_path), mine_closed(LARGER))
    assert 0 < len(done) < len(parts(tmp_path))
    assert done.items() <= snapshot(tmp_path).items()


def executing(client):
    return sum(client.run(lambda dask_worker: len(dask_worker.active_keys)).values())


def is_mining(client):
    return any("part" in str(keys) for keys in client.processing().values()) and executing(client)


@needs_signals
def test_ctrl_c_frees_the_workers_of_a_search_that_would_never_end(client, monkeypatch):
    def interrupt():
        wait_until(lambda: is_mining(client))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    monkeypatch.setattr(counting, "LEAST_PART", 1e30)
    with ThreadPoolExecutor(1) as user, pytest.raises(KeyboardInterrupt):
        user.submit(interrupt)
        count_closed(random_rows(300, 90, 0.9), client=client)
    wait_until(lambda: not executing(client))


def test_a_run_that_is_cancelled_gives_no_count(client, cluster, monkeypatch):
    monkeypatch.setattr(counting, "LEAST_PART", 1e30)
    with ThreadPoolExecutor(1) as user:
        count = user.submit(count_closed, random_rows(300, 90, 0.9), client=client)
        wait_until(lambda: is_mining(client))
        client.cancel([Future(key, client) for key in list(client.futures)])
        with pytest.raises(RuntimeError, match="gave up"):
            count.result(60)
    wait_until(lambda: not executing(client))


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_workers_that_see_another_folder_are_named(client, tmp_path, monkeypatch):
    # Each process finds its own working directory at this path.
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"does not see the folder.*shared file system"):
        sink_closed(ROWS, "/proc/self/cwd/out", client=client)
    assert not parts(tmp_path / "out")
    assert not any(client.run(Path("out").exists).values())
    assert_same_itemsets(sink_closed(ROWS, "out", client=client), mine_closed(ROWS))


@pytest.mark.parametrize("joins_late", [False, True])
@pytest.mark.parametrize("name", ["VERSION", "BUILD"])
def test_a_worker_of_another_build_is_named(client, tmp_path, monkeypatch, name, joins_late):
    def claim(value):
        from polars_itemsets import _native

        real = getattr(_native, name)
        setattr(_native, name, value)
        return real

    if joins_late:
        monkeypatch.setattr("polars_itemsets._cluster.dask._check_workers", lambda *_: None)
    real, _ = client.run(claim, "other").values()
    try:
        with pytest.raises(
            RuntimeError, match=r"127.0.0.1:\d+ runs polars-itemsets .*other.*, but"
        ):
            sink_closed(ROWS, tmp_path, client=client)
    finally:
        client.run(claim, real)
    assert not parts(tmp_path)


def test_a_worker_without_the_package_is_named(client):
    def hide():
        sys.modules["hidden"] = sys.modules["polars_itemsets._native"]
        sys.modules["polars_itemsets._native"] = None

    def restore():
        sys.modules["polars_itemsets._native"] = sys.modules.pop("hidden")

    count_closed(ROWS, client=client)
    client.run(hide)
    try:
        with pytest.raises(RuntimeError, match="cannot import polars-itemsets"):
            count_closed(ROWS, client=client)
    finally:
        client.run(restore)


def partitioned(table, rows, **how):
    """With an empty partition first, and with pandas' own lists unless `how` says otherwise."""
    pieces = [piece.to_pandas(**how) for piece in [table.clear(), *table.iter_slices(rows)]]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(lambda at: pieces[at], range(len(pieces)), meta=pieces[0])


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_dask_frame_gives_what_its_rows_give(function, reductions):
    for seed in range(100, 104):
        draw = random.Random(seed)
        table = random_table(draw)
        options = random_options(draw, function, table)
        if has_objects := seed % 2 == 1:  # There pandas makes floats of integers with nulls.
            table = table.with_columns(pl.col("items").list.drop_nulls())
        frame = partitioned(table, 20, use_pyarrow_extension_array=not has_objects)
        assert_frame_equal(result(function, frame, options), result(function, table, options))
    assert len(reductions) == 4


def test_raw_rows_stay_on_the_workers(client, tmp_path, monkeypatch):
    table = pl.DataFrame({"items": [[*map(str, row), f"rare {n}"] for n, row in enumerate(LARGER)]})
    for number, piece in enumerate(table.iter_slices(20)):
        piece.write_parquet(tmp_path / f"{number}.parquet")
    received, gather = [], Client.gather
    monkeypatch.setattr(
        Client, "gather", lambda *all, **how: received.append(gather(*all, **how)) or received[-1]
    )
    frame = dd.read_parquet(tmp_path)
    with dask.config.set(scheduler=client):
        found = mine_closed(frame, min_support=12)
    assert_frame_equal(found, mine_closed(table, min_support=12))
    assert count_closed(frame["items"], min_support=12, client=client) == found.height
    for _ in range(2):
        written = sink_closed(frame, tmp_path / "out", min_support=12, client=client)
        assert_same_itemsets(written, found)
    arrived = pickle.dumps(received)
    assert b"list[u16]" in repr(received).encode() and b"rare" not in arrived


def test_partitions_of_nulls_or_of_empty_lists_have_the_type_of_the_others():
    pieces = [pd.DataFrame({"items": rows}) for rows in ([None], [[]], [["a"], ["a", "b"]])]
    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_map(lambda at: pieces[at], range(3), meta=pieces[0].head(0))
    assert mine_closed(frame, min_support=0.5).rows() == [(["a"], 2, 1)]


def test_a_dask_frame_takes_no_expression():
    with pytest.raises(TypeError, match=r"Dask DataFrame.*must be names of columns"):
        mine_closed(
            partitioned(pl.DataFrame({"items": ROWS, "n": 1}), 9), weight=pl.col("n").rank()
        )


@pytest.mark.parametrize("changes", [False, True])
def test_a_partition_that_is_read_again_must_be_the_same(changes, monkeypatch):
    table, readings = pl.DataFrame({"items": ROWS}), itertools.count()

    def read(_):
        return table[changes * next(readings) :].to_pandas(use_pyarrow_extension_array=True)

    frame = dd.from_map(read, [0], meta=read(0).head(0))
    # Nothing is kept, as if a worker were lost after each step.
    monkeypatch.setattr(dask, "persist", lambda *parts, scheduler: parts)
    if changes:
        with pytest.raises(ValueError, match="gave other rows"):
            count_closed(frame, min_support=8)
    else:
        assert count_closed(frame, min_support=8) == count_closed(table, min_support=8)
