"""One run of a command: its data, its arguments for the Python function, and its summary."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click
import polars as pl

from polars_itemsets._engine.option_types import Columns, IdColumn, Items, NumberColumn
from polars_itemsets._engine.options import DECLARED
from polars_itemsets._input.batches import Batches, Merger
from polars_itemsets._input.files import read_transactions
from polars_itemsets._input.files.batched import batches_of
from polars_itemsets._input.files.numbers import quantities
from polars_itemsets._input.files.options import ReadOptions
from polars_itemsets._input.frames import ITEMS
from polars_itemsets._runtime.errors import DataError, ExplainedError, Option, OptionError
from polars_itemsets.cli.flags import READING


class Summary(NamedTuple):
    """What a command found."""

    number: int
    noun: str = "itemset"
    miner: str | None = None
    exact: bool = True


class Invocation:
    """Reads FILE, and turns the remaining options into arguments of a mining function."""

    def __init__(self, file: str, options: dict[str, Any]) -> None:
        self._start = time.perf_counter()
        self._quiet = options.get("quiet", False)
        self.scheduler: str | None = options.get("scheduler")
        self.arguments = {name: value for name, value in options.items() if name in DECLARED}
        if self._quiet:
            self.arguments["progress"] = False
        reading = {name: value for name, value in options.items() if name in READING}
        rows = _read(file, reading, _columns_to_carry(self.arguments))
        empty = rows.empty if isinstance(rows, Batches) else rows.clear()
        self._rows, self._items = 0, Merger(pl.Series.unique, [_items_in(empty)])

        for name, value in self.arguments.items():
            match DECLARED[name].type:
                case IdColumn() if value == "":
                    self.arguments[name] = True
                case Items():
                    self.arguments[name] = _typed_items(name, value, empty[ITEMS])
        self.data = rows.map(self._prepared) if isinstance(rows, Batches) else self._prepared(rows)

    def _prepared(self, rows: pl.DataFrame) -> pl.DataFrame:
        """All rows pass through here once, whole or in batches."""
        if not self._quiet:
            self._rows += rows.height
            self._items.add(_items_in(rows))
        for name, value in self.arguments.items():
            if isinstance(option_type := DECLARED[name].type, NumberColumn):
                rows = rows.with_columns(_numbers(name, rows[value], option_type.whole))
        return rows

    def report(self, summary: Summary) -> None:
        """Say on standard error what was read and found."""
        if self._quiet:
            return
        items = len(self._items.merged())
        result = ("" if summary.exact else "about ") + _counted(summary.number, summary.noun)
        parts = [_counted(self._rows, "row"), _counted(items, "item"), result, summary.miner]
        seconds = time.perf_counter() - self._start
        click.echo(", ".join([*filter(None, parts), f"{seconds:.2f} s"]), err=True)


def _items_in(rows: pl.DataFrame) -> pl.Series:
    return rows[ITEMS].explode().drop_nulls().unique()


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _columns_to_carry(arguments: dict[str, Any]) -> dict[str, str]:
    """The columns that mining needs beside the items, with the option that names each."""
    return {
        str(column): name
        for name, value in arguments.items()
        if isinstance(option_type := DECLARED[name].type, Columns)
        and not (isinstance(option_type, IdColumn) and value == "")
        for column in option_type.columns(value)
    }


def _read(file: str, reading: dict[str, Any], carried: dict[str, str]) -> pl.DataFrame | Batches:
    reading["keep"] = (*reading.get("keep", ()), *carried)
    with _explained(file, carried):
        path, options = Path(file).expanduser(), ReadOptions.of(**reading)
        data = (file != "-" and batches_of(path, options)) or read_transactions(file, **reading)
    columns = data.empty.columns if isinstance(data, Batches) else data.columns
    for column, name in carried.items():
        if column not in columns:
            raise OptionError("{0} takes a column's name, such as column_{1}", Option(name), column)
    if isinstance(data, pl.DataFrame):
        return data

    def frames(batches: Batches) -> Iterator[pl.DataFrame]:
        with _explained(file, carried):
            yield from batches.frames

    return Batches(data.empty, frames(data))


@contextmanager
def _explained(file: str, carried: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except OptionError as error:
        # The reader got these columns as `keep`, but the user named them with another option.
        for value in error.message.values:
            if isinstance(value, str) and value in carried:
                raise OptionError("{0}", error.message.renamed("keep", carried[value])) from None
        raise
    except ValueError as error:
        cause = error.message if isinstance(error, ExplainedError) else error
        raise DataError("{0}: {1}", "standard input" if file == "-" else file, cause) from None


def _numbers(name: str, column: pl.Series, whole: bool) -> pl.Series:
    """Text files keep every column as text."""
    if column.dtype != pl.String:
        return column
    numbers = quantities(column, name)
    if not whole:
        return numbers
    wrong = column.filter((numbers % 1 != 0) | (numbers.abs() >= 2**53))
    if len(wrong):
        raise DataError(
            "{0} column {1!r} holds {2!r}; write whole numbers below 2^53",
            *(Option(name), column.name, wrong[0]),
        )
    return numbers.cast(pl.Int64)


def _typed_items(name: str, words: tuple[str, ...], rows: pl.Series) -> list[Any]:
    """Items from the command line, in the type of the data's."""
    dtype = rows.head(0).explode().dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        return list(words)
    text = pl.Series(words)
    try:
        return (text.str.to_date() if dtype == pl.Date else text.cast(dtype)).to_list()
    except pl.exceptions.PolarsError:
        raise OptionError(
            "{0} was given {1}, but this file's items are {2}",
            *(Option(name), ", ".join(map(repr, words)), dtype),
        ) from None
