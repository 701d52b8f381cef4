import random
from itertools import combinations

import oracle
import polars as pl
import pytest
from grouping import groups_of
from hypothesis import given, settings
from oracle import all_but_one, calls, random_baskets
from polars.testing import assert_frame_equal
from polars_itemsets import (
    ResultTooLargeError,
    count_support,
    mine_closed,
    mine_generators,
    mine_rules,
)
from polars_itemsets._engine.mining import ItemsetReader
from polars_itemsets._engine.options import Options

SELECTING = ("minlen", "maxlen", "min_support", "max_support", "containing")


def generators(rows, weights, ids, top_k=None, ignore=(), **selecting):
    """The frequent itemsets that no subset matches in support, each with its closure."""
    sets = [set(row or ()) - {None, *ignore} for row in rows]

    def holders(itemset):
        return [row for row in sets if row.issuperset(itemset)]

    frequent = oracle.itemsets(
        rows, "frequent", weights=weights, ids=ids, ignore=ignore, **selecting
    )
    return [
        (itemset, support, length, sorted(set.intersection(*holders(itemset))), *held_by)
        for itemset, support, length, *held_by in frequent
        if all(holders(subset) != holders(itemset) for subset in combinations(itemset, length - 1))
    ][:top_k]


@settings(max_examples=400)
@given(calls(without=["multiset"]))
def test_any_options_agree_with_the_definition(call):
    frame, options = call
    options = {"min_support": 1} | options
    row_ids = options.get("row_ids")
    own = {name: options[name] for name in (*SELECTING, "top_k", "ignore") if name in options}
    expected = [
        key + found
        for key, group in groups_of(frame, options)
        for found in generators(
            group["items"].to_list(),
            group["weight"].to_list(),
            group["position" if row_ids is True else row_ids].to_list() if row_ids else None,
            **own,
        )
    ]
    found = mine_generators(frame, **options)
    assert found.rows() == expected
    assert found.schema["closure"] == frame.schema["items"]
    unsorted = mine_generators(frame, sort=False, **options)
    assert sorted(map(repr, unsorted.rows())) == sorted(map(repr, found.rows()))


def test_an_item_of_all_filled_rows_is_a_generator_if_a_row_lacks_it():
    assert mine_generators([["a", "b"], ["a"]], min_support=2).is_empty()
    for other in [], ["rare"]:
        found = mine_generators([["a", "b"], ["a"], other], min_support=2)
        assert found.rows() == [(["a"], 2, 1, ["a"])]


def skewed(seed, rows, items):
    """Frequent and rare items, of which the rare ones imply others."""
    at = pl.int_range(rows)
    draws = [(items ** ((at.hash(seed + nth) % 1000) / 1000)).cast(pl.Int32) for nth in range(5)]
    return pl.select(items=pl.concat_list(*draws, draws[0] // 7, draws[1] // 50 + items))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    ("data", "min_support"),
    [
        (random_baskets(1, 300, 22, 0.6), 12),
        (random_baskets(2, 20, 200, 0.3), 3),
        (skewed(3, 6000, 3000), 1),
    ],
    ids=["dense", "wide", "sparse"],
)
def test_large_results_obey_the_laws(data, min_support, threads):
    found = mine_generators(data, min_support=min_support, threads=threads)
    closed = mine_closed(data, min_support=min_support, max_support=data.height - 1)
    classes = found.select(itemset="closure", support="support").unique()
    assert_frame_equal(classes, closed.drop("length"), check_row_order=False)
    assert count_support(data, found)["count"].equals(found["support"])
    assert (found["itemset"].list.set_difference(found["closure"]).list.len() == 0).all()
    assert found["itemset"].is_unique().all()
    subsets = (
        found.with_columns(item="itemset")
        .explode("item")
        .select(pl.col("itemset").list.set_difference(pl.concat_list("item")), "support")
    )
    assert count_support(data, subsets).select((pl.col("count") > pl.col("support")).all()).item()
    for k in 1, 50, 3000:
        assert_frame_equal(mine_generators(data, top_k=k, threads=threads), found.head(k))


def test_top_k_widens_its_search_when_most_candidates_fail():
    rows = random_baskets(4, 200, 14, 0.7)["items"].to_list()
    # Each implied item comes with one of two others, so most of its supersets are no generators.
    data = [row + [20 + item // 2 for item in row] for row in rows]
    whole = mine_generators(data, min_support=20, minlen=5)
    for k in 10, 2000:
        assert_frame_equal(mine_generators(data, top_k=k, minlen=5), whole.head(k))


def test_options_prune_a_search_that_would_never_end():
    data = pl.concat([all_but_one(60), pl.DataFrame({"items": [[1, 2, 99], [2, 3, 99]]})])
    assert mine_generators(data, top_k=3)["itemset"].to_list() == [[2], [1], [3]]
    assert mine_generators(data, min_support=1, maxlen=1).height == 61
    found = mine_generators(data, top_k=9, containing=99, memory_limit=10**6)
    assert found["closure"].to_list() == [[2, 99], [1, 2, 99], [2, 3, 99]]


def test_a_stream_has_the_same_generators_and_counts_only_them():
    data = random_baskets(5, 60, 25, 0.5)
    whole = mine_generators(data, min_support=3, row_ids=True)
    with ItemsetReader("generators", data, None, Options(min_support=3, row_ids=True)) as stream:
        assert stream.schema == whole.schema
        assert_frame_equal(pl.concat(stream.frames()), whole, check_row_order=False)
        assert stream.itemsets == whole.height


def test_long_closures_count_towards_the_memory_limit():
    with pytest.raises(ResultTooLargeError):
        mine_generators([list(range(2000)), []], min_support=1, memory_limit=10**7)


def test_bad_calls_say_what_to_change():
    with pytest.raises(TypeError, match="needs `min_support` or `top_k`"):
        mine_generators([[1]])
    with pytest.raises(TypeError, match="does not take `multiset`"):
        mine_generators([[1]], min_support=1, multiset=True)
    with pytest.raises(ValueError, match="'closure' has the name of a column"):
        mine_generators(pl.DataFrame({"items": [[1]], "closure": 1}), top_k=1, group_by="closure")


def test_a_category_that_only_rare_rows_lack_comes_first_and_has_its_rules():
    rng = random.Random(0)
    products = [f"product {number}" for number in range(20)]
    rows = [["food", *rng.sample(products, rng.randint(0, 4))] for _ in range(5000)]
    rows += [["stamp"]] * 100
    assert mine_generators(rows, min_support=2).row(0) == (["food"], 5000, 1, ["food"])
    rules = mine_rules(rows, min_support=2, min_confidence=0.05)
    assert rules["antecedent"].to_list().count(["food"]) == 20
