"""All that follows from an option's one declaration."""

import inspect
from typing import get_type_hints, is_typeddict

import polars as pl
import polars_itemsets
import pytest
from polars_itemsets import mine_closed, mine_rules
from polars_itemsets._engine import options, request
from polars_itemsets._engine.option_types import UNBOUNDED, Items, KeyColumns
from polars_itemsets._engine.options import DECLARED, Options
from polars_itemsets.cli.commands import itemsets

LISTINGS = [each for each in vars(options).values() if is_typeddict(each)]


def test_type_checkers_see_the_declared_options_with_their_types():
    declared = get_type_hints(Options)
    assert {name for listing in LISTINGS for name in listing.__annotations__} == declared.keys()
    for listing in LISTINGS:
        for name, listed in get_type_hints(listing).items():
            # The check gives these another type than callers do.
            if not isinstance(DECLARED[name].type, Items | KeyColumns):
                assert listed == declared[name], name


def test_signatures_show_the_declared_defaults():
    for function in filter(inspect.isfunction, vars(polars_itemsets).values()):
        if function.__module__.startswith("polars_itemsets._api"):
            for name, parameter in inspect.signature(function).parameters.items():
                assert parameter.kind != parameter.VAR_KEYWORD
                if name in DECLARED and parameter.default is not parameter.empty:
                    assert parameter.default == DECLARED[name].default


def test_each_default_passes_its_check_unchanged():
    for name, declared in DECLARED.items():
        if declared.default is not None:
            assert declared.type.check(name, declared.default) == getattr(Options(), name)


def test_a_required_option_has_no_default():
    assert (
        inspect.signature(mine_rules).parameters["min_support"].default is inspect.Signature.empty
    )
    with pytest.raises(TypeError, match=r"mine_rules\(\) needs `min_support`"):
        mine_rules([[1]])


@pytest.mark.parametrize(("command", "function"), [("mine", mine_closed), ("rules", mine_rules)])
def test_a_command_has_a_flag_for_each_option_of_its_function(command, function):
    flags = {parameter.name: parameter for parameter in itemsets.commands[command].params}
    for name in inspect.signature(function).parameters.keys() - {"data", "items"}:
        assert flags[name].opts == ["--" + name.replace("_", "-")]
        assert flags[name].help.startswith(DECLARED[name].help)


def test_every_option_that_decides_the_result_reaches_rust():
    for name, declared in DECLARED.items():
        assert bool(declared.sent_in or declared.series) == declared.decides_result, name


def test_what_rust_receives(monkeypatch):
    monkeypatch.setattr(request._native, "Job", lambda *received: received)
    given = Options(min_support=0.5, weight="n", row_ids="id", ignore=2, max_antecedent=3)
    data = pl.DataFrame({"items": [[1]], "n": 4, "id": "a"})
    columns, query, _ = request.Request.of(data, None, given).job("closed", given.run())
    assert {key: column.to_list() for key, column in columns.items() if column is not None} == {
        "items": [[1]],
        "ignore": [2],
        "weights": [4],
        "row_values": ["a"],
    }
    assert (query["min_support"], query["maxlen"], query["row_ids"]) == (0.5, UNBOUNDED, True)
    rules = given.sent_in("rules")
    assert (rules["min_lift"], rules["max_antecedent"], rules["consequent"]) == (0.0, 3, None)
