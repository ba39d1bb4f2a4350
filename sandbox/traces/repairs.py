"""Reading repairs that were chosen elsewhere: JSON lines of `{"trajectory_id": …, "steps": [2, 3]}`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from sandbox.errors import InputError
from sandbox.files.documents import read_documents
from sandbox.files.validation import CountingNumber, validate
from sandbox.outcome import Erasure


@dataclass(frozen=True, slots=True)
class Repair:
    """The steps to erase from one trajectory."""

    trajectory_id: str
    steps: frozenset[int]
    where: str = field(default="", compare=False)
    masked: frozenset[int] | None = None
    """Those of `steps` that are masked, the rest being dropped. If None, the erase mode decides for all."""

    def __post_init__(self) -> None:
        if stray := set(self.masked or ()).difference(self.steps):
            raise InputError(
                f'{self.where or self.trajectory_id}: step {min(stray)} is in "masked" but not in "steps". '
                'List every erased step in "steps".'
            )

    @property
    def erased(self) -> frozenset[int] | Erasure:
        """What to give a replay."""
        if self.masked is None:
            return self.steps
        return Erasure(frozenset(self.steps).difference(self.masked), frozenset(self.masked))


class _StoredRepair(BaseModel):
    model_config = ConfigDict(defer_build=True)

    trajectory_id: Annotated[str, Field(coerce_numbers_to_str=True)]
    steps: list[CountingNumber]
    masked: list[CountingNumber] | None = None


def read_repairs(path: Path | str) -> Iterator[Repair]:
    """Read a file's repairs, in order. An id may come many times."""
    for document in read_documents(path):
        stored = validate(_StoredRepair, document.value, document.where)
        masked = None if stored.masked is None else frozenset(stored.masked)
        yield Repair(stored.trajectory_id, frozenset(stored.steps), document.where, masked)
