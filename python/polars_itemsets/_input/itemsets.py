"""An `itemsets` argument: a frame with an `itemset` column, a List Series, or a list of lists."""

import polars as pl

from polars_itemsets._input.frames import Data, as_frame, exportable, listed
from polars_itemsets._runtime.errors import OptionError, OptionTypeError

ITEMSET = "itemset"


def itemsets_frame(itemsets: Data) -> pl.DataFrame:
    """`itemsets` as a frame whose `itemset` column is a List or an Array."""
    wanted = "a frame with an `itemset` column, a List Series or a list of lists"
    try:
        frame = as_frame(itemsets)
    except TypeError as error:
        is_rows = isinstance(itemsets, list | tuple)
        cause = f": {error}" if is_rows else f", not {type(itemsets).__name__}"
        raise OptionTypeError("{itemsets} must be {0}{1}", wanted, cause) from None
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif frame.width == 1 and not hasattr(itemsets, "columns"):
        frame = frame.to_series().to_frame(ITEMSET)
    if ITEMSET not in frame.columns:
        raise OptionError(
            "{itemsets} has no column {0!r}; its columns are {1}. "
            "Rename the one that holds the itemsets, or pass it alone as a Series",
            ITEMSET,
            listed(frame.columns),
        )
    if not isinstance(frame[ITEMSET].dtype, pl.List | pl.Array):
        raise OptionTypeError(
            "each of {itemsets} must be a list of items, not {0}", frame[ITEMSET].dtype
        )
    return frame.with_columns(exportable(frame[ITEMSET]))
