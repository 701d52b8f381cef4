"""Each error names the argument, what was given, and what would do."""

import inspect
from math import inf, nan

import polars as pl
import pytest
from polars_itemsets import (
    closed_itemsets,
    closed_spectrum,
    count_closed,
    count_support,
    estimate_closed,
    mine_closed,
    mine_frequent,
    mine_generators,
    mine_maximal,
    mine_rules,
    scan_closed,
    sink_closed,
)

SALES = pl.DataFrame(
    {
        "items": [["a", "b"], ["a"]],
        "shop": ["x", "y"],
        "support": [1, 2],
        "rows": [1, 2],
        "price": [1.5, 2.0],
        "refund": [1, -2],
        "gap": [None, 1],
        "huge": [2**62, 2**62],
        "vast": pl.Series([1, 2**63], dtype=pl.UInt64),
    }
)

BAD_OPTIONS = [
    ({"min_support": 2.0}, ValueError, "`min_support`.*not 2.0; write 2 for a count"),
    ({"min_support": 12.5}, ValueError, "write 0.125 for 12.5%"),
    ({"min_support": 0}, ValueError, "not 0; write 1 for no threshold"),
    ({"min_support": 0.0}, ValueError, "not 0.0; write 1 for no threshold"),
    ({"min_support": nan}, ValueError, "a share.*not nan"),
    ({"min_support": inf}, ValueError, "a share.*not inf"),
    ({"min_support": -(10**400)}, ValueError, "`min_support` must be a count"),
    ({"min_support": True}, TypeError, "an int.*a float.*not True"),
    ({"min_support": "5%"}, TypeError, "an int.*a float.*not '5%'"),
    ({"max_support": -1}, ValueError, "`max_support`.*not -1"),
    ({"min_support": 3, "max_support": 2}, ValueError, r"`min_support` \(3\) is above"),
    ({"minlen": 0}, ValueError, "`minlen` must be at least 1, not 0"),
    ({"minlen": 2.0}, TypeError, "`minlen` must be an int"),
    ({"minlen": 3, "maxlen": 2}, ValueError, r"`minlen` \(3\) is above `maxlen` \(2\)"),
    ({"top_k": -1}, ValueError, "`top_k` must be at least 0, not -1"),
    ({"threads": 0}, ValueError, "`threads` must be at least 1"),
    ({"memory_limit": "1GB"}, TypeError, "`memory_limit` must be an int.*'1GB'"),
    ({"multiset": "yes"}, TypeError, "`multiset` must be True or False, not 'yes'"),
    ({"algorithm": "lcm"}, ValueError, "'auto', 'prefix_tree'.*not 'lcm'"),
    ({"algorithm": "textbook_tripleeye", "weight": "rows"}, ValueError, "does not take `weight`"),
    ({"containing": "a", "ignore": ["a"]}, ValueError, "'a' is in both"),
    ({"containing": [None]}, ValueError, "`containing` holds None or NaN"),
    ({"ignore": nan}, ValueError, "`ignore` holds None or NaN"),
    ({"containing": ["a", 1]}, TypeError, "`containing` holds str.*and int"),
    ({"containing": pl.col("shop")}, TypeError, "`containing` must be an item or a list"),
    ({"weight": [1, 2]}, TypeError, "`weight` must be a column name"),
    ({"min_suport": 2}, TypeError, "did you mean `min_support`"),
]

BAD_FOR_THE_DATA = [
    ({"items": "Items"}, ValueError, "`items` names the column 'Items'.*did you mean 'items'"),
    ({"items": "shop"}, TypeError, "must be a List or Array column.*not str; from_long"),
    ({"items": 0}, TypeError, "`items` must be a column name or an expression, not 0"),
    ({"weight": "n"}, ValueError, "`weight` names the column 'n'.*columns are 'items', 'shop'"),
    ({"weight": "price"}, TypeError, "integers.*price.*f64; round it"),
    ({"weight": "refund"}, ValueError, "refund.* is -2 in row 1; .*filter"),
    ({"weight": "refund", "group_by": "shop"}, ValueError, "is -2 in row 1"),
    ({"weight": "gap", "group_by": "shop"}, ValueError, "is null in row 0"),
    ({"weight": "huge"}, ValueError, r"sum to 2\^63 or more.*scale them down"),
    ({"weight": "vast"}, ValueError, r"sum to 2\^63 or more"),
    ({"containing": 3}, TypeError, "`containing` holds.*i64, such as 3.*of type str"),
    ({"ignore": [1.5]}, TypeError, "`ignore` holds.*f64"),
    ({"group_by": ["shop", "store"]}, ValueError, "`group_by` names the column 'store'"),
    ({"group_by": pl.col("store") + 1}, ValueError, "`group_by` names the column 'store'"),
    ({"group_by": 1}, TypeError, "`group_by` must be a column name"),
    ({"group_by": "support"}, ValueError, "key 'support' has the name of a column.*alias"),
    ({"group_by": "rows", "row_ids": True}, ValueError, "key 'rows' has the name"),
    ({"group_by": pl.col("shop").repeat_by(2).explode()}, pl.exceptions.ShapeError, "length"),
    ({"row_ids": "invoice"}, ValueError, "`row_ids` names the column 'invoice'"),
    ({"row_ids": 1}, TypeError, "`row_ids` must be True, False or a column name"),
]


@pytest.mark.parametrize(("options", "error", "message"), BAD_OPTIONS)
def test_bad_options_fail_before_any_data_is_read(options, error, message):
    with pytest.raises(error, match=message):
        mine_closed("no data at all", **options)
    with pytest.raises(error, match=message):
        closed_itemsets("items", **options)


@pytest.mark.parametrize(("options", "error", "message"), BAD_FOR_THE_DATA)
def test_options_that_do_not_suit_the_data(options, error, message):
    with pytest.raises(error, match=message):
        mine_closed(SALES, **options)
    with pytest.raises(error, match=message):
        scan_closed(SALES.lazy(), **options).collect()


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (SALES.drop("items"), ValueError, "'shop', 'support'.*from_long, from_onehot and from_cat"),
        (SALES.with_columns(more="items"), ValueError, r"several list columns \('items', 'more'\)"),
        ("baskets.csv", TypeError, "not str; read_transactions reads files"),
        (["ab", "c"], TypeError, "each row must be a list of items, but row 0 is 'ab'"),
        ([[1], ["a"]], TypeError, "all items must be of one type"),
    ],
)
def test_bad_data(data, error, message):
    with pytest.raises(error, match=message):
        mine_closed(data)


def test_python_objects_are_refused():
    with pytest.raises(TypeError, match="'items' holds Python objects"):
        mine_closed(pl.Series([object()], dtype=pl.Object), "items")


COUNT_LACKS = ["top_k", "row_ids", "sort", "memory_limit", "group_by"]


@pytest.mark.parametrize(
    ("function", "lacks"),
    [
        (closed_spectrum, COUNT_LACKS[:-1]),
        (count_closed, COUNT_LACKS),
        (estimate_closed, COUNT_LACKS),
        (scan_closed, ["top_k", "sort", "memory_limit"]),
        (mine_maximal, ["algorithm"]),
        (mine_frequent, ["algorithm", "multiset"]),
        (closed_itemsets, ["data", "items", "group_by", "row_ids", "sort", "progress"]),
    ],
)
def test_which_function_takes_which_option(function, lacks):
    everything = inspect.signature(mine_closed).parameters
    assert everything.keys() - inspect.signature(function).parameters.keys() == set(lacks)
    for name in set(lacks) - {"data", "items"}:
        with pytest.raises(TypeError, match=f"{function.__name__}.. does not take `{name}`"):
            function(SALES, **{name: everything[name].default})


def test_thresholds_that_are_required():
    with pytest.raises(TypeError, match="needs `min_support`: "):
        mine_maximal(SALES, top_k=3)
    with pytest.raises(TypeError, match="needs `min_support` or `top_k`"):
        mine_frequent(SALES, top_k=None)


def test_huge_numbers_are_just_large():
    huge = dict.fromkeys(["maxlen", "max_support", "top_k", "threads", "memory_limit"], 10**30)
    assert mine_closed(SALES, **huge).equals(mine_closed(SALES))
    assert mine_closed(SALES, minlen=10**30, min_support=10**30).is_empty()


MINING = [mine_closed, mine_frequent, mine_maximal, mine_generators, mine_rules, count_closed]
MINING += [closed_spectrum, estimate_closed, scan_closed]


@pytest.mark.parametrize("function", MINING)
def test_a_mined_result_is_not_taken_for_rows(function):
    frequent = mine_frequent(SALES, min_support=1)
    generators = mine_generators(SALES, min_support=1, group_by="shop", row_ids=True)
    for result in frequent, frequent.lazy(), frequent.to_pandas(), generators:
        with pytest.raises(ValueError, match=r"pass the rows.*items='itemset'"):
            function(result, min_support=1)
    function(frequent, "itemset", min_support=1)


def test_nor_is_it_by_the_functions_with_a_second_argument(tmp_path):
    result = mine_closed(SALES)
    with pytest.raises(ValueError, match="pass the rows"):
        count_support(result, [["a"]])
    with pytest.raises(ValueError, match="pass the rows"):
        sink_closed(result, tmp_path)


def test_itemsets_that_are_named_or_picked_out_are_rows():
    result = mine_closed(SALES)
    expected = mine_closed(result["itemset"].to_list())
    assert mine_closed(result, "itemset").equals(expected)
    assert mine_closed(result["itemset"]).equals(expected)
