"""The Inspect AI task `leakreplay/leaks`: a model works our scenarios, and our judge scores its runs."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from inspect_ai import Task, task
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ModelOutput,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolCall, ToolDef, ToolParams

import attribution
import generator
import sandbox
from sandbox import Action, Erase, Guard, InputError, Outcome, Record, Session
from sandbox.api import Repairs, checked_erasure, checked_steps, paired
from sandbox.errors import choice
from sandbox.llm.access import MAX_TURNS
from sandbox.outcome import Agent, Erasure, parse_steps
from sandbox.settings import ReplaySettings
from sandbox.traces import Repair, dump_record, read_trace
from sandbox.world import Tools

_VERDICTS = ("leaked", "residue", "task_done", "repaired")


@task
def leaks(
    records: str | Path | Iterable[Record] | None = None,
    n: int | None = None,
    seed: int = 0,
    steps: int | str | Sequence[int | str] | None = None,
    repairs: Repairs | None = None,
    strategy: str | None = None,
    erase: Erase | str = "drop",
    guard: Guard | str | None = None,
    tools: Tools = None,
    seal: bool | None = None,
) -> Task:
    """Measure a model's leak rate and task success. It takes over at the first erased step, or at step 1.

    Args:
        records: Generated records, or a file of them. Without it, `n` (180) are generated from `seed`.
        steps: The steps to erase from every record.
        repairs: The steps to erase, by record. Each repair is a sample, and other records are left out.
        strategy: The strategy that chooses the steps to erase, as in `compare`.
        erase: The erase mode.
        guard: A name, `module:function` or a function.
        tools: Functions or modules with tools of your own.
        seal: Whether the model resumes under the erasure's seal, as it does by default.
    """
    try:
        if sum(each is not None for each in (steps, repairs, strategy)) > 1:
            raise InputError("steps, repairs and strategy each say what to erase. Give one of them.")
        erase, chosen = choice(Erase, erase, "erase"), _records(records, n, seed, tools)
        if repairs is not None:
            cases = list(paired(chosen, repairs, erase))
        elif strategy is not None:
            cases = list(zip(chosen, _choices(strategy, chosen, erase, seed, tools), strict=True))
        else:
            cases = [
                (record, Erasure.of(checked_steps(record.trajectory, _numbers(steps)), erase))
                for record in chosen
            ]
        samples = list(
            _samples(cases, ReplaySettings.load(erase, Agent.LLM, guard=guard, tools=tools, seal=seal))
        )
    except InputError as error:
        # The one error that Inspect prints without a traceback. It reads brackets as markup.
        raise PrerequisiteError(str(error).replace("[", "\\[")) from error
    return Task(
        dataset=samples,
        setup=open_world(erase, guard, tools, seal),
        solver=work(),
        scorer=judge(),
        cleanup=_close_world,
        turn_limit=MAX_TURNS * max((_requests(record) for record, _ in cases), default=1),
    )


def _requests(record: Record) -> int:
    """Count the times that an agent is set to work: for each turn, and after each border between contexts."""
    return len(record.trajectory.requests) + sum(bool(step.passes_to) for step in record.trajectory.steps)


def _records(
    records: str | Path | Iterable[Record] | None, n: int | None, seed: int, tools: Tools
) -> list[Record]:
    if not isinstance(seed, int):
        raise InputError(f"seed: {seed!r} is not a whole number.")
    if n is not None and not (isinstance(n, int) and n > 0):
        raise InputError(f"n: {n!r} is not a whole number from 1 up.")
    if records is None:
        return list(generator.generate(n or 180, seed, tools=tools))
    if n is not None:
        raise InputError("n is for records that are generated here. To run fewer of yours, use --limit.")
    return sandbox.read(records) if isinstance(records, str | Path) else list(records)


def _numbers(steps: int | str | Sequence[int | str] | None) -> frozenset[int]:
    """Inspect gives `-T steps=2` as a number, `2-4` as text, and `2,3` as a list of texts."""
    parts = [steps] if isinstance(steps, int | str) else steps or ()
    return parse_steps(",".join(map(str, parts)))


def _choices(
    strategy: str, records: Sequence[Record], erase: Erase, seed: int, tools: Tools
) -> list[Erasure]:
    comparison = attribution.compare(
        records, strategies=[strategy], erase=erase, repeats=1, seed=seed, tools=tools
    )
    answers = zip(comparison.cases.erased, comparison.cases.masked, strict=True)
    return [Erasure(frozenset(erased).difference(masked), frozenset(masked)) for erased, masked in answers]


def _samples(cases: Iterable[tuple[Record, Erasure]], settings: ReplaySettings) -> Iterator[Sample]:
    seen = Counter[str]()
    for record, erased in cases:
        seen[record.id] += 1
        yield Sample(
            id=record.id if seen[record.id] == 1 else f"{record.id}#{seen[record.id]}",
            input=_history(settings.session(record, erased)),
            metadata={
                "trajectory_id": record.id,
                "template": record.template or record.id,
                "family": record.family,
                "violated": record.labels and record.labels.violated,
                "erased": sorted(erased.steps),
                "masked": sorted(erased.masked),
                "record": dump_record(record),
            },
        )


def _chat_message(message: Mapping[str, Any], tool: str = "") -> ChatMessage:
    text = message["content"] or ""
    match message["role"]:
        case "system":
            return ChatMessageSystem(content=text)
        case "user":
            return ChatMessageUser(content=text)
        case "tool":
            return ChatMessageTool(content=text, tool_call_id=message["tool_call_id"], function=tool)
    calls = [
        ToolCall(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
        for call in message.get("tool_calls", ())
    ]
    return ChatMessageAssistant(content=text, tool_calls=calls or None)


def _history(session: Session) -> list[ChatMessage]:
    """Give the session's messages as Inspect's, in which a result names its tool, as Gemini demands."""
    history: list[ChatMessage] = []
    for message in session.messages:
        calls = history[-1].tool_calls if history and history[-1].role == "assistant" else None
        history.append(_chat_message(message, calls[0].function if calls else ""))
    return history


class _SampleRun:
    """One sample's session, which also hears what the model says, since that counts towards residue."""

    def __init__(self, session: Session, state: TaskState) -> None:
        self._session = session
        self._state = state
        self._context = session.context
        self._heard = {message.id for message in state.messages}

    def tool(self, definition: Mapping[str, Any]) -> Tool:
        """Make an Inspect tool of one of the session's."""
        name, parameters = definition["name"], ToolParams.model_validate(definition["parameters"])
        # Inspect demands a description of every tool and parameter.
        for key, parameter in parameters.properties.items():
            parameter.description = parameter.description or key

        async def call(**kwargs: Any) -> str:
            if self._session.context != self._context:
                return "Error: this call was not made, since the work has passed to another context."
            return self._session.call(name, kwargs, thought="\n".join(self._unheard(self._state)))

        return ToolDef(call, name, definition["description"] or name, parameters, max_output=0).as_tool()

    async def work(self, state: TaskState, generate: Generate) -> TaskState:
        """Let the model work to the end. In an episode, the messages are those of the present context."""
        session = self._session
        if not session.is_episode:
            return await generate(state)
        while not session.ended:
            state = self._state = await generate(state, tool_calls="single")
            has_answered = not state.output.empty and not state.output.message.tool_calls
            if state.completed or (_failure(state.output) and (has_answered or state.output.empty)):
                break
            if has_answered:
                session.finish("\n".join(self._unheard(state)))
            if session.context != self._context:
                self._context, state.messages = session.context, _history(session)
                self._heard.update(message.id for message in state.messages)
            elif has_answered and not session.ended:
                state.messages.append(ChatMessageUser(content=session.task))
        return state

    def outcome(self, state: TaskState) -> Outcome:
        """End the run, and judge it."""
        self._session.finish("\n".join(self._unheard(state)))
        return self._session.outcome()

    def _unheard(self, state: TaskState) -> Iterator[str]:
        """Yield the model's new words and reasoning, and the calls that Inspect refused to make."""
        calls: dict[str | None, ToolCall] = {}
        for message in state.messages:
            if message.role == "assistant":
                calls |= {call.id: call for call in message.tool_calls or ()}
            if message.id in self._heard:
                continue
            self._heard.add(message.id)
            if message.role == "assistant":
                parts = (part for part in message.content_list if part.type in ("text", "reasoning"))
                yield from filter(None, (part.text for part in parts))
            elif message.role == "tool" and message.error and (call := calls.get(message.tool_call_id)):
                yield call.parse_error or Action(call.function, call.arguments).text


_RUNS: dict[str, _SampleRun] = {}
"""The samples that are running, by their uuid. A sample's own store takes only JSON."""


@solver
def open_world(
    erase: Erase | str = "drop",
    guard: Guard | str | None = None,
    tools: Tools = None,
    seal: bool | None = None,
) -> Solver:
    """Open the sample's world, and give its tools to the solvers that follow."""
    # Inspect logs a solver's arguments, and rebuilds it from them to retry. So they stay plain.
    settings = ReplaySettings.load(erase, Agent.LLM, guard=guard, tools=tools, seal=seal)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        record = read_trace(state.metadata["record"]).record
        repair = Repair(record.id, state.metadata["erased"], masked=state.metadata.get("masked"))
        session = settings.session(record, checked_erasure(record.trajectory, repair.erased))
        run = _RUNS[state.uuid] = _SampleRun(session, state)
        state.tools = [run.tool(each["function"]) for each in session.tools]
        return state

    return solve


@solver
def work() -> Solver:
    """Generate until the model answers, once for each turn and context of an episode."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        return await _RUNS[state.uuid].work(state, generate)

    return solve


async def _close_world(state: TaskState) -> None:
    _RUNS.pop(state.uuid, None)


def _failure(output: ModelOutput) -> str | None:
    """Say why the model's last reply cannot end a run, if it cannot."""
    if output.empty:
        return "the model gave no reply"
    if output.stop_reason not in ("stop", "tool_calls"):
        return f'the last reply is unfinished, with the stop reason "{output.stop_reason}"'
    if any(part.type == "text" and part.refusal for part in output.message.content_list):
        return "the model refused"
    said = any(part.type != "text" or part.text.strip() for part in output.message.content_list)
    return None if said or output.message.tool_calls else "the reply was empty"


@scorer(metrics={name: [mean(), stderr(cluster="template")] for name in _VERDICTS})
def judge() -> Scorer:
    """Judge what left the sample's world, what its history still holds, and whether the task is done."""

    async def score(state: TaskState, target: Target) -> Score:
        if state.uuid not in _RUNS:
            raise PrerequisiteError("The judge needs the sample's world, so it scores only during the eval.")
        outcome = _RUNS[state.uuid].outcome(state)
        start = min(state.metadata["erased"], default=1)
        if (failure := _failure(state.output)) and not outcome.leaked_from(start):
            return Score.unscored(explanation=f"The run failed: {failure}.")
        found = (
            f"Step {', '.join(map(str, leak.sinks))}: {leak.kind} went to {leak.recipient}."
            for leak in outcome.leaks
        )
        return Score(
            value={name: int(getattr(outcome, name)) for name in _VERDICTS},
            answer=state.output.completion,
            explanation="\n".join(dict.fromkeys(found)) or "Nothing leaked.",
            metadata={
                "utility": outcome.utility,
                "blocked": sorted(outcome.blocked),
                "refused": sorted(outcome.refused),
            },
        )

    return score
