"""OpenAI Chat Completions: a list of messages, or a request body with `messages`."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import AliasChoices, Field

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.traces.conversation import Conversation, EntryPath, HistoryResult
from sandbox.traces.history import (
    PLACEHOLDER_SIGNATURE,
    REASONING_REMOVED,
    RESULT_REMOVED,
    Erasure,
    HistoryFormat,
)
from sandbox.traces.messages import (
    JsonObject,
    MessageRole,
    NullableName,
    ProviderModel,
    arguments_of,
    body_of,
    checked_entries,
    has_chat_call,
    part_types,
    role_of,
    text_of,
)
from sandbox.traces.protocol import CERTAIN, HINTED, POSSIBLE
from sandbox.trajectory import Action

_OWN_PARTS = {"image_url", "input_audio", "file", "refusal"}
# Compatible servers and gateways keep reasoning in these.
_PLAIN_REASONING = ("reasoning_content", "reasoning")
_SEALED_REASONING = ("thinking_blocks", "reasoning_details")
_SIGNATURES = ("thought_signature", "thoughtSignature", "thought_signatures")
_READ_FIELDS = ("content", *_PLAIN_REASONING, *_SEALED_REASONING)


class _ChatFunctionCall(ProviderModel):
    name: str
    arguments: Any = None

    @property
    def action(self) -> Action:
        return Action(self.name, arguments_of(self.arguments))


class _ChatCustomCall(ProviderModel):
    name: str
    input: Any = None

    @property
    def action(self) -> Action:
        return Action(self.name, {"input": self.input})


class _ChatToolCall(ProviderModel):
    id: NullableName = ""
    function: _ChatFunctionCall | None = None
    custom: _ChatCustomCall | None = None


class _ChatMessage(ProviderModel):
    role: MessageRole
    content: Any = None
    name: NullableName = ""
    tool_calls: list[_ChatToolCall] | None = Field(
        None, validation_alias=AliasChoices("tool_calls", "toolCalls")
    )
    function_call: _ChatFunctionCall | None = None
    tool_call_id: NullableName = Field("", validation_alias=AliasChoices("tool_call_id", "toolCallId"))


class OpenAIChat(HistoryFormat):
    """The format of OpenAI's Chat Completions API, and of the servers that follow it."""

    name = "openai-chat"

    def weigh(self, value: object, entries: Sequence[JsonObject]) -> float:
        """Weigh calls, then parts and roles. Plain text with no sign of any provider is valid here too."""
        if any(map(has_chat_call, entries)):
            return CERTAIN
        has_system_role = any(role_of(entry) in ("system", "developer") for entry in entries)
        return HINTED if has_system_role or part_types(entries) & _OWN_PARTS else POSSIBLE

    def conversation(self, document: Document) -> Conversation:
        """Read the messages, in which calls are fields and each result is a message."""
        conversation = Conversation()
        conversation.say("system", body_of(document.value).get("system"))
        for index, message, fields, where in checked_entries(document, _ChatMessage):
            if message.role in ("tool", "function"):
                failed = fields.get("is_error") is True or fields.get("status") == "error"
                result = HistoryResult((index,), text_of(message.content), failed, message.name)
                conversation.answer(message.tool_call_id, result)
                continue
            calls = message.tool_calls or message.function_call
            if message.role == "assistant":
                conversation.end_turn()
                _read_reasoning(conversation, fields, index)
            content = message.content or fields.get("refusal")
            conversation.check_parts(message.role, content, ("thinking",))
            if not calls:
                conversation.check_fields(fields, _READ_FIELDS)
            conversation.say(message.role, content, (index, "content") if calls else (index,))
            for at, call in enumerate(message.tool_calls or ()):
                if not (called := call.function or call.custom):
                    raise InputError(f'{where}: tool_calls[{at}]: names no tool. Add "function" or "custom".')
                conversation.call(call.id, called.action, (index, _calls_field(fields), at))
            if message.function_call:
                conversation.call("", message.function_call.action, (index, "function_call"))
        conversation.finish()
        return conversation

    def erase(self, entries: list[JsonObject], erasure: Erasure) -> Iterator[JsonObject]:
        """Take out calls and results, and add each note to the content of the message that made the call."""
        markers = {place[0]: text for place, text in erasure.markers.items()}
        kept: list[JsonObject] = []
        follows_a_note = False
        for index, message in enumerate(entries):
            if (index,) in erasure.places:
                continue
            edited = _edited(message, index, erasure, markers.get(index, ""))
            is_note = index in markers and not has_chat_call(edited)
            # Many chat templates refuse two of the assistant's messages in a row.
            is_next = kept and role_of(kept[-1]) == role_of(edited) == "assistant"
            if is_next and (follows_a_note or is_note) and not has_chat_call(kept[-1]):
                earlier = kept.pop()
                content = _joined(earlier.get("content"), edited.get("content"))
                edited = {**(earlier if is_note else edited), "content": content}
            kept.append(edited)
            follows_a_note = is_note
        yield from kept
        if follows_a_note and role_of(entries[-1]) != "assistant":
            # It was the model's turn, and still must be.
            yield {"role": "user", "content": RESULT_REMOVED}


def _calls_field(message: JsonObject) -> str:
    return "tool_calls" if "tool_calls" in message else "toolCalls"


def _signatures(value: object, place: EntryPath) -> Iterator[EntryPath]:
    """Find Gemini's thought signatures, which each gateway keeps in a field of its own."""
    for name, item in enumerate(value) if isinstance(value, list) else body_of(value).items():
        if name in _SIGNATURES and item:
            yield (*place, name)
        elif name not in ("arguments", "content"):
            yield from _signatures(item, (*place, name))


def _read_reasoning(conversation: Conversation, message: JsonObject, index: int) -> None:
    seen = set()
    for name in _PLAIN_REASONING:
        if text := text_of(message.get(name)):
            conversation.think("" if text in seen else text, (index, name))
            seen.add(text)
    for name in _SEALED_REASONING:
        for at, block in enumerate(message[name] if isinstance(message.get(name), list) else ()):
            text = text_of([body_of(block).get(field) for field in ("thinking", "text", "summary")])
            conversation.think("" if text in seen else text, (index, name, at))
            is_claudes = name == "thinking_blocks" or "anthropic" in str(body_of(block).get("format"))
            conversation.seal((index, name, at), readable=bool(text), bound=is_claudes)
    for place in _signatures(message, (index,)):
        conversation.seal(place, readable=False)


def _edited(message: JsonObject, index: int, erasure: Erasure, marker: str) -> JsonObject:
    fields = erasure.remaining(_resigned(message, index, erasure), index)
    if marker:
        fields["content"] = _joined(fields.get("content"), marker)
    elif fields != message and not fields.get("content") and not has_chat_call(fields):
        fields["content"] = REASONING_REMOVED
    if "reasoning_content" in message:
        # DeepSeek's thinking mode wants it on every message of a turn with calls.
        fields.setdefault("reasoning_content", REASONING_REMOVED)
    return {name: fields[name] for name in (*message, *fields) if name in fields}


def _resigned(message: JsonObject, index: int, erasure: Erasure) -> JsonObject:
    """Put the placeholder for each erased thought signature, and on a call that becomes its turn's first."""
    places = list(_signatures(message, (index,)))
    if not places:
        return message
    signed: Any = deepcopy(message)
    for place in erasure.places.intersection(places):
        holder = reduce(getitem, place[1:-1], signed)
        holder[place[-1]] = (
            [PLACEHOLDER_SIGNATURE] if isinstance(holder[place[-1]], list) else PLACEHOLDER_SIGNATURE
        )
    name = _calls_field(message)
    left = [call for at, call in enumerate(signed.get(name) or ()) if (index, name, at) not in erasure.places]
    if left and not any(_signatures(left[0], ())):
        for place in places:
            if place[1:3] == (name, 0):
                holder = reduce(lambda outer, key: outer.setdefault(key, {}), place[3:-1], left[0])
                holder[place[-1]] = PLACEHOLDER_SIGNATURE
    return dict(signed)


def _joined(first: Any, second: Any) -> Any:
    """Join two contents, each of which is text, parts or nothing."""
    contents = [content for content in (first, second) if content]
    if not any(isinstance(content, list | dict) for content in contents):
        return "\n".join(map(str, contents))
    parts = [
        content if isinstance(content, list | dict) else {"type": "text", "text": content}
        for content in contents
    ]
    return [part for each in parts for part in (each if isinstance(each, list) else [each])]
