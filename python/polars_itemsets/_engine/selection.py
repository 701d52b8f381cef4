"""Which columns of its data a call reads."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from polars_itemsets._engine.option_types import Column, require_column
from polars_itemsets._engine.options import DECLARED, Options
from polars_itemsets._input.frames import listed, require_columns
from polars_itemsets._runtime.errors import DataError, Option, OptionError

# It starts the names under which columns are selected, so that they cannot clash with group keys.
PRIVATE = "\x01"
_ALIASES = {PRIVATE + name for name in ("items", *DECLARED)}
_MAKERS = "from_long, from_onehot and from_categories make one from other layouts"

Columns = tuple[dict[str, pl.Series], pl.DataFrame | None]
"""The items and the column of each option that names one, and then each row's group keys."""


@dataclass(frozen=True)
class Selection:
    schema: pl.Schema
    wanted: dict[str, Column]
    by: list[Column]

    @classmethod
    def of(cls, schema: pl.Schema, items: Column | None, options: Options) -> "Selection":
        if items is None:
            items = _only_list_column(schema)
        require_column("items", items)
        named = {"items": [items], **options.columns()}
        for name, wanted in named.items():
            for column in wanted:
                require_columns(schema, name, _names(column))
        by = named.pop("group_by")
        return cls(schema, {name: columns[0] for name, columns in named.items() if columns}, by)

    @property
    def names(self) -> list[str] | None:
        """The columns that are read, unless any is an expression."""
        columns = [*self.by, *self.wanted.values()]
        is_plain = all(isinstance(column, str) for column in columns)
        return list(dict.fromkeys(map(str, columns))) if is_plain else None

    def columns(self, frame: pl.DataFrame) -> Columns:
        if self.names is None:
            return self.split(self.query(frame).collect())
        # This is several times quicker than a query, which matters for small inputs.
        columns = {name: frame.get_column(str(column)) for name, column in self.wanted.items()}
        return columns, frame.select(self.exactly(self.by)) if self.by else None

    def picked(self, frame: pl.DataFrame) -> pl.DataFrame:
        """What `query` gives, from any frame that has `names`."""
        keys = [frame.get_column(str(key)) for key in self.by]
        others = (frame.get_column(str(c)).alias(PRIVATE + n) for n, c in self.wanted.items())
        return pl.DataFrame([*keys, *others])

    def query(self, frame: pl.DataFrame | pl.LazyFrame) -> pl.LazyFrame:
        """The group keys, and then the other columns as `PRIVATE` and their option's name."""
        aliases = [PRIVATE + name for name in self.wanted]
        named = map(pl.Expr.alias, self.exactly(self.wanted.values()), aliases)
        return frame.lazy().select(*self.exactly(self.by), *named)

    def split(self, selected: pl.DataFrame) -> Columns:
        """Takes the result of `query` apart. Columns get their names back, for messages."""
        columns = {
            name: selected[PRIVATE + name].alias(next(iter(_names(column)), name))
            for name, column in self.wanted.items()
        }
        return columns, keys_of(selected)

    def exactly(self, columns: Iterable[Column]) -> list[pl.Expr]:
        """Unlike `pl.col`, this never reads a name as a pattern."""
        names = self.schema.names()
        return [pl.nth(names.index(c)) if isinstance(c, str) else c for c in columns]


def keys_of(selected: pl.DataFrame) -> pl.DataFrame | None:
    keys = [column for column in selected if column.name not in _ALIASES]
    return pl.DataFrame(keys) if keys else None


def _names(column: Column) -> list[str]:
    return column.meta.root_names() if isinstance(column, pl.Expr) else [column]


def _only_list_column(schema: pl.Schema) -> str:
    lists = [name for name, dtype in schema.items() if isinstance(dtype, pl.List | pl.Array)]
    if "support" in schema and set(lists) - {"closure", "rows"} == {"itemset"}:
        raise OptionError(
            "the data has the columns 'itemset' and 'support', as a mined result does; pass the "
            "rows that it was mined from, or {0} to take these itemsets as rows",
            Option("items", "itemset"),
        )
    if len(lists) == 1:
        return lists[0]
    if lists:
        raise OptionError(
            "the data has several list columns ({0}), so say which holds the items, as in {1}; "
            "if none does, {2}",
            *(listed(lists), Option("items", lists[0]), _MAKERS),
        )
    raise DataError(
        "the data has no List or Array column to take the items from; its columns are {0}; {1}",
        *(listed(schema), _MAKERS),
    )
