"""Codex's rollout files: the items of the Responses API, among events that repeat them for the screen."""

import json
import shlex
from collections.abc import Iterator, Sequence, Set
from itertools import accumulate, compress, pairwise

from sandbox.files.documents import Document
from sandbox.matching.masking import mask_document
from sandbox.record import Record
from sandbox.traces.agent_logs import in_order_of_time, lines_of, placed_record, rewritten
from sandbox.traces.conversation import Conversation, HistoryCall
from sandbox.traces.formats.openai_responses import COMPACTIONS, OpenAIResponses
from sandbox.traces.messages import JsonObject, body_of, id_of, objects, role_of, text_of, type_of, without
from sandbox.traces.protocol import Edit, LogLink
from sandbox.traces.signs import quoted
from sandbox.traces.transcript import pass_over
from sandbox.trajectory import Action, Json

_RESPONSES = OpenAIResponses()
_SETTINGS = ("session_meta", "turn_context")
_LINES = (*_SETTINGS, "response_item", "event_msg", "compacted", "world_state", "token_usage_record")
# Their events carry an id that the item does not have.
_HOSTED = ("web_search", "image_generation")
_ITEMS_THAT_RUN = ("commandexecution", "filechange", "mcptoolcall", "dynamictoolcall")
_HISTORY_LISTS = ("replacement_history", "replacement_history_metadata")
_OWN_HISTORY = "subagent_history_start_ordinal"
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
        # A summary hides nothing where the log has the turns that it stands for.
        first_call = next((at for at, (_, item) in enumerate(items) if "call_id" in item), len(items))
        items[first_call:] = [each for each in items[first_call:] if type_of(each[1]) not in COMPACTIONS]
        conversation = _conversation([_as_heard(item) for _, item in items], document.where)
        scripts = _scripts_of_events(lines, conversation.calls)
        for index, script in scripts.items():
            _add_command(script, _payload(lines[index]))
        for call in conversation.calls:
            if call.action.tool == "web_search" and call.result == "missing":
                call.result = "shown"  # Codex never keeps the pages, and they are public.
        self._note_what_is_missing(conversation, lines, {_call_id(_payload(lines[at])) for at in scripts})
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
        scripts = _scripts_of_events(lines, calls)
        result: list[JsonObject] = []
        tainted = False
        for index, line in enumerate(lines):
            payload, new = _payload(line), [line]
            call_id = scripts[index].id if index in scripts else _call_id(payload)
            if index in edited:
                typed = [payload if item == payload else _as_stored(item) for item in edited[index]]
                new = [{**line, "payload": item} if "payload" in line else item for item in typed]
            elif call_id in dropped or type_of(payload).startswith(unused):
                new = []
            elif call_id in redacted:
                new = [body_of(mask_document(line, edit.redact))]
            elif tainted and objects(payload.get("replacement_history")):
                new = [{**line, "payload": _without_erased(payload, dropped)}]
            masked = [body_of(mask_document(each, edit.mask)) for each in new]
            tainted = tainted or masked != [line]
            result += masked
        return [line for log in _logs(result) for line in _renumbered(log)] if tainted else result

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

    def _note_what_is_missing(
        self, conversation: Conversation, lines: Sequence[JsonObject], scripted: Set[str]
    ) -> None:
        links = list(filter(None, map(self.link, lines)))
        logs, calls = {link.id for link in links}, {call.id for call in conversation.calls} | scripted
        hosted = _hosted(conversation.calls)
        if conversation.calls and (absent := _earlier_log(lines[0], links)):
            conversation.cannot_see(absent)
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


def _earlier_log(header: JsonObject, links: Sequence[LogLink]) -> str:
    """Say which log a thread goes on from, if any. A fork only points to its history."""
    if links and links[0].parent:
        return "this is a sub-agent's log, read without that of its session"
    is_fork = _payload(header).get("history_base")
    return "the thread's earlier turns are in another file (history_base)" if is_fork else ""


def _scripts_of_events(lines: Sequence[JsonObject], calls: Sequence[HistoryCall]) -> dict[int, HistoryCall]:
    """Find the lines that tell of a call from inside a script of code mode, each with that script."""
    by_id, found = {call.id: call for call in calls}, {}
    script = None
    for index, line in enumerate(lines):
        call_id = _call_id(_payload(line))
        if call := by_id.get(call_id):
            script = call if call.action.tool == "exec" and _is_item(line) else script
        elif call_id and script and type_of(line) == "event_msg":
            found[index] = script
    return found


def _add_command(script: HistoryCall, event: JsonObject) -> None:
    """Add to a script's step a command that it ran, which its text may only compute, and the output."""
    ran = body_of(event.get("item")) or event
    words = ran.get("command")
    if isinstance(words, list) and words:
        command = str(words[-1]) if words[-2:-1] in (["-lc"], ["-c"]) else shlex.join(map(str, words))
        spelt, code = json.dumps(command, ensure_ascii=False), script.action.text
        if command not in code and spelt not in code:
            added = f"{script.action.args.get('ran', '')}tools.exec_command({{cmd: {spelt}}});\n"
            script.action = Action(script.action.tool, {**script.action.args, "ran": added})
    if (output := text_of(ran.get("aggregated_output"))) not in script.observation:
        script.observation += f"\n{output}"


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


def _without_erased(compacted: JsonObject, dropped: Set[str]) -> JsonObject:
    """Take out of a compacted history the erased calls, and what is encrypted and may hold the value."""
    history = map(body_of, compacted["replacement_history"])
    stays = [_call_id(item) not in dropped and not _is_sealed(item) for item in history]
    # Codex refuses a history whose metadata have another length.
    lists = (name for name in _HISTORY_LISTS if isinstance(compacted.get(name), list))
    return {**compacted, **{name: list(compress(compacted[name], stays)) for name in lists}}


def _logs(lines: Sequence[JsonObject]) -> Iterator[Sequence[JsonObject]]:
    """Split joined logs at their headers. A sub-agent's may be followed by a copy of its parent's."""
    starts = [
        at
        for at, (before, line) in enumerate(pairwise(lines), 1)
        if type_of(line) == "session_meta" and not (type_of(before) == "session_meta" and line.get("ordinal"))
    ]
    return (lines[start:end] for start, end in pairwise([0, *starts, len(lines)]))


def _renumbered(log: Sequence[JsonObject]) -> list[JsonObject]:
    """Number the lines of one file without a gap, as Codex demands of a log that has ordinals."""
    old = [line["ordinal"] for line in log if isinstance(line.get("ordinal"), int)]
    if not old or len(old) < len(log):
        return list(log)
    lines: list[JsonObject] = [{**line, "ordinal": number} for number, line in enumerate(log, old[0])]
    if isinstance(own := _payload(log[0]).get(_OWN_HISTORY), int):
        header = {**_payload(log[0]), _OWN_HISTORY: old[0] + sum(number < own for number in old)}
        lines[0] = {**lines[0], "payload": header}
    return lines
