"""Values that wait on disk."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """A list that can be added to and read through, in a temporary file that has no name."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._starts: list[int] = []

    def append(self, value: T) -> None:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it)
            self._starts.append(self._file.seek(0, 2))
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            reason = (
                f"{error.strerror}; a large input is kept as codes in the temporary folder while "
                "it is reduced, so set TMPDIR to one that has room"
            )
            raise OSError(error.errno, reason) from None

    def __iter__(self) -> Iterator[T]:
        for start in self._starts:
            assert self._file is not None
            self._file.seek(start)
            yield pickle.load(self._file)

    def __len__(self) -> int:
        return len(self._starts)

    def close(self) -> None:
        # After a write has failed, closing tries it again.
        with suppress(OSError):
            if self._file is not None:
                self._file.close()
