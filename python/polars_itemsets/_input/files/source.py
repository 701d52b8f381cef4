"""From a path or stream to bytes, and from bytes to plain UTF-8 text."""

import gzip
import io
import sys
import zlib
from os import PathLike
from pathlib import Path
from typing import IO, TypeAlias

from polars_itemsets._runtime.errors import DataError, Option, OptionError, OptionTypeError

Source: TypeAlias = str | PathLike[str] | IO[bytes] | IO[str]


def load(source: Source, encoding: str) -> bytes:
    """All the bytes of `source`, unpacked if they are gzip."""
    if source == "-":
        content: bytes | str = sys.stdin.buffer.read()
    elif isinstance(source, str | PathLike):
        content = Path(source).expanduser().read_bytes()
    elif hasattr(source, "read"):
        content = source.read()
    else:
        raise OptionTypeError(
            "{path} must be a path or an open file, not {0}", type(source).__name__
        )
    if isinstance(content, str):
        return content.encode(encoding)
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        return gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"the gzip data is damaged or cut short: {error}") from None


def ending(source: Source) -> str:
    """The ending of the file's name, in lower case and before any ".gz"."""
    name = source if isinstance(source, str | PathLike) else getattr(source, "name", "")
    return Path(str(name).lower().removesuffix(".gz")).suffix


def plain_text(content: bytes, encoding: str, skip_lines: int) -> bytes:
    """UTF-8 without a byte-order mark, whose lines end in a line feed."""
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError("this is a workbook or a zip archive; save or unpack it as CSV")
    is_plain = encoding == "utf-8" and content.isascii() and b"\r" not in content
    if is_plain and b"\0" not in content and not skip_lines:
        return content  # Decoding would copy it three times.
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except LookupError:
        raise OptionError("{encoding} {0!r} is not one that Python knows", encoding) from None
    except UnicodeError as error:
        raise _not_text(encoding, str(error)) from None
    if "\0" in text:
        raise _not_text(encoding, "it holds zero bytes")
    # Skipped lines stay as blank ones, so that messages give the line numbers that an editor shows.
    *skipped, rest = (text + "\n" if skip_lines else text).split("\n", skip_lines)
    return ("\n" * len(skipped) + rest).encode()


def for_polars(text: bytes) -> bytes:
    """Polars takes text that starts with "x^" for zlib data. A blank line is no row."""
    return b"\n" + text if text.startswith(b"x") else text


def _not_text(encoding: str, reason: str) -> DataError:
    return DataError(
        "the file is not {0} text ({1}). Give its {encoding}: spreadsheets on Windows "
        "save CSV as {2}, and Unicode text as {3}",
        encoding,
        reason,
        Option("encoding", "cp1252"),
        Option("encoding", "utf-16"),
    )
