"""A method written in any language, as the file of its answers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from attribution.strategies.selection import Selection, checked_selection
from sandbox.traces import Repair, read_repairs
from sandbox.trajectory import Trajectory


@dataclass(frozen=True, slots=True)
class Repairs:
    """An id's k-th line is its answer in repeat k, and its last line stands for any later repeat.

    An id with no line has nothing erased, so that every row is averaged over the same trajectories.
    """

    path: Path
    lines: Mapping[str, Sequence[Repair]]
    repeats: int
    """The most lines that any id has."""

    @classmethod
    def read(cls, path: Path) -> Self:
        lines: defaultdict[str, list[Repair]] = defaultdict(list)
        for repair in read_repairs(path):
            lines[repair.trajectory_id].append(repair)
        return cls(path, dict(lines), max(map(len, lines.values())))

    def selections(self, trajectory: Trajectory, repeats: int) -> list[Selection]:
        """As many as the file has repeats or, if it has only one, as many as the experiment has."""
        answers = [
            checked_selection(sorted(line.steps), trajectory, line.where)
            for line in self.lines.get(trajectory.id, ())
        ] or [Selection()]
        wanted = self.repeats if self.repeats > 1 else repeats
        return answers + answers[-1:] * (wanted - len(answers))
