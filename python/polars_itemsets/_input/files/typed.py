"""Parquet, Arrow and NDJSON files, whose columns have types."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from polars_itemsets._input.batches import Batches, short_read_ahead
from polars_itemsets._input.files.layouts import Roles, reshape
from polars_itemsets._input.files.options import (
    TABLE_CHOICES,
    Format,
    ReadOptions,
    excerpt,
)
from polars_itemsets._input.files.pieces import (
    PIECE_BYTES,
    joined,
    pieces,
)
from polars_itemsets._input.frames import ITEMS, by_name, listed
from polars_itemsets._input.lists import bytes_each
from polars_itemsets._input.reshape.shared import by_position
from polars_itemsets._runtime.errors import Option, OptionError
from polars_itemsets._runtime.memory import require_memory


def read_typed(content: bytes, format: Format, options: ReadOptions) -> pl.DataFrame:
    """The file's list column, or its table reshaped by `options.layout`."""
    _refuse_csv_options(format, options)
    with _explained(format, content):
        table = _read(content, format)
    roles = Roles.of(table.columns, options)
    if options.layout in (None, "baskets"):
        return _with_items(table, roles)
    return reshape(table, roles, options)


def batches_of_lists(path: Path, format: Format, options: ReadOptions) -> Batches:
    """The items and the kept columns of a Parquet or Arrow file that has a list column."""
    _refuse_csv_options(format, options)
    scan = pl.scan_parquet if format == "parquet" else pl.scan_ipc
    with _explained(format):
        table = scan(path.resolve(), glob=False, hive_partitioning=False)
        names = table.collect_schema().names()
        roles = Roles.of(names, options)
        has_lists = any(dtype in (pl.List, pl.Array) for dtype in table.collect_schema().dtypes())
        # Rows are read only for the message that shows them.
        empty = _with_items(table.head(0 if has_lists else 3).collect(), roles)
    wanted = list(dict.fromkeys([ITEMS, *(name for name in roles.keep if name in empty.columns)]))
    table = table.rename(dict(zip(names, empty.columns, strict=True)))

    def frames() -> Iterator[pl.DataFrame]:
        with _explained(format), short_read_ahead():
            yield from table.select(by_position(empty.columns, wanted)).collect_batches()

    return Batches(by_name(empty, wanted), frames())


def _refuse_csv_options(format: Format, options: ReadOptions) -> None:
    for name in ("separator", "has_header"):
        if getattr(options, name) is not None:
            raise OptionError("{0} is for CSV files, and this one is {1}", Option(name), format)


@contextmanager
def _explained(format: Format, content: bytes = b"") -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        reason = (format == "ndjson" and _bad_json(content)) or str(error).partition("\n")[0]
        raise ValueError(f"the file cannot be read as {format}: {reason}") from None


def _read(content: bytes, format: Format) -> pl.DataFrame:
    if format == "parquet":
        return _collected(pl.scan_parquet(content))
    if format == "arrow":
        is_file = content.startswith(b"ARROW1")
        return _collected(pl.scan_ipc(content)) if is_file else pl.read_ipc_stream(content)
    if re.match(rb"\s*\[\s*[\[{]", content):
        raise ValueError(
            "this is one JSON array, and NDJSON has a row a line; `jq -c '.[]'` converts it"
        )
    if re.match(rb"\s*\[", content):  # Polars reads only lines that are objects.
        content = joined(map(_as_objects, pieces(content)), "the text")
    # Polars cannot be interrupted while it infers types. Blank text has none.
    parts = [content] if len(content) <= PIECE_BYTES else filter(bytes.strip, pieces(content))
    schemas = (pl.scan_ndjson(part, infer_schema_length=None).collect_schema() for part in parts)
    empty = [pl.LazyFrame(schema=schema) for schema in schemas]
    schema = pl.concat(empty, how="diagonal_relaxed").collect_schema()
    return _collected(pl.scan_ndjson(content, schema=schema))


def _as_objects(text: bytes) -> bytes:
    lines = filter(bytes.strip, text.split(b"\n"))
    return b"".join(b'{"%b":%b}\n' % (ITEMS.encode(), line) for line in lines)


def _collected(table: pl.LazyFrame) -> pl.DataFrame:
    """A packed or sparse file can be tiny beside its table, where each row has every column."""
    dtypes = table.collect_schema().dtypes()
    height = table.select(pl.len()).collect().item()
    n_bytes = height * sum(map(bytes_each, dtypes))
    require_memory(n_bytes, "a table of {0:,} rows by {1:,} columns", height, len(dtypes))
    return table.collect()


def _bad_json(content: bytes) -> str | None:
    """The first line that is not JSON. Polars does not say which it is."""
    for number, line in enumerate(map(bytes.decode, io.BytesIO(content)), start=1):
        try:
            json.loads(line.strip() or "null")
        except json.JSONDecodeError:
            return f"line {number} is not JSON: {excerpt(line.rstrip())}"
    return None


def _with_items(table: pl.DataFrame, roles: Roles) -> pl.DataFrame:
    lists = [name for name, dtype in table.schema.items() if dtype in (pl.List, pl.Array)]
    if roles.item is None and not lists:
        raise OptionError(
            "no column holds lists. The first rows:\n{0}\nChoose:\n{1}",
            table.head(3),
            TABLE_CHOICES,
        )
    name = roles.item or (ITEMS if ITEMS in lists else lists[0] if len(lists) == 1 else None)
    if name not in lists:
        raise OptionError(
            "{item} must name a column of lists, and the file's are {0}; "
            "with {id} too, it names the column of items in a long table",
            listed(lists),
        )
    if name != ITEMS and ITEMS in table.columns:
        raise ValueError(f"{name!r} would be renamed {ITEMS!r}, and the file has such a column")
    return table.rename({name: ITEMS})
