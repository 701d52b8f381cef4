"""FIMI and SPMF files: a row a line, with spaces between its items."""

import polars as pl

from polars_itemsets import _native
from polars_itemsets._input.files.options import LAYOUT_CHOICES, ambiguous, excerpt
from polars_itemsets._input.files.source import for_polars
from polars_itemsets._input.frames import ITEMS
from polars_itemsets._runtime.errors import Message, Option
from polars_itemsets._runtime.run import Run

_SPMF_REMARK = r"^[#%@]"
_SPMF_ROW = r"^[0-9]+(?:\s+[0-9]+)*$"

_line = pl.col("line")
_WORDS = _line.str.extract_all(r"\S+")


def read_fimi(text: bytes) -> pl.DataFrame:
    """Every word is an item."""
    numbers = _integers(text)
    return _lines(text).select(_WORDS.alias(ITEMS)).collect() if numbers is None else numbers


def read_spmf(text: bytes) -> pl.DataFrame:
    """Numbers are items, `@ITEM=1=apple` names one, and other lines with #, % or @ are remarks."""
    lines = _lines(text).collect()
    rows = lines.filter(~_line.str.contains(_SPMF_REMARK))
    wrong = rows.filter(~_line.str.contains(_SPMF_ROW))
    if wrong.height:
        line = wrong["line"][0]
        raise ValueError(
            "this is not a row of an SPMF transaction database, which holds only item numbers "
            f"(no sequences or utilities): {excerpt(line)}"
        )
    names = _spmf_names(lines)
    if names.is_empty():
        return read_fimi(rows["line"].str.join("\n").item().encode())
    named = pl.element().replace(names["number"], names["name"])
    return rows.select(_WORDS.list.eval(named).alias(ITEMS))


def read_unlabelled(text: bytes) -> pl.DataFrame:
    """Text that nothing marks as a table: FIMI or SPMF, unless it may well be something else."""
    # A sequence database of SPMF is all integers too, but its lines end in -2.
    if b"-" not in text and (numbers := _integers(text)) is not None:
        return numbers
    lines = _lines(text).collect()

    def any_line(pattern: str) -> bool:
        return lines["line"].str.contains(pattern).any()

    rows = lines.filter(~_line.str.contains(_SPMF_REMARK))["line"]
    numbers_only = not rows.is_empty() and rows.str.contains(_SPMF_ROW).all()
    if numbers_only or any_line("^@(?:ITEM=|CONVERTED_FROM_)") or rows.str.ends_with(" -2").any():
        return read_spmf(text)
    if any_line(r'[,;|"]|^[#%] |[0-9]:[0-9]+:[0-9]') or (any_line("\t") and any_line(" ")):
        raise ambiguous(
            text,
            "it is not clear what separates the items of this file",
            Message(
                "  {0}        spaces do, and nothing else\n{1}",
                Option("format", "fimi"),
                LAYOUT_CHOICES,
            ),
        )
    return read_fimi(text)


def _lines(text: bytes) -> pl.LazyFrame:
    lines = pl.scan_lines(for_polars(text))
    return lines.with_columns(_line.str.strip_chars()).filter(_line != "")


def _integers(text: bytes) -> pl.DataFrame | None:
    rows = _native.integer_rows(text, Run())
    return None if rows is None else rows.to_frame(ITEMS)


def _spmf_names(lines: pl.DataFrame) -> pl.DataFrame:
    groups = _line.str.extract_groups(r"^@ITEM=\s*(?<number>[0-9]+)\s*=\s*(?<name>.+)$")
    declared = lines.filter(_line.str.starts_with("@ITEM=")).select(groups.struct.unnest())
    names = declared.drop_nulls().unique(maintain_order=True)
    twice = names.filter(pl.col("number").is_duplicated())
    if twice.height:
        raise ValueError(f"@ITEM lines give item {twice['number'][0]} more than one name")
    return names
