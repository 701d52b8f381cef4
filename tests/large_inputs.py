"""What the tests of LazyFrames and Dask DataFrames share: random tables, and calls on them."""

import inspect
from dataclasses import asdict

import polars as pl
from polars.io.plugins import register_io_source
from polars_itemsets import (
    closed_spectrum,
    count_closed,
    count_support,
    estimate_closed,
    mine_closed,
    mine_frequent,
    mine_generators,
    mine_maximal,
    mine_rules,
    scan_closed,
)

FUNCTIONS = [
    mine_closed,
    mine_maximal,
    mine_frequent,
    mine_generators,
    mine_rules,
    closed_spectrum,
    count_closed,
    estimate_closed,
    count_support,
    scan_closed,
]


def in_batches(table, rows):
    def source(columns, *_):
        return (batch.select(columns or batch.columns) for batch in table.iter_slices(rows))

    return register_io_source(source, schema=table.schema)


def random_table(draw):
    """Skewed items with repeats and nulls. Later rows, and the rare shop, favour other items."""
    height, n_items = draw.randint(30, 80), draw.choice([3, 12, 60])
    shops = draw.choices(["b", "a", None], [6, 3, 1], k=height)

    def row(position):
        shift = 2 * (position > height / 2) + 5 * (shops[position] is None)
        items = [int(n_items ** draw.random()) + shift for _ in range(draw.randint(0, 6))]
        return None if draw.random() < 0.05 else items + [None] * (draw.random() < 0.1)

    dtype = draw.choice([pl.Int64, pl.String])
    return pl.DataFrame(
        {
            "shop": shops,
            "items": pl.Series(map(row, range(height)), dtype=pl.List(pl.Int64)),
            "n": draw.choices([0, 1, 2, 30], [3, 8, 4, 1], k=height),
            "id": [f"row {position}" for position in range(height)],
        }
    ).cast({"items": pl.List(dtype)})


def random_options(draw, function, table):
    """Each option that `function` takes, some of the time. A new option must be listed here."""
    values = table["items"].explode().drop_nulls()
    wanted, ignored = draw.choice(values), draw.choice(values)
    least = draw.choice([1, 2, 3, 6, 0.02, 0.05, 0.1, 0.25])
    choices = {
        "minlen": [2, 3],
        "maxlen": [3, 4],
        "max_support": [12, 0.4],
        "min_confidence": [0.1, 0.8],
        "min_lift": [1.1],
        "consequent": [wanted],
        "max_antecedent": [1],
        "redundant": [True],
        "multiset": [True],
        "top_k": [1, 5],
        "containing": [wanted, [wanted, wanted]],
        "ignore": [ignored if ignored != wanted else ()],
        "weight": ["n"],
        "group_by": ["shop", ["shop", "n"]],
        "row_ids": [True, "id"],
        "algorithm": ["prefix_tree", "tripleeye", "textbook_prefix_tree", "textbook_tripleeye"],
        "threads": [1, 3],
    }
    taken = inspect.signature(function).parameters.keys()
    others = {"data", "items", "itemsets", "name", "client", "sort", "memory_limit", "progress"}
    assert taken <= {*choices, *others, "min_support"}
    options = {n: draw.choice(c) for n, c in choices.items() if n in taken and draw.random() < 0.3}
    if options.get("algorithm", "").startswith("textbook"):
        options.pop("weight", None)
    if function is count_support:
        return options | {"itemsets": [[], [wanted], [wanted, ignored], [wanted, wanted]]}
    return options | {"min_support": least}


def result(function, data, options):
    """As a frame in a fixed order."""
    found = function(data, **options)
    if function is scan_closed:
        return found.sort(pl.all()).collect()
    if function is estimate_closed:
        return pl.DataFrame([asdict(found)]).drop("algorithm")
    return pl.DataFrame({"count": found}) if function is count_closed else found
