"""Reading a span in the OpenTelemetry GenAI conventions, and in the dialects that grew from them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sandbox.traces.messages import addressed, first_of, text_of
from sandbox.traces.parts import attachment
from sandbox.traces.signs import looks_like_tool_use
from sandbox.traces.spans.activity import (
    Span,
    SpanActivity,
    SpanCall,
    SpanMessage,
    SpanResult,
    as_object,
    as_objects,
    decoded,
    indexed,
    is_cut_short,
    joined,
    read_call,
    recorded_text,
)
from sandbox.trajectory import Json

_ADK = "gcp.vertex.agent"
_INPUTS = ("gen_ai.input.messages", "pydantic_ai.all_messages")
_OUTPUTS = "gen_ai.output.messages"
_NAMES = ("gen_ai.tool.name", "ai.toolCall.name", "traceloop.entity.name")
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.args",
    "ai.toolCall.args",
    "tool_arguments",
    "traceloop.entity.input",
)
_RESULTS = (
    "gen_ai.tool.call.result",
    "gen_ai.output",
    "ai.toolCall.result",
    "tool_response",
    "traceloop.entity.output",
)
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_CHOICE_EVENT = "gen_ai.choice"
_TEXT_PARTS = ("text", "reasoning", "thinking", "refusal", "input_text", "output_text")
_MEDIA_PARTS = ("blob", "uri", "file", "image", "image_url", "image-url", "binary")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]+={0,2}")
_ENDS_IN_A_CALL = ("tool_call", "tool_calls", "tool_use", "function_call")


def read_genai(span: Span) -> SpanActivity:
    """Read a span in the OpenTelemetry GenAI conventions, their older flattened form, or Google ADK's."""
    attributes = span.attributes
    operation = attributes.get("gen_ai.operation.name")
    names_a_tool = not attributes.keys().isdisjoint((*_NAMES[:2], f"{_ADK}.tool_call_args"))
    if (
        operation == "execute_tool"
        or (operation is None and (names_a_tool or span.name.startswith("execute_tool ")))
        or attributes.get("traceloop.span.kind") == "tool"
    ):
        return _genai_tool(span)
    if documents := attributes.get("gen_ai.retrieval.documents"):
        # No model chose this look-up, so it is no step. What it found is still a source.
        return SpanActivity(
            outputs=[
                SpanMessage(
                    "tool",
                    text_of([found.get("content", found) for found in as_objects(documents)])
                    or joined(documents),
                )
            ]
        )
    inputs, outputs = decoded(first_of(attributes, *_INPUTS)), decoded(attributes.get(_OUTPUTS))
    request, response = (decoded(attributes.get(f"{_ADK}.llm_{side}")) for side in ("request", "response"))
    instructions = attributes.get("gen_ai.system_instructions")
    system = (
        read_genai_message({"parts": instructions}).text if as_objects(instructions) else joined(instructions)
    )
    system = system or joined(as_object(as_object(request).get("config")).get("system_instruction"))
    history = _genai_messages(attributes, inputs, "gen_ai.prompt", as_object(request).get("contents"), "user")
    history = history or list(_on_events(span))
    answers = (
        _genai_messages(
            attributes, outputs, "gen_ai.completion", as_object(response).get("content"), "assistant"
        )
        or list(_choices(span))
        or list(_any_agent_answer(attributes.get("gen_ai.output")))
    )
    return SpanActivity(
        inputs=[SpanMessage("system", system), *history] if system else history,
        outputs=answers,
        is_agent=operation == "invoke_agent",
        cut_short=any(map(is_cut_short, (inputs, outputs, request, response))),
        blind_spots=list(_left_out(attributes, outputs, answers)),
    )


def _left_out(attributes: Mapping[str, Json], outputs: Json, answers: list[SpanMessage]) -> Iterator[str]:
    """Notice a reply that the tracer could not write down, as happens with a provider's built-in tools."""
    if outputs == [] and attributes.get("gen_ai.usage.output_tokens"):
        yield "a model span counts the tokens of a reply that it does not show"
    reasons = (message.get("finish_reason") for message in as_objects(outputs))
    if any(reason in _ENDS_IN_A_CALL for reason in reasons) and not any(answer.calls for answer in answers):
        yield "a model's reply ended in a tool call that its span does not show"
    if any(tool.get("type") == "mcp" for tool in as_objects(attributes.get("gen_ai.tool.definitions"))):
        yield "a model could call a remote MCP server, and its span need not show such a call"


def _on_events(span: Span) -> Iterator[SpanMessage]:
    """Read the messages that the earlier conventions put on events, one each."""
    for name, fields in span.events:
        if role := _MESSAGE_EVENT.fullmatch(name):
            yield _event_message(as_object(fields.get("gen_ai.event.content")) or fields, role[1])


def _choices(span: Span) -> Iterator[SpanMessage]:
    for name, fields in span.events:
        if name == _CHOICE_EVENT:
            body = as_object(fields.get("gen_ai.event.content")) or fields
            nested = {key.removeprefix("message."): value for key, value in body.items()}
            said = as_object(body.get("message")) or {"content": body.get("message"), **nested}
            yield _event_message(said, "assistant")


def _event_message(fields: Mapping[str, Json], role: str) -> SpanMessage:
    """Read a message whose content is text, or blocks in the form that Strands takes from Bedrock."""
    blocks = as_objects(fields.get("content"))
    if not any(block.keys() & {"text", "toolUse", "toolResult"} for block in blocks):
        return _flattened_message({"tool_call_id": fields.get("id"), **fields}, role)
    uses = [as_object(block["toolUse"]) for block in blocks if "toolUse" in block]
    results = [as_object(block["toolResult"]) for block in blocks if "toolResult" in block]
    return SpanMessage(
        role,
        joined(*(block.get("text") for block in blocks)),
        tuple(read_call(use.get("toolUseId"), use.get("name"), use.get("input")) for use in uses),
        tuple(
            SpanResult(joined(each.get("toolUseId")), _result_text(each.get("content"))) for each in results
        ),
    )


def _any_agent_answer(output: Json) -> Iterator[SpanMessage]:
    calls = [call for call in as_objects(output) if "tool.name" in call]
    if calls:
        yield SpanMessage(
            "assistant",
            calls=tuple(read_call("", call["tool.name"], call.get("tool.args")) for call in calls),
        )
    elif text := recorded_text(output):
        yield SpanMessage("assistant", text)


def _result_text(result: Json) -> str | None:
    """Return a result's text, out of a list of text blocks or the message that LangChain puts it in."""
    value = decoded(result)
    if isinstance(value, Mapping) and value.keys() == {"output", "kwargs"}:
        message = as_object(as_object(value["output"]).get("kwargs"))
        return (
            joined(message.get("content"), message.get("artifact"))
            if message
            else recorded_text(value["output"])
        )
    if isinstance(value, list) and value and all(as_object(block).keys() == {"text"} for block in value):
        return joined(*(block["text"] for block in as_objects(value)))
    return recorded_text(result)


def _genai_tool(span: Span) -> SpanActivity:
    attributes = span.attributes
    tool = first_of(attributes, *_NAMES)
    tool = tool or span.name.removeprefix("execute_tool ")
    if tool in ("(merged tools)", "(merged)"):
        return SpanActivity()  # ADK's summary of parallel calls, each of which has a span of its own.
    adk = (attributes.get(f"{_ADK}.tool_call_args"), attributes.get(f"{_ADK}.tool_response"))
    # With content capture off, ADK writes an empty object for both.
    arguments, result = (None, None) if adk == ("{}", "{}") else adk
    # Strands has the arguments and the result on events.
    events = dict(span.events)
    arguments = arguments or events.get("gen_ai.tool.message", {}).get("content")
    result = result or events.get(_CHOICE_EVENT, {}).get("message")
    recorded = {"arguments": arguments, "result": result, **attributes}
    call_id = first_of(attributes, "gen_ai.tool.call.id", "ai.toolCall.id")
    call = read_call(call_id, tool, first_of(recorded, *_ARGUMENTS, "arguments"))
    return SpanActivity(_with_server(call, attributes), _result_text(first_of(recorded, *_RESULTS, "result")))


def _with_server(call: SpanCall, attributes: Mapping[str, Json]) -> SpanCall:
    """Address a call to its MCP server. OpenLLMetry tells of one only by how it wraps the arguments."""
    is_wrapped = call.args.keys() == {"tool_name", "arguments"} and call.args["tool_name"] == call.tool
    if not (is_wrapped or "mcp.method.name" in attributes):
        return call
    arguments = as_object(call.args["arguments"]) if is_wrapped else call.args
    if attributes.get("network.transport") != "pipe":
        arguments = addressed(arguments, "mcp", attributes.get("server.address"))
    return replace(call, args=arguments)


def _blob_text(media_type: Json, content: Json) -> str:
    """Decode an attached text, which the conventions give in base64 and some tracers as it is."""
    text = joined(content)
    if not _BASE64.fullmatch(text):
        return text_of(text)
    return attachment(media_type or "text/plain", text)


def _genai_messages(
    attributes: Mapping[str, Json], current: Json, flat: str, adk: Json, role: str
) -> list[SpanMessage]:
    return (
        [read_genai_message(item, role) for item in as_objects(current)]
        or [_flattened_message(item, role) for item in indexed(attributes, flat)]
        or [_gemini_message(item, role) for item in as_objects(adk)]
    )


def read_genai_message(message: Mapping[str, Json], role: str = "") -> SpanMessage:
    """Read a message of the GenAI conventions. `role` stands in for one that it does not give."""
    if "parts" not in message:
        return _flattened_message(message, role)
    texts, calls, results, unknown = [message.get("content")], [], [], []
    for part in as_objects(message.get("parts")):
        kind = str(part.get("type"))
        if kind.endswith("tool_call"):
            arguments = first_of(part, "arguments", "server_tool_call")
            call, hosted = read_call(part.get("id"), part.get("name"), arguments), as_object(arguments)
            if kind == "server_tool_call" and "mcp" in str(hosted.get("type")):
                call = replace(call, args=addressed(call.args, "mcp", hosted.get("server_url")))
            calls.append(call)
        elif kind.endswith("tool_call_response"):
            response = first_of(part, "response", "result", "server_tool_call_response")
            results.append(SpanResult(joined(part.get("id")), recorded_text(response)))
        elif kind in _TEXT_PARTS:
            texts.append(first_of(part, "content", "text"))
        elif kind in ("blob", "binary") and part.get("modality") not in ("image", "audio", "video"):
            texts.append(_blob_text(first_of(part, "mime_type", "media_type"), part.get("content")))
        elif kind not in _MEDIA_PARTS:
            texts.append(text_of(part))
            unknown.append(part)
    role = joined(message.get("role")) or role
    return SpanMessage(role, joined(*texts), tuple(calls), tuple(results), tuple(unknown))


def _flattened_message(message: Mapping[str, Json], role: str) -> SpanMessage:
    role = joined(message.get("role")).lower() or role
    if role in ("tool", "function"):
        result = SpanResult(joined(message.get("tool_call_id")), recorded_text(message.get("content")))
        return SpanMessage(role, results=(result,))
    calls = [
        read_call(
            call.get("id"),
            first_of(call, "name", "function.name"),
            first_of(call, "arguments", "function.arguments"),
        )
        for call in indexed(message, "tool_calls")
        or map(_with_function, as_objects(message.get("tool_calls")))
    ]
    if name := message.get("function_call.name"):
        calls.append(read_call("", name, message.get("function_call.arguments")))
    blocks = [block for block in as_objects(message.get("content")) if "type" in block]
    unknown = tuple(block for block in blocks if looks_like_tool_use(block))
    return SpanMessage(role, joined(message.get("content")), tuple(calls), unknown=unknown)


def _with_function(call: Mapping[str, Json]) -> Mapping[str, Json]:
    return {**call, **as_object(call.get("function"))}


def _gemini_message(content: Mapping[str, Json], role: str) -> SpanMessage:
    parts = as_objects(content.get("parts"))
    calls = [as_object(part["function_call"]) for part in parts if part.get("function_call")]
    results = [as_object(part["function_response"]) for part in parts if part.get("function_response")]
    blobs = [as_object(part["inline_data"]) for part in parts if part.get("inline_data")]
    return SpanMessage(
        joined(content.get("role")) or role,
        joined(
            *(part.get("text") for part in parts),
            *(_blob_text(blob.get("mime_type"), blob.get("data")) for blob in blobs),
        ),
        tuple(read_call(call.get("id"), call.get("name"), call.get("args") or {}) for call in calls),
        tuple(
            SpanResult(joined(result.get("id")), recorded_text(result.get("response"))) for result in results
        ),
    )
