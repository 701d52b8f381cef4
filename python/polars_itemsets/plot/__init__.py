"""Altair charts of results. They need the extra: `pip install 'polars-itemsets[plot]'`."""

from ._itemsets import itemsets
from ._lattice import lattice
from ._rules import rules
from ._spectrum import spectrum

__all__ = ["itemsets", "lattice", "rules", "spectrum"]
