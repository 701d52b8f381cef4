"""Large input goes in batches and pieces. Tiny ones must give the same results."""

import io
import random
import signal
import sys
import time
from collections import Counter
from contextlib import contextmanager
from itertools import pairwise, product

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars_itemsets import from_categories, from_long, from_onehot, mine_closed, read_transactions
from polars_itemsets._input.lists import regroup
from polars_itemsets._input.reshape import categories, onehot, shared
from polars_itemsets._input.reshape.runs import Runs


@contextmanager
def batches_of(size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shared, "BATCH", size)
        for module in onehot, categories:
            patch.setattr(module, "_LEAST_ROWS", 1)
        for name, module in list(sys.modules.items()):
            if name.startswith("polars_itemsets._input") and hasattr(module, "PIECE_BYTES"):
                patch.setattr(module, "PIECE_BYTES", size)
        yield


IDS = {
    "integer": lambda key: (key,),
    "string": lambda key: (f"a long invoice number {key}",),
    "pair": lambda key: (key % 2, str(key // 2)),
    "list": lambda key: ([key, None],),
}
ORDERS = {
    "scattered": lambda line: 0,
    "ascending": lambda line: line[0],
    "adjacent": lambda line: line[0] * 5 % 7,
}


@pytest.mark.parametrize("quantity", [None, "n"])
@pytest.mark.parametrize("id_kind", IDS)
def test_adjacent_and_scattered_lines_give_what_a_loop_gives(id_kind, quantity):
    rng, id_of, reached = random.Random(0), IDS[id_kind], Counter()
    ids = [f"id{at}" for at in range(len(id_of(0)))]
    for height, order, size in product([0, 1, 2, 5, 9, 30], ORDERS, [2, 3, 100]):
        drawn = [
            (rng.randrange(6), rng.choice(["a", "b" * 20, None]), rng.randrange(3))
            for _ in range(height)
        ]
        lines, rows = sorted(drawn, key=ORDERS[order]), {}
        for key, item, times in lines:
            copies = 0 if item is None else times if quantity else 1
            rows.setdefault(key, []).extend([item] * copies)
        # The first line only gives the columns their types.
        cells = [(*id_of(key), key % 3 or None, item, n) for key, item, n in [(1, "a", 1), *lines]]
        frame = pl.DataFrame(cells, [*ids, "kept", "item", "n"], orient="row")[1:]
        frame = pl.concat([frame[:5], frame[5:]])
        with batches_of(size):
            found = from_long(frame, ids, "item", quantity=quantity, keep="kept")
            is_grouped = Runs.of(frame[ids]).order is not None
        assert found.rows() == [(*id_of(key), key % 3 or None, row) for key, row in rows.items()]
        n_runs = height - sum(a[0] == b[0] for a, b in pairwise(lines))
        assert is_grouped == (n_runs > len(rows))
        reached[is_grouped, height > size] += 1
    assert len(reached) == 4


@pytest.mark.parametrize("bills", [[1, 1, 2, 3, 3, 3], [1, 3, 2, 1, 3, 3]])
def test_a_kept_column_that_varies_is_found_in_a_later_batch(bills):
    shops = [f"shop {bill}" for bill in bills[:-1]] + ["other"]
    lines = pl.DataFrame({"bill": bills, "shop": shops, "item": 0})
    with batches_of(2), pytest.raises(ValueError, match=r"id \{'bill': 3\}.*'shop 3' and 'other'"):
        from_long(lines, "bill", "item", keep="shop")


@pytest.mark.parametrize("dtype", [pl.Int64, pl.String, pl.Categorical, pl.Enum(["1", "2", "3"])])
def test_rows_of_several_batches_are_mined(dtype):
    lines = pl.DataFrame({"bill": [0, 0, 1, 1, 2, 2, 3], "item": list("1213123")})
    with batches_of(2):
        rows = from_long(lines.cast({"item": dtype}), "bill", "item")
    assert rows["items"].n_chunks() > 1
    found = mine_closed(rows, min_support=2).select(
        pl.col("itemset").cast(pl.List(pl.String)), "support"
    )
    assert sorted(found.rows()) == [(["1"], 3), (["1", "2"], 2), (["3"], 2)]


def test_adjacent_lines_share_their_items_with_the_result():
    lines = pl.DataFrame({"bill": [1, 1, 2], "item": [5, 6, 7]})
    items = from_long(lines, "bill", "item")["items"].to_arrow().values
    assert items.buffers()[1].address == lines["item"].to_arrow().buffers()[1].address


def test_lists_are_right_if_polars_passes_their_elements_in_batches(monkeypatch):
    whole = pl.Expr.map_batches

    def in_two(expr, function, *arguments, **options):
        halves = lambda s: pl.concat([function(s[:1]), function(s[1:])])  # noqa: E731
        return whole(expr, halves, *arguments, **options)

    monkeypatch.setattr(pl.Expr, "map_batches", in_two)
    assert regroup(pl.Series([5, 6, 7]), pl.Series([2, 0, 1])).to_list() == [[5, 6], [], [7]]


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.sampled_from([None, 0, 1, 2])] * 3)), st.integers(1, 9))
def test_batches_change_no_wide_table(rows, size):
    table = pl.DataFrame(rows, dict.fromkeys("abc", pl.Int8), orient="row")

    def reshaped():
        marks = table.select(pl.all() > 0)
        found = from_categories(table), from_onehot(table, counts=True), from_onehot(marks)
        return [frame.rows() for frame in found]

    expected = reshaped()
    with batches_of(size):
        assert reshaped() == expected


def outcome(content, options):
    try:
        return read_transactions(io.BytesIO(content), **options).rows()
    except ValueError as error:
        return str(error)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*'aé1 ,,"\n\n', "\r\n", '"a\nb"', '""', "\n#"]), max_size=20),
    st.sampled_from(
        [
            {},
            {"format": "spmf"},
            {"layout": "baskets"},
            {"layout": "baskets", "skip_lines": 2},
            {"layout": "categories", "has_header": False},
        ]
    ),
    st.integers(1, 6),
)
def test_pieces_change_no_text(parts, options, size):
    content = "".join(parts).encode()
    expected = outcome(content, options)
    with batches_of(size):
        assert outcome(content, options) == expected


@pytest.mark.parametrize(
    "content",
    [
        b'{"items": []}\n\n\n\n\n{"items": [1], "a": null}\n{"a": "x", "items": [2.5]}\n',
        b'{"items": [1], "a": 1}\n{"items": ["b"], "a": {"x": 1}}\n',
        b'{"items": [1], "a": 1}\n{"items": ["b"], "a": true}\n',
        b'["a"]\n[]\n["b", "c"]\n',
        b"B\n\n3\n2\n\na\nb\nc\ntea\ngin\nx.\n..\nXX\n",
        b"tea\ngin\nth\xe9 rum\n",
    ],
)
def test_pieces_change_no_other_format(content):
    expected = outcome(content, {})
    with batches_of(2):
        assert outcome(content, {}) == expected


def test_a_byte_that_is_no_text_is_located():
    with pytest.raises(ValueError, match="byte 0xe9 at position 5,000,002"):
        read_transactions(io.BytesIO(b"tea \n" * 10**6 + b"th\xe9 \n"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs interval timers")
@pytest.mark.parametrize(
    "reshape",
    [
        lambda n: from_long(pl.DataFrame({"id": n // 3, "item": n}), "id", "item"),
        lambda n: from_long(pl.DataFrame({"id": n % 99_999, "item": n}), "id", "item"),
        lambda n: from_onehot(pl.DataFrame({"a": n % 2, "b": n % 2})),
        lambda n: from_categories(pl.DataFrame({"a": n, "b": n})),
    ],
)
def test_signals_are_served_throughout(reshape):
    numbers, served = pl.int_range(10**6, eager=True), [time.process_time()]
    before = signal.signal(signal.SIGALRM, lambda *_: served.append(time.process_time()))
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    try:
        with batches_of(20_000):
            reshape(numbers)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    served.append(time.process_time())
    assert max(b - a for a, b in pairwise(served)) < (served[-1] - served[0]) / 2
