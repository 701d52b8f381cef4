"""Files that can be read a batch at a time: lists in Parquet or Arrow, and FIMI."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from polars_itemsets._input.batches import Batches
from polars_itemsets._input.files import fimi, typed
from polars_itemsets._input.files.formats import format_of_content, format_of_text
from polars_itemsets._input.files.layouts import Roles
from polars_itemsets._input.files.options import ReadOptions
from polars_itemsets._input.files.pieces import whole_lines
from polars_itemsets._input.files.source import text_parts, unpacked

# A file that unpacks to no more than this is read whole.
SMALL_BYTES = 16 << 20


def batches_of(path: Path, options: ReadOptions) -> Batches | None:
    """The rows that `read_transactions` gives, or None if the file is for that to read."""
    if not path.is_file():
        return None
    with unpacked(path.open("rb")) as (file, is_packed):
        start = file.read(SMALL_BYTES + 1)
    format = options.format or format_of_content(start, path)
    if format == "parquet" or (format == "arrow" and start.startswith(b"ARROW1")):
        if options.layout not in (None, "baskets"):
            return None
        # A small Parquet file may hold a large table.
        if not is_packed:
            return typed.batches_of_lists(path, format, options)
        return _through_copy(path, partial(typed.batches_of_lists, format=format, options=options))
    if len(start) <= SMALL_BYTES or format not in (None, "fimi") or options.given():
        return None

    def pieces() -> Iterator[bytes]:
        with unpacked(path.open("rb")) as (file, _):
            yield from whole_lines(text_parts(file, options.encoding, options.skip_lines))

    if format is None and format_of_text(next(pieces(), b""), options) is not None:
        return None
    batches = fimi.batches_of_rows(pieces, is_labelled=format is not None)
    if batches is not None:
        Roles.of(batches.empty.columns, options)
    return batches


def _through_copy(packed: Path, read: partial[Batches]) -> Batches:
    """These formats are read from their end, which gzip cannot skip to."""
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name) / "table"
    with unpacked(packed.open("rb")) as (file, _), path.open("wb") as copy:
        shutil.copyfileobj(file, copy)
    batches = read(path)

    def frames() -> Iterator[pl.DataFrame]:
        with folder:
            yield from batches.frames

    return Batches(batches.empty, frames())
