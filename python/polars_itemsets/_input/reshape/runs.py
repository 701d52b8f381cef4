"""Which lines of a long table make each row. A run is adjacent lines with one id."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_

import polars as pl

from polars_itemsets._input.lists import bytes_each
from polars_itemsets._input.reshape import shared
from polars_itemsets._input.reshape.shared import batches
from polars_itemsets._runtime.memory import require_memory


@dataclass(frozen=True)
class Runs:
    """A run for each id, in order of first appearance.

    The ids 7, 7, 3 have the bounds 0, 2, 3. So have 7, 3, 7, in the order 0, 2, 1.
    """

    bounds: pl.Series
    """Where each run starts, and the last one ends."""
    order: pl.Series | None = None
    """The lines' positions, if they must be taken in another order to form the runs."""

    @staticmethod
    def of(ids: pl.DataFrame) -> "Runs":
        """Cheap where each id's lines are adjacent already."""
        if pl.Object in ids.dtypes and ids.height:
            return _grouped(ids)  # Polars can hash Python objects, such as UUIDs, but not compare.
        starts = [pl.Series([0] if ids.height else [], dtype=pl.UInt32)]
        for first in range(0, ids.height, shared.BATCH):
            starts.append(changes(ids.slice(first, shared.BATCH + 1)).arg_true() + (first + 1))
        bounds = pl.concat([*starts, pl.Series([ids.height], dtype=pl.UInt32)], rechunk=True)
        return Runs(bounds) if _are_distinct(ids, bounds[:-1]) else _grouped(ids)


def changes(lines: pl.DataFrame) -> pl.Series:
    """For each line after the first, whether it differs from the one before."""
    columns = (column.alias("") for column in lines.get_columns())  # Or "^a$" is a pattern.
    differs = (column[1:].ne_missing(column[:-1]) for column in columns)
    return reduce(or_, differs)


def _take(lines: pl.DataFrame, positions: pl.Series) -> pl.DataFrame:
    """The lines at ascending `positions`, without touching the chunks around them."""
    if positions.is_empty():
        return lines.clear()
    first, last = int(positions[0]), int(positions[-1])
    return lines.slice(first, last - first + 1)[positions - first]


def _are_distinct(ids: pl.DataFrame, starts: pl.Series) -> bool:
    """Whether no id starts two runs. Ids whose hashes collide only cost the time of grouping."""
    # Batches overlap by one, so that ids that ascend within each ascend throughout.
    parts = [starts.slice(at, shared.BATCH + 1) for at in range(0, len(starts), shared.BATCH)]
    is_ordered = ids.width == 1 and not ids.dtypes[0].is_nested()
    if is_ordered and all(_take(ids, part).to_series().is_sorted() for part in parts):
        return True
    require_memory(16 * len(starts), "comparing the ids of {0:,} runs of lines", len(starts))
    hashes = []
    for part in parts:
        hashes.append(_take(ids, part[: shared.BATCH]).hash_rows().to_frame())
        if len(hashes) == 1 and not _all_differ(hashes[0]):
            return False  # Scattered lines show at once.
    return len(hashes) <= 1 or all(map(_all_differ, _partitions(pl.concat(hashes), 1)))


def _all_differ(hashes: pl.DataFrame) -> bool:
    return hashes.to_series().n_unique() == hashes.height


def _partitions(frame: pl.DataFrame, n_keys: int) -> Iterator[pl.DataFrame]:
    """`frame` in parts of about a batch, where lines that agree in the first columns meet."""
    n_parts = frame.height // shared.BATCH + 1
    parts = defaultdict(list)
    for batch in batches(frame):
        part = (batch[:, :n_keys].hash_rows() % n_parts).cast(pl.UInt32).alias("part")
        split = batch.with_columns(part).partition_by("part", as_dict=True, include_key=False)
        for number, lines in split.items():
            parts[number].append(lines)
    while parts:
        yield pl.concat(parts.popitem()[1], rechunk=True)


def _grouped(ids: pl.DataFrame) -> Runs:
    """Groups the lines' positions by id, a partition at a time."""
    line_bytes = sum(map(bytes_each, ids.dtypes)) + 16
    require_memory(line_bytes * ids.height, "grouping {0:,} lines by {id}", ids.height)
    keys = [str(position) for position in range(ids.width)]
    lines = ids.rename(dict(zip(ids.columns, keys, strict=True)))
    lines = lines.with_columns(line=pl.int_range(ids.height, dtype=pl.UInt32))
    groups, n_rows = [], 0
    # Each group's number is noted at its first line, which sorts the groups without comparing.
    group_at = pl.repeat(None, ids.height, dtype=pl.UInt32, eager=True)
    for part in _partitions(lines, len(keys)):
        found = part.group_by(keys).agg("line")["line"]
        numbers = pl.int_range(n_rows, n_rows + len(found), dtype=pl.UInt32, eager=True)
        group_at.scatter(found.list.first(), numbers)
        groups.append(found)
        n_rows += len(found)
    positions = pl.concat(groups, rechunk=True)
    order, lengths = [], [pl.Series([0], dtype=pl.UInt32)]
    for batch in batches(
        group_at.drop_nulls().to_frame(), max(1, shared.BATCH * n_rows // ids.height)
    ):
        rows = positions.gather(batch.to_series())
        order.append(rows.explode(empty_as_null=False))
        lengths.append(rows.list.len())
    return Runs(pl.concat(lengths, rechunk=True).cum_sum(), pl.concat(order))
