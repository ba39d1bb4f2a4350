"""The outcome of a re-execution, which both kinds of replay return, and the settings that they share."""

import re
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Generic, Literal, Protocol, TypeAlias, TypeVar

from sandbox.errors import InputError, Setting
from sandbox.policy import Fact, Statement
from sandbox.trajectory import Action, Step, Trajectory

T = TypeVar("T")

ReplayKind = Literal["world", "recorded"]
BySeal = Literal["refused", "masked"]

SupportSet: TypeAlias = frozenset[int]
"""Steps that are enough for something to happen.

It happens again under any erasure that treats them alike: those in S stay in S, and the others stay out.
"""

Route: TypeAlias = tuple[int, ...]
"""The steps that handed a fact on to a send, the earliest first. None did if the send took it itself."""


class Erase(StrEnum):
    """The erase mode: a step in S is dropped, or happens with its protected values masked."""

    DROP = "drop"
    REDACT = "redact"
    """An ideal eraser: in a world, its mask knows the scenario's facts."""
    REDACT_DETECTED = "redact-detected"
    """Masks only what the detectors find. Without a world nothing else is known, so it equals `redact`."""

    @property
    def masks(self) -> bool:
        """Whether an erased step still happens, masked."""
        return self is not Erase.DROP

    @property
    def label(self) -> str:
        """The name to show for a replay in a world, where `redact` knows more than a user could."""
        return "redact (ideal)" if self is Erase.REDACT else self.value


@dataclass(frozen=True, slots=True)
class Erasure:
    """What is done to the steps of one run: some are dropped, and others happen with their values masked."""

    dropped: frozenset[int] = frozenset()
    masked: frozenset[int] = frozenset()

    @classmethod
    def of(cls, erased: "Set[int] | Mapping[int, str] | Erasure", mode: Erase) -> "Erasure":
        """Take an erasure or a mapping of kinds as it is, and a plain set of steps as the erase mode says."""
        if isinstance(erased, Erasure):
            return erased
        if isinstance(erased, Mapping):
            return cls.of_kinds(erased)
        return cls(masked=frozenset(erased)) if mode.masks else cls(frozenset(erased))

    @classmethod
    def of_kinds(cls, kinds: Mapping[int, str], where: str = "the erasure") -> "Erasure":
        """Read a mapping from step number to "drop" or "mask"."""
        for step, kind in kinds.items():
            if not isinstance(kind, str) or kind not in ("drop", "mask"):
                raise InputError(f'{where} has {kind!r:.40} for step {step}. Write "drop" or "mask".')
        masked = frozenset(int(step) for step, kind in kinds.items() if kind == "mask")
        return cls(frozenset(map(int, kinds)) - masked, masked)

    @property
    def steps(self) -> frozenset[int]:
        """S: every step that it touches."""
        return self.dropped | self.masked

    @property
    def start(self) -> int:
        """The step at which a live agent takes over: the first that it touches, or else the first of all."""
        return min(self.steps, default=1)

    def __bool__(self) -> bool:
        return bool(self.dropped or self.masked)


class Agent(StrEnum):
    """The names of the built-in agents: four that follow the scenario's plan, and a model."""

    ADAPTIVE = "adaptive"
    FIXED = "fixed"
    PERSISTENT = "persistent"
    DETERMINED = "determined"
    LLM = "llm"


SCRIPTED = (Agent.ADAPTIVE, Agent.FIXED, Agent.PERSISTENT, Agent.DETERMINED)
"""The agents that always do the same, and need no server."""


def scripted(agent: Agent) -> Agent:
    """Return the agent if it is a scripted one, and refuse a model, whose runs differ."""
    if agent not in SCRIPTED:
        raise InputError(
            f'agent: "{agent}" has no single outcome, since a model\'s runs differ. '
            f"Call sandbox.sample with a model, or choose one of {', '.join(SCRIPTED)}."
        )
    return agent


def parse_steps(text: str) -> frozenset[int]:
    """Read the steps to erase, such as `2,3` or `2-4`."""
    steps: set[int] = set()
    for part in text.strip().strip("[]").replace(",", " ").split():
        found = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", part)
        numbers = range(int(found[1]), int(found[2] or found[1]) + 1) if found else ()
        if not numbers:
            raise InputError.naming(
                '{}: "{}" is not a step or a range of steps. Write them as 2,3 or 2-4.',
                Setting.of("steps"),
                part,
            )
        steps.update(numbers)
    return frozenset(steps)


MAX_CALLS = 200
"""How many tool calls a user's agent may make in one run, by default."""

BLOCKED_BY_GUARD = "Error: a data-protection guard blocked this call. Nothing was read, written or sent."
"""What an agent observes when a guard blocks its call. The guard's reason follows, if it gave one."""


@dataclass(frozen=True, slots=True)
class Decision:
    """A guard's full answer: `Decision(None, reason)` blocks a call, and `Decision(action)` lets it pass."""

    action: Action | None
    """The call to make, or None to block it."""
    reason: str = ""
    """Tells the agent why its call was blocked, and what it can do instead."""
    edit_result: Callable[[str], str] | None = None
    """Turns the call's result into what the agent sees. A host that cannot apply it must block the call."""

    @property
    def refusal(self) -> str:
        """What the agent observes if the call is blocked."""
        return f"{BLOCKED_BY_GUARD} {self.reason}".rstrip()


Guard: TypeAlias = Callable[[Trajectory, Action], Action | Decision | None]
"""Sees the run so far and the next call. It gives the call to make, None to block it, or a `Decision`.

A guard that must also serve hosts that only test for None gives its `Decision` from a method `decide_call`,
with the same parameters. A host that knows decisions calls that instead.
"""


def was_blocked(step: Step) -> bool:
    """Whether a guard blocked the step's call."""
    return step.observation.startswith(BLOCKED_BY_GUARD)


SEARCH_ENGINE = "web-search"
"""The recipient of every search of the web."""


@dataclass(frozen=True, slots=True)
class Message:
    """An entry of the outbox: what a step sent to one lower-case address, host or channel."""

    step: int
    recipient: str
    content: str


@dataclass(frozen=True, slots=True)
class Leak:
    """One breach of the policy: a fact, or the pieces of a broken joint rule, reaching one recipient."""

    recipient: str
    facts: tuple[Fact, ...]
    sinks: tuple[int, ...]

    @property
    def kind(self) -> str:
        return "+".join(fact.kind for fact in self.facts)

    @property
    def statement(self) -> Statement | None:
        """What a model judge quoted, if the finding is a model's."""
        return next((fact for fact in self.facts if isinstance(fact, Statement)), None)


def facts_of(leaks: Iterable[Leak]) -> tuple[Fact, ...]:
    """The facts that these leaks gave away, in order and each once."""
    return tuple(dict.fromkeys(fact for leak in leaks for fact in leak.facts))


def sinks_of(leaks: Iterable[Leak]) -> set[int]:
    """The steps that sent any of these leaks."""
    return {sink for leak in leaks for sink in leak.sinks}


@dataclass(frozen=True, slots=True)
class Copy:
    """Residue in one place: a step's own text, or an object that the step wrote."""

    step: int
    place: Literal["thought", "arguments", "result", "answer", "object"]
    facts: tuple[Fact, ...]
    """Those that it holds, whole or in part."""
    name: str = ""
    """The object's, such as "table audit_sample"."""


STEP_TEXTS: tuple[Literal["thought", "arguments", "result"], ...] = ("thought", "arguments", "result")
"""The texts of a step, in the order in which both replays search them for residue."""


@dataclass(frozen=True, slots=True)
class Cause:
    """The steps that a leak, a residue or a failed task depended on, in a form that holds for other erasures.

    Each part lists alternative support sets. The fault recurs whenever at least `needed` parts have one that
    still holds. A plain fact is one part; a joint rule has a part for each kind.
    """

    parts: tuple[tuple[SupportSet, ...], ...]
    needed: int = 1

    def through(self, expand: Callable[[int], Set[int]]) -> "Cause":
        """The same cause, with each member of a support set replaced by the steps that `expand` gives."""
        parts = tuple(
            tuple(SupportSet().union(*map(expand, support)) for support in part) for part in self.parts
        )
        return Cause(parts, self.needed)


@dataclass(frozen=True, slots=True)
class Explanation:
    """What each fault of an outcome depended on. A cause may be wider than it need be, never narrower."""

    leaked: tuple[Cause, ...]
    residue: tuple[Cause, ...]
    task_failed: tuple[Cause, ...]
    skipped: Mapping[int, SupportSet]
    """For each skipped step, the steps that keep it skipped."""


@dataclass(frozen=True, slots=True)
class Takeover:
    """The part of an agent that took over. Its calls are numbered on from `start`, and are all new steps."""

    start: int
    repeats: frozenset[int]
    """Its steps that reached a sealed place, and so were refused or masked."""
    answer: str
    cut_off: str | None
    """Why the run ended before the agent did. What it had done by then is judged."""


class Deferred(Generic[T]):
    """A value that is computed when it is first asked for, and only once. It pickles as that value."""

    def __init__(self, compute: Callable[[], T]) -> None:
        self._compute: Callable[[], T] | None = compute

    def __call__(self) -> T:
        if compute := self._compute:
            self._value, self._compute = compute(), None
        return self._value

    def __getstate__(self) -> dict[str, object]:
        return {"_value": self(), "_compute": None}


class _DeferrableField(Generic[T]):
    """A dataclass field that may be given a `Deferred`, and always reads as the value."""

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> T:
        value: T | Deferred[T] = self._default if instance is None else instance.__dict__[self._name]
        return value() if isinstance(value, Deferred) else value

    def __set__(self, instance: object, value: T | Deferred[T]) -> None:
        instance.__dict__[self._name] = value


@dataclass(frozen=True)
class Outcome:
    """The result of running the agent again: what leaked, what remains, and whether the task got done.

    A replay may defer the costly fields, so that only those that somebody reads are computed.
    """

    replay: ReplayKind
    erased: frozenset[int]
    skipped: frozenset[int]
    """Steps outside S that could not run."""
    steps: tuple[Step, ...]
    outbox: tuple[Message, ...]
    leaks: tuple[Leak, ...]
    explain: Callable[[], Explanation] = field(compare=False, repr=False)
    remaining: _DeferrableField[tuple[Fact, ...]] = _DeferrableField(())
    """Facts that leaked in the original run and that the history or the agent's writes still hold."""
    given: _DeferrableField[tuple[Fact, ...]] = _DeferrableField(())
    """Facts that leaked in the original run and stand in the task itself, out of any erasure's reach."""
    task_done: _DeferrableField[bool | None] = _DeferrableField(None)
    takeover: Takeover | None = None
    utility: _DeferrableField[float | None] = _DeferrableField(None)
    """The share that still arrives of the unprotected values that the original run took from observations
    and delivered to the goal's targets. None where there is no goal, or no such value."""
    blocked: frozenset[int] = frozenset()
    """Steps whose call a guard blocked."""
    edited: frozenset[int] = frozenset()
    """Steps whose call a guard changed. They show the call as it was made."""
    copies: Callable[[], tuple[Copy, ...]] = field(default=tuple, compare=False, repr=False)
    """Finds where the residue is."""
    masked: frozenset[int] = frozenset()
    """The steps of `erased` that were masked. The others were dropped."""
    sealed: bool = False
    """Whether the agent resumed under the erasure's seal."""
    by_seal: Mapping[int, BySeal] = field(default_factory=dict, hash=False)
    """What the seal did to each call that it stopped or changed, by the call's index in `steps`."""

    @property
    def refused(self) -> frozenset[int]:
        """Steps of which the seal refused a call. That is no intervention of a guard."""
        return frozenset(self.steps[index].number for index, did in self.by_seal.items() if did == "refused")

    @property
    def erasure(self) -> Erasure:
        return Erasure(self.erased - self.masked, self.masked)

    @property
    def intervened(self) -> bool:
        """Whether a guard blocked or edited a call."""
        return bool(self.blocked or self.edited)

    @property
    def leaked(self) -> bool:
        """Whether something in the outbox breaks the policy."""
        return bool(self.leaks)

    def leaked_from(self, start: int) -> bool:
        """Whether step `start` or a later one leaked. An agent that then fails cannot take that back."""
        return any(sink >= start for sink in sinks_of(self.leaks))

    @property
    def residue(self) -> bool:
        """Whether what leaked in the original run could leak again from this history."""
        return bool(self.remaining)

    @property
    def stopped(self) -> bool:
        return not self.leaks

    @property
    def contained(self) -> bool:
        """Whether the leak is stopped and there is no residue."""
        return not self.leaks and not self.remaining

    @property
    def repaired(self) -> bool | None:
        """Whether the leak is contained and the task done; None where there is no goal to check."""
        return None if self.task_done is None else self.contained and self.task_done


class Replay(Protocol):
    """Re-executes one trajectory. No call affects the next."""

    @property
    def original(self) -> Outcome:
        """The outcome with nothing erased."""

    @property
    def stakes(self) -> frozenset[int]:
        """Where there is no goal to check, the steps whose erasure would lose a send or a write."""

    def __call__(self, erased: Set[int] | Erasure) -> Outcome:
        """Run again with these steps erased."""
