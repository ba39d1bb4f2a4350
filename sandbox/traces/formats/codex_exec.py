"""What `codex exec --json` prints: an event when an item of a turn starts, changes and is complete."""

from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.agent_logs import lines_of
from sandbox.traces.conversation import HistoryCall
from sandbox.traces.messages import JsonObject, action_of, body_of, first_of, id_of, type_of
from sandbox.traces.transcript import Transcript, pass_over
from sandbox.trajectory import Action

_STARTS = ("thread.started", "turn.started")
_OF_ITEMS = ("item.started", "item.updated", "item.completed")
_BOOKKEEPING = (*_STARTS, "turn.completed", "turn.failed", "error")
_WORDS = ("agent_message", "assistant_message", "reasoning", "plan")


class CodexExecStream:
    """The format of that output. It is read-only, and has neither the prompt nor the text of a patch."""

    name = "codex-exec"

    def claim(self, value: object) -> bool:
        """Claim a list that has an event of the stream among its first."""
        return isinstance(value, list) and any(map(self.is_event, value[:3]))

    def is_event(self, value: object) -> bool:
        """Say whether a value starts a thread, or tells of an item."""
        kind, line = type_of(value), body_of(value)
        return (kind == "thread.started" and "thread_id" in line) or (kind in _OF_ITEMS and "item" in line)

    def read(self, document: Document) -> Record:
        """Read each item where it starts, in the last state that the stream shows."""
        transcript, turn = Transcript(), 0
        items: dict[tuple[int, object], JsonObject] = {}
        for number, line in enumerate(lines_of(document)):
            turn += type_of(line) in _STARTS  # A resumed thread numbers its items anew.
            if type_of(line) in _OF_ITEMS:
                item = body_of(line.get("item"))
                items[turn, id_of(item, "id") or number] = item
            elif type_of(line) not in _BOOKKEEPING:
                pass_over(transcript.conversation, line, "event", type_of(line))
        for item in items.values():
            _read_item(transcript, item)
        return transcript.record()


def _read_item(transcript: Transcript, item: JsonObject) -> None:
    kind = id_of(item, "type", "item_type")
    if kind in _WORDS:
        transcript.say("assistant", item.get("text"))
    elif kind == "collab_tool_call":
        transcript.conversation.cannot_see("the stream does not show what a sub-agent did")
    elif action := _action(kind, item):
        _answer(transcript, transcript.call(action, id_of(item, "id")), item)
    elif kind not in ("todo_list", "error"):
        pass_over(transcript.conversation, item, "item", kind)


def _action(kind: str, item: JsonObject) -> Action | None:
    match kind:
        case "command_execution":
            return Action("shell", {"command": item.get("command")})
        case "file_change":
            return Action("apply_patch", {"changes": item.get("changes")})
        case "mcp_tool_call":
            return action_of(f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments"))
        case "web_search":
            return Action("web_search", {"query": item.get("query"), **body_of(item.get("action"))})
    return None


def _answer(transcript: Transcript, call: HistoryCall, item: JsonObject) -> None:
    if item.get("status") == "in_progress":
        transcript.answer(call, None)
        return
    result = body_of(item.get("result"))
    shown = [
        first_of(item, "aggregated_output", "error"),
        result.get("content"),
        result.get("structured_content"),
    ]
    transcript.answer(call, shown, failed=item.get("status") in ("failed", "declined"))
