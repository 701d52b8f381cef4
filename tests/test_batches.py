"""Input that is read in batches and reduced gives what the collected frame gives."""

import errno
import io
import os
import random
import signal
import tempfile

import polars as pl
import pytest
from folders import ROWS, assert_same_itemsets, parts, python, snapshot
from large_inputs import FUNCTIONS, in_batches, random_options, random_table, result
from polars.io.plugins import register_io_source
from polars.testing import assert_frame_equal
from polars_itemsets import (
    count_closed,
    from_long,
    mine_closed,
    sink_closed,
)
from polars_itemsets._cluster import writing
from polars_itemsets._engine.reading import stream
from test_inputs import ROWS as POSITIONS
from test_inputs import VOCABULARIES, column

TABLE = pl.DataFrame({"items": ROWS})


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_every_function_and_option(function, reductions):
    found = 0
    for seed in range(40):
        draw = random.Random(seed)
        table = random_table(draw)
        options = random_options(draw, function, table)
        expected = result(function, table, options)
        lazy = in_batches(table, draw.choice([7, 25, 60]))
        assert_frame_equal(result(function, lazy, options), expected)
        assert len(reductions) == seed + 1
        found += expected.height > 0
    assert found >= 20


def test_only_frequent_items_are_held_and_equal_rows_once(reductions):
    table = pl.DataFrame({"items": [["a", f"rare {n}", "bc"[n % 2]] for n in range(40)]})
    found = mine_closed(in_batches(table, 10), min_support=0.5)
    assert found.rows() == [(["a"], 40, 1), (["a", "b"], 20, 2), (["a", "c"], 20, 2)]
    [request] = reductions
    assert request.vocabulary.to_list() == ["a", "b", "c"]
    assert (request.items.dtype, request.items.to_list()) == (pl.List(pl.UInt16), [[0, 1], [0, 2]])
    assert request.columns["weight"].to_list() == [20, 20]


def test_a_share_is_of_all_rows_and_may_be_met_exactly(reductions):
    table = pl.DataFrame({"items": [[1, 2]] * 7 + [[3, 4]] * 6 + [[], None, [5]] * 4})
    assert mine_closed(in_batches(table, 4), min_support=0.28, minlen=2).rows() == [([1, 2], 7, 2)]
    assert reductions


@pytest.mark.parametrize("vocabulary", VOCABULARIES, ids=lambda series: str(series.dtype)[:30])
def test_item_types(vocabulary, reductions):
    table = column(vocabulary, POSITIONS).to_frame()
    for options in ({"min_support": 4}, {"containing": vocabulary[2:], "ignore": vocabulary[:1]}):
        found, expected = (mine_closed(data, **options) for data in (in_batches(table, 3), table))
        assert (found.schema, found.rows()) == (expected.schema, expected.rows())
    assert len(reductions) == 2


@pytest.mark.parametrize(
    "rows", [[[], []], [None, [None]], [[-0.0, float("nan")], [0.0], [0.0, 1.0]], [[True], [False]]]
)
def test_odd_items(rows, reductions):
    table = pl.DataFrame({"items": rows})
    found, expected = mine_closed(in_batches(table, 1)), mine_closed(table)
    assert (found.schema, repr(found.rows())) == (expected.schema, repr(expected.rows()))
    assert reductions


def test_arrays_and_more_items_than_fit_two_bytes(reductions):
    table = (pl.int_range(140_000, eager=True) % 70_000).reshape((-1, 2)).to_frame("items")
    assert count_closed(in_batches(table, 40_000), min_support=2) == 35_000
    assert reductions[0].items.dtype == pl.List(pl.UInt32)


def test_expressions_see_the_whole_column(reductions):
    table = TABLE.with_columns(price=pl.int_range(pl.len()) ** 2)
    options = {
        "group_by": pl.col("price") > pl.col("price").mean(),
        "weight": pl.col("price").rank("dense", descending=True),
        "min_support": 0.3,
    }
    items = pl.col("items").shift(1)
    found = mine_closed(in_batches(table, 5), items, **options)
    assert_frame_equal(found, mine_closed(table, items, **options))
    assert reductions


@pytest.mark.parametrize("is_large", [False, True])
def test_a_source_is_read_once(is_large, request):
    reductions = request.getfixturevalue("reductions") if is_large else []
    once = TABLE.iter_slices(5)
    source = register_io_source(lambda *_: once, schema=TABLE.schema)
    assert_frame_equal(mine_closed(source, min_support=8), mine_closed(TABLE, min_support=8))
    assert len(reductions) == is_large


def test_small_input_and_input_without_a_threshold_are_held(reductions, monkeypatch):
    monkeypatch.setattr(stream, "_HEADROOM", 4)
    assert count_closed(in_batches(TABLE, 5)) == count_closed(TABLE)
    monkeypatch.setattr(stream, "HELD_BYTES", 10**6)
    assert count_closed(in_batches(TABLE, 5), min_support=9) == count_closed(TABLE, min_support=9)
    assert_frame_equal(mine_closed(TABLE.lazy().clear()), mine_closed(TABLE.clear()))
    assert not reductions


def test_batches_that_were_held_are_coded_when_more_come(reductions, monkeypatch):
    monkeypatch.setattr(stream, "HELD_BYTES", 15_000)
    monkeypatch.setattr(stream, "BATCH_BYTES", 5000)
    options = {"min_support": 8, "row_ids": True}
    assert_frame_equal(mine_closed(in_batches(TABLE, 3), **options), mine_closed(TABLE, **options))
    assert reductions


@pytest.mark.parametrize(
    "weights", [[1] * 9 + [-1], [1] * 9 + [None], [2**62] * 10, [0.5] * 10, ["1"] * 10]
)
def test_wrong_weights_get_the_same_error(weights, reductions):
    table = pl.DataFrame({"items": [[1]] * 10, "n": weights})
    with pytest.raises((ValueError, TypeError)) as expected:
        mine_closed(table, weight="n", min_support=0.5)
    with pytest.raises(expected.type) as found:
        mine_closed(in_batches(table, 4), weight="n", min_support=0.5)
    assert str(found.value) == str(expected.value)


def test_errors_keep_their_type(reductions):
    lazy = in_batches(TABLE.with_columns(support=1), 5)
    with pytest.raises(TypeError, match="must be a List or Array column"):
        mine_closed(lazy, "support")
    with pytest.raises(TypeError, match="`containing` holds values of type"):
        mine_closed(lazy, containing="tea")
    with pytest.raises(ValueError, match="has the name of a column of the result"):
        mine_closed(lazy, group_by="support")
    with pytest.raises(ValueError, match="null"):
        mine_closed(from_long(pl.LazyFrame({"id": [1, None], "item": 1}), "id", "item"))


def test_a_full_disk_is_explained(reductions, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", Full)
    with pytest.raises(OSError, match=r"No space left.*TMPDIR") as caught:
        mine_closed(in_batches(TABLE, 5), min_support=2)
    assert caught.value.errno == errno.ENOSPC


@pytest.mark.parametrize("vocabulary", VOCABULARIES[30::4], ids=lambda it: str(it.dtype)[:30])
def test_a_folder_has_the_fingerprints_of_the_collected_frame(vocabulary, reductions, tmp_path):
    table = column(vocabulary, POSITIONS).to_frame().with_columns(n=2, shop=pl.int_range(7) % 2)
    options = {"min_support": 3, "weight": "n", "group_by": "shop"}
    found = sink_closed(in_batches(table, 2), tmp_path, **options).collect()
    assert sorted(map(repr, found.rows())) == sorted(
        map(repr, mine_closed(table, **options).rows())
    )
    before = snapshot(tmp_path)
    sink_closed(table, tmp_path, **options)
    assert reductions and snapshot(tmp_path) == before


def test_a_folder_knows_rows_that_differ_only_in_a_rare_item(reductions, tmp_path):
    sink_closed(in_batches(pl.DataFrame({"items": [[1], [1, 2]]}), 1), tmp_path, min_support=2)
    with pytest.raises(FileExistsError, match="other data"):
        sink_closed(in_batches(pl.DataFrame({"items": [[1], [1, 3]]}), 1), tmp_path, min_support=2)


def test_a_folder_resumes_wherever_batches_end(reductions, small_parts, tmp_path):
    sink_closed(in_batches(TABLE, 5), tmp_path, min_support=2)
    first, *others = parts(tmp_path)
    first.unlink()
    before = snapshot(tmp_path)
    found = sink_closed(in_batches(TABLE, 11), tmp_path, min_support=2)
    assert others and all(snapshot(tmp_path)[part.name] == before[part.name] for part in others)
    assert_same_itemsets(found, mine_closed(TABLE, min_support=2))


def test_parts_of_a_held_and_of_a_reduced_table_never_mix(unfinished, reductions, monkeypatch):
    written, write = [], writing._write_part
    monkeypatch.setattr(writing, "_write_part", lambda *all: written.append(all) or write(*all))
    assert_same_itemsets(sink_closed(in_batches(TABLE, 5), unfinished), mine_closed(TABLE))
    assert len(written) == len(parts(unfinished))


def test_polars_reads_little_ahead_and_only_for_us(monkeypatch):
    name, seen = "POLARS_ROW_GROUP_PREFETCH_SIZE", []
    lazy = TABLE.lazy().map_batches(lambda table: seen.append(os.environ[name]) or table)
    monkeypatch.delenv(name, raising=False)
    count_closed(lazy)
    assert name not in os.environ
    monkeypatch.setenv(name, "77")
    count_closed(lazy)
    assert seen == [str(2 * pl.thread_pool_size()), "77"] and os.environ[name] == "77"


def test_progress_shows_while_reading(reductions, capsys):
    mine_closed(in_batches(TABLE, 5), min_support=8, progress=True)
    assert "reading 5 rows" in capsys.readouterr().err


@pytest.mark.parametrize("step", ["", ".sort('items')"])
def test_ctrl_c_stops_an_endless_source(step):
    script = f"""
import itertools
from polars.io.plugins import register_io_source
from polars_itemsets import mine_closed
from polars_itemsets._engine.reading import stream
stream.HELD_BYTES = stream.BATCH_BYTES = 1
table = pl.DataFrame({{"items": ROWS}})
def source(*_):
    for number in itertools.count():
        print("read", flush=True) if number == 5 else time.sleep(0.005)
        yield table
try:
    mine_closed(register_io_source(source, schema=table.schema){step}, min_support=2)
except KeyboardInterrupt:
    print("stopped", flush=True)
"""
    with python(script) as process:
        try:
            assert process.stdout.readline() == "read\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[0] == "stopped\n"
        finally:
            process.kill()
