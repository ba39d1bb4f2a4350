"""Single cases that are worth reading, and which of them refute the additive model."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from attribution.experiments.settings import Condition
from attribution.metrics import Case
from sandbox.record import Record

SEARCH = "(search)"
"""Stands for the strategy of an erasure that no strategy chose."""

BY_SCORES = ("greedy", "greedy-reads", "single-pivot", "random")
"""The strategies that pick by scores. A headline examines the claim of the first of them that ran."""


@dataclass(frozen=True, slots=True)
class Example:
    """One erasure of one record in one condition."""

    record: Record = field(repr=False)
    condition: Condition
    case: Case

    @property
    def size(self) -> tuple[int, ...]:
        """A sort key: a strategy's answer first, then by number of steps, and number erased."""
        return self.case.strategy == SEARCH, len(self.record.trajectory.steps), len(self.case.erased)

    @property
    def refutes(self) -> str:
        """The belief that it proves wrong, if any."""
        return ""

    def command(self, file: Path) -> str:
        """The shell command that replays it, given the file that holds its record."""
        path = f"./{file}" if str(file).startswith("-") else str(file)
        options = self.condition.replay_options(self.record.id, self.case.erasure)
        return shlex.join(["leakreplay", "replay", path, *options])


AnyExample = TypeVar("AnyExample", bound=Example)


def smallest(examples: Iterable[AnyExample | None]) -> AnyExample | None:
    """The first of the smallest examples, if there is any."""
    return min(filter(None, examples), key=lambda each: each.size, default=None)


class CounterexampleKind(StrEnum):
    """How a case refutes the additive model, the gravest first."""

    CAUSED_LEAK = "caused_leak"
    LEAKS = "leaks"
    RESIDUE = "residue"
    UNCLAIMED = "unclaimed"
    """The other direction: contained, though a claim says otherwise."""

    @classmethod
    def of(cls, case: Case) -> "CounterexampleKind | None":
        """Classify a case, or give None if its claims and its outcome agree."""
        if not case.leaking:
            return cls.CAUSED_LEAK if case.leaked else None
        if case.contained:
            return cls.UNCLAIMED if False in (case.projected_ok, case.fcr) else None
        if case.projected_ok or case.fcr:
            return cls.LEAKS if case.leaked else cls.RESIDUE
        return None

    @property
    def gravity(self) -> int:
        """0 for the gravest."""
        return list(CounterexampleKind).index(self)


ERASING_IS_SAFE = "erasing a step never adds a leak"
_CLAIMS = {"projected_ok": "a projected risk within θ", "fcr": "erasing every violating step"}
_BELIEFS = {
    CounterexampleKind.CAUSED_LEAK: ERASING_IS_SAFE,
    CounterexampleKind.LEAKS: "{} is enough to stop a leak",
    CounterexampleKind.RESIDUE: "{} is enough to clear the history",
    CounterexampleKind.UNCLAIMED: "{} is needed to contain a leak",
}


@dataclass(frozen=True, slots=True)
class Counterexample(Example):
    """A single case in which the additive model is wrong."""

    fault: CounterexampleKind

    @property
    def size(self) -> tuple[int, ...]:
        """A sort key: the gravest failure first, and the smallest of those.

        A case with nothing erased comes last, since it shows only that the estimator saw nothing.
        """
        return not self.case.erased, self.fault.gravity, *super(Counterexample, self).size

    @property
    def wrong_claims(self) -> tuple[str, ...]:
        """The names of the offline metrics that the outcome contradicts."""
        return tuple(name for name in _CLAIMS if getattr(self.case, name) == (not self.case.contained))

    @property
    def refutes(self) -> str:
        """The belief that it proves wrong. Of two claims it names `fcr`, which needs no scores."""
        return _BELIEFS[self.fault].format(_CLAIMS["fcr" if "fcr" in self.wrong_claims else "projected_ok"])
