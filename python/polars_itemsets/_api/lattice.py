"""The cover relation of itemsets."""

from __future__ import annotations

from typing import Unpack

import polars as pl

from polars_itemsets import _native
from polars_itemsets._engine.options import LatticeOptions, Options, shows
from polars_itemsets._input.frames import Data
from polars_itemsets._input.itemsets import ITEMSET, itemsets_frame


@shows(LatticeOptions)
def lattice(itemsets: Data, **options: Unpack[LatticeOptions]) -> pl.DataFrame:
    """Find the pairs of a subset and a superset that have no other itemset between them.

    These are the edges of the Hasse diagram. No top or bottom is added.

    Parameters
    ----------
    itemsets
        A frame with an `itemset` column, a List Series, or a list of lists. Repeats of an item
        count, as in a multiset. An itemset that is null, or comes twice, is an error.
    memory_limit
        The most bytes that the result may take. By default, most of what is available.

    Returns
    -------
    DataFrame
        `subset` and `superset`, as positions in `itemsets`, ascending.

    Examples
    --------
    >>> lattice([["a"], ["a", "b"], ["a", "b", "c"], ["c"]]).rows()
    [(0, 1), (1, 2), (3, 2)]
    """
    checked = Options.of("lattice", LatticeOptions, options, progress=False)
    column = itemsets_frame(itemsets)[ITEMSET]
    if column.has_nulls():
        raise ValueError(
            f"the itemset at position {column.is_null().arg_max()} is null; drop it, or write [] "
            "for the empty itemset"
        )
    return _native.lattice(column, checked.run()).struct.unnest()
