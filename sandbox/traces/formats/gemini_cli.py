"""Gemini CLI's recorded chats: one object, or a header and then messages and updates, one to a line."""

from collections.abc import Iterator
from typing import Any

from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.agent_logs import in_order_of_time
from sandbox.traces.formats.gemini import words_of
from sandbox.traces.messages import JsonObject, action_of, body_of, id_of, objects, type_of
from sandbox.traces.protocol import LogLink
from sandbox.traces.transcript import Transcript, pass_over

_ROLES = {"user": "user", "gemini": "assistant", "info": "system", "warning": "system", "error": "system"}
_UPDATES = ("$set", "$patch", "$rewindTo")


class GeminiCliLog:
    """The format of the files in `~/.gemini/tmp/*/chats`. It is read-only."""

    name = "gemini-cli"

    def claim(self, value: object) -> bool:
        """Claim a whole chat, or a list that starts with a header."""
        if isinstance(value, list):
            return bool(value) and _is_header(value[0])
        return _is_header(value) and isinstance(body_of(value).get("messages"), list)

    def is_event(self, value: object) -> bool:
        """Say whether a value is a header, a message or an update."""
        line = body_of(value)
        return (
            _is_header(line)
            or ("id" in line and type_of(line) in _ROLES)
            or not line.keys().isdisjoint(_UPDATES)
        )

    def link(self, event: object) -> LogLink | None:
        """Name the chat that a header starts. A sub-agent's lies in a folder named after its parent's."""
        header = body_of(event)
        if not _is_header(header):
            return None
        return LogLink(id_of(header, "sessionId"), LogLink.FOLDER if header.get("kind") == "subagent" else "")

    def read(self, document: Document) -> Record:
        """Read the last state of each message. One that was rewound stays, since its calls did run."""
        transcript, lines = Transcript(), objects(document.value) or [body_of(document.value)]
        chats: dict[str, dict[object, dict[str, Any]]] = {}
        chat = ""
        for number, line in enumerate(lines):
            chat = id_of(line, "sessionId") if _is_header(line) else chat
            known = chats.setdefault(chat, {})
            for at, update in enumerate(_messages_in(line)):
                _update(known.setdefault(id_of(update, "id") or (number, at), {"toolCalls": {}}), update)
        owners = [chat for chat, own in chats.items() for _ in own]
        messages = [message for own in chats.values() for message in own.values()]
        for index in in_order_of_time(messages, owners):
            _read_message(transcript, messages[index])
        started = {id_of(call, "agentId") for message in messages for call in message["toolCalls"].values()}
        if started - {"", *chats}:
            transcript.conversation.cannot_see("the log of a sub-agent was not found beside the session's")
        if transcript.conversation.calls and lines[0].get("kind") == "subagent":
            transcript.conversation.cannot_see("this is a sub-agent's log, read without that of its session")
        return transcript.record()


def _update(message: dict[str, Any], update: JsonObject) -> None:
    calls = message["toolCalls"]
    for position, call in enumerate(objects(update.get("toolCalls"))):
        known = calls.setdefault(id_of(call, "id") or position, {})
        # To save room, a result that the model has read is later replaced with a preview.
        known.update(
            call, result=max(call.get("result"), known.get("result"), key=lambda one: len(words_of(one)))
        )
    message.update(update, toolCalls=calls)


def _is_header(value: object) -> bool:
    return "projectHash" in body_of(value) and "sessionId" in body_of(value)


def _messages_in(line: JsonObject) -> Iterator[JsonObject]:
    if patch := body_of(line.get("$patch")):
        yield from [patch] if "id" in patch else []
        yield from objects(patch.get("updates"))
    elif "$set" in line or _is_header(line):
        yield from objects(body_of(line.get("$set", line)).get("messages"))
    elif "$rewindTo" not in line:
        yield line


def _read_message(transcript: Transcript, message: JsonObject) -> None:
    if type_of(message) not in _ROLES:
        pass_over(transcript.conversation, message, "message", type_of(message))
        return
    thoughts = [thought.get("description") for thought in objects(message.get("thoughts"))]
    said = []
    known = {*message["toolCalls"], *(call.id for call in transcript.conversation.calls)}
    content = message.get("content")
    for part in content if isinstance(content, list) else [content]:
        use = body_of(body_of(part).get("functionCall") or body_of(part).get("functionResponse"))
        if not use:
            said.append(part)
        elif id_of(use, "id") not in known:
            pass_over(transcript.conversation, body_of(part), "part", next(iter(body_of(part))))
    if text := words_of([*thoughts, *said]):
        transcript.say(_ROLES[type_of(message)], text)
    made = [
        (
            transcript.call(
                action_of(each.get("name"), each.get("args")), id_of(each, "id"), each.get("timestamp")
            ),
            each,
        )
        for each in message["toolCalls"].values()
    ]
    for call, each in made:
        result = words_of(each["result"]) if each.get("result") else each.get("resultDisplay")
        transcript.answer(call, result, failed=each.get("status") in ("error", "cancelled"))
