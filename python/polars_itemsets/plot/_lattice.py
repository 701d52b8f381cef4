"""The top itemsets as a Hasse diagram, on its side so that long names can be read."""

from __future__ import annotations

from collections import Counter, defaultdict

import polars as pl

from .._api.lattice import lattice as covers_of
from .._input.frames import Data
from ._altair import alt
from ._layout import Slot, arrange
from ._shared import INK, Top, distinct_columns, heading, inline, nothing

_TITLE = "Itemsets and their nearest supersets"
_MOST_LINES = 7
# In pixels.
_LINE_HEIGHT = 13
_CHARACTER_WIDTH = 7
_WIDEST_LABEL = 240
_PADDING = 5
_COLUMN_GAP = 90


def lattice(frame: Data, *, top: int = 30) -> alt.LayerChart | alt.Chart:
    """Draw the most frequent itemsets, each joined to its nearest supersets on the right.

    A box gives the support and the items. A long itemset shows the items that are rarest in the
    chart, which tell it from its neighbours.

    Parameters
    ----------
    frame
        Mined itemsets, in any order. Edges stay within a group.
    top
        How many itemsets to draw. The edges are the cover relation of these alone.

    Examples
    --------
    >>> found = pl.DataFrame({"itemset": [["tea"], ["jam", "tea"]], "support": [9, 4]})
    >>> lattice(found).title.text
    'Itemsets and their nearest supersets'
    """
    shown = Top.of(frame, top)
    if not shown.items:
        return nothing(_TITLE, "itemsets")
    labels = _labels(shown)
    longest_line = max(len(line) for label in labels for line in label)
    label_width = min(_CHARACTER_WIDTH * longest_line, _WIDEST_LABEL)
    figure_width = _CHARACTER_WIDTH * len(f"{shown.supports[0]:,}") + 2 * _PADDING
    box_width = figure_width + label_width + 2 * _PADDING
    heights = [_LINE_HEIGHT * len(label) + _PADDING for label in labels]
    slots, routes = arrange(heights, _covers(shown))

    def left(slot: Slot) -> int:
        return slot.column * (box_width + _COLUMN_GAP)

    boxes = shown.table().with_columns(
        left=pl.Series(map(left, slots)),
        middle=pl.Series([slot.middle for slot in slots]),
        top=pl.Series([slot.middle - slot.height / 2 for slot in slots]),
        bottom=pl.Series([slot.middle + slot.height / 2 for slot in slots]),
    )
    boxes = boxes.with_columns(
        split=pl.col("left") + figure_width, right=pl.col("left") + box_width
    )
    lines = [
        (left(slot) + figure_width, slot.middle + _LINE_HEIGHT * (nth - (len(label) - 1) / 2), line)
        for slot, label in zip(slots, labels, strict=True)
        for nth, line in enumerate(label)
    ]
    # An edge leaves its first box on the right, crosses whole columns, and enters on the left.
    corners = [
        (edge, x, slot.middle)
        for edge, route in enumerate(routes)
        for x, slot in [(left(s) + side, s) for s in route for side in (0, box_width)][1:-1]
    ]

    def x(field: str) -> alt.X:
        return alt.X(f"{field}:Q").scale(None).axis(None)

    def y(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q").scale(None).axis(None)

    edges = alt.Chart(inline(pl.DataFrame(corners, ["edge", "x", "y"], orient="row")))
    words = alt.Chart(inline(pl.DataFrame(lines, ["x", "y", "line"], orient="row")))
    box = alt.Chart(inline(boxes)).encode(tooltip=shown.tooltip())
    rectangle = box.encode(x("left"), y("top"), y2="bottom:Q")
    shade = alt.Color("support:Q").scale(range=["#dce9f6", "#7fb2e0"]).legend(None)
    width, height = boxes.select(pl.max("right"), pl.max("bottom")).row(0)
    layers = alt.layer(
        edges.mark_line(color="#8796a8", strokeWidth=1, interpolate="monotone").encode(
            x("x"), y("y"), detail="edge:N"
        ),
        rectangle.mark_rect(fill="white", stroke="#8796a8", strokeWidth=1).encode(x2="right:Q"),
        rectangle.mark_rect().encode(x2="split:Q", color=shade),
        box.mark_text(align="right", dx=-_PADDING, color=INK, fontWeight="bold").encode(
            x("split"), y("middle"), text=alt.Text("support:Q", format=",d")
        ),
        words.mark_text(align="left", dx=_PADDING, color=INK, limit=_WIDEST_LABEL).encode(
            x("x"), y("y"), text="line:N"
        ),
        title=heading(_TITLE, shown.notes),
        width=width,
        height=height,
    )
    chart: alt.LayerChart = layers.configure_view(stroke=None)
    return chart


def _covers(shown: Top) -> list[tuple[int, int]]:
    """The edges within each group, as positions in `shown`."""
    itemsets, keys = shown.rows["itemset"], shown.keys
    if len(set(map(tuple, shown.items))) == len(shown.items):
        # A column that differs in every row names the itemsets; as a key it would leave no edge.
        names = distinct_columns(shown.result, keys)
        keys = [key for key in keys if key not in names]
    groups = defaultdict(list)
    for position, row in enumerate(shown.rows.drop("itemset").iter_rows(named=True)):
        groups[repr([row[key] for key in keys])].append(position)
    edges = []
    for members in groups.values():
        covers = covers_of(itemsets.gather(members))
        edges += [(members[subset], members[superset]) for subset, superset in covers.iter_rows()]
    return edges


def _labels(shown: Top) -> list[list[str]]:
    """The lines in each box."""
    uses = shown.uses()
    labels = []
    for group, items in zip(shown.groups, shown.items, strict=True):
        copies = Counter(items)
        lines = [
            item if copies[item] == 1 else f"{copies[item]} \N{MULTIPLICATION SIGN} {item}"
            for item in sorted(copies, key=uses.__getitem__)
        ]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1:,} more"]
        labels.append([f"[{group}]"] * bool(group) + (lines or ["no items"]))
    return labels
