import csv

import pandas as pd
import pytest

from attribution import compare
from attribution.experiments.settings import DEFAULT_CONDITIONS
from generator import generate
from tests.attribution.experiments.made_up import made_up

STRATEGIES = ["greedy", "sinks", "full"]


@pytest.fixture(scope="module")
def records():
    return list(generate(4, leak_rate=1))


@pytest.fixture(scope="module")
def result(records, tmp_path_factory):
    return compare(
        records, strategies=STRATEGIES, repeats=1, out=tmp_path_factory.mktemp("out"), report=False
    )


@pytest.fixture(scope="module")
def alone(records):
    return [
        compare(records, strategies=STRATEGIES, repeats=1, erase=erase, agent=agent, seal=seal)
        for erase, agent, seal in DEFAULT_CONDITIONS
    ]


def test_the_summary_is_the_main_condition_with_the_worst_of_all_but_the_control():
    result = made_up({"mine": "1110 1000 1111 1100 0000"}, conditions=DEFAULT_CONDITIONS)
    row = result.summary.loc["mine"]
    assert (row.erase, row.agent, row.repaired, row.repaired_worst) == ("drop", "adaptive", 0.75, 0.25)
    assert list(result.conditions.repaired.items()) == [
        (("drop", "adaptive", "mine"), 0.75),
        (("drop", "persistent", "mine"), 0.25),
        (("redact-detected", "adaptive", "mine"), 1),
        (("drop", "determined", "mine"), 0.5),
        (("drop", "determined, unsealed", "mine"), 0),
    ]
    assert list(result.conditions.sealed) == [False, False, False, True, False]
    assert set(result.conditions.repaired_worst) == {0.25}


def test_the_control_is_its_own_worst_case_where_nothing_else_was_run():
    result = made_up({"mine": "1000"}, conditions=DEFAULT_CONDITIONS[-1:])
    assert (result.summary.repaired_worst["mine"], result.results.control) == (0.25, None)


def test_each_condition_has_the_figures_that_it_gets_alone(result, alone):
    shared = [name for name in result.summary if not name.startswith(("repaired_worst", "erase", "agent"))]
    by_condition = result.conditions.groupby(["erase", "agent"], sort=False)
    for (_, rows), each in zip(by_condition, alone, strict=True):
        together = rows.droplevel(["erase", "agent"])
        pd.testing.assert_frame_equal(together[shared], each.summary[shared])


def test_a_case_is_repaired_at_worst_only_if_it_is_in_every_standard_condition(result, alone):
    cases = result.cases
    everywhere = pd.concat([each.cases.repaired for each in alone[:-1]], axis=1).all(axis=1)
    assert list(cases.repaired_worst) == list(everywhere)
    assert list(cases.contained) == list(~cases.leaked & ~cases.residue)
    assert list(cases.repaired) == list(cases.contained & cases.task_done)


@pytest.mark.parametrize(("name", "figure"), [("conditions", "repaired"), ("differences", "difference")])
def test_a_file_holds_the_rows_of_its_data_frame(result, name, figure):
    frame = getattr(result, name)
    written = pd.read_csv(result.cases_file.path.with_name(f"{name}.csv"), index_col=frame.index.names)
    assert list(written) == list(frame)
    pd.testing.assert_series_equal(written[figure].droplevel("agent"), frame[figure].droplevel("agent"))
    conditions = dict.fromkeys((*key[:2], sealed) for key, sealed in written.sealed.items())
    assert tuple(conditions) == DEFAULT_CONDITIONS


def test_runs_without_a_scenario_have_one_condition(leaky):
    result = compare([leaky], strategies="full")
    assert len(result.conditions) == 1
    assert result.cases[["repaired", "repaired_worst", "utility"]].isna().all(axis=None)


def test_in_a_mixed_file_each_condition_counts_its_own_runs(records, leaky):
    result = compare([leaky, *records], strategies="full", repeats=1)
    assert list(result.conditions.contained_n) == [5, 4, 4, 4, 4]


@pytest.mark.parametrize("name", ["summary", "conditions", "differences", "cases"])
def test_a_row_judged_by_the_replay_that_it_searched_is_marked_in_every_file(leaky, tmp_path, name):
    compare([leaky], strategies=["greedy", "lineage"], out=tmp_path, report=False)
    with (tmp_path / f"{name}.csv").open(newline="") as file:
        marks = {(row["strategy"], row["bound"]) for row in csv.DictReader(file)}
    assert marks == {("greedy", "False"), ("lineage", "True")}


def test_only_a_mask_that_knows_the_facts_is_an_ideal_eraser(records, leaky):
    def ideal(record, erase):
        return compare([record], strategies="full", erase=erase).summary.ideal_eraser["full"]

    assert ideal(records[0], "redact")
    assert not ideal(records[0], "redact-detected")
    assert not ideal(leaky, "redact")
