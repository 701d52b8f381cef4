"""What the caller says about a file, and the errors for saying too little."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from polars_itemsets._runtime.errors import Message, Option, OptionError, OptionTypeError

Layout: TypeAlias = Literal["baskets", "long", "onehot", "categories"]
Format: TypeAlias = Literal["csv", "tsv", "fimi", "spmf", "cxt", "parquet", "arrow", "ndjson"]
Column: TypeAlias = str | int

LAYOUTS: tuple[Layout, ...] = get_args(Layout)
FORMATS: tuple[Format, ...] = get_args(Format)

TABLE_CHOICES = Message(
    "  {0}        a line per item of a row; name the columns with {id} and {item}\n"
    "  {1}      a column per item, holding 0/1 or TRUE/FALSE\n"
    "  {2}  an ordinary table, whose cells become items column=value",
    *(Option("layout", layout) for layout in ("long", "onehot", "categories")),
)
LAYOUT_CHOICES = Message(
    "  {0}     a line is a row, and each cell an item\n{1}",
    Option("layout", "baskets"),
    TABLE_CHOICES,
)

_FOR_ANY_FILE = ("keep", "skip_lines", "encoding", "format")
_LAYOUTS_THAT_TAKE = {
    "item": ("long", "baskets"),
    "quantity": ("long",),
    "columns": ("onehot", "categories"),
    "counts": ("onehot",),
}


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_transactions`."""

    layout: Layout | None = None
    id: Sequence[Column] = ()
    item: Column | None = None
    quantity: Column | None = None
    keep: Sequence[Column] = ()
    columns: Sequence[Column] | None = None
    counts: bool = False
    has_header: bool | None = None
    separator: str | None = None
    skip_lines: int = 0
    encoding: str = "utf-8"
    format: Format | None = None

    @classmethod
    def of(cls, **given: Any) -> "ReadOptions":
        """From the arguments as callers may write them."""
        given |= {name: _as_tuple(given.get(name)) for name in ("id", "keep")}
        if given.get("columns") is not None:
            given["columns"] = _as_tuple(given["columns"])
        if given["id"] and given.get("item") is not None:
            given["layout"] = given.get("layout") or "long"
        return cls(**given)

    def __post_init__(self) -> None:
        if self.layout is not None and self.layout not in LAYOUTS:
            raise OptionError("{layout} cannot be {0!r}; choose:\n{1}", self.layout, LAYOUT_CHOICES)
        if self.layout == "long" and (not self.id or self.item is None):
            raise OptionError(
                "{0} needs {id} and {item}, to name those columns", Option("layout", "long")
            )
        for name, layouts in _LAYOUTS_THAT_TAKE.items():
            if self._has(name) and self.layout not in layouts and (self.layout or name != "item"):
                raise OptionError("{0} is for {1}", Option(name), Option("layout", layouts[0]))
        for column in self._columns():
            if isinstance(column, bool) or not isinstance(column, str | int | None):
                raise OptionTypeError(
                    "a column is given by its name or its position, not as {0!r}", column
                )
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise OptionError(
                "{separator} must be one ASCII character other than a quote, not {0!r}", separator
            )
        if self.format is not None and self.format not in FORMATS:
            choices = ", ".join(FORMATS)
            raise OptionError("{format} must be one of {0}, not {1!r}", choices, self.format)
        if not isinstance(lines := self.skip_lines, int) or lines < 0:
            raise OptionError("{skip_lines} must be a whole number from 0, not {0!r}", lines)

    def given(self) -> list[str]:
        """The options that say that the file is a table."""
        return [name for name in vars(self) if name not in _FOR_ANY_FILE and self._has(name)]

    def column_names(self) -> list[str]:
        """The columns that were given by name."""
        return [column for column in self._columns() if isinstance(column, str)]

    def _columns(self) -> list[Column | None]:
        return [*self.id, self.item, self.quantity, *self.keep, *(self.columns or ())]

    def _has(self, name: str) -> bool:
        value = getattr(self, name)
        return value is not None and value is not False and value != ()


def _as_tuple(columns: Column | Sequence[Column] | None) -> tuple[Column, ...]:
    if columns is None:
        return ()
    return (columns,) if isinstance(columns, str | int) else tuple(columns)


def ambiguous(text: bytes, doubt: str, choices: Message) -> OptionError:
    """The error for a file that can be read in several ways."""
    lines = [line for line in text[:8192].decode(errors="ignore").split("\n") if line.strip()]
    shown = "\n".join(f"  | {excerpt(line)}" for line in lines[:4])
    return OptionError("{0}. It begins:\n{1}\nChoose:\n{2}", doubt, shown, choices)


def excerpt(line: str) -> str:
    """The start of a line, safe to print on a terminal."""
    start = "".join(c if c.isprintable() else repr(c)[1:-1] for c in line[:90])
    return start + "..." if len(line) > 90 else start
