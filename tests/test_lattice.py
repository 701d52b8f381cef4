import concepts
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import all_but_one, labelled
from polars_itemsets import ResultTooLargeError, lattice, mine_closed, read_transactions

FAMILIES = st.lists(
    st.lists(st.sampled_from("abcde"), max_size=5), max_size=25, unique_by=lambda s: str(sorted(s))
)


@given(FAMILIES)
def test_covers_agree_with_the_definition(family):
    sets = [labelled(itemset, multiset=True) for itemset in family]
    expected = [
        (i, j)
        for i, low in enumerate(sets)
        for j, high in enumerate(sets)
        if low < high and not any(low < other < high for other in sets)
    ]
    found = lattice(family)
    assert found.rows() == expected
    assert found.schema == {"subset": pl.UInt32, "superset": pl.UInt32}


@pytest.mark.parametrize("name", ["livingbeings_en.cxt", "seasoningplanner_de.cxt"])
def test_closed_itemsets_form_the_concept_lattice(shared, name):
    data = read_transactions(shared / "data" / "files" / name)
    rows = data["items"].to_list()
    items = sorted({item for row in rows for item in row})
    objects = [f"row {at}" for at in range(len(rows))]
    context = concepts.Context(objects, items, [[item in row for item in items] for row in rows])
    expected = {
        (upper.intent, concept.intent)
        for concept in context.lattice
        for upper in concept.upper_neighbors
        if concept.extent and upper.intent
    }
    closed = mine_closed(data)
    intents = list(map(tuple, closed["itemset"]))
    assert {(intents[low], intents[high]) for low, high in lattice(closed).rows()} == expected


def test_the_subsets_of_a_set_form_a_cube():
    # The cube of 12 dimensions, without the edges at its top and bottom.
    assert lattice(mine_closed(all_but_one(12))).height == 12 * 2**11 - 2 * 12


def test_edges_count_towards_the_memory_limit():
    with pytest.raises(ResultTooLargeError, match="fewer itemsets"):
        lattice(mine_closed(all_but_one(12)), memory_limit=10**5)


def test_repeats_and_nulls_are_named():
    with pytest.raises(ValueError, match="positions 0 and 2 are the same"):
        lattice([["a", "b"], ["a"], ["b", "a"]])
    with pytest.raises(ValueError, match="position 1 is null"):
        lattice([["a"], None])
