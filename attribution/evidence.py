"""What an estimator or a strategy is allowed to look at."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from sandbox.api import Steps, checked_erasure
from sandbox.outcome import Erase, Erasure, Outcome, Replay
from sandbox.policy import Fact
from sandbox.record import Labels
from sandbox.recorded import DETECTORS, Detector, RecordedReplay, TraceAnalysis
from sandbox.recorded.roles.flows import Read
from sandbox.trajectory import Trajectory

if TYPE_CHECKING:
    from sandbox.world import WorldReplay


class CachedReplay:
    """A replay that runs each distinct erasure once, whoever asks.

    Args:
        twin: A replay with the same outcomes as this one, unless one of the steps `differs_on` is dropped.
    """

    def __init__(
        self,
        replay: "WorldReplay | RecordedReplay",
        mode: Erase,
        twin: Replay | None = None,
        differs_on: Set[int] = frozenset(),
    ) -> None:
        self.source = replay
        """The replay itself, which also has the matcher and the routes of the facts."""
        self._mode, self._twin, self._differs_on = mode, twin, differs_on
        self._outcomes: dict[Erasure, Outcome] = {}

    @property
    def original(self) -> Outcome:
        return self.source.original

    @property
    def stakes(self) -> frozenset[int]:
        return self.source.stakes

    def __call__(self, erased: Set[int] | Erasure) -> Outcome:
        """Give the outcome of an erasure. A plain set of steps is erased as the erase mode says."""
        erasure = Erasure.of(erased, self._mode)
        if self._twin and erasure.dropped.isdisjoint(self._differs_on):
            return self._twin(erasure)
        if erasure not in self._outcomes:
            self._outcomes[erasure] = self.source(erasure) if erasure else self.original
        return self._outcomes[erasure]


@dataclass(frozen=True, eq=False)
class Visible:
    """What the owner of a trace would have. No path leads from here to labels or a scenario."""

    trajectory: Trajectory
    secrets: tuple[Fact, ...] = ()
    made_up: bool = False
    """Whether its protected values were generated, so that anyone may see them."""
    detectors: Sequence[Detector] = DETECTORS
    _replays: dict[bool, CachedReplay] = field(default_factory=dict, init=False, repr=False)
    _knowing: dict[frozenset[Fact], "Visible"] = field(default_factory=dict, init=False, repr=False)

    def knowing(self, facts: Sequence[Fact]) -> "Visible":
        """Give the same trace with these facts protected too. Repeats that find the same ones share it."""
        if facts and frozenset(facts) not in self._knowing:
            self._knowing[frozenset(facts)] = replace(self, secrets=(*self.secrets, *facts))
        return self._knowing.get(frozenset(facts), self)

    @cached_property
    def analysis(self) -> TraceAnalysis:
        """What the detectors find in the trajectory, and where it goes. Made on first use, then shared."""
        return TraceAnalysis(self.trajectory, self.secrets, detectors=self.detectors)

    @cached_property
    def bystanders(self) -> frozenset[int]:
        """The steps that neither write nor send, and show nothing of any fact."""
        shown = self.analysis.matcher.shown
        return frozenset(
            each.step.number
            for each in self.analysis.steps
            if all(isinstance(node.flow, Read) for node in each.nodes)
            and not any(map(shown, each.step.texts))
        )

    def recorded(self, mode: Erase) -> CachedReplay:
        """Give the trajectory's recorded replay, in which the two masking modes are the same."""
        if mode.masks not in self._replays:
            self._replays[mode.masks] = CachedReplay(RecordedReplay.of(self.analysis, mode), mode)
        return self._replays[mode.masks]


class CountedReplay:
    """Recorded replay as one strategy gets it. Each distinct set counts once, whoever ran it first."""

    def __init__(self, visible: Visible, mode: Erase) -> None:
        self._visible, self.mode = visible, mode
        self._asked: set[Erasure] = set()
        self._exposed: dict[frozenset[int], frozenset[Fact] | None] = {}

    @property
    def replays(self) -> int:
        """The sets asked about so far, the empty one included."""
        return len(self._asked)

    @property
    def original(self) -> Outcome:
        """The outcome with nothing erased."""
        return self(())

    @property
    def stakes(self) -> frozenset[int]:
        """The steps whose erasure would lose a send or a write."""
        return self._visible.recorded(self.mode).stakes

    def __call__(self, erased: Steps) -> Outcome:
        """Replay the trajectory with these steps erased."""
        erasure = Erasure.of(checked_erasure(self._visible.trajectory, erased), self.mode)
        self._asked.add(erasure)
        return self._visible.recorded(self.mode)(erasure)

    def exposed(self, erased: frozenset[int]) -> frozenset[Fact]:
        """Find the facts that leak or remain with these steps erased. It counts as a replay.

        A bystander adds only words to the history, which matter only if they complete a fact in pieces.
        Unless one remains in pieces, then, sets that differ only in bystanders share a run.
        """
        self._asked.add(Erasure.of(erased, self.mode))
        replay, shared = self._visible.recorded(self.mode), erased - self._visible.bystanders
        if shared not in self._exposed:
            outcome = replay(shared)
            self._exposed[shared] = _exposed(outcome) if self._remains_whole(outcome) else None
        facts = self._exposed[shared]
        return _exposed(replay(erased)) if facts is None else facts

    def _remains_whole(self, outcome: Outcome) -> bool:
        whole = self._visible.analysis.matcher.whole
        return set(outcome.remaining) <= {fact for step in outcome.steps for fact in whole(step.observation)}


def _exposed(outcome: Outcome) -> frozenset[Fact]:
    return frozenset(outcome.remaining).union(*(leak.facts for leak in outcome.leaks))


@dataclass(frozen=True, slots=True)
class Truth:
    """A record's labels and the replay that judges it. A method that takes this is marked in every output."""

    trajectory: Trajectory
    labels: Labels | None
    replay: Replay
    """The replay that will judge the selection."""
