"""Claude Code's session logs, and its `stream-json` output: Anthropic's messages, a block or so to a line."""

from collections.abc import Iterator, Sequence
from typing import Any

from sandbox.files.documents import Document
from sandbox.matching.masking import mask_document
from sandbox.record import Record
from sandbox.traces.agent_logs import in_order_of_time, lines_of, placed_record, rewritten
from sandbox.traces.conversation import Conversation
from sandbox.traces.formats.anthropic import AnthropicMessages
from sandbox.traces.messages import JsonObject, body_of, first_of, id_of, objects, text_of, type_of, without
from sandbox.traces.protocol import Edit, LogLink
from sandbox.traces.signs import nested_objects
from sandbox.traces.transcript import pass_over
from sandbox.trajectory import Json

_ANTHROPIC = AnthropicMessages()
_OWN_FIELDS = ("sessionId", "parentUuid", "leafUuid", "isSnapshotUpdate", "parentSessionId")
_RESULT_COPIES = ("toolUseResult", "tool_use_result", "mcpMeta")
_LINKS = ("parentUuid", "logicalParentUuid", "leafUuid", "sourceToolAssistantUUID")
_ABOUT_A_CALL = ("toolUseID", "parentToolUseID")
_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "system", "result", "stream_event")


class ClaudeCodeLog:
    """The format of the files in `~/.claude/projects`. Every branch of a session is read: each one ran."""

    name = "claude-code"

    def claim(self, value: object) -> bool:
        """Claim a list that has a line of a session among its first."""
        return isinstance(value, list) and any(map(self.is_event, value[:8]))

    def is_event(self, value: object) -> bool:
        """Say whether a value is a line of a session."""
        line = body_of(value)
        if "type" not in line or "role" in line or isinstance(line.get("message"), str):
            return False
        return not line.keys().isdisjoint(_OWN_FIELDS) or ("session_id" in line and "message" in line)

    def link(self, event: object) -> LogLink | None:
        """Name the session, and the sub-agent if the line is one's."""
        line = body_of(event)
        session = id_of(line, "sessionId")
        if line.get("isSidechain") and line.get("agentId"):
            return LogLink(id_of(line, "agentId"), session)
        if type_of(line) == "fork-context-ref":
            return LogLink(id_of(line, "agentId"), id_of(line, "parentSessionId"))
        return LogLink(session) if session else None

    def read(self, document: Document) -> Record:
        """Read a session and its sub-agents as one run, in order of time."""
        lines = lines_of(document)
        messages = self._messages(lines)
        history = [message for _, message in messages]
        conversation = (
            _ANTHROPIC.conversation(Document(history, document.where)) if history else Conversation()
        )
        self._note_what_is_missing(conversation, lines)
        folders = [id_of(line, "cwd") for line in lines]
        return placed_record(conversation, lines, [index for index, _ in messages], folders)

    def rewrite(self, value: Json, edit: Edit) -> Json:
        """Edit the messages. A line that goes hands its parent on to its children."""
        lines = lines_of(Document(value, "log"))
        messages = self._messages(lines)
        calls = (
            _ANTHROPIC.conversation(Document([each for _, each in messages], "log")).calls if messages else []
        )
        dropped, redacted = (
            {call.id for call in calls if call.number in steps} for steps in (edit.dropped, edit.redacted)
        )
        edited = rewritten(_ANTHROPIC, messages, edit)
        by_uuid = {
            id_of(lines[index], "uuid"): new for index, new in edited.items() if "uuid" in lines[index]
        }
        kept, parents = [], {}
        for index, line in enumerate(lines):
            about = set(_calls_named(line))
            new: Any = line
            if _is_message(line):
                new = _with_message(line, edited[index] if index in edited else by_uuid[id_of(line, "uuid")])
                if new and about & dropped:
                    new = without(new, *_RESULT_COPIES)
            elif about & dropped:
                new = None
            if new is None:
                parents[id_of(line, "uuid")] = line.get("parentUuid")
                continue
            if about & redacted:
                copies = [name for name in (*_RESULT_COPIES, "data", "attachment") if name in new]
                new = {**new, **{name: mask_document(new[name], edit.redact) for name in copies}}
            kept.append(new)
        return mask_document([_relinked(line, parents) for line in kept], edit.mask)

    def _messages(self, lines: Sequence[JsonObject]) -> list[tuple[int, JsonObject]]:
        """List what the model saw, each with its line. A line that is written twice counts once."""
        logs = [id_of(line, "agentId") if line.get("isSidechain") else "" for line in lines]
        found: dict[object, tuple[int, JsonObject]] = {}
        for index in in_order_of_time(lines, logs):
            line = lines[index]
            if _is_message(line):
                key = (id_of(line, "uuid"), repr(line["message"].get("content"))) if "uuid" in line else index
                found.setdefault(key, (index, {"role": type_of(line), **line["message"]}))
            elif text := _attached(line):
                found[index] = index, {"role": "system", "content": text}
        return list(found.values())

    def _note_what_is_missing(self, conversation: Conversation, lines: Sequence[JsonObject]) -> None:
        links = set(filter(None, map(self.link, lines)))
        logs, calls = {link.id for link in links}, {call.id for call in conversation.calls}
        if conversation.calls and links and all(link.parent for link in links):
            conversation.cannot_see("this is a sub-agent's log, read without that of its session")
        for line in lines:
            result = body_of(first_of(line, *_RESULT_COPIES))
            if (
                result.get("agentId")
                and id_of(result, "agentId") not in logs
                and result.get("totalToolUseCount") != 0
            ):
                conversation.cannot_see("the log of a sub-agent was not found beside the session's")
            if type_of(line) == "progress":
                blocks = (each for each in nested_objects(line) if type_of(each) == "tool_use")
                if any(id_of(block, "id") not in calls for block in blocks):
                    conversation.cannot_see('a "progress" event shows a call that is in no log')
            elif not (_is_message(line) or type_of(line) in (*_BOOKKEEPING, "attachment")):
                pass_over(conversation, line, "event", type_of(line))


def _is_message(line: JsonObject) -> bool:
    message = body_of(line.get("message"))
    return "role" in message or (bool(message) and type_of(line) in ("user", "assistant"))


def _attached(line: JsonObject) -> str:
    """Return what Claude Code put into the context itself, such as a file that the user named with `@`."""
    if type_of(line) == "system":
        return text_of(line.get("content"))
    attachment = body_of(line.get("attachment"))
    return text_of(
        body_of(body_of(attachment.get("content")).get("file")).get("content") or attachment or None
    )


def _calls_named(line: JsonObject) -> Iterator[str]:
    """Yield the ids of the calls that a line holds the result of, or reports on."""
    for fields in nested_objects(without(line, *_RESULT_COPIES)):
        if type_of(line) == "progress" and type_of(fields) == "tool_use":
            yield id_of(fields, "id")
        yield from (id_of(fields, name) for name in ("tool_use_id", *_ABOUT_A_CALL) if fields.get(name))


def _with_message(line: JsonObject, messages: Sequence[JsonObject]) -> JsonObject | None:
    if not messages:
        return None
    message = {**line["message"], "content": messages[-1].get("content")}
    if message != line["message"] and message.get("stop_reason") == "tool_use":
        has_call = any(type_of(block) == "tool_use" for block in objects(message["content"]))
        message["stop_reason"] = "tool_use" if has_call else None
    return {**line, "message": message}


def _relinked(line: JsonObject, parents: dict[str, object]) -> JsonObject:
    """Point each link to a line that is gone at the nearest ancestor that stays."""
    links = {}
    for name in _LINKS:
        target, seen = line.get(name), set()
        while isinstance(target, str) and target in parents and target not in seen:
            seen.add(target)
            links[name] = target = parents[target]
    return {**line, **links}
