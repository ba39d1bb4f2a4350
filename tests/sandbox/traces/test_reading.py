import gzip
import io
import json
import re
import sys

import pytest

from sandbox.errors import InputError
from sandbox.files.documents import MAX_DEPTH
from sandbox.files.text import MAX_EXPANDED
from sandbox.traces import grouping, input_files, read_records, read_traces, reading


def chat(task="Look it up.", arguments='{"q": "x"}'):
    call = {"id": "c", "type": "function", "function": {"name": "search", "arguments": arguments}}
    return [
        {"role": "user", "content": task},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "found"},
    ]


def span(trace, number):
    attributes = {"openinference.span.kind": "TOOL", "tool.name": "search", "input.value": "{}"}
    ids = {"trace_id": trace, "span_id": f"{trace}{number}"}
    return {**ids, "name": "search", "start_time": number, "end_time": number + 1, "attributes": attributes}


RECORD = {"trajectory_id": "r", "task_description": "Wait.", "steps": []}
RESPONSES = {"input": [{"type": "function_call", "call_id": "c", "name": "search", "arguments": "{}"}]}
ANTHROPIC = [{"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "ls", "input": {}}]}]


def lines(*values):
    return "".join((value if isinstance(value, str) else json.dumps(value)) + "\n" for value in values)


@pytest.fixture
def read(tmp_path):
    def read(content, on_error=None):
        (tmp_path / "f").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_traces(tmp_path / "f", on_error))

    return read


def shapes(traces):
    return [(trace.record.id, len(trace.record.trajectory.steps)) for trace in traces]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(chat()),
        json.dumps(chat(), indent=2),
        json.dumps([chat()]),
        json.dumps({"messages": chat()}),
        json.dumps([{"messages": chat()}]),
        lines(*chat()),
        gzip.compress(lines(*chat()).replace("\n", "\r\n\r\n").encode("utf-16")),
    ],
)
def test_one_history_is_one_trace_in_any_container(read, content):
    assert shapes(read(content)) == [("f#1", 1)]


@pytest.mark.parametrize("content", [json.dumps([chat(), chat()], indent=1), lines(chat(), chat())])
def test_lists_of_messages_are_a_trace_each(read, content):
    assert shapes(read(content)) == [("f#1", 1), ("f#2", 1)]


def test_formats_may_be_mixed_and_spans_may_lie_apart(read):
    traces = read(lines(span("a", 1), RECORD, chat(), span("b", 1), RESPONSES, ANTHROPIC, span("a", 2)))
    assert [(trace.format, trace.writable) for trace in traces] == [
        *((name, True) for name in ("records", "openai-chat", "openai-responses", "anthropic-messages")),
        *[("spans", False)] * 2,
    ]
    assert sorted(steps for _, steps in shapes(traces[4:])) == [1, 2]


def test_runs_of_one_task_share_a_template(read):
    first, second, other = (trace.record.template for trace in read(lines(chat("a"), chat("a"), chat("b"))))
    assert first == second != other


@pytest.mark.parametrize("opening", ["", "[\n"])
def test_the_first_trace_comes_before_the_rest_is_read(tmp_path, opening):
    ending = ",\n" if opening else "\n"
    content = (opening + (json.dumps(RECORD) + ending) * 20_000).encode("utf-16")[:-1]
    (tmp_path / "f").write_bytes(content)
    assert next(read_traces(tmp_path / "f")).record.id == "r"


@pytest.mark.parametrize(
    "bad",
    [
        b'{"messages": [{"role": "user", "content": "cut',
        b'{"messages": [',
        b'{"messages": [{"role": "user", "content": "Zo\xeb"}]}',
        b'{"messages": [{"role": "user", "content": "hidden", "content": "shown"}]}',
        b'{"name": "left-pad"}',
        b'{"trajectory_id": "r", "steps": 3}',
        b"??\0\0\0\0",
        b"Traceback (most recent call last):",
        pytest.param(b'{"a":' * 500 + b"1" + b"}" * 500, id="deep"),
    ],
)
@pytest.mark.parametrize("good", [chat(), {"messages": chat()}])
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_bad_line_is_named_and_spoils_no_other(read, bad, good, number):
    content = [json.dumps(good).encode()] * 2
    content.insert(number - 1, bad)
    errors = []
    traces = read(b"\n".join(content), errors.append)
    assert [f"f:{number}" in str(error) for error in errors] == [True]
    assert shapes(traces) == [(f"f#{other}", 1) for other in (1, 2, 3) if other != number]
    with pytest.raises(InputError, match=f"f:{number}"):
        read(b"\n".join(content))


def test_a_file_that_starts_with_zeros_is_one_fault(read):
    errors = []
    assert read(b"\0\0\0\0\n" + lines(chat()).encode(), errors.append) == []
    assert ["f:1: this is binary" in str(error) for error in errors] == [True]


def test_a_list_that_is_cut_short_does_not_run_into_the_next_line(read):
    errors = []
    cut = json.dumps(chat()[:1])[:-1] + ","
    traces = read(lines(cut, chat(), cut, chat()), errors.append)
    assert shapes(traces) == [("f#2", 1), ("f#4", 1)]
    assert not any(trace.record.trajectory.blind_spots for trace in traces)
    assert len(errors) == 2


@pytest.mark.parametrize("damage", [lambda text: text[:-2], lambda text: text.replace('"user"', "user")])
def test_a_damaged_list_of_messages_says_so(read, damage):
    (trace,) = read(damage(json.dumps(chat(), indent=1)), lambda _: None)
    assert "part of the file could not be read" in trace.record.trajectory.blind_spots


@pytest.mark.parametrize(
    ("parts", "bad"),
    [(chat(), {"role": 7, "content": ""}), ([span("a", 1)], {**span("a", 2), "start_time": "at noon"})],
)
def test_a_bad_message_or_span_is_named_by_its_own_line(read, parts, bad):
    errors = []
    assert [steps for _, steps in shapes(read(lines(*parts, bad), errors.append))] == [1]
    assert [f"f:{len(parts) + 1}:" in str(error) for error in errors] == [True]


def test_a_bad_item_of_an_array_spoils_no_other(read):
    errors = []
    content = json.dumps([{**RECORD, "trajectory_id": name} for name in "abc"], indent=2)
    assert shapes(read(content.replace('"b"', "b"), errors.append)) == [("a", 0), ("c", 0)]
    assert len(errors) == 1


def test_spans_that_lost_a_line_say_so(read):
    (trace,) = read(lines(span("a", 1), "{oops", span("a", 2)), lambda _: None)
    assert "part of the file could not be read" in trace.record.trajectory.blind_spots


@pytest.mark.parametrize("count", [5, 50_000])
def test_a_file_of_something_else_is_one_fault(read, count):
    errors = []
    assert read("a,b\n" * count, errors.append) == []
    assert len(errors) == 1


def test_a_folder_is_read_in_order_without_what_is_no_trace(tmp_path):
    for name in ("b/x.JSON", "a/x.ndjson", "c.jsonl", ".hidden.json", ".git/x.json", "c.jsonl.card.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(lines(chat()))
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "b/bad.gz").write_text("?")
    errors = []
    ids = [trace.record.id for trace in read_traces(tmp_path, errors.append)]
    assert ids == [".hidden.json#1", "a/x.ndjson#1", "b/x.JSON#1", "c.jsonl#1", "c.jsonl.card.md#1"]
    assert ["bad.gz:1" in str(error) for error in errors] == [True]
    assert len(input_files(tmp_path)) == 6


def test_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no"):
        list(read_traces(tmp_path))


def test_only_records_need_ids_of_their_own(tmp_path):
    for name in ("a.json", "b.json"):
        (tmp_path / name).write_text(lines(RECORD))
    assert len(list(read_traces(tmp_path))) == 2
    with pytest.raises(InputError, match=r"b\.json:1: .* came earlier, at .*a\.json:1"):
        list(read_records(tmp_path))


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(lines(chat()).encode()))))
    assert [(trace.record.id, trace.where) for trace in read_traces("-")] == [("stdin#1", "<stdin>:1")]


@pytest.mark.parametrize("unit", [b" ", b"\n", b"{}\n", b'{"role":"user","content":"a"}\n'])
def test_a_gzip_bomb_is_refused_before_it_is_parsed(read, unit):
    errors = []
    assert read(gzip.compress(unit * (2**22 // len(unit))) * 100, errors.append) == []
    assert ["gzip bomb" in str(error) for error in errors] == [True]


def test_honest_gzip_may_be_larger_than_what_a_bomb_may_expand_to(read):
    member = lines({**RECORD, "notes": " ".join(map(str, range(150_000)))}).encode()
    count = MAX_EXPANDED // len(member) + 2
    assert len(read(gzip.compress(member, 1) * count)) == count


@pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 600, 100_000])
def test_arguments_too_deep_to_walk_are_kept_as_text(read, depth):
    (trace,) = read(lines(chat(arguments='{"a":' * depth + '"needle"' + "}" * depth)))
    assert "needle" in trace.record.trajectory.steps[0].action.text


def test_a_repeated_key_in_arguments_hides_neither_value(read):
    (trace,) = read(lines(chat(arguments='{"body": "first", "body": "second"}')))
    assert {"first", "second"} <= set(re.findall(r"\w+", trace.record.trajectory.steps[0].action.text))


def test_too_many_steps_or_messages_are_refused(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_STEPS", 2)
    with pytest.raises(InputError, match="3 steps, and the limit is 2"):
        read(lines(chat() * 3))
    monkeypatch.setattr(grouping, "MAX_PARTS", 4)
    with pytest.raises(InputError, match=r"f:5: .* limit of 4 messages"):
        read(lines(*chat() * 2))
