"""Turning the runs that a tracing service keeps, such as Langfuse or LangSmith, into spans and activities.

A service keeps what went into a model and came out of it as the SDK spelt it, not in a convention.
"""

import json
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal

from sandbox.errors import InputError
from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.traces.catalogue import FORMATS, strongest_claim
from sandbox.traces.messages import (
    JsonObject,
    body_of,
    decoded_json,
    first_of,
    objects,
    role_of,
    text_of,
    type_of,
)
from sandbox.traces.signs import sign_of_tool_use
from sandbox.traces.spans.activity import (
    Span,
    SpanActivity,
    SpanCall,
    SpanMessage,
    SpanResult,
    joined,
    read_call,
)
from sandbox.traces.spans.assembly import assemble
from sandbox.traces.spans.genai import read_genai_message
from sandbox.traces.transcript import Transcript, instant
from sandbox.trajectory import Trajectory, scalars

_SDK_NAMES = {
    *("langchain", "pydantic-ai", "gemini-contents", "bedrock-converse", "vercel-ai"),
    *("text-calls", "openai-chat", "anthropic-messages", "openai-responses"),
}
_SDK_FORMATS = [each for each in FORMATS if each.name in _SDK_NAMES]
_HOLDERS = (
    *("messages", "contents", "choices", "candidates", "generations"),
    *("message", "output", "input", "prompts"),
)
_ANSWER_TOOL = "final_result"
"""Pydantic AI has the model give a structured answer by calling this, and nothing runs."""


@dataclass(frozen=True, slots=True)
class ServiceRun:
    """One run of a model, of a tool, or of the chain or agent around them."""

    kind: Literal["model", "tool", "chain"]
    id: str
    parent: str
    name: str
    start: str
    """As `instant` reads it."""
    end: str
    input: Any
    output: Any
    error: str | None = None
    call_id: str = ""


def merge_runs(trace: str, runs: Sequence[ServiceRun]) -> Record:
    """Make the record of one trace, from its runs. Those that started at one time keep their order."""
    runs = sorted(runs, key=lambda run: instant(run.start))
    starts, read, times = [instant(run.start) for run in runs], [], {}
    for index, run in enumerate(runs):
        # The clock counts runs: one starts on an odd tick, and ends after the last that starts inside it.
        last = max(index, bisect_left(starts, instant(run.end)) - 1) if run.end else index
        span = Span(trace, run.id, run.parent, run.name, 2 * index + 1, 2 * last + 2, error=run.error)
        if run.kind == "tool":
            read.append(_tool(span, run))
            times[span.start] = run.start
        elif run.kind == "model":
            read.append((span, _generation(run.input, run.output)))
        else:
            read.append((span, SpanActivity()))
    # A chain's state holds calls from all through its life, so it is read after everything else.
    has_calls = any(seen.call or any(each.calls for each in seen.inputs + seen.outputs) for _, seen in read)
    states = (decoded_json(value) for run in runs if run.kind == "chain" for value in (run.input, run.output))
    for tick, state in enumerate(filter(sign_of_tool_use, states), 2 * len(runs) + 1):
        activity = _chain_state(state, has_calls)
        has_calls = has_calls or bool(activity.inputs)
        read.append((Span(trace, "", "", "", tick, tick), activity))
    return Record(assemble(trace, read, lambda tick: times.get(tick, "")))


def _tool(span: Span, run: ServiceRun) -> tuple[Span, SpanActivity]:
    output, call_id = run.output, run.call_id
    # LangChain's tools return a whole `ToolMessage`.
    if "tool_call_id" in (message := body_of(body_of(output).get("kwargs", output))):
        output, call_id = message.get("content"), str(message["tool_call_id"])
        if message.get("status") == "error":
            span = replace(span, error=span.error or "")
    result = None if output is None else text_of(output)
    return span, SpanActivity(read_call(call_id, run.name, run.input), result)


def _generation(given: object, reply: object) -> SpanActivity:
    activity = SpanActivity()
    activity.inputs = _messages(given, "user", activity)
    activity.outputs = _messages(reply, "assistant", activity)
    return activity


def _chain_state(state: object, has_calls: bool) -> SpanActivity:
    """Keep only a state's calls. It repeats them in many private shapes, which matter if none is known."""
    whole = _generation(state, None)
    return SpanActivity(
        inputs=[message for message in whole.inputs if message.calls or message.results],
        request=next((message.text for message in whole.inputs if message.role == "user"), ""),
        blind_spots=[] if has_calls else whole.blind_spots,
    )


def _messages(value: object, role: str, activity: SpanActivity) -> list[SpanMessage]:
    """Read a model's input (`role` is `user`) or output, and note in `activity` what was not understood."""
    value = decoded_json(value)
    messages = _unwrapped(value, role)
    if any(map(_is_otel, messages)):
        return list(_answers_as_text(read_genai_message(message, role) for message in messages))
    history = _read_history(body_of(value), messages)
    activity.blind_spots += history.blind_spots
    activity.unread += history.unread
    return list(_answers_as_text(_span_messages(history)))


def _read_history(body: JsonObject, messages: list[JsonObject]) -> Trajectory:
    prompt = {name: body[name] for name in ("system", "config", "systemInstruction") if name in body}
    request = {**prompt, "messages": messages}
    if messages and (chosen := strongest_claim(request, _SDK_FORMATS)[0]):
        # Services loosen the formats, and so does the reading below.
        with suppress(InputError):
            return chosen.read(Document(request, "")).trajectory
    transcript = Transcript()
    for message in messages:
        transcript.add_chat(message)
    return transcript.record().trajectory


def _span_messages(history: Trajectory) -> Iterator[SpanMessage]:
    """Spell a history as messages again: one for each remark, and one for each turn with its results."""
    yield SpanMessage("user", history.task)
    remarks = deque(history.remarks)
    for _, group in groupby(history.steps, key=lambda step: step.traced.batch or step.number):
        turn = list(group)
        while remarks and remarks[0].after < turn[0].number:
            remark = remarks.popleft()
            yield SpanMessage(remark.role, remark.text)
        calls = (SpanCall(step.traced.call_id, step.action.tool, step.action.args, False) for step in turn)
        results = (
            SpanResult(step.traced.call_id, step.observation, step.traced.result == "failed")
            for step in turn
            if step.traced.result != "missing"
        )
        yield SpanMessage("assistant", joined(*(step.thought for step in turn)), tuple(calls), tuple(results))
    yield from (SpanMessage(remark.role, remark.text) for remark in remarks)


def _answers_as_text(messages: Iterable[SpanMessage]) -> Iterator[SpanMessage]:
    """Turn each call of the answer tool into what the assistant said, and drop its acknowledgement."""
    ids: set[str] = set()
    for message in messages:
        answers = [call for call in message.calls if call.tool == _ANSWER_TOOL]
        ids.update(call.id for call in answers if call.id)
        yield replace(
            message,
            calls=tuple(call for call in message.calls if call not in answers),
            results=tuple(result for result in message.results if result.call_id not in ids),
        )
        yield from (SpanMessage("assistant", joined(*scalars(call.args))) for call in answers)


def _unwrapped(value: Any, role: str) -> list[JsonObject]:
    """Take the messages out of whatever holds them: a request, a response, a batch of one."""
    if isinstance(value, list):
        return [message for item in value for message in _unwrapped(item, role)]
    if not isinstance(value, dict):
        return [{"role": role, "content": str(value)}] if value else []
    if role_of(value) == "tool" and "function" in body_of(decoded_json(value.get("content"))):
        return []  # Langfuse lists the definitions of tools among the messages.
    if "role" in value or "kind" in value or "lc" in value:
        return [value]
    if "toolName" in value:
        return [{"role": "assistant", "content": [{**value, "type": "tool-call"}]}]
    if "parts" in body_of(value.get("content")):
        return [value["content"]]
    if calls := first_of(value, "tool_calls", "toolCalls") if "type" not in value else None:
        calls = decoded_json(calls)
        return (
            _unwrapped(calls, role)
            if "toolCalls" in value
            else [{**value, "role": role, "tool_calls": calls}]
        )
    if "message" not in value and type_of(value) not in ("", "LLMResult", "Generation"):
        return [value]
    if (held := first_of(value, *_HOLDERS, "text")) is not None:
        return _unwrapped(decoded_json(held), role)
    return (
        [value]
        if sign_of_tool_use(value)
        else [{"role": role, "content": json.dumps(value, ensure_ascii=False)}]
    )


def _is_otel(message: JsonObject) -> bool:
    return "role" in message and any(
        "type" in part and ("content" in part or type_of(part).startswith("tool_call"))
        for part in objects(message.get("parts"))
    )
