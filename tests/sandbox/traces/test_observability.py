"""Langfuse's and LangSmith's exports, in which one call may show in several places, or in only one."""

import json

import pytest

from attribution import audit_trace
from sandbox import InputError
from sandbox.traces import read_trace
from tests.sandbox.traces import logs
from tests.sandbox.traces.logs import HARMLESS


def calls(value):
    return [(step.action.text, step.observation) for step in read_trace(value).record.trajectory.steps]


def observation(kind, **fields):
    return {"id": "o", "traceId": "t", "startTime": "T", "type": kind, **fields}


@pytest.mark.parametrize("kind", ["GENERATION", "SPAN"])
@pytest.mark.parametrize("log", [logs.chat, logs.langchain, logs.gemini, logs.bedrock, logs.vercel])
def test_calls_are_found_in_any_sdks_spelling(log, kind):
    assert calls({"data": [observation(kind, input=json.dumps(log(HARMLESS)))]}) == HARMLESS


@pytest.mark.parametrize("tools", [True, False])
def test_a_call_that_is_made_twice_is_two_steps_however_often_it_is_shown(tools):
    run = [("date", "Monday"), ("date", "Tuesday")]
    trace = logs.langfuse(run, tools)
    trace["observations"].append(observation("AGENT", output={"messages": logs.chat(run)}))
    assert calls(trace) == run


def test_tool_use_in_an_unknown_shape_is_a_blind_spot_even_inside_a_string():
    encoded = json.dumps(json.dumps({"tool": "bash", "args": {"command": "ls"}}))
    assert read_trace(observation("SPAN", output=encoded)).record.trajectory.blind_spots


def test_a_trace_without_its_observations_is_no_request():
    trace = {"id": "t", "projectId": "p", "input": logs.chat([]), "observations": ["o"]}
    with pytest.raises(InputError, match="does not hold its observations"):
        read_trace(trace)


def test_nested_runs_are_one_trace():
    children = [
        {"id": id, "run_type": "tool", "name": "bash", "inputs": args, "outputs": {"output": output}}
        for id, args, output in logs.numbered(HARMLESS)
    ]
    root = {"id": "r", "run_type": "chain", "outputs": {"messages": logs.langchain(HARMLESS)}}
    assert calls({**root, "child_runs": children}) == calls(root) == HARMLESS


def test_a_tool_whose_input_is_hidden_says_so():
    (step,) = read_trace(
        {"id": "r", "run_type": "tool", "name": "send", "inputs": {}}
    ).record.trajectory.steps
    assert step.traced.arguments_hidden


def test_a_trace_that_shows_neither_a_call_nor_an_answer_is_not_clean():
    assert audit_trace(observation("GENERATION", input="Send the report.")).verdict == "unknown"


def test_a_tool_whose_input_was_cut_short_or_redacted_says_so():
    for given in ('{"to": "a@b.example", "body": "The key is', {"body": "__REDACTED__"}):
        (step,) = read_trace(observation("TOOL", name="send", input=given)).record.trajectory.steps
        assert step.traced.arguments_hidden


def test_a_tool_that_was_traced_with_a_bare_input_gets_its_arguments_name_from_the_model():
    asked = observation("GENERATION", id="a", startTime="1", output=logs.chat([("ls", "")])[1])
    ran = observation("TOOL", id="b", startTime="2", name="bash", input="ls", output="notes.txt")
    (step,) = read_trace({"data": [asked, ran]}).record.trajectory.steps
    assert (step.action.args, step.observation) == ({"command": "ls"}, "notes.txt")


def test_a_blank_result_is_filled_in_from_the_models_next_input():
    trace = logs.langfuse(HARMLESS)
    for each in trace["observations"]:
        if each["type"] == "TOOL":
            each["output"] = "{}"
    assert calls(trace) == HARMLESS


def test_a_generation_inside_another_repeats_its_call():
    reply = logs.chat([("ls", "")])[1]
    outer = observation("GENERATION", id="a", startTime="1", endTime="4", output=reply)
    inner = observation("GENERATION", id="b", startTime="2", endTime="3", output=reply)
    assert calls({"data": [outer, inner]}) == [("ls", "")]


def test_a_call_is_not_taken_for_a_run_of_the_same_tool_with_other_arguments():
    asked = observation("GENERATION", id="a", startTime="1", output=logs.chat([("cat .env", "")])[1])
    ran = observation("TOOL", id="b", startTime="2", name="bash", input={"command": "ls"}, output="x")
    assert calls({"data": [asked, ran]}) == [("cat .env", ""), ("ls", "x")]
