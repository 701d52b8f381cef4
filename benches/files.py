"""Speed of reading files, of `from_long`, and of the command from file to file.

    python benches/files.py [--lcm PATH] [--only reading from_long start file_to_file]

The last part needs the workloads in ../shared, and a built LCM 3.0 or 5.3 to compare with.
"""

import argparse
import gzip
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import polars as pl

from polars_itemsets import from_long, read_transactions

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-m", "polars_itemsets"]
# Without these, LCM 3.0 spends most of its time handing memory back to the system.
LCM_ENVIRONMENT = {"MALLOC_TRIM_THRESHOLD_": str(2**31 - 1), "MALLOC_TOP_PAD_": str(2**28)}
LCM_TIME_LIMIT = 60


def best_times(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """The least seconds of each job. They take turns, so that other load hits them alike."""
    best = [math.inf] * len(jobs)
    for _ in range(repeats):
        for position, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[position] = min(best[position], time.perf_counter() - start)
    return best


def run(command: list[str], **environment: str) -> None:
    subprocess.run(
        command,
        check=True,
        capture_output=True,
        env=os.environ | environment,
        timeout=LCM_TIME_LIMIT,
    )


def drawn_items(count: int) -> pl.Series:
    """Item numbers as skewed as a shop's."""
    return pl.Series("item", np.random.default_rng(0).zipf(1.1, count) % 20_000)


def reading(folder: Path) -> None:
    print("Reading. Target: 200 MB/s, or at most 2x pl.read_csv on a table of the same bytes")
    numbers = drawn_items(10_000_000)
    names = "product " + numbers.head(4_000_000).cast(pl.String)
    for name, items, separator, quote_style in [
        ("fimi.dat", numbers, " ", "never"),
        ("baskets.csv", names, ",", "never"),
        ("quoted baskets.csv", names, ",", "always"),
    ]:
        path = folder / name
        table = items.reshape((-1, 10)).arr.to_struct().struct.unnest()
        table.write_csv(path, include_header=False, separator=separator, quote_style=quote_style)
        layout = "baskets" if separator == "," else None
        assert read_transactions(path, layout=layout)["items"].explode().equals(items)
        ours, plain = best_times(
            partial(read_transactions, path, layout=layout),
            partial(pl.read_csv, path, has_header=False, separator=separator),
        )
        megabytes = path.stat().st_size / 1e6
        print(f"  {name:20}{megabytes:4.0f} MB{megabytes / ours:6.0f} MB/s{ours / plain:6.2f}x")


def long_tables(_: Path) -> None:
    print("from_long. Target: at most 1.2x the bare group_by")
    numbers = pl.DataFrame([drawn_items(5_000_000)]).with_columns(id=pl.row_index() // 10)
    for name, lines in [("integers", numbers), ("strings", numbers.cast(pl.String))]:
        ours, ordered, unordered = best_times(
            partial(from_long, lines, "id", "item"),
            partial(lines.group_by("id", maintain_order=True).agg, "item"),
            partial(lines.group_by("id").agg, "item"),
        )
        print(
            f"  {name:20}{ours:.3f} s{ours / ordered:6.2f}x with maintain_order,"
            f"{ours / unordered:5.2f}x without"
        )


def start(_: Path) -> None:
    print("Start-up. Target: at most 0.1 s more than `import polars`")
    bare, usage, example = best_times(
        partial(run, [sys.executable, "-c", "import polars"]),
        partial(run, [*COMMAND, "--help"]),
        partial(run, [*COMMAND, "mine", str(ROOT / "examples" / "baskets.txt")]),
        repeats=10,
    )
    print(f"  import polars {bare:.3f} s, --help {usage - bare:+.3f} s, ", end="")
    print(f"mining the example {example - bare:+.3f} s")


def line_count(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(partial(file.read, 1 << 24), b""))


def file_to_file(folder: Path, lcm: Path, most_itemsets: int) -> None:
    print("File to file, one thread. Target: 5x LCM, where it takes over a second")
    data, out = folder / "in.dat", folder / "out.txt"
    ratios = []
    workloads = pl.read_csv(SHARED / "workloads.csv").filter(pl.col("itemsets") <= most_itemsets)
    for workload in workloads.iter_rows(named=True):
        with gzip.open(SHARED / "data" / f"{workload['data']}.dat.gz") as lines:
            data.write_bytes(b"".join(islice(lines, workload["first_rows"])))
        support, minlen = str(workload["min_support"]), str(workload["minlen"])
        mine = [*COMMAND, "mine", str(data), "--min-support", support, "--minlen", minlen]
        (ours,) = best_times(partial(run, [*mine, "-o", str(out)], POLARS_MAX_THREADS="1"), repeats=1)
        assert line_count(out) == workload["itemsets"], workload
        out.unlink()

        peer = [str(lcm), "Cf", "-l", minlen, str(data), support, str(out)]
        try:
            (theirs,) = best_times(partial(run, peer, **LCM_ENVIRONMENT), repeats=1)
            assert line_count(out) == workload["itemsets"], workload
        except subprocess.TimeoutExpired:
            theirs = LCM_TIME_LIMIT
        out.unlink()
        if theirs > 1:
            ratios.append(theirs / ours)
        print(
            f"  {workload['data']:14} support {support:>5} minlen {minlen:>3} {ours:6.2f} s, "
            f"LCM {theirs:6.2f} s {theirs / ours:6.1f}x{' at least' * (theirs == LCM_TIME_LIMIT)}",
            flush=True,
        )
    if ratios:
        print(f"  geometric mean {geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parts = {"reading": reading, "from_long": long_tables, "start": start}
    names = [*parts, "file_to_file"]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--lcm", type=Path, help="the path of an LCM 3.0 or 5.3 program")
    parser.add_argument("--most-itemsets", type=int, default=10**9, help="skip larger workloads")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            if name in parts:
                parts[name](Path(folder))
            elif options.lcm and SHARED.is_dir():
                file_to_file(Path(folder), options.lcm.resolve(), options.most_itemsets)
            else:
                print("File to file: skipped, as it needs --lcm and ../shared")


if __name__ == "__main__":
    main()
