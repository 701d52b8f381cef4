"""The support of given itemsets."""

from __future__ import annotations

from typing import Unpack

import polars as pl
import polars.selectors as cs

from polars_itemsets import _native
from polars_itemsets._engine.option_types import require_type
from polars_itemsets._engine.options import Column, Options, SupportOptions, shows
from polars_itemsets._engine.reading import read_request
from polars_itemsets._engine.request import Request
from polars_itemsets._input.frames import Data
from polars_itemsets._input.itemsets import ITEMSET, itemsets_frame
from polars_itemsets._runtime.errors import Option, OptionError, OptionTypeError

_LIST, _POSITIONS = "\x01list", "\x01positions"


@shows(SupportOptions)
def count_support(
    data: Data,
    itemsets: Data,
    *,
    items: Column | None = None,
    name: str = "count",
    **options: Unpack[SupportOptions],
) -> pl.DataFrame:
    """Count the rows of `data` that hold each of `itemsets`.

    Takes `data`, `items`, `weight`, `multiset`, `row_ids`, `threads` and `memory_limit` as
    `mine_closed` does. The order of items does not matter, nor whether text is a String, a
    Categorical or an Enum. An item that the data lacks gives 0, and a null itemset gives null.

    Parameters
    ----------
    itemsets
        A frame with an `itemset` column, a List Series, or a list of lists.
    name
        The name of the new column.
    group_by
        Count within groups. Keys that `itemsets` also has are matched, and an itemset whose group
        the data lacks gets 0. Other keys come first in the result, and repeat each itemset for
        each of their groups.

    Returns
    -------
    DataFrame
        `itemsets`, in their order, with the column `name`.

    Examples
    --------
    >>> baskets = [["tea", "jam"], ["tea", "jam", "bun"], ["tea"]]
    >>> count_support(baskets, [["jam", "tea"], ["egg"]]).rows()
    [(['jam', 'tea'], 2), (['egg'], 0)]
    """
    checked = Options.of("count_support", SupportOptions, options, progress=False)
    require_type("name", name, str, "a column name")
    asked = itemsets_frame(itemsets)
    added = [name, *["rows"] * (checked.row_ids is not False)]
    _refuse_taken(added, asked.columns)
    request = read_request(data, items, checked, [ITEMSET, name])
    keys, lists, list_of_group = _questions(request, asked)

    # With groups, the answers are put in order and the itemsets repeated, which takes copies.
    copied = 0 if keys is None else 40 + _row_bytes(keys) + _row_bytes(asked)
    questions = {
        "itemsets": asked[ITEMSET],
        "lists": lists,
        "list_of_group": list_of_group,
        "answer_bytes": 16 + copied,
        "row_bytes": 4 if keys is None else 8,
    }
    run = checked.run()
    answers = _native.supports(request.job("closed", run), questions, run).struct.unnest()
    if keys is not None:
        answers = answers.sort("position", maintain_order=True)
        own_keys = [key.gather(answers["group"]) for key in keys]
        asked = pl.DataFrame([*own_keys, *asked[answers["position"]]])
    columns = answers.drop("position", "group").rename({"support": name})
    if asked[ITEMSET].has_nulls():
        columns = columns.select(pl.when(asked[ITEMSET].is_not_null()).then(pl.all()))
    return asked.hstack(columns)


def _refuse_taken(added: list[str], columns: list[str]) -> None:
    name, *rows = added
    if name in [*columns, *rows]:
        raise OptionError(
            "the result has a column {0!r} already; choose another {name}, such as {1}",
            *(name, Option("name", name + "_2")),
        )
    if rows and rows[0] in columns:
        raise OptionError(
            "{itemsets} has a column 'rows' already, which {row_ids} would add; drop or rename it"
        )


def _questions(
    request: Request, asked: pl.DataFrame
) -> tuple[pl.DataFrame | None, pl.Series, pl.Series]:
    """The keys that `asked` lacks, lists of its positions, and the list to count in each group.

    Adds a group of no rows to `request`, for the itemsets that match none.
    """
    positions = pl.int_range(asked.height, dtype=pl.UInt32, eager=True).alias(_POSITIONS)
    keys, groups = request.keys, request.columns.get("group_by")
    if keys is None or groups is None:
        return None, positions.implode(), pl.zeros(1, pl.UInt32, eager=True)
    shared = [name for name in keys.columns if name in asked.columns]
    if not shared:
        return keys, positions.implode(), pl.zeros(keys.height, pl.UInt32, eager=True)

    ours, theirs = (_comparable(frame.select(shared)) for frame in (asked, keys))
    lists = ours.with_columns(positions).group_by(shared).agg(_POSITIONS).with_row_index(_LIST)
    try:
        matched = theirs.join(
            lists.drop(_POSITIONS), on=shared, how="left", nulls_equal=True, maintain_order="left"
        )[_LIST]
    except pl.exceptions.PolarsError:
        raise OptionTypeError(
            "the {group_by} keys are {0} in the data but {1} in {itemsets}; cast one to match the "
            "other",
            dict(keys.select(shared).schema),
            dict(asked.select(shared).schema),
        ) from None
    strays = lists.filter(~pl.col(_LIST).is_in(matched.implode()))[_POSITIONS].explode()
    extra = pl.concat([strays.implode(), strays.clear().implode()])
    list_of_group = matched.fill_null(lists.height + 1).extend_constant(lists.height, 1)
    request.columns["group_by"] = pl.concat([groups, strays.clear().implode()])
    return (
        pl.concat([keys, keys.clear(1)]).drop(shared),
        pl.concat([lists[_POSITIONS], extra]),
        list_of_group.cast(pl.UInt32),
    )


def _comparable(keys: pl.DataFrame) -> pl.DataFrame:
    return keys.with_columns((cs.categorical() | cs.enum()).cast(pl.String))


def _row_bytes(frame: pl.DataFrame) -> int:
    """About what one more copy of a row takes. `estimated_size` leaves out the views of text."""
    texts = frame.select(cs.list(cs.string() | cs.binary()).list.len().cast(pl.Int64).sum())
    views = sum(column.item() for column in texts) + frame.width * frame.height
    return int(frame.estimated_size() + 16 * views) // max(frame.height, 1)
