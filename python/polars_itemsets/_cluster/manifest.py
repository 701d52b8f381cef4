"""What a folder records about its result. The format is described in docs/cluster.md."""

from __future__ import annotations

import hashlib
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import polars as pl

from polars_itemsets import _native
from polars_itemsets._cluster.fingerprint import fingerprint
from polars_itemsets._engine.option_types import Items, KeyColumns
from polars_itemsets._engine.options import DECLARED, ScanOptions, taken_by
from polars_itemsets._engine.reading.reduction import ReducedRequest
from polars_itemsets._engine.request import Request
from polars_itemsets._runtime.errors import Message, Option

FORMAT = 1
_MANIFEST_KEY = "polars-itemsets"
PART_KEY = "polars-itemsets-part"


@dataclass(frozen=True)
class Identity:
    """All that decides a result: its data, its options, and its columns, as a frame of no rows."""

    options: dict[str, Any]
    fingerprints: dict[str, str]
    repeats: str
    """The fingerprint of `containing` with the repeats that count, which the other leaves out."""
    empty: pl.DataFrame
    is_reduced: bool
    """Whether the input was reduced as it was read. That changes the search but not its result."""

    @classmethod
    def of(cls, request: Request, empty: pl.DataFrame) -> Identity:
        as_read = request.fingerprint if isinstance(request, ReducedRequest) else None
        given, options = request.options, {}
        fingerprints = {"items": as_read or fingerprint([request.items])}
        for name, declared in taken_by(ScanOptions).items():
            if not declared.decides_result:
                continue
            if declared.sent_in or not declared.series:
                options[name] = declared.type.native(getattr(given, name))
            if declared.series:
                fingerprints[name] = fingerprint(_hashed(request, name))
        repeats = (
            given.containing.sort() if given.multiset and given.containing is not None else None
        )
        return cls(options, fingerprints, fingerprint([repeats]), empty, as_read is not None)


def _hashed(request: Request, name: str) -> list[pl.Series | None]:
    values, option_type = request.series(name), DECLARED[name].type
    if isinstance(option_type, Items) and values is not None:
        return [values.unique().sort()]
    if isinstance(option_type, KeyColumns) and request.keys is not None:
        return [values, *request.keys]
    return [values]


@dataclass(frozen=True)
class Manifest:
    record: dict[str, Any]
    """The JSON."""
    schema: pl.Schema

    @classmethod
    def of(cls, identity: Identity, parts: list[Any]) -> Manifest:
        record = {
            "format": FORMAT,
            "version": _native.VERSION,
            "build": _native.BUILD,
            "fingerprints": identity.fingerprints,
            "repeats": identity.repeats,
            "options": identity.options,
            "reduced": identity.is_reduced,
            "parts": parts,
        }
        schema = identity.empty.schema
        record["id"] = hashlib.sha256(json.dumps([record, str(schema)]).encode()).hexdigest()
        return cls(json.loads(json.dumps(record)), schema)

    @classmethod
    def read(cls, path: Path) -> Manifest | None:
        """None if some other program wrote the file, or it is damaged."""
        content = path.read_bytes()
        try:
            record = json.loads(pl.read_parquet_metadata(io.BytesIO(content))[_MANIFEST_KEY])
        except (pl.exceptions.PolarsError, KeyError, ValueError):
            return None
        match record:
            case {"format": int(number)} if number > FORMAT:
                raise ValueError(
                    f"the folder {path.parent} has format {number}, and polars-itemsets "
                    f"{_native.VERSION} reads up to format {FORMAT}; upgrade polars-itemsets"
                )
            case {"version": str(), "fingerprints": dict(), "options": dict(), "parts": [_, *_]}:
                return cls(dict(record), pl.Schema(pl.read_parquet_schema(content)))
        return None

    def write(self, file: IO[bytes]) -> None:
        metadata = {_MANIFEST_KEY: json.dumps(self.record)}
        pl.DataFrame(schema=self.schema).write_parquet(file, metadata=metadata)

    @property
    def part_count(self) -> int:
        return len(self.record["parts"])

    @property
    def writer(self) -> str:
        version, build = self.record["version"], self.record.get("build", "unknown")
        return f"polars-itemsets {version} (build {build})"

    @property
    def labels_parts(self) -> bool:
        """Version 0.1.0 did not."""
        return "id" in self.record

    def part_metadata(self, number: int) -> dict[str, str]:
        """The label by which a part says where it belongs."""
        return {PART_KEY: f"{self.record['id']}/{number}"}

    def has_cut_of(self, other: Manifest) -> bool:
        """Parts name places in the search, so those of two builds or two cuts must never mix."""
        return self._agrees(other, "version", "build", "reduced", "parts")

    def was_read_otherwise(self, other: Manifest) -> bool:
        """Whether one build wrote both, from input that it reduced and from input that it held."""
        return self._agrees(other, "version", "build") and not self._agrees(other, "reduced")

    def _agrees(self, other: Manifest, *keys: str) -> bool:
        return all(self.record.get(key) == other.record.get(key) for key in keys)

    def differences(self, given: Identity) -> Iterator[Message]:
        """An option that a folder lacks came after it was written, and so had its default."""
        options, fingerprints = self.record["options"], self.record["fingerprints"]
        for name, value in given.options.items():
            recorded = options.get(name, DECLARED[name].type.native(DECLARED[name].default))
            # A support of 1 is a count, and one of 1.0 a share.
            if repr(recorded) != repr(value):
                yield Message(
                    "other options: {0} was {1!r}, not {2!r}", Option(name), recorded, value
                )
        if fingerprints.get("items") != given.fingerprints["items"]:
            yield Message("other data, or the same rows or items in another order")
        for name, digest in given.fingerprints.items():
            if fingerprints.get(name, fingerprint([None])) != digest:
                yield Message("other options or data: {0} had other values", Option(name))
        if self.record.get("repeats", given.repeats) != given.repeats:
            yield Message("other options: {containing} had other repeats")
        for name in {*options, *fingerprints} - {*given.options, *given.fingerprints}:
            yield Message("an option that this version lacks, {0!r}", name)
        # Both schemas pass through Parquet, which may respell a type.
        given.empty.write_parquet(fresh := io.BytesIO())
        columns = dict(pl.read_parquet_schema(fresh.getvalue()))
        if list(self.schema.items()) != list(columns.items()):
            yield Message("other data: its columns are {0}, not {1}", dict(self.schema), columns)
