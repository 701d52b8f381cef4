"""One batch of a large input, with codes of its own in place of its items."""

from dataclasses import dataclass

import polars as pl

from polars_itemsets import _native
from polars_itemsets._engine.options import Kind, Options
from polars_itemsets._engine.request import Request
from polars_itemsets._engine.selection import PRIVATE, keys_of
from polars_itemsets._input.frames import exportable
from polars_itemsets._runtime.run import Run

ROWS, WEIGHT = PRIVATE + "items", PRIVATE + "weight"
# Weights must sum to less.
MOST_WEIGHT = 2**63


@dataclass(frozen=True)
class Totals:
    rows: int
    weight: int
    """`MOST_WEIGHT` if the weights are not valid. The search then says what is wrong with them."""
    groups: pl.DataFrame | None
    """The keys and `WEIGHT` of each group."""


@dataclass(frozen=True)
class Tally:
    items: pl.Series
    """By code."""
    supports: pl.Series
    totals: Totals

    def likely(self, least: int, total: int) -> pl.Series:
        """The items that have as large a share here as `least` is of `total`."""
        floor = -(-least * self.totals.weight // max(total, 1))
        return self.items.filter(self.supports >= max(floor, 1))

    def supports_of(self, items: pl.Series) -> pl.Series:
        places = _native.item_places(items, self.items, Run(threads=1))
        return self.supports.gather(places).fill_null(0)


@dataclass(frozen=True)
class Coded:
    frame: pl.DataFrame
    """The selected columns, with codes in `ROWS`."""
    required: list[int]
    """The codes that a row must have to matter."""
    tally: Tally

    @classmethod
    def of(cls, selected: pl.DataFrame, options: Options, kind: Kind, run: Run) -> "Coded":
        state = _native.job_state(Request(options, selected[ROWS], {}, None).job(kind, run), run)
        rows, items = state["rows"], _typed(state["items"], selected[ROWS])
        # A generator is judged against its subsets, which other rows hold too.
        required = [] if kind == "generators" else state["containing"]
        weights, total = _weights(selected)
        rows, supports = _native.counted_rows(rows, len(items), required, weights, run)
        groups = keys_of(selected)
        if groups is not None:
            each = pl.lit(1, pl.UInt64) if weights is None else weights
            groups = merge_equal(groups.with_columns(each.alias(WEIGHT)))
        tally = Tally(items, supports, Totals(selected.height, total, groups))
        return cls(selected.with_columns(rows.alias(ROWS)), required, tally)

    def reduced(self, kept: pl.Series, shortest: int, may_merge: bool) -> tuple[pl.DataFrame, bool]:
        """The frame with places in `kept` for codes, and whether its equal rows were merged."""
        wide, run = self.frame[ROWS].cast(pl.List(pl.UInt32)), Run(threads=1)
        rows, hashes = _native.reduced_rows(
            wide, self.tally.items, kept, self.required, shortest, run
        )
        frame = self.frame.with_columns(rows.alias(ROWS))
        if may_merge:
            keys = keys_of(frame)
            alike = pl.DataFrame([hashes.alias(ROWS), *([] if keys is None else keys)])
            # A weight takes as much memory as a short row does.
            if 2 * alike.n_unique() <= frame.height:
                # A row of weight 0 is no row, so it must not give its place to an equal one.
                counted = weighted(frame).filter(pl.col(WEIGHT) > 0)
                return merge_equal(counted.with_columns(pl.col(ROWS).list.sort())), True
        return frame, False


def distinct(items: pl.Series, run: Run) -> pl.Series:
    """Equal and in order as the search takes them to be, whatever their type."""
    row = items.implode()
    return exportable(_typed(_native.distinct_items(exportable(row), run), row))


def weighted(frame: pl.DataFrame) -> pl.DataFrame:
    weights = pl.col(WEIGHT) if WEIGHT in frame.columns else pl.lit(1)
    return frame.with_columns(weights.cast(pl.UInt64).alias(WEIGHT))


def merge_equal(frame: pl.DataFrame) -> pl.DataFrame:
    """Sums `WEIGHT`. Each row stays where it first came, and so each group does."""
    merged = frame.group_by(pl.exclude(WEIGHT), maintain_order=True).agg(pl.col(WEIGHT).sum())
    return pl.DataFrame([merged.get_column(name) for name in frame.columns])


def _typed(items: pl.Series, rows: pl.Series) -> pl.Series:
    """A Map comes back from Rust as the list of its entries."""
    assert isinstance(rows.dtype, pl.List | pl.Array)
    return items.cast(rows.dtype.inner) if items.dtype.is_nested() else items


def _weights(selected: pl.DataFrame) -> tuple[pl.Series | None, int]:
    """The weights, if there are valid ones, and `Totals.weight`."""
    if WEIGHT not in selected.columns:
        return None, selected.height
    weights = selected[WEIGHT].cast(pl.UInt64, strict=False)
    total = MOST_WEIGHT if weights.has_nulls() else int(weights.cast(pl.Int128).sum())
    return (weights, total) if total < MOST_WEIGHT else (None, MOST_WEIGHT)
