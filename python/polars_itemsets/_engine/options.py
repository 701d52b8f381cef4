"""The mining options: the declaration of each, and which function takes which.

To add one, declare it in `Options` and list it in the TypedDicts of the functions that take it.
Signatures, checks, flags, selected columns, a folder's manifest and Rust's dicts follow.
"""

# ruff: noqa: RUF009 (`_declare` returns a dataclass field)

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any, Literal, Required, TypeAlias, TypedDict, TypeVar, get_args, get_type_hints

import polars as pl

from polars_itemsets._engine.option_types import (
    UNBOUNDED,
    Choice,
    Columns,
    Flag,
    IdColumn,
    Integer,
    Items,
    KeyColumns,
    Measure,
    NumberColumn,
    OptionType,
    Size,
    Support,
)
from polars_itemsets._engine.option_types import Column as Column
from polars_itemsets._runtime.errors import Message, Option, OptionError, OptionTypeError
from polars_itemsets._runtime.run import Run

Algorithm: TypeAlias = Literal[
    "auto", "prefix_tree", "tripleeye", "textbook_prefix_tree", "textbook_tripleeye"
]
Kind: TypeAlias = Literal["closed", "maximal", "frequent", "generators"]


@dataclass(frozen=True)
class Declaration:
    default: Any
    """If it is None, None is a valid value too."""
    type: OptionType
    help: str
    """The line for the command line's --help."""
    sent_in: Literal["query", "rules"] | None = None
    """The dict of options in which Rust receives it, under its own name."""
    none_as: Any = None
    """What Rust receives there for None."""
    series: str | None = None
    """The key under which Rust receives its column or its items, beside the rows."""
    decides_result: bool = True
    """Whether a folder records it, and refuses a call with another value."""


def _declare(default: Any, type: OptionType, help: str, **how: Any) -> Any:
    return field(default=default, metadata={"declared": Declaration(default, type, help, **how)})


@dataclass(kw_only=True)
class Options:
    """Checked options, in the order in which signatures and --help show them."""

    minlen: int = _declare(1, Integer(), "The least length.", sent_in="query")
    maxlen: int | None = _declare(
        None, Integer(), "The greatest length.", sent_in="query", none_as=UNBOUNDED
    )
    min_support: int | float = _declare(
        1, Support(is_least=True), "The least support: 20 rows, or 0.5% of them.", sent_in="query"
    )
    max_support: int | float | None = _declare(
        None, Support(is_least=False), "The greatest support.", sent_in="query", none_as=UNBOUNDED
    )
    min_confidence: float = _declare(
        0.5, Measure(most=1), "The least confidence, from 0 to 1.", sent_in="rules"
    )
    min_lift: float | None = _declare(
        None, Measure(), "The least lift.", sent_in="rules", none_as=0.0
    )
    consequent: pl.Series | None = _declare(
        None, Items(may_be_empty=False), "Only rules with this consequent.", sent_in="rules"
    )
    max_antecedent: int | None = _declare(
        None, Integer(), "The greatest length of an antecedent.", sent_in="rules"
    )
    redundant: bool = _declare(
        False, Flag(), "Keep rules that follow from others.", sent_in="rules"
    )
    multiset: bool = _declare(False, Flag(), "Repeats of an item in a row count.", sent_in="query")
    top_k: int | None = _declare(
        None, Integer(least=0), "Only the N itemsets with the most support.", sent_in="query"
    )
    containing: pl.Series | None = _declare(
        (), Items(), "Only itemsets with this item.", series="containing"
    )
    ignore: pl.Series | None = _declare(
        (), Items(), "Take this item out of the data.", series="ignore"
    )
    weight: Column | None = _declare(
        None, NumberColumn(whole=True), "How many times each row counts.", series="weights"
    )
    group_by: list[Column] | None = _declare(
        None, KeyColumns(), "Mine each group alone.", series="groups"
    )
    row_ids: bool | str = _declare(
        False,
        IdColumn(),
        "List the rows that hold each itemset, by position or by this column.",
        sent_in="query",
        series="row_values",
    )
    sort: bool = _declare(
        True, Flag(), "Order by support. The result must fit in memory.", sent_in="query"
    )
    algorithm: Algorithm = _declare(
        "auto", Choice(get_args(Algorithm)), "The miner.", sent_in="query"
    )
    threads: int | None = _declare(
        None, Integer(), "How many threads search. [default: all]", decides_result=False
    )
    memory_limit: int | None = _declare(
        None,
        Size(),
        "The most that a result in memory may take, such as 4GB.",
        decides_result=False,
    )
    progress: bool | None = _declare(
        None, Flag(), "Show a bar. [default: on a terminal]", decides_result=False
    )

    @classmethod
    def of(cls, function: str, accepted: Any, given: Mapping[str, Any], **own: Any) -> "Options":
        """The options `given` to `function`, which takes those of the TypedDict `accepted`."""
        for name in given.keys() - accepted.__annotations__.keys():
            known = list(taken_by(accepted))
            alike = [] if name in DECLARED else get_close_matches(name, known, n=1)
            hint = f"did you mean `{alike[0]}`?" if alike else f"it takes {', '.join(known)}"
            raise OptionTypeError("{0}() does not take {1}; {2}", function, Option(name), hint)
        for name in accepted.__required_keys__ - given.keys():
            raise OptionTypeError("{0}() needs {1}", function, Option(name))
        return cls(**given, **own)

    def __post_init__(self) -> None:
        for name, declared in DECLARED.items():
            value = getattr(self, name)
            # A default is in its checked form, but for the () that stands for no items.
            if value is not declared.default or isinstance(value, tuple):
                setattr(self, name, declared.type.check(name, value))
        self._require_order("minlen", "maxlen")
        self._require_order("min_support", "max_support")
        self._refuse_ignored("containing")
        self._refuse_ignored("consequent")
        if self.algorithm.startswith("textbook") and self.weight is not None:
            raise OptionError(
                "{0} does not take {weight}, as its paper has none; use {1}",
                Option("algorithm", self.algorithm),
                Option("algorithm", "auto"),
            )

    def _require_order(self, least: str, most: str) -> None:
        low, high = getattr(self, least), getattr(self, most)
        if type(low) is type(high) and low > high:
            raise OptionError(
                "{0} ({1}) is above {2} ({3}), so nothing could pass; both are inclusive",
                *(Option(least), low, Option(most), high),
            )

    def _refuse_ignored(self, name: str) -> None:
        wanted = getattr(self, name)
        if wanted is not None and self.ignore is not None:
            ignored = self.ignore.to_list()
            for item in wanted.to_list():
                if item in ignored:
                    raise OptionError(
                        "{0!r} is in both {1} and {ignore}; take it out of one", item, Option(name)
                    )

    def run(self) -> Run:
        return Run(
            threads=self.threads,
            memory_limit=self.memory_limit,
            progress=self.progress,
            miner=self.algorithm,
        )

    def columns(self) -> dict[str, list[Column]]:
        """The columns of the data that each option names."""
        return {name: each.columns(getattr(self, name)) for name, each in _NAME_COLUMNS.items()}

    def sent_in(self, which: Literal["query", "rules"]) -> dict[str, Any]:
        """One of the dicts of options that Rust reads."""
        return {
            name: declared.none_as if value is None else declared.type.native(value)
            for name, declared in DECLARED.items()
            if declared.sent_in == which
            for value in [getattr(self, name)]
        }

    def native(self, kind: Kind) -> dict[str, Any]:
        """The query of a search, as Rust reads it."""
        return {"kind": kind, **self.sent_in("query")}


DECLARED: dict[str, Declaration] = {f.name: f.metadata["declared"] for f in fields(Options)}
_NAME_COLUMNS = {name: d.type for name, d in DECLARED.items() if isinstance(d.type, Columns)}


# Type checkers cannot read keywords from the declarations, so these list them again, with the
# types that callers may give. tests/test_options.py holds the two lists together.


class _Rows(TypedDict, total=False):
    weight: Column | None
    threads: int | None


class _Selection(_Rows, total=False):
    minlen: int
    maxlen: int | None
    min_support: int | float
    max_support: int | float | None
    containing: Any
    ignore: Any


class _Miner(TypedDict, total=False):
    multiset: bool
    algorithm: Algorithm


class _Grouped(TypedDict, total=False):
    group_by: Column | Sequence[Column] | None


class _Held(TypedDict, total=False):
    memory_limit: int | None


class _Watched(TypedDict, total=False):
    progress: bool | None


class CountOptions(_Selection, _Miner, _Watched, total=False):
    pass


class SpectrumOptions(CountOptions, _Grouped, total=False):
    pass


class ScanOptions(SpectrumOptions, total=False):
    row_ids: bool | str


class ExpressionOptions(_Selection, _Miner, _Held, total=False):
    top_k: int | None


class FrequentOptions(_Selection, _Grouped, _Held, _Watched, total=False):
    top_k: int | None
    row_ids: bool | str
    sort: bool


class MaximalOptions(FrequentOptions, total=False):
    multiset: bool


class ClosedOptions(MaximalOptions, total=False):
    algorithm: Algorithm


class RuleOptions(_Rows, _Grouped, _Held, _Watched, total=False):
    min_support: Required[int | float]
    min_confidence: float
    min_lift: float | None
    consequent: Any
    max_antecedent: int | None
    redundant: bool
    ignore: Any


class SupportOptions(_Rows, _Grouped, _Held, total=False):
    multiset: bool
    row_ids: bool | str


class MatchOptions(_Held, total=False):
    multiset: bool


class LatticeOptions(_Held, total=False):
    pass


OPTIONS_OF_KIND: dict[Kind, Any] = {
    "closed": ClosedOptions,
    "maximal": MaximalOptions,
    "frequent": FrequentOptions,
    "generators": FrequentOptions,
}


def taken_by(accepted: Any) -> dict[str, Declaration]:
    """The declarations of the options that the TypedDict `accepted` lists."""
    return {name: each for name, each in DECLARED.items() if name in accepted.__annotations__}


def require_threshold(
    caller: str | Option, kind: Kind, accepted: Any, given: Mapping[str, Any]
) -> None:
    """Without one, every subset of a row is frequent, and the maximal itemsets are just rows."""
    top_k_will_do = kind != "maximal" and "top_k" in accepted.__annotations__
    has_threshold = "min_support" in given or (top_k_will_do and given.get("top_k") is not None)
    if kind != "closed" and not has_threshold:
        raise OptionTypeError(
            "{0} needs {1}: a count of rows such as {2}, or a share such as {3}",
            caller,
            Message("{min_support} or {top_k}" if top_k_will_do else "{min_support}"),
            Option("min_support", 20),
            Option("min_support", 0.01),
        )


Function = TypeVar("Function", bound=Callable[..., Any])


def shows(accepted: Any) -> Callable[[Function], Function]:
    """Make `help` and editors show the options of `accepted` in place of `**options`."""

    def decorate(function: Function) -> Function:
        signature, types = inspect.signature(function), get_type_hints(accepted)
        *own, _ = signature.parameters.values()
        options = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=signature.empty if name in accepted.__required_keys__ else declared.default,
                annotation=types[name],
            )
            for name, declared in taken_by(accepted).items()
        ]
        function.__dict__["__signature__"] = signature.replace(parameters=[*own, *options])
        return function

    return decorate
