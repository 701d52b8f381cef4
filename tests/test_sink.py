import errno
import hashlib
import io
import json
import random
import subprocess
import sys
import threading
import time
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from polars_itemsets import _native, mine_closed, sink_closed
from polars_itemsets._api import sink as _sink
from polars_itemsets._cluster import folder as _folder
from polars_itemsets._cluster.fingerprint import fingerprint

UNFINISHED = "part-0-unfinished.parquet"


def random_rows(rows, items, density, seed=0):
    draw = random.Random(seed).random
    return [[item for item in range(items) if draw() < density] for _ in range(rows)]


def assert_same_itemsets(found, expected):
    order = [name for name in expected.columns if name != "rows"]
    assert_frame_equal(found.lazy().collect().sort(order), expected.sort(order))


def snapshot(folder):
    return {
        path.name: (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in [folder, *folder.iterdir()]
    }


def parts(folder):
    return sorted(folder.glob("part-?????.parquet"))


def python(script, *arguments):
    """A process that runs `script` with the helpers of this file at hand."""
    prelude = "from test_sink import *\nfrom polars_itemsets._api import sink as _sink\n"
    return subprocess.Popen(
        [sys.executable, "-c", prelude + script, *map(str, arguments)],
        cwd=Path(__file__).parent,
        stdout=subprocess.PIPE,
        text=True,
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


ROWS = random_rows(40, 14, 0.5)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(_sink, "LEAST_PART", 2e4)


@pytest.fixture
def finished(tmp_path):
    sink_closed(ROWS, tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture
def unfinished(tmp_path, monkeypatch):
    write = _sink._write_part

    def write_three(part, desk, name, *rest):
        if name >= "part-00003":
            raise KeyboardInterrupt
        return write(part, desk, name, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_sink, "_write_part", write_three)
        sink_closed(ROWS, tmp_path / "out", threads=1)
    assert len(parts(tmp_path / "out")) == 3
    return tmp_path / "out"


@settings(max_examples=30)
@given(
    rows=st.lists(st.lists(st.integers(0, 9), max_size=8), max_size=25),
    options=st.fixed_dictionaries(
        {},
        optional={
            "minlen": st.integers(1, 3),
            "maxlen": st.integers(3, 6),
            "min_support": st.sampled_from([2, 3, 0.2]),
            "multiset": st.just(True),
            "containing": st.just([1]),
            "ignore": st.just([2, 3]),
            "weight": st.just("weight"),
            "group_by": st.just("shop"),
            "row_ids": st.sampled_from([True, "name"]),
            "algorithm": st.sampled_from(["prefix_tree", "tripleeye"]),
            "threads": st.integers(1, 3),
        },
    ),
)
def test_the_folder_holds_what_mine_closed_finds(tmp_path_factory, rows, options):
    data = pl.DataFrame({"items": pl.Series(rows, dtype=pl.List(pl.Int64))}).with_columns(
        weight=pl.int_range(pl.len()) % 3,
        shop=(pl.int_range(pl.len()) % 2).cast(pl.String),
        name=pl.format("row {}", pl.int_range(pl.len())),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_sink, "LEAST_PART", 3e3)
        found = sink_closed(data, tmp_path_factory.mktemp("out"), **options)
    assert_same_itemsets(found, mine_closed(data, **options))


@pytest.mark.parametrize("algorithm", ["prefix_tree", "tripleeye"])
@pytest.mark.parametrize(
    "shape", [(60, 22, 0.6), (1500, 300, 0.02), (16, 700, 0.4), (200, 150, 0.1)], ids=str
)
def test_a_search_cut_below_its_top_level_loses_and_doubles_nothing(shape, algorithm):
    options = _sink.Options(algorithm=algorithm, threads=1)
    rows, run = random_rows(*shape), options.run()
    search = _sink.Search(_sink.Request.of(rows, None, options), run)
    cut = search.cut(1.0, _sink.VALUE_COST, run)
    assert len(cut) > 40
    assert any(subtrees and subtrees[1] for part in cut for _, subtrees in part)
    found = pl.concat(search.job.part(part).mine(run).struct.unnest() for part in cut)
    assert_same_itemsets(found, mine_closed(rows))


def test_parts_do_not_depend_on_threads_or_the_processor(tmp_path):
    data = pl.DataFrame({"items": random_rows(90, 12, 0.5), "shop": [0] * 70 + list(range(20))})
    manifests, names = set(), _native.instruction_sets()
    try:
        for threads, name in enumerate([*names, names[0]], 1):
            _native.use_instruction_set(name)
            sink_closed(data, tmp_path / str(threads), group_by="shop", threads=threads)
            manifests.add((tmp_path / str(threads) / "_manifest.parquet").read_bytes())
    finally:
        _native.use_instruction_set(names[0])
    assert len(manifests) == 1


@pytest.mark.parametrize(
    ("items", "dtype"),
    [
        (["a", "", "=1+1"], pl.String),
        (["z", "y", "x"], pl.Categorical),
        (["z", "y", "x"], pl.Enum(["z", "unused", "y", "x"])),
        ([b"\xff", b"", b"\n"], pl.Binary),
        ([0.1, -2.0, float("inf")], pl.Float32),
        ([True, False, None], pl.Boolean),
        ([None, None, None], pl.Null),
        ([2**100, -1, 0], pl.Int128),
        ([date(2020, 1, day) for day in (1, 2, 3)], pl.Date),
        ([Decimal("1.5"), Decimal("2.5"), Decimal("0.0")], pl.Decimal(5, 1)),
        ([{"a": 1, "b": "x"}, {"a": None, "b": "x"}, None], None),
        ([[1], [], [1, None]], pl.List(pl.Int8)),
        ([[1, 2], [2, 1], [0, 0]], pl.Array(pl.Int8, 2)),
    ],
    ids=lambda value: "" if isinstance(value, list) else str(value),
)
def test_every_item_type_is_written_and_recognised(tmp_path, items, dtype):
    items = pl.Series("items", items, dtype=dtype)
    rows = pl.concat([items.gather(row).implode() for row in ([0, 1, 2], [0, 1], [1, 2], [2])])
    assert_same_itemsets(sink_closed(rows, tmp_path), mine_closed(rows))
    before = snapshot(tmp_path)
    assert_same_itemsets(sink_closed(pl.concat([rows[:1], rows[1:]]), tmp_path), mine_closed(rows))
    with pytest.raises(FileExistsError, match="other data"):
        sink_closed(rows.reverse(), tmp_path)
    assert snapshot(tmp_path) == before


def test_the_textbook_miners_write_too(tmp_path):
    found = sink_closed(ROWS, tmp_path, algorithm="textbook_tripleeye")
    assert_same_itemsets(found, mine_closed(ROWS))


def test_other_tools_read_a_finished_folder(finished):
    expected = mine_closed(ROWS)
    assert len(parts(finished)) > 5
    assert_same_itemsets(pl.scan_parquet(finished), expected)
    assert_same_itemsets(pl.scan_parquet(finished / "*.parquet"), expected)
    assert_same_itemsets(pl.DataFrame(pq.read_table(finished)), expected)
    assert_same_itemsets(duckdb.read_parquet(f"{finished}/*.parquet").pl(), expected)


@pytest.mark.parametrize("pattern", ["", "*", "*.parquet", "part-*.parquet", "**/*.parquet"])
def test_an_unfinished_folder_does_not_pass_for_a_result(unfinished, pattern):
    assert not (unfinished / "_SUCCESS").exists()
    for query in pl.LazyFrame.head, lambda found: found.select(pl.len()), pl.LazyFrame.lazy:
        with pytest.raises(pl.exceptions.PolarsError):
            query(pl.scan_parquet(unfinished / pattern)).collect()
    with pytest.raises(duckdb.Error, match="unfinished"):
        duckdb.read_parquet(f"{unfinished}/{pattern}").fetchall()
    with pytest.raises(ValueError, match="unfinished"):
        pq.read_table(unfinished)


def test_a_second_call_resumes_and_keeps_the_finished_parts(unfinished):
    kept = {name: seen for name, seen in snapshot(unfinished).items() if name.startswith("part-00")}
    assert_same_itemsets(sink_closed(ROWS, unfinished, threads=3), mine_closed(ROWS))
    assert kept.items() <= snapshot(unfinished).items()
    others = {path.name for path in set(unfinished.iterdir()) - set(parts(unfinished))}
    assert others == {"_manifest.parquet", "_SUCCESS"}


def test_a_part_deleted_from_a_finished_folder_is_written_again(finished):
    parts(finished)[4].unlink()
    assert_same_itemsets(sink_closed(ROWS, finished), mine_closed(ROWS))


def test_a_run_killed_before_its_manifest_starts_again(tmp_path):
    (tmp_path / f".writing-{'0' * 32}").mkdir()
    (tmp_path / f".writing-{'0' * 32}" / "half.tmp").write_text("PAR1")
    (tmp_path / UNFINISHED).write_text("unfinished")
    sink_closed(ROWS, tmp_path)
    assert_same_itemsets(pl.scan_parquet(tmp_path), mine_closed(ROWS))


SALES = pl.DataFrame({"items": [[1, 2], [1, 3], [1]], "a": [1, 2, 1], "b": [2, 1, 2]})


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({}, {"minlen": 2}, "`minlen` was 1, not 2"),
        ({}, {"min_support": 1.0}, "`min_support` was 1, not 1.0"),
        ({}, {"multiset": True}, "`multiset`"),
        ({}, {"row_ids": True}, "`row_ids`"),
        ({"row_ids": "a"}, {"row_ids": "b"}, "`row_ids`"),
        ({"weight": "a"}, {"weight": "b"}, "`weight`"),
        ({"group_by": "a"}, {"group_by": pl.col("b").alias("a")}, "`group_by`"),
        ({"group_by": "a"}, {"group_by": pl.col("a").alias("c")}, "its columns"),
        ({"containing": 2}, {"containing": 3}, "`containing`"),
        ({"containing": 2}, {"ignore": 2}, "`containing`"),
        ({}, {"items": pl.col("items") + 1}, "other data"),
        ({}, {"items": pl.col("items").cast(pl.List(pl.Int8))}, "its columns"),
    ],
)
def test_the_folder_of_another_call_is_refused_and_untouched(tmp_path, first, second, message):
    sink_closed(SALES, tmp_path, **first)
    before = snapshot(tmp_path)
    with pytest.raises(FileExistsError, match=message):
        sink_closed(SALES, tmp_path, **second)
    assert snapshot(tmp_path) == before


def test_what_does_not_change_the_result_may_differ(tmp_path):
    sink_closed(SALES, tmp_path, ignore=[2, 3], threads=1)
    before = snapshot(tmp_path)
    found = sink_closed(SALES.lazy().drop("a"), tmp_path, ignore=[3, 2, 3], progress=False)
    assert found.collect().rows() == [([1], 3, 1)]
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "name", ["notes.txt", "part-00000.parquet", "_manifest.parquet", "_SUCCESS", ".git"]
)
@pytest.mark.parametrize("is_parquet", [False, True])
def test_a_folder_with_other_files_is_refused_and_untouched(tmp_path, name, is_parquet):
    SALES.write_parquet(tmp_path / name) if is_parquet else (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    with pytest.raises(FileExistsError, match=name):
        sink_closed(ROWS, tmp_path)
    assert snapshot(tmp_path) == before


def test_a_file_put_among_our_parts_is_refused(unfinished):
    SALES.write_parquet(unfinished / "part-09999.parquet")
    before = snapshot(unfinished)
    with pytest.raises(FileExistsError, match="part-09999"):
        sink_closed(ROWS, unfinished)
    assert snapshot(unfinished) == before


@pytest.mark.parametrize(
    ("module", "name", "value", "message"),
    [(_native, "VERSION", "99.0", "left unfinished by"), (_sink, "VALUE_COST", 5, "another build")],
)
def test_parts_of_two_versions_never_mix(unfinished, monkeypatch, module, name, value, message):
    monkeypatch.setattr(module, name, value)
    before = snapshot(unfinished)
    with pytest.raises(ValueError, match=message):
        sink_closed(ROWS, unfinished)
    assert snapshot(unfinished) == before


def write_format_1(folder, **changes):
    """A finished folder, made from the description in docs/cluster.md alone."""

    def digest(text):
        return hashlib.sha256(text.encode()).hexdigest()

    absent = dict.fromkeys(["weight", "group_by", "row_ids", "containing", "ignore"], "none\n")
    texts = {"items": "2 values\n2\n1\n3 values\n61\n62\n61\n", **absent}
    manifest = {
        "format": 1,
        "version": "0.0.1",
        "fingerprints": {name: digest(text) for name, text in texts.items()},
        "options": {
            **{"minlen": 1, "maxlen": None, "min_support": 1, "max_support": None},
            **{"multiset": False, "algorithm": "auto", "row_ids": False},
        },
        "parts": ["opaque", "to other versions"],
    }
    result = pl.DataFrame(
        [(["a"], 2, 1), (["a", "b"], 1, 2)],
        {"itemset": pl.List(pl.String), "support": pl.Int64, "length": pl.UInt32},
        orient="row",
    )
    metadata = {"polars-itemsets": json.dumps(manifest | changes)}
    result.clear().write_parquet(folder / "_manifest.parquet", metadata=metadata)
    result[0].write_parquet(folder / "part-00000.parquet")
    result[1].write_parquet(folder / "part-00001.parquet")
    (folder / "_SUCCESS").touch()
    return result


def test_a_finished_folder_of_format_1_opens_in_every_release(tmp_path):
    result = write_format_1(tmp_path)
    before = snapshot(tmp_path)
    assert_same_itemsets(sink_closed([["a", "b"], ["a"]], tmp_path), result)
    assert snapshot(tmp_path) == before


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    write_format_1(tmp_path, format=_folder.FORMAT + 1)
    with pytest.raises(ValueError, match="upgrade"):
        sink_closed([["a", "b"], ["a"]], tmp_path)


@pytest.mark.parametrize(
    ("column", "text"),
    [
        (pl.Series([1.0, None], dtype=pl.Float32), "2 values\n4607182418800017408\nnull\n"),
        (pl.Series(["é", ""], dtype=pl.Categorical), "2 values\nc3a9\n\n"),
        (pl.Series([date(1970, 1, 3)]), "1 values\n2\n"),
        (pl.Series([Decimal("-1.50")]), "1 values\n-150\n"),
        (pl.Series([[7], None, [], [None]]), "4 values\n1\nnull\n0\n1\n2 values\n7\nnull\n"),
        (pl.Series([None, {"a": True}]), "2 values\n1\n0\n1 values\n1\n"),
    ],
)
def test_fingerprints_hash_the_documented_text(column, text):
    assert fingerprint([column]) == hashlib.sha256(text.encode()).hexdigest()


def test_a_later_call_takes_the_folder_over(tmp_path, monkeypatch):
    write = _sink._write_part

    def write_after_another_call(*arguments):
        if _sink._write_part is not write:
            monkeypatch.setattr(_sink, "_write_part", write)
            sink_closed(ROWS, tmp_path)
        return write(*arguments)

    monkeypatch.setattr(_sink, "_write_part", write_after_another_call)
    with pytest.raises(RuntimeError, match="taken over"):
        sink_closed(ROWS, tmp_path, threads=1)
    assert_same_itemsets(pl.scan_parquet(tmp_path), mine_closed(ROWS))


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_named_and_the_run_resumes(unfinished, monkeypatch):
    real_open = Path.open

    def open_on_full_disk(path, mode="r", *rest, **options):
        in_task = threading.current_thread() is not threading.main_thread()
        return io.FileIO("/dev/full", "w") if in_task else real_open(path, mode, *rest, **options)

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*resume") as full:
        patch.setattr(Path, "open", open_on_full_disk)
        sink_closed(ROWS, unfinished)
    assert full.value.errno == errno.ENOSPC
    assert len(parts(unfinished)) == 3
    assert_same_itemsets(sink_closed(ROWS, unfinished), mine_closed(ROWS))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_stops_a_part_that_would_never_end(tmp_path):
    script = """
_sink.LEAST_PART = 1e30
try:
    sink_closed(random_rows(300, 90, 0.9), sys.argv[1])
except KeyboardInterrupt:
    print("interrupted")
"""
    with python(script, tmp_path) as driver:
        try:
            wait_until(lambda: parts_begun(tmp_path))
            driver.send_signal(2)
            assert driver.communicate(timeout=60)[0] == "interrupted\n"
        finally:
            driver.kill()
    assert {path.name for path in tmp_path.iterdir()} == {"_manifest.parquet", UNFINISHED}


def parts_begun(folder):
    return (folder / "_manifest.parquet").exists() and any(folder.glob(".writing-*/*.tmp"))


def test_row_groups_of_long_rows_hold_few_of_them(tmp_path, monkeypatch):
    monkeypatch.setattr(_sink, "LEAST_PART", 1e30)
    sink_closed(random_rows(20_000, 9, 0.8), tmp_path, row_ids=True)
    footer = pq.read_metadata(tmp_path / "part-00000.parquet")
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    assert len(groups) > 1
    assert max(group.column(3).num_values for group in groups) < 3_000_000


def test_paths_are_taken_literally(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = sink_closed(SALES, "new/shop=1/[a]*")
    monkeypatch.chdir(tmp_path / "new")
    assert_same_itemsets(found, mine_closed(SALES))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"path": "s3://bucket/out"}, ValueError, "shared file system"),
        ({"path": ""}, ValueError, "must be a folder"),
        ({"path": 3}, TypeError, "`path`"),
        ({"path": __file__}, NotADirectoryError, "is a file"),
        ({"top_k": 3}, TypeError, "does not take `top_k`"),
        ({"items": "nothing"}, ValueError, "nothing"),
        ({"client": "tcp://127.0.0.1:8786"}, TypeError, r"Client\(address\)"),
    ],
)
def test_bad_arguments_create_nothing(tmp_path, monkeypatch, arguments, error, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=message):
        sink_closed(SALES, **{"path": "out", **arguments})
    assert not any(tmp_path.iterdir())


def test_a_client_without_dask_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match=r"polars-itemsets\[dask\]"):
        sink_closed(ROWS, tmp_path, client=object())
