"""The top itemsets as an UpSet plot: bars of support over a matrix of items."""

from __future__ import annotations

from collections import Counter

import polars as pl

from .._input.frames import Data
from ._altair import alt
from ._shared import ACCENT, INK, Top, heading, inline, nothing

_TITLE = "Most frequent itemsets"
_MOST_ITEMS = 40
_ROW_HEIGHT = 18


def itemsets(frame: Data, *, top: int = 20) -> alt.VConcatChart | alt.Chart:
    """Draw the most frequent itemsets: a bar for the support, above a dot for each item.

    Parameters
    ----------
    frame
        Mined itemsets, in any order. Each is labelled with its group, if it has one.
    top
        How many itemsets to draw. Of their items, the 40 that most of them hold get a line,
        and the others share one. A dot that stands for several items or copies gives the number.

    Examples
    --------
    >>> found = pl.DataFrame({"itemset": [["tea"], ["jam", "tea"]], "support": [9, 4]})
    >>> itemsets(found, top=1).title.subtitle
    ['The 1 most frequent of 2 itemsets']
    """
    shown = Top.of(frame, top)
    if not shown.items:
        return nothing(_TITLE, "itemsets")
    uses = shown.uses()
    lines = {item: line for line, (item, _) in enumerate(uses.most_common(_MOST_ITEMS))}
    names, notes = list(lines), shown.notes
    if len(uses) > len(lines):
        notes = [*notes, f"The {len(lines)} most used of their {len(uses):,} items"]
        names.append("(other items)")

    columns = shown.table().with_row_index("column")
    dots = pl.DataFrame(
        [
            (column, line, count)
            for column, itemset in enumerate(shown.items)
            for line, count in Counter(lines.get(item, len(lines)) for item in itemset).items()
        ],
        schema={"column": pl.UInt32, "line": pl.Int64, "copies": pl.Int64},
        orient="row",
    ).join(columns, "column", maintain_order="left")

    # Positions stand in for items and groups on the scales, so no name can clash with another.
    x = (
        alt.X("column:O")
        .axis(None)
        .scale(type="band", domain=list(range(columns.height)), padding=0.2)
    )
    y = alt.Y("line:O").axis(None).scale(type="band", domain=list(range(len(names))))
    width = columns.height * max(24, 7 * len(f"{shown.supports[0]:,}"))
    height = _ROW_HEIGHT * max(len(names), 1)

    supports = alt.Chart(inline(columns), width=width, height=130).encode(
        x=x, tooltip=shown.tooltip()
    )
    supports = supports.encode(
        y=alt.Y("support:Q").axis(grid=False, tickCount=4, tickMinStep=1, format=",d")
    )
    bars = supports.mark_bar(color=ACCENT)
    figures = supports.mark_text(dy=-7, fontSize=10, color=INK)
    figures = figures.encode(text=alt.Text("support:Q", format=",d"))

    named_lines = pl.Series("item", names, pl.String).to_frame().with_row_index("line")
    items = alt.Chart(inline(named_lines), width=width, height=height).encode(y=y)
    stripes = items.transform_filter("datum.line % 2 == 0").mark_rect(color="#eef1f5")
    labels = items.mark_text(align="right", x=-8, limit=280, color=INK)
    members = alt.Chart(inline(dots)).encode(x=x, y=y, tooltip=shown.tooltip())
    repeats = members.transform_filter("datum.copies > 1")
    matrix = [
        stripes,
        labels.encode(text="item:N", tooltip="item:N"),
        members.mark_line(color=INK, strokeWidth=1.5).encode(detail="column:O"),
        members.mark_circle(color=INK, size=100, opacity=1),
        repeats.mark_circle(color=INK, size=300, opacity=1),
        repeats.mark_text(color="white", fontSize=9).encode(
            text=alt.Text("copies:Q", format=".3~s")
        ),
    ]
    if any(shown.groups):
        groups = alt.Chart(inline(columns)).mark_text(
            y=height + 8, angle=305, align="right", limit=160, color=INK
        )
        matrix.append(groups.encode(x=x, text="group:N"))
    stacked = alt.vconcat(
        bars + figures, alt.layer(*matrix), spacing=6, title=heading(_TITLE, notes)
    )
    chart: alt.VConcatChart = stacked.configure_view(stroke=None)
    return chart
