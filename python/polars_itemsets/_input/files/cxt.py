"""Burmeister's .cxt files of formal concept analysis: objects are rows, attributes are items."""

import re

import polars as pl

from polars_itemsets._input.files.options import excerpt
from polars_itemsets._input.frames import ITEMS, as_frame

# "B", a line that may name the context, then the numbers of objects and of attributes.
HEADER = re.compile(rb"\s*B\s*\n(?:.*\n)?\s*\d+\s*\n\s*\d+\s*\n")


def read_cxt(text: bytes) -> pl.DataFrame:
    """The columns `object` and `items`."""
    lines = [line for raw in text.decode().split("\n") if (line := raw.strip())]
    height, width, lines = _after_header(lines)
    objects, attributes = lines[:height], lines[height : height + width]
    rows = []
    for name, marks in zip(objects, lines[height + width :] or [""] * height, strict=True):
        if len(marks) != width or marks.strip("Xx."):
            raise ValueError(
                f"the object {name!r} needs {width} marks, each X or '.', but has: {excerpt(marks)}"
            )
        rows.append([item for item, mark in zip(attributes, marks, strict=True) if mark != "."])
    items = as_frame(rows).lazy().collect()[ITEMS].cast(pl.List(pl.String))
    return pl.DataFrame([pl.Series("object", objects, dtype=pl.String), items])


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
