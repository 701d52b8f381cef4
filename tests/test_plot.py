import datetime
import json
import random
import subprocess
import sys
from decimal import Decimal
from itertools import combinations, pairwise
from xml.etree import ElementTree

import polars as pl
import pytest
import vl_convert
from hypothesis import given, settings
from hypothesis import strategies as st
from polars_itemsets import plot

CHARTS = [plot.spectrum, plot.itemsets, plot.lattice, plot.rules]
NAMING_ITEMS = [plot.itemsets, plot.lattice]


def mined(itemsets, supports, dtype=None):
    itemset = pl.Series("itemset", itemsets, dtype)
    return pl.DataFrame([itemset, pl.Series("support", supports, pl.Int64)]).with_columns(
        length=pl.col("itemset").list.len()
    )


def result_for(chart, itemsets, supports, dtype=None):
    found = mined(itemsets, supports, dtype)
    if chart is not plot.rules:
        return found
    sides = {"antecedent": "itemset", "consequent": "itemset"}
    return found.select(**sides, support="support", confidence=0.5, lift=2.0)


def table(chart, *columns):
    """The chart's one table that has these columns."""
    tables = chart.to_dict()["datasets"].values()
    (found,) = [lines for lines in tables if lines and set(columns) <= set(lines[0])]
    return found


def drawn_text(chart):
    svg = ElementTree.fromstring(vl_convert.vegalite_to_svg(chart.to_dict()))
    return [text for node in svg.iterfind(".//{*}text") for text in node.itertext()]


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_altair_is_not_imported_until_a_chart_is_drawn():
    code = "import sys, polars_itemsets.plot; print('altair' in sys.modules)"
    assert run_python(code).stdout == "False\n"


def test_a_missing_altair_names_the_extra():
    outcome = run_python(
        "import sys; sys.modules['altair'] = None\n"
        "import polars as pl; from polars_itemsets import plot\n"
        "plot.spectrum(pl.DataFrame({'length': [1], 'support': [1]}))"
    )
    assert "pip install 'polars-itemsets[plot]'" in outcome.stderr


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(st.integers(1, 300), st.integers(1, 10**6), st.integers(1, 10**10)),
        min_size=1,
    )
)
def test_a_spectrum_cell_says_what_its_thresholds_keep(counts):
    chart = plot.spectrum(pl.DataFrame(counts, ["length", "support", "count"], orient="row"))
    cells = table(chart, "kept")
    assert sum(cell["itemsets"] for cell in cells) == sum(count for *_, count in counts)
    for cell in cells:
        kept = [n for length, s, n in counts if length >= cell["length"] and s >= cell["support"]]
        assert cell["kept"] == sum(kept)
    for axis in "xy":
        labels = chart.to_dict()["encoding"][axis]["scale"]["domain"]
        assert len(set(labels)) == len(labels) <= 30


def test_the_spectrum_of_itemsets_is_that_of_their_counts():
    found = mined([[1], [2], [1, 2]], [5, 5, 3])
    counts = pl.DataFrame({"length": [1, 2], "support": [5, 3], "count": [2, 1]})
    expected = table(plot.spectrum(counts), "kept")
    assert table(plot.spectrum(found.lazy()), "kept") == expected
    # This `count` is a support in other data, not a number of itemsets.
    assert table(plot.spectrum(found.with_columns(count=7)), "kept") == expected


def test_a_pooled_spectrum_says_so():
    counts = pl.DataFrame({"length": 1, "support": range(1, 9000), "count": 1})
    assert "pools each support" in " ".join(drawn_text(plot.spectrum(counts)))


def test_the_matrix_has_the_items_of_the_top_itemsets():
    found = mined([["c"], ["a", "b"], ["a", "a", "c"], ["d"]], [2, 9, 5, 1])
    chart = plot.itemsets(found, top=3)
    names = {line["line"]: line["item"] for line in table(chart, "item")}
    dots = {(dot["support"], names[dot["line"]], dot["copies"]) for dot in table(chart, "copies")}
    assert dots == {(9, "a", 1), (9, "b", 1), (5, "a", 2), (5, "c", 1), (2, "c", 1)}
    assert "The 3 most frequent of 4 itemsets" in drawn_text(chart)


def test_items_beyond_the_matrix_share_a_line():
    chart = plot.itemsets(mined([list(range(500)), [499]], [2, 3]))
    assert table(chart, "item")[0]["item"] == "499"
    assert sum(dot["copies"] for dot in table(chart, "copies")) == 501
    assert {"The 40 most used of their 500 items", "460"} <= set(drawn_text(chart))


def drawn_edges(chart):
    """Each edge as the supports of the boxes at its ends, after checking that it crosses none."""
    boxes = table(chart, "split")
    corners = pl.DataFrame(table(chart, "edge"))
    edges = set()
    for route in corners.partition_by("edge"):
        points = route.select("x", "y").rows()
        (start,) = [box for box in boxes if (box["right"], box["middle"]) == points[0]]
        (end,) = [box for box in boxes if (box["left"], box["middle"]) == points[-1]]
        edges.add((start["support"], end["support"]))
        assert all(a[0] < b[0] for a, b in pairwise(points))
        for x, y in points[1:-1]:
            assert not any(x == b["left"] and b["top"] <= y <= b["bottom"] for b in boxes)
    return edges


@pytest.mark.parametrize("seed", range(5))
def test_the_lattice_joins_covers_and_no_boxes_overlap(seed):
    subsets = [set(s) for length in range(1, 7) for s in combinations(range(6), length)]
    family = dict(enumerate(random.Random(seed).sample(subsets, 25), start=1))
    chart = plot.lattice(mined(list(map(sorted, family.values())), list(family)))
    assert drawn_edges(chart) == {
        (i, j)
        for i, x in family.items()
        for j, y in family.items()
        if x < y and not any(x < z < y for z in family.values())
    }
    for a, b in combinations(table(chart, "split"), 2):
        assert a["left"] != b["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]


def test_the_lattice_keeps_groups_apart():
    found = mined([["a"], ["a", "b"], ["a"], ["a", "c"]], [9, 8, 7, 6])
    found = found.select(pl.Series("shop", ["x", "x", None, None]), pl.all())
    assert drawn_edges(plot.lattice(found)) == {(9, 8), (7, 6)}


@pytest.mark.parametrize(
    "extra",
    [
        pl.row_index(),
        pl.row_index().cast(pl.Int64).alias("id"),
        pl.format("set {}", pl.row_index()).alias("name"),
        (pl.col("support") / 10).alias("share"),
    ],
)
def test_a_column_that_tells_rows_apart_costs_no_edges(extra):
    found = mined([["a"], ["a", "b"], ["c"], ["a", "c"]], [9, 8, 7, 6])
    assert drawn_edges(plot.lattice(found.select(extra, pl.all()))) == {(9, 8), (9, 6), (7, 6)}
    grouped = found.select(extra, pl.Series("shop", ["x", "x", "y", "y"]), pl.all())
    assert drawn_edges(plot.lattice(grouped)) == {(9, 8), (7, 6)}


@pytest.mark.parametrize("chart", CHARTS)
def test_a_row_index_changes_no_chart(chart):
    found = result_for(chart, [["a"], ["a", "b"]], [3, 2])
    assert chart(found.with_row_index()).to_dict() == chart(found).to_dict()


def test_groups_of_one_itemset_keep_their_names():
    found = mined([["a"], ["b"]], [3, 2]).select(pl.Series("year", [2020, 2021]), pl.all())
    assert {"2020", "2021"} <= set(drawn_text(plot.itemsets(found)))


def test_charts_of_more_lines_than_altair_takes_in_a_frame():
    rng = random.Random(0)
    wide = mined([rng.sample(range(40), 20) for _ in range(300)], range(300, 0, -1))
    assert len(table(plot.itemsets(wide, top=300), "copies")) == 6000
    long = mined([list(range(at, at + 7)) for at in range(800)], [1] * 800)
    assert len(table(plot.lattice(long, top=800), "line")) == 5600


def test_many_rules_are_thinned_but_keep_their_range_and_their_best():
    rng, count = random.Random(1), 30_000
    found = pl.DataFrame(
        {
            "antecedent": [[rule] for rule in range(count)],
            "consequent": [[-1]] * count,
            "support": [round(10 ** rng.uniform(1, 5)) for _ in range(count)],
            "confidence": [rng.random() for _ in range(count)],
            "lift": [rng.uniform(1, 9) for _ in range(count)],
        }
    )
    for variant in [found.with_columns(confidence=1.0), found]:
        chart = plot.rules(variant)
        points = pl.DataFrame(table(chart, "lift"))
        assert points.height < 5000
        assert points["antecedent"][-1] == str(found["lift"].arg_max())
        assert points["support"].min() < 12 < 90_000 < points["support"].max()
        assert f"{points.height:,} drawn" in chart.title.subtitle[-1]


@pytest.mark.parametrize("chart", CHARTS)
def test_an_empty_result_says_so(chart):
    empty = result_for(chart, [], [], pl.List(pl.String))
    assert any(text.startswith("No ") for text in drawn_text(chart(empty)))


@pytest.mark.parametrize("chart", CHARTS)
def test_group_keys_are_named_and_row_ids_left_out(chart):
    found = result_for(chart, [["a"], ["a"]], [3, 2])
    found = found.select(pl.Series("^a.b$", ["north", "south"]), pl.all(), rows=[987654])
    drawn = chart(found)
    assert "Groups by ^a.b$ are shown together" in drawn_text(drawn)
    spec = json.dumps(drawn.to_dict())
    assert ("south" in spec) == (chart is not plot.spectrum)
    assert "987654" not in spec


@pytest.mark.parametrize("chart", [*NAMING_ITEMS, plot.rules])
@pytest.mark.parametrize(
    ("item", "dtype"),
    [
        (2**63 + 1, pl.UInt64),
        (True, pl.Boolean),
        (float("inf"), pl.Float64),
        (b"\xff", pl.Binary),
        ("tea", pl.Enum(["tea"])),
        (Decimal("1.50"), pl.Decimal(5, 2)),
        (datetime.date(2020, 2, 29), pl.Date),
        ({"size": 2}, pl.Struct({"size": pl.Int64})),
    ],
)
def test_items_of_any_type_are_named(chart, item, dtype):
    drawn = chart(result_for(chart, [[item]], [3], pl.List(dtype)))
    assert json.dumps(str(item)) in json.dumps(drawn.to_dict())


@pytest.mark.parametrize("chart", NAMING_ITEMS)
def test_names_stay_text(chart):
    names = ["</script><b>", "<!--", "__proto__", "datum.x\"'\\", "a\nb\0"]
    drawn = chart(mined([names], [3]))
    texts = {text.replace("\N{WORD JOINER}", "") for text in drawn_text(drawn)}
    assert {*names[:-1], "a b"} <= texts
    assert "</script><b>" not in drawn.to_html()
    assert "<!--" not in json.dumps(drawn.to_dict())


@pytest.mark.parametrize("chart", CHARTS)
def test_the_wrong_frame_is_told_what_it_lacks(chart):
    with pytest.raises(ValueError, match=r"must be a result of .* lacks .*'support'.*'items'"):
        chart(pl.DataFrame({"items": [["a"]]}))
    with pytest.raises(TypeError, match="'support' must hold numbers, not String"):
        chart(result_for(chart, [["a"]], [1]).cast({"support": pl.String}))


@pytest.mark.parametrize("chart", NAMING_ITEMS)
@pytest.mark.parametrize(("top", "error"), [(0, ValueError), (2.5, TypeError), (True, TypeError)])
def test_top_is_checked(chart, top, error):
    with pytest.raises(error, match="`top` must be"):
        chart(mined([["a"]], [1]), top=top)
