"""CSV and TSV files, in the four layouts."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice, takewhile

import polars as pl

from polars_itemsets._input.files.cells import HEAD_LINES, Cells, too_many_cells
from polars_itemsets._input.files.layouts import Roles, reshape
from polars_itemsets._input.files.numbers import onehot_numbers, quantities
from polars_itemsets._input.files.options import LAYOUT_CHOICES, ReadOptions, ambiguous
from polars_itemsets._input.files.totals import without_total
from polars_itemsets._input.frames import ITEMS
from polars_itemsets._input.lists import TEXT_BYTES
from polars_itemsets._runtime.errors import DataError, Message, Option, OptionError
from polars_itemsets._runtime.memory import require_memory

_INDEX = "index"
_NUMBERED = re.compile(r"(?:item|product|article|column|v)[ _]?\d+", re.IGNORECASE)


def read_delimited(text: bytes, options: ReadOptions, *, tabs: bool) -> pl.DataFrame:
    """Rows from a table whose cells are all text."""
    if options.layout is None:
        raise ambiguous(text, "a table can hold rows in several layouts", LAYOUT_CHOICES)
    cells = Cells(text, options.separator, tabs=tabs, ragged=options.layout == "baskets")
    if options.layout == "baskets":
        return _baskets(cells, options)
    table, index = _table(cells, options)
    roles = Roles.of(table.columns, replace(options, keep=(*index, *options.keep)))
    table = without_total(table, roles, options)
    if roles.quantity is not None:
        table = table.with_columns(quantities(table[roles.quantity]))
    if options.layout == "onehot":
        marks = onehot_numbers(table, roles.columns, named=options.columns is not None)
        table = table.with_columns(marks.get_columns())
    return reshape(table, roles, options)


def _baskets(cells: Cells, options: ReadOptions) -> pl.DataFrame:
    if options.item is not None:
        raise OptionError("in a CSV file, {item} is for {0}", Option("layout", "long"))
    head = cells.head()
    if options.has_header is None:
        _require_rows_from_the_start(cells)
    above = (_line_with_names(head, options) or 0) + 1 if options.has_header and head else 0
    header = head[above - 1] if above else []
    names = _names(header, max(map(len, head), default=1), options)
    if not header and len(options.id) == 1:
        names = ["id" if str(at) == str(options.id[0]) else name for at, name in enumerate(names)]
    try:
        roles = Roles.of(names, options)
    except OptionError as error:
        if header:
            raise
        raise OptionError(
            "{0}. Baskets have no header unless {1}", error.message, Option("has_header", True)
        ) from None
    keys = {names.index(name): name for name in roles.ids + roles.keep}

    parts, split = cells.lists()
    row = pl.col(ITEMS)
    is_item = pl.element() != ""
    if keys:
        is_item &= ~pl.int_range(pl.len()).is_in(list(keys))
    key_cells = {
        name: row.list.get(at, null_on_oob=True).replace("", None) for at, name in keys.items()
    }
    rows = (
        lines.select(split.alias(ITEMS))
        .select(**key_cells, **{ITEMS: row.list.filter(is_item)})
        .filter(pl.any_horizontal(row.list.len() > 0, pl.exclude(ITEMS).is_not_null()))
        .collect()
        for lines in parts
    )
    return pl.concat(rows).slice(above)


def _require_rows_from_the_start(cells: Cells) -> None:
    """Any line can be a basket, so ask about those that look like a title or a header."""
    records = list(islice(cells.records(), HEAD_LINES))
    rows = [[cell for cell in row if cell] for _, row in records]
    is_row = Message("  {0}  every line is a row", Option("has_header", False))

    numbered = [sum(bool(_NUMBERED.fullmatch(cell)) for cell in row) for row in rows]
    if len(rows) > 1 and numbered[0] > 1 and not any(numbered[1:]):
        choices = Message("  {0}   it is one\n{1}", Option("has_header", True), is_row)
        raise ambiguous(cells.text, "the first line looks like a header", choices)

    remarks = len(list(takewhile(lambda row: row[0].startswith("# "), rows)))
    gaps = [at for at in range(1, len(rows)) if records[at][0] > records[at - 1][0] + 1]
    set_apart = gaps[0] if len(gaps) == 1 and len(rows) > 10 else 0
    titles = remarks or set_apart
    seen_below = {cell for row in rows[titles:] for cell in row}
    if 0 < titles < len(rows) and all(
        row[0] not in seen_below and (remarks or len(row) == 1) for row in rows[:titles]
    ):
        skip = Option("skip_lines", records[titles - 1][0])
        choices = Message("  {0}      pass over it\n{1}", skip, is_row)
        raise ambiguous(cells.text, "the file seems to start with a title", choices)


def _table(cells: Cells, options: ReadOptions) -> tuple[pl.DataFrame, list[str]]:
    """The table under its header's names, and its index column if it has one."""
    head = cells.head()
    if not head:
        raise ValueError("the file is empty")
    table = cells.table(max(map(len, head)))
    titles = 0 if options.has_header is False else _title_count(head, options)
    header = [] if options.has_header is False else head[titles]
    if not header:
        table.columns = _names(header, table.width, options)
        return table, []

    table = table.slice(titles + 1)
    named = [at for at, name in enumerate(header) if name]
    width = named[-1] + 1
    if any(column.count() for column in table.get_columns()[width:]):
        below = (record for at, record in enumerate(cells.records()) if at > titles)
        raise too_many_cells(*next(r for r in below if any(r[1][width:])), cells.separator)
    table = table[:, :width]
    if len(named) > 1:
        # Files that were joined end to end repeat their header.
        repeats = pl.all_horizontal(pl.nth(at).eq_missing(header[at]) for at in named[:8])
        if table.lazy().select(repeats.any()).collect().item():
            require_memory(table.height * width * TEXT_BYTES, "leaving out the repeated headers")
            table = table.lazy().filter(~repeats).collect()

    first = next(at for at in range(width) if header[at] or table.to_series(at).count())
    has_index = header[first] in ("", "Unnamed: 0") and options.layout != "long"
    if has_index and not header[first] and _INDEX not in header:
        header[first] = _INDEX
    table.columns = _names(header, width, options)
    return table, [table.columns[first]] if has_index else []


def _title_count(head: list[list[str]], options: ReadOptions) -> int:
    """How many lines lie above the header. A title is a line with one cell, above wider ones."""
    found = _line_with_names(head, options)
    if found is not None:
        return found
    return next((at for at, cells in enumerate(head) if any(cells[1:])), 0)


def _line_with_names(head: list[list[str]], options: ReadOptions) -> int | None:
    """The first line that holds all the column names that the caller gave."""
    asked = {name.casefold() for name in options.column_names() if not name.isdecimal()}
    lines = (at for at, cells in enumerate(head) if asked <= set(map(str.casefold, cells)))
    return next(lines, None) if asked else None


def _names(header: list[str], width: int, options: ReadOptions) -> list[str]:
    """A distinct name per column, in the caller's letter case where only that differs."""
    asked = options.column_names()
    spelling = {name.casefold(): name for name in asked if name not in header}
    names = [spelling.get(name.casefold(), name) for name in header[:width]]
    names += [""] * (width - len(names))
    counts = Counter(names)
    all_are_read = options.layout in ("onehot", "categories") and options.columns is None
    for name, count in counts.items():
        if name and count > 1 and (all_are_read or name in asked):
            raise DataError(
                "the header has {0} columns called {1!r}; rename them, or pass "
                "{2} if the first line is no header",
                count,
                name,
                Option("has_header", False),
            )
    return [name if name and counts[name] == 1 else f"column_{at}" for at, name in enumerate(names)]
