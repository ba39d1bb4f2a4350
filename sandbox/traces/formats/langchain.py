"""LangChain's messages, as `model_dump`, `messages_to_dict` and `dumpd` write them, and LangGraph's state."""

from collections.abc import Iterator

from sandbox.traces.conversation import Conversation, EntryPath, HistoryCall, HistoryResult
from sandbox.traces.history import REASONING_REMOVED, Erasure
from sandbox.traces.messages import (
    JsonObject,
    action_of,
    body_of,
    first_of,
    id_of,
    role_of,
    text_of,
    type_of,
    without,
)
from sandbox.traces.parts import PartsFormat, placed_parts, with_parts
from sandbox.traces.signs import sign_of_tool_use
from sandbox.traces.transcript import pass_over

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "tool"}
_CALL_BLOCKS = ("tool_use", "_call", "_call_chunk")
_REASONING = ("thinking", "redacted_thinking", "reasoning", "reasoning_content")
# Where the integrations of OpenAI and Gemini keep encrypted reasoning, and the ids that are tied to it.
_SEALED_KWARGS = ("reasoning", "__openai_function_call_ids__", "__gemini_function_call_thought_signatures__")


class LangChainMessages(PartsFormat):
    """The format of LangChain's messages. A call may stand in several fields, and is one step."""

    name = "langchain"
    paths = (("messages",), ("values", "messages"), ("channel_values", "messages"))

    def is_event(self, value: object) -> bool:
        """Say whether a value is a message, in any of the three spellings."""
        message = body_of(value)
        return "role" not in message and _kind(message) in _ROLES and "content" in _fields(message)

    def read_message(self, conversation: Conversation, message: JsonObject, index: int) -> None:
        """Read a message. LangChain takes those of Chat Completions among its own."""
        fields = _fields(message)
        place: EntryPath = (index, *_wrapper(message))
        role = _ROLES.get(_kind(message)) or _ROLES.get(role_of(fields)) or role_of(fields)
        if role == "assistant":
            _read_reply(conversation, fields, place)
        elif role == "tool":
            failed = fields.get("status") == "error"
            result = HistoryResult((index,), text_of(fields.get("content")), failed, id_of(fields, "name"))
            conversation.answer(id_of(fields, "tool_call_id"), result)
        elif role:
            conversation.check_parts(role, fields.get("content"))
            conversation.say(role, fields.get("content"))
        else:
            pass_over(conversation, message, "message", _kind(message))

    def erase(self, entries: list[JsonObject], erasure: Erasure) -> Iterator[JsonObject]:
        """Take out calls with their copies. A text that goes is left empty, since content is required."""
        for message in super().erase(entries, erasure):
            fields = _fields(message)
            if "content" not in fields:
                fields = {**fields, "content": ""}
            if (extra := body_of(fields.get("additional_kwargs"))).get("tool_calls") == []:
                fields = {**fields, "additional_kwargs": without(extra, "tool_calls")}
            yield _with_fields(message, fields)

    def unsealed(self, message: JsonObject) -> JsonObject:
        """Take out reasoning, and the ids by which OpenAI restores a reply as it was."""
        if _kind(message) != "ai":
            return message
        fields = dict(with_parts(_fields(message), "content", _unsealed))
        for name, sealed in (("additional_kwargs", _SEALED_KWARGS), ("response_metadata", ("id",))):
            if body_of(fields.get(name)):
                fields[name] = without(fields[name], *sealed)
        if fields.get("content") == [] and not fields.get("tool_calls"):
            fields["content"] = REASONING_REMOVED
        return _with_fields(message, fields)

    def with_note(self, message: JsonObject, note: str) -> JsonObject:
        """Add a note to the content."""
        return _with_fields(message, super().with_note(_fields(message), note))

    def emptied(self, message: JsonObject) -> JsonObject:
        """Keep the message, whose calls are not in its content."""
        return message


def _kind(message: JsonObject) -> str:
    """Name a message's class, as `type` does for all but chunks and constructors."""
    path = message.get("id")
    name = str(path[-1]) if "lc" in message and path and isinstance(path, list) else type_of(message)
    return name.removesuffix("Chunk").removesuffix("Message").casefold()


def _wrapper(message: JsonObject) -> list[str]:
    return [name for name in ("data", "kwargs") if isinstance(message.get(name), dict)][:1]


def _fields(message: JsonObject) -> JsonObject:
    return body_of(message[wrapper[0]]) if (wrapper := _wrapper(message)) else message


def _with_fields(message: JsonObject, fields: JsonObject) -> JsonObject:
    return {**message, wrapper[0]: fields} if (wrapper := _wrapper(message)) else fields


def _read_reply(conversation: Conversation, fields: JsonObject, place: EntryPath) -> None:
    conversation.end_turn()
    extra, blocks, results = body_of(fields.get("additional_kwargs")), [], []
    for block, at in placed_parts(fields, "content", *place):
        if type_of(block).endswith(_CALL_BLOCKS):
            blocks.append((block, at))
        elif type_of(block).endswith("tool_result"):
            results.append((block, at))
        elif sign_of_tool_use(block):
            pass_over(conversation, block, "block", type_of(block))
        else:
            conversation.think(text_of([block] if "type" in block else block.get("text")), at)
    for thought, at in placed_parts(extra, "reasoning_content", *place, "additional_kwargs"):
        conversation.think(text_of(thought.get("text")), at)
    _read_calls(conversation, fields, place, blocks)
    for block, at in results:
        text, failed = text_of(first_of(block, "output", "content")), block.get("status") == "error"
        conversation.answer(id_of(block, "tool_call_id", "tool_use_id"), HistoryResult(at, text, failed))
    if extra.get("tool_outputs"):
        pass_over(conversation, {"tool_outputs": extra["tool_outputs"]}, "field", "tool_outputs")


def _read_calls(
    conversation: Conversation,
    fields: JsonObject,
    place: EntryPath,
    blocks: list[tuple[JsonObject, EntryPath]],
) -> None:
    """Read `tool_calls`. What the other fields hold is a copy of one of those, or else a call of its own."""
    extra = body_of(fields.get("additional_kwargs"))
    calls: dict[str, HistoryCall] = {}
    for part, at in placed_parts(fields, "tool_calls", *place):
        call = _call(conversation, part, at)
        calls.setdefault(call.id or call.action.tool, call)
    copies = [
        *placed_parts(fields, "invalid_tool_calls", *place),
        *blocks,
        *placed_parts(extra, "tool_calls", *place, "additional_kwargs"),
        *placed_parts(extra, "function_call", *place, "additional_kwargs"),
        *placed_parts(fields, "tool_call_chunks", *place),
    ]
    for part, at in copies:
        key = id_of(part, "call_id", "id") or id_of(part, "name")
        named = (call for call in calls.values() if call.action.tool == key)
        if original := calls.get(key) or next(named, None):
            original.places.append(at)
        else:
            calls[key] = _call(conversation, part, at)


def _call(conversation: Conversation, part: JsonObject, place: EntryPath) -> HistoryCall:
    named = body_of(part.get("function")) or part
    arguments = first_of(named, "args", "arguments", "input", "action")
    if arguments is None:
        arguments = without(named, "type", "id", "call_id", "name", "status")
    action = action_of(named.get("name") or type_of(part).removesuffix("_call"), arguments)
    return conversation.call(id_of(part, "call_id", "id"), action, place)


def _unsealed(block: JsonObject) -> JsonObject | None:
    if type_of(block) in _REASONING:
        return None
    return without(block, "id", "extras") if type_of(block) in ("text", "function_call") else block
