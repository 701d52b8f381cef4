"""The options that commands share. Their meanings and checks are the Python functions'."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar, get_args

import click

from polars_itemsets._engine.options import Algorithm, Kind
from polars_itemsets._input.files.options import FORMATS, LAYOUTS
from polars_itemsets.cli.formats import OUTPUT_FORMATS

Command = TypeVar("Command", bound=Callable[..., Any])


def support(text: str) -> int | float:
    """A count such as 20, or a share such as 0.5% or 0.005."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-\d+)? ?(%?)", text.strip(), re.ASCII)
    if match and match[0].isdecimal() and int(match[0]) > 0:
        return int(match[0])
    # Decimal, so that 7% is the float 0.07 and not its neighbour.
    share = Decimal(match[0].rstrip(" %")) / (100 if match[3] else 1) if match else 0
    if not 0 < share <= 1:
        raise ValueError(f"write a count from 1 (20) or a share of the rows (0.5%), not {text!r}")
    return float(share)


def size(text: str) -> int:
    """Bytes, such as 500MB or 4GiB."""
    match = re.fullmatch(r"(\d+\.?\d*) ?([KMGT]?)(I?)B?", text.strip().upper(), re.ASCII)
    if match is None:
        raise ValueError(f"write a size such as 500MB or 4GB, not {text!r}")
    unit: int = (1024 if match[3] else 1000) ** " KMGT".index(match[2] or " ")
    return int(Decimal(match[1]) * unit)


def separator(text: str) -> str:
    """A character; a tab is hard to type in a shell."""
    return "\t" if text.lower() in ("tab", "\\t") else text


def _choice(values: tuple[str, ...]) -> dict[str, Any]:
    return {"type": click.Choice(values, case_sensitive=False)}


_FLAG = {"is_flag": True, "default": None}
_COUNT = {"type": int, "metavar": "N"}
_SUPPORT = {"type": support, "metavar": "N|P%"}
_COLUMN = {"metavar": "COLUMN"}
_COLUMNS = {"metavar": "COLUMN", "multiple": True}
_ITEMS = {"metavar": "ITEM", "multiple": True}

# By name in Python: the flags, how they are parsed, and their help.
_OPTIONS: dict[str, tuple[str, dict[str, Any], str]] = {
    "kind": ("--kind", _choice(get_args(Kind)), "Which itemsets. [default: closed]"),
    "minlen": ("--minlen", _COUNT, "The least length."),
    "maxlen": ("--maxlen", _COUNT, "The greatest length."),
    "min_support": ("--min-support", _SUPPORT, "The least support: 20 rows, or 0.5% of them."),
    "max_support": ("--max-support", _SUPPORT, "The greatest support."),
    "top_k": ("--top-k", _COUNT, "Only the N itemsets with the most support."),
    "containing": ("--containing", _ITEMS, "Only itemsets with this item. Repeatable."),
    "ignore": ("--ignore", _ITEMS, "Take this item out of the data. Repeatable."),
    "multiset": ("--multiset", _FLAG, "Repeats of an item in a row count."),
    "weight": ("--weight", _COLUMN, "How many times each row counts."),
    "group_by": ("--group-by", _COLUMNS, "Mine each group alone. Repeatable."),
    "row_ids": (
        "--row-ids",
        {"metavar": "[COLUMN]", "is_flag": False, "flag_value": ""},
        "List the rows that hold each itemset, by position or by this column.",
    ),
    "min_confidence": (
        "--min-confidence",
        {"type": float, "metavar": "X"},
        "The least confidence, from 0 to 1. [default: 0.5]",
    ),
    "min_lift": ("--min-lift", {"type": float, "metavar": "X"}, "The least lift."),
    "consequent": ("--consequent", _ITEMS, "Only rules with this consequent. Repeatable."),
    "max_antecedent": ("--max-antecedent", _COUNT, "The greatest length of an antecedent."),
    "redundant": ("--redundant", _FLAG, "Keep rules that follow from others."),
    "output": (
        "-o --output",
        {"metavar": "OUT"},
        "Write to this file: .txt, .dat, .spmf, .csv, .ndjson, .parquet or .arrow.",
    ),
    "output_format": ("--output-format", _choice(OUTPUT_FORMATS), "Overrides OUT's ending."),
    "sort": ("--sort", _FLAG, "Order by support. The result must fit in memory."),
    "layout": ("--layout", _choice(LAYOUTS), "How a table holds its rows."),
    "id": ("--id", _COLUMNS, "The column that identifies a row. Repeatable."),
    "item": ("--item --items", _COLUMN, "The column of items."),
    "quantity": ("--quantity", _COLUMN, "Repeats the item, for --multiset."),
    "keep": ("--keep", _COLUMNS, "A column that holds no items. Repeatable."),
    "columns": ("--columns", _COLUMNS, "A column that gives items. Repeatable. [default: all]"),
    "counts": ("--counts", _FLAG, "Numbers in a one-hot table are repeats."),
    "has_header": (
        "--has-header/--no-header",
        {"default": None},
        "Whether a CSV file has a header. [default: all but baskets do]",
    ),
    "separator": ("--separator", {"type": separator, "metavar": "CHAR"}, "Such as ';' or tab."),
    "skip_lines": (
        "--skip-lines",
        {"type": int, "metavar": "N"},
        "Pass over the file's first lines.",
    ),
    "encoding": ("--encoding", {"metavar": "NAME"}, "Such as cp1252. [default: utf-8]"),
    "format": ("--format", _choice(FORMATS), "Overrides FILE's ending."),
    "algorithm": ("--algorithm", _choice(get_args(Algorithm)), "The miner. [default: auto]"),
    "threads": ("--threads", _COUNT, "How many threads search. [default: all]"),
    "memory_limit": (
        "--memory-limit",
        {"type": size, "metavar": "SIZE"},
        "The most that a result in memory may take, such as 4GB.",
    ),
    "scheduler": ("--scheduler", {"metavar": "ADDRESS"}, "Run on this Dask cluster."),
    "progress": (
        "--progress/--no-progress",
        {"default": None},
        "Show a bar. [default: on a terminal]",
    ),
    "quiet": ("-q --quiet", _FLAG, "No bar and no summary."),
}

SEARCH = "minlen maxlen min_support max_support containing ignore multiset weight"
READING = (
    "layout id item quantity keep columns counts has_header separator skip_lines encoding format"
)


def takes(*groups: str) -> Callable[[Command], Command]:
    """Give a command its FILE, and the options named in `groups`."""

    def decorate(command: Command) -> Command:
        for name in reversed(" ".join(groups).split()):
            flags, parsing, text = _OPTIONS[name]
            command = click.option(*flags.split(), name, help=text, **parsing)(command)
        return click.argument("file")(command)

    return decorate
