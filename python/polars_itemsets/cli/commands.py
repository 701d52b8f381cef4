"""The commands: mine, count, estimate and rules."""

from collections.abc import Iterable
from typing import Any

import click

from polars_itemsets._api.count import estimate_closed
from polars_itemsets._api.rules import mine_rules
from polars_itemsets._engine.options import (
    OPTIONS_OF_KIND,
    ClosedOptions,
    CountOptions,
    Kind,
    RuleOptions,
    ScanOptions,
    require_threshold,
    taken_by,
)
from polars_itemsets._input.frames import ITEMS
from polars_itemsets._runtime.errors import Message, Option, OptionError
from polars_itemsets.cli import destination, formats, runs
from polars_itemsets.cli.flags import takes
from polars_itemsets.cli.invocation import Invocation, Summary

# The options that add columns, for which FIMI and SPMF lines have no place.
_MORE_COLUMNS = ("group_by", "row_ids")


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
@takes(ClosedOptions, ["kind", "output", "output_format", "scheduler"])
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
    kind, output = _kind(options, ClosedOptions), options.pop("output", None)
    if destination.is_folder(output):
        not_taken = [*_lacking(ScanOptions), "output_format"]
        _refuse(options, not_taken, "is not for a folder of parts")
        if kind != "closed":
            raise click.UsageError("a folder of parts holds closed itemsets only; write a file")
        call = Invocation(file, options)
        call.report(runs.to_folder(call, output))
        return
    _refuse(options, ["scheduler"], "writes a folder of Parquet parts; add -o FOLDER/")

    in_pipe = "csv" if options.keys() & _MORE_COLUMNS else "fimi"
    format = destination.choose_format(output, options.pop("output_format", None), in_pipe)
    _require_room(options, format)
    in_order = options.pop("sort", False) or "top_k" in options or format == "table"
    with destination.opened(output, file) as out:
        call = Invocation(file, options)
        summary = (runs.write_sorted if in_order else runs.write_streaming)(call, kind, format, out)
    call.report(summary)


@itemsets.command()
@takes(CountOptions, ["kind", "scheduler"])
def count(file: str, **options: Any) -> None:
    """Count the itemsets of FILE exactly, without listing them.

    \b
    Examples:
      itemsets count chess.dat.gz --min-support 1000
      itemsets count sales.csv --id invoice --item product --minlen 6 --min-support 40
    """
    options = _given(options)
    kind = _kind(options, CountOptions)
    call = Invocation(file, options)
    summary = runs.count(call, kind)
    destination.print_line(str(summary.number))
    call.report(summary)


@itemsets.command()
@takes(CountOptions)
def estimate(file: str, **options: Any) -> None:
    """Estimate, in about a second, how many closed itemsets FILE has.

    It prints their number, the bytes that they would take in memory, whether these figures are
    exact, and the miner that `mine` would take. Use it to choose thresholds.

    \b
    Examples:
      itemsets estimate chess.dat.gz
      itemsets estimate baskets.csv --layout baskets --minlen 4 --min-support 0.1%
    """
    call = Invocation(file, _given(options))
    found = estimate_closed(call.data, ITEMS, **call.arguments)
    destination.print_line(f"itemsets\t{found.itemsets}\nbytes\t{found.bytes}")
    destination.print_line(f"exact\t{str(found.exact).lower()}\nalgorithm\t{found.algorithm}")
    call.report(Summary(found.itemsets, miner=found.algorithm, exact=found.exact))


@itemsets.command()
@takes(RuleOptions, ["output", "output_format"])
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
    _require_room(options, format)
    with destination.opened(output, file) as out:
        call = Invocation(file, options)
        found = mine_rules(call.data, ITEMS, **call.arguments)
        formats.write([found], found.schema, format, out)
    call.report(Summary(found.height, "rule"))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """Without the options that were left out, so that the functions' defaults hold."""
    return {name: value for name, value in options.items() if value is not None and value != ()}


def _kind(options: dict[str, Any], accepted: Any) -> Kind:
    """Take out --kind, and check that the other options suit it."""
    kind: Kind = options.pop("kind", "closed")
    if kind != "closed":
        not_taken = [*_lacking(OPTIONS_OF_KIND[kind]), "scheduler"]
        _refuse(options, not_taken, Message("is not for {0}", Option("kind", kind)))
    require_threshold(Option("kind", kind), kind, accepted, options)
    return kind


def _lacking(accepted: Any) -> list[str]:
    """The options of `mine_closed` that the TypedDict `accepted` lacks."""
    return [name for name in taken_by(ClosedOptions) if name not in taken_by(accepted)]


def _require_room(options: dict[str, Any], format: str) -> None:
    if format in formats.AROUND_SUPPORT:
        _refuse(options, _MORE_COLUMNS, f"does not fit {format} lines; write CSV or Parquet")


def _refuse(options: dict[str, Any], names: Iterable[str], reason: str | Message) -> None:
    for name in names:
        if name in options:
            raise OptionError("{0} {1}", Option(name), reason)
