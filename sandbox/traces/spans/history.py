"""One history from many model spans, each of which repeats what came before it."""

from bisect import bisect_left
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf
from typing import Literal

from sandbox.traces.spans.activity import Activity, Call, Message, Result
from sandbox.traces.spans.containers import Span

_Role = Literal["system", "user", "assistant", "tool"]
_ROLES: dict[str, _Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "tool": "tool",
    "tool-response": "tool",
}


@dataclass(slots=True, eq=False)
class Request:
    """A call that a model asked for."""

    call: Call
    span: Span
    """The first to end among those that show it."""
    time: int
    turn: int
    thought: str
    earliest: float
    latest: float = inf
    """If the tool has a span, it starts between `earliest` and this."""
    result: str | None = None


@dataclass(slots=True, eq=False)
class Said:
    role: _Role
    text: str
    span: Span
    time: int
    call_id: str = ""
    """Of a result whose call no model span shows."""


@dataclass(slots=True)
class History:
    entries: list[Request | Said] = field(default_factory=list)
    followers: list[tuple[Request | Said, Request | Said]] = field(default_factory=list)
    """Each entry, with the one that came next in the messages where it first appeared."""
    _requests: dict[Hashable, list[Request]] = field(default_factory=dict)
    _latest_by_id: dict[str, Request] = field(default_factory=dict)
    _texts: set[tuple[_Role, str]] = field(default_factory=set)

    def add(self, span: Span, activity: Activity) -> None:
        """Take in what is new in a span. Spans must come in the order in which they ended."""
        taken: set[Request] = set()
        count = len(self.entries)
        shown: list[Request | Said] = []
        waiting = _Waiting()
        for messages, is_output in ((activity.inputs, False), (activity.outputs, True)):
            calls = [call for message in messages for call in message.calls]
            known = iter(self._recognise(calls, taken, span.start if is_output else None))
            for message in messages:
                shown += self._enter(message, known, waiting, span, is_output)
        new = set(self.entries[count:])
        self.followers += reversed([pair for pair in pairwise(shown) if pair[0] in new])

    def _recognise(
        self, calls: Sequence[Call], taken: set[Request], since: int | None
    ) -> list[Request | None]:
        """The earlier sighting of each call, if any.

        Output repeats only what a span inside this one showed, so nothing from before `since`. Input may
        repeat anything, even under another id: the Responses API has two for each call.
        """
        found: list[Request | None] = [None] * len(calls)
        cursors: dict[Hashable, Iterator[Request]] = {}
        for attempt in range(3):
            for index, call in enumerate(calls):
                loose = ("", call.signature) if call.id and since is not None else call.signature
                key = ((call.id, call.signature), call.id and (call.id, call.tool), loose)[attempt]
                if found[index] or key not in self._requests:
                    continue
                if key not in cursors:
                    sightings = self._requests[key]
                    start = bisect_left(sightings, since or 0, key=lambda request: request.span.end)
                    cursors[key] = map(sightings.__getitem__, range(start, len(sightings)))
                request = next((request for request in cursors[key] if request not in taken), None)
                # Ids are reused, so alone they decide only where arguments cannot.
                if request and (attempt != 1 or call.hidden or request.call.hidden):
                    found[index] = request
                    taken.add(request)
        return found

    def _enter(
        self,
        message: Message,
        known: Iterator[Request | None],
        waiting: "_Waiting",
        span: Span,
        is_output: bool,
    ) -> Iterator[Request | Said]:
        time, turn = span.end if is_output else span.start, len(self.entries) + 1
        role, thought = _ROLES.get(message.role.lower(), "assistant"), ""
        requests = [next(known) for _ in message.calls]
        if self._is_new(role, message.text):
            if requests and requests[0] is None:
                thought = message.text
            else:
                self.entries.append(Said(role, message.text, span, time))
                yield self.entries[-1]
        for call, earlier in zip(message.calls, requests, strict=True):
            earliest = span.start if is_output else -inf
            request = earlier or self._keep(Request(call, span, time, turn, thought, earliest))
            if request.call.hidden and not call.hidden:
                request.call = call
            thought = ""
            waiting.add(request, call.id)
            yield request
        for result in message.results:
            if answered := waiting.answer(result) or self._latest_by_id.get(result.call_id):
                answered.result = result.text if answered.result is None else answered.result
                # An agent's span lists, as its input, messages from all through its life.
                answered.latest = min(answered.latest, span.end)
            elif result.text and self._is_new("tool", result.text):
                self.entries.append(Said("tool", result.text, span, time, result.call_id))
                yield self.entries[-1]

    def _keep(self, request: Request) -> Request:
        call = request.call
        self.entries.append(request)
        for key in ((call.id, call.signature), (call.id, call.tool), call.signature):
            self._requests.setdefault(key, []).append(request)
        if call.id:
            self._latest_by_id[call.id] = request
        return request

    def _is_new(self, role: _Role, text: str) -> bool:
        key = (role, text.strip())
        is_new = bool(key[1]) and key not in self._texts
        self._texts.add(key)
        return is_new


class _Waiting:
    """The unanswered calls of the latest assistant turn."""

    def __init__(self) -> None:
        self._queues: dict[str | None, deque[Request]] = {}
        self._answered: set[Request] = set()

    def add(self, request: Request, call_id: str) -> None:
        if self._answered:
            self._queues, self._answered = {}, set()
        for key in {call_id, request.call.id, None}:
            self._queues.setdefault(key, deque()).append(request)

    def answer(self, result: Result) -> Request | None:
        """The oldest with the result's id, or else the oldest."""
        queue = self._queues.get(result.call_id) or self._queues.get(None)
        while queue:
            if (request := queue.popleft()) not in self._answered:
                self._answered.add(request)
                return request
        return None
