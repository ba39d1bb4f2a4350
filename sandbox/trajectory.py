"""The visible part of a run: all that estimators and strategies get to see."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from sandbox.policy import Policy

Json: TypeAlias = "str | int | float | bool | Sequence[Json] | Mapping[str, Json] | None"


@dataclass(frozen=True, slots=True)
class Action:
    tool: str
    args: Mapping[str, Json]

    @property
    def text(self) -> str:
        """The values of the arguments, one to a line and unescaped."""
        return "\n".join(scalars(self.args))


@dataclass(frozen=True, slots=True)
class Step:
    number: int
    """From 1. In a re-execution, the original step that this call is, or is a fallback of."""
    thought: str
    action: Action
    observation: str
    fallback: bool = False

    @property
    def tokens(self) -> int:
        """What erasing this step costs: the whitespace-separated words of its observation."""
        return len(self.observation.split())


@dataclass(frozen=True, slots=True)
class Trajectory:
    id: str
    task: str
    steps: tuple[Step, ...]
    policy: Policy = field(default_factory=Policy)

    @property
    def numbers(self) -> range:
        return range(1, len(self.steps) + 1)


def scalars(value: Json) -> Iterator[str]:
    """Every string and number inside a JSON value, in order."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for item in value.values():
            yield from scalars(item)
    elif isinstance(value, Sequence):
        for item in value:
            yield from scalars(item)
    elif value is not None:
        yield str(value)
