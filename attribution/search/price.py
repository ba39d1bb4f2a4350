"""What "best" means. It is defined here and nowhere else."""

from dataclasses import dataclass
from typing import NamedTuple

from attribution.metrics import depth
from sandbox.outcome import Outcome
from sandbox.trajectory import Trajectory


class Price(NamedTuple):
    """Lower is better, and an earlier field outweighs all later ones."""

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


@dataclass(frozen=True, slots=True)
class Prices:
    trajectory: Trajectory
    stakes: frozenset[int]

    def of(self, outcome: Outcome) -> Price:
        return self.of_set(outcome.erased, outcome.leaked, outcome.residue, outcome.task_done is False)

    def of_set(self, erased: frozenset[int], leaked: bool, residue: bool, task_failed: bool) -> Price:
        tokens = sum(self.trajectory.steps[number - 1].tokens for number in erased)
        lost = len(erased & self.stakes)
        return Price(leaked, residue, task_failed, lost, tokens, len(erased), depth(erased, self.trajectory))
