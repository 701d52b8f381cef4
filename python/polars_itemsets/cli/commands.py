"""The commands: mine, count, estimate and rules."""

from typing import Any

import click

import polars_itemsets as api
from polars_itemsets._engine.options import Kind
from polars_itemsets._input.frames import ITEMS
from polars_itemsets.cli import destination, formats, runs
from polars_itemsets.cli.job import Found, Job, arguments_checked
from polars_itemsets.cli.options import READING, SEARCH, takes

_REPORTING = "progress quiet"


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="polars-itemsets")
def itemsets() -> None:
    """Find the sets of items that occur together in the rows of a file.

    An itemset's support is the number of rows that hold it. It is closed when no larger itemset
    has the same support.

    \b
    Examples:
      itemsets mine baskets.txt --minlen 3 --top-k 20
      itemsets mine sales.csv --id invoice --item product --min-support 0.5% -o out.parquet
      itemsets estimate baskets.csv --layout baskets --min-support 2
      itemsets rules baskets.txt --min-support 20 --min-confidence 0.8

    FILE is FIMI (a row a line, with spaces between items), SPMF, CSV, TSV, Parquet, Arrow, NDJSON
    or .cxt, perhaps gzipped, or - for standard input. `itemsets mine --help` shows more.
    """


@itemsets.command()
@takes(
    "kind",
    SEARCH,
    "top_k group_by row_ids output output_format sort",
    READING,
    "algorithm threads memory_limit scheduler",
    _REPORTING,
)
def mine(file: str, **options: Any) -> None:
    """List the itemsets of FILE, with their supports.

    On a terminal they come as a sorted table. In a pipe or a file they come as they are found, so
    the result may be larger than memory; a pipe gets lines such as `a b c (12)`.

    \b
    Examples:
      The 20 most frequent itemsets of 3 items or more:
        itemsets mine baskets.txt --minlen 3 --top-k 20
      A CSV file with a basket a line, to Parquet:
        itemsets mine baskets.csv --layout baskets --min-support 0.5% -o out.parquet
      A CSV file with a line per product sold, each country alone:
        itemsets mine sales.csv --id invoice --item product --group-by country --top-k 5
      Only itemsets that no frequent itemset contains:
        itemsets mine chess.dat.gz --kind maximal --min-support 60% | wc -l
      A folder of Parquet parts, which resumes if it is run again, on a Dask cluster:
        itemsets mine chess.dat.gz -o parts/ --scheduler tcp://127.0.0.1:8786
    """
    options = _given(options)
    kind, output = _kind(options), options.pop("output", None)
    if destination.is_folder(output):
        _refuse(options, "top_k sort memory_limit output_format", "is not for a folder of parts")
        if kind != "closed":
            raise click.UsageError("a folder of parts holds closed itemsets only; write a file")
        job = Job(file, options)
        job.summarize(runs.to_folder(job, output))
        return
    _refuse(options, "scheduler", "writes a folder of Parquet parts; add -o FOLDER/")

    in_pipe = "csv" if options.keys() & {"group_by", "row_ids"} else "fimi"
    format = destination.choose_format(output, options.pop("output_format", None), in_pipe)
    if format in formats.AROUND_SUPPORT:
        _refuse(options, "group_by row_ids", f"does not fit {format} lines; write CSV or Parquet")
    in_order = options.pop("sort", False) or "top_k" in options or format == "table"
    with destination.opened(output, file) as out:
        job = Job(file, options)
        found = (runs.write_sorted if in_order else runs.write_streaming)(job, kind, format, out)
    job.summarize(found)


@itemsets.command()
@takes("kind", SEARCH, READING, "algorithm threads scheduler", _REPORTING)
def count(file: str, **options: Any) -> None:
    """Count the itemsets of FILE exactly, without listing them.

    \b
    Examples:
      itemsets count chess.dat.gz --min-support 1000
      itemsets count sales.csv --id invoice --item product --minlen 6 --min-support 40
    """
    options = _given(options)
    kind = _kind(options)
    job = Job(file, options)
    found = runs.count(job, kind)
    click.echo(found.number)
    job.summarize(found)


@itemsets.command()
@takes(SEARCH, READING, "threads quiet")
def estimate(file: str, **options: Any) -> None:
    """Estimate, in about a second, how many closed itemsets FILE has.

    It prints their number, the bytes that they would take in memory, whether these figures are
    exact, and the miner that `mine` would take. Use it to choose thresholds.

    \b
    Examples:
      itemsets estimate chess.dat.gz
      itemsets estimate baskets.csv --layout baskets --minlen 4 --min-support 0.1%
    """
    job = Job(file, _given(options))
    with arguments_checked():
        found = api.estimate_closed(job.data, ITEMS, **job.arguments)
    click.echo(f"itemsets\t{found.itemsets}\nbytes\t{found.bytes}")
    click.echo(f"exact\t{str(found.exact).lower()}\nalgorithm\t{found.algorithm}")
    job.summarize(Found(found.itemsets, miner=found.algorithm, exact=found.exact))


@itemsets.command()
@takes(
    "min_support min_confidence min_lift consequent max_antecedent redundant",
    "ignore weight group_by output output_format",
    READING,
    "threads memory_limit",
    _REPORTING,
)
def rules(file: str, **options: Any) -> None:
    """List the association rules of FILE, by confidence.

    --min-support is required. On a terminal the rules come as a table, and in a pipe as CSV.

    \b
    Examples:
      itemsets rules baskets.txt --min-support 20 --min-confidence 0.8
      What leads to a teapot:
        itemsets rules sales.csv --id invoice --item product --min-support 1% --consequent teapot
    """
    options = _given(options)
    if "min_support" not in options:
        raise click.UsageError("rules need --min-support: a count (20) or a share (0.5%)")
    output = options.pop("output", None)
    format = destination.choose_format(output, options.pop("output_format", None), "csv")
    if format == "fimi":
        raise click.UsageError("FIMI lines cannot hold rules; write .csv, .spmf or .parquet")
    if format == "spmf":
        _refuse(options, "group_by", "does not fit spmf lines; write CSV or Parquet")
    with destination.opened(output, file) as out:
        job = Job(file, options)
        with arguments_checked():
            found = api.mine_rules(job.data, items=ITEMS, **job.arguments)
        formats.write([found], found.schema, format, out)
    job.summarize(Found(found.height, "rule"))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """Without the options that were left out, so that the functions' defaults hold."""
    return {name: value for name, value in options.items() if value is not None and value != ()}


def _kind(options: dict[str, Any]) -> Kind:
    """Take out --kind, and check that the other options suit it."""
    kind: Kind = options.pop("kind", "closed")
    if kind != "closed":
        _refuse(options, "algorithm scheduler", "is for closed itemsets only")
    if kind in ("frequent", "generators"):
        _refuse(options, "multiset", "is for closed and maximal itemsets only")
    has_bound = "min_support" in options or ("top_k" in options and kind != "maximal")
    if kind != "closed" and not has_bound:
        raise click.UsageError(f"--kind {kind} needs --min-support: a count (20) or a share (0.5%)")
    return kind


def _refuse(options: dict[str, Any], names: str, reason: str) -> None:
    for name in names.split():
        if name in options:
            raise click.UsageError(f"`{name}` {reason}")
