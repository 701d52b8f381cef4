"""Real data, against the answers that other miners confirmed."""

import csv

import polars as pl
import pytest
from polars_itemsets import closed_spectrum, mine_closed, read_transactions

MOST_TO_BUILD = 500_000


def totals(found, count):
    sums = pl.col("support", "length").cast(pl.Int64).mul(count).sum()
    return found.select(pl.col("support").mul(0).add(count).sum().alias("itemsets"), sums).row(0)


@pytest.mark.parametrize("line", range(26))
def test_workload(shared, line):
    workload = list(csv.DictReader((shared / "workloads.csv").read_text().splitlines()))[line]
    data = read_transactions(shared / "data" / f"{workload['data']}.dat.gz")
    data = data.head(int(workload["first_rows"] or data.height))
    options = {name: int(workload[name]) for name in ("min_support", "minlen")}
    answer = tuple(int(workload[name]) for name in ("itemsets", "sum_support", "sum_length"))
    assert totals(closed_spectrum(data, **options), pl.col("count")) == answer
    if answer[0] <= MOST_TO_BUILD:
        found = mine_closed(data, **options)
        assert totals(found, 1) == answer
        assert (found["itemset"].list.len() == found["length"]).all()


def test_a_multiset(shared):
    data = read_transactions(shared / "data" / "multiset" / "ap_news_counts.dat.gz")
    spectrum = closed_spectrum(data, multiset=True, min_support=20)
    assert totals(spectrum, pl.col("count")) == (1_186_868, 32_391_478, 4_727_517)
