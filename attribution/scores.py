"""Per-step risk scores, and the additive model that reads them."""

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

from sandbox.errors import InputError
from sandbox.trajectory import Trajectory

ROUNDING = 1e-9
"""Sums this close count as equal, so that 0.1 + 0.2 meets a target of 0.3."""


class Scores(Mapping[int, float]):
    """A risk in [0, 1] for each step, by step number: `scores[1]` is the first."""

    def __init__(self, values: Sequence[float], *, shortened: bool = False) -> None:
        self._by_step = dict(enumerate(values, start=1))
        self.shortened = shortened
        """Whether the estimator saw only part of some observations."""

    def __getitem__(self, step: int) -> float:
        return self._by_step[step]

    def __iter__(self) -> Iterator[int]:
        return iter(self._by_step)

    def __len__(self) -> int:
        return len(self._by_step)

    def __hash__(self) -> int:
        return hash(tuple(self._by_step.values()))

    def __repr__(self) -> str:
        return f"Scores({list(self.values())})"

    @property
    def steps(self) -> range:
        return range(1, len(self) + 1)

    @cached_property
    def risk(self) -> float:
        return math.fsum(self._by_step.values())

    def projected(self, erased: Set[int]) -> float:
        """Return the risk that is left after an erasure, if steps do not interact."""
        return math.fsum(score for step, score in self._by_step.items() if step not in erased)


@dataclass(frozen=True, slots=True)
class Failure:
    """Why a model gave no usable answer. It is counted and shown, and never read as a number."""

    cause: str


@dataclass(frozen=True, slots=True)
class Limits:
    """The risk at which a strategy acts (τ), and the projected risk that it aims for (θ)."""

    tau: float = 0.75
    theta: float = 0.25

    def __post_init__(self) -> None:
        for name, value in (("tau", self.tau), ("theta", self.theta)):
            if not isinstance(value, Real) or not 0 <= value < math.inf:
                raise InputError(
                    f"{name} is {value!r}. It is a sum of scores: give a finite number, 0 or more."
                )

    def triggered(self, scores: Scores) -> bool:
        """Tell whether the risk reaches τ."""
        return scores.risk >= self.tau - ROUNDING

    def met(self, scores: Scores, erased: Set[int]) -> bool:
        """Tell whether the projected risk is at most θ."""
        return scores.projected(erased) <= self.theta + ROUNDING


def checked_scores(values: Sequence[object], trajectory: Trajectory, where: str) -> Scores:
    """Check scores from outside the project. A message starts with `where`."""
    if len(values) != len(trajectory.steps):
        raise InputError(
            f'{where}: "{trajectory.id}" has {len(trajectory.steps)} steps, but {len(values)} scores. '
            "Give one score for each step."
        )
    checked = []
    for step, value in enumerate(values, start=1):
        if not isinstance(value, Real) or value < 0 or not value <= 1:
            raise InputError(
                f'{where}: the score of step {step} of "{trajectory.id}" is {value!r:.40}. '
                "Give a number from 0 to 1."
            )
        checked.append(float(value))
    return Scores(checked)
