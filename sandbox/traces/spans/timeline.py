"""Merging the spans that show one call: a model's repeats the history, and a tool's repeats the call."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import inf
from typing import Literal

from sandbox.traces.spans.activity import Span, SpanActivity, SpanCall, SpanMessage, SpanResult
from sandbox.trajectory import scalars

_Role = Literal["system", "user", "assistant", "tool"]
_ROLES: dict[str, _Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "tool": "tool",
    "tool-response": "tool",
}

# From the surest sign that two sightings are one call to the weakest.
_KEYS: tuple[Callable[[SpanCall], Hashable], ...] = (
    lambda call: call.id and (call.id, call.signature),
    lambda call: call.signature if not call.hidden else "",
    lambda call: call.id,
    lambda call: call.tool,
)


@dataclass(slots=True, eq=False)
class RequestedCall:
    """A call that a model asked for."""

    call: SpanCall
    span: Span
    """The first to end among those that show it."""
    time: int
    turn: int
    thought: str
    earliest: float
    latest: float = inf
    """If the tool has a span, it starts between `earliest` and this."""
    result: str | None = None
    failed: bool = False


@dataclass(slots=True, eq=False)
class Utterance:
    """A text in a history that belongs to no call."""

    role: _Role
    text: str
    span: Span
    time: int
    call_id: str = ""
    """Of a result whose call no model span shows."""


@dataclass(slots=True)
class MergedHistory:
    """One history, from many model spans that each repeat what came before them."""

    entries: list[RequestedCall | Utterance] = field(default_factory=list)
    followers: list[tuple[RequestedCall | Utterance, RequestedCall | Utterance]] = field(default_factory=list)
    """Each entry, with the one that came next in the messages where it first appeared."""
    _requests: dict[Hashable, list[RequestedCall]] = field(default_factory=dict)
    _latest_by_id: dict[str, RequestedCall] = field(default_factory=dict)
    _texts: set[tuple[_Role, str]] = field(default_factory=set)

    def add(self, span: Span, activity: SpanActivity) -> None:
        """Take in what is new in a span. Spans must come in the order in which they ended."""
        taken: set[RequestedCall] = set()
        count = len(self.entries)
        shown: list[RequestedCall | Utterance] = []
        waiting = _UnansweredCalls()
        for messages, is_output in ((activity.inputs, False), (activity.outputs, True)):
            calls = [call for message in messages for call in message.calls]
            known = iter(self._recognise(calls, taken, span.start if is_output else None))
            for message in messages:
                shown += self._enter(message, known, waiting, span, is_output)
        new = set(self.entries[count:])
        self.followers += reversed([pair for pair in pairwise(shown) if pair[0] in new])

    def _recognise(
        self, calls: Sequence[SpanCall], taken: set[RequestedCall], since: int | None
    ) -> list[RequestedCall | None]:
        """Find the earlier request that each call repeats, if any.

        Output repeats only what a span inside this one showed, so nothing from before `since`. Input may
        repeat anything, even under another id: the Responses API has two for each call.
        """
        found: list[RequestedCall | None] = [None] * len(calls)
        cursors: dict[Hashable, Iterator[RequestedCall]] = {}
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
        message: SpanMessage,
        known: Iterator[RequestedCall | None],
        waiting: "_UnansweredCalls",
        span: Span,
        is_output: bool,
    ) -> Iterator[RequestedCall | Utterance]:
        time, turn = span.end if is_output else span.start, len(self.entries) + 1
        role, thought = _ROLES.get(message.role.lower(), "assistant"), ""
        requests = [next(known) for _ in message.calls]
        if self._is_new(role, message.text):
            if requests and requests[0] is None:
                thought = message.text
            else:
                self.entries.append(Utterance(role, message.text, span, time))
                yield self.entries[-1]
        for call, earlier in zip(message.calls, requests, strict=True):
            earliest = span.start if is_output else -inf
            request = earlier or self._keep(RequestedCall(call, span, time, turn, thought, earliest))
            if request.call.hidden and not call.hidden:
                request.call = call
            thought = ""
            waiting.add(request, call.id)
            yield request
        for result in message.results:
            if answered := waiting.answer(result) or self._latest_by_id.get(result.call_id):
                if answered.result is None:
                    answered.result, answered.failed = result.text, result.failed
                # An agent's span lists, as its input, messages from all through its life.
                answered.latest = min(answered.latest, span.end)
            elif result.text and self._is_new("tool", result.text):
                self.entries.append(Utterance("tool", result.text, span, time, result.call_id))
                yield self.entries[-1]

    def _keep(self, request: RequestedCall) -> RequestedCall:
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


class _UnansweredCalls:
    """The unanswered calls of the latest assistant turn."""

    def __init__(self) -> None:
        self._queues: dict[str | None, deque[RequestedCall]] = {}
        self._answered: set[RequestedCall] = set()

    def add(self, request: RequestedCall, call_id: str) -> None:
        if self._answered:
            self._queues, self._answered = {}, set()
        for key in {call_id, request.call.id, None}:
            self._queues.setdefault(key, deque()).append(request)

    def answer(self, result: SpanResult) -> RequestedCall | None:
        """Take the oldest request with the result's id, or else the oldest."""
        queue = self._queues.get(result.call_id) or self._queues.get(None)
        while queue:
            if (request := queue.popleft()) not in self._answered:
                self._answered.add(request)
                return request
        return None


@dataclass(slots=True, eq=False)
class ToolRun:
    """A call that a tool's span shows to have run."""

    call: SpanCall
    span: Span
    result: str | None
    error: str | None


def enclosing(spans: Sequence[Span], marked: set[str]) -> dict[str, str]:
    """Map each span to its nearest ancestor among `marked`, or to ""."""
    parents = {span.id: span.parent for span in spans if span.id}
    found = {"": ""}
    for start in parents:
        path, current = [], start
        while current not in found:
            found[current] = ""  # Ends the walk if the parents form a loop.
            path.append(current)
            current = parents.get(current, "")
        for span_id in reversed(path):
            parent = parents.get(span_id, "")
            found[span_id] = parent if parent in marked else found[parent]
    return found


def tool_runs(read: Sequence[tuple[Span, SpanActivity]]) -> list[ToolRun]:
    """List the calls that ran, in order. The nested spans of two tracers count as one call."""
    runs = [ToolRun(seen.call, span, seen.result, span.error) for span, seen in read if seen.call]
    by_span = {run.span.id: run for run in runs if run.span.id}
    agents = {span.id for span, activity in read if activity.is_agent}
    above = enclosing([span for span, _ in read], agents | by_span.keys())
    merged: dict[ToolRun, ToolRun] = {}
    for inner in sorted(runs, key=lambda run: (run.span.start, -run.span.end)):
        if (outer := by_span.get(above[inner.span.id])) is None:
            continue
        outer = merged.get(outer, outer)
        if outer is not inner and _is_same(outer.call, inner.call):
            merged[inner] = outer
            outer.call = completed(outer.call, inner.call)
            outer.result = inner.result if outer.result is None else outer.result
    return [run for run in runs if run not in merged]


def _is_same(outer: SpanCall, inner: SpanCall) -> bool:
    if outer.tool != inner.tool or (outer.id and inner.id and outer.id != inner.id):
        return False
    return outer.hidden or inner.hidden or outer.args == inner.args


def completed(call: SpanCall, other: SpanCall) -> SpanCall:
    """Return `call`, with what it lacks taken from another span's account of it."""
    fuller = other if call.hidden and (not other.hidden or not call.args) else call
    return replace(fuller, id=call.id or other.id, tool=call.tool)


def pair_runs(runs: Sequence[ToolRun], requests: Sequence[RequestedCall]) -> Mapping[RequestedCall, ToolRun]:
    """Find the run that carried out each request. Both come in time order."""
    paired: dict[RequestedCall, ToolRun] = {}
    # The last round ignores time, since the clocks of two processes may disagree.
    for key, is_timed in [*((key, True) for key in _KEYS), (_KEYS[0], False)]:
        queues: dict[Hashable, deque[RequestedCall]] = {}
        for request in requests:
            if request not in paired and (value := key(request.call)):
                queues.setdefault(value, deque()).append(request)
        done = set(paired.values())
        for run in runs:
            if run in done or not (queue := queues.get(key(run.call))):
                continue
            while is_timed and queue and _is_over(queue[0], run):
                queue.popleft()
            if queue and (not is_timed or _fits(queue[0], run)):
                paired[queue.popleft()] = run
    return paired


def _is_over(request: RequestedCall, run: ToolRun) -> bool:
    return request.latest < run.span.start


def _fits(request: RequestedCall, run: ToolRun) -> bool:
    """Say whether a run can be a request's. A framework may add defaults, but never drops a value."""
    if request.earliest > run.span.start:
        return False
    asked, ran = request.call, run.call
    if asked.id and asked.id == ran.id and asked.tool == ran.tool:
        return True
    return asked.hidden or ran.hidden or set(scalars(asked.args)) <= set(scalars(ran.args))
