"""From a table's columns and the caller's options to rows of items."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from polars_itemsets._input.files.options import Column, ReadOptions
from polars_itemsets._input.frames import ITEMS, listed, require_columns
from polars_itemsets._input.reshape import from_categories, from_long, from_onehot
from polars_itemsets._runtime.errors import Option, OptionError


@dataclass(frozen=True)
class Roles:
    """The options' columns, by name."""

    ids: list[str]
    keep: list[str]
    item: str | None
    quantity: str | None
    columns: list[str]

    @staticmethod
    def of(names: list[str], options: ReadOptions) -> "Roles":
        """Look the options up among a table's `names`. `columns` is by default all the rest."""

        def find(argument: str, columns: Iterable[Column | None]) -> list[str]:
            found = (_name(names, argument, column) for column in columns if column is not None)
            return list(dict.fromkeys(found))

        ids = find("id", options.id)
        keep = [name for name in find("keep", options.keep) if name not in ids]
        item = next(iter(find("item", [options.item])), None)
        quantity = next(iter(find("quantity", [options.quantity])), None)
        rest = [name for name in names if name not in ids + keep]
        columns = rest if options.columns is None else find("columns", options.columns)
        if options.layout == "baskets" and ITEMS in ids + keep:
            raise OptionError("the result's lists are called {0!r}, so no key can be", ITEMS)
        return Roles(ids, keep, item, quantity, columns)


def reshape(table: pl.DataFrame, roles: Roles, options: ReadOptions) -> pl.DataFrame:
    """Rows from a table in the long, one-hot or categories layout."""
    if roles.item is not None:
        return from_long(table, roles.ids, roles.item, quantity=roles.quantity, keep=roles.keep)
    if options.layout == "categories":
        return from_categories(table, roles.columns)
    columns = roles.columns
    if options.columns is None:
        schema = table.schema
        columns = [n for n in columns if schema[n].is_numeric() or schema[n] == pl.Boolean]
    return from_onehot(table, columns, counts=options.counts)


def _name(names: list[str], argument: str, column: Column) -> str:
    if isinstance(column, str) and (column in names or not column.isdecimal()):
        require_columns(names, argument, [column])
        return column
    if not 0 <= int(column) < len(names):
        raise OptionError(
            "{0} is column {1}, but columns count from 0 and the file has {2}: {3}",
            Option(argument),
            column,
            len(names),
            listed(names),
        )
    return names[int(column)]
