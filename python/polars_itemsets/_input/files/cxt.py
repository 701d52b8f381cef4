"""Burmeister's .cxt files of formal concept analysis: objects are rows, attributes are items."""

import re

import polars as pl

from polars_itemsets._input.files.options import excerpt
from polars_itemsets._input.files.pieces import (
    PIECE_BYTES,
    count_lines,
    pieces,
)
from polars_itemsets._input.lists import TEXT_BYTES, regroup
from polars_itemsets._runtime.memory import require_memory

# "B", a line that may name the context, then the numbers of objects and of attributes.
HEADER = re.compile(rb"\s*B\s*\n(?:.*\n)?\s*\d+\s*\n\s*\d+\s*\n")
_LINE_BYTES = 96  # As a Python string, and in a column.


def read_cxt(text: bytes) -> pl.DataFrame:
    """The columns `object` and `items`."""
    n_lines = count_lines(text)
    require_memory(n_lines * _LINE_BYTES + len(text), "{0:,} lines", n_lines)
    raw_lines = (raw for piece in pieces(text) for raw in piece.decode().split("\n"))
    lines = [line for raw in raw_lines if (line := raw.strip())]
    height, width, lines = _after_header(lines)
    objects, attributes = lines[:height], lines[height : height + width]
    names = pl.Series(attributes, dtype=pl.String)
    rows = lines[height + width :] or [""] * height
    for name, marks in zip(objects, rows, strict=True):
        if len(marks) != width or marks.strip("Xx."):
            raise ValueError(
                f"the object {name!r} needs {width} marks, each X or '.', but has: {excerpt(marks)}"
            )
    n_items = sum(len(marks) - marks.count(".") for marks in rows)
    require_memory(n_items * TEXT_BYTES, "{0:,} items", n_items)
    step = max(1, PIECE_BYTES // max(1, width))
    items = [_marked(rows[at : at + step], names) for at in range(0, max(1, height), step)]
    return pl.DataFrame([pl.Series("object", objects, dtype=pl.String), pl.concat(items)])


def _marked(rows: list[str], names: pl.Series) -> pl.Series:
    positions = pl.Series(rows, dtype=pl.String).str.find_many(pl.lit(["X", "x"]))
    return regroup(names.gather(positions.explode(empty_as_null=False)), positions.list.len())


def _after_header(lines: list[str]) -> tuple[int, int, list[str]]:
    """The numbers of objects and attributes, and the lines below them.

    The name may be missing or a number, as may objects' names, so the lines below decide.
    """
    problem = "it begins with a line 'B', then its name, then the numbers of objects and attributes"
    name_likely = len(lines) < 3 or lines[2] != str(len(lines[-1]))
    for start in (2, 1) if name_likely else (1, 2):
        sizes, rest = lines[start : start + 2], lines[start + 2 :]
        if len(sizes) == 2 and lines[0].upper() == "B" and all(map(str.isdecimal, sizes)):
            height, width = map(int, sizes)
            expected = height + width + (height if width else 0)
            if len(rest) == expected:
                return height, width, rest
            problem = (
                f"{height} objects and {width} attributes need {expected} lines after the header, "
                f"not {len(rest)}"
            )
    raise ValueError(f"this is not a whole .cxt file: {problem}")
