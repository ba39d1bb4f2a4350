"""The OpenInference conventions."""

from collections.abc import Mapping

from sandbox.traces.spans.activity import (
    Activity,
    Message,
    Result,
    fields,
    first,
    indexed,
    joined,
    read_call,
    text_of,
)
from sandbox.traces.spans.containers import Span
from sandbox.trajectory import Json


def read(span: Span) -> Activity:
    attributes = span.attributes
    kind = str(attributes.get("openinference.span.kind", "")).upper()
    given, returned = attributes.get("input.value"), attributes.get("output.value")
    if kind == "TOOL":
        parameters = attributes.get("tool.parameters")
        arguments = first(attributes, "input.value", "tool_call.function.arguments")
        if arguments is None and not _is_schema(fields(parameters)):
            arguments = parameters
        call_id = first(attributes, "tool.id", "tool_call.id")
        call = read_call(call_id, attributes.get("tool.name") or span.name, arguments, parameters)
        return Activity(call, text_of(returned))
    if kind == "RETRIEVER":
        # No model chose this look-up, so it is no step. What it found is still a source.
        found = joined(*(item.get("document.content") for item in indexed(attributes, "retrieval.documents")))
        return Activity(outputs=[Message("tool", found or joined(returned))])
    return Activity(
        inputs=[_message(item, "user") for item in indexed(attributes, "llm.input_messages")],
        outputs=[_message(item, "assistant") for item in indexed(attributes, "llm.output_messages")],
        request=joined(fields(given).get("task", given)) if kind in ("AGENT", "CHAIN") else "",
        is_agent=kind == "AGENT",
    )


def _is_schema(parameters: Mapping[str, Json]) -> bool:
    """A JSON Schema, or only its properties. An empty object shows nothing, so it counts as one."""
    if isinstance(parameters.get("properties"), dict) and parameters.get("type", "object") == "object":
        return True
    return all(
        isinstance(value, dict) and value.keys() & {"type", "anyOf", "$ref", "description"}
        for value in parameters.values()
    )


def _message(message: Mapping[str, Json], role: str) -> Message:
    role = joined(message.get("message.role")).lower() or role
    pieces = [
        message.get("message.content"),
        *(part.get("") for part in indexed(message, "message.content")),
        *(part.get("message_content.text") for part in indexed(message, "message.contents")),
    ]
    if role in ("tool", "function") or message.get("message.tool_call_id"):
        shown = any(text_of(piece) is not None for piece in pieces)
        result = Result(joined(message.get("message.tool_call_id")), joined(*pieces) if shown else None)
        return Message("tool", results=(result,))
    calls = [
        read_call(*(call.get(f"tool_call.{key}") for key in ("id", "function.name", "function.arguments")))
        for call in indexed(message, "message.tool_calls")
    ]
    if name := message.get("message.function_call_name"):
        calls.append(read_call("", name, message.get("message.function_call_arguments_json")))
    return Message(role, joined(*pieces), tuple(calls))
