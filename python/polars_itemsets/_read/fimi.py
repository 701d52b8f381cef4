"""FIMI and SPMF files: a row a line, with spaces between its items."""

import polars as pl

from polars_itemsets._frames import ITEMS
from polars_itemsets._read.options import LAYOUT_CHOICES, ambiguous, excerpt
from polars_itemsets._read.source import for_polars

# An integer that prints as it is spelled: "007" and "+7" are not.
_INTEGER = r"(?:0|-?[1-9][0-9]*)"
_SPMF_REMARK = r"^[#%@]"
_SPMF_ROW = r"^[0-9]+(?:\s+[0-9]+)*$"

_line = pl.col("line")
_WORDS = _line.str.extract_all(r"\S+")


def read_fimi(text: bytes) -> pl.DataFrame:
    """Every word is an item."""
    return _items(_lines(text))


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
        return _items(rows.lazy())
    named = pl.element().replace(names["number"], names["name"])
    return rows.select(_WORDS.list.eval(named).alias(ITEMS))


def read_unlabelled(text: bytes) -> pl.DataFrame:
    """Text that nothing marks as a table: FIMI or SPMF, unless it may well be something else."""
    if not text.translate(None, b"0123456789 \t\n"):
        return read_fimi(text)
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
            f"  `format='fimi'`        spaces do, and nothing else\n{LAYOUT_CHOICES}",
        )
    return _items(lines.lazy())


def _lines(text: bytes) -> pl.LazyFrame:
    lines = pl.scan_lines(for_polars(text))
    return lines.with_columns(_line.str.strip_chars()).filter(_line != "")


def _items(lines: pl.LazyFrame) -> pl.DataFrame:
    # Splitting at single spaces is several times faster, and suits most files.
    for gap, words in [(" ", _line.str.split(" ")), (r"\s+", _WORDS)]:
        plain = _line.str.contains(rf"^{_INTEGER}(?:{gap}{_INTEGER})*$")
        if lines.head(100).select(plain.all()).collect().item():
            numbers = words.cast(pl.List(pl.Int64), strict=False).alias(ITEMS)
            rows = lines.select(numbers, plain).collect()
            # An integer that is too long has become null.
            if rows["line"].all() and not rows[ITEMS].explode().has_nulls():
                return rows.select(ITEMS)
    return lines.select(_WORDS.alias(ITEMS)).collect()


def _spmf_names(lines: pl.DataFrame) -> pl.DataFrame:
    groups = _line.str.extract_groups(r"^@ITEM=\s*(?<number>[0-9]+)\s*=\s*(?<name>.+)$")
    declared = lines.filter(_line.str.starts_with("@ITEM=")).select(groups.struct.unnest())
    names = declared.drop_nulls().unique(maintain_order=True)
    twice = names.filter(pl.col("number").is_duplicated())
    if twice.height:
        raise ValueError(f"@ITEM lines give item {twice['number'][0]} more than one name")
    return names
