"""Tables of millions of short rows, and the supports at which they are mined.

Each is made once, and kept as an Arrow file of Int32 items in the folder that the environment
variable ITEMSETS_BENCH_CACHE names, or else in the temporary folder.
"""

import os
import tempfile
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from common import SHARED, Workload, load, selected
from numpy.typing import NDArray

CACHE = Path(os.environ.get("ITEMSETS_BENCH_CACHE", Path(tempfile.gettempdir()) / "itemsets-bench"))
ROWS_A_BLOCK = 100_000
# Text of up to 12 bytes lies inside its string view.
ITEMS = {
    "short strings": ("sku {}", pl.String),
    "long strings": ("product number {}", pl.String),
    "Categoricals": ("product number {}", pl.Categorical),
}

Numbers = NDArray[Any]
Random = np.random.Generator
Shape = Callable[[Random, int], tuple[Numbers, Numbers]]
"""Draws so many rows, as the row and the item of each value."""


def draws(random: Random, count: int, items: int, shift: float = 10) -> Numbers:
    """Item k has the weight 1 / (k + shift), near enough."""
    low, high = shift - 0.5, items + shift - 0.5
    return (low * (high / low) ** random.random(count) - low).astype(np.int64)


def ragged(lengths: Numbers, values: Numbers, chosen: Numbers) -> tuple[Numbers, Numbers]:
    """The `chosen` of the lists that have these `lengths` of `values`, as a `Shape` gives them."""
    taken = lengths[chosen]
    rows = np.repeat(np.arange(len(chosen)), taken)
    moves = (lengths.cumsum() - lengths)[chosen] - (taken.cumsum() - taken)
    return rows, values[np.arange(len(rows)) + moves[rows]]


def zipf(random: Random, rows: int) -> tuple[Numbers, Numbers]:
    """1 + Poisson(9) draws from 50,000 items."""
    lengths = 1 + random.poisson(9, rows)
    return np.repeat(np.arange(rows), lengths), draws(random, lengths.sum(), 50_000)


def bundles() -> Shape:
    """Most of each of two bundles, out of 2,000 of 2 to 8 items, and three strays."""
    planted = np.random.default_rng(1)
    lengths = planted.integers(2, 9, 2_000)
    values = draws(planted, lengths.sum(), 20_000, shift=200)

    def shape(random: Random, rows: int) -> tuple[Numbers, Numbers]:
        halves, items = ragged(lengths, values, draws(random, 2 * rows, len(lengths), shift=50))
        kept = random.random(len(items)) < 0.85
        strays = draws(random, 3 * rows, 20_000, shift=200)
        return np.r_[halves[kept] // 2, np.arange(3 * rows) // 3], np.r_[items[kept], strays]

    return shape


def categories() -> Shape:
    """12 columns of 2 to 500 values. Half of a row's cells are those of its class, one of 40."""
    sizes = np.array([2, 3, 4, 5, 8, 12, 20, 30, 50, 100, 200, 500])
    classes = np.random.default_rng(1).integers(sizes, size=(40, len(sizes)))

    def shape(random: Random, rows: int) -> tuple[Numbers, Numbers]:
        typical = classes[draws(random, rows, len(classes), shift=3)]
        free = np.column_stack([draws(random, rows, size, shift=2) for size in sizes])
        cells = np.where(random.random(typical.shape) < 0.5, typical, free)
        return np.repeat(np.arange(rows), len(sizes)), (cells + sizes.cumsum() - sizes).ravel()

    return shape


def mixed(name: str, is_table: bool = False) -> Shape:
    """Each row crosses two of a shared data set, so that few rows are repeats.

    It follows the first on three quarters of the items, or of a table's columns, and the second on
    the others.
    """
    lengths = load(name).list.len().to_numpy().astype(int)
    units, values = np.unique(load(name).explode().to_numpy(), return_inverse=True)
    if is_table:
        labels = (SHARED / "data" / "labels" / f"{name}.txt").read_text().splitlines()
        units = np.unique([labels[item].split("=")[0] for item in units], return_inverse=True)[1]

    def shape(random: Random, rows: int) -> tuple[Numbers, Numbers]:
        parents, items = ragged(lengths, values, random.integers(len(lengths), size=2 * rows))
        of_second = np.bitwise_and(*random.integers(2**63, size=(2, rows)))
        kept = (of_second[parents // 2] >> units[items] % 63) & 1 == parents % 2
        return parents[kept] // 2, items[kept]

    return shape


TABLES: dict[str, tuple[int, Callable[[], Shape]]] = {
    "zipf_3m": (3_000_000, lambda: zipf),
    "zipf_10m": (10_000_000, lambda: zipf),
    "bundles_2m": (2_000_000, bundles),
    "categories_2m": (2_000_000, categories),
    "retail_3m": (3_000_000, lambda: mixed("retail")),
    "bms2_5m": (5_000_000, lambda: mixed("bms2")),
    "adult_1m": (1_000_000, lambda: mixed("adult", is_table=True)),
}

_ITEM_BITS = 17
_SHUFFLES = [np.random.default_rng(seed).permutation(1 << _ITEM_BITS) for seed in (1, 2)]


def block(shape: Shape, number: int, rows: int = ROWS_A_BLOCK) -> pl.Series:
    """Rows without repeats, in which neither an item's number nor its place tells its support."""
    row, item = shape(np.random.default_rng([0, number]), rows)
    keys = np.sort(row << _ITEM_BITS | _SHUFFLES[0][item])
    keys = keys[np.r_[True, keys[1:] != keys[:-1]]]
    offsets = np.searchsorted(keys, np.arange(rows + 1) << _ITEM_BITS)
    items = _SHUFFLES[1][keys & (1 << _ITEM_BITS) - 1].astype(np.int32)
    return pl.Series("items", pa.LargeListArray.from_arrays(offsets, items))


def stored(name: str) -> Path:
    path = CACHE / f"{name}.arrow"
    if not path.exists():
        rows, shape = TABLES[name][0], TABLES[name][1]()
        column = pl.concat(block(shape, number) for number in range(rows // ROWS_A_BLOCK))
        CACHE.mkdir(parents=True, exist_ok=True)
        column.to_frame().write_ipc(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


@lru_cache(maxsize=1)
def read(name: str) -> pl.Series:
    return pl.read_ipc(stored(name))["items"].rechunk()


def as_items(column: pl.Series, items: str) -> pl.Series:
    template, dtype = ITEMS[items]
    return column.list.eval(pl.format(template, pl.element()).cast(dtype)).rechunk()


class Case(Workload):
    @property
    def column(self) -> pl.Series:
        return read(self.data)


CASES = [
    Case("zipf_3m", 3_000, best_peer="LCM 3.0"),
    Case("zipf_3m", 300, best_peer="LCM 3.0"),
    Case("zipf_10m", 10_000, best_peer="LCM 3.0"),
    Case("bundles_2m", 400, best_peer="LCM 3.0"),
    Case("categories_2m", 4_000, best_peer="LCM 3.0"),
    Case("retail_3m", 900, group="shared", best_peer="LCM 3.0"),
    Case("bms2_5m", 2_500, group="shared", best_peer="LCM 3.0"),
    Case("adult_1m", 10_000, group="shared", best_peer="LCM 3.0"),
]


def cases(only: Sequence[str] = ()) -> list[Workload]:
    return [case for case in selected(CASES, only) if SHARED.exists() or case.group != "shared"]
