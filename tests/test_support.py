import polars as pl
import pytest
from grouping import groups_of, key_names
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import all_but_one, calls, labelled, random_baskets
from polars.testing import assert_frame_equal
from polars_itemsets import ResultTooLargeError, count_support, mine_closed

NOT_TAKEN = ["minlen", "maxlen", "min_support", "max_support", "top_k", "containing", "ignore"]


def answer(itemset, group, multiset, row_ids):
    if itemset is None:
        return (None,) * (1 + bool(row_ids))
    rows = [] if group is None else group.rows(named=True)
    held = [r for r in rows if labelled(itemset, multiset) <= labelled(r["items"], multiset)]
    ids = [row["position" if row_ids is True else row_ids] for row in held if row_ids]
    return (sum(row["weight"] for row in held), *[ids] * bool(row_ids))


@settings(max_examples=300)
@given(calls(without=NOT_TAKEN), st.sets(st.sampled_from(["shop", "year"])), st.integers(0, 3))
def test_any_options_agree_with_the_definition(call, carried, longest):
    frame, options = call
    # Some of these hold items, and belong to groups, that the other rows lack.
    asked = frame.head(12).select(*sorted(carried), itemset=pl.col("items").list.tail(longest))
    data, keys = frame.slice(3), key_names(options)
    own_keys = [key for key in keys if key not in carried]
    groups = [(dict(zip(keys, key, strict=True)), rows) for key, rows in groups_of(data, options)]
    expected = []
    for row in asked.rows(named=True):
        matching = [g for g in groups if all(row[k] == g[0][k] for k in keys if k in carried)]
        for key, group in matching or [({}, None)] * (own_keys != keys):
            counted = answer(row["itemset"], group, options.get("multiset"), options.get("row_ids"))
            expected.append((*map(key.get, own_keys), *row.values(), *counted))
    found = count_support(data, asked, **options)
    assert found.rows() == expected
    assert found.columns == [*own_keys, *asked.columns, "count", *["rows"] * ("row_ids" in options)]
    assert found.schema["count"] == pl.Int64


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("options", [{}, {"weight": "n"}, {"group_by": "n"}, {"multiset": True}])
def test_mined_itemsets_get_their_own_supports_and_rows(options, threads):
    data = random_baskets(1, 1500, 70, 0.15).with_columns(
        pl.col("items").list.eval(pl.element() % 60), n=pl.int_range(1500) % 7 // 2
    )
    mined = mine_closed(data, min_support=2, row_ids=True, **options)
    expected = mined.select(pl.exclude("rows"), count="support", rows="rows")
    for row_ids in False, True:
        found = count_support(data, mined.drop("rows"), row_ids=row_ids, threads=threads, **options)
        assert_frame_equal(found, expected if row_ids else expected.drop("rows"))


TEXTS = [pl.String, pl.Categorical, pl.Enum(["z", "c", "b", "a"]), pl.Enum(["a", "b", "c", "z"])]


@pytest.mark.parametrize("theirs", TEXTS)
@pytest.mark.parametrize("ours", TEXTS)
def test_kinds_of_text_match_as_items_and_as_keys(ours, theirs):
    data = {"items": [["a", "b"], ["b", "c", "a"], ["b"]], "shop": ["a", "a", "b"]}
    asked = {"itemset": [["b", "a"], ["z", "a"], ["b"]], "shop": ["a", "a", "b"]}
    data = pl.DataFrame(data, {"items": pl.List(ours), "shop": ours})
    asked = pl.DataFrame(asked, {"itemset": pl.List(theirs), "shop": theirs})
    assert count_support(data, asked)["count"].to_list() == [2, 0, 3]
    by_shop = count_support(data, asked, group_by="shop", name="n")
    assert_frame_equal(by_shop, asked.with_columns(n=pl.Series([2, 0, 1])))


def test_integers_match_across_widths_and_never_wrap():
    data = pl.Series([[1, 44], [44]], dtype=pl.List(pl.UInt8))
    assert count_support(data, [[44], [300], [-1], []])["count"].to_list() == [2, 0, 0, 2]


def test_itemsets_come_in_any_form():
    asked = pl.DataFrame({"itemset": [[1, 2], [2, 3]]})
    column = asked["itemset"].alias("other")
    forms = [asked, asked.lazy(), asked.to_pandas(), asked.to_arrow(), column, column.to_list()]
    for form in *forms, column.list.to_array(2):
        found = count_support([[1, 2, 3], [2, 1]], form)
        assert found.to_dict(as_series=False) == {"itemset": [[1, 2], [2, 3]], "count": [2, 1]}
    assert count_support([[1]], []).columns == ["itemset", "count"]


def test_answers_count_towards_the_memory_limit():
    data = all_but_one(500).with_row_index("shop")
    for options in {"group_by": "shop"}, {"row_ids": True}:
        with pytest.raises(ResultTooLargeError, match="fewer itemsets or groups"):
            count_support(data, [[1]] * 2000, memory_limit=10**6, **options)


@pytest.mark.parametrize(
    ("itemsets", "options", "error", "message"),
    [
        (pl.DataFrame({"itemset": [["a"]], "count": 1}), {}, ValueError, "another `name`"),
        (pl.DataFrame({"itemset": [["a"]], "rows": 1}), {"row_ids": True}, ValueError, "'rows'"),
        (pl.DataFrame({"bundle": [["a"]]}), {}, ValueError, "no column 'itemset'"),
        (pl.DataFrame({"itemset": [["a"]], "shop": "x"}), {"group_by": "shop"}, TypeError, "cast"),
        ([["a"]], {"name": "shop", "group_by": "shop"}, ValueError, "'shop' has the name"),
        (pl.Series(["a"]), {}, TypeError, "must be a list of items"),
        (["a", "b"], {}, TypeError, "`itemsets` must be"),
        ("a", {}, TypeError, "`itemsets` must be"),
        ([[1]], {}, TypeError, "`itemsets` holds values of type i64"),
        ([["a"]], {"minlen": 2}, TypeError, "does not take `minlen`"),
    ],
)
def test_bad_calls_say_what_to_change(itemsets, options, error, message):
    with pytest.raises(error, match=message):
        count_support(pl.DataFrame({"items": [["a"]], "shop": 1}), itemsets, **options)
