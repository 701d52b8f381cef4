"""What the caller says about a file, and the errors for saying too little."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

Layout: TypeAlias = Literal["baskets", "long", "onehot", "categories"]
Format: TypeAlias = Literal["csv", "tsv", "fimi", "spmf", "cxt", "parquet", "arrow", "ndjson"]
Column: TypeAlias = str | int

LAYOUTS: tuple[Layout, ...] = get_args(Layout)
FORMATS: tuple[Format, ...] = get_args(Format)

LAYOUT_CHOICES = """\
  `layout='baskets'`     a line is a row, and each cell an item
  `layout='long'`        a line per item of a row; name the columns with `id` and `item`
  `layout='onehot'`      a column per item, holding 0/1 or TRUE/FALSE
  `layout='categories'`  an ordinary table, whose cells become items column=value"""

_LAYOUTS_THAT_TAKE = {
    "item": ("long", "baskets"),
    "quantity": ("long",),
    "columns": ("onehot", "categories"),
    "counts": ("onehot",),
}


class OptionsError(ValueError):
    """The options contradict each other, or do not settle how to read the file."""


@dataclass(frozen=True)
class Options:
    """The arguments of `read_transactions` that describe a table."""

    layout: Layout | None
    id: Sequence[Column]
    item: Column | None
    quantity: Column | None
    keep: Sequence[Column]
    columns: Sequence[Column] | None
    counts: bool
    has_header: bool | None
    separator: str | None

    def __post_init__(self) -> None:
        if self.layout is not None and self.layout not in LAYOUTS:
            raise OptionsError(f"`layout` cannot be {self.layout!r}; choose:\n{LAYOUT_CHOICES}")
        if self.layout == "long" and (not self.id or self.item is None):
            raise OptionsError("`layout='long'` needs `id` and `item`, to name those columns")
        for name, layouts in _LAYOUTS_THAT_TAKE.items():
            if self._has(name) and self.layout not in layouts and (self.layout or name != "item"):
                raise OptionsError(f"`{name}` is for `layout={layouts[0]!r}`")
        for column in self._columns():
            if isinstance(column, bool) or not isinstance(column, str | int | None):
                raise TypeError(f"a column is given by its name or its position, not as {column!r}")
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise OptionsError(
                f"`separator` must be one ASCII character other than a quote, not {separator!r}"
            )

    def given(self) -> list[str]:
        """The options that say that the file is a table."""
        return [name for name in vars(self) if name != "keep" and self._has(name)]

    def column_names(self) -> list[str]:
        """The columns that were given by name."""
        return [column for column in self._columns() if isinstance(column, str)]

    def _columns(self) -> list[Column | None]:
        return [*self.id, self.item, self.quantity, *self.keep, *(self.columns or ())]

    def _has(self, name: str) -> bool:
        value = getattr(self, name)
        return value is not None and value is not False and value != ()


def ambiguous(text: bytes, doubt: str, choices: str) -> OptionsError:
    """The error for a file that can be read in several ways."""
    lines = [line for line in text[:8192].decode(errors="ignore").split("\n") if line.strip()]
    shown = "\n".join(f"  | {excerpt(line)}" for line in lines[:4])
    return OptionsError(f"{doubt}. It begins:\n{shown}\nChoose:\n{choices}")


def excerpt(line: str) -> str:
    """The start of a line, safe to print on a terminal."""
    start = "".join(c if c.isprintable() else repr(c)[1:-1] for c in line[:90])
    return start + "..." if len(line) > 90 else start
