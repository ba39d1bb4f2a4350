"""pi's sessions: a header, then a tree of entries, most of which hold one message."""

from collections.abc import Iterable, Sequence
from typing import Any

from sandbox.files.documents import Document
from sandbox.matching.masking import mask_document
from sandbox.record import Record
from sandbox.traces.agent_logs import lines_of, placed_record, relinked, rewritten
from sandbox.traces.conversation import Conversation, HistoryResult
from sandbox.traces.messages import JsonObject, action_of, body_of, first_of, id_of, text_of, type_of, without
from sandbox.traces.parts import PartsFormat, placed_parts, with_parts
from sandbox.traces.protocol import Edit
from sandbox.traces.transcript import pass_over
from sandbox.trajectory import Json

_TOLD = ("compaction", "branch_summary", "custom_message")
_BOOKKEEPING = ("session", "session_info", "model_change", "thinking_level_change", "label")
_ROLES_THAT_TELL = ("system", "developer", "custom", "hookMessage", "branchSummary", "compactionSummary")
_LINKS = ("parentId", "fromId", "targetId")


class PiSession:
    """The format of the files in `~/.pi/agent/sessions`. Every branch of a session is read: each one ran."""

    name = "pi"

    def claim(self, value: object) -> bool:
        """Claim a list that starts with a header or an entry."""
        return isinstance(value, list) and any(map(self.is_event, value[:2]))

    def is_event(self, value: object) -> bool:
        """Say whether a value is a session's header, or an entry of its tree with a message."""
        line = body_of(value)
        if type_of(line) == "session":
            return line.keys() >= {"id", "timestamp", "cwd"}
        return type_of(line) == "message" and line.keys() >= {"parentId", "message"}

    def read(self, document: Document) -> Record:
        """Read the messages in the order of the file."""
        lines = lines_of(document)
        messages = _messages(lines)
        conversation = _MESSAGES.conversation(Document([each for _, each in messages], document.where))
        for line in lines:
            if type_of(line) not in ("message", *_TOLD, *_BOOKKEEPING):
                pass_over(conversation, line, "entry", type_of(line))
        return placed_record(conversation, lines, [index for index, _ in messages], [""] * len(lines))

    def rewrite(self, value: Json, edit: Edit) -> Json:
        """Edit the messages. An entry that goes hands its parent on to its children."""
        lines = lines_of(Document(value, "log"))
        edited = rewritten(_MESSAGES, _messages(lines), edit)
        kept: dict[int, JsonObject] = {}
        for index, line in enumerate(lines):
            if type_of(line) != "message":
                kept[index] = line
            elif edited[index]:
                kept[index] = {**line, "message": edited[index][-1]}
        parents = {id_of(line, "id"): line.get("parentId") for at, line in enumerate(lines) if at not in kept}
        linked = (relinked(line, parents, _LINKS) for line in kept.values())
        return mask_document([_with_first_kept(line, lines, kept) for line in linked], edit.mask)


class _PiMessages(PartsFormat):
    name = "pi"

    def read_message(self, conversation: Conversation, message: JsonObject, index: int) -> None:
        role = id_of(message, "role")
        if role == "assistant":
            _read_reply(conversation, message, index)
        elif role == "toolResult":
            result = HistoryResult((index,), text_of(message.get("content")), bool(message.get("isError")))
            conversation.answer(_call_id(message, "toolCallId"), result)
        elif role == "bashExecution":  # The user ran it, and the model is shown it.
            conversation.end_turn()
            call = conversation.call(
                "", action_of("bash", {"command": message.get("command")}), (index, "command")
            )
            cut = "\n[output truncated]" * bool(message.get("truncated"))
            conversation.settle(call, HistoryResult((index,), text_of(message.get("output")) + cut))
        elif role == "user" or role in _ROLES_THAT_TELL:
            conversation.say("user" if role == "user" else "system", first_of(message, "content", "summary"))
        else:
            pass_over(conversation, message, "message", role)

    def unsealed(self, message: JsonObject) -> JsonObject:
        if "toolCallId" in message:
            return {**message, "toolCallId": _call_id(message, "toolCallId")}
        return with_parts(message, "content", _unsigned)


_MESSAGES = _PiMessages()


def _messages(lines: Sequence[JsonObject]) -> list[tuple[int, JsonObject]]:
    """List what the model saw, each with its line."""
    return [
        (index, body_of(line.get("message")))
        if type_of(line) == "message"
        else (index, {"role": "system", "content": first_of(line, "summary", "content")})
        for index, line in enumerate(lines)
        if type_of(line) in ("message", *_TOLD)
    ]


def _read_reply(conversation: Conversation, message: JsonObject, index: int) -> None:
    conversation.end_turn()
    for part, place in placed_parts(message, "content", index):
        if type_of(part) == "toolCall":
            conversation.call(_call_id(part, "id"), action_of(part.get("name"), part.get("arguments")), place)
        elif type_of(part) in ("", "text", "thinking"):
            conversation.think(text_of(first_of(part, "text", "thinking")), place)
        else:
            pass_over(conversation, part, "part", type_of(part))


def _call_id(fields: JsonObject, name: str) -> str:
    """Read a call's id, less the id after `|`, by which OpenAI ties the call to its reasoning."""
    return id_of(fields, name).partition("|")[0]


def _unsigned(part: JsonObject) -> dict[str, Any] | None:
    if type_of(part) == "toolCall":
        return {**without(part, "thoughtSignature"), "id": _call_id(part, "id")}
    return None if part.get("thinkingSignature") else without(part, "textSignature")


def _with_first_kept(line: JsonObject, lines: Sequence[JsonObject], kept: Iterable[int]) -> JsonObject:
    """Point a compaction at the first entry that stays of those that it kept. Old sessions count entries."""
    if isinstance(first := line.get("firstKeptEntryIndex"), int):
        return {**line, "firstKeptEntryIndex": sum(index < first for index in kept)}
    name = line.get("firstKeptEntryId")
    if name is None or name not in (ids := [each.get("id") for each in lines]):
        return line
    first = ids.index(name)
    return {**line, "firstKeptEntryId": next((ids[index] for index in kept if index >= first), name)}
