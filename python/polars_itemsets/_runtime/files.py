"""Files that Polars writes to."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, Protocol, cast


class Writable(Protocol):
    def write(self, data: bytes, /) -> int: ...


class _Watched(io.RawIOBase):
    def __init__(self, file: Writable) -> None:
        self._file = file
        self.error: OSError | None = None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        try:
            return self._file.write(data)
        except OSError as error:
            self.error = self.error or error
            raise


@contextmanager
def keeping_errors(file: Writable) -> Iterator[IO[bytes]]:
    """A stand-in for `file`. If a write fails, the context raises that very OSError.

    Polars would report it as text alone, whose "os error 112" is not even an errno on Windows.
    """
    watched = _Watched(file)
    try:
        yield cast(IO[bytes], watched)
    except Exception:
        if watched.error is None:
            raise
        raise watched.error from None
