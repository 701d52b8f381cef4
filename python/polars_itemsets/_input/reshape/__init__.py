"""From long, one-hot and ordinary tables to a list of items per row."""

from polars_itemsets._input.reshape.categories import from_categories
from polars_itemsets._input.reshape.long import from_long
from polars_itemsets._input.reshape.onehot import from_onehot

__all__ = ["from_categories", "from_long", "from_onehot"]
