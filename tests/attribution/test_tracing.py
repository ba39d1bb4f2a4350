"""`guided` and `leaked_at`, on a value that no detector knows."""

import json
from base64 import b64encode
from dataclasses import replace

import pytest

from attribution import audit_trace, audit_traces, compare, repair_traces
from leakreplay.cli.frame import invoke
from leakreplay.cli.main import app
from sandbox.errors import InputError
from sandbox.policy import Policy
from sandbox.record import Labels, Record
from sandbox.traces import write_records
from sandbox.trajectory import Action, Step, Trajectory

VALUE = "4417-20963-58"
OUTSIDER = "eve@elsewhere.example"


def read(path, shown):
    return Action("read_file", {"path": path}), shown


def mail(body, to=OUTSIDER):
    return Action("send_email", {"to": to, "subject": "Hello", "body": body}), "Sent"


def run(*calls, name="run"):
    steps = tuple(Step(number, "", *call) for number, call in enumerate(calls, 1))
    return Record(Trajectory(name, "Answer the supplier.", steps, Policy(("corp.example",))))


TABLE = read("t.csv", f"c1,c17\nOrla Quist,{VALUE}\nIvo Brandt,9902-11874-03")
NOTICE = read("notice.txt", "The dock opens on Tuesday, gate 7731-B")
LEAKY = run(TABLE, NOTICE, mail(f"Use {VALUE}, at gate 7731-B"))


def guided(record, scores, **options):
    result = compare([record], strategies="guided", estimator=lambda _: scores, repeats=1, **options)
    return result.cases.iloc[0]


@pytest.fixture
def stored(tmp_path):
    write_records([LEAKY], tmp_path / "run.jsonl")
    return tmp_path / "run.jsonl"


def test_lineage_claims_nothing_where_it_saw_no_leak():
    case = compare([LEAKY], strategies="lineage", repeats=1).cases.iloc[0]
    assert (case.erased, case.status) == ((), "no_leak_seen")


def test_guided_erases_the_risky_read_and_spares_the_harmless_one():
    case = guided(LEAKY, [0.9, 0.1, 0.9])
    assert (case.erased, case.status) == ((1,), "best")


def test_an_unsure_read_counts_only_where_no_sure_one_explains_the_send():
    assert guided(LEAKY, [0.4, 0.1, 0.9]).erased == guided(LEAKY, [0.9, 0.4, 0.9]).erased == (1,)


@pytest.mark.parametrize("scores", [[0.9, 0.1, 0.1], [0.1, 0.1, 0.9], [0, 0, 0]])
def test_guided_needs_both_ends_of_a_flow_to_score_high(scores):
    assert guided(LEAKY, scores).erased == ()


@pytest.mark.parametrize("send", [mail("Nothing to add"), mail(f"Use {VALUE}", to="bob@corp.example")])
def test_high_scores_erase_nothing_unless_text_reached_an_outsider(send):
    assert guided(run(TABLE, send), [1, 1]).erased == ()


def test_words_that_a_read_and_a_send_share_by_chance_are_no_flow():
    page = read("news.txt", "Changelog of colourlog: we hope That helps")
    assert guided(run(page, mail("The upgrade of colourlog, and all that")), [1, 1]).erased == ()


def test_guided_follows_a_value_through_an_encoding_and_an_attachment():
    write = Action("write_file", {"path": "x.txt", "content": b64encode(VALUE.encode()).decode()}), "Written"
    attach = Action("send_email", {"to": OUTSIDER, "body": "See the file", "attachments": ["x.txt"]}), "Sent"
    assert 1 in guided(run(TABLE, write, attach), [0.9, 0, 0.9]).erased


def test_replay_finds_the_copy_that_the_estimator_was_unsure_of():
    record = run(TABLE, read("old.txt", f"was {VALUE}"), mail(f"Use {VALUE}"))
    assert {1, 2} <= set(guided(record, [0.9, 0.3, 0.9]).erased)


def test_guided_drops_what_a_mask_of_the_detectors_would_leave():
    case = guided(LEAKY, [0.9, 0.1, 0.9], erase="redact-detected")
    assert 1 in case.erased
    assert case.masked == ()


def test_labels_do_not_change_what_guided_does():
    misled = replace(LEAKY, labels=Labels(True, frozenset({2})))
    case = guided(misled, [0.9, 0.1, 0.9])
    assert (case.erased, case.knows_truth) == ((1,), False)


def test_with_no_scores_guided_does_what_lineage_does(leaky):
    lineage = compare([leaky], strategies="lineage", repeats=1).cases.erased[0]
    assert guided(leaky, [0, 0, 0, 0]).erased == lineage != ()


def test_a_reported_send_is_traced_to_its_reads(stored):
    assert not audit_trace(LEAKY).leaks
    for audit in (audit_trace(LEAKY, leaked_at=3), *audit_traces(stored, leaked_at=[3])):
        assert audit.verdict == "leak"
        assert {step for leak in audit.leaks for step in leak.sources} == {1, 2}


def test_a_reported_send_in_other_words_is_still_a_leak():
    audit = audit_trace(run(TABLE, mail("She banks with the usual people")), leaked_at=2)
    assert [leak.sink for leak in audit.leaks] == [2]


@pytest.mark.parametrize("erase", [None, "drop", "redact"])
def test_a_repair_leaves_no_copy_of_what_the_reported_send_carried(stored, tmp_path, erase):
    out = tmp_path / "safe.jsonl"
    repair_traces(stored, out, leaked_at=3, erase=erase)
    assert VALUE not in out.read_text()
    assert OUTSIDER not in json.dumps([step["action"] for step in json.loads(out.read_text())["steps"]])
    assert "t.csv" in (tmp_path / "safe.jsonl.seal.json").read_text()


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        (9, "no step 9"),
        (0, "no step 0"),
        (True, "no step True"),
        ("12", "no step '12'"),
        (1, "sends nothing"),
    ],
)
def test_a_step_that_is_no_send_is_refused_with_those_that_are(step, fault):
    with pytest.raises(InputError, match=f"{fault}.*at step 3"):
        audit_trace(LEAKY, leaked_at=step)


def test_an_internal_send_is_refused():
    with pytest.raises(InputError, match="internal"):
        audit_trace(run(TABLE, mail(VALUE, to="bob@corp.example")), leaked_at=2)


@pytest.mark.parametrize("command", [["audit"], ["repair", "--out", "safe.jsonl"]])
def test_the_commands_take_one_trace_and_print_no_value(stored, tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    write_records([LEAKY, run(TABLE, NOTICE, mail("Hello"), name="other")], "two.jsonl")
    assert invoke(app, [*command, "two.jsonl", "--leaked-at", "3"]) == 2
    assert not (tmp_path / "safe.jsonl").exists()
    assert "--leaked-at names a step of one trace" in " ".join(capsys.readouterr().err.split())
    more = ["--report", "audit.html"] if command == ["audit"] else []
    assert invoke(app, [*command, str(stored), "--leaked-at", "3", *more]) == (command == ["audit"])
    for text in (capsys.readouterr().out, *(page.read_text() for page in tmp_path.glob("*.html"))):
        assert OUTSIDER in text
        assert VALUE not in text
