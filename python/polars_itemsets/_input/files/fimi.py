"""FIMI and SPMF files: a row a line, with spaces between its items."""

from collections.abc import Callable, Iterable, Iterator

import polars as pl

from polars_itemsets import _native
from polars_itemsets._input.batches import Batches
from polars_itemsets._input.files.options import LAYOUT_CHOICES, ambiguous, excerpt
from polars_itemsets._input.files.pieces import (
    affordable,
    as_series,
    joined,
    pieces,
)
from polars_itemsets._input.files.source import for_polars
from polars_itemsets._input.frames import ITEMS
from polars_itemsets._input.lists import TEXT_BYTES, bytes_each
from polars_itemsets._runtime.errors import Message, Option
from polars_itemsets._runtime.memory import fits_in_memory, require_memory
from polars_itemsets._runtime.run import Run

_SPMF_REMARK = r"^[#%@]"
_SPMF_ROW = r"^[0-9]+(?:\s+[0-9]+)*$"

_line = pl.col("line")
_IS_SPMF_ROW = ~_line.str.contains(_SPMF_REMARK)
_WORD = r"\S+"
_WORDS = _line.str.extract_all(_WORD)


def read_fimi(text: bytes) -> pl.DataFrame:
    """Every word is an item."""
    numbers = _integers(text)
    return _words(text, _WORDS) if numbers is None else numbers


def read_spmf(text: bytes) -> pl.DataFrame:
    """Numbers are items, `@ITEM=1=apple` names one, and other lines with #, % or @ are remarks."""
    rows = _lines(text).filter(_IS_SPMF_ROW)
    wrong = rows.filter(~_line.str.contains(_SPMF_ROW)).head(1).collect()
    if wrong.height:
        line = wrong["line"][0]
        raise ValueError(
            "this is not a row of an SPMF transaction database, which holds only item numbers "
            f"(no sequences or utilities): {excerpt(line)}"
        )
    names = _spmf_names(_lines(text))
    if names.is_empty():
        bare = (as_series(piece).str.replace_all(r"(?m)^\s*[#%@].*", "") for piece in pieces(text))
        return read_fimi(joined((piece.item().encode() for piece in bare), "the text"))
    # Each use of a name copies it.
    lengths = names["name"].str.len_bytes()
    if not fits_in_memory(len(text) // 2 * max(lengths)):
        used = _WORDS.explode().replace_strict(names["number"], lengths.cast(pl.Int64), default=0)
        require_memory(rows.select(used.sum()).collect().item(), "the names that @ITEM lines give")
    named = pl.element().replace(names["number"], names["name"])
    return _words(text, _WORDS.list.eval(named), _IS_SPMF_ROW)


def read_unlabelled(text: bytes) -> pl.DataFrame:
    """Text that nothing marks as a table: FIMI or SPMF, unless it may well be something else."""
    if (numbers := _unsigned_integers(text)) is not None:
        return numbers
    return read_spmf(text) if _is_spmf([text]) else read_fimi(text)


def batches_of_rows(read: Callable[[], Iterator[bytes]], *, is_labelled: bool) -> Batches | None:
    """What `read_fimi` or `read_unlabelled` makes of the pieces that `read` gives. None for SPMF.

    One word anywhere makes all items text, so the pieces are looked through first.
    """

    def is_all(numbers_of: Callable[[bytes], pl.DataFrame | None]) -> bool:
        return all(numbers_of(piece) is not None for piece in read())

    def numbers(piece: bytes) -> pl.DataFrame:
        if (rows := _integers(piece)) is None:
            raise ValueError("the file changed while it was read")
        return rows

    is_plain = not is_labelled and is_all(_unsigned_integers)
    if not (is_labelled or is_plain) and _is_spmf(read()):
        return None
    if is_plain or is_all(_integers):
        return Batches(numbers(b""), map(numbers, read()))
    return Batches(_words(b"a", _WORDS).clear(), (_words(piece, _WORDS) for piece in read()))


def _unsigned_integers(text: bytes) -> pl.DataFrame | None:
    """A sequence database of SPMF is all integers too, but its lines end in -2."""
    return None if b"-" in text else _integers(text)


def _is_spmf(texts: Iterable[bytes]) -> bool:
    """Whether the pieces of an unlabelled file are SPMF and not FIMI. Raises if neither is sure."""
    start, signs = b"", []
    for text in texts:
        start = start or text
        signs.append(_signs(text))
    has = pl.concat(signs).select(pl.all().any()).row(0, named=True)
    if (has["rows"] and not has["words"]) or has["spmf"]:
        return True
    if has["table"] or (has["tabs"] and has["spaces"]):
        raise ambiguous(
            start,
            "it is not clear what separates the items of this file",
            Message(
                "  {0}        spaces do, and nothing else\n{1}",
                Option("format", "fimi"),
                LAYOUT_CHOICES,
            ),
        )
    return False


def _signs(text: bytes) -> pl.DataFrame:
    signs = _lines(text).select(
        rows=_IS_SPMF_ROW.any(),
        words=(_IS_SPMF_ROW & ~_line.str.contains(_SPMF_ROW)).any(),
        spmf=(
            _line.str.contains("^@(?:ITEM=|CONVERTED_FROM_)")
            | (_IS_SPMF_ROW & _line.str.ends_with(" -2"))
        ).any(),
        table=_line.str.contains(r'[,;|"]|^[#%] |[0-9]:[0-9]+:[0-9]').any(),
        tabs=_line.str.contains("\t", literal=True).any(),
        spaces=_line.str.contains(" ", literal=True).any(),
    )
    return signs.collect()


def _lines(text: bytes) -> pl.LazyFrame:
    lines = pl.scan_lines(for_polars(text))
    return lines.with_columns(_line.str.strip_chars()).filter(_line != "")


def _words(text: bytes, words: pl.Expr, is_row: pl.Expr | bool = True) -> pl.DataFrame:
    parts = (_lines(part).filter(is_row) for part in affordable(text, _WORD, TEXT_BYTES))
    return pl.concat([lines.select(words.alias(ITEMS)).collect() for lines in parts])


def _integers(text: bytes) -> pl.DataFrame | None:
    parts = []
    for part in affordable(text, _WORD, bytes_each(pl.Int64())):
        if (rows := _native.integer_rows(part, Run())) is None:
            return None
        parts.append(rows.to_frame(ITEMS))
    return pl.concat(parts)


def _spmf_names(lines: pl.LazyFrame) -> pl.DataFrame:
    groups = _line.str.extract_groups(r"^@ITEM=\s*(?<number>[0-9]+)\s*=\s*(?<name>.+)$")
    declared = lines.filter(_line.str.starts_with("@ITEM=")).select(groups.struct.unnest())
    names = declared.drop_nulls().unique(maintain_order=True).collect()
    twice = names.filter(pl.col("number").is_duplicated())
    if twice.height:
        raise ValueError(f"@ITEM lines give item {twice['number'][0]} more than one name")
    return names
