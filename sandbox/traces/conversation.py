"""Turning a history of messages into steps and remarks, each step with the places that it came from.

A format tells a `Conversation` what it meets, in order. `read` and `rewrite` share that one reading, so
they cannot disagree about which step is which.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from sandbox.record import Record
from sandbox.traces.messages import JsonObject, body_of, objects, text_of, type_of
from sandbox.traces.signs import looks_like_tool_use, names_a_call, quoted
from sandbox.trajectory import Action, Remark, Step, Traced, Trajectory, UnreadPart, keys, scalars

EntryPath: TypeAlias = tuple[int | str, ...]
"""A path from the list of entries: `(3,)` or `(3, "content", 0)`."""

REPLY_ALONE = "this is a model's reply, without the request that shows what the model had read"

_CLEARED = re.compile(r"\s*(?:\[Old tool result content cleared]|<tool_output_masked>)")
"""What agents leave of a result that the model has read, to save room."""
_PLAIN_PARTS = {"text", "input_text", "output_text", "refusal", "summary_text", "reasoning_text"}
_MEDIA_PARTS = {"image", "image_url", "input_image", "input_audio", "output_audio", "audio"}
_FILE_PARTS = {"file", "input_file", "document", "container_upload"}


@dataclass(slots=True, eq=False)
class Thought:
    """What the assistant wrote before one or more calls."""

    texts: list[str] = field(default_factory=list)
    places: list[EntryPath] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class HistoryCall:
    """One tool call of a history, with its result once that has been met."""

    number: int
    id: str
    action: Action
    thought: Thought
    turn: int
    places: list[EntryPath]
    """Of the call itself, then of its result."""
    observation: str = ""
    result: Literal["shown", "failed", "missing"] = "missing"
    answered: bool = False


@dataclass(frozen=True, slots=True)
class SealedReasoning:
    """Reasoning that the provider signed or encrypted, so it can be removed but not edited."""

    place: EntryPath
    step: int
    """The step that it comes before."""
    readable: bool
    bound: bool = False
    """Its signature covers the history before it, so it cannot outlive an edit there."""


@dataclass(frozen=True, slots=True)
class HistoryResult:
    """A tool's result, as a history holds it."""

    place: EntryPath
    text: str | None
    """None where the history leaves it out."""
    failed: bool = False
    tool: str = ""


class Conversation:
    """The calls, thoughts and remarks of a history, collected in the order in which they are met."""

    def __init__(self) -> None:
        self.calls: list[HistoryCall] = []
        self.sealed: list[SealedReasoning] = []
        self._task: str | None = None
        self._remarks: list[Remark | None] = []
        self._blind_spots: dict[str, None] = {}
        self._unread: list[UnreadPart] = []
        self._hidden_sources: dict[str, int] = {}
        """What the model was given and the history does not show, with the number of calls before it."""
        self._latest: dict[str, HistoryCall] = {}
        self._thought = Thought()
        self._turn: list[HistoryCall] = []
        self._turn_over = False
        self._waiting: defaultdict[str, list[deque[HistoryCall]]] = defaultdict(list)
        """Unanswered calls by id, a queue for each turn."""
        self._strays: list[tuple[int, HistoryResult]] = []
        """Results that named no call, each with the index of the remark that stands in for it."""

    def cannot_see(self, what: str) -> None:
        """Note something that the history leaves out, so that no verdict on it is `clean`."""
        self._blind_spots[what] = None

    def cannot_read(self, what: str) -> None:
        """Note a text that only the model saw. It is a blind spot if a call follows, which may send it."""
        self._hidden_sources.setdefault(what, len(self.calls))

    def not_understood(self, value: JsonObject, noun: str) -> None:
        """Keep an item or a block of an unknown type, which `noun` names: "an item"."""
        name = f"{noun} of type {quoted(type_of(value))}"
        if looks_like_tool_use(value):
            self.cannot_see(f"{name} looks like tool use, and was not understood")
        self._unread.append(UnreadPart(name, "\n".join([text_of(value), *scalars(value), *keys(value)])))

    def check_parts(self, role: str, content: object, known: Collection[str] = ()) -> None:
        """Note the parts of a provider's message that are neither text, media, nor of a `known` type."""
        for part in objects(content):
            kind = type_of(part)
            if kind in _FILE_PARTS:
                if _hides_its_text(part):
                    self.cannot_read(f"the text of an attached file ({kind}) is not shown")
            elif kind in known or kind in _PLAIN_PARTS or kind in _MEDIA_PARTS or names_a_call(part):
                continue
            # What others say to the model goes nowhere, and is read as text.
            elif role == "assistant" or looks_like_tool_use(part):
                self.not_understood(part, "a block")

    def check_fields(self, message: JsonObject, known: Collection[str]) -> None:
        """Note the fields of a message without calls that look like tool use, beyond the `known` ones."""
        for name, value in message.items():
            if name not in known and looks_like_tool_use({name: value}):
                self.cannot_see(
                    f"a message's field {quoted(name)} looks like tool use, and was not understood"
                )

    def hear(self, text: str) -> None:
        """Add a text that came from neither the user nor a call, such as another agent's message."""
        if text:
            self._remarks.append(Remark("tool", text, len(self.calls)))

    def say(self, role: str, content: object, place: EntryPath = ()) -> None:
        """Add a message. The assistant's is a thought, and the user's first is the task."""
        text = text_of(content)
        if any(map(names_a_call, objects(content))):
            self.cannot_see("a message holds tool calls or results in another format, which are not steps")
        if role == "assistant":
            self.think(text, place)
            return
        self._close_thought()
        self.end_turn()
        if role == "user" and self._task is None:
            self._task = text
        elif text:
            self._remarks.append(Remark("user" if role == "user" else "system", text, len(self.calls)))

    def think(self, text: str, place: EntryPath) -> None:
        """Add to the thought that comes before the next call."""
        self._thought.texts += [text] if text else []
        self._thought.places.append(place)

    def seal(self, place: EntryPath, *, readable: bool, bound: bool = False) -> None:
        """Mark a place as reasoning that can be removed but not edited."""
        self.sealed.append(SealedReasoning(place, len(self.calls) + 1, readable, bound))

    def end_turn(self) -> None:
        """Note that the next call was not made together with those before it."""
        self._turn_over = True

    def call(self, call_id: str, action: Action, place: EntryPath) -> HistoryCall:
        """Add a tool call, which becomes the next step."""
        if self._turn_over:
            self._pair_by_position()
            self._turn, self._turn_over = [], False
        number = len(self.calls) + 1
        thought = self._turn[-1].thought if self._turn and not self._thought.places else self._thought
        thought.steps.append(number)
        call = HistoryCall(
            number, call_id, action, thought, self._turn[0].number if self._turn else number, [place]
        )
        self._thought = Thought()
        self.calls.append(call)
        self._turn.append(call)
        if call_id:
            self._latest[call_id] = call
            queues = self._waiting[call_id]
            if not queues or queues[-1][0].turn != call.turn:
                queues.append(deque())
            queues[-1].append(call)
        return call

    def answer(self, call_id: str, result: HistoryResult) -> None:
        """Give a result to the oldest unanswered call of that id, in the latest turn that has one.

        If all are answered, it is one more result of the last: a long-running tool gives several.
        """
        self._close_thought()
        self.end_turn()
        queues = self._waiting[call_id]
        while queues:
            call = queues[-1].popleft()
            if not queues[-1]:
                queues.pop()
            if not call.answered:
                self.settle(call, result)
                return
        if earlier := self._latest.get(call_id):
            text = "\n".join(filter(None, (earlier.observation, result.text)))
            # A failure must not hide that an earlier part went through.
            failed = result.failed and earlier.result == "failed"
            self.settle(earlier, HistoryResult(result.place, text, failed))
            return
        self._strays.append((len(self._remarks), result))
        self._remarks.append(Remark("tool", result.text, len(self.calls)) if result.text else None)

    def settle(self, call: HistoryCall, result: HistoryResult) -> None:
        """Give a result to a call that is already known."""
        self.end_turn()
        call.answered, call.observation = True, result.text or ""
        is_missing = result.text is None or _CLEARED.match(result.text)
        call.result = "failed" if result.failed else "missing" if is_missing else "shown"
        call.places.append(result.place)

    def finish(self) -> None:
        """End the history: a last thought becomes a remark, and stray results find their calls."""
        self._close_thought()
        self._pair_by_position()

    def record(self, value: object) -> Record:
        """Make the record of a finished conversation, which was read from `value`."""
        body = body_of(value)
        for name in ("output", "choices", "response"):
            if body.get(name) and isinstance(body[name], list | dict):
                self.cannot_see(f'"{name}" holds a reply that is not part of the history, and was not read')
        sizes = Counter(call.turn for call in self.calls)
        steps = tuple(_step(call, call.turn if sizes[call.turn] > 1 else 0) for call in self.calls)
        remarks = tuple(filter(None, self._remarks))
        for what, calls_before in self._hidden_sources.items():
            if calls_before < len(steps):
                self.cannot_see(what)
        return Record(
            Trajectory(
                _own_id(value),
                self._task or "",
                steps,
                remarks=remarks,
                blind_spots=tuple(self._blind_spots),
                unread=tuple(self._unread),
            )
        )

    def _close_thought(self) -> None:
        if self._thought.texts:
            self._remarks.append(Remark("assistant", "\n".join(self._thought.texts), len(self.calls)))
        self._thought = Thought()

    def _pair_by_position(self) -> None:
        """Pair stray results with calls once a turn is over, so that those with an id come first."""
        unanswered = deque(call for call in self._turn if not call.answered)
        by_tool: defaultdict[str, deque[HistoryCall]] = defaultdict(deque)
        for call in unanswered:
            by_tool[call.action.tool].append(call)
        for index, result in self._strays:
            queue = by_tool.get(result.tool, unanswered)
            while queue and queue[0].answered:
                queue.popleft()
            if queue:
                self.settle(queue.popleft(), result)
                self._remarks[index] = None
            else:
                self.cannot_see("the history holds a tool's result without its call")
        self._strays = []


def _hides_its_text(part: JsonObject) -> bool:
    """Say whether an attached file is only named, or is in a form that is not text, such as a PDF."""
    source = body_of(part.get("source") or part.get("file")) or part
    if any(map(source.get, ("file_id", "file_url", "url"))):
        return True
    return "[application/" in text_of(source)


def _step(call: HistoryCall, batch: int) -> Step:
    thought = "\n".join(call.thought.texts) if call.thought.steps[0] == call.number else ""
    traced = Traced(call_id=call.id, batch=batch, result=call.result)
    return Step(call.number, thought, call.action, call.observation, traced=traced)


def _own_id(value: object) -> str:
    body = body_of(value)
    candidates = (
        body_of(body.get("metadata")).get("trajectory_id"),
        body.get("trajectory_id"),
        body.get("id"),
    )
    return next((str(name) for name in candidates if type(name) in (str, int) and name != ""), "")
