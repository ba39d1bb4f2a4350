import gzip
import io
import json
import sys

import pytest

from sandbox.errors import InputError
from sandbox.traces import Edit, rewrite_traces
from sandbox.traces.protocol import removal_note

MASKING = Edit(frozenset(), lambda text: text.replace("hunter2", "[gone]"), tainted_from=1)
CALL = {"id": "c", "type": "function", "function": {"name": "read", "arguments": "{}"}}
CHAT = [
    {"role": "user", "content": "Zoë asks"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c", "content": "it is hunter2"},
    {"role": "assistant", "content": "Done"},
]
BODY = {"model": "m", "messages": CHAT}
LINES = "".join(json.dumps(message, ensure_ascii=False) + "\n" for message in CHAT)
TEXTS = [
    LINES,
    json.dumps(CHAT),
    json.dumps(CHAT, indent=4, ensure_ascii=False) + "\n",
    json.dumps(BODY, indent="\t"),
    json.dumps(BODY, separators=(",", ":")),
    json.dumps([BODY, CHAT], indent=2),
    f"{json.dumps(CHAT)}\n\n{json.dumps(BODY)}\n",
    json.dumps(BODY).replace('"m"', r'"a\/b", "top_p": 0.50, "n": 1e999, "id": 0.12345678901234567890123'),
]
SAVINGS = [
    str.encode,
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode("utf-16"),
    lambda text: ("\ufeff" + text).encode("utf-16-be"),
    lambda text: text.encode("utf-16-be"),
    lambda text: ("\ufeff" + text).encode("utf-32-be"),
    lambda text: text.encode("utf-32"),
    lambda text: gzip.compress(text.encode(), mtime=0),
    lambda text: gzip.compress(("\ufeff" + text).encode("utf-16-be"), mtime=0),
]


@pytest.fixture
def rewritten(tmp_path):
    def rewritten(content, edit_for):
        (tmp_path / "f").write_bytes(content)
        return rewrite_traces(tmp_path / "f", edit_for)

    return rewritten


@pytest.mark.parametrize("save", SAVINGS)
@pytest.mark.parametrize("text", TEXTS)
def test_nothing_changes_but_what_was_edited(rewritten, text, save):
    assert rewritten(save(text), lambda _: None) == save(text)
    assert rewritten(save(text), lambda _: MASKING) == save(text.replace("hunter2", "[gone]"))


def test_gzip_keeps_its_timestamp_only_if_untouched(rewritten):
    content = gzip.compress(LINES.encode(), mtime=77)
    assert rewritten(content, lambda _: None) == content
    assert rewritten(content, lambda _: MASKING)[4:8] == bytes(4)


def test_only_the_chosen_trace_is_edited(rewritten):
    odd = json.dumps(BODY, separators=(" ,", " :  "))
    result = rewritten(f"{odd}\n{odd}\n".encode(), lambda trace: MASKING if "#2" in trace.record.id else None)
    first, second = result.decode().splitlines()
    assert first == odd
    assert "hunter2" not in second


def test_a_dropped_step_takes_its_lines_with_it(rewritten):
    kept = rewritten(LINES.encode(), lambda _: Edit(frozenset({1}), str, tainted_from=1)).decode()
    first, last = kept.splitlines(keepends=True)
    assert first == LINES.splitlines(keepends=True)[0]
    assert json.loads(last)["content"] == f"{removal_note([1])}\nDone"


@pytest.mark.parametrize("bad", ['{"a": 1, "a": 2}', '{"role": "user", "content": "hunter2", "content": ""}'])
def test_a_file_with_a_bad_line_is_refused(rewritten, bad):
    with pytest.raises(InputError, match="f:5"):
        rewritten((LINES + bad).encode(), lambda _: None)


def test_spans_are_audit_only(shared):
    with pytest.raises(InputError, match="audit-only"):
        rewrite_traces(shared / "cases" / "spans-out-of-order.json", lambda _: None)


def test_standard_input_can_be_rewritten(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LINES.encode())))
    assert rewrite_traces("-", lambda _: MASKING) == LINES.replace("hunter2", "[gone]").encode()
