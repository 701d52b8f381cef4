"""FIMI and SPMF files: a row a line, with spaces between its items."""

import polars as pl

from polars_itemsets._frames import ITEMS
from polars_itemsets._read.options import LAYOUT_CHOICES, ambiguous, excerpt
from polars_itemsets._read.source import scan_lines

# An integer that prints as it is spelled: "007" and "+7" are not.
_INTEGER = r"(?:0|-?[1-9][0-9]*)"
_SPMF_REMARK = r"^[#%@]"
_SPMF_ROW = r"^[0-9]+(?:\s+[0-9]+)*$"

_line = pl.col("line")


def read_fimi(text: bytes) -> pl.DataFrame:
    """Every word is an item."""
    return _items(_lines(text).collect())


def read_spmf(text: bytes) -> pl.DataFrame:
    """Numbers are items, `@ITEM=1=apple` names one, and other lines with #, % or @ are remarks."""
    lines = _lines(text).collect()
    rows = lines.filter(~_line.str.contains(_SPMF_REMARK))
    wrong = rows.filter(~_line.str.contains(_SPMF_ROW))
    if wrong.height:
        number, line = wrong.row(0)
        raise ValueError(
            f"line {number} is not a row of an SPMF transaction database, which holds only item "
            f"numbers (no sequences or utilities): {excerpt(line)}"
        )
    names = _spmf_names(lines)
    if names.is_empty():
        return _items(rows)
    named = pl.element().replace(names["number"], names["name"])
    return rows.select(_line.str.extract_all(r"\S+").list.eval(named).alias(ITEMS))


def read_unlabelled(text: bytes) -> pl.DataFrame:
    """Text that nothing marks as a table: FIMI or SPMF, unless it may well be something else."""
    lines = _lines(text).collect()
    if not text.translate(None, b"0123456789 \t\n"):
        return _items(lines)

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
            f"  `format='fimi'`        spaces do, and nothing else\n{LAYOUT_CHOICES}",
        )
    return _items(lines)


def _lines(text: bytes) -> pl.LazyFrame:
    lines = scan_lines(text).with_row_index("number")
    return lines.with_columns(_line.str.strip_chars()).filter(_line != "")


def _items(lines: pl.DataFrame) -> pl.DataFrame:
    def all_lines(pattern: str) -> bool:
        return bool(lines.lazy().select(_line.str.contains(pattern).all()).collect().item())

    if all_lines(rf"^{_INTEGER}(?: {_INTEGER})*$"):
        words = _line.str.split(" ")
    else:
        words = _line.str.extract_all(r"\S+")
        if not all_lines(rf"^{_INTEGER}(?:\s+{_INTEGER})*$"):
            return lines.select(words.alias(ITEMS))
    try:
        return lines.lazy().select(words.cast(pl.List(pl.Int64)).alias(ITEMS)).collect()
    except pl.exceptions.InvalidOperationError:  # Too long for an integer.
        return lines.select(words.alias(ITEMS))


def _spmf_names(lines: pl.DataFrame) -> pl.DataFrame:
    groups = _line.str.extract_groups(r"^@ITEM=\s*(?<number>[0-9]+)\s*=\s*(?<name>.+)$")
    declared = lines.filter(_line.str.starts_with("@ITEM=")).select(groups.struct.unnest())
    names = declared.drop_nulls().unique(maintain_order=True)
    twice = names.filter(pl.col("number").is_duplicated())
    if twice.height:
        raise ValueError(f"@ITEM lines give item {twice['number'][0]} more than one name")
    return names
