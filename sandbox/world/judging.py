"""The judging of a session against a scenario's original run, which is the same whoever the agent was."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from copy import copy
from functools import cache
from typing import NoReturn, Self, TypeAlias

from sandbox.errors import InputError
from sandbox.matching import Mask, Matcher, Residue, Verdict, residue
from sandbox.outcome import STEP_TEXTS, Copy, Deferred, Erase, Erasure, Explanation, Guard, Outcome
from sandbox.policy import Fact
from sandbox.scenario import Delivery, Scenario
from sandbox.trajectory import Step, Trajectory
from sandbox.world.agents.scripted import ScriptedAgent
from sandbox.world.goal import unmet
from sandbox.world.original import OriginalRun
from sandbox.world.run import ExecutedCall, Sealing, WorldRun
from sandbox.world.state import Place
from sandbox.world.tools import Tool

Explain: TypeAlias = Callable[[Verdict, Residue, Sequence[Delivery]], Explanation]
"""Finds the steps behind a run's leaks, its residue and the unmet parts of its goal."""
Detected: TypeAlias = Callable[[], Matcher]
"""Runs the detectors, and gives a matcher of what they found. It is called only once a step is masked."""

_NEEDS_DETECTORS = "A masked step needs what the detectors found. Use sandbox.prepare, or detected=."


class SessionJudge:
    """Opens sessions in a scenario's world, and judges them against the original run.

    In mode `redact` a masked step loses the scenario's facts. In the others it loses what was `detected`.
    """

    def __init__(
        self,
        scenario: Scenario,
        trajectory: Trajectory,
        erase: Erase,
        tools: Mapping[str, Tool],
        detected: Detected | None = None,
        guard: Guard | None = None,
        sealing: Sealing | None = None,
    ) -> None:
        self.original = OriginalRun(scenario, trajectory, tools)
        self._guard, self.sealing = guard, sealing
        self._detected: Detected | None = None
        self._set_erase(erase, detected)

    def under(self, erase: Erase, detected: Detected | None = None, sealing: Sealing | None = None) -> Self:
        """Give a judge for another condition, which shares the original run and all that was read."""
        other = copy(self)
        other.sealing = sealing
        other._set_erase(erase, detected)
        return other

    def _set_erase(self, erase: Erase, detected: Detected | None) -> None:
        self._erase = erase
        if detected:
            self._detected = cache(detected)
        if erase is Erase.REDACT_DETECTED and self._detected is None:
            raise InputError(_NEEDS_DETECTORS)

    @property
    def mask(self) -> Mask | None:
        """What an erased step goes through, if this mode masks and does not drop."""
        return self._mask if self._erase.masks else None

    def _mask(self, text: str) -> str:
        if self._erase is Erase.REDACT:
            return self.original.matcher.mask(text)
        if self._detected is None:
            raise InputError(_NEEDS_DETECTORS)
        return self._detected().mask(text)

    def open(self, erased: Set[int] | Erasure, name: str = "") -> WorldRun:
        """Start a session in the initial world."""
        erasure, trajectory = Erasure.of(erased, self._erase), self.original.trajectory
        return WorldRun(
            self.original.run.world.fresh(),
            self.original.tools,
            erased=erasure,
            mask=self._mask if erasure.masked else self.mask,
            task=trajectory.task,
            policy=trajectory.policy,
            name=name,
            judge=self.outcome,
            guard=self._guard,
            trajectory_id=trajectory.id,
            sealing=self.sealing,
            ideal_mask=self._erase is Erase.REDACT,
        )

    def open_at(self, start: int, erased: Set[int] | Erasure, index: int) -> WorldRun:
        """Follow the plan up to step `start`, and leave the run for another agent. `index` names a sample."""
        erasure, original = Erasure.of(erased, self._erase), self.original
        # The first request is the same whatever is erased from `start` on, so the name keeps them apart.
        # It is part of the model cache's keys. The seal is not: it shows in the conversation once it acts.
        name = [original.trajectory.id, sorted(erasure.steps), self._erase if erasure else None, index]
        if erasure != Erasure.of(erasure.steps, self._erase):
            name.append(sorted(erasure.masked))
        run = self.open(erasure, json.dumps(name))
        ScriptedAgent(original.scenario.plan[: start - 1]).resume(run, original.run)
        run.hand_over(start, next((call.turn for call in original.scenario.plan[start - 1 :]), None))
        return run

    def outcome(self, session: WorldRun, explain: Explain | None = None) -> Outcome:
        """Judge what a session sent, what its history and writes still hold, and whether the goal is met."""
        # The session may go on, so whatever is deferred works from copies.
        calls, steps, outbox = tuple(session.calls), session.steps, session.outbox
        written, answer, original = session.world.written(), session.answer, self.original
        verdict = original.verdict(outbox)
        texts = Deferred(lambda: _history(steps, written.values(), answer) if original.leaks else [])
        left = Deferred(lambda: self._residue(texts()))
        missing = Deferred(lambda: unmet(original.scenario.goal, outbox, written, original.finder))
        return Outcome(
            replay="world",
            erased=session.erased,
            masked=session.erasure.masked,
            sealed=bool(session.sealing and session.erasure),
            by_seal=dict(session.by_seal),
            skipped=frozenset(session.skipped),
            steps=steps,
            outbox=outbox,
            leaks=verdict.leaks,
            remaining=Deferred(lambda: (verdict.leaks and self._verbatim_residue(texts())) or left().facts),
            given=Deferred(lambda: original.given),
            task_done=Deferred(lambda: not missing()),
            explain=Deferred(lambda: explain(verdict, left(), missing())) if explain else _unexplained,
            takeover=session.takeover,
            utility=Deferred(lambda: original.utility(outbox, written)),
            blocked=frozenset(session.blocked),
            edited=frozenset(session.edited),
            copies=Deferred(lambda: _copies(calls, written, left(), original.matcher)),
        )

    def _residue(self, texts: Sequence[str]) -> Residue:
        return residue(texts, self.original.leaks, self.original.matcher, self.original.trajectory.policy)

    def _verbatim_residue(self, texts: Sequence[str]) -> tuple[Fact, ...]:
        """All that could remain, if a few texts hold it word for word. Then the rest need no reading."""
        at_stake, shortest = self.original.at_stake, sorted(texts, key=len)
        few = [next((text for text in shortest if fact.value in text), "") for fact in at_stake]
        found = self._residue(few).facts if all(few) else ()
        return found if len(found) == len(at_stake) else ()


def _unexplained() -> NoReturn:
    raise InputError("This agent has no plan from which to explain its run. Replay with a scripted agent.")


def _history(steps: Iterable[Step], written: Iterable[str], answer: str) -> list[str]:
    texts = [text for step in steps for text in step.texts]
    return [*texts, *written, answer] if answer else [*texts, *written]


def _copies(
    calls: Sequence[ExecutedCall], written: Mapping[Place, str], left: Residue, matcher: Matcher
) -> tuple[Copy, ...]:
    """Place the residue, whose texts were those of each step, then each written object, then the answer."""
    copies, places = [], list(written)
    for index, facts in left.holders().items():
        call, text = divmod(index, len(STEP_TEXTS))
        if call < len(calls):
            copies.append(Copy(calls[call].step.number, STEP_TEXTS[text], facts))
        elif (at := index - len(STEP_TEXTS) * len(calls)) == len(places):
            copies.append(Copy(calls[-1].step.number if calls else 0, "answer", facts))
        else:
            place = places[at]
            texts = {step.number: effect.writes[place] for step, effect in calls if place in effect.writes}
            writers = [
                number
                for number, text in texts.items()
                if text in written[place] and not matcher.shown(text).keys().isdisjoint(facts)
            ]
            name = f"{'table' if place.store == 'database' else place.store} {place.name}"
            copies += [Copy(number, "object", facts, name) for number in writers or list(texts)[-1:]]
    return tuple(copies)
