"""What the benchmarks share: data, workloads, timing and tables."""

import argparse
import csv
import math
import multiprocessing
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import Any, Literal, NamedTuple, TypeVar
from unittest.mock import patch

import numpy as np
import polars as pl
import polars_itemsets
from numpy.typing import NDArray

T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
IMAGES = ROOT / "docs" / "images"

Algorithm = Literal["auto", "prefix_tree", "tripleeye"]
MINERS: list[Algorithm] = ["prefix_tree", "tripleeye"]


def baskets(rows: NDArray[Any], items: NDArray[Any]) -> pl.Series:
    """The list column in which row `rows[k]` holds `items[k]`."""
    pairs = pl.DataFrame({"row": rows, "items": items}).cast(pl.Int64).unique().sort(pl.all())
    return pairs.group_by("row", maintain_order=True).agg("items")["items"]


def dense(rows: int, items: int, density: float, seed: int = 0) -> pl.Series:
    """Independent items, whose shares of the rows spread around `density`."""
    random = np.random.default_rng(seed)
    shares = random.beta(4 * density, 4 * (1 - density), items)
    return baskets(*np.nonzero(random.random((rows, items)) < shares))


def zipf_items(count: int, items: int, seed: int = 0) -> NDArray[np.int64]:
    """Draws in which the k-th item comes about 1/k as often as the first."""
    return ((items + 1) ** np.random.default_rng(seed).random(count)).astype(np.int64) - 1


def zipf(rows: int, items: int, length: int, seed: int = 0) -> pl.Series:
    """Shop baskets: a few popular items, a long tail, and `length` draws a row on average."""
    lengths = np.random.default_rng(seed + 1).geometric(1 / length, rows)
    return baskets(np.repeat(np.arange(rows), lengths), zipf_items(lengths.sum(), items, seed))


def bundles(rows: int, items: int, length: int, seed: int = 0) -> pl.Series:
    """Each row holds nine tenths of two of 100 planted bundles of `length`, and five strays."""
    random = np.random.default_rng(seed)
    planted = random.integers(items, size=(100, length))
    chosen = planted[random.integers(100, size=(rows, 2))].reshape(rows, -1)
    drawn = np.hstack([chosen, random.integers(items, size=(rows, 5))])
    kept = random.random(drawn.shape) < 0.9
    return baskets(np.nonzero(kept)[0], drawn[kept])


def wide(rows: int, genes: int, seed: int = 0) -> pl.Series:
    """Few samples of many correlated genes: item 2g is gene g high, and 2g + 1 is it low."""
    random = np.random.default_rng(seed)
    levels = random.normal(size=(rows, 4)) @ random.normal(size=(4, genes))
    levels += 3 * random.normal(size=(rows, genes))
    levels /= levels.std(axis=0)
    sample, gene = np.nonzero(abs(levels) > 1)
    return baskets(sample, 2 * gene + (levels[sample, gene] < 0))


GENERATED: dict[str, Callable[[], pl.Series]] = {
    "dense": lambda: dense(2_000, 40, 0.4),
    "dense_square": lambda: dense(200, 150, 0.3),
    "dense_long": lambda: dense(1_000, 300, 0.5),
    "zipf": lambda: zipf(50_000, 10_000, 10),
    "zipf_long": lambda: zipf(2_000, 5_000, 60),
    "bundles": lambda: bundles(10_000, 1_000, 12),
    "bundles_long": lambda: bundles(500, 3_000, 60),
    "wide": lambda: wide(40, 3_000),
    "wide_taller": lambda: wide(120, 1_000),
}


@cache
def load(name: str, first_rows: int | None = None) -> pl.Series:
    """A generated shape or a shared data set, as a List(Int64) column named "items"."""
    if first_rows is not None:
        return load(name).head(first_rows)
    if name in GENERATED:
        return GENERATED[name]()
    path = SHARED / "data" / f"{name}.dat.gz"
    if not path.exists():
        raise SystemExit(f"This benchmark needs the data set {path}")
    return polars_itemsets.read_transactions(path)["items"].cast(pl.List(pl.Int64)).rechunk()


def as_strings(column: pl.Series) -> pl.Series:
    """The same rows with names for items, too long to fit inside a string view."""
    return column.list.eval(pl.format("product number {}", pl.element())).rechunk()


def encoded(column: pl.Series, **options: Any) -> Any:
    """The native job, for the probes that only benchmarks are built with."""
    # Not at the top, since a baseline may lay its private modules out otherwise.
    from polars_itemsets._engine.options import Options
    from polars_itemsets._engine.request import Request

    checked = Options(threads=1, progress=False, **options)
    return Request.of(column, None, checked).job("closed", checked.run())


class Answer(NamedTuple):
    itemsets: int
    sum_support: int
    sum_length: int


@dataclass(frozen=True)
class Workload:
    data: str
    min_support: int = 1
    minlen: int = 1
    first_rows: int | None = None
    group: str = "generated"
    answer: Answer | None = None
    best_peer: str = ""
    best_pyfim: str = ""

    @property
    def column(self) -> pl.Series:
        return load(self.data, self.first_rows)

    @property
    def thresholds(self) -> dict[str, Any]:
        return {"min_support": self.min_support, "minlen": self.minlen}

    def __str__(self) -> str:
        data = f"{self.data}[:{self.first_rows}]" if self.first_rows else self.data
        bounds = [f"{name}={value}" for name, value in self.thresholds.items() if value > 1]
        return " ".join([data, *bounds])


GENERATED_WORKLOADS = [
    Workload("dense"),
    Workload("dense", minlen=14),
    Workload("zipf", min_support=5),
    Workload("zipf", minlen=15),
    Workload("bundles", min_support=5),
    Workload("wide"),
]


def workloads(only: Sequence[str] = ()) -> list[Workload]:
    """Those of ../shared/workloads.csv, or generated ones without it, filtered by `selected`."""
    path = SHARED / "workloads.csv"
    if not path.exists():
        return selected(GENERATED_WORKLOADS, only)
    listed = [
        Workload(
            line["data"],
            int(line["min_support"]),
            int(line["minlen"]),
            int(line["first_rows"]) if line["first_rows"] else None,
            line["group"],
            Answer(*(int(line[field]) for field in Answer._fields)),
            line["best_peer"],
            line["best_pyfim"],
        )
        for line in csv.DictReader(path.read_text().splitlines())
    ]
    return selected(listed, only)


def selected(cases: Sequence[Workload], only: Sequence[str]) -> list[Workload]:
    """The cases whose position, data set or group is in `only`; all when it is empty."""
    return [
        case
        for position, case in enumerate(cases)
        if not only or {str(position), case.data, case.group} & set(only)
    ]


@cache
def spectrum_answer(workload: Workload) -> Answer:
    spectrum = polars_itemsets.closed_spectrum(workload.column, **workload.thresholds)
    count = pl.col("count")
    return Answer(*spectrum.select(count.sum(), (pl.col("support", "length") * count).sum()).row(0))


def answer(workload: Workload) -> Answer:
    """The listed answer. A generated workload has none, and takes its spectrum's."""
    return workload.answer or spectrum_answer(workload)


def parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def workload_parser(description: str | None) -> argparse.ArgumentParser:
    command = parser(description)
    command.add_argument("--only", nargs="+", default=(), help="data sets, groups or positions")
    return command


def add_baseline(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--baseline",
        type=Path,
        metavar="DIR",
        help="also time the package that `pip install --no-deps --target DIR` put there",
    )


def installations(options: argparse.Namespace) -> dict[str, Path | None]:
    """Each by the suffix that names it."""
    return {"": None} | ({", baseline": options.baseline} if options.baseline else {})


def run_parts(
    command: argparse.ArgumentParser, *parts: Callable[[argparse.Namespace], None]
) -> None:
    """Runs the parts that `--parts` names, or all, and hands each the parsed arguments."""
    names = [part.__name__ for part in parts]
    command.add_argument("--parts", nargs="+", choices=names, default=names)
    options = command.parse_args()
    for part in parts:
        if part.__name__ in options.parts:
            part(options)


class AtLeast(float):
    """A lower bound: the seconds after which a run was stopped, or a ratio made from them."""


def ratio(above: float, below: float) -> float:
    return AtLeast(above / below) if isinstance(above, AtLeast) else above / below


def mean_ratio(ratios: Sequence[float]) -> float:
    mean = geometric_mean(ratios)
    return AtLeast(mean) if any(isinstance(each, AtLeast) for each in ratios) else mean


class _TimeIsUp(KeyboardInterrupt):
    """Stops the miners the way Ctrl-C does."""


@contextmanager
def _time_limit(limit: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise _TimeIsUp

    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def timed(job: Callable[[], T], limit: float = 600) -> tuple[float, T | None]:
    """The seconds and result of one run; `AtLeast(limit)` and None if it had to be stopped."""
    try:
        with _time_limit(limit):
            start = time.perf_counter()
            result = job()
            return time.perf_counter() - start, result
    except _TimeIsUp:
        return AtLeast(limit), None


def best_time(
    job: Callable[[], object], *, repeats: int = 5, budget: float = 0.5, limit: float = 600
) -> float:
    """The least seconds of `repeats` runs, or of fewer once they have taken `budget` seconds."""
    best, spent = math.inf, 0.0
    for _ in range(repeats):
        elapsed = timed(job, limit)[0]
        best, spent = min(best, elapsed), spent + elapsed
        if spent > budget or isinstance(best, AtLeast):
            break
    return best


def _home() -> Path:
    return Path(polars_itemsets.__file__).parents[1]


def process(site: Path | None = None) -> ProcessPoolExecutor:
    """A new process, which takes our package from the folder `site` if that is given."""
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    if site is not None:
        with patch.object(sys, "path", [str(site.resolve()), *sys.path]):
            if pool.submit(_home).result() != site.resolve():
                raise SystemExit(f"{site} holds no package polars_itemsets")
    return pool


def in_fresh_process(function: Callable[..., T], *arguments: object, site: Path | None = None) -> T:
    with process(site) as fresh:
        return fresh.submit(function, *arguments).result()


def _memory(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.split(f"{field}:")[1].split()[0])


def peak_memory() -> int:
    """The most bytes that this process has held. Needs Linux."""
    return _memory("VmHWM")


def added_memory(job: Callable[[], T]) -> tuple[int, T]:
    """The most bytes that `job` adds to the process, and its result. Needs Linux."""
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _memory("VmRSS")
    result = job()
    return peak_memory() - before, result


def _figure(value: float, unit: str) -> str:
    digits = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"at least {digits}{unit}" if isinstance(value, AtLeast) else f"{digits}{unit}"


def seconds(value: float) -> str:
    return _figure(value, " s") if value >= 1 else _figure(ratio(value, 1e-3), " ms")


def times(value: float) -> str:
    return _figure(value, "x")


def megabytes(value: float) -> str:
    return _figure(value / 1e6, " MB")


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"


def at_most(value: float, target: float) -> tuple[str, str]:
    """The cells of a ratio and of its upper target."""
    met = value <= target and not isinstance(value, AtLeast)
    return times(value), verdict(f"at most {target:g}x", met)


def at_least(value: float, target: float) -> tuple[str, str]:
    """The cells of a ratio and of its lower target."""
    return times(value), verdict(f"{target:g}x", value >= target)


def table(title: str, *columns: str) -> None:
    """Starts a Markdown table, whose lines `row` then prints as they are measured."""
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
