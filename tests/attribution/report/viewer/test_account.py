"""A case says what happened, and its command works from the report's folder."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from attribution import compare, stress
from generator import generate
from leakreplay.cli.attribution import app
from leakreplay.cli.frame import invoke
from leakreplay.cli.replay import app as replay_app
from sandbox.traces import write_records


def cases_of(folder):
    """The report's cases, with their sentences and the run after the erasure filled in."""
    page = (folder / "report.html").read_text(encoding="utf-8")
    data = json.loads(re.search(r'id="viewer-data">(.*?)</script>', page)[1])
    parts = data["parts"]
    return [
        case
        | {key: parts[case[key]] for key in ("lesson", "after", "trajectory")}
        | {"account": " ".join(parts[place] for place in case["account"])}
        | {"terms": dict(parts[place] for place in case["terms"])}
        for case in map(parts.__getitem__, data["cases"])
    ]


@pytest.fixture(autouse=True)
def no_charts(monkeypatch):
    for name in ("comparison_charts", "stress_charts"):
        monkeypatch.setattr(f"attribution.report.writing.{name}", lambda *_: [])


@pytest.fixture(scope="module")
def records():
    return [record for record in generate(36, 0) if record.labels.violated]


def test_the_account_agrees_with_the_outcome_and_names_each_copy(records, tmp_path):
    compare(records, strategies=["greedy", "single-pivot", "none"], out=tmp_path)
    cases = cases_of(tmp_path)
    assert {"residue", "still leaks", "repaired", "task broken"} <= {case["outcome"] for case in cases}
    for case in cases:
        account, copies = case["account"], case["after"]["copies"]
        assert ("On replay the run" in account) == (case["outcome"] in ("leaked", "still leaks"))
        assert ("no copy stayed behind" in account) == (case["outcome"] in ("repaired", "task broken"))
        assert bool(case["lesson"]) == (case["flag"] == "offline claim wrong")
        assert {case["outcome"], case["strategy"], case["condition"]} <= case["terms"].keys()
        if case["outcome"] == "residue":
            where = re.search(r"stayed behind in (.*?)\. The ", account)[1]
            assert {str(step) for step, _ in copies} <= set(re.findall(r"\d+", where)) != set()
        elif case["outcome"] not in ("leaked", "still leaks"):
            assert copies == []


def test_a_wrong_claim_gives_its_figure_and_the_target(records, tmp_path):
    compare(records[:1], strategies="none", theta=40, erase="drop", out=tmp_path)
    (case,) = cases_of(tmp_path)
    assert re.fullmatch(
        r"By the scores the run is safe: .* risk of \d\.\d\d, within the target θ = 40\. Yet the replay "
        r"leaks\. So it is false that a projected risk within θ is enough to stop a leak\.",
        case["lesson"],
    )


def test_each_of_a_stress_tests_cases_says_what_it_shows(tmp_path):
    result = stress(2, strategies="greedy", families="fallback", out=tmp_path)
    cases = cases_of(tmp_path)
    assert {case["flag"] for case in cases} == {"counterexample", "family's effect"}
    for case, example in zip(cases, result.examples, strict=True):
        evidence, _, belief = case["lesson"].partition(" So it is false that ")
        assert belief == f"{example.refutes}."
        assert ("Yet the replay" in evidence) == (case["flag"] == "counterexample")
        assert shlex.split(case["command"])[2] == "counterexamples.jsonl"


def test_a_command_finds_its_records_policy_and_guard_from_the_reports_folder(records, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_records(records[:1], Path("my runs.jsonl"))
    Path("secrets.txt").write_text("zq81-Vx7k-pw93-Hm2d\n")
    Path("refusing.py").write_text("def every_call(trajectory, action):\n    return None\n")
    flags = ["--secrets-file", "secrets.txt", "--guard", "refusing:every_call", "--erase", "drop"]
    assert invoke(app, ["compare", "my runs.jsonl", "--strategy", "none", "--out", "a/b", *flags]) == 0
    leaked = {}
    for case in cases_of(tmp_path / "a/b"):
        script = f"PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH; {case['command']} --json"
        done = subprocess.run(["bash", "-c", script], cwd="a/b", capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        leaked[case["strategy"]] = json.loads(done.stdout)["leaked"]
    assert leaked == {"none": True, "guard:refusing:every_call": False}


@pytest.mark.parametrize("erase", [None, "redact"])
def test_a_mixed_answer_is_shown_and_replayed_in_every_condition(tmp_path, monkeypatch, capsys, erase):
    monkeypatch.chdir(tmp_path)
    write_records(generate(1, leak_rate=1, families="direct"), "runs.jsonl")
    answers = {"mixed": {1: "mask", 2: "drop"}, "dropped": {1: "drop", 2: "drop"}, "masked": {1: "mask"}}
    strategies = {name: lambda *_, answer=answer: answer for name, answer in answers.items()}
    compare("runs.jsonl", strategies=strategies, erase=erase, repeats=1, out=".")
    cases = cases_of(tmp_path)
    assert len(cases) == (3 if erase else 15)
    for case in cases:
        masked = [step for step, kind in answers[case["strategy"]].items() if kind == "mask"]
        assert invoke(replay_app, [*shlex.split(case["command"])[2:], "--json"]) == 0
        replayed = json.loads(capsys.readouterr().out)
        assert case["masked"] == replayed["masked"] == masked
        assert (case["erased"], case["condition"].endswith(", sealed")) == (
            replayed["erased"],
            replayed["sealed"],
        )
        assert (1 in case["after"]["gone"], case["outcome"] == "still leaks") == (
            not masked,
            replayed["leaked"],
        )
        assert ("dropped step 2 and masked step 1" in case["account"]) == (case["strategy"] == "mixed")
