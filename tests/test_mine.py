"""The meaning of the result, and of the options in any combination."""

import json
from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import ALGORITHMS, TUNED, all_but_one, calls, expected, itemsets, random_baskets
from polars.testing import assert_frame_equal
from polars_itemsets import (
    _native,
    closed_spectrum,
    count_closed,
    mine_closed,
    mine_frequent,
    mine_maximal,
)

LEVELS = _native.instruction_sets()
THREADS = st.sampled_from([1, 3])


@pytest.fixture(autouse=True)
def best_instruction_set_afterwards():
    yield
    _native.use_instruction_set(LEVELS[0])


CASES = {
    "equal rows": ("mn mn mn mn", {}, "mn:4"),
    "an item that all rows hold": ("ka kb kc", {}, "k:3 ak:1 bk:1 ck:1"),
    "a row that holds all items": ("wxyz wx z", {}, "wx:2 z:2 wxyz:1"),
    "an intersection that is no row": ("abx aby", {}, "ab:2 abx:1 aby:1"),
    "a share that rounds up when multiplied": (
        "a " * 7 + "b " * 93,
        {"min_support": 0.07},
        "b:93 a:7",
    ),
    "a share that rounds down when multiplied": (
        "a " * 29 + "b " * 71,
        {"max_support": 0.29},
        "a:29",
    ),
    "inclusive bounds": ("a a b b b c", {"min_support": 2, "max_support": 2}, "a:2"),
    "1 is a count": ("ab a", {"min_support": 1}, "a:2 ab:1"),
    "1.0 is all rows": ("ab a", {"min_support": 1.0}, "a:2"),
    "empty rows count in a share": ("ab a - -", {"min_support": 0.5}, "a:2"),
    "short rows count in a share": ("ab ab c d e", {"min_support": 0.5, "minlen": 2}, ""),
    "rows without the item count in a share": (
        "a b b",
        {"min_support": 0.5, "containing": "a"},
        "",
    ),
    "repeats count once": ("aab ab", {}, "ab:2"),
    "repeats do not lengthen a row": ("aaa ab", {"minlen": 2}, "ab:1"),
    "a multiset": ("aab aaa ab", {"multiset": True}, "a:3 aa:2 ab:2 aaa:1 aab:1"),
    "a multiset's length": ("aaa ab", {"multiset": True, "minlen": 3}, "aaa:1"),
    "copies are required": ("aab ab", {"multiset": True, "containing": ["a", "a"]}, "aab:1"),
    "maxlen never shortens": ("abc abc a", {"maxlen": 2}, "a:3"),
    "ignoring changes what is closed": ("ab ac", {"ignore": ["b", "c"]}, "a:2"),
    "an item that the data lacks": ("ab", {"containing": "q"}, ""),
    "top_k breaks ties as the order does": ("c b ad", {"top_k": 2}, "ad:1 b:1"),
    "nothing passes": ("a b", {"min_support": 2}, ""),
}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("case", CASES)
def test_cases(case, algorithm):
    rows, options, answer = CASES[case]
    found = mine_closed(
        [list(row.strip("-")) for row in rows.split()], algorithm=algorithm, **options
    )
    assert " ".join(f"{''.join(items)}:{support}" for items, support, _ in found.rows()) == answer


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_shared_cases(shared, algorithm):
    for case in map(json.loads, (shared / "cases.jsonl").read_text().splitlines()):
        found = mine_closed(case["rows"], algorithm=algorithm, **case["options"])
        assert found.rows() == [(*row, len(row[0])) for row in case["closed"]], case["case"]


@settings(max_examples=300)
@given(calls(), st.sampled_from(LEVELS), THREADS)
def test_every_miner_agrees_with_the_oracle(call, level, threads):
    frame, options = call
    _native.use_instruction_set(level)
    answer = expected(frame, **options)
    for algorithm in TUNED if "weight" in options else ALGORITHMS:
        found = mine_closed(frame, algorithm=algorithm, threads=threads, **options)
        assert found.rows() == answer, algorithm
        assert found.schema["itemset"] == frame.schema["items"]
    unsorted = mine_closed(frame.lazy(), sort=False, **options)
    assert sorted(unsorted.rows(), key=repr) == sorted(answer, key=repr)


@settings(max_examples=200)
@given(calls(), st.sampled_from(LEVELS), THREADS)
def test_maximal(call, level, threads):
    frame, options = call[0], {"min_support": 2, **call[1]}
    _native.use_instruction_set(level)
    found = mine_maximal(frame, threads=threads, **options)
    assert found.rows() == expected(frame, "maximal", **options)


@settings(max_examples=200)
@given(calls(without=["multiset"]), st.sampled_from(LEVELS), THREADS)
def test_frequent(call, level, threads):
    frame, options = call
    options = options if "top_k" in options else {"min_support": 2, **options}
    _native.use_instruction_set(level)
    found = mine_frequent(frame, threads=threads, **options)
    assert found.rows() == expected(frame, "frequent", **options)


@given(calls(without=["top_k", "row_ids"]), st.sampled_from(ALGORITHMS))
def test_the_spectrum_and_the_count(call, algorithm):
    frame, options = call
    algorithm = "auto" if "weight" in options else algorithm
    answer = expected(frame, **options)
    cells = Counter((*keys, length, support) for *keys, _, support, length in answer)
    groups = list(dict.fromkeys(cell[:-2] for cell in cells))
    order = sorted(cells, key=lambda cell: (groups.index(cell[:-2]), cell[-2:]))
    found = closed_spectrum(frame, algorithm=algorithm, **options)
    assert found.rows() == [(*cell, cells[cell]) for cell in order]
    if "group_by" not in options:
        assert count_closed(frame, algorithm=algorithm, **options) == len(answer)


@pytest.mark.parametrize("size", [31, 32, 33, 64, 65, 96, 97, 128, 129, 256, 257])
def test_both_sides_of_each_bitset_width(size):
    for frame in random_baskets(size, size, 7, 0.5), random_baskets(size, 7, size, 0.5):
        answer = itemsets(frame["items"].to_list())
        for level in LEVELS:
            _native.use_instruction_set(level)
            for algorithm in ALGORITHMS:
                assert mine_closed(frame, algorithm=algorithm).rows() == answer, (level, algorithm)


@pytest.mark.parametrize("shape", [(70, 36, 0.55), (45, 400, 0.3), (4000, 300, 0.03)])
def test_equal_data_gives_an_equal_frame(shape):
    frame = random_baskets(1, *shape)
    first = mine_closed(frame, algorithm="prefix_tree", threads=1)
    assert first.height > 30_000, "too few for threads to start"
    assert first["itemset"].n_unique() == first.height
    shuffled = frame.sample(fraction=1.0, shuffle=True, seed=0).select(pl.all().list.reverse())
    for level, algorithm in zip(LEVELS * 2, TUNED * 2, strict=False):
        _native.use_instruction_set(level)
        assert mine_closed(shuffled, algorithm=algorithm, threads=3).equals(first)
        assert mine_closed(frame, algorithm=algorithm, top_k=9999, threads=3).equals(first[:9999])


def test_groups_of_all_sizes_on_several_threads():
    frame = random_baskets(2, 3000, 24, 0.4)
    frame = frame.with_columns(key=pl.int_range(pl.len()).mod(600).clip(0, 400), at=pl.row_index())
    found = mine_closed(frame, group_by="key", row_ids=True, threads=3)
    alone = [
        mine_closed(group, row_ids="at", threads=1).select(pl.lit(key, pl.Int64).alias("key"), "*")
        for (key,), group in frame.group_by("key", maintain_order=True)
    ]
    assert found.equals(pl.concat(alone))


def test_top_k_needs_no_threshold_on_astronomical_data():
    found = mine_closed(all_but_one(80), top_k=82)
    assert found["itemset"].to_list() == [*([item] for item in range(80)), [0, 1], [0, 2]]


def test_top_k_frequent_does_not_list_all_subsets_of_a_long_row():
    found = mine_frequent([range(70), [0]], top_k=4)
    assert found["itemset"].to_list() == [[0], [*range(70)], [*range(69)], [*range(68), 69]]


def test_top_k_does_not_change_what_is_maximal():
    rows = [[item] for item in range(3000) for _ in range(3)] + [
        [item, -1 - item] for item in range(3000)
    ]
    assert mine_maximal(rows, min_support=1, top_k=2).rows() == [
        ([-3000, 2999], 1, 2),
        ([-2999, 2998], 1, 2),
    ]


def test_a_large_quantity_in_a_multiset():
    found = mine_closed([[7] * 100_000 + [1], [7] * 99_999, [1]], multiset=True, row_ids=True)
    assert found.drop("itemset").rows() == [(2, 99_999, [0, 1]), (2, 1, [0, 2]), (1, 100_001, [0])]


@pytest.mark.parametrize("min_support", [1, 99])
def test_schemas_also_of_empty_results(min_support):
    frame = pl.DataFrame({"id": ["p"], "items": [[1]], "group": [1.5], "count": [True]})
    plain = {"itemset": pl.List(pl.Int64), "support": pl.Int64, "length": pl.UInt32}
    for mine in mine_closed, mine_maximal, mine_frequent:
        assert mine(frame, min_support=min_support).schema == pl.Schema(plain)
        found = mine(frame, min_support=min_support, group_by=["count", "group"], row_ids=True)
        keys = {"count": pl.Boolean, "group": pl.Float64}
        assert found.schema == pl.Schema(keys | plain | {"rows": pl.List(pl.UInt32)})
        assert mine(frame, min_support=min_support, row_ids="id")["rows"].dtype == pl.List(str)
    spectrum = closed_spectrum(frame, min_support=min_support, group_by="id")
    assert spectrum.schema == pl.Schema(
        {"id": pl.String, "length": pl.UInt32, "support": pl.Int64, "count": pl.Int64}
    )


SALES = pl.DataFrame({"items": [[1, 2], [1], [3]], "shop": [7, 7, 8], "n": [1, 2, 3]})


@pytest.mark.parametrize("lazy", [False, True])
def test_columns_may_be_expressions(lazy):
    data = SALES.lazy() if lazy else SALES
    found = mine_closed(data, pl.col("items") * 2, weight=pl.col("n") - 1, group_by=-pl.col("shop"))
    assert found.rows() == [(-7, [2], 1, 1), (-8, [6], 2, 1)]
    for key in pl.lit(8, pl.Int64).alias("shop"), pl.col("shop").max():
        assert mine_closed(data, group_by=key).rows() == [(8, *row) for row in expected(SALES)]


@pytest.mark.parametrize("lazy", [False, True])
def test_a_column_name_is_never_a_pattern(lazy):
    odd = SALES.rename({"items": "*", "shop": "^s$", "n": "^.*$"})
    found = mine_closed(odd.lazy() if lazy else odd, group_by="^s$", weight="^.*$")
    assert found.rows() == expected(SALES, group_by="shop", weight="n")


def test_a_selector_of_no_keys_means_no_groups():
    assert_frame_equal(mine_closed(SALES, group_by=pl.selectors.float()), mine_closed(SALES))
