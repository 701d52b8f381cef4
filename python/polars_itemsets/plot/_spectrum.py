"""A heat map of how many itemsets there are of each length and support."""

from __future__ import annotations

import polars as pl

from .._input.frames import Data
from ._altair import alt
from ._shared import counted, group_notes, heading, inline, nothing, read_result

_TITLE = "Itemsets by length and support"
_MOST_BINS = {"length": 30, "support": 24}


def spectrum(frame: Data) -> alt.Chart:
    """Draw how many itemsets there are of each length and support.

    It shows where to set `minlen` and `min_support`: a cell's tooltip says how many itemsets
    those thresholds would keep. Wide ranges are pooled into bins that grow geometrically.

    Parameters
    ----------
    frame
        A result of `closed_spectrum`, or mined itemsets. Groups are added up.

    Examples
    --------
    >>> counts = pl.DataFrame({"length": [1, 2], "support": [9, 4], "count": [3, 5]})
    >>> spectrum(counts).title.subtitle
    ['8 itemsets']
    """
    result, keys = read_result(frame, "closed_spectrum or mine_closed", "length", "support")
    names = result.collect_schema().names()
    # Beside `itemset`, a column `count` is count_support's, and counts rows.
    count = pl.col("count").sum() if "count" in names and "itemset" not in names else pl.len()
    axes = pl.col("length", "support").cast(pl.Int64)
    cells = result.group_by(axes).agg(itemsets=count.cast(pl.Int64)).collect()
    if cells.is_empty():
        return nothing(_TITLE, "itemsets")

    notes = [counted(int(cells["itemsets"].sum()), "itemset"), *group_notes(keys)]
    starts = {}
    for axis, most in _MOST_BINS.items():
        low, high = cells.select(low=pl.min(axis), high=pl.max(axis)).row(0)
        starts[axis] = _bin_starts(low, high, most)
        edges = pl.Series(axis, starts[axis])
        cells = cells.with_columns(edges.gather(edges.search_sorted(cells[axis], "right") - 1))
        if len(edges) <= high - low:
            notes.append(f"A cell pools each {axis} from its label up to the next")
    cells = _with_kept(cells.group_by("length", "support").sum())

    longest_label = len(f"{starts['length'][-1]:,}")
    canvas = alt.Chart(
        inline(cells),
        title=heading(_TITLE, notes),
        width=max(300, len(starts["length"]) * max(20, 8 * longest_label)),
        height=max(160, 15 * len(starts["support"])),
    )
    chart: alt.Chart = canvas.mark_rect(stroke="white", strokeWidth=0.5).encode(
        x=alt.X("length:O").scale(domain=starts["length"]).axis(labelAngle=0, format=",d"),
        y=alt.Y("support:O").scale(domain=starts["support"][::-1]).axis(format=",d"),
        color=alt.Color("itemsets:Q")
        .scale(type="log", scheme="viridis", reverse=True, domain=[1, max(10, *cells["itemsets"])])
        .legend(format="~s"),
        tooltip=[
            alt.Tooltip("itemsets:Q", format=",d"),
            alt.Tooltip("length:Q", title="minlen"),
            alt.Tooltip("support:Q", title="min_support"),
            alt.Tooltip("kept:Q", title="would keep", format=",d"),
        ],
    )
    return chart


def _bin_starts(low: int, high: int, most: int) -> list[int]:
    """Where up to `most` bins begin: at each integer at first, then in a constant ratio."""
    if high - low < most:
        return list(range(low, high + 1))
    starts = [low]
    for remaining in range(most, 1, -1):
        ratio = ((high + 1) / max(starts[-1], 1)) ** (1 / remaining)
        width = max(1, round(starts[-1] * (ratio - 1)))
        # Labels become thresholds, so they are as round as the width allows.
        starts.append(round(starts[-1] + width, 1 - len(str(width // 2))))
    return [start for start in starts if start <= high]


def _with_kept(cells: pl.DataFrame) -> pl.DataFrame:
    """Adds `kept`: the itemsets in a cell and in all that are as long and as frequent, or more."""
    beyond = cells.join_where(
        cells,
        pl.col("length_right") >= pl.col("length"),
        pl.col("support_right") >= pl.col("support"),
    )
    return beyond.group_by(cells.columns).agg(kept=pl.sum("itemsets_right")).sort(cells.columns)
