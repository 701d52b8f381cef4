"""The folder that `sink_closed` writes. Its format is described in docs/cluster.md."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from polars_itemsets._cluster.manifest import PART_KEY, Identity, Manifest
from polars_itemsets._cluster.staging import STAGING_NAME, Staging
from polars_itemsets._engine.option_types import require_type
from polars_itemsets._input.frames import listed
from polars_itemsets._runtime.errors import FolderTakenError, Option, OptionError

_MANIFEST = "_manifest.parquet"
_FINISHED = "_SUCCESS"
# It is no Parquet file and sorts before the parts, so whatever reads them by a glob fails.
_UNFINISHED = "part-0-unfinished.parquet"
_UNFINISHED_TEXT = b"This result is unfinished. The call that began it resumes it.\n"
# What file managers, file servers and notebooks leave in any folder that they see.
_SYSTEM_FILE = re.compile(
    r"\.DS_Store|\._.*|Icon\r|\.localized|\.AppleDouble|\.Spotlight-V100|\.fseventsd"
    r"|(eh)?thumbs\.db|desktop\.ini|\$RECYCLE\.BIN|System Volume Information"
    r"|\.directory|\.Trash(es|-\d+)|lost\+found|\.ipynb_checkpoints"
    r"|\.nfs.*|\.fuse_hidden.*|\.smbdelete.*|\.snapshot|@eaDir",
    re.IGNORECASE,
)
_ELSEWHERE = "give another path, or delete the folder to start again"


def part_name(number: int) -> str:
    return f"part-{number:05}.parquet"


class Folder:
    """The place of one result."""

    def __init__(self, path: Path, identity: Identity) -> None:
        self._path = path
        self._identity = identity

    def finished(self) -> pl.LazyFrame | None:
        """The result, if it is whole. Raises, and changes nothing, if the folder is not ours."""
        manifest, names = self._manifest(), self._names()
        is_marked = _FINISHED in names and _UNFINISHED not in names
        if manifest is None or not is_marked or self.missing(manifest):
            return None
        return self.scan(manifest)

    def scan(self, manifest: Manifest) -> pl.LazyFrame:
        return _scan(self._parts(manifest))

    def _parts(self, manifest: Manifest) -> list[Path]:
        return [self._path / part_name(number) for number in range(manifest.part_count)]

    def missing(self, manifest: Manifest) -> list[int]:
        """The parts that are absent, cut short, or replaced by another file."""
        names, paths = self._names(), self._parts(manifest)
        whole = {
            path
            for number, path in enumerate(paths)
            if path.name in names and _is_part(path, manifest, number)
        }
        if not manifest.labels_parts:
            whole -= _copies(whole)
        return [number for number, path in enumerate(paths) if path not in whole]

    @contextmanager
    def writing(self, manifest: Manifest) -> Iterator[Staging]:
        """Begin or resume the result, and mark it finished if the context ends without an error."""
        self._earlier(manifest)  # Whatever is refused is refused before anything is touched.
        staging = Staging.make(self._path)
        try:
            staging.evict_others()
            self._begin(staging, manifest)
            yield staging
            self._finish(staging, manifest)
        except FileNotFoundError:
            if staging.path.exists():
                raise
            raise RuntimeError(
                f"another call has taken over the folder {self._path}, or it was deleted; "
                "run one call at a time on a folder"
            ) from None
        finally:
            staging.remove()

    def _begin(self, staging: Staging, manifest: Manifest) -> None:
        # Another call may have begun since the last look, but now no other can write.
        earlier = self._earlier(manifest)
        staging.publish(_UNFINISHED, lambda file: file.write(_UNFINISHED_TEXT))
        if earlier is not None and not earlier.has_cut_of(manifest):
            # Its parts are of another search, as when another build finished it and it has been
            # damaged since. None of ours would fill a gap, so all are written anew. `_SUCCESS`
            # stays until the manifest is ours, so that a call that is killed here is not taken
            # for that build's unfinished one.
            for part in self._parts(earlier):
                part.unlink(missing_ok=True)
            self._sync()
        if earlier is None or earlier.record != manifest.record:
            staging.publish(_MANIFEST, manifest.write)
        (self._path / _FINISHED).unlink(missing_ok=True)
        self._sync()

    def _finish(self, staging: Staging, manifest: Manifest) -> None:
        if missing := self.missing(manifest):
            raise FileNotFoundError(
                f"{part_name(missing[0])} was written, but is not whole in {self._path}; "
                "run the same again to write what is missing"
            )
        self._sync()
        (self._path / _UNFINISHED).unlink(missing_ok=True)
        staging.publish(_FINISHED, lambda _: None)
        self._sync()

    def _sync(self) -> None:
        """Keep the order of what appears in the folder, should the power fail."""
        # Windows and some network file systems cannot do this for a folder.
        with suppress(OSError):
            descriptor = os.open(self._path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _names(self) -> set[str]:
        """Files are never looked up by a name that may be absent: NFS remembers for half a minute
        that it was, whatever a worker has written since."""
        if not self._path.exists():
            return set()
        if not self._path.is_dir():
            raise NotADirectoryError(f"{self._path} is a file; give a folder, or a new path")
        names = (entry.name for entry in self._path.iterdir())
        return {n for n in names if not (STAGING_NAME.fullmatch(n) or _SYSTEM_FILE.fullmatch(n))}

    def _earlier(self, ours: Manifest) -> Manifest | None:
        """The folder's manifest, unless it is that of a run which another build may yet resume."""
        earlier = self._manifest()
        if earlier is None or earlier.has_cut_of(ours) or _FINISHED in self._names():
            return earlier
        if earlier.was_read_otherwise(ours):
            return earlier
        raise ValueError(
            f"the folder {self._path} was left unfinished by another build, {earlier.writer}, "
            f"whose parts {ours.writer} cannot continue; finish it with that one, or {_ELSEWHERE}"
        )

    def _manifest(self) -> Manifest | None:
        """What the folder records, once it is seen to hold our result and nothing else."""
        names, own = self._names(), {_UNFINISHED}
        manifest = Manifest.read(self._path / _MANIFEST) if _MANIFEST in names else None
        if manifest is not None:
            own |= {_MANIFEST, _FINISHED, *map(part_name, range(manifest.part_count))}
        if names - own:
            raise FolderTakenError(
                "the folder {0} holds files that are no part of a result of sink_closed ({1}); "
                "move them away, or give a new or empty folder",
                *(self._path, listed(sorted(names - own))),
            )
        if manifest is not None and (other := next(manifest.differences(self._identity), None)):
            raise FolderTakenError(
                "the folder {0} holds a result for {1}; {2}", self._path, other, _ELSEWHERE
            )
        return manifest


def _scan(paths: list[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(paths, glob=False, hive_partitioning=False)


def _is_part(path: Path, manifest: Manifest, number: int) -> bool:
    """This reads only the footer, which a file that is cut short has lost."""
    # A file that cannot be opened is an error, and no reason to write over it.
    with path.open("rb") as file:
        try:
            label = pl.read_parquet_metadata(file).get(PART_KEY)
            if manifest.labels_parts:
                return label == manifest.part_metadata(number)[PART_KEY]
            return label is None and _scan([path]).collect_schema() == manifest.schema
        except pl.exceptions.PolarsError:
            return False


def _copies(paths: Iterable[Path]) -> set[Path]:
    """No itemset is in two parts, so of two equal files with rows, one has replaced a part."""

    def digest(path: Path) -> bytes:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    def has_rows(path: Path) -> bool:
        return bool(_scan([path]).select(pl.len()).collect().item())

    same_size = [path for alike in _alike(paths, lambda p: p.stat().st_size) for path in alike]
    return {path for alike in _alike(same_size, digest) if has_rows(alike[0]) for path in alike}


def _alike(paths: Iterable[Path], key: Callable[[Path], Hashable]) -> list[list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return [group for group in groups.values() if len(group) > 1]


def folder_path(path: str | os.PathLike[str], option: str = "path") -> Path:
    """Absolute, as workers have working directories of their own."""
    require_type(option, path, str | os.PathLike, "the path of a folder")
    if not os.fspath(path) or re.match(r"\w[\w+.-]+://", os.fspath(path)):
        raise OptionError(
            "{0} must be a folder on a local or shared file system, not {1!r}; parts appear by an "
            "atomic rename, which object stores lack, so copy the finished folder there",
            *(Option(option), path),
        )
    return Path(path).expanduser().absolute()
