"""`closed_itemsets` in each context and engine."""

import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import TUNED, all_but_one, calls, expected, random_baskets
from polars_itemsets import closed_itemsets, mine_closed

ENGINES = ["eager", "in-memory", "streaming"]
OPTIONS = calls(without=["group_by", "row_ids"])


def run(frame, engine, query):
    if engine == "eager":
        return query(frame)
    lazy = query(frame.lazy())
    result = lazy.collect(engine=engine)
    assert lazy.collect_schema() == result.schema
    return result


@pytest.mark.parametrize("engine", ENGINES)
@given(OPTIONS, st.sampled_from(TUNED))
def test_select(engine, call, algorithm):
    frame, options = call
    closed = pl.col("items").itemsets.closed(algorithm=algorithm, **options)
    found = run(frame, engine, lambda data: data.select(closed).unnest("items"))
    assert found.rows() == expected(frame, **options)
    assert found.schema == mine_closed(frame).schema


@pytest.mark.parametrize("engine", ENGINES)
@given(OPTIONS)
def test_agg_and_over(engine, call):
    frame, options = call
    closed = closed_itemsets("items", **options)
    answer = {
        shop: [dict(zip(("itemset", "support", "length"), row, strict=True)) for row in rows]
        for (shop,), group in frame.group_by("shop")
        for rows in [expected(group, **options)]
    }
    assert dict(run(frame, engine, lambda data: data.group_by("shop").agg(closed)).rows()) == answer
    joined = run(
        frame, engine, lambda data: data.select(closed.over("shop", mapping_strategy="join"))
    )
    assert joined["items"].to_list() == [answer[shop] for shop in frame["shop"]]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_column_of_many_morsels_is_mined_whole(engine):
    frame = pl.concat([random_baskets(3, 500, 8, 0.4)] * 600, rechunk=False)
    fields = closed_itemsets("items", min_support=0.1).struct.unnest()
    found = run(frame, engine, lambda data: data.select(fields))
    assert found.equals(mine_closed(frame, min_support=0.1))


def test_later_steps_do_not_change_what_is_mined():
    frame = random_baskets(4, 60, 8, 0.5)
    found = frame.lazy().select(closed_itemsets("items")).unnest("items")
    whole = mine_closed(frame)
    assert found.head(3).collect().equals(whole.head(3))
    assert found.filter(length=2).select("support").collect().equals(whole.filter(length=2)[:, [1]])


def test_a_query_survives_serialization():
    frame = pl.DataFrame({"items": [["a", "b", "c"], ["a"], ["b"]]})
    query = frame.lazy().select(closed_itemsets("items", containing="a", ignore="c"))
    found = pl.LazyFrame.deserialize(io.BytesIO(query.serialize())).collect().unnest("items")
    assert found.rows() == [(["a"], 2, 1), (["a", "b"], 1, 2)]


@pytest.mark.parametrize(
    ("closed", "message"),
    [
        (closed_itemsets("n"), "must be a List or Array column"),
        (closed_itemsets("items", weight="n"), "must not be null or negative"),
        (closed_itemsets("items", containing="a\0"), "`containing` holds values of type str"),
        (closed_itemsets("items", memory_limit=1), "would pass `memory_limit`"),
    ],
)
def test_errors_that_need_the_data(closed, message):
    with pytest.raises(pl.exceptions.ComputeError, match=message):
        pl.DataFrame({"items": [[1]], "n": [-1]}).select(closed)


# Its result takes about 280 kB.
GROUP = all_but_one(12)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_memory_guard_holds_over_all_groups(engine):
    frame = pl.concat([GROUP.with_columns(key=key) for key in range(100)])
    closed = closed_itemsets("items", memory_limit=5_000_000)
    for query in (
        lambda data: data.group_by("key").agg(closed),
        lambda data: data.select(closed.over("key", mapping_strategy="explode")),
    ):
        with pytest.raises(pl.exceptions.ComputeError, match="would pass `memory_limit`"):
            run(frame, engine, query)
        assert not run(frame.filter(pl.col("key") < 5), engine, query).is_empty()


@pytest.mark.parametrize("engine", ENGINES)
def test_earlier_results_do_not_count_against_a_later_run(engine):
    closed = closed_itemsets("items", memory_limit=1_000_000)
    kept = [run(GROUP, engine, lambda data: data.select(closed)) for _ in range(10)]
    assert {result.height for result in kept} == {2**12 - 2}
    keyed = GROUP.with_columns(key=1)
    kept = [run(keyed, engine, lambda data: data.group_by("key").agg(closed)) for _ in range(10)]
    assert {result["items"].list.len().item() for result in kept} == {2**12 - 2}


@pytest.mark.parametrize("engine", ENGINES[1:])
def test_one_query_can_be_collected_again(engine):
    query = GROUP.lazy().select(closed_itemsets("items", memory_limit=1_000_000))
    query.collect_schema()
    kept = [query.collect(engine=engine) for _ in range(10)]
    assert {result.height for result in kept} == {2**12 - 2}


def test_equal_expressions_run_once():
    def calls_planned(first, second):
        closed = [closed_itemsets("items", min_support=n, ignore=0) for n in (first, second)]
        query = GROUP.lazy().select(a=closed[0].len(), b=closed[1].struct.field("support").max())
        return query.explain().count(":closed(")

    assert (calls_planned(2, 2), calls_planned(2, 3)) == (1, 2)


def test_a_window_never_pairs_rows_with_itemsets():
    closed = closed_itemsets("items")
    for expression in closed, closed.alias("found"), pl.col("items").itemsets.closed():
        with pytest.raises(ValueError, match="mapping_strategy='join'"):
            expression.over("shop")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("item", [pl.Categorical, pl.Enum(["z", "y", "unused", "x"])], ids=str)
@pytest.mark.parametrize(
    "options", [{}, {"containing": "x", "ignore": ["y", "w"]}, {"containing": "w"}]
)
def test_arrays_of_categories_in_groups(engine, item, options):
    rows = pl.Series([["x", "z"], ["z", "y"], None, ["x", "y"], ["x", None]])
    frame = pl.DataFrame({"items": rows.cast(pl.Array(item, 2)), "key": [1, 1, 2, 3, 3]})
    closed = closed_itemsets("items", **options)
    found = run(frame, engine, lambda data: data.group_by("key", maintain_order=True).agg(closed))
    whole = mine_closed(frame, group_by="key", **options)
    assert found.explode("items", empty_as_null=False).unnest("items").equals(whole)
    assert found.schema["items"] == pl.List(pl.Struct(whole.drop("key").schema))


def test_an_enum_takes_no_numbers_for_items():
    frame = pl.DataFrame({"items": pl.Series([["a"]], dtype=pl.List(pl.Enum(["a"])))})
    with pytest.raises(TypeError, match="`containing` holds 0"):
        frame.select(closed_itemsets("items", containing=0))


def test_each_of_several_columns_is_mined():
    frame = pl.DataFrame({"left": [[1, 2]], "right": [["a"]]})
    assert frame.select(closed_itemsets(pl.all())).rows() == [
        (
            {"itemset": [1, 2], "support": 1, "length": 2},
            {"itemset": ["a"], "support": 1, "length": 1},
        )
    ]
