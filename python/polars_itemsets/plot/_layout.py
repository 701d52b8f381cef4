"""Where the boxes and edges of a Hasse diagram go, by Sugiyama's layered method."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import pairwise
from math import inf
from statistics import fmean

_GAP = 8
_SWEEPS = 4


@dataclass(eq=False)
class Slot:
    """The room in one column for a box, or for an edge that passes between the boxes."""

    column: int
    height: float
    middle: float = 0
    left: list["Slot"] = field(default_factory=list)
    right: list["Slot"] = field(default_factory=list)


def arrange(
    heights: Sequence[float], edges: Sequence[tuple[int, int]]
) -> tuple[list[Slot], list[list[Slot]]]:
    """A slot for each box, right of those with an edge to it, and the slots along each edge."""

    sources: dict[int, list[int]] = {box: [] for box in range(len(heights))}
    for source, target in edges:
        sources[target].append(source)
    boxes = [Slot(0, height) for height in heights]
    for box in TopologicalSorter(sources).static_order():
        boxes[box].column = max((boxes[source].column + 1 for source in sources[box]), default=0)

    routes = []
    for source, target in edges:
        between = range(boxes[source].column + 1, boxes[target].column)
        routes.append([boxes[source], *(Slot(column, 0) for column in between), boxes[target]])
        for left, right in pairwise(routes[-1]):
            left.right.append(right)
            right.left.append(left)

    by_column = defaultdict(list)
    for slot in boxes + [slot for route in routes for slot in route[1:-1]]:
        by_column[slot.column].append(slot)
    columns = [by_column[column] for column in sorted(by_column)]
    height = max(sum(slot.height + _GAP for slot in column) for column in columns)
    for column in columns:
        _spread(column, height)
    # Moving each slot towards its neighbours undoes most crossings.
    for side, sweep in [("left", columns[1:]), ("right", columns[-2::-1])] * _SWEEPS:
        for column in sweep:
            column.sort(key=lambda slot: _wanted_middle(slot, getattr(slot, side)))
            _spread(column, height)
    return boxes, routes


def _wanted_middle(slot: Slot, neighbours: Sequence[Slot]) -> float:
    """Level with the neighbours. A box with no edge at all goes to the bottom, out of the way."""
    return fmean(s.middle for s in neighbours or [slot]) if slot.left or slot.right else inf


def _spread(column: Sequence[Slot], height: float) -> None:
    """Places the slots in their order, with equal gaps."""
    gap = (height - sum(slot.height for slot in column)) / len(column)
    top = gap / 2
    for slot in column:
        slot.middle = top + slot.height / 2
        top += slot.height + gap
