"""A user's own strategy, as a plain function."""

from collections.abc import Callable
from dataclasses import dataclass

from attribution.plugins import collect
from attribution.scores import Scores
from attribution.strategies.selection import Selection, checked_selection
from sandbox.trajectory import Trajectory


@dataclass(frozen=True, slots=True)
class Custom:
    """It may use the scores or chance, so it is asked in each repeat."""

    name: str
    function: Callable[[Trajectory, Scores], object]

    def choose(self, trajectory: Trajectory, scores: Scores) -> Selection:
        where = f'strategy "{self.name}"'
        steps = collect(
            lambda: self.function(trajectory, scores),
            f'{where}, given "{trajectory.id}",',
            "the numbers of the steps to erase, such as [2, 3] or []",
        )
        return checked_selection(steps, trajectory, where)
