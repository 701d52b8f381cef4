"""The groups of a call, for oracles that take one group at a time."""

import polars as pl


def key_names(options):
    keys = options.get("group_by", [])
    return [keys] if isinstance(keys, str) else keys


def groups_of(frame, options):
    """Each group's key and its rows of any weight, with their `position` and `weight`."""
    rows = frame.with_row_index("position").with_columns(weight=options.get("weight", 1))
    rows = rows.filter(pl.col("weight") > 0)
    keys = key_names(options)
    return list(rows.partition_by(keys, as_dict=True).items()) if keys else [((), rows)]
