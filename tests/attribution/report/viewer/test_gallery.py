import gc
import json
import shlex
import subprocess
import sys
import weakref
from collections import OrderedDict
from dataclasses import replace
from pathlib import Path

import pytest

from attribution.api import compare, stress
from attribution.audit.batch import audit_traces
from attribution.estimators import find_estimator
from attribution.experiments.evaluate import evaluate
from attribution.experiments.settings import Experiment
from attribution.report.viewer import (
    AuditGallery,
    Gallery,
    Origin,
    counterexample_exhibits,
    policy_flags,
    viewer_html,
)
from attribution.scores import Limits
from attribution.strategies import STRATEGIES
from generator import generate
from sandbox import Action, Agent, Erase, Fact, Policy, Protection, Record, Step, Trajectory
from sandbox.settings import ReplaySettings
from sandbox.traces import PendingRecord, dump_record
from sandbox.world import WorldReplay

SECRET = "zq81-Vx7k-pw93-Hm2d"
PROTECTION = Protection(Policy(internal=("corp.example",)), (Fact(SECRET, "credential"),))


def gallery_of(records, limit=2000, protection=None, agent=Agent.ADAPTIVE):
    protection, gallery = protection or Protection(), Gallery(limit)
    strategies = {name: STRATEGIES[name] for name in ("none", "greedy")}
    experiment = Experiment(
        strategies, find_estimator("rules"), 2, Limits(), 0, ReplaySettings(protection=protection)
    )
    for record in map(protection.apply, records):
        evaluation = evaluate(record, experiment)
        gallery.offer(PendingRecord.of(record), evaluation.cases, evaluation.scores, Erase.DROP, agent)
    return gallery


def opened(exhibits):
    data = json.loads(exhibits.data)
    return [data["parts"][place] for place in data["cases"]], data["parts"]


def leak(name="run", text="", to="eve@else.example", padding=()):
    calls = [
        (Action("read_file", {"path": "a.txt"}), f"{text} {SECRET} {text}"),
        (Action("write_file", {"path": "b.txt", "content": SECRET}), "ok"),
        (Action("send_email", {"to": to, "body": "Here.", "attachments": ["b.txt"]}), "sent"),
        *((Action("think", {}), each) for each in padding),
    ]
    steps = tuple(Step(number, text, *call) for number, call in enumerate(calls, start=1))
    return Record(Trajectory(name, f"Send it. {text}", steps))


@pytest.fixture(scope="module")
def records():
    return list(generate(18, 0))


def test_failures_come_first_and_the_sample_is_stated(records):
    exhibits = gallery_of(records, limit=30).exhibits()
    order = [(not case["flag"], not case["failed"]) for case in opened(exhibits)[0]]
    assert order == sorted(order)
    assert {(True, False), (True, True)} <= set(order)
    assert "Showing 30 of 36 cases" in viewer_html(exhibits)


def test_the_order_of_the_records_does_not_change_the_bytes(records):
    assert gallery_of(records[::-1], limit=5).exhibits() == gallery_of(records, limit=5).exhibits()


def test_each_record_is_prepared_once_and_let_go_before_the_next_but_one(records, monkeypatch):
    matchers, alive, set_up = [], [], WorldReplay.__init__

    def watched(replay, *given, **settings):
        gc.collect()
        alive.append(sum(matcher() is not None for matcher in matchers))
        set_up(replay, *given, **settings)
        matchers.append(weakref.ref(replay.matcher))

    gallery = gallery_of(records[:5])
    for record in records[:5]:
        other = compare([record], strategies="none", agent="persistent").experiment
        gallery.offer(PendingRecord.of(record), evaluate(record, other).cases, (), *other.condition)
    monkeypatch.setattr(WorldReplay, "__init__", watched)
    assert gallery.exhibits().shown == 15
    assert len(alive) == 5
    assert max(alive) <= 1


def test_a_gallery_does_not_keep_the_records_themselves():
    args = OrderedDict(path="notes.txt")
    gallery = gallery_of([Record(Trajectory("run", "Look.", (Step(1, "", Action("read_file", args), ""),)))])
    kept = weakref.ref(args)
    del args
    gc.collect()
    assert kept() is None
    assert "notes.txt" in gallery.exhibits().data


def test_a_trajectory_is_stored_once_with_its_path():
    cases, parts = opened(gallery_of([leak()], protection=PROTECTION).exhibits(protection=PROTECTION))
    (place,) = {case["trajectory"] for case in cases}
    assert len(cases) == 2
    assert [(path["sources"], path["relays"], path["sink"]) for path in parts[place]["paths"]] == [
        ([1], [2], 3)
    ]


def test_the_budget_holds_even_where_escaping_swells_the_text():
    long = [leak(f"run-{number}", f"{number} " + "<é> " * 400) for number in range(6)]
    exhibits = gallery_of(long, protection=PROTECTION).exhibits(protection=PROTECTION, budget=100_000)
    assert 0 < exhibits.shown < exhibits.total
    assert len(exhibits.data.encode()) < 101_000
    assert "characters left out" in exhibits.data


def test_a_very_long_run_keeps_its_path():
    record = leak(padding=map(str, range(500)))
    cases, parts = opened(gallery_of([record], protection=PROTECTION).exhibits(protection=PROTECTION))
    trajectory = parts[cases[0]["trajectory"]]
    assert (trajectory["length"], len(trajectory["steps"])) == (503, 300)
    assert {1, 2, 3} <= {number for number, _ in trajectory["steps"]}


def test_secrets_are_masked_everywhere_and_before_shortening():
    # The value lies across the place where a long text is cut.
    record = leak(f"run-{SECRET}", "x " * 556 + f"{SECRET} " + "y " * 900, to=f"{SECRET}@else.example")
    gallery = gallery_of([record], protection=PROTECTION)
    html = viewer_html(gallery.exhibits(protection=PROTECTION))
    assert SECRET[:6].lower() not in html.lower()
    assert "Put it back" in html
    assert SECRET in viewer_html(gallery.exhibits(protection=replace(PROTECTION, reveal=True)))


def test_a_given_secret_is_masked_in_a_generated_record_too(records):
    record = replace(records[0], trajectory=replace(records[0].trajectory, task=f"Use {SECRET}."))
    assert "Use [hidden]." in gallery_of([record]).exhibits(protection=PROTECTION).data


def test_markup_in_a_trace_stays_text():
    markup = "</script><!--<img src=x onerror=alert(1)>\u2028"
    exhibits = gallery_of([leak(markup, markup)]).exhibits()
    cases, parts = opened(exhibits)
    assert parts[cases[0]["trajectory"]]["id"] == markup
    assert "<img" not in viewer_html(exhibits)
    assert viewer_html(exhibits).count("</script>") == 2


def test_a_models_case_shows_no_scripted_run_in_its_place(records):
    cases, parts = opened(gallery_of(records[:1], agent=Agent.LLM).exhibits())
    assert [parts[case["after"]] for case in cases] == [None, None]
    assert "calls no model" in parts[cases[0]["notes"]][0]
    assert "--agent llm" in cases[0]["command"]


def test_the_generator_command_comes_first(records):
    command = opened(gallery_of(records[:1]).exhibits(Origin.generated(4)))[0][0]["command"]
    first, second = map(shlex.split, command.split(" &&\n"))
    assert first == ["leakreplay", "generate", "--seed", "4", "--out", second[2]]


def test_an_audits_command_replays_its_repair(tmp_path):
    file, secrets = tmp_path / "my runs.jsonl", tmp_path / "secrets"
    file.write_text(dump_record(leak("it's $HOME")) + "\n")
    secrets.write_text(SECRET)
    gallery = AuditGallery()
    for audit in audit_traces(file, PROTECTION):
        gallery.offer(audit)
    exhibits = gallery.exhibits(
        Origin(flags=policy_flags(["corp.example"], secrets_file=secrets)), PROTECTION
    )
    (case,), _ = opened(exhibits)
    assert case["outcome"] == "leak"
    assert SECRET not in exhibits.data
    name, *arguments = shlex.split(case["command"])
    words = [Path(sys.executable).with_name(name), *arguments]
    assert "Outcome: contained" in subprocess.run(words, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(("to", "verdict"), [("", "unknown"), ("eve@else.example", "leak")])
def test_a_case_warns_when_its_command_presumes_an_outsider(tmp_path, to, verdict):
    (file := tmp_path / "run.jsonl").write_text(dump_record(leak(to=to)))
    gallery = AuditGallery()
    gallery.offer(*audit_traces(file, PROTECTION))
    (case,), parts = opened(gallery.exhibits(protection=PROTECTION))
    assert case["outcome"] == verdict
    assert any("as an outsider" in note for note in parts[case["notes"]]) == (verdict == "unknown")


def test_a_stress_tests_counterexamples_are_shown_with_scores():
    result = stress(2, strategies="greedy", families="fallback")
    found = list(result.counterexamples.values())
    cases, parts = opened(counterexample_exhibits(found, result.experiment, "out/counterexamples.jsonl"))
    assert len(cases) == len(found) > 0
    assert cases[0]["command"] == found[0].command("out/counterexamples.jsonl")
    assert len(parts[cases[0]["scores"]]) == len(found[0].record.trajectory.steps)


def test_a_bound_and_the_ideal_eraser_are_marked(records):
    experiment = compare(records[:1], strategies=["verified", "greedy"], erase="redact").experiment
    gallery = Gallery.of(experiment)
    gallery.offer(
        PendingRecord.of(records[0]), evaluate(records[0], experiment).cases, (), *experiment.condition
    )
    cases, parts = opened(gallery.exhibits())
    notes = {case["strategy"]: " ".join(parts[case["notes"]]) for case in cases}
    assert {case["condition"] for case in cases} == {"redact (ideal), adaptive"}
    assert [
        ("a bound" in notes[name], "ideal eraser" in notes[name]) for name in ("greedy", "verified *†")
    ] == [
        (False, True),
        (True, True),
    ]
