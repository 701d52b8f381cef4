"""An `itemsets` argument: a frame with an `itemset` column, a List Series, or a list of lists."""

import polars as pl

from polars_itemsets._input.frames import Data, as_frame, exportable, listed

ITEMSET = "itemset"


def itemsets_frame(itemsets: Data) -> pl.DataFrame:
    """`itemsets` as a frame whose `itemset` column is a List or an Array."""
    wanted = "a frame with an `itemset` column, a List Series or a list of lists"
    try:
        frame = as_frame(itemsets)
    except TypeError as error:
        is_rows = isinstance(itemsets, list | tuple)
        cause = f": {error}" if is_rows else f", not {type(itemsets).__name__}"
        raise TypeError(f"`itemsets` must be {wanted}{cause}") from None
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif frame.width == 1 and not hasattr(itemsets, "columns"):
        frame = frame.to_series().to_frame(ITEMSET)
    if ITEMSET not in frame.columns:
        raise ValueError(
            f"`itemsets` has no column {ITEMSET!r}; its columns are {listed(frame.columns)}. "
            "Rename the one that holds the itemsets, or pass it alone as a Series"
        )
    if not isinstance(frame[ITEMSET].dtype, pl.List | pl.Array):
        raise TypeError(f"each of `itemsets` must be a list of items, not {frame[ITEMSET].dtype}")
    return frame.with_columns(exportable(frame[ITEMSET]))
