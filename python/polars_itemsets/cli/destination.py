"""Where a result goes, and in which format."""

import errno
import io
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

_BY_ENDING = {
    ".txt": "fimi",
    ".dat": "fimi",
    ".spmf": "spmf",
    ".csv": "csv",
    ".ndjson": "ndjson",
    ".jsonl": "ndjson",
    ".parquet": "parquet",
    ".arrow": "arrow",
    ".ipc": "arrow",
    ".feather": "arrow",
}


class Output:
    """A file, a pipe or a terminal."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        try:
            self.is_file = stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
            """If it is not, a terminal may show it, be that at the end of a pipe."""
        except io.UnsupportedOperation:
            self.is_file = False

    def write(self, data: bytes, /) -> int:
        try:
            written = self._stream.write(data)
            self._stream.flush()
        except OSError as error:
            # This is how Windows says that the reader has closed the pipe.
            if sys.platform == "win32" and error.errno == errno.EINVAL and not self.is_file:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            raise
        return written


def print_line(text: str) -> None:
    Output(sys.stdout.buffer).write(f"{text}\n".encode())


def is_folder(output: str | None) -> bool:
    """Whether OUT is written as FOLDER/."""
    return output is not None and output.endswith(("/", os.sep))


def choose_format(output: str | None, asked: str | None, in_pipe: str) -> str:
    """The format that was asked for, or else the one that suits the destination."""
    if output is None:
        on_terminal = sys.stdout.isatty()
        if on_terminal and asked in ("parquet", "arrow"):
            raise click.UsageError(f"{asked} is not for a terminal; write it to a file with -o")
        return asked or ("table" if on_terminal else in_pipe)
    path = Path(output)
    if is_folder(output) or path.is_dir():
        raise click.UsageError(
            f"-o takes a file's name here, and {output!r} is a folder. "
            "`itemsets mine -o FOLDER/`, with the slash, writes Parquet parts"
        )
    format = asked or _BY_ENDING.get(path.suffix.lower()) or (_is_device(path) and in_pipe)
    if not format:
        raise click.UsageError(
            f"the ending of {output!r} names no format; use {', '.join(_BY_ENDING)}, "
            "or pass --output-format"
        )
    return format


@contextmanager
def opened(output: str | None, file: str) -> Iterator[Output]:
    """Standard output, or a file that takes the name `output` only once it is whole."""
    if output is None:
        yield Output(sys.stdout.buffer)
        return
    if _is_device(Path(output)):
        with Path(output).open("ab") as device:
            yield Output(device)
        return
    path = Path(output).resolve()
    if path.exists() and Path(file).exists() and path.samefile(file):
        raise click.UsageError(f"-o would overwrite the input, {file!r}")
    partial = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, partial)
            yield Output(stream)
        partial.replace(path)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = output
        raise
    finally:
        partial.unlink(missing_ok=True)


def _is_device(path: Path) -> bool:
    """Whether it is something to write into and not to replace: a named pipe, /dev/stdout."""
    return path.exists() and (not path.is_file() or str(path.parent) in ("/dev", "/dev/fd"))
