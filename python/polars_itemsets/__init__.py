"""Closed itemset mining for Polars DataFrames."""

from polars_itemsets import plot as plot
from polars_itemsets._count import Estimate as Estimate
from polars_itemsets._count import closed_spectrum as closed_spectrum
from polars_itemsets._count import count_closed as count_closed
from polars_itemsets._count import estimate_closed as estimate_closed
from polars_itemsets._errors import ResultTooLargeError as ResultTooLargeError
from polars_itemsets._expressions import closed_itemsets as closed_itemsets
from polars_itemsets._mine import mine_closed as mine_closed
from polars_itemsets._mine import mine_frequent as mine_frequent
from polars_itemsets._mine import mine_maximal as mine_maximal
from polars_itemsets._read import read_transactions as read_transactions
from polars_itemsets._reshape import from_categories as from_categories
from polars_itemsets._reshape import from_long as from_long
from polars_itemsets._reshape import from_onehot as from_onehot
from polars_itemsets._stream import scan_closed as scan_closed
