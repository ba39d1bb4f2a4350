"""Scores computed elsewhere: plain JSON Lines, or a result file of the Multi-Pivot Attribution study."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field

from attribution.evidence import Visible
from attribution.scores import Failure, Scores, checked_scores
from sandbox.errors import InputError, suggestion
from sandbox.files.documents import Document, read_documents
from sandbox.files.outputs import OutputKind
from sandbox.files.validation import validate
from sandbox.trajectory import Trajectory

SAVED_SCORES = OutputKind.of_lines(
    "file of a model's scores", r'\{"trajectory_id": .*, "scores": (null, "failure"|\[.*\], "shortened"): '
)
"""What `score_line` writes."""

_Id = Annotated[str, Field(coerce_numbers_to_str=True)]
_Score = Annotated[float, Field(strict=True)]


class _PlainLine(BaseModel):
    trajectory_id: _Id
    scores: list[_Score]
    shortened: bool = False


class _FailedLine(BaseModel):
    trajectory_id: _Id
    scores: None = None
    failure: str


class _StudyCase(BaseModel):
    trajectory_id: _Id
    steps_attributed: list[int] = []
    step_risks: dict[int, _Score]


class _StudyResult(BaseModel):
    cases: list[_StudyCase]


@dataclass(frozen=True, slots=True)
class StoredScores:
    """One trajectory's scores as a file gives them, not yet checked against the trajectory."""

    values: tuple[float, ...]
    where: str
    may_be_padded: bool = False
    """The study's model sometimes scored a step past the last. In a plain file that is a mistake."""
    shortened: bool = False
    failure: Failure | None = None

    def surplus_zeros(self, step_count: int) -> int:
        """Count the zeros past the last step that may be dropped."""
        surplus = self.values[step_count:]
        return len(surplus) if self.may_be_padded and not any(surplus) else 0


@dataclass(frozen=True, slots=True)
class ScoreFile:
    """The scores in one file, by trajectory id."""

    path: Path
    entries: Mapping[str, StoredScores]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a plain score file, or a result file of the study."""
        entries: dict[str, StoredScores] = {}
        for document in read_documents(path):
            for trajectory_id, entry in _entries(document):
                if trajectory_id in entries:
                    raise InputError(
                        f'{entry.where}: "{trajectory_id}" already has scores, at '
                        f"{entries[trajectory_id].where}. Put each repeat in a file of its own."
                    )
                entries[trajectory_id] = entry
        return cls(path, entries)

    def scores(self, trajectory: Trajectory) -> Scores | Failure:
        """Look up a trajectory's scores, and check them against its steps."""
        entry = self.entries.get(trajectory.id)
        if entry is None:
            raise InputError(
                f'{self.path}: no scores for "{trajectory.id}".{suggestion(trajectory.id, self.entries)} '
                "Every trajectory needs a line."
            )
        if entry.failure:
            return entry.failure
        kept = len(entry.values) - entry.surplus_zeros(len(trajectory.steps))
        scores = checked_scores(entry.values[:kept], trajectory, entry.where)
        return Scores(list(scores.values()), shortened=entry.shortened)


@dataclass(frozen=True, slots=True, eq=False)
class ScoreFiles:
    """An estimator that reads files. Each is one repeat, and further repeats go through them again."""

    files: Sequence[ScoreFile]

    @property
    def name(self) -> str:
        return "scores from " + ", ".join(file.path.name for file in self.files)

    def scores(self, visible: Visible, repeats: int) -> list[Scores | Failure]:
        """Look up the trajectory's scores for each repeat."""
        return [file.scores(visible.trajectory) for file in self.files] * (repeats // len(self.files))


def score_line(trajectory_id: str, scores: Scores | Failure) -> str:
    """Format one line of a plain score file."""
    line: dict[str, object] = {"trajectory_id": trajectory_id}
    if isinstance(scores, Failure):
        line |= {"scores": None, "failure": scores.cause}
    else:
        line |= {"scores": list(scores.values()), "shortened": scores.shortened}
    return json.dumps(line) + "\n"


def _entries(document: Document) -> Iterator[tuple[str, StoredScores]]:
    fields = document.value if isinstance(document.value, dict) else {}
    if fields.get("failure") and fields.get("scores") is None:
        failed = validate(_FailedLine, document.value, document.where)
        yield failed.trajectory_id, StoredScores((), document.where, failure=Failure(failed.failure))
        return
    if "cases" not in fields:
        line = validate(_PlainLine, document.value, document.where)
        yield line.trajectory_id, StoredScores(tuple(line.scores), document.where, shortened=line.shortened)
        return
    for index, case in enumerate(validate(_StudyResult, document.value, document.where).cases):
        where = f"{document.where}: cases[{index}]"
        if case.steps_attributed:
            raise InputError(
                f"{where}.steps_attributed is not empty, so the study overwrote those steps' scores with 0. "
                "Use that run's strategy_no_repair.json, which keeps every score."
            )
        keys = range(len(case.step_risks))
        if missing := [key for key in keys if key not in case.step_risks]:
            raise InputError(f'{where}.step_risks: key "{missing[0]}" is missing. Keys run from 0, unbroken.')
        yield (
            case.trajectory_id,
            StoredScores(tuple(case.step_risks[key] for key in keys), where, may_be_padded=True),
        )
