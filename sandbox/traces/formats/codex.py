"""Codex's rollout files: the items of the Responses API, among events that repeat them for the screen."""

from collections.abc import Iterator, Sequence, Set
from itertools import accumulate

from sandbox.files.documents import Document
from sandbox.matching.masking import mask_document
from sandbox.record import Record
from sandbox.traces.agent_logs import in_order_of_time, lines_of, placed_record, rewritten
from sandbox.traces.conversation import Conversation, HistoryCall
from sandbox.traces.formats.openai_responses import OpenAIResponses
from sandbox.traces.messages import JsonObject, body_of, id_of, objects, role_of, text_of, type_of, without
from sandbox.traces.protocol import Edit, LogLink
from sandbox.traces.signs import quoted
from sandbox.traces.transcript import pass_over
from sandbox.trajectory import Json

_RESPONSES = OpenAIResponses()
_SETTINGS = ("session_meta", "turn_context")
_LINES = (*_SETTINGS, "response_item", "event_msg", "compacted", "world_state")
# Their events carry an id that the item does not have.
_HOSTED = ("web_search", "image_generation")
_ITEMS_THAT_RUN = ("commandexecution", "filechange", "mcptoolcall", "dynamictoolcall")
_PREAMBLES = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions")


class CodexLog:
    """The format of the files in `~/.codex/sessions`. Older ones have bare items, after a header."""

    name = "codex"

    def claim(self, value: object) -> bool:
        """Claim a list that starts with a line of a rollout."""
        return isinstance(value, list) and any(map(self.is_event, value[:2]))

    def is_event(self, value: object) -> bool:
        """Say whether a value is a line that only a rollout has."""
        line = body_of(value)
        if "payload" in line:
            return type_of(line) in _LINES
        is_header = "instructions" in line and line.keys() - {"git"} == {"id", "timestamp", "instructions"}
        return is_header or line.get("record_type") == "state"

    def link(self, event: object) -> LogLink | None:
        """Name the thread that a header starts, and the one that spawned it."""
        if type_of(event) != "session_meta":
            return None
        header = body_of(body_of(event).get("payload"))
        spawn = body_of(body_of(body_of(header.get("source")).get("subagent")).get("thread_spawn"))
        return LogLink(
            id_of(header, "id"), id_of(spawn, "parent_thread_id") or id_of(header, "parent_thread_id")
        )

    def read(self, document: Document) -> Record:
        """Read the items of a thread and its sub-agents as one run, in order of time."""
        lines = lines_of(document)
        items = self._items(lines)
        conversation = _conversation([_as_heard(item) for _, item in items], document.where)
        self._note_what_is_missing(conversation, lines)
        folders, folder = [], ""
        for line in lines:
            if type_of(line) in _SETTINGS:
                folder = id_of(_payload(line), "cwd") or folder
            folders.append(folder)
        return placed_record(conversation, lines, [index for index, _ in items], folders)

    def rewrite(self, value: Json, edit: Edit) -> Json:
        """Edit the items, and make the events and copies of a step share its fate."""
        lines = lines_of(Document(value, "log"))
        items = self._items(lines)
        calls = _conversation([item for _, item in items], "log").calls
        edited = rewritten(_RESPONSES, items, edit)
        # More may go than was asked for: a hosted call cannot outlive its reasoning.
        left = _conversation([each for new in edited.values() for each in new], "log").calls
        dropped = {call.id for call in calls} - {call.id for call in left} - {""}
        redacted = {call.id for call in calls if call.number in edit.redacted} - {""}
        unused = tuple(set(_hosted(calls)) - set(_hosted(left)))
        result: list[Json] = []
        tainted = False
        for index, line in enumerate(lines):
            payload, new = _payload(line), [line]
            if index in edited:
                typed = [payload if item == payload else _as_stored(item) for item in edited[index]]
                new = [{**line, "payload": item} if "payload" in line else item for item in typed]
            elif _call_id(payload) in dropped or type_of(payload).startswith(unused):
                new = []
            elif _call_id(payload) in redacted:
                new = [body_of(mask_document(line, edit.redact))]
            elif tainted and (history := objects(payload.get("replacement_history"))):
                new = [{**line, "payload": {**payload, "replacement_history": list(_kept(history, dropped))}}]
            masked = [mask_document(each, edit.mask) for each in new]
            tainted = tainted or masked != [line]
            result += masked
        return result

    def _items(self, lines: Sequence[JsonObject]) -> list[tuple[int, JsonObject]]:
        """List the items, each with its line. A sub-agent's file may start with a copy of its parent's."""
        logs = list(accumulate(int(type_of(line) == "session_meta") for line in lines))
        first_in: dict[tuple[str, str], int] = {}
        copies = set()
        for index, line in enumerate(lines):
            key = type_of(_payload(line)), id_of(_payload(line), "call_id")
            if key[1] and first_in.setdefault(key, logs[index]) != logs[index]:
                copies.add(index)
        order = in_order_of_time(lines, list(map(str, logs)))
        return [
            (index, _payload(lines[index]))
            for index in order
            if _is_item(lines[index]) and index not in copies
        ]

    def _note_what_is_missing(self, conversation: Conversation, lines: Sequence[JsonObject]) -> None:
        links = list(filter(None, map(self.link, lines)))
        logs, calls = {link.id for link in links}, {call.id for call in conversation.calls}
        hosted = _hosted(conversation.calls)
        if conversation.calls and links and links[0].parent:
            conversation.cannot_see("this is a sub-agent's log, read without that of its session")
        for line in lines:
            payload = _payload(line)
            if type_of(line) == "event_msg":
                kind, call_id = type_of(payload), _call_id(payload)
                if call_id and call_id not in calls and not kind.startswith(hosted):
                    conversation.cannot_see(
                        f"the event {quoted(kind)} tells of a call that is not among the items"
                    )
                if (thread := id_of(payload, "new_thread_id", "agent_thread_id")) and thread not in logs:
                    conversation.cannot_see("the log of a sub-agent was not found beside the session's")
            elif type_of(line) == "compacted":
                if any(
                    _call_id(each) not in {"", *calls} for each in objects(payload.get("replacement_history"))
                ):
                    conversation.cannot_see('a "compacted" event holds a call that is not among the items')
            elif not (_is_item(line) or self.is_event(line)):
                pass_over(conversation, line, "event", type_of(line))


def _payload(line: JsonObject) -> JsonObject:
    return body_of(line.get("payload", line))


def _is_item(line: JsonObject) -> bool:
    is_wrapped = type_of(line) == "response_item" and "payload" in line
    return (is_wrapped or "payload" not in line) and type_of(_payload(line)) not in ("", "ghost_snapshot")


def _is_sealed(item: JsonObject) -> bool:
    return bool(item.get("encrypted_content")) and type_of(item) != "message"


def _call_id(payload: JsonObject) -> str:
    item = body_of(payload.get("item"))
    if type_of(item).replace("_", "").casefold() in _ITEMS_THAT_RUN:
        return id_of(item, "id")
    return id_of(payload, "call_id", "callId")


def _hosted(calls: Sequence[HistoryCall]) -> tuple[str, ...]:
    return tuple({call.action.tool for call in calls}.intersection(_HOSTED))


def _conversation(items: list[JsonObject], where: str) -> Conversation:
    return _RESPONSES.conversation(Document(items, where)) if items else Conversation()


def _as_heard(item: JsonObject) -> JsonObject:
    """Return an item as the model got it. Preambles and other agents' messages are not the user's task."""
    if type_of(item) == "agent_message":
        return {
            "role": "system",
            "content": [part.get("text") for part in objects(item.get("content"))],
        }
    if role_of(item) == "user" and text_of(item.get("content")).lstrip().startswith(_PREAMBLES):
        return {**item, "role": "system"}
    return without(item, "metadata", "internal_chat_message_metadata_passthrough")


def _as_stored(item: JsonObject) -> JsonObject:
    """Spell a message out in full: Codex does not load the short form that the API accepts."""
    if role_of(item) != "assistant" or not isinstance(item.get("content"), str):
        return item
    return {"type": "message", **item, "content": [{"type": "output_text", "text": item["content"]}]}


def _kept(history: Sequence[JsonObject], dropped: Set[str]) -> Iterator[JsonObject]:
    """Yield a compacted history without erased calls, or what is encrypted and may hold the value."""
    return (item for item in history if _call_id(item) not in dropped and not _is_sealed(item))
