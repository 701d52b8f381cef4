"""The flags: those that follow from the declared options, and the command line's own."""

import re
import shlex
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar, get_args

import click

from polars_itemsets._engine import option_types as types
from polars_itemsets._engine.options import DECLARED, Declaration, Kind, taken_by
from polars_itemsets._input.files.options import FORMATS, LAYOUTS
from polars_itemsets._runtime.errors import Option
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


class _Flag(NamedTuple):
    spellings: str
    parsing: dict[str, Any]
    help: str


_SWITCH = {"is_flag": True, "default": None}
_COUNT = {"type": int, "metavar": "N"}
_COLUMN = {"metavar": "COLUMN"}
_COLUMNS = {"metavar": "COLUMN", "multiple": True}

_PARSING: dict[type[types.OptionType], dict[str, Any]] = {
    types.Flag: _SWITCH,
    types.Integer: _COUNT,
    types.Size: {"type": size, "metavar": "SIZE"},
    types.Measure: {"type": float, "metavar": "X"},
    types.Support: {"type": support, "metavar": "N|P%"},
    types.Items: {"metavar": "ITEM", "multiple": True},
    types.NumberColumn: _COLUMN,
    types.IdColumn: {"metavar": "[COLUMN]", "is_flag": False, "flag_value": ""},
    types.KeyColumns: _COLUMNS,
}


def _declared_flag(name: str, declared: Declaration) -> _Flag:
    word, option_type = name.replace("_", "-"), declared.type
    if isinstance(option_type, types.Choice):
        return _Flag(f"--{word}", _choice(option_type.values), declared.help)
    if isinstance(option_type, types.Flag) and declared.default is None:
        return _Flag(f"--{word}/--no-{word}", {"default": None}, declared.help)
    return _Flag(f"--{word}", _PARSING[type(option_type)], declared.help)


READING = {
    "layout": _Flag("--layout", _choice(LAYOUTS), "How a table holds its rows."),
    "id": _Flag("--id", _COLUMNS, "The column that identifies a row."),
    "item": _Flag("--item --items", _COLUMN, "The column of items."),
    "quantity": _Flag("--quantity", _COLUMN, "Repeats the item, for --multiset."),
    "keep": _Flag("--keep", _COLUMNS, "A column that holds no items."),
    "columns": _Flag("--columns", _COLUMNS, "A column that gives items; by default all do."),
    "counts": _Flag("--counts", _SWITCH, "Numbers in a one-hot table are repeats."),
    "has_header": _Flag(
        "--has-header/--no-header",
        {"default": None},
        "Whether a CSV file has a header. [default: all but baskets do]",
    ),
    "separator": _Flag(
        "--separator", {"type": separator, "metavar": "CHAR"}, "Such as ';' or tab."
    ),
    "skip_lines": _Flag("--skip-lines", _COUNT, "Pass over the file's first lines."),
    "encoding": _Flag("--encoding", {"metavar": "NAME"}, "Such as cp1252. [default: utf-8]"),
    "format": _Flag("--format", _choice(FORMATS), "Overrides FILE's ending."),
}

# By name in Python.
_FLAGS = {
    **{name: _declared_flag(name, declared) for name, declared in DECLARED.items()},
    **READING,
    "kind": _Flag("--kind", _choice(get_args(Kind)), "Which itemsets. [default: closed]"),
    "output": _Flag(
        "-o --output",
        {"metavar": "OUT"},
        "Write to this file: .txt, .dat, .spmf, .csv, .ndjson, .parquet or .arrow.",
    ),
    "output_format": _Flag("--output-format", _choice(OUTPUT_FORMATS), "Overrides OUT's ending."),
    "scheduler": _Flag("--scheduler", {"metavar": "ADDRESS"}, "Run on this Dask cluster."),
    "quiet": _Flag("-q --quiet", _SWITCH, "No bar and no summary."),
}


def takes(accepted: Any, own: Iterable[str] = ()) -> Callable[[Command], Command]:
    """Give a command FILE, the options of the TypedDict `accepted`, its `own`, and the readers'."""

    def decorate(command: Command) -> Command:
        for name in reversed([*taken_by(accepted), *own, *READING, "quiet"]):
            spellings, parsing, text = _FLAGS[name]
            if parsing.get("multiple"):
                text += " Repeatable."
            if name in accepted.__required_keys__:
                text += " [required]"
            elif name in DECLARED and type(DECLARED[name].default) in (int, float, str):
                text += f" [default: {DECLARED[name].default}]"
            command = click.option(*spellings.split(), name, help=text, **parsing)(command)
        return click.argument("file")(command)

    return decorate


def spell(option: Option) -> str:
    """An option as it is typed here.

    >>> [spell(Option(*each)) for each in [("top_k",), ("layout", "long"), ("has_header", False)]]
    ['--top-k', '--layout long', '--no-header']
    """
    if option.name not in _FLAGS:
        return str(option)
    long = next(word for word in _FLAGS[option.name].spellings.split() if word.startswith("--"))
    on, _, off = long.partition("/")
    if option.value is None or option.value is True:
        return on
    if option.value is False:
        return off or f"no {on}"
    return f"{on} {shlex.quote(str(option.value))}"
