import datetime as dt
from decimal import Decimal
from uuid import UUID

import duckdb
import pandas as pd
import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars_itemsets import from_categories, from_long, from_onehot
from polars_itemsets._input.frames import as_frame, require_columns

LINES = {"bill": [7, 3, 7], "drink": ["tea", "tea", "gin"], "n": [2, 0, 1], "inn": ["a", "b", "a"]}


@pytest.fixture(params=["eager", "lazy"])
def run(request):
    """Call a function on an eager frame or a lazy one, and check that it gives the same kind."""

    def call(function, table, *args, **options):
        frame = pl.DataFrame(table)
        if request.param == "eager":
            result = function(frame, *args, **options)
            assert isinstance(result, pl.DataFrame)
            return result
        query = function(frame.lazy(), *args, **options)
        result = query.collect()
        assert query.collect_schema() == result.schema
        return result

    return call


@given(
    st.lists(
        st.tuples(st.integers(0, 4), st.sampled_from(["a", "b", "", None]), st.integers(0, 3))
    ),
    st.booleans(),
    st.booleans(),
)
def test_from_long_matches_a_loop(lines, with_quantity, lazy):
    expected = {}
    for key, item, quantity in lines:
        row = expected.setdefault(key, [])
        row += [] if item is None else [item] * (quantity if with_quantity else 1)
    schema = {"id": pl.Int8, "item": pl.String, "n": pl.Int64}
    frame = pl.DataFrame(lines, schema=schema, orient="row").with_columns(twice=pl.col("id") * 2)
    quantity = "n" if with_quantity else None
    result = from_long(
        frame.lazy() if lazy else frame, "id", "item", quantity=quantity, keep="twice"
    )
    assert result.lazy().collect().rows() == [(k, 2 * k, row) for k, row in expected.items()]


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, pa.table, lambda columns: duckdb.from_arrow(pa.table(columns))]
)
def test_other_libraries_tables_are_taken(convert):
    assert from_long(convert(LINES), "bill", "drink").rows() == [(7, ["tea", "gin"]), (3, ["tea"])]
    assert from_onehot(convert({"a": [1, 0]}))["items"].to_list() == [["a"], []]
    assert from_categories(convert({"a": ["x", None]}))["items"].to_list() == [["a=x"], []]


def test_a_pandas_index_is_no_item():
    table = pd.DataFrame({"a": [True, False, True]}, index=[9, 1, 4])
    assert from_onehot(table).rows() == [(["a"],), ([],), (["a"],)]


@pytest.mark.parametrize("quantity", [None, "n"])
@pytest.mark.parametrize("dtype", [pl.Enum(["tea", "gin"]), pl.Categorical(), pl.Binary()])
def test_from_long_keeps_the_item_type(run, dtype, quantity):
    lines = pl.DataFrame(LINES).cast({"drink": dtype})
    result = run(from_long, lines, ["inn", "bill"], "drink", quantity=quantity)
    assert result.schema == {"inn": pl.String, "bill": pl.Int64, "items": pl.List(dtype)}


@pytest.mark.parametrize("bills", [[1.0, 1.0, 2.0], [1.0, 2.0, 1.0]])
@pytest.mark.parametrize("quantity", [None, "^n$"])
def test_names_are_no_patterns(run, bills, quantity):
    lines = {"^id$": bills, "*": bills, "^item$": ["a", None, None], "^n$": [1, 1, 1]}
    rows = run(from_long, lines, "^id$", "^item$", keep="*", quantity=quantity)
    assert rows.rows() == [(1, 1, ["a"]), (2, 2, [])]
    assert run(from_categories, lines, "^item$")["items"].to_list() == [["^item$=a"], [], []]


def test_python_objects_are_ids_but_no_items():
    a, b = UUID(int=1), UUID(int=2)
    lines = pl.DataFrame({"key": pl.Series([a, b, UUID(int=1)], dtype=pl.Object), "n": [5, 6, 7]})
    assert from_long(lines, "key", "n").rows() == [(a, [5, 7]), (b, [6])]
    with pytest.raises(TypeError, match="'key' holds Python objects"):
        from_long(lines, "n", "key")


def test_nan_is_no_item(run):
    lines = {"id": [1, 2], "items": [float("nan"), 0.5]}
    assert run(from_long, lines, "id", "items").rows() == [(1, []), (2, [0.5])]


def test_a_line_without_an_item_needs_no_quantity(run):
    lines = {"id": [1, 2], "item": [None, "a"], "n": [None, 2.0]}
    assert run(from_long, lines, "id", "item", quantity="n").rows() == [(1, []), (2, ["a", "a"])]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"n": [1, -2, 1]}, r"negative.*'bill': 3.*position 1.*filter\(pl.col\('n'\) >= 0\)"),
        ({"n": [1.0, 1.0, 0.5]}, r"fractional.*'n': 0.5.*filter\(pl.col\('n'\) % 1 == 0\)"),
        ({"n": [None, 1, 1]}, "missing.*is_not_null"),
        ({"n": [float("nan"), 1.0, 1.0]}, "missing"),
        ({"n": [1, 2**63 - 1, 2**63 - 1]}, "would add more than.*'bill': 3"),
        ({"n": [1.0, float("inf"), 1.0]}, "would add more than"),
        ({"bill": [7, None, 7]}, "`id` column 'bill' has no value.*position 1"),
        ({"inn": ["a", "b", "c"]}, "'inn' varies within the id {'bill': 7}.*'a' and 'c'"),
        ({"inn": ["a", "b", None]}, "'inn' varies"),
    ],
)
def test_bad_lines_are_shown(run, change, message):
    with pytest.raises(ValueError, match=message):
        run(from_long, LINES | change, "bill", "drink", quantity="n", keep=["inn"])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"id": "Bill"}, ValueError, "`id` names the column 'Bill'.*did you mean 'bill'"),
        ({"id": []}, ValueError, "at least one"),
        ({"id": 0}, TypeError, "`id` must be a column name"),
        ({"id": "items"}, ValueError, "rename"),
        ({"item": ["drink"]}, TypeError, "one column"),
        ({"keep": "drink"}, ValueError, "cannot be in"),
        ({"quantity": "inn"}, TypeError, "column of numbers"),
    ],
)
def test_bad_arguments_fail_before_the_query_runs(arguments, error, message):
    lines = pl.LazyFrame(LINES | {"items": [1, 2, 3]})
    with pytest.raises(error, match=message):
        from_long(lines, **{"id": "bill", "item": "drink"} | arguments)


def test_a_later_filter_does_not_reach_into_the_lines():
    query = from_long(pl.LazyFrame(LINES), "bill", "drink").filter(pl.col("bill") == 7).head(1)
    assert query.select("items").collect().rows() == [(["tea", "gin"],)]


@given(st.lists(st.tuples(*[st.sampled_from([None, 0, 1, 3])] * 3)), st.booleans(), st.booleans())
def test_from_onehot_matches_a_loop(rows, counts, lazy):
    names = ["z", "*", "^a$"]
    if not counts:
        rows = [tuple(cell and 1 for cell in row) for row in rows]
    schema = dict(zip(names, [pl.UInt8, pl.Int64, pl.Int16], strict=True))
    table = pl.DataFrame(rows, schema=schema, orient="row")
    expected = [
        [n for n, cell in zip(names, row, strict=True) for _ in range(cell or 0)] for row in rows
    ]
    result = from_onehot(table.lazy() if lazy else table, counts=counts).lazy().collect()
    assert result.schema == {"items": pl.List(pl.String)}
    assert result["items"].to_list() == expected


def test_from_onehot_on_more_cells_than_it_takes_at_once(run):
    rows = pl.int_range(100_000, eager=True)
    result = run(from_onehot, {str(divisor): rows % divisor == 0 for divisor in (7, 2, 3, 5)})
    expected = [[str(d) for d in (7, 2, 3, 5) if row % d == 0] for row in rows]
    assert result["items"].to_list() == expected


def test_from_onehot_keeps_other_columns(run):
    table = {"who": ["x", "y"], "a": [True, None], "b": [float("nan"), 1.0], "age": [30, 40]}
    expected = [("x", 30, ["a"]), ("y", 40, ["b"])]
    assert run(from_onehot, table, ["a", "b"]).rows() == expected
    assert run(from_onehot, table, cs.exclude("who", "age")).rows() == expected


@pytest.mark.parametrize(
    ("values", "options", "error", "message"),
    [
        ([1, 30], {}, ValueError, "'odd' holds 30.*counts=True"),
        ([1, -1], {"counts": True}, ValueError, "'odd' holds -1"),
        ([1.0, 0.5], {"counts": True}, ValueError, "'odd' holds 0.5"),
        ([1, 10**12], {"counts": True}, ValueError, "would add more than.*'odd'"),
        (["y", "n"], {"columns": "odd"}, TypeError, "'odd' is String"),
        (["y", "n"], {}, ValueError, "no column gives items"),
    ],
)
def test_from_onehot_names_the_bad_column(run, values, options, error, message):
    with pytest.raises(error, match=message):
        run(from_onehot, {"odd": values}, **options)


def test_only_null_is_no_category(run):
    table = {
        "id": [1, 2],
        "*": ["", None],
        "on": [False, None],
        "x": [float("nan"), None],
        "day": [dt.date(2020, 1, 2), None],
        "wait": [dt.timedelta(days=1), None],
    }
    assert run(from_categories, table, list(table)[1:]).rows() == [
        (1, ["*=", "on=false", "x=NaN", "day=2020-01-02", "wait=1d"]),
        (2, []),
    ]


@pytest.mark.parametrize(
    ("values", "item"), [([1, 1, 2], "kids=1"), ([True, True, False], "kids=true")]
)
@pytest.mark.parametrize("dtype", [None, "category"])
def test_a_missing_value_in_pandas_changes_no_other_item(values, item, dtype):
    for column in values, [*values[:2], None], [*values[:2], float("nan")]:
        table = pd.DataFrame({"kids": pd.Series(column).astype(dtype or pd.Series(column).dtype)})
        assert from_categories(table)["items"][0].to_list() == [item]


UNITS = ["ms", "us", "ns"]
FLOATS = [pl.Float32, pl.Float64]
MOMENT = dt.datetime(2020, 1, 2, 3, 4, 5, 6000)


@pytest.mark.parametrize(
    ("value", "dtypes", "text"),
    [
        (100, [pl.Int8, pl.Float16, *FLOATS, pl.Decimal(9, 0), pl.Decimal(9, 2)], "100"),
        (0, [pl.Int8, *FLOATS, pl.Decimal(9, 2)], "0"),
        (-0.0, FLOATS, "0"),
        (-(2**60), [pl.Int64, *FLOATS], str(-(2**60))),
        (Decimal("1.5"), [*FLOATS, pl.Decimal(9, 1), pl.Decimal(9, 4)], "1.5"),
        (0.1, FLOATS, "0.1"),
        (1e-6, FLOATS, "1e-6"),
        (1e30, FLOATS, "1e+30"),
        (float("-inf"), FLOATS, "-inf"),
        (MOMENT, map(pl.Datetime, UNITS), "2020-01-02 03:04:05.006000"),
        (MOMENT, [pl.Datetime(u, "Asia/Tokyo") for u in UNITS], "2020-01-02 12:04:05.006000+09:00"),
        (1, [pl.Datetime("ns")], "1970-01-01 00:00:00.000000001"),
        (dt.timedelta(0), map(pl.Duration, UNITS), "0µs"),
        (dt.timedelta(seconds=1.5), map(pl.Duration, UNITS), "1s 500ms"),
        (dt.time(1, 2, 3), [pl.Time], "01:02:03"),
        (dt.time(1, 2, 3, 500_000), [pl.Time], "01:02:03.500"),
    ],
)
def test_a_value_is_one_item_whatever_its_type(value, dtypes, text):
    for dtype in dtypes:
        table = pl.DataFrame({"x": [value, None]}).cast(dtype)
        assert from_categories(table)["items"].to_list() == [[f"x={text}"], []]


def test_a_list_is_no_category(run):
    with pytest.raises(TypeError, match="'tags' is List"):
        run(from_categories, {"tags": [[1]]})


@given(st.lists(st.none() | st.lists(st.none() | st.integers(-9, 9))))
def test_lists_of_lists_keep_their_rows(rows):
    assert as_frame(rows)["items"].to_list() == rows


@pytest.mark.parametrize(
    "rows",
    [[[1], ["a"]], [["a"], [1]], [[1], [2.5]], [[True], [2]], [[object()]], ["ab"], [1], "x"],
)
def test_rows_are_never_silently_cast(rows):
    with pytest.raises(TypeError, match="must be"):
        as_frame(rows)


def test_lists_of_dates_stay_dates():
    rows = [[dt.date(2020, 1, 2)], []]
    assert as_frame(rows)["items"].to_list() == rows


def test_columns_of_other_libraries_become_frames():
    for column in (pl.Series([[1]]), pd.Series([[1]]), pa.chunked_array([[[1]]]), [{1}], ((1,),)):
        assert as_frame(column).to_dicts() == [{"items": [1]}]


def test_a_long_list_of_columns_is_cut_short():
    with pytest.raises(ValueError, match=r"'g19' and 980 more$"):
        require_columns([f"g{n}" for n in range(1000)], "items", ["basket"])
