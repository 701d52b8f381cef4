"""Association rules."""

from __future__ import annotations

import math
from numbers import Real
from typing import TYPE_CHECKING, Any

import polars as pl

from polars_itemsets import _native
from polars_itemsets._engine.options import (
    Column,
    Options,
    RuleOptions,
    item_values,
    refuse_ignored,
    require_type,
    shows,
    whole_number,
)
from polars_itemsets._engine.request import Request
from polars_itemsets._input.frames import Data

if TYPE_CHECKING:
    from typing_extensions import Unpack

_COLUMNS = ("antecedent", "consequent", "support", "confidence", "lift", "leverage", "conviction")


@shows(RuleOptions)
def mine_rules(
    data: Data,
    items: Column | None = None,
    *,
    min_support: int | float,
    min_confidence: float = 0.5,
    min_lift: float | None = None,
    consequent: Any = None,
    max_antecedent: int | None = None,
    redundant: bool = False,
    **options: Unpack[RuleOptions],
) -> pl.DataFrame:
    """Find association rules: rows that hold the antecedent tend to hold the consequent too.

    Takes `data`, `items`, `ignore`, `weight`, `group_by`, `threads`, `memory_limit` and
    `progress` as `mine_closed` does.

    Parameters
    ----------
    min_support
        The least support of both sides together: a count of rows, or a float share of them.
    min_confidence
        The least share of the antecedent's rows that hold the consequent, from 0 to 1.
    min_lift
        The least ratio of the confidence to the consequent's share of all rows.
    consequent
        Give only rules whose consequent is exactly this item, or these items.
    max_antecedent
        The most items in an antecedent.
    redundant
        Also give the rules that say no more than another: one with the same support and
        confidence, an antecedent inside theirs, and a consequent that contains theirs.

    Returns
    -------
    DataFrame
        `antecedent`, `consequent`, `support`, `confidence`, `lift`, `leverage` and `conviction`,
        after any group keys. By confidence, then support, descending, then items.

    Examples
    --------
    >>> baskets = [["tea", "jam", "bun"], ["tea", "jam", "bun"], ["tea"], ["egg"]]
    >>> mine_rules(baskets, min_support=2).select("antecedent", "consequent", "lift").rows()
    [(['bun'], ['jam', 'tea'], 2.0), (['jam'], ['bun', 'tea'], 2.0), \
(['tea'], ['bun', 'jam'], 1.3333333333333333)]
    >>> mine_rules(baskets, min_support=2, redundant=True).height
    12
    """
    checked = Options.of("mine_rules", RuleOptions, options, min_support=min_support)
    require_type("redundant", redundant, bool, "True or False")
    if max_antecedent is not None:
        max_antecedent = whole_number("max_antecedent", max_antecedent, least=1)
    wanted = item_values("consequent", consequent)
    if wanted is None and consequent is not None:
        raise ValueError("`consequent` is empty; give it an item or several, or leave it out")
    refuse_ignored("consequent", wanted, checked.ignore)
    rules = {
        "min_confidence": _measure("min_confidence", min_confidence, most=1),
        "min_lift": 0.0 if min_lift is None else _measure("min_lift", min_lift, most=math.inf),
        "max_antecedent": max_antecedent,
        "consequent": wanted,
        "redundant": redundant,
    }
    request = Request.of(data, items, checked, _COLUMNS)
    with checked.run() as run:
        return request.frame(_native.rules(request.job("closed", run), rules, run))


def _measure(name: str, value: Any, *, most: float) -> float:
    wanted = "a number from 0 to 1" if most == 1 else "a number, 0 or more"
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"`{name}` must be {wanted}, not {value!r}")
    number = float(value)
    if not 0 <= number <= most:
        hint = f"; write {number / 100:g} for {number:g}%" if 1 < number <= 100 else ""
        raise ValueError(f"`{name}` must be {wanted}, not {value!r}{hint}")
    return number
