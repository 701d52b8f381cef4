"""Every kind of data, and every type of item."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from math import inf, nan

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from oracle import itemsets
from polars_itemsets import (
    closed_itemsets,
    count_support,
    matching_itemsets,
    mine_closed,
    scan_closed,
)

# Positions in a vocabulary of three items.
ROWS = [[2, 0, 1], [1, None, 2], None, [2, 2], [], [0, 2], [1, 0]]


def integers(dtype, bits):
    low = -(2 ** (bits - 1)) if dtype.is_signed_integer() else 0
    high = low + 2**bits - 1
    ends = [low, low + 1, high], [low, low + 1, low + 2], [high - 2, high - 1, high]
    return [pl.Series(values, dtype=dtype) for values in ends]


def extension(storage):
    return storage.ext.to(pl.Extension("shop.code", storage.dtype))


LEVELS = pl.Enum(["b", "a"])
# Each ascends.
VOCABULARIES = [
    *(
        vocabulary
        for bits in (8, 16, 32, 64, 128)
        for sign in ("Int", "UInt")
        for vocabulary in integers(getattr(pl, f"{sign}{bits}"), bits)
    ),
    pl.Series(["", "twelve bytes", "twelve bytes\0"]),
    pl.Series(["Z", "a long shared prefix, then 1", "a long shared prefix, then é"]),
    pl.Series([b"", b"\0", b"\xff" * 20]),
    pl.Series(["pear", "fig", "apple"], dtype=pl.Categorical).reverse(),
    pl.Series(["c", "b", "a"], dtype=pl.Categorical(pl.Categories("few", "", pl.UInt8))).reverse(),
    pl.Series(["low", "mid", "high"], dtype=pl.Enum(["none", "low", "mid", "unused", "high"])),
    pl.Series(["299", "7", "0"], dtype=pl.Enum([str(n) for n in range(299, -1, -1)])),
    *(pl.Series([-inf, 0.1, inf], dtype=dtype) for dtype in (pl.Float16, pl.Float32, pl.Float64)),
    pl.Series([Decimal("-1.25"), Decimal("0.50"), Decimal("1e30")]),
    pl.Series([date(1, 1, 1), date(1970, 1, 1), date(2030, 5, 6)]),
    pl.Series([datetime(year, 1, 1, tzinfo=UTC) for year in (1960, 2000, 2001)]).cast(
        pl.Datetime("ns", "Asia/Tokyo")
    ),
    pl.Series([time(0), time(1), time(23, 59)]),
    pl.Series([timedelta(-1), timedelta(0), timedelta(3)], dtype=pl.Duration("ms")),
    pl.Series([{"a": None, "b": "z"}, {"a": 1, "b": "x"}, {"a": 1, "b": "y"}]),
    pl.Series(
        [{"a": "y"}, {"a": "x"}, {"a": "w"}], dtype=pl.Struct({"a": pl.Categorical})
    ).reverse(),
    pl.Series([[], [1], [1, 0]]),
    pl.Series([[0, 5], [1, 0], [1, 1]], dtype=pl.Array(pl.Int8, 2)),
    pl.Series([{"a": 1}, {"a": 2}, {"b": 0}], dtype=pl.Map(pl.String, pl.Int64)),
    pl.Series([[], ["b"], ["a"]], dtype=pl.List(LEVELS)),
    pl.Series([[], ["a"], ["b"]], dtype=pl.List(pl.Categorical)),
    pl.Series([["b", "b"], ["b", "a"], ["a", "b"]], dtype=pl.Array(LEVELS, 2)),
    pl.Series([{"a": None}, {"a": "b"}, {"a": "a"}], dtype=pl.Struct({"a": LEVELS})),
    pl.Series([{"b": 1}, {"b": 2}, {"a": 0}], dtype=pl.Map(LEVELS, pl.Int8)),
    pl.Series([[None], [""], ["", "a text of more than twelve bytes"]]),
    pl.Series([{"a": b"", "b": True}, {"a": b"\0", "b": False}, {"a": b"\0", "b": True}]),
    pl.Series([{"a": None, "b": x} for x in (-inf, -0.5, 2.0)]),
    pl.Series([[-(2**127)], [-1], [2**127 - 1]], dtype=pl.List(pl.Int128)),
    pl.Series([{"a": date(2000, 1, day), "b": Decimal("1.5")} for day in (1, 2, 3)]),
    pl.Series([datetime(year, 1, 1) for year in (1960, 2000, 2001)]),
    extension(pl.Series([{"a": 1}, {"a": 2}, {"a": 3}])),
    extension(pl.Series([[1], [1, 2], [3]])),
    extension(pl.Series([date(2000, 1, day) for day in (1, 2, 3)])),
    extension(pl.Series([-4, 1, 2])),
    extension(pl.Series(["a", "b", "c"])),
    extension(pl.Series([0.5, 1.5, 2.5])),
]


def column(vocabulary, rows):
    """`rows` of positions as lists of items, with a chunk for each row."""
    if isinstance(vocabulary.dtype, pl.BaseExtension):
        stored = column(vocabulary.ext.storage(), rows)
        return stored.list.eval(pl.element().ext.to(vocabulary.dtype))
    lists = [vocabulary.gather(pl.Series(row or [], dtype=pl.UInt32)).implode() for row in rows]
    lists = [it.clear(1) if row is None else it for row, it in zip(rows, lists, strict=True)]
    return pl.concat(lists, rechunk=False).alias("items")


def assert_gives(found, vocabulary, answer):
    assert found["itemset"].dtype == pl.List(vocabulary.dtype)
    values = vocabulary.to_list()
    assert found.rows() == [([values[at] for at in items], *rest) for items, *rest in answer]


@pytest.mark.parametrize("vocabulary", VOCABULARIES, ids=lambda series: str(series.dtype)[:30])
def test_item_types(vocabulary):
    items = column(vocabulary, ROWS)
    assert_gives(mine_closed(items), vocabulary, itemsets(ROWS))
    assert_gives(mine_closed(items.rechunk()[1:6]), vocabulary, itemsets(ROWS[1:6]))
    assert_gives(mine_closed(items.rechunk()[2:]), vocabulary, itemsets(ROWS[2:]))
    assert_gives(mine_closed(items[:1]), vocabulary, itemsets(ROWS[:1]))
    assert_gives(mine_closed(items[4:6]), vocabulary, itemsets(ROWS[4:6]))
    assert_gives(mine_closed(items.clear()), vocabulary, [])
    assert_gives(mine_closed(items, multiset=True), vocabulary, itemsets(ROWS, multiset=True))
    chosen = mine_closed(items, containing=vocabulary[2:], ignore=vocabulary[:1])
    assert_gives(chosen, vocabulary, itemsets(ROWS, containing=[2], ignore=[0]))
    assert_gives(scan_closed(items, minlen=3).collect(), vocabulary, itemsets(ROWS, minlen=3))
    counted = count_support(items, column(vocabulary, [[2], [1, 0]]))
    assert counted[:, 1].to_list() == [4, 2]


@pytest.mark.parametrize("vocabulary", VOCABULARIES, ids=lambda series: str(series.dtype)[:30])
def test_item_types_in_expressions(vocabulary):
    frame = column(vocabulary, ROWS).to_frame()
    assert_gives(frame.select(closed_itemsets("items")).unnest("items"), vocabulary, itemsets(ROWS))
    closed = closed_itemsets("items", containing=vocabulary[2:], ignore=vocabulary[:1])
    chosen = frame.group_by(key=pl.lit(1)).agg(closed)["items"].item().struct.unnest()
    assert_gives(chosen, vocabulary, itemsets(ROWS, containing=[2], ignore=[0]))
    matches = frame.select(matching_itemsets("items", column(vocabulary, [[2], [1, 0]])))
    assert matches["items"].to_list() == [[0, 1], [0], [], [0], [], [0], [1]]


@pytest.mark.parametrize("vocabulary", VOCABULARIES[27:], ids=lambda series: str(series.dtype)[:30])
def test_row_ids_of_any_type(vocabulary):
    ids = pl.concat([vocabulary[:1], vocabulary[1:]], rechunk=False)
    frame = pl.DataFrame({"items": [[1], [1, 2], [1]], "id": ids})
    found = mine_closed(frame, "items", row_ids="id")["rows"]
    assert found.dtype == pl.List(vocabulary.dtype)
    assert found.to_list() == [vocabulary.to_list(), vocabulary[1:2].to_list()]


def test_booleans():
    found = mine_closed([[True, False], [True, None]], containing=True)
    assert found.rows() == [([True], 2, 1), ([False, True], 1, 2)]


@pytest.mark.parametrize("dtype", [pl.Float16, pl.Float32, pl.Float64, "extension"])
@pytest.mark.parametrize("zeros", [[-0.0, 0.0], [0.0, -0.0]])
def test_nan_is_no_item_and_both_zeros_are_one(dtype, zeros):
    values = pl.Series([*zeros, nan])
    values = extension(values) if dtype == "extension" else values.cast(dtype)
    assert mine_closed(column(values, [[0, 2], [2, 1], [2]])).rows() == [([0.0], 2, 1)]


@pytest.mark.parametrize(
    ("items", "value", "matches"),
    [
        (pl.Series([255], dtype=pl.UInt8), 255, True),
        (pl.Series([255], dtype=pl.UInt8), -1, False),
        (pl.Series([0], dtype=pl.UInt8), 256, False),
        (pl.Series([0.1], dtype=pl.Float32), 0.1, True),
        (pl.Series([2.0]), 2, True),
        (pl.Series([Decimal("1.50")]), Decimal("1.5"), True),
        (pl.Series([Decimal("1.50")]), Decimal("1.501"), False),
        (pl.Series(["ab"], dtype=pl.Enum(["ab"])), "ab", True),
        (pl.Series(["ab"], dtype=pl.Enum(["ab"])), "a", False),
        (pl.Series([b"ab"]), b"ab", True),
        (pl.Series([datetime(2020, 1, 1)], dtype=pl.Datetime("ms")), datetime(2020, 1, 1), True),
        (pl.Series([{"a": 2}], dtype=pl.Struct({"a": pl.Int8})), {"a": 2}, True),
        (pl.Series([{"a": 0.1}], dtype=pl.Struct({"a": pl.Float32})), {"a": 0.1}, True),
        (pl.Series([{"a": 2}]), {"a": 2.5}, False),
        (pl.Series([{"a": 2}]), {"a": 2.0}, True),
        (pl.Series([{"a": 1, "b": 2}]), {"b": 2, "a": 1}, True),
        (pl.Series([{"a": 1, "b": 2}]), {"b": 1, "a": 2}, False),
        (pl.Series([{"a": None}], dtype=pl.Struct({"a": LEVELS})), {"a": "z"}, False),
        (pl.Series([Decimal("-1.10")]), -1.1, True),
        (pl.Series([Decimal("1.10")]), 1.101, False),
        (pl.Series([Decimal("2.00")]), 2, True),
        (pl.Series([-1.5]), Decimal("-1.5"), True),
        (pl.Series([timedelta(0)], dtype=pl.Duration("ms")), timedelta(microseconds=1), False),
    ],
)
def test_a_bare_value_is_one_item_and_is_never_rounded_to_another(items, value, matches):
    assert mine_closed(items.implode(), containing=value).height == matches
    assert mine_closed(items.implode(), ignore=value).height == (not matches)
    frame = items.implode().to_frame("items")
    assert frame.select(closed_itemsets("items", containing=value)).height == matches


@pytest.mark.parametrize("dtype", [pl.Int16, pl.String, pl.Categorical, pl.Float64])
def test_array_columns(dtype):
    rows = [[9, 9], [1, 2], None, [2, None], [3, 2]]
    lists = pl.Series(rows).cast(pl.List(pl.String)).cast(pl.List(dtype))
    arrays = pl.concat([lists.list.to_array(2)[1:]] * 2, rechunk=False)
    found = mine_closed(arrays, row_ids=True)
    assert found.rows() == itemsets(lists[1:].to_list() * 2, ids=range(8))


@pytest.mark.parametrize(
    "data",
    [[], [[]], [None], [[None]], pl.Series([[], []], dtype=pl.Array(pl.Int64, 0))],
    ids=repr,
)
def test_data_without_items(data):
    assert mine_closed(data, row_ids=True).shape == (0, 4)


def test_values_behind_a_null_row_are_no_items():
    lists = pa.ListArray.from_arrays(
        [0, 1, 3, 4], [1, 1, 2, 1], mask=pa.array([False, True, False])
    )
    assert mine_closed(pa.table({"items": lists})).rows() == [([1], 2, 1)]


BASKETS = [["tea", "jam"], ["jam"], None, ["egg", "jam", "tea"]]


def with_two_dictionaries():
    dtype = pa.list_(pa.dictionary(pa.int8(), pa.string()))
    return pa.table(
        {"x": pa.chunked_array([pa.array(BASKETS[:2], dtype), pa.array(BASKETS[2:], dtype)])}
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: BASKETS,
        lambda: tuple(row and set(row) for row in BASKETS),
        lambda: pl.Series(BASKETS),
        lambda: pl.LazyFrame({"x": BASKETS, "other": range(4)}),
        lambda: pd.DataFrame({"x": BASKETS}, index=[4, 2, 7, 1]),
        lambda: pd.Series(BASKETS),
        lambda: pa.table({"x": [["unread"], *BASKETS]}).slice(1),
        lambda: pa.table({"x": pa.array(BASKETS, pa.large_list(pa.large_string()))}),
        lambda: pa.table({"x": BASKETS}).to_reader(max_chunksize=1),
        lambda: pa.chunked_array([BASKETS[:1], BASKETS[1:]]),
        with_two_dictionaries,
        lambda: duckdb.connect().sql("select unnest($rows) as x", params={"rows": BASKETS}),
    ],
)
def test_kinds_of_data(make):
    assert mine_closed(make(), row_ids=True).rows() == itemsets(BASKETS, ids=range(4))
    assert sorted(scan_closed(make()).collect().rows()) == sorted(itemsets(BASKETS))


@pytest.mark.parametrize("dtype", [pl.Int64, pl.String, pl.Float64])
def test_items_that_spread_only_at_the_end(dtype):
    at = pl.int_range(200_000)
    last = pl.when(at < 199_990).then(at % 1000 + 10).otherwise(at * 2**33)
    frame = pl.select(items=pl.concat_list(last.cast(dtype), (at % 2).cast(dtype)))
    found = mine_closed(frame, minlen=2)
    counted = frame.select(itemset=pl.col("items").list.sort()).group_by("itemset").len()
    assert sorted(found.select("itemset", "support").rows()) == sorted(counted.rows())
