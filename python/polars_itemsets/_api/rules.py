"""Association rules."""

from __future__ import annotations

from typing import Unpack

import polars as pl

from polars_itemsets import _native
from polars_itemsets._engine.options import Column, Options, RuleOptions, shows
from polars_itemsets._engine.reading import read_request
from polars_itemsets._input.frames import Data

_COLUMNS = ("antecedent", "consequent", "support", "confidence", "lift", "leverage", "conviction")


@shows(RuleOptions)
def mine_rules(
    data: Data, items: Column | None = None, **options: Unpack[RuleOptions]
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
    checked = Options.of("mine_rules", RuleOptions, options)
    request = read_request(data, items, checked, _COLUMNS)
    with checked.run() as run:
        job = request.job("closed", run)
        return request.frame(_native.rules(job, checked.sent_in("rules"), run))
