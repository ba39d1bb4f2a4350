"""The steps on which the seal's answer to a call depends.

A seal is the union of the seals of single steps. So a call depends on the steps whose own seal would stop or
change it, and these are found by asking the seals of ever smaller ranges of steps.
"""

from collections.abc import Callable, Hashable, Set
from functools import cache, partial

from sandbox.outcome import Decision, Erasure
from sandbox.trajectory import Action, Trajectory
from sandbox.world.guarding import ask
from sandbox.world.run import Sealing, WorldRun

Steps = frozenset[int]


class SealDependence:
    """Says what the seal's answers depend on, in all runs of one record with this many steps."""

    def __init__(self, sealing: Sealing, length: int) -> None:
        self._seal = cache(sealing)
        self._numbers = range(1, length + 1)
        self._reaching: dict[Hashable, Steps] = {}
        self._refusing: dict[Hashable, bool] = {}

    def of(self, session: WorldRun, index: int, known: Set[int]) -> Steps:
        """Give the steps that decide what the seal does to a call. `known` ones are preferred, if any do."""
        step, erasure = session.calls[index].step, session.erasure
        reaching, earlier = self._reach(session, index), Steps(range(1, step.number + 1))
        erased = reaching & erasure.steps
        if not erased:
            return reaching
        if step.number < erasure.start:
            return earlier
        if session.by_seal.get(index) == "refused":
            # One step that refuses the call is enough, unless that takes a copy made earlier in the run.
            ordered = sorted(erased, key=lambda each: (each not in known, each))
            enough = next((each for each in ordered if self._refuses(session, each, step.action)), None)
            reaching = reaching | earlier if enough is None else Steps({enough})
        # A later step seals this call only while an earlier erasure has started the seal.
        return reaching if reaching & earlier & erasure.steps else reaching | {erasure.start}

    def _reach(self, session: WorldRun, index: int) -> Steps:
        """The steps whose erasure would seal a place that the call reaches."""
        action, masks = session.calls[index].step.action, session.mask is not None
        # Of the history, only writes can change which places a call reaches.
        writes = [step.action.key for step, effect in session.calls[:index] if effect.writes]
        if (key := (action.key, masks, *writes)) not in self._reaching:
            self._reaching[key] = _members(
                self._numbers, partial(self._acts, session.history_for_seal(index), action, masks)
            )
        return self._reaching[key]

    def _acts(self, history: Trajectory, action: Action, masks: bool, steps: range) -> bool:
        erasures = [Erasure(Steps(steps)), *[Erasure(masked=Steps(steps))] * masks]
        decisions = (self._decide(erasure, history, action) for erasure in erasures)
        return any(each.action is None or each.edit_result for each in decisions)

    def _refuses(self, session: WorldRun, step: int, action: Action) -> bool:
        """Say whether one step's erasure refuses the call, whatever went before."""
        alone = Erasure(session.erasure.dropped & {step}, session.erasure.masked & {step})
        if (key := (alone, action.key)) not in self._refusing:
            self._refusing[key] = self._decide(alone, session.history_for_seal(0), action).action is None
        return self._refusing[key]

    def _decide(self, erasure: Erasure, history: Trajectory, action: Action) -> Decision:
        return ask(self._seal(erasure), history, action)


def _members(steps: range, holds_one: Callable[[range], bool]) -> Steps:
    """Find the steps of some kind, given a test of whether a range holds any."""
    if not holds_one(steps):
        return Steps()
    if half := len(steps) // 2:
        return _members(steps[:half], holds_one) | _members(steps[half:], holds_one)
    return Steps(steps)
