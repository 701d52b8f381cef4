"""Makes files appear in a folder whole, or not at all."""

import os
import re
import shutil
import socket
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from polars_itemsets._runtime.files import keeping_errors

STAGING_NAME = re.compile(r"\.writing-[0-9a-f]{32}")


@dataclass(frozen=True)
class Staging:
    """A hidden folder, of one call alone, in which files are written before they move up.

    Whoever cannot reach it cannot write: a worker on another file system, or a task of a call
    that was killed or taken over.
    """

    path: Path

    @classmethod
    def make(cls, folder: Path) -> Self:
        path = folder / f".writing-{uuid.uuid4().hex}"
        path.mkdir(parents=True)
        return cls(path)

    def evict_others(self) -> None:
        for other in self.path.parent.iterdir():
            if STAGING_NAME.fullmatch(other.name) and other != self.path:
                # The move shuts its writers out at once, which deleting file by file would not.
                with suppress(FileNotFoundError):
                    shutil.rmtree(other.rename(self.path / other.name), ignore_errors=True)

    def publish(self, name: str, write: Callable[[IO[bytes]], object]) -> None:
        draft, folder = self.path / f"{uuid.uuid4().hex}.tmp", self.path.parent
        try:
            with draft.open("xb") as file:
                with keeping_errors(file) as watched:
                    write(watched)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(folder / name)
        except FileNotFoundError:
            raise FileNotFoundError(
                f"the worker on {socket.gethostname()} does not see the folder {folder} that this "
                "process sees; it must be on a shared file system, at the same path everywhere"
            ) from None
        except OSError as error:
            raise OSError(
                error.errno,
                f"{error.strerror or error} when writing {folder / name}; the finished parts are "
                "kept, so put that right and run the same again to resume",
            ) from error

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
