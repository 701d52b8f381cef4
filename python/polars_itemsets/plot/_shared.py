"""What the charts have in common: reading a result, and wording it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import polars as pl

from .._input.frames import Data, as_frame, listed
from .._runtime.errors import OptionError, OptionTypeError
from ._altair import alt

INK = "#24384f"
ACCENT = "#3b75af"
MOST_ITEMS_IN_TOOLTIP = 15

_RESULT_COLUMNS = {"itemset", "antecedent", "consequent", "support", "length", "count"}
# The types of row numbers, ranks, hashes and scores.
_ROW_MEASURES = (pl.UInt32, pl.UInt64, pl.Float32, pl.Float64)


def read_result(frame: Data, source: str, *columns: str) -> tuple[pl.LazyFrame, list[str]]:
    """The result, which must have `columns`, and its group keys.

    Keys are the columns that come first, but for row numbers and scores.
    """
    result = as_frame(frame).lazy()
    schema = result.collect_schema()
    if missing := [column for column in columns if column not in schema]:
        raise OptionError(
            "{frame} must be a result of {0}, but it lacks {1}; its columns are {2}",
            source,
            listed(missing),
            listed(schema.names()),
        )
    for column in columns:
        holds_items = column in ("itemset", "antecedent", "consequent")
        dtype = schema[column]
        if not (dtype == pl.List if holds_items else dtype.is_numeric()):
            wanted = "lists of items" if holds_items else "numbers"
            raise TypeError(f"the column {column!r} must hold {wanted}, not {dtype}")
    keys = list(takewhile(lambda name: name not in _RESULT_COLUMNS, schema))
    keys = [key for key in keys if key not in columns]
    measures = distinct_columns(result, [key for key in keys if schema[key] in _ROW_MEASURES])
    return result.drop_nulls(columns), [key for key in keys if key not in measures]


def distinct_columns(result: pl.LazyFrame, names: Sequence[str]) -> list[str]:
    """Those of `names` that have another value in every row."""
    if not names:
        return []
    is_distinct = result.select(pl.selectors.by_name(names).n_unique() == pl.len()).collect()
    return [column.name for column in is_distinct if column.item()]


def group_names(frame: pl.DataFrame, keys: Sequence[str]) -> list[str]:
    """The name of each row's group; empty without keys."""
    columns = [frame.get_column(key).to_list() for key in keys]
    return [", ".join(text(column[row]) for column in columns) for row in range(frame.height)]


def group_notes(keys: Sequence[str]) -> list[str]:
    return [f"Groups by {', '.join(map(text, keys))} are shown together"] if keys else []


@dataclass
class Top:
    """The most frequent itemsets of a result, most frequent first."""

    items: list[list[str]]
    supports: list[int]
    groups: list[str]
    notes: list[str]
    keys: list[str]
    rows: pl.DataFrame
    result: pl.LazyFrame

    @classmethod
    def of(cls, frame: Data, top: int) -> Top:
        if isinstance(top, bool) or not isinstance(top, int):
            raise OptionTypeError(
                "{top} must be a whole number of itemsets, such as 20, not {0!r}", top
            )
        if top < 1:
            raise OptionError("{top} must be at least 1, not {0}", top)
        result, keys = read_result(frame, "mine_closed or the like", "itemset", "support")
        needed = result.select(pl.selectors.by_name(*keys, "itemset", "support"))
        total = result.select(pl.len()).collect().item()
        by_support = needed.sort("support", descending=True, maintain_order=True)
        shown = by_support.head(min(top, total)).collect()
        notes = [f"The {top:,} most frequent of {total:,} itemsets"] if total > top else []
        notes += group_notes(keys)
        items = [list(map(text, itemset)) for itemset in shown["itemset"].to_list()]
        supports = shown["support"].to_list()
        return cls(items, supports, group_names(shown, keys), notes, keys, shown, result)

    def uses(self) -> Counter[str]:
        """How many of the itemsets hold each item, in order of first appearance."""
        return Counter(item for items in self.items for item in dict.fromkeys(items))

    def table(self) -> pl.DataFrame:
        """A line for each itemset, with the columns that `tooltip` names."""
        return pl.DataFrame(
            {
                "itemset": [joined(items, len(items)) for items in self.items],
                "support": self.supports,
                "length": list(map(len, self.items)),
                "group": self.groups,
            }
        )

    def tooltip(self) -> list[str]:
        return ["group:N"] * any(self.groups) + ["itemset:N", "support:Q", "length:Q"]


def text(value: object) -> str:
    """An item or key as one line of text."""
    line = "".join(char if char.isprintable() else " " for char in str(value))
    # Altair writes a chart into a page's <script> as it is, where "</" and "<!" are markup.
    return line.replace("</", "<\N{WORD JOINER}/").replace("<!", "<\N{WORD JOINER}!")


def joined(items: Sequence[str], length: int) -> str:
    """The first items of an itemset of `length`, and how many more it has."""
    others = length - MOST_ITEMS_IN_TOOLTIP
    return ", ".join(items[:MOST_ITEMS_IN_TOOLTIP]) + (
        f" and {others:,} more" if others > 0 else ""
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def inline(frame: pl.DataFrame) -> Any:
    """`frame` as a chart's data. Altair refuses a frame of more than 5,000 rows, but not this."""
    return {"values": frame.to_dicts()}


def heading(title: str, notes: Iterable[str]) -> alt.TitleParams:
    """A title, above a line for each thing that the reader must know."""
    return alt.TitleParams(
        title, subtitle=list(notes), anchor="start", color=INK, subtitleColor="#666", offset=12
    )


def nothing(title: str, noun: str) -> alt.Chart:
    """The chart of an empty result."""
    message = pl.DataFrame({"message": [f"No {noun} to show"]})
    canvas = alt.Chart(inline(message), title=heading(title, []), width=360, height=80)
    chart: alt.Chart = canvas.mark_text(color="#666", fontSize=13).encode(text="message:N")
    return chart
