"""`scan_closed`, and what Polars pushes down into it."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import ALGORITHMS, all_but_one, calls, expected, random_baskets
from polars.testing import assert_frame_equal
from polars_itemsets import mine_closed, scan_closed

ENGINES = ["in-memory", "streaming"]
# Enough itemsets for several batches.
BASKETS = random_baskets(5, 60, 30, 0.55).with_columns(key=pl.int_range(60) // 50)


@given(calls(without=["top_k"]), st.sampled_from(ALGORITHMS), st.sampled_from(ENGINES))
def test_agrees_with_the_oracle(call, algorithm, engine):
    frame, options = call
    scan = scan_closed(frame, algorithm="auto" if "weight" in options else algorithm, **options)
    found = scan.collect(engine=engine)
    assert sorted(found.rows(), key=repr) == sorted(expected(frame, **options), key=repr)
    assert found.schema == scan.collect_schema() == mine_closed(frame, **options).schema


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "query",
    [
        lambda found: found.select("length", "key"),
        lambda found: found.select(pl.len()),
        lambda found: found.filter(pl.col("support") > 5).select("itemset"),
        lambda found: found.filter(pl.col("itemset").list.contains(3), key=1).select(pl.len()),
        lambda found: found.filter(pl.col("support") == pl.col("support").max()),
        lambda found: found.filter(length=99),
        lambda found: found.filter(length=9).head(300).select("length"),
        lambda found: found.head(7000).select(pl.len()),
        lambda found: found.slice(7000, 50).select(pl.len()),
        lambda found: found.head(0),
        lambda found: found.top_k(5, by="support").select("support"),
        lambda found: found.join(found, on=["key", "itemset"]).select(pl.len()),
    ],
)
def test_queries_give_what_they_give_on_the_whole_result(query, engine):
    options = {"group_by": "key", "row_ids": True, "threads": 3}
    found = query(scan_closed(BASKETS, **options)).collect(engine=engine)
    assert_frame_equal(found, query(mine_closed(BASKETS, **options)), check_row_order=False)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_filter_after_head_sees_only_the_head(engine):
    scan = scan_closed(BASKETS, threads=1)
    found = scan.head(500).filter(pl.col("length") % 2 == 0).collect(engine=engine)
    assert 0 < found.height < 500
    assert found.equals(scan.collect().head(500).filter(pl.col("length") % 2 == 0))


@pytest.mark.parametrize("engine", ENGINES)
def test_head_stops_a_search_that_would_never_end(engine):
    scan = scan_closed(all_but_one(80))
    assert scan.head(10).collect(engine=engine).height == 10


def test_head_after_a_filter_stops_it_too():
    assert scan_closed(all_but_one(80)).filter(length=12).head(10).collect().height == 10


def test_sink_parquet(tmp_path):
    scan_closed(BASKETS).sink_parquet(tmp_path / "found.parquet")
    found = pl.read_parquet(tmp_path / "found.parquet")
    assert_frame_equal(found, mine_closed(BASKETS), check_row_order=False)


def test_options_are_read_once_when_the_scan_is_made():
    ignored = ["c"]
    scan = scan_closed([["a", "b", "c"], ["a"]], containing=iter("b"), ignore=ignored)
    ignored.clear()
    assert scan.collect().rows() == scan.collect().rows() == [(["a", "b"], 1, 2)]
