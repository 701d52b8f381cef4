"""Rules as points: support against confidence, coloured by lift."""

from __future__ import annotations

import polars as pl

from .._input.frames import Data
from ._altair import alt
from ._shared import (
    MOST_ITEMS_IN_TOOLTIP,
    counted,
    group_names,
    group_notes,
    heading,
    inline,
    joined,
    nothing,
    read_result,
    text,
)

_TITLE = "Rules by support, confidence and lift"
_SIDES = ("antecedent", "consequent")
_MEASURES = ("support", "confidence", "lift")
_MOST_POINTS = 2000
# Cells about as large as a point.
_GRID_COLUMNS, _GRID_ROWS = 70, 45


def rules(frame: Data) -> alt.Chart:
    """Draw a point for each rule, by its support, confidence and lift. A tooltip names the rule.

    Of more than 2,000 rules, each small patch of the chart shows the one of highest lift.

    Parameters
    ----------
    frame
        A result of `mine_rules`. All groups share the chart.

    Examples
    --------
    >>> found = pl.DataFrame(
    ...     {"antecedent": [["jam"]], "consequent": [["tea"]]}
    ...     | {"support": [4], "confidence": [0.8], "lift": [1.6]}
    ... )
    >>> rules(found).title.subtitle
    ['1 rule']
    """
    result, keys = read_result(frame, "mine_rules", *_SIDES, *_MEASURES)
    shown = result.select(pl.selectors.by_name(*keys, *_SIDES, *_MEASURES)).collect()
    if shown.is_empty():
        return nothing(_TITLE, "rules")
    notes = [counted(shown.height, "rule"), *group_notes(keys)]
    if shown.height > _MOST_POINTS:
        shown = shown[_best_of_each_cell(shown)]
        notes.append(f"{shown.height:,} drawn: where rules crowd, the one of highest lift")
    # Later points cover earlier ones.
    shown = shown.sort("lift", maintain_order=True)
    points = shown.select(_MEASURES).with_columns(
        *(_worded(shown[side]) for side in _SIDES), group=pl.Series(group_names(shown, keys))
    )

    canvas = alt.Chart(inline(points), title=heading(_TITLE, notes), width=520, height=330)
    chart: alt.Chart = canvas.mark_circle(size=45, opacity=0.9).encode(
        x=alt.X("support:Q").scale(type="log", nice=False, padding=12).axis(tickMinStep=1),
        y=alt.Y("confidence:Q").scale(zero=False, nice=False, padding=12).axis(format="~%"),
        color=alt.Color("lift:Q")
        .scale(type="log", scheme="viridis", reverse=True)
        .legend(format=",.3~r"),
        tooltip=[
            *["group:N"] * bool(keys),
            *(f"{side}:N" for side in _SIDES),
            alt.Tooltip("support:Q", format=",d"),
            alt.Tooltip("confidence:Q", format=".1%"),
            alt.Tooltip("lift:Q", format=".2f"),
        ],
    )
    return chart


def _best_of_each_cell(found: pl.DataFrame) -> pl.Series:
    """The positions of the rules of highest lift in the cells of a grid over the chart."""

    def cell(value: pl.Expr, cells: int) -> pl.Expr:
        return ((value - value.min()) / (value.max() - value.min()) * cells).round()

    column = cell(pl.col("support").log(), _GRID_COLUMNS)
    cells = found.select(column, cell(pl.col("confidence"), _GRID_ROWS), "lift").with_row_index()
    best = pl.col("index").get(pl.col("lift").arg_max())
    return cells.group_by("support", "confidence").agg(best)["index"].sort()


def _worded(itemsets: pl.Series) -> pl.Series:
    heads = itemsets.list.head(MOST_ITEMS_IN_TOOLTIP).to_list()
    words = [
        joined(list(map(text, head)), length)
        for head, length in zip(heads, itemsets.list.len(), strict=True)
    ]
    return pl.Series(itemsets.name, words)
