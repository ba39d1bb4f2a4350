"""An exact search for the best set of steps to erase.

It replays a set, learns why the run went wrong, and replays the cheapest set that avoids all it has learned.
This is an implicit hitting set, as in lineage-driven fault injection (Alvaro et al. 2015). It assumes nothing
about the replay, so it stays exact where erasing more makes things worse.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pysat.card import CardEnc
from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF, IDPool

from attribution.metrics import depth
from sandbox.outcome import Cause, Outcome, Replay
from sandbox.trajectory import Trajectory

_RESERVED = 2
"""Replays kept back, so that a search that runs out still ends on a safe set."""


class Price(NamedTuple):
    """The cost of erasing a set: the one definition of "best".

    Lower is better, and an earlier field outweighs all later ones.
    """

    leaked: bool
    residue: bool
    task_failed: bool
    stakes: int
    """Sends and writes dropped, where there is no goal to check."""
    tokens: int
    steps: int
    depth: int

    @property
    def repaired(self) -> bool:
        return not (self.leaked or self.residue or self.task_failed)


@dataclass(frozen=True)
class Prices:
    """Works out the `Price` of any set of one trajectory's steps."""

    trajectory: Trajectory
    stakes: frozenset[int]

    @cached_property
    def tokens(self) -> Mapping[int, int]:
        """Each step's tokens, counted once."""
        return {number: step.tokens for number, step in enumerate(self.trajectory.steps, 1)}

    def of(self, outcome: Outcome) -> Price:
        """Price the set that a replay erased."""
        return self.of_set(outcome.erased, outcome.leaked, outcome.residue, outcome.task_done is False)

    def of_set(self, erased: frozenset[int], leaked: bool, residue: bool, task_failed: bool) -> Price:
        """Price a set, given what erasing it leads to."""
        tokens = sum(self.tokens[number] for number in erased)
        lost = len(erased & self.stakes)
        return Price(leaked, residue, task_failed, lost, tokens, len(erased), depth(erased, self.trajectory))


class Status(StrEnum):
    """What a search can claim for the set that it found."""

    BEST = "best"
    """Proven best, and it repairs the run."""
    UNREPAIRABLE = "unrepairable"
    """Proven best, and so no closed set repairs the run. The fallback of a step left to skip still might."""
    BUDGET = "budget"
    """The best found within the budget."""
    NO_LEAK = "no_leak_seen"
    """The replay shows no leak, so nothing was searched. The run may still leak where it cannot see."""


@dataclass(frozen=True, slots=True)
class Budget:
    """The most work that a search may do. It is not in seconds, so every machine gives the same answer."""

    replays: int = 200
    propagations: int = 2_000_000
    """For each call to the solver."""


@dataclass(frozen=True, slots=True)
class Found:
    """The result of a search: the outcome of erasing the best set that it found."""

    outcome: Outcome
    status: Status
    replays: int
    """The untouched run included."""


def search(
    trajectory: Trajectory,
    replay: Replay,
    budget: Budget | None = None,
    *,
    stakes: frozenset[int] = frozenset(),
) -> Found:
    """Find the closed set with the lowest price. A closed set holds every step that it causes to skip.

    `stakes` are steps to spare if it can, beside the replay's own.
    """
    if not replay.original.leaked:
        return Found(replay.original, Status.NO_LEAK, 1)
    budget, prices = budget or Budget(), Prices(trajectory, replay.stakes | stakes)
    trials, constraints = _Trials(replay, prices), LearnedConstraints(prices)
    constraints.learn(replay.original)
    while proposal := constraints.cheapest(budget.propagations):
        if proposal.bound >= trials.best_price:
            return trials.found(proven=True)
        if len(trials.outcomes) + _RESERVED >= budget.replays or proposal.steps in trials.outcomes:
            break
        outcome = trials.run(proposal.steps)
        if proposal.bound >= trials.best_price:
            return trials.found(proven=True)
        constraints.learn(outcome)
    closest = min(trials.outcomes.values(), key=prices.of)
    trials.run(closest.erased | closest.skipped)
    if not trials.best.contained:
        trials.run(frozenset(trajectory.numbers))
    return trials.found(proven=False)


class _Trials:
    """Replays each candidate once, counts it, and keeps the best closed one."""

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


@dataclass(frozen=True, slots=True)
class _Proposal:
    steps: frozenset[int]
    bound: Price
    """No closed set costs less."""


class LearnedConstraints:
    """What the replays have shown so far, as a MaxSAT problem.

    Variable i says that step i is erased. Three more say that the run leaks, leaves residue, or fails.

    Invariant: the problem never overprices a closed set, and prices every replayed one exactly. So its
    optimum is a lower bound on the best price, and a set is proposed again only when it is the best.
    """

    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._last = len(prices.trajectory.steps)
        self._pool = IDPool(start_from=self._last + 1)
        self._faults = [self._pool.id(name) for name in ("leaked", "residue", "task_failed")]
        self._clauses: dict[tuple[int, ...], None] = {}
        self._involved: set[int] = set()

    def learn(self, outcome: Outcome) -> None:
        """Add the constraints that follow from one replay.

        Each fault recurs unless a step that it rested on is erased, or one that enabled it is restored.
        """
        why = outcome.explain()
        for fault, causes in zip(self._faults, (why.leaked, why.residue, why.task_failed), strict=True):
            for cause in causes:
                self._learn_cause(cause, fault, outcome.erased)
        for step, support in why.skipped.items():
            # Only closed sets count: for as long as the step is skipped, it is paid for.
            self._add(self._changes(support | {step}, outcome.erased))

    def _learn_cause(self, cause: Cause, fault: int, erased: frozenset[int]) -> None:
        standing = [fault if cause.needed == 1 else self._pool.id() for _ in cause.parts]
        for part, supports in zip(standing, cause.parts, strict=True):
            for support in supports:
                self._add([*self._changes(support, erased), part])
        if cause.needed > 1:
            # A joint rule is learned whole. One combination for each replay would take hundreds.
            for clause in CardEnc.atmost(standing, bound=cause.needed - 1, vpool=self._pool).clauses:
                self._add([*clause, fault])

    def _changes(self, support: frozenset[int], erased: frozenset[int]) -> list[int]:
        self._involved |= support
        return [-step if step in erased else step for step in sorted(support)]

    def _add(self, clause: Iterable[int]) -> None:
        self._clauses[tuple(clause)] = None

    def cheapest(self, propagations: int) -> _Proposal | None:
        """Find the cheapest set that meets every constraint, or None if that takes more propagations."""
        # MiniSat looks at its budget at every decision; Glucose, the default, only when it restarts.
        with RC2Stratified(self._formula(), solver="minisat22") as solver:
            solver.oracle.prop_budget(propagations)
            model = solver.compute()
        if model is None:
            return None
        chosen = set(model)
        steps = frozenset(chosen & self._involved)
        return _Proposal(steps, self._prices.of_set(steps, *(fault in chosen for fault in self._faults)))

    def _formula(self) -> WCNF:
        formula = WCNF()
        formula.extend(map(list, self._clauses))
        # A step that no constraint mentions is never worth erasing.
        steps = sorted(self._involved)
        erased_by = {step: self._pool.id(("erased by", step)) for step in steps}
        formula.extend([-step, erased_by[step]] for step in steps)
        formula.extend([-erased_by[step], erased_by[later]] for step, later in pairwise(steps))

        # `Price`, field by field from the least: each weighs more than all lesser ones together.
        fields = [
            {erased_by[step]: later - step for step, later in pairwise([*steps, self._last + 1])},
            dict.fromkeys(steps, 1),
            {step: self._prices.tokens[step] for step in steps},
            {step: 1 for step in steps if step in self._prices.stakes},
            *({fault: 1} for fault in reversed(self._faults)),
        ]
        weights: dict[int, int] = {}
        for amounts in fields:
            unit = sum(weights.values()) + 1
            weights |= {variable: weights.get(variable, 0) + unit * n for variable, n in amounts.items()}
        for variable, weight in weights.items():
            formula.append([-variable], weight=weight)
        return formula
