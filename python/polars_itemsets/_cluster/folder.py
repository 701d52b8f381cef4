"""The folder that `sink_closed` writes. Its format is described in docs/cluster.md."""

from __future__ import annotations

import io
import json
import os
import re
import shutil
import socket
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import polars as pl

from polars_itemsets import _native
from polars_itemsets._engine.options import require_type
from polars_itemsets._input.frames import listed

FORMAT = 1
_MANIFEST = "_manifest.parquet"
_MANIFEST_KEY = "polars-itemsets"
_FINISHED = "_SUCCESS"
# It is no Parquet file and sorts before the parts, so whatever reads them by a glob fails.
_UNFINISHED = "part-0-unfinished.parquet"
_UNFINISHED_TEXT = b"This result is unfinished. The call that began it resumes it.\n"
_DESK = re.compile(r"\.writing-[0-9a-f]{32}")
_ELSEWHERE = "give another path, or delete the folder to start again"


def part_name(number: int) -> str:
    return f"part-{number:05}.parquet"


@dataclass(frozen=True)
class Desk:
    """A hidden folder, of one call alone, in which files are written before they move up.

    Whoever cannot reach it cannot write: a worker on another file system, or a task of a call
    that was killed or taken over.
    """

    path: Path

    def publish(self, name: str, write: Callable[[IO[bytes]], object]) -> None:
        """Make the file `name` appear whole, or not at all."""
        draft, folder = self.path / f"{uuid.uuid4().hex}.tmp", self.path.parent
        try:
            with draft.open("xb") as file:
                write(file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(folder / name)
        except FileNotFoundError:
            raise FileNotFoundError(
                f"the worker on {socket.gethostname()} does not see the folder {folder} that this "
                "process sees; it must be on a shared file system, at the same path everywhere"
            ) from None
        except (OSError, pl.exceptions.PolarsError) as error:
            # Polars' writers give the error's number only in their text.
            number = re.search(r"(?:os error |Errno )(\d+)", str(error))
            if number is None:
                raise
            raise OSError(
                int(number[1]),
                f"{os.strerror(int(number[1]))} when writing {folder / name}; the finished parts "
                "are kept, so put that right and run the same again to resume",
            ) from error


class Folder:
    """The place of one result: that of these data and options, with the columns of `empty`."""

    def __init__(
        self, path: Path, fingerprints: dict[str, str], options: dict[str, Any], empty: pl.DataFrame
    ) -> None:
        self._path = path
        self._fingerprints = fingerprints
        self._options = options
        self._empty = empty

    def finished(self) -> pl.LazyFrame | None:
        """The result, if it is whole. Raises, and changes nothing, if the folder is not ours."""
        manifest = self._manifest()
        if manifest is None:
            return None
        count = len(manifest["parts"])
        is_marked = (self._path / _FINISHED).exists() and not (self._path / _UNFINISHED).exists()
        if not is_marked or self.missing(count):
            return None
        files = [self._path / part_name(number) for number in range(count)]
        return pl.scan_parquet(files, glob=False, hive_partitioning=False)

    def missing(self, count: int) -> list[int]:
        return [number for number in range(count) if not (self._path / part_name(number)).exists()]

    @contextmanager
    def writing(self, parts: list[Any]) -> Iterator[Desk]:
        """Begin or resume the result, and mark it finished if the context ends without an error."""
        self._is_begun(parts)  # Whatever is refused is refused before anything is touched.
        self._path.mkdir(parents=True, exist_ok=True)
        desk = Desk(self._path / f".writing-{uuid.uuid4().hex}")
        desk.path.mkdir()
        try:
            self._evict_others(desk)
            # Another call may have begun since the last look, but now no other can write.
            is_begun = self._is_begun(parts)
            desk.publish(_UNFINISHED, lambda file: file.write(_UNFINISHED_TEXT))
            (self._path / _FINISHED).unlink(missing_ok=True)
            if not is_begun:
                desk.publish(_MANIFEST, lambda file: self._write_manifest(file, parts))
            self._sync()
            yield desk
            self._finish(desk, len(parts))
        except FileNotFoundError:
            if desk.path.exists():
                raise
            raise RuntimeError(
                f"another call has taken over the folder {self._path}, or it was deleted; "
                "run one call at a time on a folder"
            ) from None
        finally:
            shutil.rmtree(desk.path, ignore_errors=True)

    def _finish(self, desk: Desk, count: int) -> None:
        if missing := self.missing(count):
            raise FileNotFoundError(
                f"{part_name(missing[0])} was written, but is not in {self._path}; "
                "run the same again to write what is missing"
            )
        self._sync()
        (self._path / _UNFINISHED).unlink(missing_ok=True)
        desk.publish(_FINISHED, lambda _: None)
        self._sync()

    def _evict_others(self, desk: Desk) -> None:
        for other in self._path.iterdir():
            if _DESK.fullmatch(other.name) and other != desk.path:
                # The move shuts its writers out at once, which deleting file by file would not.
                with suppress(FileNotFoundError):
                    shutil.rmtree(other.rename(desk.path / other.name), ignore_errors=True)

    def _sync(self) -> None:
        """Keep the order of what appears in the folder, should the power fail."""
        # Windows and some network file systems cannot do this for a folder.
        with suppress(OSError):
            descriptor = os.open(self._path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _write_manifest(self, file: IO[bytes], parts: list[Any]) -> None:
        manifest = {
            "format": FORMAT,
            "version": _native.VERSION,
            "fingerprints": self._fingerprints,
            "options": self._options,
            "parts": parts,
        }
        self._empty.write_parquet(file, metadata={_MANIFEST_KEY: json.dumps(manifest)})

    def _is_begun(self, parts: list[Any]) -> bool:
        """Parts name places in the search, so those of two different cuts must never mix."""
        manifest = self._manifest()
        if manifest is None:
            return False
        version = manifest["version"]
        if version != _native.VERSION or json.dumps(manifest["parts"]) != json.dumps(parts):
            build = "another build of " * (version == _native.VERSION)
            raise ValueError(
                f"the folder {self._path} was left unfinished by {build}polars-itemsets {version}, "
                f"whose parts this one ({_native.VERSION}) cannot continue; finish it with that "
                f"one, or {_ELSEWHERE}"
            )
        return True

    def _manifest(self) -> dict[str, Any] | None:
        """What the folder records, once it is seen to hold our result and nothing else."""
        if not self._path.exists():
            return None
        if not self._path.is_dir():
            raise NotADirectoryError(f"{self._path} is a file; `path` must be a folder, or be new")
        names = {entry.name for entry in self._path.iterdir() if not _DESK.fullmatch(entry.name)}
        own, manifest = {_UNFINISHED}, None
        if _MANIFEST in names and (manifest := self._read_manifest()) is not None:
            own |= {_MANIFEST, _FINISHED, *map(part_name, range(len(manifest["parts"])))}
        if names - own:
            raise FileExistsError(
                f"the folder {self._path} holds files that are no part of a result of sink_closed "
                f"({listed(sorted(names - own))}); move them away, or give a new or empty folder"
            )
        if manifest is not None and (difference := next(self._differences(manifest), None)):
            raise FileExistsError(
                f"the folder {self._path} holds a result for {difference}; {_ELSEWHERE}"
            )
        return manifest

    def _read_manifest(self) -> dict[str, Any] | None:
        """None if some other program wrote the file, or it is damaged."""
        with (self._path / _MANIFEST).open("rb") as file:
            try:
                manifest = json.loads(pl.read_parquet_metadata(file)[_MANIFEST_KEY])
            except (pl.exceptions.PolarsError, KeyError, ValueError):
                return None
        match manifest:
            case {"format": int(number)} if number > FORMAT:
                raise ValueError(
                    f"the folder {self._path} has format {number}, and polars-itemsets "
                    f"{_native.VERSION} reads up to format {FORMAT}; upgrade polars-itemsets"
                )
            case {"version": str(), "fingerprints": dict(), "options": dict(), "parts": [_, *_]}:
                return dict(manifest)
        return None

    def _differences(self, manifest: dict[str, Any]) -> Iterator[str]:
        for name, given in self._options.items():
            recorded = manifest["options"].get(name)
            # A support of 1 is a count, and one of 1.0 a share.
            if repr(recorded) != repr(given):
                yield f"other options: `{name}` was {recorded!r}, not {given!r}"
        for name, given in self._fingerprints.items():
            if manifest["fingerprints"].get(name) != given:
                yield (
                    "other data, or the same rows or items in another order"
                    if name == "items"
                    else f"other options or data: `{name}` had other values"
                )
        # Both schemas pass through Parquet, which may respell a type.
        self._empty.write_parquet(fresh := io.BytesIO())
        files = fresh.getvalue(), (self._path / _MANIFEST).read_bytes()
        given, recorded = (dict(pl.read_parquet_schema(file)) for file in files)
        if list(recorded.items()) != list(given.items()):
            yield f"other data: its columns are {recorded}, not {given}"


def folder_path(path: str | os.PathLike[str]) -> Path:
    """Absolute, as workers have working directories of their own."""
    require_type("path", path, str | os.PathLike, "the path of a folder")
    if not os.fspath(path) or re.match(r"\w[\w+.-]+://", os.fspath(path)):
        raise ValueError(
            f"`path` must be a folder on a local or shared file system, not {path!r}; parts appear "
            "by an atomic rename, which object stores lack, so copy the finished folder there"
        )
    return Path(path).expanduser().absolute()
