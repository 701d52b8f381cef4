"""The types of value that options take, each with its check."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeAlias

import polars as pl

from polars_itemsets._input.frames import series_of_items
from polars_itemsets._runtime.errors import Option, OptionError, OptionTypeError

Column: TypeAlias = str | pl.Expr

UNBOUNDED = 2**63 - 1
_MUST_BE = "{0} must be {1}, not {2!r}"


def require_type(name: str, value: object, allowed: Any, wanted: str) -> None:
    if not isinstance(value, allowed):
        raise OptionTypeError(_MUST_BE, Option(name), wanted, value)


def require_column(name: str, value: object) -> None:
    require_type(name, value, Column, "a column name or an expression")


def _require_number(name: str, value: object, allowed: Any, wanted: str) -> None:
    if isinstance(value, bool) or not isinstance(value, allowed):
        raise OptionTypeError(_MUST_BE, Option(name), wanted, value)


def _percent_hint(number: float) -> str:
    return f"; write {number / 100:g} for {number:g}%" if 1 < number <= 100 else ""


class OptionType(ABC):
    @abstractmethod
    def check(self, name: str, value: Any) -> Any:
        """The value in its one form, which passes this check again."""

    def native(self, value: Any) -> Any:
        """A checked value as Rust's options and a folder's manifest hold it."""
        return value


class Flag(OptionType):
    def check(self, name: str, value: Any) -> Any:
        require_type(name, value, bool, "True or False")
        return value


@dataclass(frozen=True)
class Choice(OptionType):
    values: tuple[str, ...]

    def check(self, name: str, value: Any) -> Any:
        if value not in self.values:
            wanted = f"one of {', '.join(map(repr, self.values))}"
            raise OptionError(_MUST_BE, Option(name), wanted, value)
        return value


@dataclass(frozen=True)
class Integer(OptionType):
    least: int = 1

    def check(self, name: str, value: Any) -> int:
        _require_number(name, value, Integral, f"an int of at least {self.least}")
        if int(value) < self.least:
            raise OptionError(_MUST_BE, Option(name), f"at least {self.least}", value)
        return min(int(value), UNBOUNDED)


class Size(Integer):
    """A number of bytes."""


@dataclass(frozen=True)
class Measure(OptionType):
    """A real number from 0."""

    most: float = math.inf

    def check(self, name: str, value: Any) -> float:
        is_bounded = self.most < math.inf
        wanted = f"a number from 0 to {self.most:g}" if is_bounded else "a number, 0 or more"
        _require_number(name, value, Real, wanted)
        number = float(value)
        if not 0 <= number <= self.most:
            raise OptionError(_MUST_BE + "{3}", Option(name), wanted, value, _percent_hint(number))
        return number


@dataclass(frozen=True)
class Support(OptionType):
    is_least: bool

    def check(self, name: str, value: Any) -> int | float:
        wanted = (
            "a count of rows (an int, 1 or more) or a share of them (a float above 0, up to 1.0)"
        )
        _require_number(name, value, Real, wanted)
        if isinstance(value, Integral):
            if int(value) >= 1:
                return min(int(value), UNBOUNDED)
        elif 0 < float(value) <= 1:
            return float(value)
        number, hint = -1.0 if value < 0 else float(value), ""
        if number > 1 and number.is_integer():
            hint = f"; write {int(number)} for a count"
        if number == 0 and self.is_least:
            hint = "; write 1 for no threshold"
        hint += _percent_hint(number)
        raise OptionError(_MUST_BE + "{3}", Option(name), wanted, value, hint)


@dataclass(frozen=True)
class Items(OptionType):
    """One item or several. They become a Series, or None if there are none."""

    may_be_empty: bool = True

    def check(self, name: str, value: Any) -> pl.Series | None:
        is_absent = value is None or (isinstance(value, tuple) and not value)
        items = None if is_absent else self._series(Option(name), value)
        if items is not None and not items.is_empty():
            return items
        if self.may_be_empty:
            return None
        raise OptionError("{0} is empty; give it an item or several, or leave it out", Option(name))

    @staticmethod
    def _series(option: Option, value: Any) -> pl.Series:
        if isinstance(value, pl.Expr | pl.DataFrame | pl.LazyFrame):
            raise OptionTypeError(
                "{0} must be an item or a list of items, not a {1}", option, type(value).__name__
            )
        if isinstance(value, pl.Series):
            items = value
        else:
            is_one = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
            items = series_of_items([value] if is_one else list(value), f"{option} holds")
        if items.has_nulls() or (items.dtype.is_float() and items.is_nan().any()):
            raise OptionError("{0} holds None or NaN, which is no item; leave it out", option)
        return items


class Columns(OptionType):
    """An option that names columns of the data."""

    def columns(self, value: Any) -> list[Column]:
        """Those that a checked value names."""
        return [value] if isinstance(value, Column) else []


@dataclass(frozen=True)
class NumberColumn(Columns):
    whole: bool

    def check(self, name: str, value: Any) -> Any:
        require_column(name, value)
        return value


class IdColumn(Columns):
    """A column's name, or True for the rows' positions."""

    def check(self, name: str, value: Any) -> Any:
        require_type(name, value, bool | str, "True, False or a column name")
        return value

    def native(self, value: Any) -> bool:
        return value is not False


class KeyColumns(Columns):
    def check(self, name: str, value: Any) -> list[Column]:
        keys = list(value) if isinstance(value, list | tuple) else [value]
        for key in keys:
            require_type(name, key, Column, "a column name, an expression or a list of them")
        return keys

    def columns(self, value: Any) -> list[Column]:
        return list(value or ())
