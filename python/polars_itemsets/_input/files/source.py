"""From a path or stream to bytes, and from bytes to plain UTF-8 text."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

from polars_itemsets._input.files.pieces import (
    PIECE_BYTES,
    joined,
    pieces,
)
from polars_itemsets._runtime.errors import DataError, Option, OptionError, OptionTypeError

Source: TypeAlias = str | PathLike[str] | IO[bytes] | IO[str]

_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def load(source: Source, encoding: str) -> bytes:
    """All the bytes of `source`, unpacked if they are gzip."""
    if source == "-":
        # With `read`, a terminal would need Ctrl-D twice.
        content = joined(_parts(cast(io.BufferedReader, sys.stdin.buffer).read1), "the input")
    elif isinstance(source, str | PathLike):
        with Path(source).expanduser().open("rb") as file:
            content = _read(file, encoding)
    elif hasattr(source, "read"):
        content = _read(source, encoding)
    else:
        raise OptionTypeError(
            "{path} must be a path or an open file, not {0}", type(source).__name__
        )
    with unpacked(io.BytesIO(content)) as (plain, is_packed):
        return joined(_parts(plain.read), "the unpacked gzip data") if is_packed else content


@contextmanager
def unpacked(file: IO[bytes]) -> Iterator[tuple[IO[bytes], bool]]:
    """The content of `file`, and whether that was gzipped. Leaving the context closes `file`."""
    with file:
        is_packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        try:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_packed else file, is_packed
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"the gzip data is damaged or cut short: {error}") from None


def ending(source: Source) -> str:
    """The ending of the file's name, in lower case and before any ".gz"."""
    name = source if isinstance(source, str | PathLike) else getattr(source, "name", "")
    return Path(str(name).lower().removesuffix(".gz")).suffix


def plain_text(content: bytes, encoding: str, skip_lines: int) -> bytes:
    """UTF-8 without a byte-order mark, whose lines end in a line feed."""
    is_plain = encoding == "utf-8" and not skip_lines and all(map(_is_plain, pieces(content)))
    if is_plain and not content.startswith(_ARCHIVES):
        return content  # Decoding would copy it.
    return joined(text_parts(io.BytesIO(content), encoding, skip_lines), "the text")


def text_parts(raw: IO[bytes], encoding: str, skip_lines: int) -> Iterator[bytes]:
    """The `plain_text` of a file, in parts that end anywhere."""
    if raw.read(4).startswith(_ARCHIVES):
        raise ValueError("this is a workbook or a zip archive; save or unpack it as CSV")
    raw.seek(0)
    try:
        text = io.TextIOWrapper(raw, encoding)
        yield from _decoded(text, skip_lines)
    except LookupError:
        raise OptionError("{encoding} {0!r} is not one that Python knows", encoding) from None
    except UnicodeDecodeError as error:
        position = raw.tell() - len(error.object) + error.start
        reason = f"byte {error.object[error.start]:#04x} at position {position:,}: {error.reason}"
        raise _not_text(encoding, reason) from None
    except UnicodeError as error:
        raise _not_text(encoding, str(error)) from None


def for_polars(text: bytes) -> bytes:
    """Polars takes text that starts with "x^" for zlib data. A blank line is no row."""
    return b"\n" + text if text.startswith(b"x") else text


def _parts(read: Callable[[int], Any]) -> Iterator[Any]:
    while part := read(PIECE_BYTES):
        yield part


def _read(file: IO[bytes] | IO[str], encoding: str) -> bytes:
    is_text = isinstance(file.read(0), str)
    return joined(
        codecs.iterencode(_parts(file.read), encoding) if is_text else _parts(file.read), "the file"
    )


def _is_plain(text: bytes) -> bool:
    return text.isascii() and b"\r" not in text and b"\0" not in text


def _decoded(text: io.TextIOWrapper, skip_lines: int) -> Iterator[bytes]:
    for position, part in enumerate(_parts(text.read)):
        if "\0" in part:
            raise _not_text(text.encoding, "it holds zero bytes")
        *skipped, rest = (part if position else part.removeprefix("\ufeff")).split("\n", skip_lines)
        skip_lines -= len(skipped)
        # Skipped lines stay as blank ones, so that messages give an editor's line numbers.
        yield ("\n" * len(skipped) + ("" if skip_lines else rest)).encode()


def _not_text(encoding: str, reason: str) -> DataError:
    return DataError(
        "the file is not {0} text ({1}). Give its {encoding}: spreadsheets on Windows "
        "save CSV as {2}, and Unicode text as {3}",
        encoding,
        reason,
        Option("encoding", "cp1252"),
        Option("encoding", "utf-16"),
    )
