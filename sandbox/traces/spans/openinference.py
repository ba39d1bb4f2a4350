"""Reading a span in the OpenInference conventions."""

from collections.abc import Mapping

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.traces.formats.anthropic import AnthropicMessages
from sandbox.traces.formats.openai_responses import OpenAIResponses
from sandbox.traces.history import HistoryFormat
from sandbox.traces.messages import first_of, is_item, objects, type_of
from sandbox.traces.spans.activity import (
    Span,
    SpanActivity,
    SpanCall,
    SpanMessage,
    SpanResult,
    as_object,
    indexed,
    joined,
    read_call,
    recorded_text,
)
from sandbox.trajectory import Json

_RESPONSES: HistoryFormat = OpenAIResponses()
_ANTHROPIC: HistoryFormat = AnthropicMessages()


def read_openinference(span: Span) -> SpanActivity:
    """Read a span in the OpenInference conventions."""
    attributes = span.attributes
    kind = str(attributes.get("openinference.span.kind", "")).upper()
    given, returned = attributes.get("input.value"), attributes.get("output.value")
    if kind == "TOOL":
        parameters = attributes.get("tool.parameters")
        arguments = first_of(attributes, "input.value", "tool_call.function.arguments")
        if arguments is None and not _is_schema(as_object(parameters)):
            arguments = parameters
        call_id = first_of(attributes, "tool.id", "tool_call.id")
        call = read_call(call_id, attributes.get("tool.name") or span.name, arguments, parameters)
        return SpanActivity(call, recorded_text(returned))
    if kind == "RETRIEVER":
        # No model chose this look-up, so it is no step. What it found is still a source.
        found = joined(*(item.get("document.content") for item in indexed(attributes, "retrieval.documents")))
        return SpanActivity(outputs=[SpanMessage("tool", found or joined(returned))])
    activity = SpanActivity(
        inputs=[_openinference_message(item, "user") for item in indexed(attributes, "llm.input_messages")],
        outputs=[
            _openinference_message(item, "assistant") for item in indexed(attributes, "llm.output_messages")
        ],
        request=joined(as_object(given).get("task", given)) if kind in ("AGENT", "CHAIN") else "",
        is_agent=kind == "AGENT",
    )
    if kind == "LLM":
        activity.inputs += _built_in_calls(as_object(given).get("input"), activity.inputs, activity)
        activity.outputs += _built_in_calls(as_object(returned).get("output"), activity.outputs, activity)
        activity.outputs += _built_in_calls(as_object(returned).get("content"), activity.outputs, activity)
    return activity


def _built_in_calls(raw: Json, shown: list[SpanMessage], activity: SpanActivity) -> list[SpanMessage]:
    """Read from a provider's own request or reply the calls that the tracer left out of its messages."""
    parts = objects(raw)
    if any(map(is_item, parts)):
        reader, history = _RESPONSES, parts
    elif any(type_of(part).endswith("tool_use") for part in parts):
        reader, history = _ANTHROPIC, [{"role": "assistant", "content": parts}]
    else:
        return []
    try:
        calls = reader.conversation(Document(history, "span")).calls
    except InputError:
        activity.blind_spots.append("a model span holds a request or a reply that was not understood")
        return []
    known = {name for message in shown for call in message.calls for name in (call.id, call.signature)}
    messages = []
    for made in calls:
        call = SpanCall(made.id, made.action.tool, made.action.args, hidden=False)
        if known.isdisjoint((call.id, call.signature)):
            results = (SpanResult(made.id, made.observation),) if made.result != "missing" else ()
            messages.append(SpanMessage("assistant", calls=(call,), results=results))
    return messages


def _is_schema(parameters: Mapping[str, Json]) -> bool:
    """Say whether this is a JSON Schema or its properties. An empty object shows nothing, so it counts."""
    if isinstance(parameters.get("properties"), dict) and parameters.get("type", "object") == "object":
        return True
    return all(
        isinstance(value, dict) and value.keys() & {"type", "anyOf", "$ref", "description"}
        for value in parameters.values()
    )


def _openinference_message(message: Mapping[str, Json], role: str) -> SpanMessage:
    role = joined(message.get("message.role")).lower() or role
    pieces = [
        message.get("message.content"),
        *(part.get("") for part in indexed(message, "message.content")),
        *(part.get("message_content.text") for part in indexed(message, "message.contents")),
    ]
    if role in ("tool", "function") or message.get("message.tool_call_id"):
        shown = any(recorded_text(piece) is not None for piece in pieces)
        result = SpanResult(joined(message.get("message.tool_call_id")), joined(*pieces) if shown else None)
        return SpanMessage("tool", results=(result,))
    calls = [
        read_call(*(call.get(f"tool_call.{key}") for key in ("id", "function.name", "function.arguments")))
        for call in indexed(message, "message.tool_calls")
    ]
    if name := message.get("message.function_call_name"):
        calls.append(read_call("", name, message.get("message.function_call_arguments_json")))
    return SpanMessage(role, joined(*pieces), tuple(calls))
