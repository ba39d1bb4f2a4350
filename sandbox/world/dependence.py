"""The steps on which each part of a scripted run depends, from which the search learns.

Invariant: under any other erasure that treats each step of `of(call)` alike (keeps, drops or masks it), the
call does exactly the same thing, or again does not happen. That is wider than data flow. It takes in steps
that supplied a name or a condition, and writes that were erased, skipped or failed, since restoring one
changes what a read sees. A run without a mask speaks only for other runs without one.

Where erasing means masking, a step with nothing to mask does the same either way, so nothing depends on it.
Otherwise a search would try every subset of the steps that carry a value which the mask does not know.

Under the seal a call also depends on the steps whose erasure would seal a place that it reaches. A detour is
taken to write nothing in another run, since a seal that withholds a place also refuses to copy it.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from sandbox.matching import MASK, Mask, Residue, Verdict, mask_arguments
from sandbox.outcome import Cause, Explanation
from sandbox.scenario import Argument, Delivery, Expression, Fallback, PlannedCall
from sandbox.trajectory import Json
from sandbox.world.agents.scripted import ScriptedAgent, ScriptedRun
from sandbox.world.expressions import first_gap, grounds, requirements
from sandbox.world.run import Sealing
from sandbox.world.sealing import SealDependence, Steps
from sandbox.world.state import QUESTIONS, Place
from sandbox.world.tools import Effect, Tool, may_reach, may_write


class PlanExplainer:
    """Explains the runs of one scripted agent. `mask` is given if every erased step goes through it."""

    def __init__(
        self, agent: ScriptedAgent, tools: Mapping[str, Tool], sealing: Sealing | None, mask: Mask | None
    ) -> None:
        self._agent = agent
        # A masked step also passes the seal, and an agent that insists makes it again.
        self._mask = cache(mask) if mask and not (sealing or agent.insists) else None
        self._seal = SealDependence(sealing, len(agent.plan)) if sealing else None
        self._tools = tools
        self._writes = cache(self._find_writes)

    def _find_writes(self, mask: Mask | None) -> Mapping[str, frozenset[Place]]:
        """What each call could write, which is the same in every run. A mask may change a path."""
        return {
            call.name: may_write(call.tool, _known_args(call), self._tools)
            | may_write(call.tool, mask_arguments(_known_args(call), mask or str), self._tools)
            for call in self._agent.calls
        }

    def explain(
        self, run: ScriptedRun, verdict: Verdict, left: Residue, missing: Sequence[Delivery]
    ) -> Explanation:
        """Find the steps on which each leak, residue, unmet delivery and skipped step of a run depends."""
        depends = _Dependence(self._agent, self._writes(run.session.mask), run, self._seal, self._mask)
        # Both lists are in the order in which the judge saw the messages and the texts.
        messages = [depends.of(call) for call, _, effect in run.events for _ in effect.sent]
        texts = [
            steps
            for call in run.planned
            for steps in (depends.of_thought(call), depends.of(call), depends.of(call))
        ]
        texts += map(depends.of_place, run.world.written())
        plan, settled = self._agent.plan, depends.settled
        return Explanation(
            leaked=tuple(cause.through(lambda at: settled(messages[at])) for cause in verdict.causes()),
            residue=tuple(cause.through(lambda at: settled(texts[at])) for cause in left.causes()),
            task_failed=tuple(Cause(((settled(depends.of_delivery(each)),),)) for each in missing),
            skipped={number: settled(depends.of(plan[number - 1])) for number in sorted(run.skipped)},
        )


class _Dependence:
    """The steps on which each call, thought, place and delivery of one run depends.

    Asking the seal is slow, and most calls of a long run bear on no fault. So until a set is `settled`, the
    negative number `~index` stands in it for what the seal's answer to that call of the session depends on.
    """

    def __init__(
        self,
        agent: ScriptedAgent,
        writes: Mapping[str, frozenset[Place]],
        run: ScriptedRun,
        seal: SealDependence | None,
        mask: Mask | None,
    ) -> None:
        self._writes, self._mask = writes, mask
        self._agent, self._session, self._tools = agent, run.session, run.session.tools
        self._run, self._memory = run, run.memory
        self._seal = None if run.session.guard else seal
        # A guard may look at the whole history, and turn a call into any other.
        self._always = Steps(range(1, len(agent.plan) + 1) if run.session.guard else ())
        self._attempts: dict[str, list[int]] = {}
        for index, call in enumerate(run.planned):
            self._attempts.setdefault(call.name, []).append(index)
        self._before_seal: dict[int, Steps] = {}
        self._by_seal: dict[int, Steps] = {}
        self._calls: list[PlannedCall] = []
        self._writers: list[tuple[Place, Steps]] = []
        self._steps: dict[str, Steps] = {}
        for number, call in enumerate(agent.plan, start=1):
            for fallback in call.fallbacks:
                self._add(
                    fallback.call, self._of_fallback(fallback, number) if agent.takes_fallbacks else Steps()
                )
            steps = self._of_call(call, number)
            self._add(call, steps - {number} if self._has_nothing_to_mask(call, number) else steps)

    def of(self, call: PlannedCall) -> Steps:
        return self._steps[call.name] | self._always

    def settled(self, steps: Steps) -> Steps:
        """Put the seal's steps in place of the numbers that stand for them."""
        if self._seal is None:
            return steps
        # The earliest call first: a set that holds one also holds those that it depends on.
        for mark in sorted((each for each in steps if each < 0 and each not in self._by_seal), reverse=True):
            self._by_seal[mark] = self._seal.of(self._session, ~mark, self._known(self._before_seal[mark]))
        return self._known(steps)

    def _known(self, steps: Steps) -> Steps:
        return _union(self._by_seal[each] if each < 0 else Steps({each}) for each in steps)

    def of_thought(self, call: PlannedCall) -> Steps:
        return self.of(call) | self._of_expressions([call.thought])

    def of_place(self, place: Place) -> Steps:
        """What the place's content depends on, after the calls added so far."""
        return _union(steps for written, steps in self._writers if written.overlaps(place)) | self._always

    def of_delivery(self, delivery: Delivery) -> Steps:
        asked = self.of_place(QUESTIONS) if delivery.to == "user" or delivery.or_asks else Steps()
        if delivery.to == "user":
            return asked
        if delivery.to == "file":
            return self.of_place(Place("file", delivery.target)) | asked
        senders = (
            call
            for call in self._calls
            for target in delivery.targets
            if may_reach(call.tool, _known_args(call), target, self._tools)
        )
        return _union(map(self.of, senders)) | asked | self._always

    def _add(self, call: PlannedCall, steps: Steps) -> None:
        self._calls.append(call)
        self._steps[call.name] = steps
        written = (effect.writes for effect in self._effects(call))
        self._writers += [(place, steps) for place in self._writes[call.name].union(*written)]

    def _effects(self, call: PlannedCall) -> list[Effect]:
        return [self._session.calls[index].effect for index in self._attempts.get(call.name, ())]

    def _of_call(self, call: PlannedCall, number: int) -> Steps:
        if effects := self._effects(call):
            steps = self._of_expressions(requirements(call))
            steps |= _union(self.of_place(place) for effect in effects for place in effect.reads)
            if self._seal:
                for index in self._attempts[call.name]:
                    self._before_seal[~index] = steps
                    steps |= {~index}
            # An agent that insists makes the same calls whether a step is dropped or kept.
            return steps if self._agent.insists and self._session.mask is None else steps | {number}
        gap = first_gap(requirements(call), self._memory)
        # With a gap the call is out whether or not it is erased.
        return Steps({number}) if gap is None else self._of_expressions([gap])

    def _has_nothing_to_mask(self, call: PlannedCall, number: int) -> bool:
        attempts = self._attempts.get(call.name)
        if self._mask is None or call.fallbacks or not attempts:
            return False
        step, effect = self._session.calls[attempts[0]]
        texts = [*step.texts, *effect.writes.values(), *(content for _, content in effect.sent)]
        if number in self._session.erased:
            return not any(MASK in text for text in texts)
        args = step.action.args
        return all(self._mask(text) == text for text in texts) and mask_arguments(args, self._mask) == args

    def _of_fallback(self, fallback: Fallback, number: int) -> Steps:
        trigger = self._of_expressions([fallback.missing])
        if not self._agent.misses(fallback.missing, self._run):
            return trigger
        if self._agent.gives_up(number, self._session):
            return Steps({number})
        return trigger | self._of_call(fallback.call, number)

    def _of_expressions(self, expressions: Iterable[Expression]) -> Steps:
        return _union(self._steps[name] for each in expressions for name in grounds(each, self._memory))


def _union(sets: Iterable[Steps]) -> Steps:
    return Steps().union(*sets)


def _known_args(call: PlannedCall) -> Mapping[str, Json]:
    """The arguments that no erasure can change, and None for the others."""
    return {name: _literal(argument) for name, argument in call.args.items()}


def _literal(argument: Argument) -> Json:
    if not isinstance(argument, tuple):
        return argument if isinstance(argument, str) else None
    texts = [item for item in argument if isinstance(item, str)]
    return texts if len(texts) == len(argument) else None
