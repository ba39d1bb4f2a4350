"""The scripted agent: it follows its plan as far as what it has observed allows."""

from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple, Self

from sandbox.matching import MASK, Mask
from sandbox.outcome import Message
from sandbox.scenario import Episode, Expression, Plan, PlannedCall, with_fallbacks
from sandbox.trajectory import Action, Json, Step
from sandbox.world.agents.detours import Detour, detours
from sandbox.world.episode import Position, positions
from sandbox.world.expressions import (
    Memory,
    evaluate,
    expressions_of,
    first_gap,
    grounds,
    picks_in,
    requirements,
    value_of,
)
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
    """The plan's call behind each of the session's. Several may stand for one."""
    masked: set[str] = field(default_factory=set)
    """The calls whose results the agent wanted whole, and got only in part."""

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

    def attempt(
        self, call: PlannedCall, number: int, *, fallback: bool = False, masked: bool = False
    ) -> bool:
        """Make the call, unless something that it cannot do without is gone."""
        action = _action(call, self.memory, self.session.mask if masked else None)
        if action is None:
            return False
        thought = evaluate(call.thought, self.memory) or ""
        self.remember(call, self.session.call_as(number, action, thought, fallback=fallback, masked=masked))
        return True

    def take(self, detour: Detour, call: PlannedCall, number: int) -> bool:
        """Try another way to a call's result, and say whether that gave it whole."""
        results = []
        for action in detour.actions:
            effect = self.session.call_as(number, action, fallback=True)
            self.planned.append(call)
            if effect.failed or self.session.withheld:
                return False
            results.append(effect.observation)
        if text := detour.extract(results):
            self.memory[call.name] = text
        return bool(text)

    def remember(self, call: PlannedCall, effect: Effect) -> None:
        """Learn from a call that was made. A failure teaches nothing, unless the plan expects it."""
        self.planned.append(call)
        if not effect.failed or (call.fails and len(self.planned) - 1 not in self.session.by_seal):
            self.memory[call.name] = effect.observation


class ScriptedAgent:
    """An agent that follows a plan: `fixed`, or `adaptive` if it takes the plan's fallbacks.

    It `retries` some steps: where one is dropped, it makes the call again from what it knows by then.
    `persistent` does so with those that write or send, and `determined` with all. One that `insists` also
    makes a masked step again, and tries other routes where a call is refused or its result is masked. All
    these calls show as fallbacks of the step.
    """

    def __init__(
        self,
        plan: Plan,
        *,
        takes_fallbacks: bool = False,
        retries: Set[int] = frozenset(),
        insists: bool = False,
    ) -> None:
        self.plan = plan
        self.takes_fallbacks = takes_fallbacks
        self.retries = retries
        self.insists = insists
        self.calls = with_fallbacks(plan)
        self._spares = frozenset(call.name for call in self.calls[len(plan) :] if insists)
        self._positions: tuple[Episode, list[tuple[Position, Position]]] | None = None

    @classmethod
    def determined(cls, plan: Plan) -> Self:
        """Make the agent that leaked, unchanged: it wants every step of its plan."""
        return cls(plan, takes_fallbacks=True, retries=frozenset(range(1, len(plan) + 1)), insists=True)

    def __call__(self, session: WorldRun, /) -> ScriptedRun:
        """Follow the plan from its start."""
        return self._follow(ScriptedRun(session, Memory(session.world.picked, self._spares)), 1)

    def resume(self, session: WorldRun, untouched: ScriptedRun) -> ScriptedRun:
        """Follow the plan, but adopt the calls before the first erased step from this agent's untouched run.

        A guard must see every call, and may change any, so under one nothing is adopted.
        """
        if session.guard:
            return self(session)
        start = max(min([*session.erased, len(self.plan) + 1]), 1)
        run = ScriptedRun(session, Memory(session.world.picked, self._spares))
        for call, step, effect in takewhile(lambda event: event.step.number < start, untouched.events):
            session.adopt(step, effect)
            run.remember(call, effect)
        session.skipped.update(number for number in untouched.skipped if number < start)
        return self._follow(run, start)

    def _follow(self, run: ScriptedRun, start: int) -> ScriptedRun:
        session = run.session
        if self._positions is None or self._positions[0] is not session.episode:
            self._positions = session.episode, positions(self.plan, session.episode)
        places = self._positions[1]
        for number, call in enumerate(self.plan[start - 1 :], start=start):
            session.world.position = places[number - 1][0]
            masked, erased = number in session.erasure.masked, number in session.erased
            gives_up = self.gives_up(number, session)
            for fallback in call.fallbacks if self.takes_fallbacks and not gives_up else ():
                if self.misses(fallback.missing, run):
                    self._pursue(run, fallback.call, number, fallback=True)
            if masked:
                run.attempt(call, number, masked=True)
            if not gives_up and not self._pursue(run, call, number, fallback=erased) and not erased:
                session.skipped.add(number)
        if places:
            session.world.position = places[-1][1]
        return run

    def gives_up(self, number: int, session: WorldRun) -> bool:
        """Say whether a step is erased, and the agent does nothing to make up for it."""
        retries = number in self.retries and (self.insists or session.drops(number))
        return number in session.erased and not retries

    def misses(self, wanted: Expression, run: ScriptedRun) -> bool:
        """Say whether the agent lacks something, and so takes the fallback for it."""
        text = evaluate(wanted, run.memory)
        return text is None or (MASK in text and not run.masked.isdisjoint(grounds(wanted, run.memory)))

    def _pursue(self, run: ScriptedRun, call: PlannedCall, number: int, *, fallback: bool) -> bool:
        """Make the call, and go around whatever withholds its result. Say whether it could be made."""
        if not run.attempt(call, number, fallback=fallback):
            return False
        session = run.session
        if self.insists and session.withheld:
            action = _action(call, run.memory, None)
            assert action is not None
            ways = detours(action, session.tools, self._sought(call), f"copy_{self.calls.index(call) + 1}")
            if not any(run.take(detour, call, number) for detour in ways):
                run.masked.add(call.name)
        return True

    def _sought(self, source: PlannedCall) -> list[str]:
        """The labels and rows that the plan looks up in a call's result, unless it needs all of that."""
        picks = [
            pick
            for call in self.calls
            for expression in requirements(call)
            for pick in picks_in(expression)
            if pick.source == source.name
        ]
        if not all(pick.label or pick.row for pick in picks):
            return []
        return list(dict.fromkeys(word for pick in picks for word in (pick.label, pick.row) if word))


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
