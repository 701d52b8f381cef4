import pickle

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import calls, labelled, random_baskets
from polars.testing import assert_series_equal
from polars_itemsets import matching_itemsets, mine_closed

ENGINES = ["in-memory", "streaming"]


@settings(max_examples=200)
@given(calls(), st.integers(0, 4), st.booleans(), st.sampled_from(ENGINES))
def test_matches_agree_with_the_definition(call, longest, multiset, engine):
    data, itemsets = call[0].slice(2), call[0]["items"].head(15).list.tail(longest)
    expected = [
        [
            at
            for at, itemset in enumerate(itemsets.to_list())
            if itemset is not None and labelled(itemset, multiset) <= labelled(row, multiset)
        ]
        for row in data["items"].to_list()
    ]
    matches = pl.col("items").itemsets.matches(itemsets, multiset=multiset)
    found = data.lazy().select(matches).collect(engine=engine).to_series()
    assert_series_equal(found, pl.Series("items", expected, pl.List(pl.UInt32)))


@pytest.mark.parametrize("engine", ENGINES)
def test_matches_are_the_transpose_of_row_ids(engine):
    part = random_baskets(1, 2000, 40, 0.15)
    data = pl.concat([part] * 20, rechunk=False)
    mined = mine_closed(data, min_support=100, row_ids=True)
    query = data.lazy().select(matching_itemsets("items", mined)).with_row_index("rows")
    found = query.collect(engine=engine).explode("items").drop_nulls()
    assert found.group_by("items").agg("rows").sort("items")["rows"].equals(mined["rows"])


def test_it_works_in_groups_windows_filters_and_another_process():
    data = pl.DataFrame({"shop": [1, 2, 1], "items": [["a", "b"], ["b"], ["c"]]})
    matches = matching_itemsets("items", [["b"], ["b", "a"]])
    grouped = data.group_by("shop", maintain_order=True).agg(matches)
    assert grouped["items"].to_list() == [[[0, 1], []], [[0]]]
    assert data.select(matches.over("shop"))["items"].to_list() == [[0, 1], [0], []]
    assert data.filter(matches.list.contains(1)).height == 1
    assert data.select(pickle.loads(pickle.dumps(matches))).equals(data.select(matches))


def test_one_expression_serves_any_kind_of_text():
    matches = matching_itemsets(
        "items", pl.Series([["b", "a"], ["z"]], dtype=pl.List(pl.Categorical))
    )
    for dtype in pl.String, pl.Enum(["c", "b", "a"]), pl.Categorical:
        data = pl.DataFrame({"items": [["a", "b"], ["b", "c"]]}, {"items": pl.Array(dtype, 2)})
        assert data.select(matches)["items"].to_list() == [[0], []]


def test_many_expressions_keep_their_own_itemsets():
    data = pl.DataFrame({"items": [[item] for item in range(20)]})
    query = [matching_itemsets("items", [[item]]).list.len().alias(str(item)) for item in range(20)]
    for _ in range(2):
        assert data.select(query).rows() == [tuple(i == j for i in range(20)) for j in range(20)]


def test_matches_count_towards_the_memory_limit():
    matches = matching_itemsets("items", [[1]] * 1000, memory_limit=10**6)
    data = pl.DataFrame({"items": [[1]] * 1000})
    with pytest.raises(pl.exceptions.ComputeError, match="Match fewer itemsets"):
        data.select(matches)
    assert data.head(100).select(matches.list.len().sum()).item() == 100_000


@pytest.mark.parametrize("engine", ENGINES)
def test_earlier_matches_do_not_count_against_a_later_run(engine):
    matches = matching_itemsets("items", [[1]] * 1000, memory_limit=10**6)
    query = pl.LazyFrame({"items": [[1]] * 100}).select(matches)
    query.collect_schema()
    kept = [query.collect(engine=engine) for _ in range(10)]
    assert {result["items"].list.len().sum() for result in kept} == {100_000}


def test_morsels_that_do_not_fit_together_take_turns():
    # The matches take 40 MB, and those of a morsel 4 MB.
    matches = matching_itemsets("items", [[1]] * 1000, memory_limit=6 * 10**6)
    data = pl.LazyFrame({"items": [[1]] * 10_000})
    with pl.Config(streaming_chunk_size=1000):
        assert data.select(matches.list.len().sum()).collect(engine="streaming").item() == 10**7
        with pytest.raises(pl.exceptions.ComputeError, match="would pass `memory_limit`"):
            data.select(matches).collect(engine="streaming")


def test_equal_expressions_run_once():
    def calls_planned(first, second):
        one, other = (matching_itemsets("items", [[item]]) for item in (first, second))
        query = pl.LazyFrame({"items": [[1]]}).select(a=one.list.len(), b=other.list.first())
        return query.explain().count(":matches(")

    assert (calls_planned(1, 1), calls_planned(1, 2)) == (1, 2)


def test_bad_calls_say_what_to_change():
    with pytest.raises(TypeError, match="`itemsets` must be"):
        matching_itemsets("items", pl.col("other"))
    with pytest.raises(TypeError, match="`multiset` must be"):
        matching_itemsets("items", [[1]], multiset="yes")
    data = pl.DataFrame({"items": [["a"]], "shop": 1})
    with pytest.raises(pl.exceptions.ComputeError, match="`itemsets` holds values of type i64"):
        data.select(matching_itemsets("items", [[1]]))
    with pytest.raises(pl.exceptions.ComputeError, match="must be a List or Array column"):
        data.select(matching_itemsets("shop", [[1]]))
