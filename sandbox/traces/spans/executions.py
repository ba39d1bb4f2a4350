"""The calls that tool spans show, each once, and which request of a model each one carries out."""

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from sandbox.traces.spans.activity import Activity, Call
from sandbox.traces.spans.containers import Span
from sandbox.traces.spans.history import Request
from sandbox.trajectory import scalars

# From the surest sign that two sightings are one call to the weakest.
_KEYS: tuple[Callable[[Call], Hashable], ...] = (
    lambda call: call.id and (call.id, call.signature),
    lambda call: call.signature if not call.hidden else "",
    lambda call: call.id,
    lambda call: call.tool,
)


@dataclass(slots=True, eq=False)
class Execution:
    call: Call
    span: Span
    result: str | None
    error: str | None


def enclosing(spans: Sequence[Span], marked: set[str]) -> dict[str, str]:
    """For each span, its nearest ancestor among `marked`, or ""."""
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


def executions(read: Sequence[tuple[Span, Activity]]) -> list[Execution]:
    """In the order given. Two instrumentations of one call nest their spans, and count once."""
    runs = [Execution(seen.call, span, seen.result, span.error) for span, seen in read if seen.call]
    by_span = {run.span.id: run for run in runs if run.span.id}
    agents = {span.id for span, activity in read if activity.is_agent}
    above = enclosing([span for span, _ in read], agents | by_span.keys())
    merged: dict[Execution, Execution] = {}
    for inner in sorted(runs, key=lambda run: (run.span.start, -run.span.end)):
        if (outer := by_span.get(above[inner.span.id])) is None:
            continue
        outer = merged.get(outer, outer)
        if outer is not inner and _is_same(outer.call, inner.call):
            merged[inner] = outer
            outer.call = completed(outer.call, inner.call)
            outer.result = inner.result if outer.result is None else outer.result
    return [run for run in runs if run not in merged]


def _is_same(outer: Call, inner: Call) -> bool:
    if outer.tool != inner.tool or (outer.id and inner.id and outer.id != inner.id):
        return False
    return outer.hidden or inner.hidden or outer.args == inner.args


def completed(call: Call, other: Call) -> Call:
    """`call`, with what it lacks taken from another sighting of it."""
    fuller = other if call.hidden and (not other.hidden or not call.args) else call
    return replace(fuller, id=call.id or other.id, tool=call.tool)


def pair(runs: Sequence[Execution], requests: Sequence[Request]) -> Mapping[Request, Execution]:
    """Both come in time order."""
    paired: dict[Request, Execution] = {}
    # The last round ignores time, since the clocks of two processes may disagree.
    for key, is_timed in [*((key, True) for key in _KEYS), (_KEYS[0], False)]:
        queues: dict[Hashable, deque[Request]] = {}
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


def _is_over(request: Request, run: Execution) -> bool:
    return request.latest < run.span.start


def _fits(request: Request, run: Execution) -> bool:
    """A framework may add defaults to a call. A value that is missing means another call."""
    if request.earliest > run.span.start:
        return False
    asked, ran = request.call, run.call
    if asked.id and asked.id == ran.id and asked.tool == ran.tool:
        return True
    return asked.hidden or ran.hidden or set(scalars(asked.args)) <= set(scalars(ran.args))
