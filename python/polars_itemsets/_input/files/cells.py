"""Delimited text to cells: the separator, quotes and padding."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import dropwhile, islice

import polars as pl

from polars_itemsets._input.files.options import ambiguous, excerpt
from polars_itemsets._input.files.pieces import (
    PIECE_BYTES,
    affordable,
    as_series,
    count_lines,
    joined,
    line_end,
    pieces,
)
from polars_itemsets._input.files.source import for_polars
from polars_itemsets._input.lists import TEXT_BYTES
from polars_itemsets._runtime.errors import DataError, Message, Option
from polars_itemsets._runtime.memory import require_memory

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 1 << 18
HEAD_LINES = 200
# Memory: a cell as a Python string, a column's own upkeep, and the text that Polars has in hand.
_PARSED_CELL_BYTES, _COLUMN_BYTES, _STREAMED_BYTES = 64, 4096, 32 << 20
_QUOTED = r'"(?:[^"]|"")*"'
# Unquoted text marks its cells' ends, and the line breaks inside cells, with these.
_CELL_END, _LINE_BREAK = "\x1f", "\x1e"
# What Polars trims. Python would trim U+001C to U+001F too.
_PADDING = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


class Cells:
    """The cells of a CSV file, all as text and trimmed."""

    def __init__(self, text: bytes, separator: str | None, *, tabs: bool, ragged: bool) -> None:
        """`tabs` prefers tabs to other separators; `ragged` lines need not be equally long."""
        if declared := re.match(rb'\s*"?sep=([ -!#-~\t])"?[,;\t ]*(?=\n|\Z)', text, re.IGNORECASE):
            separator = separator or declared[1].decode()
            text = b"\n" * declared[0].count(b"\n") + text[declared.end() :]
        self.text = text
        self.separator = separator or _separator(text, tabs, ragged)
        for piece in pieces(text):
            if len(piece) > 2 * PIECE_BYTES:  # One very long line, which is split at once.
                n_cells = piece.count(self.separator.encode())
                require_memory(n_cells * _PARSED_CELL_BYTES, "a line of {0:,} cells", n_cells)

    def head(self) -> list[list[str]]:
        """The first records that hold anything."""
        return [cells for _, cells in islice(self.records(), HEAD_LINES)]

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """Each record that holds anything, with its last line's number. Too slow for the bulk."""
        for number, raw_cells in self._parse():
            cells = [cell.strip(_PADDING) for cell in raw_cells]
            if any(cells):
                yield number, cells

    def lists(self) -> tuple[Iterator[pl.LazyFrame], pl.Expr]:
        """The lines, in parts to collect in turn, and an expression for each one's cells."""
        cell = pl.element()
        if b'"' not in self.text:
            text, separator = self.text, self.separator
        elif self._quotes_are(rf'"[^"\n{pl.escape_regex(self.separator)}]*"'):
            bare = (piece.translate(None, b'"') for piece in pieces(self.text))
            text, separator = joined(bare, "the text"), self.separator
        else:
            self._require_closed_quotes()
            text, separator = self._unquoted(), _CELL_END
            cell = cell.str.replace_all(_LINE_BREAK, "\n", literal=True)
        mark = pl.escape_regex(separator)
        parts = affordable(text, rf"[^\s{mark}][^\n{mark}]*", TEXT_BYTES)
        cells = pl.col("line").str.split(separator).list.eval(cell.str.strip_chars())
        return (pl.scan_lines(for_polars(part)) for part in parts), cells

    def table(self, width: int) -> pl.DataFrame:
        """The records that hold anything, in `width` columns. An empty cell is null."""
        self._require_room_for_table(width)
        schema = {str(position): pl.String for position in range(width)}
        text = self.text
        if b'"' in text and not self._quotes_are(_QUOTED):
            # Polars takes no padding around quotes and no stray quote, as in: 12" pizza.
            self._require_closed_quotes()
            text = self._rewritten(width)
        try:
            return self._read(text, schema)
        except pl.exceptions.PolarsError:  # Some line has more cells, which may all be empty.
            return self._read(self._rewritten(width), schema)

    def _require_room_for_table(self, width: int) -> None:
        height = count_lines(self.text)
        # Cells on their way are held as read and as trimmed, and a little more.
        copies = 1 + 1.25 * min(1, _STREAMED_BYTES / len(self.text))
        n_bytes = (height * TEXT_BYTES * copies + _COLUMN_BYTES) * width + len(self.text)
        require_memory(n_bytes, "a table of {0:,} lines by {1:,} columns", height, width)

    def _read(self, text: bytes, schema: dict[str, type[pl.String]]) -> pl.DataFrame:
        cells = pl.scan_csv(
            for_polars(text),
            has_header=False,
            separator=self.separator,
            schema=schema,
            missing_columns="insert",
        )
        cells = cells.select(pl.all().str.strip_chars().replace("", None))
        return cells.filter(pl.any_horizontal(pl.all().is_not_null())).collect()

    def _quotes_are(self, quoted: str) -> bool:
        """Whether each cell that has a quote matches `quoted`."""
        separator = pl.escape_regex(self.separator)
        cell = rf'(?:{quoted}|[^"\n{separator}]*)'
        pattern = rf"\A{cell}(?:[\n{separator}]{cell})*\z"
        parts = pieces(self.text, quoted=True)
        return all(as_series(part).str.contains(pattern).item() for part in parts)

    def _parse(self) -> Iterator[tuple[int, list[str]]]:
        lines = io.TextIOWrapper(io.BytesIO(self.text), "utf-8")
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        try:
            for cells in reader:
                yield reader.line_num, cells
        except csv.Error as error:
            raise ValueError(
                f"a quote is left open before line {reader.line_num}: {error}"
            ) from None

    def _unquoted(self) -> bytes:
        if _CELL_END.encode() in self.text or _LINE_BREAK.encode() in self.text:
            raise ValueError("the file holds the control character U+001E or U+001F; remove it")
        records = (_CELL_END.join(cells).replace("\n", _LINE_BREAK) for _, cells in self._parse())
        return joined((f"{record}\n".encode() for record in records), "the text")

    def _rewritten(self, width: int) -> bytes:
        require_memory(2 * len(self.text), "mending the file's quotes and trailing separators")
        raw = io.BytesIO()
        text = io.TextIOWrapper(raw, "utf-8", newline="")
        writer = csv.writer(text, delimiter=self.separator, lineterminator="\n")
        for number, cells in self.records():
            if any(cells[width:]):
                raise too_many_cells(number, cells, self.separator)
            writer.writerow(cells[:width])
        text.flush()
        return raw.getvalue()

    def _require_closed_quotes(self) -> None:
        """The csv module would let an open quote swallow the lines after it."""
        separator = pl.escape_regex(self.separator)
        padding = "" if self.separator == " " else " *"
        cell = rf'{padding}(?:{_QUOTED}{padding}|[^" \n{separator}][^\n{separator}]*)?'
        pattern = rf"\A(?:{cell}[\n{separator}])*"
        # A window that ends inside a quoted cell grows, until the cell closes or the text ends.
        good, window, end = 0, PIECE_BYTES, 0
        while end < len(self.text):
            end = line_end(self.text, good + window)
            part = self.text[good:end] + b"\n" * (end == len(self.text))
            matched = as_series(part).str.extract(pattern, 0).str.len_bytes().item()
            good, window = good + matched, PIECE_BYTES if matched else 2 * window
        if good <= len(self.text):
            start = self.text.rfind(b"\n", 0, good) + 1
            number = self.text.count(b"\n", 0, good) + 1
            line = self.text[start : start + 400].decode(errors="ignore").partition("\n")[0]
            raise ValueError(
                f"line {number} has a quote that does not close at the end of its cell; quote the "
                f'whole cell and write each quote inside it as "": {excerpt(line)}'
            )


def too_many_cells(number: int, cells: list[str], separator: str) -> DataError:
    """The error for a record that runs past the header."""
    return DataError(
        "line {0} has more cells than the header: {1}\n"
        "Quote cells that hold {2!r}. If the header is further down, pass {skip_lines}; "
        "if a column has no name, give it one; if lines are lists of items, {3}",
        number,
        excerpt(separator.join(cells)),
        separator,
        Option("layout", "baskets"),
    )


def _separator(text: bytes, tabs: bool, ragged: bool) -> str:
    head = text[:_HEAD_BYTES].decode(errors="ignore")
    unquoted = re.sub(rf"(?<![^\n {_SEPARATORS}]){_QUOTED}", '""', head).split("\n")
    if len(text) > _HEAD_BYTES and len(unquoted) > 1:
        unquoted.pop()
    lines = [line for line in unquoted if line.strip()]
    if tabs and "\t" in head:
        return "\t"
    # Tabs beside another separator, or at the end of a line, are padding.
    lines = [re.sub(r"\t*([,;|]|$)\t*", r"\1", line) if "\t" in line else line for line in lines]
    in_lines = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    found = [mark for mark, count in in_lines.items() if 10 * count > max(in_lines.values())]
    if len(found) > 1 and not ragged:
        table = list(dropwhile(lambda line: not any(mark in line for mark in found), lines))
        found = [mark for mark in found if _splits_evenly(table, mark)] or found
    if len(found) > 1:
        template = "\n".join(f"  {{{at}}}" for at in range(len(found)))
        choices = Message(template, *(Option("separator", mark) for mark in found))
        raise ambiguous(text, "more than one character may separate this file's cells", choices)
    if found:
        return found[0]
    if 2 * len(re.findall(r'^"[^"\n]*,[^"\n]*"$', head, re.MULTILINE)) > len(lines):
        raise ambiguous(
            text,
            "each line is one quoted cell, with commas inside",
            Message(
                "  {0}  a line is one item; if it is several, remove the quotes",
                Option("separator", ","),
            ),
        )
    # The head has lines of one cell only, and the rest of the file may not.
    return next((mark for mark in _SEPARATORS if text.find(mark.encode(), _HEAD_BYTES) >= 0), ",")


def _splits_evenly(lines: list[str], mark: str) -> bool:
    """Whether `mark` splits the header and every line below it into equally many cells."""
    return len({line.count(mark) for line in lines}) == 1
