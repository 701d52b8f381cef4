"""Times the readers, `from_long`, and the command from its start and from file to file.

    python benches/files.py [--lcm PATH] [--parts reading start] [--only chess wide 7]

File to file needs a built LCM 3.0 or 5.3 to compare with.
"""

import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl
from common import (
    ROOT,
    AtLeast,
    Workload,
    at_least,
    at_most,
    mean_ratio,
    megabytes,
    parser,
    ratio,
    row,
    seconds,
    table,
    timed,
    times,
    verdict,
    workloads,
    zipf_items,
)
from peers import MALLOC_SETTINGS
from polars_itemsets import from_long, read_transactions

PARTS = ["reading", "from_long", "start", "file_to_file"]
ITEMSETS = [sys.executable, "-m", "polars_itemsets"]


def in_turns(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """The least seconds of each job. They take turns, so that other load hits them alike."""
    best = [math.inf] * len(jobs)
    for _ in range(repeats):
        best = [min(so_far, timed(job)[0]) for so_far, job in zip(best, jobs, strict=True)]
    return best


def run(*command: object, **environment: str) -> None:
    words = list(map(str, command))
    subprocess.run(words, check=True, capture_output=True, env=os.environ | environment)


def reading(folder: Path) -> None:
    table("read_transactions", "file", "size", "a second", "over pl.read_csv", "target")
    numbers = pl.Series(zipf_items(10_000_000, 20_000))
    names = "product " + numbers.head(4_000_000).cast(pl.String)
    for name, items, separator, quotes in [
        ("fimi.dat", numbers, " ", False),
        ("baskets.csv", names, ",", False),
        ("quoted_baskets.csv", names, ",", True),
    ]:
        path = folder / name
        cells = pl.DataFrame({str(at): items.gather_every(10, at) for at in range(10)})
        quote_style = "always" if quotes else None
        cells.write_csv(path, include_header=False, separator=separator, quote_style=quote_style)
        read = partial(read_transactions, path, layout="baskets" if separator == "," else None)
        if not read()["items"].explode().equals(items):
            raise SystemExit(f"{name} is misread")
        ours, plain = in_turns(
            read, partial(pl.read_csv, path, has_header=False, separator=separator)
        )
        size = path.stat().st_size
        target = verdict("200 MB or at most 2x", size / ours >= 200e6 or ours <= 2 * plain)
        row(name, megabytes(size), megabytes(size / ours), times(ours / plain), target)


def long_tables() -> None:
    table("from_long on 5 million lines", "ids and items", "time", "over group_by", "target")
    numbers = pl.DataFrame({"item": zipf_items(5_000_000, 20_000)})
    numbers = numbers.with_columns(id=pl.int_range(pl.len()) // 10)
    for name, lines in [("integers", numbers), ("strings", numbers.cast(pl.String))]:
        ours, bare = in_turns(
            partial(from_long, lines, "id", "item"), partial(lines.group_by("id").agg, "item")
        )
        row(name, seconds(ours), *at_most(ours / bare, 1.2))


def start() -> None:
    bare, usage, example = in_turns(
        partial(run, sys.executable, "-c", "import polars"),
        partial(run, *ITEMSETS, "--help"),
        partial(run, *ITEMSETS, "mine", ROOT / "examples" / "baskets.txt"),
        repeats=10,
    )
    table(f"Start, beyond the {seconds(bare)} of `import polars`", "command", "time", "target")
    for name, elapsed in [("--help", usage), ("mine examples/baskets.txt", example)]:
        row(name, seconds(elapsed - bare), verdict("at most 100 ms", elapsed - bare <= 0.1))


def write_lines(
    command: list[object], out: Path, limit: float, **environment: str
) -> tuple[float, int | None]:
    """The seconds that `command` takes to write `out`, and its lines unless it was stopped."""
    elapsed, _ = timed(partial(run, *command, out, **environment), limit)
    lines = None
    if not isinstance(elapsed, AtLeast):
        with out.open("rb") as file:
            lines = sum(block.count(b"\n") for block in iter(partial(file.read, 1 << 24), b""))
    out.unlink(missing_ok=True)
    return elapsed, lines


def file_to_file(folder: Path, lcm: Path, cases: list[Workload], limit: float) -> None:
    usage = subprocess.run([lcm], capture_output=True, text=True)
    bounds_length = "[options]" in usage.stdout + usage.stderr  # LCM 3.0 has no options.
    title = f"File to file on one thread, beside LCM {'5.3' if bounds_length else '3.0'}"
    table(title, "workload", "itemsets", "ours", "LCM", "speed-up", "target")
    data, out = folder / "in.dat", folder / "out.txt"
    ratios = []
    for case in cases:
        if case.minlen > 1 and not bounds_length:
            continue
        data.write_text("\n".join(case.column.cast(pl.List(pl.String)).list.join(" ")) + "\n")
        thresholds = ["--min-support", case.min_support, "--minlen", case.minlen]
        mine = [*ITEMSETS, "mine", data, *thresholds, "-o"]
        ours, lines = write_lines(mine, out, 600, POLARS_MAX_THREADS="1")
        options = ["Cf", "-l", case.minlen] if bounds_length else []
        peer = [lcm, *options, data, case.min_support]
        theirs, their_lines = write_lines(peer, out, limit, **MALLOC_SETTINGS)
        expected = case.answer.itemsets if case.answer else lines
        # LCM 3.0 writes the empty itemset too.
        if lines is None or lines != expected or their_lines not in (None, lines, lines + 1):
            raise SystemExit(f"{case}: {lines} lines, and LCM {their_lines}, not {expected}")
        speed_up = ratio(theirs, ours)
        judged = at_least(speed_up, 5) if theirs > 1 else (times(speed_up), "none under a second")
        row(case, f"{lines:,}", seconds(ours), seconds(theirs), *judged)
        if theirs > 1:
            ratios.append(speed_up)
    if ratios:
        row("geometric mean", "", "", "", *at_least(mean_ratio(ratios), 5))


def main() -> None:
    command = parser(__doc__)
    command.add_argument("--lcm", type=Path, help="a built LCM 3.0 or 5.3")
    command.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    command.add_argument("--only", nargs="+", default=(), help="data sets, groups or positions")
    command.add_argument("--limit", type=float, default=30, help="seconds for LCM")
    options = command.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # Commands start from bytecode, as they do after `pip install`.
        os.environ |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        run(*ITEMSETS, "--help")
        if "reading" in options.parts:
            reading(Path(folder))
        if "from_long" in options.parts:
            long_tables()
        if "start" in options.parts:
            start()
        if "file_to_file" in options.parts and options.lcm:
            cases = workloads(options.only)
            file_to_file(Path(folder), options.lcm.resolve(), cases, options.limit)
        elif "file_to_file" in options.parts:
            print("\nFile to file is skipped without --lcm.")


if __name__ == "__main__":
    main()
