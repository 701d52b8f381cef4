"""Large text a piece at a time, so that Ctrl-C is seen and memory is asked for before it is taken.

Lazy queries need no pieces: Polars streams them, and sees Ctrl-C itself.
"""

import io
from collections.abc import Iterable, Iterator

import polars as pl

from polars_itemsets._input.lists import OFFSET_BYTES, TEXT_BYTES
from polars_itemsets._runtime.memory import fits_in_memory, require_memory

PIECE_BYTES = 4 << 20


def line_end(text: bytes, position: int) -> int:
    """Where the line that holds `position` ends, after its line feed."""
    return text.find(b"\n", position) + 1 or len(text)


def pieces(text: bytes, *, quoted: bool = False) -> Iterator[bytes]:
    """`text` in pieces of whole lines. If `quoted`, each has an even number of quotes."""
    start = 0
    while start < len(text):
        end = line_end(text, start + PIECE_BYTES)
        is_open = quoted and text.count(b'"', start, end) % 2
        while is_open and (quote := text.find(b'"', end)) >= 0:
            end = line_end(text, quote)
            is_open = text.count(b'"', quote, end) % 2 == 0
        yield text[start:end]
        start = end


def joined(parts: Iterable[bytes], what: str) -> bytes:
    """All `parts`, as long as there is room for as much again, which reading them will take."""
    whole, checked = io.BytesIO(), 0
    for part in parts:
        whole.write(part)
        if whole.tell() > checked + checked // 8:
            checked = whole.tell()
            require_memory(checked, "reading the first {0:,} bytes of {1}", checked, what)
    return whole.getvalue()


def count_lines(text: bytes) -> int:
    """Blank lines count too."""
    starts = range(0, len(text), PIECE_BYTES)
    return 1 + sum(text.count(b"\n", start, start + PIECE_BYTES) for start in starts)


def as_series(text: bytes) -> pl.Series:
    """UTF-8 as one string, for Polars' regular expressions."""
    return pl.Series([text]).cast(pl.String)


def require_room_for_items(text: bytes, pattern: str, item_bytes: float) -> None:
    """Ask for the memory of a list for each line, with an item for each match of `pattern`."""
    # No text is denser than "1\n1\n". Only if that might not fit is counting worth its time.
    if fits_in_memory(len(text) * (item_bytes + OFFSET_BYTES + 2) // 2):
        return
    n_items, n_bytes = 0, 0.0
    for piece in pieces(text):
        found = as_series(piece).str.count_matches(pattern).item()
        n_items += found
        n_bytes += found * item_bytes + min(found, piece.count(b"\n")) * OFFSET_BYTES
        if item_bytes == TEXT_BYTES:
            n_bytes += len(piece)  # Strings keep their text.
        require_memory(n_bytes, "the first {0:,} items of the file", n_items)
