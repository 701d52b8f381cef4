from polars_itemsets import plot as plot
from polars_itemsets._read import read_transactions as read_transactions
from polars_itemsets._reshape import from_categories as from_categories
from polars_itemsets._reshape import from_long as from_long
from polars_itemsets._reshape import from_onehot as from_onehot
