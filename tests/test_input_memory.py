"""Small input that would fill the memory is refused, since Polars would end the process."""

import gzip
import io
import subprocess
import sys

import polars as pl
import pytest
from polars_itemsets import (
    _native,
    from_categories,
    from_long,
    from_onehot,
    mine_closed,
    read_transactions,
)
from polars_itemsets._input.files import pieces
from polars_itemsets._runtime import memory

N = 200_000


@pytest.fixture
def two_megabytes(monkeypatch):
    monkeypatch.setattr(memory, "_UNMEASURED_BYTES", 0)
    monkeypatch.setattr(_native, "available_memory", lambda: 2 * 10**6)


def read(content, **options):
    return read_transactions(io.BytesIO(content), **options)


def parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


def numbers(count=N):
    return pl.int_range(count, eager=True)


def one_line(**columns):
    return pl.DataFrame({name: [value] for name, value in columns.items()})


HEADER = ",".join(f"n{at}" for at in range(100)).encode()
TOO_LARGE = {
    "bytes of the file": lambda: read(b"1" * 3 * 10**6),
    "bytes of the unpacked gzip": lambda: read(gzip.compress(b"1\n" * 10**7, 1)),
    "first 400,000 items of the file": lambda: read(b"1\n" * 2 * N),
    "150,000 items of the file": lambda: read(b"a " * 150_000),
    "100,000 items of the file": lambda: read(b"a\n" * 100_000, layout="baskets"),
    "2,002 lines by 100 columns": lambda: read(HEADER + b"\n1,0" * 2001, layout="onehot"),
    "1,000 rows by 1,000 columns": lambda: read(b"".join(b'{"%d":1}\n' % n for n in range(1000))),
    "1,000,000 rows by 1 columns": lambda: read(parquet(pl.select(a=pl.repeat("a", 10**6)))),
    "names that @ITEM lines give": lambda: read(b"@ITEM=1=" + b"a" * 999 + b"\n1" * 3000),
    "30,001 lines": lambda: read(b"a\n" * 30_000, format="cxt"),
    "as `quantity` repeats": lambda: from_long(one_line(a=1, b="x", n=N), "a", "b", quantity="n"),
    "grouping 200,000 lines": lambda: from_long(
        pl.DataFrame({"a": numbers() // 2 % 9, "b": 0}), "a", "b"
    ),
    "as `counts=True` repeats": lambda: from_onehot(one_line(a=N), counts=True),
    "items of the one-hot table": lambda: from_onehot(pl.DataFrame({"a": numbers() >= 0})),
    "3,000 rows by 1 columns": lambda: from_categories(pl.DataFrame({"a" * 999: numbers(3000)})),
    "1,000,000,000,000 items in lists": lambda: mine_closed([range(10**9)] * 1000),
    "the text of 3,000 items": lambda: mine_closed([["a" * 999]] * 3000),
}


@pytest.mark.parametrize("cause", TOO_LARGE)
def test_the_error_names_what_is_too_large(two_megabytes, cause):
    with pytest.raises(MemoryError, match=f"{cause}.* would take about .* 2 MB can be spared"):
        TOO_LARGE[cause]()


def test_what_fits_is_taken_though_it_looks_large(two_megabytes):
    assert read(b"1" + b" " * 10**6 + b"2").rows() == [([1, 2],)]
    assert read((b"a" + b"," * 99 + b"\n") * 5000, layout="baskets").height == 5000
    lines = pl.DataFrame({"bill": numbers(10**6) // 100, "item": numbers(10**6)})
    assert from_long(lines, "bill", "item").height == 10**4


@pytest.mark.parametrize(
    ("line", "options", "row"),
    [(b"1 2\n", {}, [1, 2]), (b"a\n", {}, ["a"]), (b"a,\n", {"layout": "baskets"}, ["a"])],
)
def test_a_file_that_may_just_fit_is_read_in_pieces(two_megabytes, monkeypatch, line, options, row):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 20_000)
    assert read(line * 10**5, **options)["items"].to_list() == [row] * 10**5


def test_reading_in_pieces_stops_when_memory_runs_low(two_megabytes, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 20_000)
    parts = pieces.affordable(b"1\n" * N, "1", 8)
    assert len(next(parts)) < N
    monkeypatch.setattr(_native, "available_memory", lambda: 10**5)
    with pytest.raises(MemoryError, match="200,000 items of the file"):
        next(parts)


def test_small_input_is_not_measured(monkeypatch):
    monkeypatch.delattr(_native, "available_memory")
    assert read(b"a,b\n" + b"1,0\n" * 10**4, layout="onehot").height == 10**4
    assert read(b"1 2\n" * 10**4).height == 10**4


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_no_abort_under_a_real_limit():
    script = """
import gzip, io, resource, polars as pl, polars_itemsets as pi
pi.read_transactions(io.BytesIO(b"a,b\\n1,0"), layout="onehot")  # Starts Polars' threads.
most = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 10**9
resource.setrlimit(resource.RLIMIT_AS, (most, most))
names = ",".join(f"n{at}" for at in range(20_000)).encode()
for call in (
    lambda: pi.from_long(pl.select(a=1, b=pl.lit("x"), n=67_000_000), "a", "b", quantity="n"),
    lambda: pi.read_transactions(io.BytesIO(gzip.compress(b"1\\n" * 2**19) * 100)),
    lambda: pi.read_transactions(io.BytesIO(names + b"\\n1,0" * 50_000), layout="onehot"),
):
    try:
        call()
    except MemoryError as error:
        print(type(error).__name__)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["InputTooLargeError"] * 3, done.stderr
