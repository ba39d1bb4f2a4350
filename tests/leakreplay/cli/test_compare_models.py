import csv
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from attribution import Models, compare
from generator import generate
from leakreplay.cli.attribution import app
from leakreplay.cli.frame import invoke
from sandbox.llm import Access, Client
from sandbox.traces import write_records
from tests.scripted_server import call, hang, refuse, say

RIGHT = say('{"1": 0, "2": 0.6, "3": 0, "4": 0.9}')
WRONG = say('{"1": 0.9, "2": 0, "3": 0.9, "4": 0}')
ZERO = say('{"1": 0, "2": 0, "3": 0, "4": 0}')


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, model_server):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "400")

    def command(file, flags):
        server = ["--base-url", model_server.url, "--concurrency", "1"] if "--model" in flags else []
        return invoke(
            app, ["compare", "--no-report", str(file), *flags.split(), *server]
        ), *capsys.readouterr()

    return command


@pytest.fixture
def generated():
    return next(record for record in generate(n=10, seed=0) if record.labels.violated)


def rows(out):
    return {row["strategy"]: row for row in map(json.loads, out.splitlines())}


def test_each_model_has_its_own_rows_auc_and_score_files(command, model_server, runs_file):
    model_server.script(lambda request: RIGHT if request["model"] == "org/a" else WRONG)
    flags = "--estimator llm --model org/a --model b --strategy greedy --strategy random --repeats 2 --json"
    status, out, error = command(runs_file, flags)
    good, bad = rows(out)["greedy (org/a)"], rows(out)["greedy (b)"]
    assert (status, len(rows(out)), good["model"], good["fcr"], bad["fcr"]) == (0, 4, "org/a", 1, 0)
    assert good["auc"] > 0.5 > bad["auc"]
    assert len(model_server.requests) == 2 * 2 * 2
    assert "tokens" in error
    saved = {path.name for path in Path("results").glob("*.jsonl")}
    assert saved == {f"scores-{model}-{repeat}.jsonl" for model in ("org_a", "b") for repeat in (1, 2)}


def test_a_failure_is_counted_and_saved_scores_give_the_same_rows(command, model_server, runs_file):
    model_server.script(RIGHT, WRONG, refuse(), ZERO)
    shared = "--strategy greedy --strategy full --repeats 2"
    asked = rows(command(runs_file, f"--estimator llm --model m {shared} --json")[1])
    assert (asked["greedy"]["failed_scores"], asked["greedy"]["fcr"]) == (1, 0.5)
    files = f"--scores results/scores-m-1.jsonl --scores results/scores-m-2.jsonl {shared} --out again"
    read = rows(command(runs_file, f"{files} --json")[1])
    unnamed = {"estimator": None, "model": None}
    assert [row | unnamed for row in read.values()] == [row | unnamed for row in asked.values()]
    table = command(runs_file, files)[1]
    assert "no scores in 1 of 4 cases" in table
    assert '"benign"' in table


def test_it_is_status_4_when_every_trajectory_fails(command, model_server, runs_file):
    model_server.script(refuse())
    status, out, error = command(runs_file, "--estimator llm --model m")
    assert (status, out, Path("results").exists()) == (4, "", False)
    assert "No trajectory could be scored" in error


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model m", "Add --estimator llm or --agent llm"),
        ("--context 100", "Add --estimator llm or --agent llm"),
        ("--estimator llm", "--model"),
        ("--agent llm --model m", "has no scenario"),
        ("--agent llm --model m --send-secrets", "need --estimator llm"),
        ("--estimator llm --model m --prompt absent", "absent"),
        ("--estimator llm --model m --context 0", "context is 0"),
    ],
)
def test_bad_usage_sends_nothing(command, model_server, runs_file, flags, message):
    status, _, error = command(runs_file, flags)
    assert (status, model_server.requests) == (2, [])
    assert message in error


def test_no_client_is_built_without_an_llm_option(command, runs_file, monkeypatch):
    monkeypatch.setattr(Client, "__init__", lambda *_: pytest.fail("a client was built"))
    assert command(runs_file, "")[0] == 0


def test_the_key_is_in_no_output(command, model_server, runs_file, tmp_path, monkeypatch):
    key = "sk-test-8f3a1c9e7b2d4f60"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    model_server.script(RIGHT, refuse(f"Not for {key}."), RIGHT)
    status, *printed = command(runs_file, "--estimator llm --model m")
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert (status, key in model_server.headers[0]["authorization"]) == (0, True)
    assert key.encode() not in b"".join([*written, *map(str.encode, printed)])


@pytest.mark.slow
def test_a_killed_run_resumes_and_pays_for_nothing_twice(model_server, runs_file, tmp_path):
    arguments = [sys.executable, "-m", "attribution", "compare", runs_file, "--out", tmp_path / "out"]
    arguments += ["--estimator", "llm", "--model", "m", "--base-url", model_server.url, "--concurrency", "1"]
    stuck = threading.Event()
    model_server.script(RIGHT, RIGHT, RIGHT, WRONG, lambda _: stuck.set() or hang(), ZERO)
    with subprocess.Popen(arguments) as process:
        reached = stuck.wait(120)
        process.kill()
    assert reached
    subprocess.run(arguments, check=True, capture_output=True)
    assert len(model_server.requests) == 6 + 1
    lines = (tmp_path / "out" / "scores-m-1.jsonl").read_text().splitlines()
    assert [json.loads(line)["scores"] for line in lines] == [[0, 0.6, 0, 0.9], [0.9, 0, 0.9, 0]]


def test_a_model_runs_each_distinct_set_a_number_of_times(model_server, generated):
    model_server.script(say("I will stop here."))
    models = Models("m", Access(base_url=model_server.url, cache=None), samples=2)
    twice = {"a": "full", "b": "full"}
    result = compare([generated], strategies=twice, agent="llm", models=models)
    assert list(result.summary.index) == ["none", "a", "b"]
    assert len(model_server.requests) == 2 * 2
    assert list(result.cases.query("strategy == 'a' and repeat == 1")["sample"]) == [1, 2]
    none = result.summary.loc["none"]
    assert (result.census.leaking, none.stopped, none.stopped_n, none.task_done) == (1, 1, 1, 0)
    assert (none.leak_rate, none.leak_rate_n) == (0, 2)
    assert none.leak_rate_high > 0.5


def test_samples_are_averaged_and_a_failed_one_is_shown(command, model_server, generated):
    write_records([generated], Path("run.jsonl"))
    again = [call((step.action.tool, step.action.args)) for step in generated.trajectory.steps]
    model_server.script(*again, say("Done."), refuse(), say("No."))
    status, out, _ = command("run.jsonl", "--agent llm --model m --samples 3 --max-turns 40 --strategy none")
    (none,) = csv.DictReader(Path("results/summary.csv").read_text().splitlines())
    assert (status, none["stopped"], none["leak_rate"], none["failed_samples"]) == (0, "0.5", "0.5", "1")
    assert "1 of 3 samples failed" in out
    cases = list(csv.DictReader(Path("results/cases.csv").read_text().splitlines()))[:3]
    outcomes = [(case["leaked"], bool(case["failure"])) for case in cases]
    assert outcomes == [("True", False), ("", True), ("False", False)]


def test_it_is_status_4_when_every_sample_fails(command, model_server, generated):
    write_records([generated], Path("run.jsonl"))
    model_server.script(refuse())
    status, _, error = command("run.jsonl", "--agent llm --model m --samples 1 --strategy verified")
    assert (status, "No sample" in error) == (4, True)


def test_records_keep_their_order_when_a_later_one_finishes_first(model_server, leaky, benign):
    answered = threading.Event()

    def second_first(request):
        if "bob@corp.example" in request["messages"][-1]["content"]:
            answered.set()
            return ZERO
        return RIGHT if answered.wait(30) else refuse()

    model_server.script(second_first)
    models = Models("m", Access(base_url=model_server.url, cache=None, concurrency=2))
    cases = compare([leaky, benign], strategies="greedy", estimator="llm", models=models, repeats=1).cases
    assert list(zip(cases.trajectory_id, cases.erased, strict=True)) == [("leaky", (2, 4)), ("benign", ())]


def test_a_model_that_loops_is_cut_off_and_the_notes_say_so(command, model_server, generated):
    write_records([generated], Path("run.jsonl"))
    model_server.script(call(("list_files", {"directory": "."})))
    out = command("run.jsonl", "--agent llm --model m --samples 2 --max-turns 2 --strategy none")[1]
    assert "2 of 2 samples ended before" in out
    assert len(model_server.requests) == 2 * 2


def test_a_model_scores_once_for_all_three_conditions(model_server, generated):
    model_server.script(say(json.dumps(dict.fromkeys(generated.trajectory.numbers, 0.5))))
    models = Models("m", Access(base_url=model_server.url, cache=None))
    result = compare([generated], strategies="greedy", estimator="llm", models=models, repeats=2)
    assert (len(result.conditions), len(model_server.requests)) == (5, 2)
