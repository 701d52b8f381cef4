class ResultTooLargeError(MemoryError):
    """The result would pass `memory_limit`. The memory that it took has been given back."""

    __module__ = "polars_itemsets"
