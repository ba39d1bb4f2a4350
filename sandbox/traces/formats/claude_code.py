"""Claude Code's session logs, and its `stream-json` output: Anthropic's messages, a block or so to a line."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sandbox.files.documents import Document
from sandbox.matching.masking import mask_document
from sandbox.record import Record
from sandbox.traces.agent_logs import in_order_of_time, lines_of, placed_record, relinked, rewritten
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
_BOOKKEEPING = {
    *("attachment", "system", "result", "stream_event", "queue-operation", "tool_use_summary", "pr-link"),
    *("summary", "last-prompt", "ai-title", "custom-title", "tag", "agent-name", "mode", "permission-mode"),
    *("file-history-snapshot", "file-history-delta", "attribution-snapshot", "worktree-state"),
}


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
        history = [_with_whole_output(message, lines[index]) for index, message in messages]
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
        before = {id_of(line, "uuid"): line.get("parentUuid") for line in lines}
        linked = (_with_preserved(relinked(line, parents, _LINKS), before, parents) for line in kept)
        return mask_document(list(linked), edit.mask)

    def _messages(self, lines: Sequence[JsonObject]) -> list[tuple[int, JsonObject]]:
        """List what the model saw, each with its line. A line that is written twice counts once."""
        logs = [id_of(line, "agentId") if line.get("isSidechain") else "" for line in lines]
        found: dict[object, tuple[int, JsonObject]] = {}
        for index in in_order_of_time(lines, logs):
            line = lines[index]
            if _is_message(line):
                key = (id_of(line, "uuid"), repr(line["message"].get("content"))) if "uuid" in line else index
                found.setdefault(key, (index, {"role": type_of(line), **line["message"]}))
            elif blocks := _attached_file(line):
                found.setdefault(repr(blocks), (index, {"role": "system", "content": blocks}))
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
            elif not (_is_message(line) or type_of(line) in _BOOKKEEPING):
                pass_over(conversation, line, "event", type_of(line))


def _is_message(line: JsonObject) -> bool:
    message = body_of(line.get("message"))
    return "role" in message or (bool(message) and type_of(line) in ("user", "assistant"))


def _attached_file(line: JsonObject) -> list[JsonObject]:
    """Spell as a call of `Read` a file that the user named with `@` or edited, or that Claude Code loaded."""
    attachment, call_id = body_of(line.get("attachment")), _attachment_id(line)
    content = body_of(attachment.get("content"))
    shown = body_of(content.get("file")) or content
    path, text = first_of(attachment, "filename", "path"), shown.get("content", attachment.get("snippet"))
    if not (call_id and isinstance(path, str) and isinstance(text, str)):
        return []
    is_part = not shown or attachment.get("truncated") or shown.get("numLines") != shown.get("totalLines")
    arguments = {"file_path": path, **({"limit": len(text.splitlines())} if is_part else {})}
    return [
        {"type": "tool_use", "id": call_id, "name": "Read", "input": arguments},
        {"type": "tool_result", "tool_use_id": call_id, "content": text},
    ]


def _attachment_id(line: JsonObject) -> str:
    return id_of(line, "uuid") if "attachment" in line else ""


def _with_whole_output(message: JsonObject, line: JsonObject) -> JsonObject:
    """Add to the preview of a long output as much of it as the line keeps."""
    output = body_of(first_of(line, *_RESULT_COPIES)).get("stdout")
    match message.get("content"):
        case [{"content": str(preview)} as block] if output and preview.startswith("<persisted-output>"):
            return {**message, "content": [{**block, "content": f"{preview}\n{output}"}]}
    return message


def _attached(line: JsonObject) -> str:
    """Return what Claude Code put into the context itself, such as the output of a hook."""
    if type_of(line) == "system":
        return text_of(line.get("content"))
    attachment = body_of(line.get("attachment"))
    return text_of(
        body_of(body_of(attachment.get("content")).get("file")).get("content") or attachment or None
    )


def _calls_named(line: JsonObject) -> Iterator[str]:
    """Yield the ids of the calls that a line holds the result of, or reports on."""
    yield from filter(None, [_attachment_id(line)])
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


def _with_preserved(line: JsonObject, before: Mapping[str, object], gone: Mapping[str, object]) -> JsonObject:
    """Make a compaction name only lines that stay. `before` and `gone` give the parent of a line."""
    if not (gone and (metadata := dict(body_of(line.get("compactMetadata"))))):
        return line
    if listed := body_of(metadata.get("preservedMessages")):
        lists = {name: ids for name, ids in listed.items() if isinstance(ids, list)}
        left = {name: [each for each in ids if str(each) not in gone] for name, ids in lists.items()}
        metadata["preservedMessages"] = {**relinked(listed, gone, ["anchorUuid"]), **left}
    if segment := body_of(metadata.get("preservedSegment")):
        chain, uuid = {}, id_of(segment, "tailUuid")
        while uuid in before and uuid not in chain and id_of(segment, "headUuid") not in chain:
            chain[uuid], uuid = uuid not in gone, str(before[uuid])
        if stay := [each for each, stays in chain.items() if stays]:
            ends = {"headUuid": stay[-1], "tailUuid": stay[0]}
            metadata["preservedSegment"] = {**relinked(segment, gone, ["anchorUuid"]), **ends}
        elif chain:
            del metadata["preservedSegment"]
    return {**line, "compactMetadata": metadata}
