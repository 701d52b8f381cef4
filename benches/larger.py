"""Time and peak memory on Parquet files of string items that would not fit in memory.

    python benches/larger.py [--millions 300] [--baseline DIR] [--parts lazy command]

The rows are those of the tall Zipf table, mined at 0.1% on all threads. The peak is the whole
process's. Version 0.1.0 takes about 50 bytes for each item, so give it fewer or a large machine.
"""

import contextlib
import io
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import polars as pl
from common import (
    add_baseline,
    in_fresh_process,
    installations,
    megabytes,
    parser,
    peak_memory,
    row,
    run_parts,
    seconds,
    table,
    verdict,
)
from polars_itemsets import cli, mine_closed
from tall_tables import CACHE, ROWS_A_BLOCK, as_items, block, zipf

# A block has about a million items.
BLOCKS_A_FILE = 10


def files(millions: int) -> list[Path]:
    paths = [CACHE / "strings" / f"{at}.parquet" for at in range(0, millions, BLOCKS_A_FILE)]
    for path in paths:
        if not path.exists():
            numbers = range(int(path.stem), int(path.stem) + BLOCKS_A_FILE)
            rows = as_items(pl.concat(block(zipf, number) for number in numbers), "long strings")
            part = path.with_suffix(".part")
            rows.to_frame().write_parquet(part, row_group_size=ROWS_A_BLOCK, mkdir=True)
            part.rename(path)
    return paths


def _scanned(paths: list[Path]) -> int:
    return mine_closed(pl.scan_parquet(paths), min_support=0.001).height


def _counted(path: Path) -> int:
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())) as out:
        with contextlib.suppress(SystemExit):
            cli.main(["count", str(path), "--min-support", "0.1%"])
        out.flush()
        return int(out.buffer.getvalue())


def _measured(job: Callable[..., int], source: object) -> tuple[int, float, float, int]:
    start, busy = time.perf_counter(), time.process_time()
    found = job(source)
    return found, time.perf_counter() - start, time.process_time() - busy, peak_memory()


def report(title: str, job: Callable[..., int], source: object, options: Namespace) -> None:
    columns = "itemsets", "time", "processor time", "peak", "target"
    table(f"{title}, {options.millions} million string items", "package", *columns)
    for suffix, site in installations(options).items():
        found, elapsed, busy, peak = in_fresh_process(_measured, job, source, site=site)
        figures = f"{found:,}", seconds(elapsed), seconds(busy), megabytes(peak)
        row(f"ours{suffix}", *figures, verdict("under 2 GB", peak < 2e9))


def lazy(options: Namespace) -> None:
    report("mine_closed of scan_parquet", _scanned, files(options.millions), options)


def command(options: Namespace) -> None:
    path = CACHE / "strings" / f"all_{options.millions}.parquet"
    if not path.exists():
        part = path.with_suffix(".part")
        pl.scan_parquet(files(options.millions)).sink_parquet(part, row_group_size=ROWS_A_BLOCK)
        part.rename(path)
    report("itemsets count of one Parquet file", _counted, path, options)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--millions", type=int, default=300, help="of items; a multiple of 10")
    add_baseline(arguments)
    run_parts(arguments, lazy, command)
