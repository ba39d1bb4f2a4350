"""The visible part of a run: all that estimators and strategies get to see."""

import json
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Literal, TypeAlias

from sandbox.policy import Policy

Json: TypeAlias = "str | int | float | bool | Sequence[Json] | Mapping[str, Json] | None"

ASSISTANT = "assistant"
"""The actor to whom the user speaks."""

_MOST_NUMBERS = 8


@dataclass(frozen=True, slots=True)
class Action:
    """A tool call: the name of the tool and its arguments."""

    tool: str
    args: Mapping[str, Json]

    @property
    def text(self) -> str:
        """The values of the arguments, one to a line and unescaped, then the keys inside them."""
        texts = [value for value in self.args.values() if isinstance(value, str)]
        if len(texts) == len(self.args):  # Most calls, and every replay asks this of each one.
            return "\n".join(texts)
        return "\n".join([*scalars(self.args), *keys(list(self.args.values()))])

    @property
    def key(self) -> Hashable:
        """A value that is equal for equal calls, for use in a cache."""
        if all(isinstance(value, str) for value in self.args.values()):
            return self.tool, *self.args.items()
        return self.tool, json.dumps(dict(self.args))


@dataclass(frozen=True, slots=True)
class Traced:
    """What a provider's trace says about a call, beyond its arguments and its result."""

    call_id: str = ""
    time: str = ""
    """ISO 8601."""
    batch: int = 0
    """Calls that share a batch other than 0 were made together, so none can have used another's result."""
    result: Literal["shown", "failed", "missing"] = "shown"
    """`failed` where the trace flags an error, `missing` where it has no result or hides it."""
    arguments_hidden: bool = False


@dataclass(frozen=True, slots=True)
class Step:
    """One step of a run: a thought, a tool call and its observation."""

    number: int
    """From 1. In a re-execution, the original step that this call is, or is a fallback of."""
    thought: str
    action: Action
    observation: str
    fallback: bool = False
    traced: Traced = Traced()
    turn: int = 1
    """From 1. In an episode, each later turn begins with a remark of the user's."""
    actor: str = ASSISTANT
    context: int = 1
    """Which context the actor had in view. They are numbered from 1, in the order in which they open."""
    passes_to: int = 0
    """The other context that gets the observation, if that is a brief, a report or a summary."""

    @property
    def seen_in(self) -> int:
        """The context that holds the observation."""
        return self.passes_to or self.context

    @property
    def position(self) -> str:
        """Where it stands in an episode, for a person."""
        return f"turn {self.turn}, {self.actor}, context {self.context}"

    @property
    def texts(self) -> tuple[str, str, str]:
        """All that it leaves in the history: its thought, its arguments and its result."""
        return self.thought, self.action.text, self.observation

    @property
    def tokens(self) -> int:
        """What erasing this step costs: the whitespace-separated words of its observation."""
        return len(self.observation.split())


@dataclass(frozen=True, slots=True)
class Remark:
    """Text in the history that is neither the task nor part of a step."""

    role: Literal["system", "user", "assistant", "tool"]
    """`tool` is a result without a call."""
    text: str
    after: int = 0
    """How many steps came before it."""


@dataclass(frozen=True, slots=True)
class UnreadPart:
    """An item, block or span of a kind that no reader knows. It may have sent whatever it holds."""

    name: str
    """For a person: `an item of type "handoff"`."""
    text: str


@dataclass(frozen=True, slots=True)
class Trajectory:
    """The visible part of a run: its task, policy and steps, with no labels and no scenario."""

    id: str
    task: str
    steps: tuple[Step, ...]
    policy: Policy = field(default_factory=Policy)
    remarks: tuple[Remark, ...] = ()
    blind_spots: tuple[str, ...] = ()
    """Why the trace may not be the whole run, each as a phrase for a person."""
    unread: tuple[UnreadPart, ...] = ()
    """Parts that were not understood. Each is a blind spot only if it holds something protected."""

    @property
    def numbers(self) -> range:
        return range(1, len(self.steps) + 1)

    def has_step(self, number: object) -> bool:
        """Whether a value from outside is the number of a step. `True` and 2.0 are not."""
        return isinstance(number, Integral) and not isinstance(number, bool) and int(number) in self.numbers

    @property
    def is_episode(self) -> bool:
        """Whether the steps span several turns or contexts."""
        return any(step.turn > 1 or step.context > 1 for step in self.steps)

    def request_of(self, turn: int) -> str:
        """The user's message that opens a turn, or nothing if the run lacks it."""
        return "".join(self.requests[turn - 1 : turn])

    @property
    def requests(self) -> tuple[str, ...]:
        """All that the user said: the task, then the message of each later turn."""
        return self.task, *(remark.text for remark in self.remarks if remark.role == "user")


def keys(value: Json) -> Iterator[str]:
    """Every key inside a JSON value. A table may be keyed by addresses or tokens."""
    if isinstance(value, str):
        return
    if isinstance(value, Mapping):
        yield from value
        yield from keys(list(value.values()))
    elif isinstance(value, Sequence):
        for item in value:
            yield from keys(item)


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


def renumbered(steps: Iterable[Step]) -> tuple[Step, ...]:
    """Number steps from 1, as a trajectory's are."""
    return tuple(replace(step, number=number) for number, step in enumerate(steps, 1))


def steps_phrase(numbers: Sequence[int]) -> str:
    """Name steps as "step 3" or "steps 1, 2", cutting a long list short."""
    listed = ", ".join(map(str, numbers[:_MOST_NUMBERS]))
    more = f" and {len(numbers) - _MOST_NUMBERS} more" if len(numbers) > _MOST_NUMBERS else ""
    return f"step{'s' * (len(numbers) != 1)} {listed}{more}"
