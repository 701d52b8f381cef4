"""Large text a piece at a time, so that Ctrl-C is seen and memory is asked for before it is taken.

Lazy queries need no pieces: Polars streams them, and sees Ctrl-C itself.
"""

import io
from collections.abc import Iterable, Iterator

import polars as pl

from polars_itemsets._input.lists import OFFSET_BYTES, TEXT_BYTES
from polars_itemsets._runtime.memory import fits_in_memory, require_memory

PIECE_BYTES = 4 << 20
# Free memory is at most this many times what can be spared.
_MOST_CAUTION = 3
# Reading a piece at a time stops when less than this share of the file's need can be spared.
_RESERVE = 1 / 8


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


def whole_lines(parts: Iterable[bytes]) -> Iterator[bytes]:
    """Text that comes in `parts`, in pieces that end where lines do."""
    begun: list[bytes] = []
    for part in parts:
        end = part.rfind(b"\n") + 1
        if end:
            yield b"".join([*begun, part[:end]])
            begun = []
        begun.append(part[end:])
    if any(begun):
        yield b"".join(begun)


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


def affordable(text: bytes, pattern: str, item_bytes: float) -> Iterator[bytes]:
    """`text` in parts that there is room to read, with an item for each match of `pattern`.

    That is all of it at once, unless memory is tight.
    """
    # No text is denser than "1\n1\n". Only if that might not fit is counting worth its time.
    if fits_in_memory(len(text) * (item_bytes + OFFSET_BYTES + 2) // 2):
        yield text
        return
    n_items, costs = 0, []
    for piece in pieces(text):
        found = as_series(piece).str.count_matches(pattern).item()
        n_items += found
        kept_text = len(piece) if item_bytes == TEXT_BYTES else 0
        costs.append(found * item_bytes + min(found, piece.count(b"\n")) * OFFSET_BYTES + kept_text)
        if not fits_in_memory(sum(costs) / _MOST_CAUTION):
            require_memory(sum(costs), "the first {0:,} items of the file", n_items)
    total = sum(costs)
    if fits_in_memory(total):
        yield text
        return
    # What can be spared is a cautious share of what is free, so small steps may still get there.
    for piece, cost in zip(pieces(text), costs, strict=True):
        if not fits_in_memory(max(cost, total * _RESERVE)):
            require_memory(total, "{0:,} items of the file", n_items)
        yield piece
