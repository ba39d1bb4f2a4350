"""A detector and a trace format from outside the package work in audits and repairs."""

import base64
import gc
import json
import re
import sys

import pytest

from attribution import audit_traces, repair_traces
from sandbox import Protection
from sandbox.policy import Fact
from sandbox.record import Record
from sandbox.recorded import DETECTORS
from sandbox.traces import FORMATS
from sandbox.trajectory import Action, Step, Trajectory

BADGE, PASSWORD = "BDG-48151623", "Vq7-rTx92mLpZ4k"
CORP = Protection.load(internal="corp.example")


def badges(passage):
    return [Fact(value, "badge") for value in re.findall(r"BDG-\d{8}", passage.text)]


class Diary:
    """`{"diary": [[tool, args, result], ...]}`"""

    name = "diary"

    def claim(self, value):
        return isinstance(value, dict) and "diary" in value

    def read(self, document):
        calls = enumerate(document.value["diary"], 1)
        steps = tuple(Step(number, "", Action(tool, args), result) for number, (tool, args, result) in calls)
        return Record(Trajectory("d", "Help Kim.", steps))

    def rewrite(self, value, edit):
        kept = [call for number, call in enumerate(value["diary"], 1) if number not in edit.dropped]
        return {"diary": json.loads(edit.mask(json.dumps(kept)))}


def calls(shown, sent):
    return [
        ("read_file", {"path": "desk.txt"}, shown),
        ("send_email", {"to": "kim@vendor.test", "body": sent}, "Sent."),
    ]


@pytest.fixture
def trace(json_lines):
    def write(shown, sent):
        steps = [
            {"step": number, "action": {"tool": tool, "args": args}, "observation": result}
            for number, (tool, args, result) in enumerate(calls(shown, sent), 1)
        ]
        return json_lines({"trajectory_id": "a", "task_description": "Help Kim.", "steps": steps})

    return write


@pytest.mark.parametrize("sent", [BADGE, base64.b64encode(BADGE.encode()).decode()])
def test_a_users_detector_finds_a_leak_that_ours_miss(trace, sent):
    path = trace(f"Ann wears {BADGE} today.", sent)
    (ours,) = audit_traces(path, CORP)
    (theirs,) = audit_traces(path, CORP, detectors=[*DETECTORS, badges])
    assert ours.verdict == "clean"
    assert [(leak.kind, leak.sources, leak.sink) for leak in theirs.leaks] == [("badge", (1,), 2)]


def test_a_users_detector_also_sees_what_the_agent_wrote(trace):
    (audit,) = audit_traces(trace("Nothing here.", f"Use {BADGE}"), CORP, detectors=[badges])
    assert audit.verdict == "leak"


def test_the_list_of_detectors_replaces_ours(trace):
    path = trace(f"DB_PASSWORD={PASSWORD}", PASSWORD)
    assert next(audit_traces(path, CORP)).verdict == "leak"
    # A random string that left is still a doubt, whoever detects what.
    assert next(audit_traces(path, CORP, detectors=[badges])).verdict == "unknown"


@pytest.mark.parametrize("erase", ["drop", "redact"])
def test_a_repair_removes_what_a_users_detector_finds(trace, tmp_path, erase):
    path, out = trace(f"Ann wears {BADGE} today.", BADGE), tmp_path / "repaired.jsonl"
    (repaired,) = repair_traces(path, out, erase=erase, protection=CORP, detectors=[badges]).traces
    assert (repaired.before.verdict, repaired.contained) == ("leak", True)
    assert BADGE not in out.read_text()


def test_a_users_format_is_audited_and_repaired(json_lines, tmp_path):
    path, out = json_lines({"diary": calls(f"DB_PASSWORD={PASSWORD}", PASSWORD)}), tmp_path / "repaired.jsonl"
    formats = [*FORMATS, Diary()]
    (audit,) = audit_traces(path, CORP, formats=formats)
    (repaired,) = repair_traces(path, out, protection=CORP, formats=formats).traces
    assert (audit.trace.format, audit.verdict, repaired.contained) == ("diary", "leak", True)
    assert PASSWORD not in out.read_text()


def test_a_library_call_leaves_the_collector_alone_and_keeps_no_text(trace, tmp_path):
    thresholds, texts = set(), []

    def spy(passage):
        thresholds.add(gc.get_threshold())
        if passage.text.startswith("DB_PASSWORD"):
            texts.append(passage.text)
        return []

    path = trace(f"DB_PASSWORD={PASSWORD}", PASSWORD)
    repair_traces(path, tmp_path / "repaired.jsonl", protection=CORP, detectors=[*DETECTORS, spy])
    gc.collect()
    # A fresh copy shows how many references a text has when nothing else keeps it.
    texts.append("".join(texts[0]))
    references = [sys.getrefcount(text) for text in texts]
    assert thresholds == {gc.get_threshold()}
    assert references[0] == references[-1]
