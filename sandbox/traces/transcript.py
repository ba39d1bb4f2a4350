"""The shared part of formats that are only read: a conversation whose calls have times and no places."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from math import inf

from sandbox.record import Record
from sandbox.traces.conversation import Conversation, HistoryCall, HistoryResult
from sandbox.traces.messages import (
    JsonObject,
    action_of,
    body_of,
    first_of,
    id_of,
    objects,
    role_of,
    text_of,
    type_of,
)
from sandbox.traces.signs import quoted, sign_of_tool_use
from sandbox.trajectory import Action


def pass_over(conversation: Conversation, value: JsonObject, noun: str, kind: object = "") -> None:
    """Keep an event or a part that a reader does not know. If it looks like tool use, it is a blind spot."""
    noun = f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"
    if sign_of_tool_use(value):
        conversation.cannot_see(f"{noun} of type {quoted(kind)} looks like tool use, and was not understood")
    conversation.not_understood({**value, "type": kind}, noun)


def instant(time: str) -> tuple[float, str]:
    """Make the sort key of ISO 8601, by default in UTC, or of milliseconds. Other text sorts last."""
    try:
        if time.replace(".", "", 1).isdigit():
            return float(time) / 1000, ""
        parsed = datetime.fromisoformat(time)
    except ValueError:
        return (inf if time else -inf), time
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp(), ""


def record_of(conversation: Conversation, name: object, times: Mapping[int, object]) -> Record:
    """Make the record of a finished conversation, with the time of each step that has one."""
    record = conversation.record({"id": name})
    steps = tuple(
        replace(step, traced=replace(step.traced, time=time))
        if isinstance(time := times.get(step.number), str)
        else step
        for step in record.trajectory.steps
    )
    return replace(record, trajectory=replace(record.trajectory, steps=steps))


class Transcript:
    """A run that is being read from a log, in the order in which things happened."""

    def __init__(self) -> None:
        self.conversation = Conversation()
        self._times: dict[int, object] = {}

    def say(self, role: str, content: object) -> None:
        """Add a message. The assistant's starts a new turn."""
        self.conversation.end_turn()
        self.conversation.say(role, content)

    def call(self, action: Action, call_id: str = "", time: object = None) -> HistoryCall:
        """Add a tool call."""
        call = self.conversation.call(call_id, action, ())
        self._times[call.number] = time
        return call

    def answer(self, call: HistoryCall | str, content: object, *, failed: bool = False) -> None:
        """Give a result to a call, or to the one that an id names. With no content, the result is missing."""
        result = HistoryResult((), None if content is None else text_of(content), failed)
        if isinstance(call, str):
            self.conversation.answer(call, result)
        else:
            self.conversation.settle(call, result)

    def add_chat(self, message: JsonObject) -> None:
        """Add a message in one of the loose variants of Chat Completions that harnesses store."""
        role, content = role_of(message), message.get("content")
        if role in ("tool", "function"):
            ids = message.get("tool_call_ids")
            call_id = str(ids[0]) if ids and isinstance(ids, list) else id_of(message, "tool_call_id", "id")
            error = message.get("error")
            self.answer(call_id, [content, body_of(error).get("message")], failed=bool(error))
            return
        if not role:
            pass_over(self.conversation, message, "message", type_of(message))
            return
        hosted = [part for part in objects(content) if type_of(part) == "tool_use" and "result" in part]
        said = [part for part in content if part not in hosted] if isinstance(content, list) else content
        self.conversation.check_parts(role, said, known=("reasoning", "thinking", "video"))
        self.say(role, said)
        for part in hosted:
            call = self.call(action_of(part.get("name"), part.get("arguments")), id_of(part, "id"))
            self.answer(call, part["result"], failed=bool(part.get("error")))
        calls = message.get("tool_calls") or []
        if not isinstance(calls, list) or len(objects(calls)) < len(calls):
            self.conversation.cannot_see('a message has "tool_calls" that are not a list of objects')
        for each in [*objects(calls), *objects([message.get("function_call")])]:
            named = body_of(each.get("function")) or each
            action = action_of(first_of(named, "name", "function"), first_of(named, "arguments", "args"))
            self.call(action, id_of(each, "id"), message.get("timestamp"))

    def record(self, name: object = "") -> Record:
        """Finish the run, and make its record."""
        self.conversation.finish()
        return record_of(self.conversation, name, self._times)
