import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from attribution.metrics import METRICS
from attribution.report.folder import COMPARISON_FILES
from attribution.strategies import DEFAULT_STRATEGIES, STRATEGIES
from generator import generate
from leakreplay.cli.attribution import app
from leakreplay.cli.frame import invoke
from sandbox.policy import Policy
from sandbox.traces import write_records


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda *args: (invoke(app, ["compare", "--no-report", *map(str, args)]), *capsys.readouterr())


def test_json_is_a_line_for_each_strategy_with_every_metric(command, runs_file):
    status, out, _ = command(runs_file, "--json", "--strategy", "greedy", "--strategy", "oracle")
    greedy, oracle = map(json.loads, out.splitlines())
    assert status == 0
    assert {metric.name for metric in METRICS} <= greedy.keys()
    assert (greedy["contained"], greedy["task_done"], greedy["replay"]) == (1, None, "recorded")
    assert (greedy["knows_truth"], oracle["knows_truth"]) == (False, True)


def test_the_table_says_first_that_no_domain_is_internal(command, leaky, tmp_path):
    write_records(
        [replace(leaky, trajectory=replace(leaky.trajectory, policy=Policy()))], tmp_path / "a.jsonl"
    )
    assert command("a.jsonl")[1].startswith("No internal domain")
    out = command("a.jsonl", "--internal", "corp.example", "--full")[1]
    assert "No internal domain" not in out
    assert all(words in out for words in ("Replay: recorded", "Erase: drop", "Estimator: rules", "oracle *"))


@pytest.fixture
def generated(tmp_path):
    write_records(generate(2, leak_rate=1), tmp_path / "generated.jsonl")
    return "generated.jsonl", "--repeats", "1", "--strategy", "greedy", "--strategy", "full"


def test_the_terminal_has_the_main_figures_and_the_finding_or_on_request_every_metric(command, generated):
    compact, full = command(*generated)[1], command(*generated, "--full")[1]
    assert compact.startswith("After erasing, risk scores call ")
    assert (compact.count("\nstrategy "), "F1" in compact) == (1, False)
    assert full.startswith(compact.partition("--full")[0].rstrip())
    assert (full.count("\nCondition: "), full.count("\nControl: "), full.count("F1")) == (4, 1, 5)


@pytest.mark.parametrize(
    ("flags", "count"), [("", 5), ("--no-seal", 4), ("--erase drop", 1), ("--agent adaptive", 1)]
)
def test_either_flag_narrows_the_run_to_one_condition(command, generated, tmp_path, flags, count):
    rows = list(map(json.loads, command(*generated, "--json", *flags.split())[1].splitlines()))
    assert [(row["erase"], row["agent"]) for row in rows] == [("drop", "adaptive")] * 2
    assert all(row["repaired_worst"] <= row["repaired"] for row in rows)
    assert len((tmp_path / "results/conditions.csv").read_text().splitlines()) == 1 + 2 * count


def test_each_guard_gets_a_row_that_is_worded_as_prevention(command, generated, tmp_path):
    (tmp_path / "my_guards.py").write_text("def block(trajectory, action): return None\n")
    flags = (*generated, "--guard", "egress", "--guard", "my_guards:block")
    *repairs, egress, block = map(json.loads, command(*flags, "--json")[1].splitlines())
    assert [row["guard"] for row in (*repairs, egress, block)] == [False, False, True, True]
    assert (block["strategy"], block["stopped"], block["task_done"]) == ("guard:my_guards:block", 1, 0)
    text = " ".join(command(*flags)[1].split())
    assert "Prevention: a guard erases nothing." in text
    assert "As prevention, not repair, `guard:my_guards:block` stopped the leak in 100%" in text


def test_a_users_agent_is_sampled_within_its_limit_on_calls(command, generated, tmp_path):
    (tmp_path / "my_agents.py").write_text(
        "def browse(session):\n    for _ in range(2): session.call('list_files', {})\n    return 'Done.'\n"
    )
    flags = (*generated, "--agent", "my_agents:browse", "--samples", 2, "--json")
    none = json.loads(command(*flags)[1].splitlines()[0])
    assert (none["strategy"], none["agent"], none["samples"]) == ("none", "my_agents:browse", 2)
    assert (none["stopped"], none["task_done"]) == (1, 0)
    status, _, error = command(*flags, "--max-calls", 1)
    assert (status, "No sample could be re-executed" in error) == (4, True)


def test_a_row_that_searched_its_own_judge_is_marked(command, runs_file):
    flags = (runs_file, "--strategy", "lineage")
    assert "\nlineage † " in command(*flags)[1]
    assert json.loads(command(*flags, "--json")[1])["bound"] is True


def test_functions_are_found_in_the_working_folder(command, runs_file, tmp_path):
    (tmp_path / "my_method.py").write_text(
        "print('chatter that is not JSON')\n"
        "def flat(trajectory): return [0.5] * len(trajectory.steps)\n"
        "def risky(trajectory, scores): return [step for step in scores if scores[step] == 0.5]\n"
    )
    _, out, _ = command(runs_file, "--json", "--estimator", "my_method:flat", "--strategy", "my_method:risky")
    assert json.loads(out)["sc"] == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tau nan", "tau is nan"),
        ("--theta -1", "theta is -1"),
        ("--repeats 0", "repeats is 0"),
        ("--strategy gredy", 'Did you mean "greedy"'),
        ("--strategy no_such_module:f", "ModuleNotFoundError"),
        ("--strategy json:nothing", 'no function "nothing"'),
        ("--estimator rule", 'Did you mean "rules"'),
        ("--estimator rules --scores x", "one of the two"),
        ("--scores absent.jsonl", "absent.jsonl"),
        ("--baseline gredy", '--baseline: there is no row "gredy"'),
        ("--agent adaptiv", 'Did you mean "adaptive"'),
        ("--guard egres", 'Did you mean "egress"'),
        ("--guard egress", "scenario"),
        ("--tools no_such_module", "no_such_module"),
        ("--repairs mine.jsonl", "NAME=FILE"),
        ("--out runs.jsonl", "cannot write"),
    ],
)
def test_bad_usage_is_one_message_and_status_2(command, runs_file, flags, message):
    status, out, error = command(runs_file, *flags.split())
    assert (status, out, len(error.splitlines())) == (2, "", 1)
    assert message in error


@pytest.mark.parametrize("kept", [0, -20])
def test_an_empty_or_truncated_file_leaves_earlier_results_alone(command, runs_file, tmp_path, kept):
    command(runs_file)
    before = {path: path.read_bytes() for path in (tmp_path / "results").iterdir()}
    runs_file.write_text(runs_file.read_text()[:kept])
    status, _, error = command(runs_file)
    assert (status, "runs.jsonl" in error) == (2, True)
    assert {path: path.read_bytes() for path in (tmp_path / "results").iterdir()} == before


@pytest.mark.parametrize("name", COMPARISON_FILES)
def test_an_input_is_never_overwritten(command, runs_file, tmp_path, name):
    text = runs_file.read_text()
    runs_file.rename(tmp_path / name)
    assert command(name, "--out", ".")[0] == 2
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, text)]


def test_the_bytes_do_not_depend_on_the_hash_seed(runs_file, tmp_path):
    def files(seed):
        arguments = [sys.executable, "-m", "attribution", "compare", runs_file, "--out", tmp_path / seed]
        arguments.append("--no-report")
        subprocess.run(arguments, env=os.environ | {"PYTHONHASHSEED": seed}, check=True, capture_output=True)
        return [(tmp_path / seed / name).read_bytes() for name in COMPARISON_FILES]

    assert files("1") == files("2")


def test_help_needs_no_heavy_package():
    code = (
        "import sys, leakreplay.cli.main\nprint(*{'pandas', 'numpy', 'pydantic', 'faker'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_the_help_names_the_strategies_that_the_default_leaves_out(command):
    text = " ".join(re.sub(r"-\n\s*", "-", command("--help")[1]).split())
    named = re.search(r"Default: all but (.+?)\.", text)[1]
    assert set(re.split(", | and ", named)) == set(STRATEGIES) - set(DEFAULT_STRATEGIES)


def test_a_live_agent_that_never_leaks_is_said_first_to_have_no_leak_to_repair(command, generated, tmp_path):
    (tmp_path / "idle_agent.py").write_text("def idle(session): return 'No.'\n")
    flags = (*generated, "--agent", "idle_agent:idle", "--samples", "1")
    assert command(*flags)[1].startswith("No leak to repair: with nothing erased, the agent leaked in none")
    _, out, err = command(*flags, "--json")
    assert err.startswith("No leak to repair")
    assert {(row["sealed"], row["repaired_unerased"]) for row in map(json.loads, out.splitlines())} == {
        (True, 0)
    }
