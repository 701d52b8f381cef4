"""How a search is cut into parts."""

import polars as pl
import pyarrow.parquet as pq
import pytest
from folders import assert_same_itemsets, random_rows
from polars_itemsets import _native, mine_closed, sink_closed
from polars_itemsets._cluster import writing
from polars_itemsets._cluster.tasks import PicklableJob
from polars_itemsets._engine.options import Options
from polars_itemsets._engine.request import Request

pytestmark = pytest.mark.usefixtures("small_parts")


@pytest.mark.parametrize("algorithm", ["prefix_tree", "tripleeye"])
@pytest.mark.parametrize(
    "shape", [(60, 22, 0.6), (1500, 300, 0.02), (16, 700, 0.4), (200, 150, 0.1)], ids=str
)
def test_a_search_cut_below_its_top_level_loses_and_doubles_nothing(shape, algorithm):
    options = Options(algorithm=algorithm, threads=1)
    rows, run = random_rows(*shape), options.run()
    job = PicklableJob(Request.of(rows, None, options), run)
    cut = job.cut(1.0, writing.VALUE_COST, run)
    assert len(cut) > 40
    assert any(subtrees and subtrees[1] for part in cut for _, subtrees in part)
    found = pl.concat(job.part(part).mine(run).struct.unnest() for part in cut)
    assert_same_itemsets(found, mine_closed(rows))


def test_parts_do_not_depend_on_threads_or_the_processor(tmp_path):
    data = pl.DataFrame({"items": random_rows(90, 12, 0.5), "shop": [0] * 70 + list(range(20))})
    manifests, names = set(), _native.instruction_sets()
    try:
        for threads, name in enumerate([*names, names[0]], 1):
            _native.use_instruction_set(name)
            sink_closed(data, tmp_path / str(threads), group_by="shop", threads=threads)
            manifests.add((tmp_path / str(threads) / "_manifest.parquet").read_bytes())
    finally:
        _native.use_instruction_set(names[0])
    assert len(manifests) == 1


def test_row_groups_of_long_rows_hold_few_of_them(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "LEAST_PART", 1e30)
    sink_closed(random_rows(20_000, 9, 0.8), tmp_path, row_ids=True)
    footer = pq.read_metadata(tmp_path / "part-00000.parquet")
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    assert len(groups) > 1
    assert max(group.column(3).num_values for group in groups) < 3_000_000
