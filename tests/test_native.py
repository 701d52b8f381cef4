"""The bindings: their errors, the state of a shared job, and their layout."""

import pickle
from functools import partial

import polars as pl
import pytest
from oracle import all_but_one
from polars_itemsets import ResultTooLargeError, _native, mine_closed, mine_rules
from polars_itemsets._engine.options import Options
from polars_itemsets._runtime.errors import DataError, OptionTypeError
from polars_itemsets._runtime.run import Run


def as_flag(option):
    return f"--{option.name}"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"ignore": "{0}`"}, OptionTypeError, '--ignore holds values of type str, such as "{0}`"'),
        ({"weight": "{n}"}, DataError, '--weight must not be null or negative, but "{n}" is -1'),
    ],
)
def test_errors_name_options_apart_from_users_text(options, error, message):
    with pytest.raises(error) as raised:
        mine_closed(pl.DataFrame({"items": [[1]], "{n}": -1}), **options)
    assert raised.value.message.spelled(as_flag).startswith(message)


@pytest.mark.parametrize(
    ("mine", "advised"),
    [(mine_closed, "top_k"), (partial(mine_rules, min_confidence=0.1), "consequent")],
)
def test_a_result_that_is_too_large_has_a_cause_and_advice(mine, advised):
    with pytest.raises(ResultTooLargeError) as raised:
        mine(all_but_one(12), min_support=1, memory_limit=1000)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.cause.spelled(as_flag).startswith("the result would pass --memory_limit (1000 ")
    assert f"--{advised}" in error.advice.spelled(as_flag)
    assert str(error) == f"{error.cause}. {error.advice}"


POSITIONS = pl.List(pl.UInt32)
STATE = {
    "rows": pl.Series([[0], [0, 1]], dtype=POSITIONS),
    "items": pl.Series(["a", "b"]),
    "containing": [],
    **dict.fromkeys(["weights", "groups", "row_values"]),
}


@pytest.mark.parametrize(
    "damage",
    [
        {"rows": pl.Series([[0], [2]], dtype=POSITIONS)},
        {"rows": pl.Series([[0], [None]], dtype=POSITIONS)},
        {"rows": pl.Series([[0], None], dtype=POSITIONS)},
        {"rows": pl.Series([["a"]])},
        {"rows": pl.Series([0], dtype=pl.UInt32)},
        {"items": ["a", "b"]},
        {"groups": pl.Series([[2]], dtype=POSITIONS)},
        {"weights": pl.Series([1])},
        {"containing": [3]},
        {"row_values": pl.Series(["one"])},
    ],
)
def test_a_damaged_state_is_refused(damage):
    options = Options().native("closed")
    whole = _native.SharedJob(STATE, options).part([((0, 1), None)])
    assert whole.mine(Run()).struct.field("itemset").to_list() == [["a"], ["a", "b"]]
    with pytest.raises((ValueError, TypeError)):
        _native.SharedJob(STATE | damage, options)
