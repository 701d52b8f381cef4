"""Frames of itemsets or rules, as the bytes of each output format."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl
from polars.io.plugins import register_io_source

from polars_itemsets._runtime.files import keeping_errors
from polars_itemsets.cli.destination import Output

OUTPUT_FORMATS = ("table", "fimi", "spmf", "csv", "ndjson", "parquet", "arrow")

# What stands before and after the support, in the formats that have a line per itemset.
AROUND_SUPPORT = {"fimi": (" (", ")\n"), "spmf": (" #SUP: ", "\n")}

_ROWS_AT_ONCE = 1 << 16
_UNSAFE_IN_LINE = r"""^$|^#|^==>$|[\s\p{Cc}"'()\[\]{}]"""
_UNSAFE_IN_TABLE = r'^$|^\s|\s$|[\p{Cc}",]'
# Line ends and tabs are ordinary in a quoted cell.
_UNSAFE_IN_SHOWN_CSV = r"[\p{Cc}\u2028\u2029--\t\n\r]|\r(?:[^\n]|$)"
# JSON leaves these bare, but terminals obey them and some programs end lines at them.
_ESCAPES = {chr(code): f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
_MESSAGE_ESCAPES = str.maketrans(
    _ESCAPES | {chr(code): f"\\u{code:04x}" for code in range(0x20) if chr(code) != "\n"}
)


def without_controls(message: str) -> str:
    """With escapes for what a terminal would obey, but for line ends."""
    return message.translate(_MESSAGE_ESCAPES)


def tokens(items: pl.Series) -> pl.Series:
    """Each item as it stands in a FIMI or SPMF line."""
    return items.to_frame().select(_token(pl.first(), items.dtype, _UNSAFE_IN_LINE)).to_series()


def write(frames: Iterable[pl.DataFrame], schema: pl.Schema, format: str, out: Output) -> None:
    """Write `frames` as they come. Only a table needs them all at once."""
    if format in ("parquet", "arrow"):
        # The query only copies, so it pushes nothing down for the source to honour.
        source = register_io_source(lambda *_: iter(frames), schema=schema)
        # Signal handlers run on the main thread, so that one must not wait inside Polars.
        writer = ThreadPoolExecutor(1)
        sink = source.sink_parquet if format == "parquet" else source.sink_ipc
        with keeping_errors(out) as file:
            written = writer.submit(sink, file)
            writer.shutdown(wait=False)
            written.result()
        return
    if format == "table":
        _write_table(pl.concat([pl.DataFrame(schema=schema), *frames]), out)
        return
    if format == "csv":
        out.write(_csv(pl.Series(schema.names()).to_frame().transpose(), out.is_file).encode())
    for part in _slices(frames):
        if format == "csv":
            text = _csv(part, out.is_file)
        else:
            text = _ndjson(part) if format == "ndjson" else _lines(part, format)
        out.write(text.encode())


def _slices(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for frame in frames:
        yield from frame.iter_slices(_ROWS_AT_ONCE)


def _ndjson(frame: pl.DataFrame) -> str:
    return _escaped(frame.select(map(_binary_as_text, frame)).write_ndjson())


def _escaped(text: str) -> str:
    """For text that has these characters in JSON strings only. If it is ASCII, this is one pass."""
    for character, escape in _ESCAPES.items():
        text = text.replace(character, escape)
    return text


def _csv(frame: pl.DataFrame, is_file: bool) -> str:
    def cell(column: pl.Series) -> pl.Expr:
        value = _binary_as_text(column)
        if column.dtype.is_nested():
            return _json(value).alias(column.name)
        is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Binary)
        return (_csv_text(value.cast(pl.String), is_file) if is_text else value).alias(column.name)

    text = frame.select(map(cell, frame)).write_csv(include_header=False)
    return text if is_file else _escaped(text)


def _csv_text(text: pl.Expr, is_file: bool) -> pl.Expr:
    """CSV has no escapes, so a file keeps control characters. Elsewhere they make a JSON string."""
    return _inert(text if is_file else _token(text, pl.String(), _UNSAFE_IN_SHOWN_CSV))


def _inert(text: pl.Expr) -> pl.Expr:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    is_formula = text.str.contains(r"^'*(?:\s*[=+\-@]|[\t\r])")
    is_number = text.str.contains(r"^-[0-9]+(?:\.[0-9]+)?$")
    return pl.when(is_formula & ~is_number).then("'" + text).otherwise(text)


def _lines(frame: pl.DataFrame, format: str) -> str:
    def words(name: str) -> pl.Expr:
        return _joined(frame[name], " ", _UNSAFE_IN_LINE)

    before, after = AROUND_SUPPORT[format]
    support = before + pl.col("support").cast(pl.String)
    if "itemset" in frame.columns:
        line = words("itemset") + support
    else:
        confidence = " #CONF: " + pl.col("confidence").cast(pl.String)
        lift = " #LIFT: " + pl.col("lift").cast(pl.String)
        line = words("antecedent") + " ==> " + words("consequent") + support + confidence + lift
    return str(frame.select((line + after).str.join()).item())


def _write_table(frame: pl.DataFrame, out: Output) -> None:
    """Every row, with the lists last, where their width disturbs least."""
    columns = sorted(frame, key=lambda column: column.dtype == pl.List)
    padded = []
    for position, column in enumerate(columns, start=1):
        cells = pl.select(_table_cells(column).fill_null("null")).to_series()
        cells = pl.concat([pl.Series([repr(column.name)[1:-1]]), cells.alias("")])
        width = cells.str.len_chars().top_k(1).item()
        if column.dtype.is_numeric():
            cells = cells.str.pad_start(width)
        elif position < len(columns):
            cells = cells.str.pad_end(min(width, 60))
        padded.append(cells.alias(column.name))
    for part in _slices([pl.DataFrame(padded)]):
        lines = pl.concat_str(pl.all(), separator="  ") + "\n"
        out.write(part.select(lines.str.join()).item().encode())


def _table_cells(column: pl.Series) -> pl.Expr:
    if column.dtype == pl.List:
        return _joined(column, ", ", _UNSAFE_IN_TABLE)
    value = pl.lit(column)
    if column.dtype.is_float():
        return (
            value.cast(pl.Decimal(scale=4), strict=False)
            .cast(pl.String)
            .fill_null(value.cast(pl.String))
        )
    return _token(value, column.dtype, _UNSAFE_IN_TABLE)


def _joined(lists: pl.Series, separator: str, unsafe: str) -> pl.Expr:
    token = _token(pl.element(), lists.head(0).explode().dtype, unsafe)
    return pl.lit(lists).list.eval(token).list.join(separator)


def _token(item: pl.Expr, dtype: pl.DataType, unsafe: str) -> pl.Expr:
    """The item as text, and as a JSON string if that text matches `unsafe`."""
    if dtype.is_nested():
        text = _json(item)
    else:
        text = item.dt.to_string("iso") if dtype == pl.Duration else item.cast(pl.String)
    if dtype.is_numeric():
        return text
    quoted = _json(text).str.replace_many(_ESCAPES)
    return pl.when(text.str.contains(unsafe)).then(quoted).otherwise(text)


def _json(value: pl.Expr) -> pl.Expr:
    # Polars encodes only structs, so this one's {"v": and } are cut off.
    return pl.struct(v=value).struct.json_encode().str.slice(5).str.head(-1)


def _binary_as_text(column: pl.Series) -> pl.Expr:
    if column.dtype in (pl.Binary, pl.List(pl.Binary)):
        return pl.lit(column.cast(pl.String if column.dtype == pl.Binary else pl.List(pl.String)))
    return pl.lit(column)
