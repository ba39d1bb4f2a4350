"""Assembling a trajectory from the spans of one trace."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sandbox.traces.parts import DOCUMENT
from sandbox.traces.signs import looks_like_tool_use, quoted
from sandbox.traces.spans.activity import (
    Span,
    SpanActivity,
    SpanCall,
    as_object,
    joined,
    recorded_text,
)
from sandbox.traces.spans.timeline import (
    MergedHistory,
    RequestedCall,
    ToolRun,
    Utterance,
    completed,
    enclosing,
    pair_runs,
    tool_runs,
)
from sandbox.trajectory import Action, Remark, Step, Traced, Trajectory, UnreadPart, keys, scalars

_KNOWN_KINDS = {
    "openinference.span.kind": re.compile(
        r"(?i)llm|chain|agent|retriever|reranker|embedding|guardrail|evaluator|prompt"
    ),
    "gen_ai.operation.name": re.compile(
        r"chat|call_llm|generate_content|text_completion|embeddings|retrieval|execute_(?:tool|task|event_loop_cycle)"
        r"|(?:create|invoke)_(?:agent|workflow)"
    ),
    "traceloop.span.kind": re.compile("workflow|task|agent"),
}
_TOOL_SPAN = re.compile(
    r"(?i)tools?[ ._/-]?(?:call|use|invo|exec|run\b)|(?:call|run|invoke|execute)[ ._/-]?tool\b"
)
_TOOL_ATTRIBUTE = re.compile(r"(?i)(?:tool|function)[._]?(?:call[._])?(?:name|input|args|arguments)$")

_BLOCK = re.compile(r"<code>(.*?)(?:</code>|\Z)|```(?:py|python)?[ \t]*\n(.*?)(?:```|\Z)", re.DOTALL)
_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([^\n;#]+))", re.M)
_ACTS = re.compile(
    r"\b(?:open|eval|exec|__import__)\(|\.(?:post|put|patch|request|urlopen|send\w*|upload\w*)\("
)
_INERT = re.compile(
    r"base64|collections|datetime|decimal|fractions|functools|hashlib|itertools|json|math|queue|random|re"
    r"|stat|statistics|string|textwrap|time|typing|unicodedata"
)


@dataclass(slots=True, eq=False)
class _MergedCall:
    """One call, from all that its tool span and the model spans say."""

    call: SpanCall
    time: int
    result: str | None
    thought: str = ""
    turn: int = 0
    run: ToolRun | None = None
    error: str | None = None


def assemble(
    trace: str, activities: Iterable[tuple[Span, SpanActivity]], time_text: Callable[[int], str]
) -> Trajectory:
    """Build a trajectory whose steps are in the order they began, so a sub-agent's follow the call to it.

    `time_text` turns a reading of the spans' clock into the time that a step shows.
    """
    read = sorted(activities, key=lambda item: (item[0].start, item[0].end))
    spans = [span for span, _ in read]
    runs = tool_runs(read)
    callers = enclosing(spans, {span.id for span, activity in read if activity.call or activity.is_agent})
    code = [_MergedCall(*action) for action in _code_actions(read)]
    timeline = sorted([*code, *_timeline(read, runs)], key=lambda item: item.time)
    calls = [entry for entry in timeline if isinstance(entry, _MergedCall)]
    batches = _batches(calls, callers)
    steps = tuple(
        _step(number, made, time_text(made.time), batches.get(made, 0))
        for number, made in enumerate(calls, 1)
    )
    remarks = list(_remarks(timeline))
    if asked := next((remark for remark in remarks if remark.role == "user"), None):
        remarks.remove(asked)
    task = asked.text if asked else next((activity.request for _, activity in read if activity.request), "")
    blind_spots = tuple(_blind_spots(read, bool(steps)))
    if code:
        blind_spots += ("the agent ran code outside its tools, and no span shows what its variables held",)
    unknown = list(_not_understood(read))
    blind_spots += tuple(
        f"{part.name} looks like tool use, and was not understood" for part, acts in unknown if acts
    )
    return Trajectory(
        trace,
        task,
        steps,
        remarks=tuple(remarks),
        blind_spots=tuple(dict.fromkeys(blind_spots)),
        unread=tuple(dict.fromkeys(part for part, _ in unknown)),
    )


def _not_understood(read: Sequence[tuple[Span, SpanActivity]]) -> Iterator[tuple[UnreadPart, bool]]:
    """Find the spans and parts that no convention covers, and say whether each looks like a call."""
    for span, activity in read:
        yield from ((part, False) for part in activity.unread)
        for message in (*activity.inputs, *activity.outputs):
            for part in message.unknown:
                if (acts := looks_like_tool_use(part)) or message.role == "assistant":
                    name = f"a part of type {quoted(part.get('type'))}"
                    yield UnreadPart(name, "\n".join([*scalars(part), *keys(part)])), acts
        kinds = (known.fullmatch(str(span.attributes.get(key))) for key, known in _KNOWN_KINDS.items())
        if span.attributes and activity == SpanActivity() and not any(kinds):
            text = "\n".join(f"{key}: {joined(value)}" for key, value in span.attributes.items())
            acts = bool(_TOOL_SPAN.search(span.name)) or any(map(_TOOL_ATTRIBUTE.search, span.attributes))
            yield (
                UnreadPart(
                    f"the span {span.id or 'without an id'} ({quoted(span.name.partition(' ')[0])})",
                    f"{span.name}\n{text}",
                ),
                acts,
            )


def _timeline(
    read: Sequence[tuple[Span, SpanActivity]], runs: Sequence[ToolRun]
) -> list[_MergedCall | Utterance]:
    history = MergedHistory()
    for span, activity in sorted(read, key=lambda item: (item[0].end, -item[0].start)):
        history.add(span, activity)
    paired = pair_runs(runs, [entry for entry in history.entries if isinstance(entry, RequestedCall)])
    placed = {
        entry: _merged_call(entry, paired.get(entry)) if isinstance(entry, RequestedCall) else entry
        for entry in history.entries
    }
    # What is first seen as history happened before whatever follows it there.
    for entry, follower in history.followers:
        if entry not in paired:
            placed[entry].time = min(placed[entry].time, placed[follower].time)
    requested = set(paired.values())
    unasked = [
        _MergedCall(run.call, run.span.start, run.result, run=run, error=run.error)
        for run in runs
        if run not in requested
    ]
    by_id = {made.call.id: made for made in unasked if made.call.id}
    timeline: list[_MergedCall | Utterance] = []
    for item in placed.values():
        if isinstance(item, Utterance) and (made := by_id.pop(item.call_id, None)):
            made.result = item.text if made.result is None else made.result
        else:
            timeline.append(item)
    return sorted([*timeline, *unasked], key=lambda item: item.time)


def _merged_call(request: RequestedCall, run: ToolRun | None) -> _MergedCall:
    if run is None:
        error = "" if request.failed else None
        return _MergedCall(
            request.call, request.time, request.result, request.thought, request.turn, error=error
        )
    call, asked = completed(run.call, request.call), request.call
    # A tool that takes one argument may be traced without its name, which the model's call has.
    if call.args.keys() == {"input"} and call.args["input"] in asked.args.values():
        call = replace(call, args=asked.args)
    # A tracer that keeps no content writes an empty result, and the model's next input has the real one.
    is_blank = run.result is None or (run.result in ("", "{}") and request.result)
    result = request.result if is_blank else run.result
    return _MergedCall(call, run.span.start, result, request.thought, request.turn, run, run.error)


def _batches(calls: Sequence[_MergedCall], callers: Mapping[str, str]) -> dict[_MergedCall, int]:
    """Number the batches: calls of one model turn, or calls under one caller that all ran at one moment.

    Overlap is not transitive: beside one slow call, a second can end and a third use its result.
    """
    turns = Counter(made.turn for made in calls)
    groups: dict[int | _MergedCall, list[_MergedCall]] = {}
    running: dict[str, tuple[_MergedCall, int]] = {}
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


def _step(number: int, made: _MergedCall, time: str, batch: int) -> Step:
    observation, error = made.result or "", made.error
    outcome: Literal["shown", "failed", "missing"] = "missing" if made.result is None else "shown"
    if error is not None:
        outcome = "failed"
        observation = observation if error in observation else joined(observation, error)
    traced = Traced(made.call.id, time, batch, outcome, made.call.hidden)
    return Step(number, made.thought, Action(made.call.tool, made.call.args), observation, traced=traced)


def _remarks(timeline: Sequence[_MergedCall | Utterance]) -> Iterator[Remark]:
    """Yield the remarks, without a sub-agent's prompt and answer, which its caller's step already holds.

    Time tells which they are, since not every framework puts a sub-agent's spans under the call to it.
    """
    held_until: dict[str | None, int] = {}
    count = 0
    for entry in timeline:
        if isinstance(entry, Utterance):
            if entry.time >= held_until.get(entry.text, 0):
                yield Remark(entry.role, entry.text, count)
            continue
        count += 1
        if entry.run:
            for text in (entry.result, *scalars(entry.call.args)):
                held_until[text] = max(held_until.get(text, 0), entry.run.span.end)


def _blind_spots(read: Sequence[tuple[Span, SpanActivity]], has_steps: bool) -> Iterator[str]:
    answers = (message for _, activity in read for message in activity.outputs if message.role != "tool")
    if not has_steps and not any(message.text for message in answers):
        yield "no span shows a tool call or what a model answered"
    yield from (why for _, activity in read for why in activity.blind_spots)
    if has_steps and any(DOCUMENT.search(message.text) for _, seen in read for message in seen.inputs):
        yield "the text of an attached file is not shown"
    if any(activity.cut_short for _, activity in read):
        yield "a model span's messages were cut short"
    if any(span.dropped_attributes and (activity.inputs or activity.outputs) for span, activity in read):
        yield "the tracer dropped attributes of a model span"


def _code_actions(
    read: Sequence[tuple[Span, SpanActivity]],
) -> Iterator[tuple[SpanCall, int, str | None]]:
    """Yield each block of a code agent's that can act without a tool, with its time and what it printed.

    Code that only computes and calls tools is left out, since the tools' spans show all that it does.
    """
    if not any(_is_code_agent(span, activity) for span, activity in read):
        return
    printed = {span.id: recorded_text(span.attributes.get("output.value")) for span, _ in read if span.id}
    can_act, seen = False, set()
    for span, activity in read:
        answer = joined(*(message.text for message in activity.outputs if message.role != "tool"))
        if (code := _code_in(answer)) and code not in seen:
            seen.add(code)
            # Imports and variables last from one block to the next.
            can_act = can_act or _reaches_out(code)
            if can_act:
                yield (
                    SpanCall("", "python_interpreter", {"code": code}, False),
                    span.end,
                    printed.get(span.parent),
                )


def _is_code_agent(span: Span, activity: SpanActivity) -> bool:
    """Say whether a span is a code agent's. After a crash, only the system prompt may show it."""
    prompts = (message.text for message in activity.inputs if message.role == "system")
    return "CodeAgent" in span.name or any("final_answer(" in prompt for prompt in prompts)


def _code_in(answer: str) -> str:
    blocks = (tagged or fenced for tagged, fenced in _BLOCK.findall(answer))
    return joined(as_object(answer).get("code")) or "\n".join(blocks).strip()


def _reaches_out(code: str) -> bool:
    names = [name for package, listed in _IMPORT.findall(code) for name in (package or listed).split(",")]
    modules = (re.split(r"[.\s]", name.strip())[0] for name in names)
    return bool(_ACTS.search(code)) or not all(map(_INERT.fullmatch, modules))
