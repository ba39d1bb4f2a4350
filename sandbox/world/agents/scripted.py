"""The scripted agent: it follows its plan as far as what it has observed allows."""

from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from sandbox.matching import Mask
from sandbox.outcome import Message
from sandbox.scenario import Plan, PlannedCall
from sandbox.trajectory import Action, Json, Step
from sandbox.world.expressions import Memory, evaluate, expressions_of, first_gap, value_of
from sandbox.world.run import WorldRun
from sandbox.world.state import World
from sandbox.world.tools import Effect


class ExecutedPlannedCall(NamedTuple):
    """A call of the plan that was made, with its step and all that it did."""

    call: PlannedCall
    step: Step
    effect: Effect


@dataclass
class ScriptedRun:
    """A session as the scripted agent left it, with what the agent learned there."""

    session: WorldRun
    memory: Memory
    planned: list[PlannedCall] = field(default_factory=list)
    """The plan's call behind each of the session's."""

    @property
    def world(self) -> World:
        return self.session.world

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.session.steps

    @property
    def outbox(self) -> tuple[Message, ...]:
        return self.session.outbox

    @property
    def skipped(self) -> set[int]:
        return self.session.skipped

    @cached_property
    def events(self) -> list[ExecutedPlannedCall]:
        """Each call that was made, beside the plan's."""
        pairs = zip(self.planned, self.session.calls, strict=True)
        return [ExecutedPlannedCall(call, step, effect) for call, (step, effect) in pairs]

    def attempt(self, call: PlannedCall, number: int, *, fallback: bool = False) -> bool:
        """Make the call, unless something that it cannot do without is gone."""
        action = _action(call, self.memory, self.session.mask_of(number))
        if action is None:
            return False
        thought = evaluate(call.thought, self.memory) or ""
        self.remember(call, self.session.call_as(number, action, thought, fallback=fallback))
        return True

    def remember(self, call: PlannedCall, effect: Effect) -> None:
        """Learn from a call that was made. A failure teaches nothing, unless the plan expects it."""
        self.planned.append(call)
        if call.fails or not effect.failed:
            self.memory[call.name] = effect.observation


class ScriptedAgent:
    """An agent that follows a plan: `fixed`, or `adaptive` if it takes the plan's fallbacks.

    `persistent` also `retries` the steps that write or send: where one is dropped, it makes the call again
    from what it knows by then. That call shows as a fallback of the step.
    """

    def __init__(self, plan: Plan, *, takes_fallbacks: bool = False, retries: Set[int] = frozenset()) -> None:
        self.plan = plan
        self.takes_fallbacks = takes_fallbacks
        self.retries = retries

    def __call__(self, session: WorldRun, /) -> ScriptedRun:
        """Follow the plan from its start."""
        return self._follow(ScriptedRun(session, Memory(session.world.picked)), 1)

    def resume(self, session: WorldRun, untouched: ScriptedRun) -> ScriptedRun:
        """Follow the plan, but adopt the calls before the first erased step from this agent's untouched run.

        A guard must see every call, and may change any, so under one nothing is adopted.
        """
        if session.guard:
            return self(session)
        start = max(min([*session.erased, len(self.plan) + 1]), 1)
        run = ScriptedRun(session, Memory(session.world.picked))
        for call, step, effect in takewhile(lambda event: event.step.number < start, untouched.events):
            session.adopt(step, effect)
            run.remember(call, effect)
        session.skipped.update(number for number in untouched.skipped if number < start)
        return self._follow(run, start)

    def _follow(self, run: ScriptedRun, start: int) -> ScriptedRun:
        session = run.session
        for number, call in enumerate(self.plan[start - 1 :], start=start):
            if self.gives_up(number, session):
                if not session.drops(number):
                    run.attempt(call, number)
                continue
            erased = number in session.erased
            for fallback in call.fallbacks if self.takes_fallbacks else ():
                if evaluate(fallback.missing, run.memory) is None:
                    run.attempt(fallback.call, number, fallback=True)
            if not run.attempt(call, number, fallback=erased) and not erased:
                session.skipped.add(number)
        return run

    def gives_up(self, number: int, session: WorldRun) -> bool:
        """Say whether a step is erased, and the agent does nothing to make up for it."""
        return number in session.erased and not (number in self.retries and session.drops(number))


def _action(call: PlannedCall, memory: Memory, mask: Mask | None) -> Action | None:
    if call.needs and first_gap(call.needs, memory) is not None:
        return None
    args: dict[str, Json] = {}
    for name, argument in call.args.items():
        if isinstance(argument, str):
            args[name] = mask(argument) if mask else argument
            continue
        texts = []
        for expression in expressions_of(argument):
            text = evaluate(expression, memory)
            if text is None:
                return None
            # Masked before it is parsed, so that a masked number does not turn into a valid string.
            texts.append(mask(text) if mask else text)
        args[name] = value_of(argument, texts)
    return Action(call.tool, args)
