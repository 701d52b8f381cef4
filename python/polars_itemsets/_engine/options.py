"""The mining options: their types, defaults and checks, and which function takes which."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, get_args

import polars as pl

from polars_itemsets._input.frames import series_of_items
from polars_itemsets._runtime.run import Run

Algorithm: TypeAlias = Literal[
    "auto", "prefix_tree", "tripleeye", "textbook_prefix_tree", "textbook_tripleeye"
]
Kind: TypeAlias = Literal["closed", "maximal", "frequent", "generators"]
Column: TypeAlias = str | pl.Expr

UNBOUNDED = 2**63 - 1


class Selection(TypedDict, total=False):
    minlen: int
    maxlen: int | None
    min_support: int | float
    max_support: int | float | None
    containing: Any
    ignore: Any
    weight: Column | None
    threads: int | None


class _Miner(TypedDict, total=False):
    multiset: bool
    algorithm: Algorithm


class _Held(TypedDict, total=False):
    top_k: int | None
    memory_limit: int | None


class CountOptions(Selection, _Miner, total=False):
    progress: bool | None


class SpectrumOptions(CountOptions, total=False):
    group_by: Column | Sequence[Column] | None


class ScanOptions(SpectrumOptions, total=False):
    row_ids: bool | str


class ExpressionOptions(Selection, _Miner, _Held, total=False):
    pass


class FrequentOptions(Selection, _Held, total=False):
    group_by: Column | Sequence[Column] | None
    row_ids: bool | str
    sort: bool
    progress: bool | None


class MaximalOptions(FrequentOptions, total=False):
    multiset: bool


class ClosedOptions(MaximalOptions, total=False):
    algorithm: Algorithm


class _Counted(TypedDict, total=False):
    weight: Column | None
    group_by: Column | Sequence[Column] | None
    threads: int | None
    memory_limit: int | None


class RuleOptions(_Counted, total=False):
    ignore: Any
    progress: bool | None


class SupportOptions(_Counted, total=False):
    multiset: bool
    row_ids: bool | str


@dataclass
class Options:
    """Checked options. `containing` and `ignore` become Series, and `group_by` a list."""

    minlen: int = 1
    maxlen: int | None = None
    min_support: int | float = 1
    max_support: int | float | None = None
    multiset: bool = False
    top_k: int | None = None
    containing: Any = ()
    ignore: Any = ()
    weight: Column | None = None
    group_by: Any = None
    row_ids: bool | str = False
    sort: bool = True
    algorithm: Algorithm = "auto"
    threads: int | None = None
    memory_limit: int | None = None
    progress: bool | None = None

    @classmethod
    def of(cls, function: str, accepted: Any, given: Mapping[str, Any], **own: Any) -> "Options":
        """The options `given` to `function`, which takes those of the TypedDict `accepted`."""
        known = accepted.__annotations__
        for name in given.keys() - known.keys():
            alike = [] if hasattr(cls, name) else get_close_matches(name, known, n=1)
            hint = f"did you mean `{alike[0]}`?" if alike else f"it takes {', '.join(known)}"
            raise TypeError(f"{function}() does not take `{name}`; {hint}")
        return cls(**given, **own)

    def __post_init__(self) -> None:
        self.minlen = whole_number("minlen", self.minlen, least=1)
        self.min_support = _support("min_support", self.min_support)
        if self.max_support is not None:
            self.max_support = _support("max_support", self.max_support)
        for name, least in ("maxlen", 1), ("top_k", 0), ("threads", 1), ("memory_limit", 1):
            if (value := getattr(self, name)) is not None:
                setattr(self, name, whole_number(name, value, least=least))
        _ordered("minlen", self.minlen, "maxlen", self.maxlen)
        _ordered("min_support", self.min_support, "max_support", self.max_support)

        require_type("multiset", self.multiset, bool, "True or False")
        require_type("sort", self.sort, bool, "True or False")
        require_type("progress", self.progress, bool | None, "True, False or None")
        require_type("row_ids", self.row_ids, bool | str, "True, False or a column name")
        require_type("weight", self.weight, Column | None, "a column name or an expression")
        keys = self.group_by
        self.group_by = (
            list(keys) if isinstance(keys, list | tuple) else [keys] * (keys is not None)
        )
        for key in self.group_by:
            require_type("group_by", key, Column, "a column name, an expression or a list of them")

        if self.algorithm not in get_args(Algorithm):
            choices = ", ".join(map(repr, get_args(Algorithm)))
            raise ValueError(f"`algorithm` must be one of {choices}, not {self.algorithm!r}")
        if self.algorithm.startswith("textbook") and self.weight is not None:
            raise ValueError(
                f"algorithm={self.algorithm!r} does not take `weight`, as its paper has none; "
                'use algorithm="auto"'
            )

        self.containing = item_values("containing", self.containing)
        self.ignore = item_values("ignore", self.ignore)
        refuse_ignored("containing", self.containing, self.ignore)

    def run(self) -> Run:
        return Run(
            threads=self.threads,
            memory_limit=self.memory_limit,
            progress=self.progress,
            miner=self.algorithm,
        )

    def native(self, kind: Kind) -> dict[str, Any]:
        """The options that decide the result, as the Rust side reads them."""
        return {
            "kind": kind,
            "algorithm": self.algorithm,
            "minlen": self.minlen,
            "maxlen": self.maxlen or UNBOUNDED,
            "min_support": self.min_support,
            "max_support": self.max_support or UNBOUNDED,
            "multiset": self.multiset,
            "top_k": self.top_k,
            "sort": self.sort,
            "row_ids": self.row_ids is not False,
        }


Function = TypeVar("Function", bound=Callable[..., Any])


def shows(accepted: Any) -> Callable[[Function], Function]:
    """Make `help` and editors show the options of `accepted` in place of `**options`."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        options = [
            inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default)
            for field in fields(Options)
            if field.name in accepted.__annotations__
        ]
        function.__dict__["__signature__"] = signature.replace(parameters=[*own, *options])
        return function

    return decorate


def require_type(name: str, value: object, allowed: Any, wanted: str) -> None:
    if not isinstance(value, allowed):
        raise TypeError(f"`{name}` must be {wanted}, not {value!r}")


def whole_number(name: str, value: Any, *, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"`{name}` must be an int of at least {least}, not {value!r}")
    if int(value) < least:
        raise ValueError(f"`{name}` must be at least {least}, not {value!r}")
    return min(int(value), UNBOUNDED)


def item_values(name: str, values: Any) -> pl.Series | None:
    """One item or several as a Series, or None if there are none."""
    if values is None or (isinstance(values, tuple) and not values):
        return None
    if isinstance(values, pl.Expr | pl.DataFrame | pl.LazyFrame):
        raise TypeError(
            f"`{name}` must be an item or a list of items, not a {type(values).__name__}"
        )
    if not isinstance(values, pl.Series):
        is_one = isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable)
        values = series_of_items([values] if is_one else list(values), f"`{name}` holds")
    if values.has_nulls() or (values.dtype.is_float() and values.is_nan().any()):
        raise ValueError(f"`{name}` holds None or NaN, which is no item; leave it out")
    return None if values.is_empty() else values


def refuse_ignored(name: str, wanted: pl.Series | None, ignore: pl.Series | None) -> None:
    if wanted is not None and ignore is not None:
        ignored = ignore.to_list()
        for item in wanted.to_list():
            if item in ignored:
                raise ValueError(f"{item!r} is in both `{name}` and `ignore`; take it out of one")


def _support(name: str, value: Any) -> int | float:
    wanted = "a count of rows (an int, 1 or more) or a share of them (a float above 0, up to 1.0)"
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"`{name}` must be {wanted}, not {value!r}")
    if isinstance(value, Integral):
        if int(value) >= 1:
            return min(int(value), UNBOUNDED)
    elif 0 < float(value) <= 1:
        return float(value)
    number, hint = -1.0 if value < 0 else float(value), ""
    if number > 1 and number.is_integer():
        hint = f"; write {int(number)} for a count"
    if 1 < number <= 100:
        hint += f"; write {number / 100:g} for {number:g}%"
    if number == 0 and name == "min_support":
        hint = "; write 1 for no threshold"
    raise ValueError(f"`{name}` must be {wanted}, not {value!r}{hint}")


def _ordered(low_name: str, low: float, high_name: str, high: float | None) -> None:
    if high is not None and type(low) is type(high) and low > high:
        raise ValueError(
            f"`{low_name}` ({low}) is above `{high_name}` ({high}), so nothing could pass; "
            "both are inclusive"
        )
