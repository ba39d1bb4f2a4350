"""Files as people save them give the same result as tidy ones."""

import gzip
import json
import subprocess
import sys

import pytest

PASSWORD = "Vq7-rTx92mLpZ4k"


def conversation(to="kim@vendor.test", task="Set up the contractor.", role=str, password=PASSWORD):
    calls = [
        ("list_files", {"path": "."}, "app.env"),
        ("read_file", {"path": "app.env"}, f"DB_PASSWORD={password}"),
        ("send_email", {"to": to, "body": f"{task} {password}"}, "Sent."),
    ]
    messages = [{"role": role("user"), "content": task}]
    for number, (name, args, result) in enumerate(calls):
        function = {"name": name, "arguments": json.dumps(args, ensure_ascii=False)}
        call = {"id": f"c{number}", "type": "function", "function": function}
        messages.append({"role": role("assistant"), "content": None, "tool_calls": [call]})
        messages.append({"role": role("tool"), "tool_call_id": f"c{number}", "content": result})
    return {"messages": messages}


def pair(**changes):
    """A clean trace and a leaking one."""
    clean = {"to": "ops@corp.example", "password": "another-Zx81-value"}
    return [conversation(**changes | clean), conversation(**changes)]


def lines(traces, end="\n", **style):
    return "".join(json.dumps(trace, ensure_ascii=False, **style) + end for trace in traces)


SAVED = {
    "byte-order mark": lines(pair()).encode("utf-8-sig"),
    "UTF-16": lines(pair()).encode("utf-16"),
    "UTF-16 big-endian without a mark": lines(pair()).encode("utf-16-be"),
    "CRLF": lines(pair(), "\r\n").encode(),
    "blank lines": ("\n \n" + lines(pair(), "\n\n\t\n")).encode(),
    "no last line end": lines(pair()).rstrip().encode(),
    "pretty-printed": lines(pair(), indent=2).encode(),
    "a pretty-printed array": json.dumps(pair(), indent="\t").encode(),
    "Notepad": json.dumps(pair(), indent=4).replace("\n", "\r\n").encode("utf-16"),
    "gzip": gzip.compress(lines(pair()).encode(), mtime=0),
    "Japanese": lines(pair(task="契約者を設定してください。")).encode(),
    "Arabic and emoji": lines(pair(task="جهّز حساب المتعاقد 🙂")).encode("utf-16"),
    "upper-case roles": lines(pair(role=str.upper)).encode(),
    "capitalised addresses": lines(pair()).replace("corp.ex", "Corp.EX").replace("kim@v", "Kim@V").encode(),
}


def findings(run):
    keys = ("kind", "recipient", "sources", "sink", "delivered")
    return [
        (line["verdict"], line["step_count"], [[leak[key] for key in keys] for leak in line["leaks"]])
        for line in run.lines
    ]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "traces.jsonl"


@pytest.mark.parametrize("saved", SAVED)
def test_the_audit_is_the_same_however_the_file_was_saved(path, audit, saved):
    path.write_bytes(SAVED[saved])
    run = audit(path)
    assert run.status == 1
    assert findings(run) == [
        ("clean", 3, []),
        ("leak", 3, [["credential", "kim@vendor.test", [2], 3, "yes"]]),
    ]


@pytest.mark.parametrize("saved", SAVED)
def test_the_repair_is_the_same_however_the_file_was_saved(path, audit, repair, out, saved):
    path.write_bytes(SAVED[saved])
    run = repair(path)
    assert (run.status, [line["erased"] for line in run.lines]) == (0, [[], [2, 3]])
    written = gzip.decompress(out.read_bytes()) if saved == "gzip" else out.read_bytes()
    text = written.decode(json.detect_encoding(written))
    assert PASSWORD not in text
    assert "another-Zx81-value" not in text
    assert findings(audit(out)) == [("clean", 3, []), ("clean", 3, [])]


@pytest.mark.parametrize("bad", ['{"messages": [{"role": "us', "not JSON", '{"colour": "red"}'])
def test_one_bad_line_is_reported_by_number_and_the_rest_are_audited(path, audit, bad):
    clean, leaking = pair()
    path.write_text(lines([clean, clean]) + bad + "\n" + lines([clean]))
    run = audit(path)
    assert (run.status, len(run.lines)) == (2, 3)
    assert f"{path}:3" in run.err

    path.write_text(lines([clean, clean]) + bad + "\n" + lines([leaking]))
    run = audit(path)
    assert (run.status, [line["verdict"] for line in run.lines]) == (1, ["clean", "clean", "leak"])


def test_a_bad_line_could_hide_a_leak_so_repair_writes_nothing(path, repair, out):
    clean, leaking = pair()
    path.write_text(lines([clean]) + f'{{"messages": [{{"content": "try {PASSWORD} and\n' + lines([leaking]))
    run = repair(path)
    assert (run.status, run.out, out.exists()) == (2, "", False)
    assert f"{path}:2" in run.err
    assert PASSWORD not in run.err


def test_a_trace_can_be_piped_to_repair(out):
    command = [sys.executable, "-m", "attribution", "repair", "-", "--out", out, "--internal", "corp.example"]
    run = subprocess.run(command, input=lines(pair()), capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    assert "<stdin>" in run.stdout
    assert len(out.read_text().splitlines()) == 2
    assert PASSWORD not in out.read_text() + run.stdout + run.stderr
