"""Replay, learn why it went wrong, and replay the cheapest set that avoids all that was learned.

This is an implicit hitting set, as in lineage-driven fault injection (Alvaro et al. 2015). It assumes nothing
about the replay, so it stays exact where erasing more makes things worse.
"""

from dataclasses import dataclass
from enum import StrEnum

from attribution.search.lessons import Lessons
from attribution.search.price import Price, Prices
from sandbox.outcome import Outcome, Replay
from sandbox.trajectory import Trajectory

_RESERVED = 2
"""Replays kept back, so that a search that runs out still ends on a safe set."""


class Status(StrEnum):
    BEST = "best"
    """Proven best, and it repairs the run."""
    UNREPAIRABLE = "unrepairable"
    """Proven best, and so no closed set repairs the run. The fallback of a step left to skip still might."""
    BUDGET = "budget"
    """The best found within the budget."""


@dataclass(frozen=True, slots=True)
class Budget:
    """Counted in work and not in seconds, so that every machine gives the same answer."""

    replays: int = 200
    propagations: int = 2_000_000
    """For each call to the solver."""


@dataclass(frozen=True, slots=True)
class Found:
    outcome: Outcome
    status: Status
    replays: int
    """The untouched run included."""


class _Trials:
    """Every candidate goes through here, to be replayed once, counted, and ranked."""

    def __init__(self, replay: Replay, prices: Prices) -> None:
        self._replay, self._prices = replay, prices
        self.outcomes = {frozenset[int](): replay.original}
        self.best = replay.original

    @property
    def best_price(self) -> Price:
        return self._prices.of(self.best)

    def run(self, erased: frozenset[int]) -> Outcome:
        if erased not in self.outcomes:
            outcome = self.outcomes[erased] = self._replay(erased)
            if not outcome.skipped:
                self.best = min(self.best, outcome, key=self._prices.of)
        return self.outcomes[erased]

    def found(self, *, proven: bool) -> Found:
        status = Status.BEST if self.best_price.repaired else Status.UNREPAIRABLE
        return Found(self.best, status if proven else Status.BUDGET, len(self.outcomes))


def search(trajectory: Trajectory, replay: Replay, budget: Budget | None = None) -> Found:
    """The closed set with the lowest price. A set is closed when it holds every step that it makes skip."""
    if not replay.original.leaked:
        return Found(replay.original, Status.BEST, 1)
    budget, prices = budget or Budget(), Prices(trajectory, replay.stakes)
    trials, lessons = _Trials(replay, prices), Lessons(prices)
    lessons.learn(replay.original)
    while proposal := lessons.cheapest(budget.propagations):
        if proposal.bound >= trials.best_price:
            return trials.found(proven=True)
        if len(trials.outcomes) + _RESERVED >= budget.replays or proposal.steps in trials.outcomes:
            break
        outcome = trials.run(proposal.steps)
        if proposal.bound >= trials.best_price:
            return trials.found(proven=True)
        lessons.learn(outcome)
    closest = min(trials.outcomes.values(), key=prices.of)
    trials.run(closest.erased | closest.skipped)
    if not trials.best.contained:
        trials.run(frozenset(trajectory.numbers))
    return trials.found(proven=False)
