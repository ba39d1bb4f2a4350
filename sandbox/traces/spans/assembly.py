"""A trajectory from the spans of one trace."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sandbox.traces.spans import genai, openinference
from sandbox.traces.spans.activity import Activity, Call, joined
from sandbox.traces.spans.code_actions import code_actions
from sandbox.traces.spans.containers import EPOCH, Span
from sandbox.traces.spans.executions import Execution, completed, enclosing, executions, pair
from sandbox.traces.spans.history import History, Request, Said
from sandbox.trajectory import Action, Remark, Step, Traced, Trajectory, scalars

_CONVENTIONS = (genai.read, openinference.read)


@dataclass(slots=True, eq=False)
class _Made:
    """One call, from all that its tool span and the model spans say."""

    call: Call
    time: int
    result: str | None
    thought: str = ""
    turn: int = 0
    run: Execution | None = None


def assemble(trace: str, spans: Sequence[Span]) -> Trajectory:
    """Steps are in the order in which they began, so a call to a sub-agent precedes the calls inside it."""
    # An exporter that retries sends a span twice.
    unique = {(span.id, span.name, span.start) if span.id else n: span for n, span in enumerate(spans)}
    spans = sorted(unique.values(), key=lambda span: (span.start, span.end))
    read = [(span, _activity(span)) for span in spans]
    runs = executions(read)
    callers = enclosing(spans, {span.id for span, activity in read if activity.call or activity.is_agent})
    code = [_Made(*action) for action in code_actions(read)]
    timeline = sorted([*code, *_timeline(read, runs)], key=lambda item: item.time)
    calls = [entry for entry in timeline if isinstance(entry, _Made)]
    batches = _batches(calls, callers)
    steps = tuple(_step(number, made, batches.get(made, 0)) for number, made in enumerate(calls, 1))
    remarks = list(_remarks(timeline))
    if asked := next((remark for remark in remarks if remark.role == "user"), None):
        remarks.remove(asked)
    task = asked.text if asked else next((activity.request for _, activity in read if activity.request), "")
    blind_spots = tuple(_blind_spots(read, bool(steps)))
    if code:
        blind_spots += ("the agent ran code outside its tools, and no span shows what its variables held",)
    return Trajectory(trace, task, steps, remarks=tuple(remarks), blind_spots=blind_spots)


def _activity(span: Span) -> Activity:
    """One span may follow both conventions."""
    whole, *others = (read(span) for read in _CONVENTIONS)
    for other in others:
        whole.call = (
            completed(whole.call, other.call) if whole.call and other.call else whole.call or other.call
        )
        whole.result = other.result if whole.result is None else whole.result
        whole.inputs = max(whole.inputs, other.inputs, key=len)
        whole.outputs = whole.outputs or other.outputs
        whole.request = whole.request or other.request
        whole.is_agent |= other.is_agent
        whole.cut_short |= other.cut_short
    return whole


def _timeline(read: Sequence[tuple[Span, Activity]], runs: Sequence[Execution]) -> list[_Made | Said]:
    history = History()
    for span, activity in sorted(read, key=lambda item: (item[0].end, -item[0].start)):
        history.add(span, activity)
    paired = pair(runs, [entry for entry in history.entries if isinstance(entry, Request)])
    placed = {
        entry: _made(entry, paired.get(entry)) if isinstance(entry, Request) else entry
        for entry in history.entries
    }
    # What is first seen as history happened before whatever follows it there.
    for entry, follower in history.followers:
        if entry not in paired:
            placed[entry].time = min(placed[entry].time, placed[follower].time)
    requested = set(paired.values())
    unasked = [_Made(run.call, run.span.start, run.result, run=run) for run in runs if run not in requested]
    by_id = {made.call.id: made for made in unasked if made.call.id}
    timeline: list[_Made | Said] = []
    for item in placed.values():
        if isinstance(item, Said) and (made := by_id.pop(item.call_id, None)):
            made.result = item.text if made.result is None else made.result
        else:
            timeline.append(item)
    return sorted([*timeline, *unasked], key=lambda item: item.time)


def _made(request: Request, run: Execution | None) -> _Made:
    if run is None:
        return _Made(request.call, request.time, request.result, request.thought, request.turn)
    result = request.result if run.result is None else run.result
    return _Made(
        completed(run.call, request.call), run.span.start, result, request.thought, request.turn, run
    )


def _batches(calls: Sequence[_Made], callers: Mapping[str, str]) -> dict[_Made, int]:
    """Calls of one model turn, or calls under one caller that were all running at one moment.

    Overlap is not transitive: beside one slow call, a second can end and a third use its result.
    """
    turns = Counter(made.turn for made in calls)
    groups: dict[int | _Made, list[_Made]] = {}
    running: dict[str, tuple[_Made, int]] = {}
    for made in calls:
        if made.turn and turns[made.turn] > 1:
            groups.setdefault(made.turn, []).append(made)
        elif made.run:
            span = made.run.span
            leader, first_end = running.get(callers[span.id], (made, span.end))
            if span.start >= first_end:
                leader, first_end = made, span.end
            running[callers[span.id]] = leader, min(first_end, span.end)
            groups.setdefault(leader, []).append(made)
    together = (group for group in groups.values() if len(group) > 1)
    return {made: batch for batch, group in enumerate(together, 1) for made in group}


def _step(number: int, made: _Made, batch: int) -> Step:
    observation, error = made.result or "", made.run.error if made.run else None
    outcome: Literal["shown", "failed", "missing"] = "missing" if made.result is None else "shown"
    if error is not None:
        outcome = "failed"
        observation = observation if error in observation else joined(observation, error)
    time = (EPOCH + timedelta(microseconds=made.time // 1000)).isoformat() if made.time else ""
    traced = Traced(made.call.id, time, batch, outcome, made.call.hidden)
    return Step(number, made.thought, Action(made.call.tool, made.call.args), observation, traced=traced)


def _remarks(timeline: Sequence[_Made | Said]) -> Iterator[Remark]:
    """A sub-agent's prompt and answer are its caller's argument and result, and not said a second time.

    Time tells which they are, since not every framework puts a sub-agent's spans under the call to it.
    """
    held_until: dict[str | None, int] = {}
    count = 0
    for entry in timeline:
        if isinstance(entry, Said):
            if entry.time >= held_until.get(entry.text, 0):
                yield Remark(entry.role, entry.text, count)
            continue
        count += 1
        if entry.run:
            for text in (entry.result, *scalars(entry.call.args)):
                held_until[text] = max(held_until.get(text, 0), entry.run.span.end)


def _blind_spots(read: Sequence[tuple[Span, Activity]], has_steps: bool) -> Iterator[str]:
    answers = (message for _, activity in read for message in activity.outputs if message.role != "tool")
    if not has_steps and not any(message.text for message in answers):
        yield "no span shows a tool call or what a model answered"
    if any(activity.cut_short for _, activity in read):
        yield "a model span's messages were cut short"
    if any(span.dropped_attributes and (activity.inputs or activity.outputs) for span, activity in read):
        yield "the tracer dropped attributes of a model span"
