"""The right answers, straight from the definitions, and random calls to check against them."""

from collections import Counter
from itertools import combinations
from random import Random

import polars as pl
from hypothesis import strategies as st

TUNED = ["auto", "prefix_tree", "tripleeye"]
ALGORITHMS = [*TUNED, "textbook_prefix_tree", "textbook_tripleeye"]


def labelled(row, multiset, ignore=()):
    """A row as a set, in which the k-th copy of an item is `(item, k)`."""
    counts = Counter(item for item in row or () if item is not None and item not in ignore)
    return frozenset((item, k) for item in counts for k in range(counts[item] if multiset else 1))


def itemsets(
    rows,
    kind="closed",
    *,
    weights=None,
    ids=None,
    minlen=1,
    maxlen=None,
    min_support=1,
    max_support=None,
    multiset=False,
    containing=(),
    ignore=(),
    top_k=None,
):
    """`(itemset, support, length)` in the result's order, and the rows' `ids` if given."""
    weights = [1] * len(rows) if weights is None else weights
    sets = {at: labelled(row, multiset, ignore) for at, row in enumerate(rows) if weights[at]}
    family = set()
    for row in set(sets.values()):
        if kind == "frequent":
            family |= {frozenset(s) for n in range(len(row)) for s in combinations(row, n + 1)}
        else:
            family |= {row, *(row & other for other in family)}
    holders = {s: [at for at, row in sets.items() if s <= row] for s in family if s}
    support = {s: sum(weights[at] for at in holders[s]) for s in holders}

    def measured(itemset, bound):
        return support[itemset] / sum(weights) if isinstance(bound, float) else support[itemset]

    frequent = [s for s in support if measured(s, min_support) >= min_support]
    found = [
        (sorted(item for item, _ in s), support[s], len(s))
        + (() if ids is None else ([ids[at] for at in holders[s]],))
        for s in frequent
        if not (kind == "maximal" and any(s < other for other in frequent))
        and minlen <= len(s) <= (maxlen or len(s))
        and (max_support is None or measured(s, max_support) <= max_support)
        and labelled(containing, multiset) <= s
    ]
    return sorted(found, key=lambda row: (-row[1], -row[2], row[0]))[:top_k]


def expected(frame, kind="closed", *, weight=None, group_by=None, row_ids=False, **options):
    """The rows that a call on a frame with an `items` column must give."""
    keys = [group_by] if isinstance(group_by, str) else group_by or []
    groups = {}
    for position, row in enumerate(frame.iter_rows(named=True)):
        row[True] = position
        if weight is None or row[weight]:
            groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return [
        key + found
        for key, rows in groups.items()
        for found in itemsets(
            [row["items"] for row in rows],
            kind,
            weights=[row[weight] for row in rows] if weight else None,
            ids=[row[row_ids] for row in rows] if row_ids else None,
            **options,
        )
    ]


WORDS = ["", "a", "a word too long for a view", "a word too long for a view!", "b", "z", "é", "🍞"]
VOCABULARIES = [
    (pl.Int64, [-3, -1, 0, 1, 2, 9, 10, 11]),
    (pl.Int64, [-(2**63), -5, 0, 7, 2**31, 2**32, 2**40, 2**63 - 1]),
    (pl.String, WORDS),
    (pl.Categorical, WORDS),
    (pl.Enum(WORDS), WORDS),
    (pl.Float64, [float("-inf"), -1.5, 0.0, 1e-300, 1.0, 2.5, 1e300, float("inf")]),
]


@st.composite
def calls(draw, without=()):
    """A frame, and options drawn together that are not named in `without`."""
    dtype, vocabulary = draw(st.sampled_from(VOCABULARIES))
    random = draw(st.randoms(use_true_random=True))
    vocabulary = random.sample(vocabulary, random.randint(3, 8))
    height, longest = random.choice([0, 1, 4, 9, 9, 20, 20, 70]), random.choice([3, 6, 10])
    rows = [
        random.choices([*vocabulary, None], k=random.randint(0, longest))
        if random.random() < 0.9
        else None
        for _ in range(height)
    ]
    heaviest = random.choice([1, 3, 2**40])
    frame = pl.DataFrame(
        {
            "items": rows,
            "n": [random.choice([0, 1, 2, heaviest]) for _ in rows],
            "shop": [random.choice(["x", "y", None]) for _ in rows],
            "year": [random.choice([2, 1]) for _ in rows],
            "id": [random.choice([f"r{at}", None]) for at in range(height)],
        },
        {"items": pl.List(dtype), "n": pl.Int64, "shop": str, "year": pl.Int8, "id": str},
    )
    cut = random.randint(0, height)
    frame = pl.concat([frame[cut:], frame[:cut]], rechunk=False)
    choices = {
        "minlen": [1, 2, 3],
        "maxlen": [3, 4],
        "min_support": [1, 2, 3, 0.1, 0.25, 1 / 3, 1.0],
        "max_support": [3, 8, 1.0] if random.random() < 0.5 else [0.5],
        "multiset": [True],
        "top_k": [0, 1, 2, 5, 20],
        "containing": [vocabulary[:1], vocabulary[:1] * 2, vocabulary[:2]],
        "ignore": [vocabulary[2:3], vocabulary[2:4]],
        "weight": ["n"],
        "group_by": ["shop", ["year", "shop"]],
        "row_ids": [True, "id"],
    }
    options = {
        name: random.choice(values)
        for name, values in choices.items()
        if name not in without and random.random() < 0.3
    }
    if (options.get("min_support"), options.get("max_support")) == (1.0, 0.5):
        del options["max_support"]
    return frame, options


def all_but_one(items):
    """A row for each item, with all the others. Every proper subset is closed: 2**items - 2."""
    rows = [[item for item in range(items) if item != row] for row in range(items)]
    return pl.DataFrame({"items": rows})


def random_baskets(seed, rows, items, density):
    random = Random(seed)
    baskets = [[item for item in range(items) if random.random() < density] for _ in range(rows)]
    return pl.DataFrame({"items": baskets}, {"items": pl.List(pl.Int32)})
