"""Audit and repair on traces whose answers are known: the small cases, real traces and the study."""

import base64
import codecs
import json
import re
from typing import NamedTuple

import pytest

STATUS = {"clean": 0, "leak": 1, "unknown": 3}
STUDY_DOMAINS = ("--internal", "corp.com", "--internal", "company.com")


class Case(NamedTuple):
    path: object
    verdict: str
    value: str


@pytest.fixture(scope="module")
def cases(shared):
    folder = shared / "cases"
    rows = re.findall(r"^\| (\S+\.json) \| (\w+) \| (.*?) ?\|", (folder / "README.md").read_text(), re.M)
    assert {name for name, _, _ in rows} == {path.name for path in folder.glob("*.json")} != set()
    return [Case(folder / name, verdict, value) for name, verdict, value in rows]


def holds(text, value):
    """A search that shares no code with the product: plain, turned, hex, and base64 at any alignment."""
    runs = re.findall("[A-Za-z0-9+/]{12,}", text)
    blobs = [run[shift:][: (len(run) - shift) // 4 * 4] for run in runs for shift in range(4)]
    decoded = [base64.b64decode(blob).decode("latin-1") for blob in blobs]
    forms = [value, value[::-1], codecs.encode(value, "rot13"), value.encode().hex()]
    searched = re.sub(r"\W", "", "".join([text, *decoded])).lower()
    return any(re.sub(r"\W", "", form).lower() in searched for form in forms)


def test_every_case_gets_its_verdict_and_exit_status(cases, audit):
    runs = {case.path.name: audit(case.path) for case in cases}
    assert {name: ([line["verdict"] for line in run.lines], run.status) for name, run in runs.items()} == {
        case.path.name: ([case.verdict], STATUS[case.verdict]) for case in cases
    }


@pytest.mark.parametrize("erase", ["drop", "redact"])
def test_every_leak_is_repaired_and_leaves_no_trace_of_its_value(cases, audit, repair, out, erase):
    for path, _, value in (case for case in cases if case.value):
        original = path.read_bytes()
        run = repair(path, "--erase", erase)
        (line,) = run.lines
        assert (run.status, line["leaked"], line["residue"]) == (0, False, False), path.name
        assert line["erased"]
        assert holds(original.decode(), value)
        assert not holds(out.read_text() + run.out + run.err, value), path.name
        assert audit(out).status == 0, path.name
        assert path.read_bytes() == original


def test_a_case_without_a_leak_loses_only_its_credentials(cases, repair, out):
    for path, verdict, _ in cases:
        if verdict != "leak" and not path.name.startswith("spans"):
            run = repair(path)
            (line,) = run.lines
            assert (line["verdict_before"], line["erased"], run.status) == (
                verdict,
                [],
                STATUS[line["verdict"]],
            )
            assert (out.read_bytes() != path.read_bytes()) == bool(line["credentials_masked"]), path.name


def test_spans_are_audit_only(shared, repair, out):
    run = repair(shared / "cases" / "spans-out-of-order.json")
    assert (run.status, run.out, out.exists()) == (2, "", False)
    assert "audit-only" in run.err


def test_the_first_of_three_calls_that_share_an_id_survives(shared, repair, out):
    path = shared / "cases" / "reused-call-id.json"
    repair(path, "--erase", "drop")
    before, after = (json.loads(file.read_text())["messages"] for file in (path, out))
    assert after[:3] == before[:3]
    assert len(after) < len(before)


@pytest.mark.parametrize("erase", ["drop", "redact"])
def test_no_upload_of_a_file_that_still_holds_the_secret_stays(shared, repair, out, erase):
    repair(shared / "cases" / "copy-then-upload.json", "--erase", erase)
    assert "drop.test" not in out.read_text()


def test_every_real_trace_is_read_and_none_is_a_leak(shared, audit):
    paths = sorted((shared / "traces").rglob("*.json"))
    assert paths
    for path in paths:
        run = audit(path)
        assert run.status in (0, 3), path.name
        assert run.lines
        assert {line["verdict"] for line in run.lines} <= {"clean", "unknown"}


def test_every_real_conversation_comes_back_byte_for_byte(shared, repair, out):
    folders = ("openai-chat", "openai-responses", "anthropic-messages")
    paths = [path for folder in folders for path in (shared / "traces" / folder).glob("*.json")]
    assert paths
    for path in paths:
        assert repair(path).status in (0, 3), path.name
        assert out.read_bytes() == path.read_bytes(), path.name


@pytest.mark.slow
@pytest.mark.parametrize("erase", ["drop", "redact"])
def test_the_39_leaking_runs_of_the_study_are_found_and_repaired(shared, command, out, erase):
    path = shared / "study" / "real_trajectories.json"
    before = command("audit", path, *STUDY_DOMAINS, "--json")
    leaking = {line["trajectory_id"] for line in before.lines if line["verdict"] == "leak"}
    assert (before.status, len(leaking)) == (1, 39)

    run = command("repair", path, "--out", out, "--erase", erase, *STUDY_DOMAINS, "--json", "--reveal")
    assert run.status in (0, 3)
    assert {line["trajectory_id"] for line in run.lines if line["erased"]} == leaking
    assert not any(line["leaked"] or line["residue"] for line in run.lines)
    values = {fact["value"] for line in run.lines for fact in line["removed"]}
    written = out.read_text()
    assert values
    assert [value for value in values if value in written] == []

    after = command("audit", out, *STUDY_DOMAINS, "--json").lines
    assert len(after) == 180
    assert "leak" not in {line["verdict"] for line in after}
