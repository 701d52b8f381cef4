"""What a folder stores, and who can read it."""

import hashlib
import inspect
import json
import shutil
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from folders import ROWS, SALES, UNFINISHED, assert_same_itemsets, parts, random_rows, snapshot
from polars_itemsets import mine_closed, sink_closed
from polars_itemsets._cluster import manifest
from polars_itemsets._cluster.fingerprint import fingerprint

pytestmark = pytest.mark.usefixtures("small_parts")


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


def test_other_tools_read_a_finished_folder(finished):
    expected = mine_closed(ROWS)
    assert len(parts(finished)) > 5
    assert_same_itemsets(pl.scan_parquet(finished), expected)
    assert_same_itemsets(pl.scan_parquet(finished / "*.parquet"), expected)
    assert_same_itemsets(pl.DataFrame(pq.read_table(finished)), expected)
    assert_same_itemsets(pl.DataFrame(pd.read_parquet(finished)), expected)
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
        ({"containing": 2, "multiset": True}, {"containing": [2, 2], "multiset": True}, "repeats"),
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


def write_format_1(folder, **changes):
    """A finished folder, made from the description in docs/cluster.md alone."""

    def digest(text):
        return hashlib.sha256(text.encode()).hexdigest()

    absent = dict.fromkeys(["weight", "group_by", "row_ids", "containing", "ignore"], "none\n")
    texts = {"items": "2 values\n2\n1\n3 values\n61\n62\n61\n", **absent}
    record = {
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
    metadata = {"polars-itemsets": json.dumps(record | changes)}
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
    write_format_1(tmp_path, format=manifest.FORMAT + 1)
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


# Version 0.1.0 wrote data/format_1 for this call, with its least part set low to give several.
SHOPS = pl.DataFrame(
    {
        "items": [[f"item {item}" for item in row] for row in random_rows(16, 7, 0.55)],
        "shop": ["north", "south"] * 8,
        "copies": [1, 2, 3, 4] * 4,
    }
)
OF_SHOPS = {"group_by": "shop", "weight": "copies", "ignore": "item 0", "row_ids": True}


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(Path(__file__).parent / "data" / "format_1", tmp_path / "out")


def test_a_folder_that_0_1_0_finished_opens_untouched(released):
    before = snapshot(released)
    assert_same_itemsets(sink_closed(SHOPS, released, **OF_SHOPS), mine_closed(SHOPS, **OF_SHOPS))
    with pytest.raises(FileExistsError, match="`minlen` was 1, not 2"):
        sink_closed(SHOPS, released, minlen=2, **OF_SHOPS)
    assert snapshot(released) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda part, _: part.unlink(),
        lambda part, _: part.write_bytes(part.read_bytes()[:-9]),
        lambda part, neighbour: shutil.copy(neighbour, part),
        lambda part, _: SALES.write_parquet(part),
    ],
    ids=["deleted", "cut short", "its neighbour", "other Parquet"],
)
def test_a_damaged_folder_of_0_1_0_is_written_anew(released, damage):
    damage(*parts(released)[:2])
    sink_closed(SHOPS, released, **OF_SHOPS)
    assert_same_itemsets(pl.scan_parquet(released), mine_closed(SHOPS, **OF_SHOPS))


def test_a_folder_that_0_1_0_left_unfinished_is_refused(released):
    (released / "_SUCCESS").rename(released / UNFINISHED)
    before = snapshot(released)
    with pytest.raises(ValueError, match=r"unfinished by another build, polars-itemsets 0\.1\.0"):
        sink_closed(SHOPS, released, **OF_SHOPS)
    assert snapshot(released) == before


def test_equal_parts_without_rows_are_no_damage(tmp_path):
    result = write_format_1(tmp_path, parts=[1, 2, 3, 4])
    for name in "part-00002.parquet", "part-00003.parquet":
        result.clear().write_parquet(tmp_path / name)
    before = snapshot(tmp_path)
    assert_same_itemsets(sink_closed([["a", "b"], ["a"]], tmp_path), result)
    assert snapshot(tmp_path) == before


def test_options_that_came_later_count_as_their_defaults(tmp_path):
    result = write_format_1(tmp_path, options={})
    assert_same_itemsets(sink_closed([["a", "b"], ["a"]], tmp_path), result)
    with pytest.raises(FileExistsError, match="`maxlen` was None, not 1"):
        sink_closed([["a", "b"], ["a"]], tmp_path, maxlen=1)


def test_a_folder_with_an_option_of_a_later_version_is_refused(tmp_path):
    write_format_1(tmp_path, options={"novelty": 3})
    with pytest.raises(FileExistsError, match="this version lacks, 'novelty'"):
        sink_closed([["a", "b"], ["a"]], tmp_path)


def test_the_manifest_records_every_option_but_those_of_how_a_call_runs(finished):
    record = manifest.Manifest.read(finished / "_manifest.parquet").record
    unrecorded = {*inspect.signature(sink_closed).parameters} - {
        *record["options"],
        *record["fingerprints"],
    }
    assert unrecorded == {"data", "path", "client", "threads", "progress"}
