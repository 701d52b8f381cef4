"""The line of sums that a spreadsheet may put under a table, which would pass for a row."""

import re

import polars as pl

from polars_itemsets._input.files.layouts import Roles
from polars_itemsets._input.files.numbers import mark_or_number, number
from polars_itemsets._input.files.options import ReadOptions, excerpt
from polars_itemsets._input.frames import by_name
from polars_itemsets._runtime.errors import DataError

_LABEL = re.compile(r"(?:grand )?totals?:?", re.IGNORECASE)
_CELLS = {"name": pl.String, "cell": pl.String}


def without_total(table: pl.DataFrame, roles: Roles, options: ReadOptions) -> pl.DataFrame:
    """`table` without its last line, if that is labelled Total and holds the columns' sums."""
    if table.height < 2:
        return table
    last = table.row(-1, named=True)
    label, *filled = (name for name, cell in last.items() if cell is not None)
    if not _LABEL.fullmatch(last[label]):
        return table
    above = table.head(-1)
    if roles.item is not None:
        # A line with numbers and no item is of no use as a row, so one line above is proof enough.
        is_total = last[roles.item] is None and _sums(above, last, filled) is not None
    elif options.layout == "categories":
        sums = _sums(above, last, filled)
        is_total = sums is not None and sums.height == len(filled) and sums["adds"].any()
    else:
        is_total = _is_onehot_total(above, last, label, roles.columns, options.counts)
    return above if is_total else table


def _is_onehot_total(
    above: pl.DataFrame, last: dict[str, str | None], label: str, names: list[str], counts: bool
) -> bool:
    sums = _sums(above, last, [name for name in names if name != label and last[name]], marks=True)
    if sums is None:
        return False
    if sums["adds"].any() or (not counts and (sums["claimed"] > 1).any()):
        return True
    blank = by_name(above, [name for name in names if last[name] is None])
    if blank.width and any(blank.select((mark_or_number(pl.all()) > 0).any()).row(0)):
        return False  # It lacks an item that a total would count.
    raise DataError(
        "the last line may be a row or the columns' sums: {0}\nIf it is a total, remove it; "
        "if it is a row, move it up or give it another name",
        excerpt(",".join(cell or "" for cell in last.values())),
    )


def _sums(
    above: pl.DataFrame, last: dict[str, str | None], names: list[str], *, marks: bool = False
) -> pl.DataFrame | None:
    """The numbers that `last` has under `names`, if there are any and each is its column's sum.

    `adds` says whether several lines add up to it. If not, it only repeats one cell.
    """
    cells = pl.DataFrame({"name": names, "cell": [last[name] for name in names]}, _CELLS)
    cell = pl.col("cell")
    # A sum is shown rounded to its last decimal.
    decimals = cell.str.extract(r"[.,]([0-9]+)$").str.len_bytes()
    slack = (0.5 * 0.1**decimals).fill_null(0)
    claims = cells.select("name", claimed=number(cell), slack=slack).drop_nulls()
    if claims.is_empty():
        return None
    numbers = (mark_or_number if marks else number)(pl.all())
    columns = by_name(above, claims["name"]).lazy().select(numbers.fill_nan(None))
    sums, terms = pl.collect_all([columns.sum(), columns.select((pl.all() != 0).sum())])
    error = (pl.Series(sums.row(0)) - claims["claimed"]).abs()
    if not (error <= claims["slack"] + 1e-9 * claims["claimed"].abs()).all():
        return None
    return claims.with_columns(adds=pl.Series(terms.row(0)) > 1)
