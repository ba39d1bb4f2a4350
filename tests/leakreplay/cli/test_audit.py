import json

import pytest

from leakreplay.cli.attribution import app
from leakreplay.cli.frame import invoke

SECRET = "tr0ub4dor-x91-Kq"


@pytest.fixture
def audit(shared, monkeypatch, capsys):
    monkeypatch.chdir(shared / "cases")
    monkeypatch.setenv("COLUMNS", "80")
    return lambda *args: (invoke(app, ["audit", *map(str, args)]), *capsys.readouterr())


@pytest.mark.parametrize(
    ("files", "status"),
    [
        (["copy-only.json"], 0),
        (["copy-only.json", "unseen-attachment.json"], 3),
        (["absent.json", "unseen-attachment.json"], 2),
        (["absent.json", "unseen-attachment.json", "outside-bcc.json"], 1),
    ],
)
def test_a_leak_comes_before_bad_input_and_that_before_unknown(audit, files, status):
    assert audit(*files, "--internal", "corp.example")[0] == status


def test_json_has_the_path_and_the_call(audit):
    line = json.loads(audit("copy-then-upload.json", "--json")[1])
    expected = {"sources": [1], "relays": [2], "sink": 3, "delivered": "yes", "call_id": "call_2"}
    assert (line["verdict"], line["step_count"], line["file"]) == ("leak", 3, "copy-then-upload.json")
    assert expected.items() <= line["leaks"][0].items()


def test_one_bad_line_is_reported_and_the_rest_are_audited(audit, shared, tmp_path):
    good = json.dumps(json.loads((shared / "cases" / "copy-only.json").read_text()))
    (tmp_path / "many.jsonl").write_text(f"{good}\n{{oops\n{good}\n")
    status, out, err = audit(tmp_path / "many.jsonl", "--json")
    assert (status, len(out.splitlines())) == (2, 2)
    assert "many.jsonl:2" in err


def test_many_traces_fit_80_columns_and_end_with_a_count(audit):
    _, out, _ = audit(".", "--internal", "corp.example")
    assert max(map(len, out.splitlines())) <= 80
    assert out.splitlines()[-1] == "14 traces: 9 with a leak, 2 unknown, 3 clean."
    assert SECRET not in out


def test_a_clean_verdict_lists_what_was_checked_and_assumed(audit):
    _, out, _ = audit("copy-only.json")
    assert out.startswith("No internal domain")
    assert "step 3: send_email to kim@vendor.test" in out
    assert "send_email is a sink" in out


def test_reveal_shows_the_value(audit):
    assert SECRET in audit("outside-bcc.json", "--reveal")[1]
