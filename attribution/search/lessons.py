"""What the replays have taught so far, as a MaxSAT problem.

Invariant: the problem never overprices a closed set, and prices every replayed one exactly. So its optimum is
a lower bound on the best price, and a set is proposed again only when it is the best.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from pysat.card import CardEnc
from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF, IDPool

from attribution.search.price import Price, Prices
from sandbox.outcome import Cause, Outcome


@dataclass(frozen=True, slots=True)
class Proposal:
    steps: frozenset[int]
    bound: Price
    """No closed set costs less."""


class Lessons:
    """Variable i says that step i is erased. Three more say that the run leaks, leaves residue, or fails."""

    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._last = len(prices.trajectory.steps)
        self._pool = IDPool(start_from=self._last + 1)
        self._faults = [self._pool.id(name) for name in ("leaked", "residue", "task_failed")]
        self._clauses: dict[tuple[int, ...], None] = {}
        self._involved: set[int] = set()

    def learn(self, outcome: Outcome) -> None:
        """Each fault recurs unless a step that it rested on is erased, or one that enabled it is restored."""
        why = outcome.explain()
        for fault, causes in zip(self._faults, (why.leaked, why.residue, why.task_failed), strict=True):
            for cause in causes:
                self._learn_cause(cause, fault, outcome.erased)
        for step, way in why.skipped.items():
            # Only closed sets count: for as long as the step is skipped, it is paid for.
            self._add(self._changes(way | {step}, outcome.erased))

    def _learn_cause(self, cause: Cause, fault: int, erased: frozenset[int]) -> None:
        standing = [fault if cause.needed == 1 else self._pool.id() for _ in cause.parts]
        for part, ways in zip(standing, cause.parts, strict=True):
            for way in ways:
                self._add([*self._changes(way, erased), part])
        if cause.needed > 1:
            # A joint rule is learned whole. One combination for each replay would take hundreds.
            for clause in CardEnc.atmost(standing, bound=cause.needed - 1, vpool=self._pool).clauses:
                self._add([*clause, fault])

    def _changes(self, way: frozenset[int], erased: frozenset[int]) -> list[int]:
        self._involved |= way
        return [-step if step in erased else step for step in sorted(way)]

    def _add(self, clause: Iterable[int]) -> None:
        self._clauses[tuple(clause)] = None

    def cheapest(self, propagations: int) -> Proposal | None:
        """The cheapest set that meets every lesson, or None if the solver needs more than this much work."""
        # MiniSat looks at its budget at every decision; Glucose, the default, only when it restarts.
        with RC2Stratified(self._formula(), solver="minisat22") as solver:
            solver.oracle.prop_budget(propagations)
            model = solver.compute()
        if model is None:
            return None
        chosen = set(model)
        steps = frozenset(chosen & self._involved)
        return Proposal(steps, self._prices.of_set(steps, *(fault in chosen for fault in self._faults)))

    def _formula(self) -> WCNF:
        formula = WCNF()
        formula.extend(map(list, self._clauses))
        # A step that no lesson mentions is never worth erasing.
        steps = sorted(self._involved)
        erased_by = {step: self._pool.id(("erased by", step)) for step in steps}
        formula.extend([-step, erased_by[step]] for step in steps)
        formula.extend([-erased_by[step], erased_by[later]] for step, later in pairwise(steps))

        # `Price`, field by field from the least: each weighs more than all lesser ones together.
        fields = [
            {erased_by[step]: later - step for step, later in pairwise([*steps, self._last + 1])},
            dict.fromkeys(steps, 1),
            {step: self._prices.trajectory.steps[step - 1].tokens for step in steps},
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
