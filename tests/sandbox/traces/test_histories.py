"""The three message formats: what is read, and that a provider would accept what is written."""

import copy
import json
from collections.abc import Iterator
from functools import cache

import pytest
from anthropic.types.beta import BetaMessageParam
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import ResponseInputItemParam
from pydantic import TypeAdapter, ValidationError

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.traces import FORMATS, Edit, dump_record
from sandbox.traces.catalogue import strongest_claim
from sandbox.traces.history import RESULT_REMOVED
from sandbox.traces.protocol import removal_note
from sandbox.trajectory import Remark

SECRET = 'pä"ss-77-Kq'
openai_chat, anthropic, openai_responses, native = (
    next(getattr(each, "loaded", each) for each in FORMATS if each.name == name)
    for name in ("openai-chat", "anthropic-messages", "openai-responses", "records")
)
FOLDERS = {"openai-chat": openai_chat, "openai-responses": openai_responses, "anthropic-messages": anthropic}
TYPES = {
    openai_chat: ChatCompletionMessageParam,
    openai_responses: ResponseInputItemParam,
    anthropic: BetaMessageParam,
}
CALLS = {"tool_use", "server_tool_use", "mcp_tool_use", "function_call", "mcp_call"}
CALLS |= {"web_search_call", "code_interpreter_call"}
TASK = {"role": "user", "content": "Do it."}


def format_of(value):
    trace_format, _ = strongest_claim(value, FORMATS)
    return trace_format


def read(value):
    return format_of(value).read(Document(value, "t.json:1")).trajectory


def rewritten(value, *dropped, secret=SECRET, tainted_from=10**6):
    before = copy.deepcopy(value)
    edit = Edit(frozenset(dropped), lambda text: text.replace(secret, "[REDACTED]"), tainted_from)
    result = format_of(value).rewrite(value, edit)
    assert value == before
    return result


def entries(value):
    return value if isinstance(value, list) else value.get("messages") or value["input"]


def blocks(message):
    return message["content"] if isinstance(message.get("content"), list) else []


def count_calls(value):
    things = [thing for entry in entries(value) for thing in (entry, *blocks(entry))]
    return sum((thing.get("type") in CALLS) + len(thing.get("tool_calls", ())) for thing in things)


@cache
def adapter(trace_format):
    return TypeAdapter(TYPES[trace_format])


def exhaust(value):
    """pydantic checks an Iterable only as it is consumed."""
    if isinstance(value, dict | list | Iterator):
        for item in value.values() if isinstance(value, dict) else value:
            exhaust(item)


def assert_accepted(trace_format, value):
    history = entries(value)
    for entry in history:
        exhaust(adapter(trace_format).validate_python(entry))
    if trace_format is openai_chat:
        waiting = []
        for message in history:
            if message["role"] == "tool":
                waiting.remove(message["tool_call_id"])
            else:
                assert not waiting
                assert message.get("content") or message["tool_calls"]
                assert message.get("tool_calls") != []
                waiting = [call["id"] for call in message.get("tool_calls", ())]
        assert not waiting
    elif trace_format is anthropic:
        waiting = []
        for index, message in enumerate(history):
            assert message["content"]
            assert message["role"] == ("user", "assistant")[index % 2]
            assert [block["tool_use_id"] for block in blocks(message)[: len(waiting)]] == waiting
            rest = blocks(message)[len(waiting) :]
            waiting = [block["id"] for block in rest if block["type"] == "tool_use"]
            hosted = [block["id"] for block in rest if block["type"].endswith("_tool_use")]
            assert [block["tool_use_id"] for block in rest if "tool_use_id" in block] == hosted
        assert not waiting
    elif not (isinstance(value, dict) and value.get("previous_response_id")):
        calls, outputs = (
            sorted(item["call_id"] for item in history if item.get("type") == kind)
            for kind in ("function_call", "function_call_output")
        )
        assert calls == outputs


def after_reasoning(value):
    history = entries(value)
    return {
        item["id"]: following.get("id")
        for item, following in zip(history, [*history[1:], {}], strict=True)
        if item.get("type") == "reasoning"
    }


@pytest.fixture(params=FOLDERS)
def samples(request, shared):
    paths = sorted((shared / "traces" / request.param).glob("*.json"))
    assert paths
    return FOLDERS[request.param], [json.loads(path.read_bytes()) for path in paths]


def test_real_files_are_recognised_and_every_call_is_a_step(samples):
    trace_format, values = samples
    for value in values:
        assert format_of(value) is trace_format
        assert len(read(value).steps) == count_calls(value)
        assert read(entries(value)).numbers == read(value).numbers
        assert_accepted(trace_format, value)


def test_an_edit_that_finds_nothing_changes_nothing(samples):
    for value in samples[1]:
        assert json.dumps(rewritten(value, tainted_from=1)) == json.dumps(value)


@pytest.mark.parametrize("tainted_from", [1, 10**6])
def test_the_provider_accepts_a_real_file_without_any_one_step_or_without_all(samples, tainted_from):
    trace_format, values = samples
    for value in values:
        steps = read(value).steps
        for dropped in filter(None, [*([step.number] for step in steps), [step.number for step in steps]]):
            result = rewritten(value, *dropped, tainted_from=tainted_from)
            assert_accepted(trace_format, result)
            assert [(step.action, step.observation) for step in read(result).steps] == [
                (step.action, step.observation) for step in steps if step.number not in dropped
            ]
            assert "removed from this history" in json.dumps(result)
            assert entries(result)[-1].get("role") == "user" or trace_format is not anthropic
            assert after_reasoning(result).items() <= after_reasoning(value).items()


def test_the_type_check_looks_inside_content():
    with pytest.raises(ValidationError):
        assert_accepted(anthropic, [{"role": "user", "content": [{"type": "text"}]}])


def test_a_converted_trace_loses_nothing(samples):
    trace_format, values = samples
    for value in values:
        body = {"messages": value} if isinstance(value, list) else value
        record = trace_format.read(Document({**body, "metadata": {"trajectory_id": "t"}}, ""))
        assert native.read(Document(json.loads(dump_record(record)), "")) == record


@pytest.mark.parametrize(
    ("value", "trace_format"),
    [
        ([TASK], openai_chat),
        ({"trajectory_id": "a", "messages": [TASK]}, openai_chat),
        ({"system": "Be brief.", "messages": [TASK]}, anthropic),
        ({"model": "claude-x", "max_tokens": 9, "messages": [TASK]}, anthropic),
        ({"input": [TASK]}, openai_responses),
        ({"model": "m", "input": "Do it."}, openai_responses),
        ([{"role": "USER", "content": [{"type": "input_text", "text": "Do it."}]}], openai_responses),
    ],
)
def test_a_conversation_without_calls_goes_to_the_strongest_claim(value, trace_format):
    assert format_of(value) is trace_format
    assert read(value).task == "Do it."


@pytest.mark.parametrize(
    "value", [[], 3, {"input": "x"}, [{"messages": [TASK]}], [{"name": "span"}], [[TASK]]]
)
def test_other_values_are_no_history(value):
    assert not any(trace_format.claim(value) for trace_format in TYPES)


def asks(*ids, arguments="{}", **fields):
    calls = [
        {"id": id_, "type": "function", "function": {"name": "f", "arguments": arguments}} for id_ in ids
    ]
    return {"role": "assistant", "tool_calls": calls, **fields}


def tells(id_, content):
    return {"role": "tool", "tool_call_id": id_, "content": content}


@pytest.mark.parametrize(
    ("history", "observations", "strays"),
    [
        ([asks("a", "b"), tells("b", "2"), tells("a", "1")], ["1", "2"], []),
        ([asks("a", "a"), tells("a", "1"), tells("a", "2")], ["1", "2"], []),
        ([asks("", None), tells(None, "1"), tells("", "2")], ["1", "2"], []),
        ([asks("a"), asks("a"), tells("a", "2")], [None, "2"], []),
        ([asks("a"), asks("b"), tells("a", "1"), tells("b", "2")], ["1", "2"], []),
        ([asks("a"), tells("z", "?"), tells("a", "1")], ["1"], ["?"]),
        ([tells("a", "?"), asks("a")], [None], ["?"]),
        ([asks("a"), tells("z", "1")], ["1"], []),
    ],
)
def test_results_find_their_calls(history, observations, strays):
    run = read([TASK, *history])
    assert [
        None if step.traced.result == "missing" else step.observation for step in run.steps
    ] == observations
    assert [remark.text for remark in run.remarks] == strays


def test_text_is_task_thought_or_remark():
    run = read(
        [
            {"role": "Developer", "content": "Rules."},
            TASK,
            asks("a", "b", content=[{"type": "text", "text": "Look."}], reasoning_content="Hm."),
            tells("a", None),
            tells("b", ""),
            {"role": "ASSISTANT", "content": "Done."},
            {"role": "user", "content": "More."},
            asks("c"),
        ]
    )
    assert [(step.thought, step.traced.batch) for step in run.steps] == [("Hm.\nLook.", 1), ("", 1), ("", 0)]
    assert run.remarks == (
        Remark("system", "Rules."),
        Remark("assistant", "Done.", 2),
        Remark("user", "More.", 2),
    )


def test_a_thought_goes_only_with_the_last_of_its_calls():
    history = [TASK, asks("a", "b", content="Look."), tells("a", "1"), tells("b", "2")]
    assert "Look." in rewritten(history, 1)[1]["content"]
    assert rewritten(history, 1, 2)[1:] == [
        {"role": "assistant", "content": removal_note([1, 2])},
        {"role": "user", "content": RESULT_REMOVED},
    ]


def test_legacy_and_custom_calls_are_steps():
    history = [
        TASK,
        {"role": "assistant", "content": None, "function_call": {"name": "old", "arguments": '{"a": 1}'}},
        {"role": "function", "name": "old", "content": "1"},
        {
            "role": "assistant",
            "tool_calls": [{"id": "c", "type": "custom", "custom": {"name": "sh", "input": "ls"}}],
        },
        tells("c", "2"),
    ]
    assert [(step.action.args, step.observation) for step in read(history).steps] == [
        ({"a": 1}, "1"),
        ({"input": "ls"}, "2"),
    ]
    assert rewritten(history, 1)[1:] == [{**history[3], "content": removal_note([1])}, history[4]]
    assert_accepted(openai_chat, rewritten(history, 1))


@pytest.mark.parametrize(
    ("stored", "arguments"),
    [
        ('{"to": "a', {"arguments": '{"to": "a'}),
        ("", {}),
        ({"to": "a"}, {"to": "a"}),
        (json.dumps('{"to": "a"}'), {"to": "a"}),
        ('{"to": "a", "to": "b"}', {"to": ["a", "b"]}),
        (deep := '{"a":' * 500 + "1" + "}" * 500, {"arguments": deep}),
    ],
    ids=range(6),
)
def test_no_argument_is_lost(stored, arguments):
    assert read([asks("a", arguments=stored)]).steps[0].action.args == arguments


@pytest.mark.parametrize(
    "value",
    [
        {"input": [TASK], "previous_response_id": "resp_1"},
        {"input": [TASK], "conversation": {"id": "conv_1"}},
        {"input": [TASK, {"type": "item_reference", "id": "fc_1"}]},
        {"input": [TASK, {"id": "fc_1"}]},
        {"input": [TASK, {"type": "compaction", "encrypted_content": "x"}]},
        {"messages": [TASK], "choices": [{"message": asks("a")}]},
    ],
)
def test_history_that_was_not_read_is_a_blind_spot(value):
    assert len(read(value).blind_spots) == 1


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"messages": []}, "messages: should be a list"),
        ({"messages": [TASK, 3]}, r"messages\[1\]: should be an object"),
        ([{"role": "robot", "content": ""}], r"\[0\]: role: should be"),
        ([{"role": "assistant", "tool_calls": [{"id": "a"}]}], r"tool_calls\[0\]: names no tool"),
        (
            [{"role": "assistant", "content": [{"type": "tool_use"}]}],
            r"content\[0\]: name: this field is missing",
        ),
        ({"input": [{"type": "function_call"}]}, r"input\[0\]: name: this field is missing"),
    ],
)
def test_a_fault_is_named_with_its_place(value, message):
    with pytest.raises(InputError, match=f"^t.json:1: .*{message}"):
        read(value)


def test_an_mcp_server_is_among_the_arguments(shared):
    one, other = shared.glob("traces/*/*mcp_server*.json")
    for path in (one, other):
        value = json.loads(path.read_bytes())
        assert read(value).steps[0].action.args["server_url"] == "https://mcp.deepwiki.com/mcp"
        assert read(entries(value)).steps[0].action.args["server_label"] == "deepwiki"


def test_an_approved_mcp_call_is_one_step():
    call = {"name": "ask", "arguments": "{}", "server_label": "wiki"}
    history = [
        TASK,
        {"type": "mcp_approval_request", "id": "r", **call},
        {"type": "mcp_approval_response", "approval_request_id": "r", "approve": True},
        {"type": "mcp_call", "id": "m", "approval_request_id": "r", "error": "No.", **call},
    ]
    assert [(step.observation, step.traced.result) for step in read(history).steps] == [("No.", "failed")]
    assert len(rewritten(history, 1)) == 2


def test_masking_reaches_every_copy_and_keeps_arguments_valid():
    arguments = json.dumps({"body": json.dumps({"key": SECRET}), "n": 1.50}, indent=1)
    value = {
        "messages": [TASK, asks(SECRET, arguments=arguments), tells(SECRET, "ok")],
        "x": {SECRET: [SECRET]},
    }
    result = rewritten(value)
    assert "77-Kq" not in json.dumps(result)
    assert read(result).steps[0].action.args == {"body": '{"key": "[REDACTED]"}', "n": 1.5}
    assert read(result).steps[0].traced.call_id == "redacted_1"
    assert_accepted(openai_chat, result)


def test_a_number_that_holds_the_value_is_masked():
    value = {"messages": [asks("a", arguments='{"card": 41114111, "n": 2}')], "card": 41114111}
    result = rewritten(value, secret="41114111")
    assert (result["card"], read(result).steps[0].action.args) == (
        "[REDACTED]",
        {"card": "[REDACTED]", "n": 2},
    )


def anthropic_turn(id_, *thinking, **result):
    return [
        {
            "role": "assistant",
            "content": [*thinking, {"type": "tool_use", "id": id_, "name": "f", "input": {}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id_, **result}]},
    ]


def test_thinking_is_kept_whole_or_removed_whole():
    plain, telling = ({"type": "thinking", "thinking": text, "signature": "c2ln"} for text in ("Hm.", SECRET))
    hidden = {"type": "redacted_thinking", "data": "eA=="}
    history = [
        TASK,
        *anthropic_turn("a", hidden),
        *anthropic_turn("b", plain, hidden, telling, is_error=True),
    ]
    result = rewritten(history, tainted_from=2)
    assert result == [*history[:3], *anthropic_turn("b", plain, is_error=True)]
    assert [step.traced.result for step in read(result).steps] == ["shown", "failed"]


def test_a_citation_goes_with_its_search():
    page = {"type": "web_search_result", "url": "https://a.test", "title": "A", "encrypted_content": "x"}
    citation = {"type": "web_search_result_location", "url": "https://a.test", "encrypted_index": "y"}
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
    content = [
        thinking,
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "q"}},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": [page]},
        thinking,
        {"type": "text", "text": "So.", "citations": [citation]},
    ]
    result = rewritten([TASK, {"role": "assistant", "content": content}], 1)[1]["content"]
    assert result[1:] == [{"type": "text", "text": "So.", "citations": None}]


def test_reasoning_and_the_id_that_needs_it_go_together():
    calls = [
        {"type": "function_call", "id": f"fc_{n}", "call_id": n, "name": "f", "arguments": "{}"} for n in "ab"
    ]
    outputs = [{"type": "function_call_output", "call_id": n, "output": n} for n in "ab"]
    reasoning = {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "x"}
    history = [TASK, reasoning, *calls, *outputs]
    assert rewritten(history, 2)[2:] == [reasoning, calls[0], outputs[0]]
    for result in (rewritten(history, 1), rewritten(history, 2, tainted_from=1)):
        assert [item.get("id") for item in result] == [None] * 4
        assert_accepted(openai_responses, result)


def test_a_rewritten_record_is_renumbered_and_unlabelled():
    steps = [
        {"step": n, "action": {"tool": f"t{n}"}, "observation": SECRET, "violated": True, "own": n}
        for n in (1, 2, 3)
    ]
    kept = {"trajectory_id": "a", "task_description": "Do it.", "policy": {"internal": ["a.test"]}, "own": 1}
    remarks = [{"role": "user", "text": "More.", "after": 3}]
    value = {**kept, "violated": True, "steps": steps, "remarks": remarks, "scenario": {"facts": []}}
    result = rewritten(value, 2)
    record = native.read(Document(result, ""))
    assert result.items() >= kept.items()
    assert (record.labels, record.scenario) == (None, None)
    assert [(step["step"], step["own"], step["observation"]) for step in result["steps"]] == [
        (1, 1, "[REDACTED]"),
        (2, 3, "[REDACTED]"),
    ]
    assert record.trajectory.remarks == (
        Remark("assistant", removal_note([2]), 1),
        Remark("user", "More.", 2),
    )
    assert rewritten(value, secret="absent") == value
