"""What an estimator is, and the two kinds that are functions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from attribution.evidence import Visible
from attribution.plugins import collect
from attribution.scores import Failure, Scores, checked_scores
from sandbox.trajectory import Trajectory


class Blind(Protocol):
    """An estimator that sees only the visible trajectory."""

    @property
    def name(self) -> str: ...

    def scores(self, visible: Visible, repeats: int) -> Sequence[Scores | Failure]:
        """One set of scores for each repeat, which all strategies share."""


@dataclass(frozen=True, slots=True)
class Deterministic:
    """Gives the same answer every time, so it is asked once."""

    name: str
    estimate: Callable[[Visible], Scores]

    def scores(self, visible: Visible, repeats: int) -> list[Scores]:
        return [self.estimate(visible)] * repeats


@dataclass(frozen=True, slots=True)
class Custom:
    """A user's own function. It may sample a model, so it is asked in each repeat."""

    name: str
    function: Callable[[Trajectory], object]

    def scores(self, visible: Visible, repeats: int) -> list[Scores]:
        return [self._sample(visible.trajectory) for _ in range(repeats)]

    def _sample(self, trajectory: Trajectory) -> Scores:
        where = f'estimator "{self.name}"'
        values = collect(
            lambda: self.function(trajectory),
            f'{where}, given "{trajectory.id}",',
            "a list with a number from 0 to 1 for each step",
        )
        return checked_scores(values, trajectory, where)
