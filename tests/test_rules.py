import math
from fractions import Fraction
from functools import cache
from itertools import combinations

import pandas as pd
import polars as pl
import pytest
from grouping import groups_of
from hypothesis import given, settings
from hypothesis import strategies as st
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder
from oracle import all_but_one, calls, random_baskets
from polars.testing import assert_frame_equal
from polars_itemsets import ResultTooLargeError, count_support, mine_rules

SIDES = ["antecedent", "consequent"]
MEASURES = ["confidence", "lift", "leverage", "conviction"]
NOT_TAKEN = ["minlen", "maxlen", "max_support", "multiset", "top_k", "row_ids"]


def subsets(items):
    return [frozenset(s) for size in range(len(items)) for s in combinations(items, size + 1)]


def rules(
    group,
    *,
    min_support,
    min_confidence=0.5,
    min_lift=0,
    consequent=None,
    max_antecedent=99,
    redundant=False,
    ignore=(),
):
    rows = [(set(row or ()) - {None, *ignore}, n) for row, n in group["items", "weight"].rows()]
    support = cache(lambda itemset: sum(n for row, n in rows if itemset <= row))
    total, passing = support(frozenset()), {}
    for whole in {whole for row, _ in rows for whole in subsets(row)}:
        if support(whole) / (total if isinstance(min_support, float) else 1) < min_support:
            continue
        for left in subsets(whole)[:-1]:
            confidence = Fraction(support(whole), support(left))
            share = Fraction(support(whole - left), total)
            leverage = Fraction(support(whole), total) - share * support(left) / total
            conviction = math.inf if confidence == 1 else (1 - share) / (1 - confidence)
            if (
                float(confidence) >= min_confidence
                and float(confidence / share) >= min_lift
                and len(left) <= max_antecedent
                and (consequent is None or whole - left == set(consequent))
            ):
                measures = (confidence, confidence / share, leverage, conviction)
                passing.setdefault((support(whole), confidence), {})[left, whole - left] = measures
    found = [
        (sorted(left), sorted(right), count, *map(float, measures))
        for (count, _), alike in passing.items()
        for (left, right), measures in alike.items()
        if redundant or sum(a <= left and b >= right for a, b in alike) == 1
    ]
    return sorted(found, key=lambda rule: (-rule[3], -rule[2], rule[:2]))


RULE_OPTIONS = st.fixed_dictionaries(
    {"redundant": st.booleans()},
    optional={
        "min_confidence": st.sampled_from([0, 0.3, 2 / 3, 1]),
        "min_lift": st.sampled_from([0.9, 1.27]),
        "max_antecedent": st.integers(1, 3),
    },
)


@settings(max_examples=300)
@given(calls(without=NOT_TAKEN), RULE_OPTIONS)
def test_any_options_agree_with_the_definition(call, own):
    frame, options = call
    frame = frame.with_columns(pl.col("items").list.head(6))
    options = {"min_support": 1} | options | own
    if "containing" in options:
        options["consequent"] = options.pop("containing")
    own = {name: value for name, value in options.items() if name not in ("weight", "group_by")}
    expected = [key + r for key, group in groups_of(frame, options) for r in rules(group, **own)]
    found = mine_rules(frame, **options)
    assert [rule[:-3] for rule in found.rows()] == [rule[:-3] for rule in expected]
    measures = [measure for rule in found.rows() for measure in rule[-3:]]
    assert measures == pytest.approx([measure for rule in expected for measure in rule[-3:]])
    item_type = frame.schema["items"]
    assert found.dtypes[-7:] == [item_type, item_type, pl.Int64, *[pl.Float64] * 4]


def test_redundant_rules_are_those_of_mlxtend():
    rows = random_baskets(1, 257, 13, 0.62)["items"].to_list()
    rows = [row + [13] * (0 in row) for row in rows]
    frequent = fpgrowth(pd.DataFrame(TransactionEncoder().fit_transform(rows)), 19.5 / 257)
    theirs = association_rules(
        frequent, min_threshold=0.4001, return_metrics=["support", *MEASURES]
    )
    theirs = pl.DataFrame(
        {side: [sorted(map(int, items)) for items in theirs[side + "s"]] for side in SIDES}
        | {"support": (theirs["support"] * 257).round().astype("int64")}
        | {measure: theirs[measure] for measure in MEASURES}
    )
    assert theirs.height > 10_000
    options = {"min_support": 20, "min_confidence": 0.4001, "redundant": True}
    for threads in 1, 3:
        ours = mine_rules(rows, threads=threads, **options)
        assert_frame_equal(ours.sort(SIDES), theirs.sort(SIDES))


@pytest.mark.parametrize("redundant", [False, True])
@pytest.mark.parametrize(
    ("data", "min_support", "min_confidence"),
    [(random_baskets(2, 150, 17, 0.55), 4, 0.5), (random_baskets(3, 600, 200, 0.06), 2, 0.2)],
    ids=["dense", "sparse"],
)
def test_options_and_threads_only_select_among_many_rules(
    data, min_support, min_confidence, redundant
):
    options = {"min_support": min_support, "min_confidence": min_confidence, "redundant": redundant}
    every = mine_rules(data, threads=1, **options)
    assert_frame_equal(mine_rules(data, threads=3, **options), every)
    order = {"by": ["confidence", "support", *SIDES], "descending": [True, True, False, False]}
    assert_frame_equal(every.sort(**order), every)
    whole = every.select(pl.concat_list(SIDES)).to_series()
    assert count_support(data, whole)["count"].equals(every["support"])
    share = count_support(data, every["consequent"])["count"] / data.height
    assert (every["confidence"] / share - every["lift"]).abs().max() < 1e-9
    for most in 1, 2:
        short = every.filter(pl.col("antecedent").list.len() <= most)
        assert 0 < short.height < every.height
        assert_frame_equal(mine_rules(data, max_antecedent=most, **options), short)
    if redundant:
        towards = every.filter(pl.col("consequent") == [3])
        assert towards.height > 0
        assert_frame_equal(mine_rules(data, consequent=3, **options), towards)


@pytest.mark.parametrize("redundant", [False, True])
def test_max_antecedent_and_confidence_prune_a_search_that_would_never_end(redundant):
    found = mine_rules(
        all_but_one(40), min_support=1, min_confidence=0.94, max_antecedent=1, redundant=redundant
    )
    # Of an item's 39 rows, 38 hold any other, 37 any two others, and 36 are too few.
    assert found["support"].value_counts().sort("support").rows() == [(37, 40 * 741), (38, 40 * 39)]
    assert found.select(SIDES).is_unique().all()
    assert found.row(0)[:5] == ([0], [1], 38, 38 / 39, 38 * 40 / 39**2)


def test_a_consequent_prunes_a_search_that_would_never_end():
    data = pl.concat([all_but_one(60), pl.DataFrame({"items": [[1, 2, 99]] * 2})])
    found = mine_rules(data, min_support=2, min_confidence=0, consequent=99, memory_limit=10**6)
    assert found["antecedent", "confidence"].rows() == [
        ([1, 2], 2 / 60),
        ([1], 2 / 61),
        ([2], 2 / 61),
    ]


def test_an_item_that_every_row_holds_is_an_antecedent_alone():
    found = mine_rules([["a", "b", "c"], ["a", "b", "c"], ["a"]], min_support=1)
    assert found.select(SIDES).rows() == [
        (["b"], ["a", "c"]),
        (["c"], ["a", "b"]),
        (["a"], ["b", "c"]),
    ]


def test_a_consequent_that_the_data_lacks_gives_no_rules():
    found = mine_rules([["a", "b"]], min_support=1, consequent=["b", "z"])
    assert found.is_empty()
    assert found.columns == [*SIDES, "support", *MEASURES]


def test_too_many_rules_say_how_to_get_fewer():
    with pytest.raises(ResultTooLargeError, match="min_confidence"):
        mine_rules(all_but_one(13), min_support=1, min_confidence=0, memory_limit=10**7)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"min_confidence": 80}, ValueError, "write 0.8 for 80%"),
        ({"min_confidence": math.nan}, ValueError, "from 0 to 1"),
        ({"min_lift": "high"}, TypeError, "`min_lift` must be a number"),
        ({"max_antecedent": 0}, ValueError, "at least 1"),
        ({"consequent": []}, ValueError, "`consequent` is empty"),
        ({"consequent": 5}, TypeError, "`consequent` holds values of type i64"),
        ({"consequent": "a", "ignore": "a"}, ValueError, "both `consequent` and `ignore`"),
        ({"redundant": 1}, TypeError, "True or False"),
        ({"top_k": 3}, TypeError, "does not take `top_k`"),
        ({"group_by": "lift"}, ValueError, "'lift' has the name of a column"),
    ],
)
def test_bad_options_say_what_to_change(options, error, message):
    with pytest.raises(error, match=message):
        mine_rules(pl.DataFrame({"items": [["a", "b"]], "lift": 1}), min_support=1, **options)
