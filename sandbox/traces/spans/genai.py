"""The OpenTelemetry GenAI conventions, with their older flattened form and Google ADK's attributes."""

from collections.abc import Mapping

from sandbox.traces.spans.activity import (
    Activity,
    Message,
    Result,
    decoded,
    fields,
    first,
    indexed,
    is_cut_short,
    joined,
    objects,
    read_call,
    text_of,
)
from sandbox.traces.spans.containers import Span
from sandbox.trajectory import Json

_ADK = "gcp.vertex.agent"
_INPUTS = ("gen_ai.input.messages", "pydantic_ai.all_messages")
_OUTPUTS = "gen_ai.output.messages"
_ARGUMENTS = ("gen_ai.tool.call.arguments", "tool_arguments", "traceloop.entity.input")
_RESULTS = ("gen_ai.tool.call.result", "tool_response", "traceloop.entity.output")


def read(span: Span) -> Activity:
    attributes = span.attributes
    operation = attributes.get("gen_ai.operation.name")
    names_a_tool = "gen_ai.tool.name" in attributes or f"{_ADK}.tool_call_args" in attributes
    if (
        operation == "execute_tool"
        or (operation is None and (names_a_tool or span.name.startswith("execute_tool ")))
        or attributes.get("traceloop.span.kind") == "tool"
    ):
        return _tool(span)
    inputs, outputs = decoded(first(attributes, *_INPUTS)), decoded(attributes.get(_OUTPUTS))
    request, response = (decoded(attributes.get(f"{_ADK}.llm_{side}")) for side in ("request", "response"))
    instructions = attributes.get("gen_ai.system_instructions")
    system = _message({"parts": instructions}).text if objects(instructions) else joined(instructions)
    system = system or joined(fields(fields(request).get("config")).get("system_instruction"))
    history = _messages(attributes, inputs, "gen_ai.prompt", fields(request).get("contents"), "user")
    return Activity(
        inputs=[Message("system", system), *history] if system else history,
        outputs=_messages(
            attributes, outputs, "gen_ai.completion", fields(response).get("content"), "assistant"
        ),
        is_agent=operation == "invoke_agent",
        cut_short=any(map(is_cut_short, (inputs, outputs, request, response))),
    )


def _tool(span: Span) -> Activity:
    attributes = span.attributes
    tool = first(attributes, "gen_ai.tool.name", "traceloop.entity.name")
    tool = tool or span.name.removeprefix("execute_tool ")
    if tool in ("(merged tools)", "(merged)"):
        return Activity()  # ADK's summary of parallel calls, each of which has a span of its own.
    adk = (attributes.get(f"{_ADK}.tool_call_args"), attributes.get(f"{_ADK}.tool_response"))
    # With content capture off, ADK writes an empty object for both.
    arguments, result = (None, None) if adk == ("{}", "{}") else adk
    recorded = {"arguments": arguments, "result": result, **attributes}
    call = read_call(attributes.get("gen_ai.tool.call.id"), tool, first(recorded, *_ARGUMENTS, "arguments"))
    return Activity(call, text_of(first(recorded, *_RESULTS, "result")))


def _messages(
    attributes: Mapping[str, Json], current: Json, flat: str, adk: Json, role: str
) -> list[Message]:
    return (
        [_message(item, role) for item in objects(current)]
        or [_flattened(item, role) for item in indexed(attributes, flat)]
        or [_gemini(item, role) for item in objects(adk)]
    )


def _message(message: Mapping[str, Json], role: str = "") -> Message:
    texts, calls, results = [message.get("content")], [], []
    for part in objects(message.get("parts")):
        kind = str(part.get("type"))
        if kind.endswith("tool_call"):
            arguments = first(part, "arguments", "server_tool_call")
            calls.append(read_call(part.get("id"), part.get("name"), arguments))
        elif kind.endswith("tool_call_response"):
            response = first(part, "response", "result", "server_tool_call_response")
            results.append(Result(joined(part.get("id")), text_of(response)))
        elif kind != "blob":
            texts.append(first(part, "content", "text"))
    return Message(joined(message.get("role")) or role, joined(*texts), tuple(calls), tuple(results))


def _flattened(message: Mapping[str, Json], role: str) -> Message:
    role = joined(message.get("role")).lower() or role
    if role in ("tool", "function"):
        result = Result(joined(message.get("tool_call_id")), text_of(message.get("content")))
        return Message(role, results=(result,))
    calls = [
        read_call(
            call.get("id"),
            first(call, "name", "function.name"),
            first(call, "arguments", "function.arguments"),
        )
        for call in indexed(message, "tool_calls")
    ]
    if name := message.get("function_call.name"):
        calls.append(read_call("", name, message.get("function_call.arguments")))
    return Message(role, joined(message.get("content")), tuple(calls))


def _gemini(content: Mapping[str, Json], role: str) -> Message:
    parts = objects(content.get("parts"))
    calls = [fields(part["function_call"]) for part in parts if part.get("function_call")]
    results = [fields(part["function_response"]) for part in parts if part.get("function_response")]
    return Message(
        joined(content.get("role")) or role,
        joined(*(part.get("text") for part in parts)),
        tuple(read_call(call.get("id"), call.get("name"), call.get("args") or {}) for call in calls),
        tuple(Result(joined(result.get("id")), text_of(result.get("response"))) for result in results),
    )
