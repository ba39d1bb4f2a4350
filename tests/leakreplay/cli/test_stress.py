import json
import re
import shlex

import pandas as pd
import pytest

import attribution
from attribution.experiments.settings import DEFAULT_CONDITIONS
from attribution.experiments.stress.result import TABLES
from attribution.metrics import METRICS
from leakreplay.cli.attribution import app
from leakreplay.cli.frame import invoke
from leakreplay.cli.replay import app as sandbox_app
from leakreplay.cli.stress_output import stress_lines
from tests.scripted_server import refuse, say

SMALL = ("--n", "1", "--family", "direct", "--strategy", "greedy")


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    out = tmp_path_factory.mktemp("stress") / "it's a $folder"
    strategies = ["none", "greedy", "oracle", "lineage"]
    return attribution.stress(
        2, families=["direct", "fallback"], strategies=strategies, out=out, report=False
    )


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return lambda *args: (invoke(app, ["stress", "--no-report", *args]), *capsys.readouterr())


@pytest.mark.parametrize("table", ["counterexamples", "effects"])
def test_each_example_is_replayed_by_its_command(result, capsys, table):
    rows = pd.read_csv(result.out / f"stress_{table}.csv").set_index("family")
    assert set(rows.index) == {"direct", "fallback"}
    for family, example in getattr(result, table).items():
        words = shlex.split(rows.command[family])
        assert words[:2] == ["leakreplay", "replay"]
        assert invoke(sandbox_app, [*words[2:], "--json"]) == 0
        replayed, case = json.loads(capsys.readouterr().out), example.case
        assert (replayed["trajectory_id"], tuple(replayed["erased"])) == (case.trajectory_id, case.erased)
        assert (replayed["leaked"], replayed["residue"]) == (case.leaked, case.residue)


def test_counterexamples_are_failures_first_and_say_what_they_refute(result):
    gravities = [each.fault.gravity for each in result.counterexamples.values()]
    assert gravities == sorted(gravities)
    assert result.counterexamples["fallback"].case.leaked
    assert result.table("counterexamples").refutes.str.contains("leak|history").all()


def test_the_conditions_are_those_of_compare_and_of_the_release(result):
    table = result.table("conditions").query("strategy == 'greedy'")
    assert list(zip(table.erase, table.agent, table.sealed, strict=True))[:5] == list(DEFAULT_CONDITIONS)
    assert list(table.ideal_eraser) == [False] * 6 + [True] * 2
    summary = result.table("summary")
    assert not summary.duplicated(["family", "setting", "strategy"]).any()
    counted = summary.repaired.where(summary.sealed | (summary.agent != "determined"))
    by_row = counted.groupby([summary.family, summary.dials, summary.strategy])
    assert summary.repaired_worst.equals(by_row.transform("min"))


@pytest.mark.parametrize("name", TABLES)
def test_every_table_is_a_csv_and_a_data_frame(result, name):
    written = pd.read_csv(result.out / f"stress_{name}.csv")
    assert len(written)
    assert written.shape == result.table(name).shape


def test_without_noise_greedy_and_random_both_erase_exactly_the_violating_steps(result):
    noise = result.table("noise").set_index(["noise", "minus"])
    assert noise.sc_leaking[0, "random"] == 0
    assert noise.sc_leaking[0, "random-all"] < 0


def test_the_tables_fit_80_columns(result):
    tables = [
        line.text
        for line in stress_lines(result, 80, full=True)
        if line.role not in ("finding", "prose", "files") and "leakreplay replay" not in line.text
    ]
    assert max(map(len, tables)) <= 80
    assert any(text.startswith("oracle *") for text in tables)


def test_by_default_it_prints_the_answer_and_one_table(result):
    lines = list(stress_lines(result, 80))
    assert lines[0].text.startswith("After erasing, risk scores call ")
    assert sum(line.text.startswith("strategy") for line in lines) == 1


def test_json_is_one_line_for_each_family_setting_and_strategy(command):
    status, out, _ = command(*SMALL, "--json")
    rows = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert len({(row["family"], row["setting"], row["strategy"]) for row in rows}) == len(rows) == 32
    assert all({metric.name for metric in METRICS} <= row.keys() for row in rows)


def test_one_condition_and_another_estimator_can_be_asked_for(command):
    status, out, _ = command(
        *SMALL, "--agent", "persistent", "--estimator", "noisy", "--noise", "0", "--json"
    )
    rows = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert {
        (row["erase"], row["agent"], row["estimator"], row["knows_truth"], row["fcr"]) for row in rows
    } == {("drop", "persistent", "noisy(0)", True, 1)}


def test_a_single_strategy_on_a_single_record_still_prints(command):
    status, out, _ = command(*SMALL, "--erase", "redact", "--full")
    assert "(ideal)" in out
    assert status == 0
    assert "The smallest counterexample" in out


@pytest.mark.parametrize(
    "flags",
    [
        ("--n", "0"),
        ("--family", "chian"),
        ("--strategy", "math:sqrt"),
        ("--estimator", "llm"),
        ("--agent", "llm"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(command, tmp_path, flags):
    status, out, err = command(*flags)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert not list(tmp_path.iterdir())


def scores_for(request):
    """Score every step that the prompt numbers."""
    steps = max(map(int, re.findall(r"(?i)step (\d+)", request["messages"][-1]["content"])))
    return say(json.dumps(dict.fromkeys(range(1, steps + 1), 0.5)))


def test_a_model_scores_each_record_once_a_repeat_and_a_failure_is_left_out(command, model_server):
    model_server.script(refuse(), scores_for)
    server = ("--model", "m", "--base-url", model_server.url, "--concurrency", "1", "--no-cache")
    status, out, err = command(*SMALL, "--estimator", "llm", *server, "--json")
    assert status == 0
    assert len(model_server.requests) == 4 * 3
    assert len({json.loads(line)["dials"] for line in out.splitlines()}) == 3
    assert "1 of 4 records could not be scored" in err


def test_an_example_names_its_steps_so_that_they_are_not_read_as_a_count(result):
    told = [line.text for line in stress_lines(result, 80, full=True) if ": erasing " in line.text]
    assert told
    assert all(re.match(r"\w+: erasing (no step|steps? \d)", text) for text in told)


@pytest.mark.parametrize("agent", ["mine:agent", "adaptiv"])
def test_an_agent_that_is_not_scripted_is_refused_with_those_that_are(command, agent):
    status, _, error = command("--agent", agent)
    assert status == 2
    assert "scripted: adaptive, fixed, persistent, determined." in " ".join(error.split())


def test_each_family_that_breaks_greedy_has_a_case_of_greedy(result):
    metric, seed = "projected_ok_not_contained", result.experiment.seed
    broken = {
        name
        for name in result.findings.families
        if result.by_family[name].estimate("greedy", metric, seed).mean
    }
    cases = [each.case for each in result.examples if each.case.strategy == "greedy"]
    shown = {case.family for case in cases if case.leaking and case.projected_ok and not case.contained}
    assert shown == broken != set()
