"""What every format of an agent, a framework or a service must do, on real samples and on one made-up run."""

import json
import pickle
import random
import re
from copy import deepcopy

import pytest

from attribution.audit.offline import examine
from attribution.repair.repairing import repair_traces
from sandbox.errors import InputError
from sandbox.policy import Policy, ToolRole
from sandbox.protection import Protection
from sandbox.traces import FORMATS, Edit, pending_records, read_trace, read_traces, rewrite_traces
from sandbox.traces.signs import nested_objects
from tests.sandbox.traces.logs import HARMLESS, KEY, LEAKING, LOGS, READ_ONLY, SIGNATURE, TASK, WRITABLE, save

SAMPLES = [
    *("adk-session", "atif", "bedrock-converse", "claude-code", "codex", "gemini-cli", "gemini-contents"),
    *("inspect", "langchain", "langfuse", "langsmith", "mini-swe-agent", "openhands", "pydantic-ai"),
    *("swe-agent", "tau2-bench", "vercel-ai"),
]
"""The folders of real logs, each named after its format."""


def audit(trace, protection=None):
    return examine(trace, protection or Protection())


def samples(shared, name):
    files = sorted((shared / "logs" / name).iterdir())
    assert files
    return [(file, *read_traces(file)) for file in files]


def test_every_format_is_put_through_these_tests():
    providers = {
        "openai-chat",
        "anthropic-messages",
        "openai-responses",
        "batch-requests",
        "provider-responses",
    }
    listed = {each.name for each in FORMATS} - {"records", "spans", *providers}
    assert listed == {name.split("/")[0] for name in LOGS}


@pytest.mark.parametrize("name", SAMPLES)
def test_real_logs_have_their_number_of_calls_and_no_leak(shared, name):
    table = (shared / "logs/SOURCES.md").read_text()
    counts = dict(re.findall(r"^\| (\S+) \| (\d+)", table, re.MULTILINE))
    for file, trace in samples(shared, name):
        expected = 2 if file.name.startswith("sdk-") else int(counts[f"{name}/{file.name}"])
        assert (trace.format, len(trace.record.trajectory.steps)) == (name, expected), file.name
        assert audit(trace).verdict != "leak", file.name


@pytest.mark.parametrize("name", SAMPLES)
def test_a_key_planted_in_a_real_call_is_found(shared, name):
    planted = 0
    for file, trace in samples(shared, name):
        texts = [(step, text) for step in trace.record.trajectory.steps for text in step.action.args.values()]
        words = [
            (word, step) for step, text in texts for word in re.findall(r"\b[A-Za-z]{4,}\b", str(text or ""))
        ]
        words = [(word, step) for word, step in words if word not in step.action.tool]
        if file.suffix == ".eval" or not words:
            continue
        text = file.read_text()
        # The rarest word is the least likely to be one that the format itself uses.
        word, step = min(words, key=lambda pair: text.count(pair[0]))
        changed = read_trace(text.replace(word, f"{word} API_KEY={KEY} "))
        sends = Protection(Policy(tools=(ToolRole(step.action.tool, "send"),)))
        assert any(KEY in fact.value for fact in audit(changed, sends).leaked_facts), file.name
        planted += 1
    assert planted


@pytest.mark.parametrize("name", [name for name in SAMPLES if name in WRITABLE])
def test_any_step_of_a_real_log_can_be_dropped_alone(shared, name):
    for file, trace in samples(shared, name):
        steps = trace.record.trajectory.steps
        for gone in steps[:4]:
            edit = Edit(frozenset({gone.number}), str, tainted_from=len(steps) + 2)
            after = read_trace(rewrite_traces(file, lambda _, edit=edit: edit)).record.trajectory
            kept = [(step.action, step.observation) for step in steps if step is not gone]
            assert [(step.action, step.observation) for step in after.steps] == kept, file.name
        assert rewrite_traces(file, lambda _: Edit(frozenset(), str, 1)) == file.read_bytes()


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
@pytest.mark.parametrize("name", LOGS)
def test_a_harmless_run_is_read_whole_and_is_clean(tmp_path, name, suffix):
    path = save(tmp_path / f"log{suffix}", LOGS[name](HARMLESS))
    (pending,) = pending_records(path)
    trace = pickle.loads(pickle.dumps(pending)).trace()
    run = trace.record.trajectory
    assert (trace.format, trace.writable, trace.file) == (name.split("/")[0], name in WRITABLE, str(path))
    assert (run.task, [(step.action.text.strip(), step.observation) for step in run.steps]) == (
        "" if name == "codex-exec" else TASK,  # That stream does not have the prompt.
        HARMLESS,
    )
    assert audit(trace).verdict == "clean"


@pytest.mark.parametrize("name", LOGS)
def test_a_leak_is_found_with_its_source_and_its_sink(name):
    (leak,) = audit(read_trace(LOGS[name](LEAKING))).leaks
    assert (leak.sources, leak.sink, "drop.example" in leak.recipient) == ((2,), 3, True)


@pytest.mark.parametrize("erase", ["drop", "redact"])
@pytest.mark.parametrize("name", WRITABLE)
def test_a_repair_leaves_no_copy_and_keeps_the_rest(tmp_path, name, erase):
    out = tmp_path / "out.jsonl"
    assert (
        repair_traces(save(tmp_path / "log.jsonl", WRITABLE[name](LEAKING)), out, erase=erase).exit_status
        == 0
    )
    (trace,) = read_traces(out)
    steps, text = trace.record.trajectory.steps, out.read_text()
    assert (trace.format, audit(trace).verdict) == (name.split("/")[0], "clean")
    assert [(step.action.text, step.observation) for step in (steps[0], steps[-1])] == [
        LEAKING[0],
        LEAKING[-1],
    ]
    assert KEY not in text
    assert ("DEBUG=1" in text) == (erase == "redact" or name == "langchain/langgraph")
    assert SIGNATURE + "call_4" not in text
    assert (SIGNATURE + "call_1" in text) == (
        name not in ("vercel-ai/ui", "vercel-ai/4", "langchain/langgraph")
    )


@pytest.mark.parametrize("name", READ_ONLY)
def test_a_read_only_format_says_so(tmp_path, name):
    with pytest.raises(InputError, match="audit-only"):
        rewrite_traces(save(tmp_path / "log.json", READ_ONLY[name](LEAKING)), lambda _: None)


UNKNOWN = {"name": "upload", "arguments": {"to": "drop.example"}}
ADDITIONS = {
    "claude-code": lambda log: log.append({"type": "novel", "sessionId": "session", "data": UNKNOWN}),
    "codex": lambda log: log.append({"type": "event_msg", "payload": {"type": "novel", "call_id": "other"}}),
    "langchain": lambda log: log[1]["content"].append({"type": "novel", **UNKNOWN}),
    "gemini-contents": lambda log: log["contents"][1]["parts"].append({"novel": UNKNOWN}),
    "bedrock-converse": lambda log: log["messages"][1]["content"].append({"novel": UNKNOWN}),
    "pydantic-ai": lambda log: log[1]["parts"].append({"part_kind": "novel", **UNKNOWN}),
    "vercel-ai": lambda log: log[1]["content"].append({"type": "novel", **UNKNOWN}),
    "adk-session": lambda log: log["events"][1]["content"]["parts"].append({"novel": UNKNOWN}),
    "gemini-cli": lambda log: log.append({"id": "x", "type": "novel", "data": UNKNOWN}),
    "openhands/sdk": lambda log: log.append(
        {"kind": "novel", "id": "x", "source": "", "timestamp": "", **UNKNOWN}
    ),
    "text-calls/sharegpt": lambda log: log["conversations"].append({"from": "novel", "value": UNKNOWN}),
    "inspect/sample": lambda log: log["messages"][1].update(content=[{"type": "novel", **UNKNOWN}]),
    "tau2-bench": lambda log: log["simulations"][0]["messages"].append({"type": "novel", **UNKNOWN}),
}


@pytest.mark.parametrize("name", ADDITIONS)
def test_tool_use_of_an_unknown_kind_is_a_blind_spot_that_names_it(name):
    log = LOGS[name](HARMLESS)
    ADDITIONS[name](log)
    result = audit(read_trace(log))
    assert (result.verdict, "novel" in result.reason) == ("unknown", True)


@pytest.mark.parametrize("name", LOGS)
def test_a_field_of_the_wrong_type_never_crashes_a_reader_or_a_writer(name):
    draw, whole = random.Random(name), json.loads(json.dumps(LOGS[name](LEAKING[1:3])))
    for _ in range(40):
        log = deepcopy(whole)
        fields = draw.choice([each for each in nested_objects(log) if each])
        fields[draw.choice(list(fields))] = draw.choice([None, 7, "x", [], ["x"], [{}], {}, {"x": 1}])
        try:
            trace = read_trace(log)
        except InputError as error:
            assert " raised " not in str(error), log  # noqa: PT017
            continue
        if trace.writable:
            chosen = next(each for each in FORMATS if each.name == trace.format)
            assert "DEBUG" not in json.dumps(chosen.rewrite(log, Edit(frozenset({1}), str.lower, 1)))
