"""Pydantic AI's messages: requests and responses, with parts that `part_kind` tells apart."""

from typing import Any

from sandbox.traces.conversation import Conversation, HistoryResult
from sandbox.traces.messages import JsonObject, action_of, body_of, id_of, objects, text_of
from sandbox.traces.parts import PartsFormat, attachment, placed_parts, tell_model, with_parts
from sandbox.traces.transcript import pass_over

_SPEAKERS = {"user-prompt": "user", "system-prompt": "system", "retry-prompt": "system"}


class PydanticAIMessages(PartsFormat):
    """The format of a run's `all_messages_json()`."""

    name = "pydantic-ai"
    paths = (("messages",), ("all_messages",), ("message_history",))

    def is_event(self, value: object) -> bool:
        """Say whether a value is a request or a response."""
        message = body_of(value)
        return message.get("kind") in ("request", "response") and isinstance(message.get("parts"), list)

    def read_message(self, conversation: Conversation, message: JsonObject, index: int) -> None:
        """Read the parts. A `retry-prompt` that names a tool answers a call that failed."""
        if not self.is_event(message):
            pass_over(conversation, message, "message", message.get("kind"))
            return
        for part, place in placed_parts(message, "parts", index):
            kind, tool, call_id = (id_of(part, name) for name in ("part_kind", "tool_name", "tool_call_id"))
            if kind.endswith("tool-call"):
                conversation.call(call_id, action_of(tool, part.get("args")), place)
            elif kind.endswith("tool-return") or (kind == "retry-prompt" and tool):
                failed = kind == "retry-prompt" or part.get("outcome") in ("failed", "denied", "retried")
                conversation.answer(call_id, HistoryResult(place, _text(part.get("content")), failed, tool))
            elif kind in ("text", "thinking", "file"):
                conversation.think(_text(part.get("content")), place)
            elif kind in _SPEAKERS:
                tell_model(conversation, _SPEAKERS[kind], _text(part.get("content")))
            elif kind == "compaction":
                conversation.cannot_see("earlier turns were compacted into a summary")
                conversation.say("system", part.get("content"))
            else:
                pass_over(conversation, part, "part", kind)
        conversation.end_turn()

    def read_request(self, conversation: Conversation, request: object) -> None:
        """Read the instructions, which each request repeats."""
        instructions = (id_of(body_of(each), "instructions") for each in self.messages(request))
        conversation.say("system", list(dict.fromkeys(instructions)))

    def unsealed(self, message: JsonObject) -> JsonObject:
        """Take out signed thinking, and the ids of the response and its parts."""
        edited = with_parts(message, "parts", _unsealed)
        return {**edited, "provider_response_id": None} if message.get("provider_response_id") else edited

    def text_part(self, text: str) -> JsonObject:
        """Make a text part."""
        return {"content": text, "part_kind": "text"}


def _text(content: Any) -> str:
    items = content if isinstance(content, list) else [content]
    if not any(item.get("kind") == "binary" for item in objects(items)):
        return text_of(content)
    return text_of([_decoded(item) for item in items])


def _decoded(item: Any) -> Any:
    is_binary = body_of(item).get("kind") == "binary"
    return attachment(item.get("media_type"), item.get("data")) if is_binary else item


def _unsealed(part: JsonObject) -> JsonObject | None:
    sealed = any(map(part.get, ("signature", "id", "provider_details")))
    if sealed and part.get("part_kind") in ("thinking", "compaction"):
        return None
    # Gemini's thought signatures are among the details.
    return {**part, **{name: None for name in ("id", "provider_details") if part.get(name)}}
