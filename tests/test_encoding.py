"""Each way of coding items, on columns that are large enough for threads to start."""

import random
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from functools import cache

import polars as pl
import pyarrow as pa
import pytest
from polars_itemsets import closed_itemsets, count_closed, count_support, mine_closed

ITEMS = 6000
NUMBERS = range(ITEMS)
HALF = ITEMS // 2


def texts(lengths):
    """Of any length, they differ in a few bytes only, and those are anywhere."""
    draw = random.Random(1)
    found = set()
    while len(found) < ITEMS:
        letters = ["x"] * draw.choice(lengths)
        for _ in range(3):
            letters[draw.randrange(len(letters))] = draw.choice("\0abcdefgh")
        found.add("".join(letters))
    return sorted(found)


def shuffled_categories():
    names = sorted(map(str, NUMBERS))
    dtype = pl.Categorical(pl.Categories.random())
    unused = [f"unused {number}" for number in NUMBERS]
    coded = pl.Series(random.Random(1).sample(names + unused, 2 * ITEMS), dtype=dtype)
    return pl.Series(names, dtype=coded.dtype)


# Each ascends.
VOCABULARIES = {
    "close": lambda: pl.Series([n - HALF for n in NUMBERS]),
    "close and large": lambda: pl.Series([2**63 - HALF + n for n in NUMBERS], dtype=pl.UInt64),
    "dates": lambda: pl.Series([date(2020, 1, 1) + timedelta(n) for n in NUMBERS]),
    "scattered": lambda: pl.Series([(n - HALF) << 40 for n in NUMBERS]),
    "scattered narrow": lambda: pl.Series([(n - HALF) << 16 for n in NUMBERS], dtype=pl.Int32),
    "scattered wide": lambda: pl.Series([(n - HALF) << 70 for n in NUMBERS], dtype=pl.Int128),
    "decimals": lambda: pl.Series([Decimal(n - HALF) * 1000 for n in NUMBERS]),
    "floats": lambda: pl.Series([(n - HALF) / 8 for n in NUMBERS], dtype=pl.Float32),
    "short text": lambda: pl.Series(texts(range(1, 13))),
    "numbered text": lambda: pl.Series(sorted(f"product number {n}" for n in NUMBERS)),
    "any text": lambda: pl.Series(texts(range(1, 80))),
    "bytes": lambda: pl.Series(texts([12, 13, 28, 29, 60, 61])).cast(pl.Binary),
    "categorical": shuffled_categories,
    "enum": lambda: pl.Series(names := [str(-n) for n in NUMBERS], dtype=pl.Enum(names)),
    "structs": lambda: pl.Series([{"a": n // 100, "b": f"{n % 100:02}"} for n in NUMBERS]),
}


@cache
def baskets():
    """Rows of positions in a vocabulary, with nulls. The bundles share no item."""
    draw = random.Random(1)
    order = draw.sample(NUMBERS, ITEMS)
    bundles = []
    while order:
        bundles.append([order.pop() for _ in range(min(len(order), draw.choice([1, 2, 3, 12])))])
    rows = draw.choices([*bundles, *[[], None] * 20], k=70_000)
    return [row and [*row, None] if draw.random() < 0.05 else row for row in rows]


def lists_of(vocabulary, rows):
    positions = pl.DataFrame({"at": rows}, schema={"at": pl.List(pl.UInt32)})
    long = positions.with_row_index().explode("at", empty_as_null=True, keep_nulls=True)
    long = long.with_columns(items=vocabulary.gather(long["at"]))
    lists = long.group_by("index", maintain_order=True).agg("items")["items"]
    cut = pl.col("items").list.head(pl.lit(positions["at"].list.len()))
    return lists.to_frame().select(cut).to_series()


def in_chunks(column):
    """The same rows, as slices of uneven length. The first follows other rows in its buffers."""
    padded = pl.concat([column.tail(7), column], rechunk=True)
    cuts = [(7, 1), (8, 0), (8, 20_001), (20_009, 3), (20_012, None)]
    return pl.concat([padded.slice(*cut) for cut in cuts], rechunk=False)


def bundles_in(rows, minlen=1, ignored=()):
    """The closed itemsets of `rows`, and the rows of each."""
    found = {}
    for number, row in enumerate(rows):
        items = tuple(sorted(at for at in row or [] if at is not None and at not in ignored))
        if len(items) >= minlen:
            found.setdefault(items, []).append(number)
    return sorted(found.items(), key=lambda entry: entry[1])


def assert_finds(found, vocabulary, expected):
    values = vocabulary.to_list()
    assert found["itemset"].dtype == pl.List(vocabulary.dtype)
    found = found.sort(pl.col("rows").list.first()).select("itemset", "rows")
    assert found.rows() == [([values[at] for at in items], rows) for items, rows in expected]


@pytest.mark.parametrize("name", VOCABULARIES)
def test_tall_columns(name):
    vocabulary, rows = VOCABULARIES[name](), baskets()
    whole = lists_of(vocabulary, rows)
    assert_finds(mine_closed(whole, row_ids=True, threads=1), vocabulary, bundles_in(rows))

    ignore = vocabulary.gather_every(50)
    found = mine_closed(in_chunks(whole), row_ids=True, threads=3, minlen=3, ignore=ignore)
    assert_finds(found, vocabulary, bundles_in(rows, 3, range(0, ITEMS, 50)))


@pytest.mark.parametrize("name", ["close", "any text", "categorical", "enum"])
def test_tall_columns_in_an_expression(name):
    vocabulary, rows = VOCABULARIES[name](), baskets()
    frame = in_chunks(lists_of(vocabulary, rows)).to_frame()
    found = frame.select(closed_itemsets("items")).to_series().struct.unnest()
    values = vocabulary.to_list()
    expected = [([values[at] for at in items], len(ids)) for items, ids in bundles_in(rows)]
    assert sorted(found.select("itemset", "support").rows()) == sorted(expected)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["numbered text", "any text"])
def test_text_with_bytes_of_its_own_in_each_chunk(name, threads):
    vocabulary, rows = VOCABULARIES[name](), baskets()
    values = vocabulary.to_list()
    spelled = [row and [at if at is None else values[at] for at in row] for row in rows]
    chunks = [pl.Series(spelled[first : first + 30_000]) for first in range(0, len(rows), 30_000)]
    found = mine_closed(pl.concat(chunks, rechunk=False), row_ids=True, threads=threads)
    assert_finds(found, vocabulary, bundles_in(rows))


def test_equal_views_into_different_buffers_are_different_items():
    words = ["product number 1", "product number 2"]
    chunks = [pl.Series([word]).gather([0] * 1000).reshape((500, 2)) for word in words]
    found = mine_closed(pl.concat(chunks, rechunk=False))
    assert found.rows() == [([word], 500, 1) for word in words]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dtype", [pl.Int64, pl.String])
def test_more_items_than_two_bytes_can_number(dtype, threads):
    at = pl.int_range(300_000)
    column = pl.select(items=((at % 100_000) * 2**33).cast(dtype)).to_series()
    found = mine_closed(column.reshape((150_000, 2)), threads=threads)
    pairs = column.head(100_000).reshape((50_000, 2)).to_list()
    assert found.rows() == [(pair, 3, 2) for pair in sorted(map(sorted, pairs))]


@pytest.mark.parametrize("dtype", [pl.Int8, pl.UInt8])
def test_a_narrow_type_with_all_its_values_as_items(dtype):
    ends = [-128, 127] if dtype == pl.Int8 else [0, 255]
    rows = [ends, [5, None]] * 10_000
    found = mine_closed(pl.Series(rows, dtype=pl.Array(dtype, 2)))
    assert sorted(found.rows()) == sorted([(ends, 10_000, 2), ([5], 10_000, 1)])


@pytest.mark.parametrize("threads", [1, 3])
def test_the_first_zero_stands_for_both_whichever_thread_meets_it(threads):
    rows = [[-0.0, float("nan")]] + [[0.0, float("nan")]] * 200_000
    assert str(mine_closed(pl.Series(rows), threads=threads).rows()) == "[([-0.0], 200001, 1)]"


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("step", [1, 2**40])
def test_values_behind_null_rows_and_null_items(step, threads):
    numbers = pl.int_range(600_000, eager=True)
    values = (numbers % 14 * step).to_arrow()
    valid = (numbers % 14 != 3).to_arrow().buffers()[1]
    values = pa.Array.from_buffers(values.type, len(values), [valid, values.buffers()[1]])
    hidden = (numbers.head(300_000) % 3 == 0).to_arrow()
    offsets = pl.int_range(0, 600_001, 2, eager=True).to_arrow()
    lists = pa.LargeListArray.from_arrays(offsets, values, mask=hidden)
    counts = Counter(row % 7 * 2 for row in range(300_000) if row % 3)
    expected = [([n * step for n in (at, at + 1) if n != 3], count) for at, count in counts.items()]
    found = mine_closed(pa.table({"items": lists}), threads=threads)
    assert sorted(found.select("itemset", "support").rows()) == sorted(expected)


def test_a_few_rows_of_a_column_with_many_categories():
    column = pl.int_range(200_000, eager=True).cast(pl.String)
    lists = column.cast(pl.Categorical(pl.Categories.random())).reshape((100_000, 2)).arr.to_list()
    found = mine_closed(pl.concat([lists.slice(4, 2), lists.tail(1)]), ignore=["8", "77"])
    assert sorted(found["itemset"].to_list()) == [["10", "11"], ["199998", "199999"], ["9"]]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dtype", [pl.Int8, pl.UInt32, pl.Int64, pl.Int128])
def test_many_weights(dtype, threads):
    row = pl.int_range(300_000)
    frame = pl.select(items=pl.concat_list(row % 2), n=(row % 100).cast(dtype))
    frame = pl.concat([frame.slice(0, 70_001), frame.slice(70_001)], rechunk=False)
    found = count_support(frame, [[0], [1]], weight="n", threads=threads)
    assert found.to_series(-1).to_list() == [3000 * sum(range(odd, 100, 2)) for odd in (0, 1)]

    for bad in [None, *[-1] * dtype.is_signed_integer()]:
        spoiled = pl.concat([frame, frame.head(2).with_columns(n=pl.lit(bad, dtype))])
        with pytest.raises(ValueError, match=f"is {bad or 'null'} in row 300000"):
            count_closed(spoiled, weight="n", threads=threads)
