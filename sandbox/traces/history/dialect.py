"""Which provider a history was written for, and where in its document it lies."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any, TypeAlias

Fields: TypeAlias = Mapping[str, Any]
"""A JSON object as the file has it. Writers work on these, so that unknown fields survive."""

_ITEM_TYPES = ("reasoning", "item_reference", "compaction", "program", "mcp_list_tools")
_ITEM_ENDINGS = ("_call", "_call_output", "_approval_request", "_approval_response")
_RESPONSES_PARTS = {"input_text", "output_text", "input_image", "input_file"}
_RESPONSES_FIELDS = {"instructions", "previous_response_id", "conversation", "model"}
_ANTHROPIC_PARTS = {"thinking", "redacted_thinking", "image", "document", "search_result", "container_upload"}
_ANTHROPIC_FIELDS = {"system", "anthropic_version", "mcp_servers", "stop_sequences"}
_CHAT_PARTS = {"image_url", "input_audio", "file", "refusal"}


class Dialect(Enum):
    CHAT = auto()
    RESPONSES = auto()
    ANTHROPIC = auto()


def dialect_of(value: object) -> Dialect | None:
    """One answer for each value. Calls decide first, then other content, then the request's own fields.

    Plain text with no sign of any provider is valid for all three, and counts as Chat Completions.
    """
    if not _is_history(value):
        return None
    entries = objects(entries_of(value))
    if any(_has_chat_call(entry) for entry in entries):
        return Dialect.CHAT
    if any(map(_is_item, entries)):
        return Dialect.RESPONSES
    parts = {type_of(part) for entry in entries for part in objects(entry.get("content"))}
    if parts & _ANTHROPIC_PARTS or any(part.endswith(("tool_use", "tool_result")) for part in parts):
        return Dialect.ANTHROPIC
    if parts & _RESPONSES_PARTS or history_field(value) == "input":
        return Dialect.RESPONSES
    if parts & _CHAT_PARTS or any(role_of(entry) in ("system", "developer") for entry in entries):
        return Dialect.CHAT
    if _is_anthropic_request(body_of(value)):
        return Dialect.ANTHROPIC
    typed = isinstance(value, list) and any(type_of(entry) == "message" for entry in entries)
    return Dialect.RESPONSES if typed else Dialect.CHAT


def body_of(value: object) -> Fields:
    """The request around a history. A bare list has none."""
    return value if isinstance(value, dict) else {}


def history_field(value: object) -> str:
    return next((name for name in ("messages", "input") if name in body_of(value)), "")


def entries_of(value: object) -> Any:
    """The messages or items, not yet validated."""
    return body_of(value)[name] if (name := history_field(value)) else value


def with_entries(value: object, entries: Sequence[Fields]) -> Any:
    return {**body_of(value), name: entries} if (name := history_field(value)) else entries


def objects(value: object) -> list[Fields]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def type_of(entry: object) -> str:
    return str(body_of(entry).get("type") or "")


def role_of(entry: Fields) -> str:
    return str(entry.get("role") or "").strip().casefold()


def _is_history(value: object) -> bool:
    body = body_of(value)
    if body.keys() >= {"trajectory_id", "steps"}:
        return False
    if "messages" in body or ("input" in body and not _RESPONSES_FIELDS.isdisjoint(body)):
        return True
    return any(_is_message(entry) or _is_item(entry) for entry in objects(entries_of(value)))


def _is_message(entry: Fields) -> bool:
    return "role" in entry and ("content" in entry or _has_chat_call(entry))


def _is_item(entry: Fields) -> bool:
    return "role" not in entry and (type_of(entry) in _ITEM_TYPES or type_of(entry).endswith(_ITEM_ENDINGS))


def _has_chat_call(entry: Fields) -> bool:
    return bool(entry.get("tool_calls") or entry.get("function_call")) or role_of(entry) in (
        "tool",
        "function",
    )


def _is_anthropic_request(body: Fields) -> bool:
    tools = objects(body.get("tools"))
    if any("function" in tool for tool in tools):
        return False
    return (
        not _ANTHROPIC_FIELDS.isdisjoint(body)
        or any("input_schema" in tool for tool in tools)
        or ("max_tokens" in body and str(body.get("model")).startswith("claude"))
    )
