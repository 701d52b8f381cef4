"""The planner's cases. Those at even positions are for tuning, and the others are held out.

Adding or removing a case moves later ones to the other half, so add at the end and in pairs.
"""

from common import Workload


def _cases(thresholds: dict[str, list[tuple[int, int]]]) -> list[Workload]:
    """From (min_support, minlen) pairs."""
    return [Workload(data, *pair) for data, pairs in thresholds.items() for pair in pairs]


# The better miner takes from 2 ms to 2 s on each.
GRID = _cases(
    {
        "chess": [(2000, 1), (1200, 1), (600, 1), (500, 16), (10, 28), (1, 31), (2, 33)],
        "connect": [(30000, 1), (8000, 1), (5000, 22), (2000, 28), (200, 34)],
        "mushroom": [(1, 1), (50, 1), (1, 15), (1, 20), (4, 19)],
        "adult": [(1, 1), (100, 1), (5, 9), (1, 10), (1, 12)],
        "l15i40t5k": [(1, 1), (40, 1), (5, 10), (1, 13), (2, 16)],
        "retail": [(50, 1), (6, 1), (3, 5), (2, 10), (1, 20), (1, 35)],
        "bms1": [(30, 1), (1, 4), (2, 7), (10, 10)],
        "bms2": [(20, 1), (4, 1), (5, 6), (1, 12), (2, 20), (1, 40)],
        "t10i4d100k": [(100, 1), (10, 1), (3, 8), (1, 14), (1, 20)],
        "groceries": [(1, 1), (5, 1), (1, 5), (2, 8)],
        "online_retail": [(200, 1), (60, 1), (2, 130), (1, 200)],
        "ap_news": [(50, 1), (20, 1), (10, 8), (5, 14), (3, 22), (1, 50)],
        "golub": [(1, 1), (8, 1), (12, 2), (6, 10), (2, 100)],
        "khan": [(1, 1), (6, 1), (10, 1), (4, 10), (1, 40)],
        "dense": [(1, 1), (20, 1), (100, 1), (5, 10), (1, 13)],
        "dense_square": [(5, 1), (15, 1), (4, 10), (1, 14)],
        "zipf": [(50, 1), (5, 1), (2, 1), (3, 6), (1, 12), (1, 25)],
        "zipf_long": [(100, 1), (30, 1), (4, 20), (2, 30), (1, 50)],
        "bundles": [(50, 1), (5, 1), (10, 10), (2, 15), (1, 22)],
        "bundles_long": [(1, 1), (4, 1), (8, 5), (3, 30), (1, 60)],
        "wide": [(1, 1), (6, 1), (4, 20), (1, 50)],
        "wide_taller": [(12, 1), (4, 25), (1, 40)],
    }
)

# Too many itemsets for an exact estimate, but few enough to count in seconds.
LARGE = _cases(
    {
        "chess": [(1, 1), (100, 18)],
        "ap_news": [(7, 1)],
        "online_retail": [(33, 1)],
        "zipf_long": [(10, 1)],
        "connect": [(1500, 1), (2, 20), (1, 1)],
    }
)

ASTRONOMICAL = _cases(
    {
        "online_retail": [(1, 1), (5, 10)],
        "dense_long": [(1, 1), (10, 20)],
    }
)
