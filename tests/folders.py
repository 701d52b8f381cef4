"""What the tests of folders and clusters share."""

import random
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
from polars.testing import assert_frame_equal

UNFINISHED = "part-0-unfinished.parquet"


def random_rows(rows, items, density, seed=0):
    draw = random.Random(seed).random
    return [[item for item in range(items) if draw() < density] for _ in range(rows)]


def assert_same_itemsets(found, expected):
    order = [name for name in expected.columns if name != "rows"]
    assert_frame_equal(found.lazy().collect().sort(order), expected.sort(order))


def snapshot(folder):
    return {
        path.name: (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in [folder, *folder.iterdir()]
    }


def parts(folder):
    return sorted(folder.glob("part-?????.parquet"))


def python(script, *arguments):
    """A process that runs `script` with the helpers of this file at hand."""
    prelude = """
from folders import *
from polars_itemsets import sink_closed
from polars_itemsets._cluster import writing
"""
    return subprocess.Popen(
        [sys.executable, "-c", prelude + script, *map(str, arguments)],
        cwd=Path(__file__).parent,
        stdout=subprocess.PIPE,
        text=True,
    )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


ROWS = random_rows(40, 14, 0.5)


SALES = pl.DataFrame({"items": [[1, 2], [1, 3], [1]], "a": [1, 2, 1], "b": [2, 1, 2]})
