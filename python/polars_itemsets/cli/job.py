"""One run of a command: its data, its arguments for the Python function, and its summary."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import click
import polars as pl

from polars_itemsets._input.files import read_transactions
from polars_itemsets._input.files.numbers import quantities
from polars_itemsets._input.frames import ITEMS
from polars_itemsets._runtime.errors import OptionError
from polars_itemsets.cli.options import READING


class Found(NamedTuple):
    """What a command found, for its summary."""

    number: int
    noun: str = "itemset"
    miner: str | None = None
    exact: bool = True


class Job:
    """Reads FILE, and turns the remaining options into arguments of a mining function."""

    def __init__(self, file: str, options: dict[str, Any]) -> None:
        self._start = time.perf_counter()
        self.arguments = dict(options)
        self._quiet = self.arguments.pop("quiet", False)
        reading = {name: self.arguments.pop(name) for name in READING.split() if name in options}
        self.data = _read(file, reading, self._columns_to_carry())

        if self.arguments.get("row_ids") == "":
            self.arguments["row_ids"] = True
        if "weight" in options:
            self.data = self.data.with_columns(_weights(self.data[options["weight"]]))
        for name in options.keys() & {"containing", "ignore", "consequent"}:
            self.arguments[name] = _typed_items(name, options[name], self.data[ITEMS])
        if "group_by" in options:
            self.arguments["group_by"] = list(options["group_by"])
        if self._quiet:
            self.arguments["progress"] = False

    def summarize(self, found: Found) -> None:
        """Say on standard error what was read and found."""
        if self._quiet:
            return
        items = self.data[ITEMS].explode().drop_nulls().n_unique()
        result = ("" if found.exact else "about ") + _counted(found.number, found.noun)
        parts = [_counted(self.data.height, "row"), _counted(items, "item"), result, found.miner]
        seconds = time.perf_counter() - self._start
        click.echo(", ".join([*filter(None, parts), f"{seconds:.2f} s"]), err=True)

    def _columns_to_carry(self) -> dict[str, str]:
        """The columns that mining needs beside the items, with the option that names each."""
        named = {self.arguments.get(name): name for name in ("weight", "row_ids")}
        named |= dict.fromkeys(self.arguments.get("group_by", ()), "group_by")
        return {column: name for column, name in named.items() if column}


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def arguments_checked() -> Iterator[None]:
    """Report the mining functions' complaints about their arguments as usage errors."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise click.UsageError(str(error)) from None


def _read(file: str, reading: dict[str, Any], carried: dict[str, str]) -> pl.DataFrame:
    keep = (*reading.pop("keep", ()), *carried)
    try:
        data = read_transactions(file, keep=keep, **reading)
    except OptionError as error:
        message = str(error)
        for column, name in carried.items():
            message = message.replace(
                f"`keep` names the column {column!r}", f"`{name}` names the column {column!r}"
            )
        raise click.UsageError(message) from None
    except ValueError as error:
        raise ValueError(f"{'standard input' if file == '-' else file}: {error}") from None
    for column, name in carried.items():
        if column not in data.columns:
            raise click.UsageError(f"`{name}` takes a column's name, such as column_{column}")
    return data


def _weights(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column
    numbers = quantities(column, "weight")
    wrong = column.filter((numbers % 1 != 0) | (numbers.abs() >= 2**53))
    if len(wrong):
        raise ValueError(
            f"`weight` column {column.name!r} holds {wrong[0]!r}; write whole numbers below 2^53"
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
        raise click.UsageError(
            f"`{name}` was given {', '.join(map(repr, words))}, but this file's items are {dtype}"
        ) from None
