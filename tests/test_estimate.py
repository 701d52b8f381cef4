"""`estimate_closed`, and the refusals that rest on the same sample."""

import polars as pl
import pytest
from hypothesis import given
from oracle import all_but_one, calls, expected, random_baskets
from polars_itemsets import (
    ResultTooLargeError,
    _native,
    count_closed,
    estimate_closed,
    mine_closed,
    mine_frequent,
)
from polars_itemsets._engine.request import Request


@given(calls(without=["top_k", "row_ids", "group_by"]))
def test_a_short_search_is_counted_exactly(call):
    frame, options = call
    estimate = estimate_closed(frame, **options)
    assert (estimate.itemsets, estimate.exact) == (len(expected(frame, **options)), True)


@pytest.mark.parametrize("dtype", [pl.UInt8, pl.Int64, pl.Float64, pl.Int128])
def test_bytes_are_those_of_the_result(dtype):
    frame = random_baskets(6, 50, 20, 0.5).cast(pl.List(dtype))
    size = mine_closed(frame).estimated_size()
    assert estimate_closed(frame).bytes == pytest.approx(size, rel=0.02)


@pytest.mark.parametrize("items", [36, 70])
def test_an_astronomical_count(items):
    estimate = estimate_closed(all_but_one(items))
    assert not estimate.exact
    assert 1 / 3 < estimate.itemsets / 2**items < 3


def test_the_estimate_and_the_plan_do_not_depend_on_the_processor():
    frame, levels, estimates = random_baskets(7, 150, 70, 0.6), _native.instruction_sets(), set()
    try:
        for level in levels[0], levels[-1]:
            _native.use_instruction_set(level)
            estimates.add(estimate_closed(frame))
    finally:
        _native.use_instruction_set(levels[0])
    [estimate] = estimates
    assert not estimate.exact


def test_an_estimate_takes_one_thread_so_that_it_repeats(monkeypatch):
    threads, job = [], Request.job

    def watched(request, kind, run):
        threads.append(run.threads)
        return job(request, kind, run)

    monkeypatch.setattr(Request, "job", watched)
    estimate_closed([[1]], threads=3)
    count_closed([[1]], threads=3)
    assert threads == [1, 3]


def test_the_plan_follows_the_shape():
    assert estimate_closed(random_baskets(8, 5000, 14, 0.5)).algorithm == "prefix_tree"
    assert estimate_closed(random_baskets(8, 14, 5000, 0.5)).algorithm == "tripleeye"


@pytest.mark.parametrize("sort", [True, False])
def test_a_hopeless_search_is_not_begun(sort):
    with pytest.raises(ResultTooLargeError, match=r"not begun.*top_k.*min_support.*scan_closed"):
        mine_closed(all_but_one(60), sort=sort)
    with pytest.raises(ResultTooLargeError, match="not begun"):
        mine_frequent([range(60)], min_support=1, sort=sort, memory_limit=10**8)


@pytest.mark.parametrize("options", [{}, {"sort": False}, {"row_ids": True}, {"threads": 3}])
def test_the_limit_is_about_the_size_of_the_result(options):
    frame = random_baskets(9, 70, 36, 0.55)
    size = mine_closed(frame, **options).estimated_size()
    assert mine_closed(frame, memory_limit=int(1.3 * size), **options).height == count_closed(frame)
    with pytest.raises(MemoryError, match=r"stopped after [\d,]+ itemsets, about \d+% of the way"):
        mine_closed(frame, memory_limit=int(0.9 * size), **options)


def test_top_k_is_charged_only_for_what_it_keeps():
    assert mine_closed(all_but_one(40), top_k=1000, memory_limit=10**6).height == 1000
