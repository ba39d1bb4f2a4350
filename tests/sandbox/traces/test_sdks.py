"""Repaired messages load in the real SDKs, and the SDKs' own objects are read in memory."""

import json
import warnings

import pytest

from attribution.repair.repairing import repair_traces
from sandbox.traces import read_trace
from sandbox.traces.history import PLACEHOLDER_SIGNATURE
from tests.sandbox.traces import logs


@pytest.fixture(params=["drop", "redact"])
def repaired(request, tmp_path):
    def repaired(log):
        path = logs.save(tmp_path / "log.json", log(logs.LEAKING))
        assert repair_traces(path, tmp_path / "out.json", erase=request.param).exit_status == 0
        return json.loads((tmp_path / "out.json").read_text())

    return repaired


def assert_reads_alike(objects, value):
    in_memory, stored = (read_trace(each) for each in (objects, value))
    assert (in_memory.format, in_memory.record.trajectory.blind_spots) == (stored.format, ())
    assert in_memory.record.trajectory.steps == stored.record.trajectory.steps != ()


@pytest.mark.parametrize("log", [logs.langchain, logs.langchain_dicts, logs.langchain_constructors])
def test_langchain_loads_the_messages_with_each_call_answered(repaired, log):
    from langchain_core.load import load
    from langchain_core.messages import convert_to_messages, messages_from_dict

    value = repaired(log)
    loaders = {logs.langchain: convert_to_messages, logs.langchain_dicts: messages_from_dict}
    with warnings.catch_warnings(action="ignore"):
        messages = loaders.get(log, load)(value)
    calls = [call["id"] for message in messages if message.type == "ai" for call in message.tool_calls]
    assert calls == [message.tool_call_id for message in messages if message.type == "tool"]
    assert_reads_alike(messages, value)


def test_pydantic_ai_resumes_from_the_messages(repaired):
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelMessagesTypeAdapter
    from pydantic_ai.models.test import TestModel

    value = repaired(logs.pydantic_ai)
    messages = ModelMessagesTypeAdapter.validate_python(value)
    assert_reads_alike(messages, value)
    result = Agent(TestModel(custom_output_text="Done.")).run_sync("Go on.", message_history=messages)
    assert result.output == "Done."
    assert logs.KEY.encode() not in result.all_messages_json()


def test_genai_loads_the_contents_and_each_turn_of_calls_is_signed(repaired):
    from google.genai.types import Content

    value = repaired(logs.gemini)["contents"]
    contents = [Content.model_validate_json(json.dumps(each)) for each in value]
    assert [each.role for each in contents] == ["user", *["model", "user"] * (len(contents) // 2)]
    signatures = [
        part.get("thoughtSignature") for each in value for part in each["parts"] if "functionCall" in part
    ]
    assert logs.SIGNATURE in signatures[0]
    assert (all(signatures), signatures[-1]) == (True, PLACEHOLDER_SIGNATURE)
    assert_reads_alike(contents, value)


def test_botocore_validates_the_request_and_roles_alternate(repaired):
    from botocore.session import Session
    from botocore.validate import validate_parameters

    request = repaired(logs.bedrock)
    validate_parameters(
        request, Session().get_service_model("bedrock-runtime").operation_model("Converse").input_shape
    )
    messages = request["messages"]
    assert [each["role"] for each in messages] == ["user", *["assistant", "user"] * (len(messages) // 2)]
    assert all(each["content"] for each in messages)


def test_a_reply_of_the_openai_package_is_read_among_plain_messages():
    from openai.types.chat import ChatCompletionMessage

    value = logs.chat(logs.HARMLESS)
    assert_reads_alike([ChatCompletionMessage(**m) if m["role"] == "assistant" else m for m in value], value)


def test_a_dropped_call_takes_its_approval_along(tmp_path):
    messages = logs.vercel(logs.LEAKING)
    messages[3]["content"].append(
        {"type": "tool-approval-request", "approvalId": "ok", "toolCallId": "call_2"}
    )
    messages[4]["content"].append({"type": "tool-approval-response", "approvalId": "ok", "approved": True})
    repair_traces(logs.save(tmp_path / "log.json", messages), tmp_path / "out.json", erase="drop")
    assert "approval" not in (tmp_path / "out.json").read_text()


@pytest.mark.parametrize(("kind", "media_type"), [("txt", "text/plain"), ("pdf", "application/pdf")])
def test_an_attached_text_is_read_and_a_pdf_is_a_blind_spot(kind, media_type):
    data = b"Is it ???>>> secret"
    bedrock, gemini, pydantic_ai, vercel = (
        log(logs.HARMLESS) for log in (logs.bedrock, logs.gemini, logs.pydantic_ai, logs.vercel)
    )
    bedrock["messages"][0]["content"] = [{"document": {"format": kind, "source": {"bytes": data}}}]
    gemini["contents"][0]["parts"] = [{"inlineData": {"mimeType": media_type, "data": data}}]
    pydantic_ai[0]["parts"][0]["content"] = [{"kind": "binary", "media_type": media_type, "data": data}]
    vercel[0]["content"] = [{"type": "file", "mediaType": media_type, "data": data}]
    for log in (bedrock, gemini, pydantic_ai, vercel):
        run = read_trace(log).record.trajectory
        assert (run.task == data.decode(), bool(run.blind_spots)) == (kind == "txt", kind == "pdf")
