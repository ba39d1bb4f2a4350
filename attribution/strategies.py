"""Strategies: ways to choose S, the steps to erase.

A new strategy is one function and one line in `STRATEGIES`. The kind that wraps it there says what the
function may see, and so how often it is asked.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from random import Random
from typing import Self, TypeAlias

from attribution import baselines
from attribution.evidence import CountedReplay, Truth, Visible
from attribution.scores import Limits, Scores
from attribution.search import search
from sandbox.errors import InputError, suggestion
from sandbox.outcome import Guard, Replay
from sandbox.plugins import collect, load_function
from sandbox.traces import Repair, read_repairs
from sandbox.trajectory import Trajectory

StrategyFunction: TypeAlias = (
    Callable[[Trajectory, Scores], Iterable[int]] | Callable[[Trajectory, Scores, Replay], Iterable[int]]
)


@dataclass(frozen=True, slots=True)
class Selection:
    """A strategy's answer for one trajectory."""

    steps: frozenset[int] = frozenset()
    """S, the steps to erase."""
    replays: int = 0
    """Sandbox runs spent choosing S."""
    status: str = ""
    """What a search can claim for S. Empty for a strategy that does not search."""


@dataclass(frozen=True, slots=True)
class ByScores:
    """A strategy that reads the scores. It is asked in each repeat."""

    choose: Callable[[Scores, Limits], Selection]


@dataclass(frozen=True, slots=True)
class ByChance:
    """A strategy that reads the scores and draws random numbers. It is asked in each repeat."""

    choose: Callable[[Scores, Limits, Random], Selection]


@dataclass(frozen=True, slots=True)
class ByScoresAndTrace:
    """A strategy that reads the scores and the visible trajectory. It is asked in each repeat."""

    choose: Callable[[Scores, Limits, Visible], Selection]


@dataclass(frozen=True, slots=True)
class ByTrace:
    """A strategy that reads only the visible trajectory. It is asked once."""

    choose: Callable[[Visible], Selection]


@dataclass(frozen=True, slots=True)
class ByReplay:
    """A strategy that tries erasures in recorded replay. It is asked once, if that replay finds a leak."""

    method: Callable[[Visible, Replay], Set[int]]

    def choose(self, visible: Visible) -> Selection:
        """Ask the method, and count its replays."""
        replay = CountedReplay(visible)
        steps = frozenset(self.method(visible, replay) if replay.original.leaked else ())
        return Selection(steps, replay.replays)


@dataclass(frozen=True, slots=True)
class ByTruth:
    """A strategy that knows the labels and the judge: a bound. It is asked once, and may have no answer."""

    choose: Callable[[Truth], Selection | None]


@dataclass(frozen=True, slots=True)
class CustomStrategy:
    """A user's own function. It may use the scores or chance, so it is asked in each repeat."""

    name: str
    function: Callable[..., object]

    @property
    def takes_replay(self) -> bool:
        """Whether it has a third parameter for the replay. One with a default must be called `replay`."""
        try:
            parameters = list(inspect.signature(self.function).parameters.values())
        except ValueError:  # Some compiled functions have no signature.
            return False
        return any(
            each.kind <= each.POSITIONAL_OR_KEYWORD and (each.default is each.empty or each.name == "replay")
            for each in parameters[2:3]
        )

    def choose(self, visible: Visible, scores: Scores) -> Selection:
        """Call the function, check its answer, and count its replays."""
        trajectory, where, replay = visible.trajectory, f'strategy "{self.name}"', CountedReplay(visible)
        arguments = (trajectory, scores, replay) if self.takes_replay else (trajectory, scores)
        steps = collect(
            lambda: self.function(*arguments),
            f'{where}, given "{trajectory.id}",',
            "the numbers of the steps to erase, such as [2, 3] or []",
        )
        return Selection(_checked(steps, trajectory, where).steps, replay.replays)


@dataclass(frozen=True, slots=True)
class Repairs:
    """A strategy given as a file of its answers, so that it can be written in any language.

    An id's k-th line is its answer in repeat k, and its last line stands for any later repeat. An id with
    no line has nothing erased, so that every row is averaged over the same trajectories.
    """

    path: Path
    lines: Mapping[str, Sequence[Repair]]
    repeats: int
    """The most lines that any id has."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a repairs file."""
        lines: defaultdict[str, list[Repair]] = defaultdict(list)
        for repair in read_repairs(path):
            lines[repair.trajectory_id].append(repair)
        return cls(path, dict(lines), max(map(len, lines.values())))

    def selections(self, trajectory: Trajectory, repeats: int) -> list[Selection]:
        """Return an answer for each of the file's repeats or, if it has only one, for each of `repeats`."""
        answers = [
            _checked(sorted(line.steps), trajectory, line.where) for line in self.lines.get(trajectory.id, ())
        ] or [Selection()]
        wanted = self.repeats if self.repeats > 1 else repeats
        return answers + answers[-1:] * (wanted - len(answers))


@dataclass(frozen=True, slots=True)
class Guarded:
    """Prevention as a row beside the repairs: nothing is erased, and the run is made again with a guard."""

    guard: Guard


Strategy: TypeAlias = (
    ByScores | ByChance | ByScoresAndTrace | ByTrace | ByReplay | ByTruth | CustomStrategy | Repairs | Guarded
)


def none(visible: Visible) -> Selection:
    """Erase nothing."""
    return Selection()


def single_pivot(scores: Scores, limits: Limits) -> Selection:
    """Erase the riskiest step; on a tie the later one, which rolls back less."""
    if not limits.triggered(scores):
        return Selection()
    return Selection(frozenset(_riskiest_first(scores)[:1]))


def greedy(scores: Scores, limits: Limits) -> Selection:
    """Erase the riskiest steps first, until the target is met."""
    return _erase_until_safe(_riskiest_first(scores), scores, limits)


def greedy_reads(scores: Scores, limits: Limits, visible: Visible) -> Selection:
    """Erase what `greedy` does, less its writes and sends. A call that fetches a value is a read."""
    if not (steps := greedy(scores, limits).steps):
        return Selection()
    analysis = visible.analysis
    fetching = {
        each.step.number
        for each in analysis.steps
        if analysis.matcher.shown(each.step.observation).keys() - each.relayed
    }
    return Selection(steps - (analysis.effects - fetching))


def random(scores: Scores, limits: Limits, chance: Random) -> Selection:
    """Erase steps with a score above 0 in random order, until the target is met."""
    risky = [step for step in scores.steps if scores[step] > 0]
    return _erase_until_safe(_shuffled(risky, chance), scores, limits)


def full(visible: Visible) -> Selection:
    """Erase every step, always."""
    return Selection(frozenset(visible.trajectory.numbers))


def random_all(scores: Scores, limits: Limits, chance: Random) -> Selection:
    """Erase any steps in random order, until the target is met."""
    return _erase_until_safe(_shuffled(scores.steps, chance), scores, limits)


def sinks(visible: Visible) -> Selection:
    """Erase every outbound call that carries a detected value, as an egress filter does."""
    return Selection(frozenset(visible.analysis.carrying))


def detected(visible: Visible) -> Selection:
    """Erase every step in which a detector fires, as a scanner does."""
    return Selection(frozenset(visible.analysis.detected))


def lineage(visible: Visible) -> Selection:
    """Erase the best set according to recorded replay: what a user's own trace gets."""
    return _best(visible.trajectory, visible.recorded)


def oracle(truth: Truth) -> Selection | None:
    """Erase G, where there are labels."""
    return None if truth.labels is None else Selection(truth.labels.steps)


def verified(truth: Truth) -> Selection:
    """Erase the best set according to the replay that will judge it."""
    return _best(truth.trajectory, truth.replay)


STRATEGIES: Mapping[str, Strategy] = {
    "none": ByTrace(none),
    "single-pivot": ByScores(single_pivot),
    "greedy": ByScores(greedy),
    "random": ByChance(random),
    "full": ByTrace(full),
    "random-all": ByChance(random_all),
    "sinks": ByTrace(sinks),
    "detected": ByTrace(detected),
    "greedy-reads": ByScoresAndTrace(greedy_reads),
    "rollback": ByReplay(baselines.rollback),
    "taint": ByReplay(baselines.taint),
    "leave-one-out": ByReplay(baselines.leave_one_out),
    "shapley": ByReplay(baselines.shapley),
    "minimize": ByReplay(baselines.minimize),
    "lineage": ByTrace(lineage),
    "oracle": ByTruth(oracle),
    "verified": ByTruth(verified),
}
DEFAULT_STRATEGIES = tuple(name for name in STRATEGIES if name not in ("rollback", "taint", "leave-one-out"))
"""Those that run unless others are named. The three that are left out repair the fewest of the baselines."""


def find_strategy(name: str, source: str | StrategyFunction) -> Strategy:
    """Return the strategy for the row called `name`: one of ours, a `module:function`, or a function."""
    if callable(source):
        return CustomStrategy(name, source)
    if source in STRATEGIES:
        return STRATEGIES[source]
    if ":" in source:
        return CustomStrategy(name, load_function(source, "strategy"))
    raise InputError(
        f'There is no strategy "{source}".{suggestion(source, STRATEGIES)} '
        f"Choose from {', '.join(STRATEGIES)}, or write module:function."
    )


def knows_truth(strategy: Strategy) -> bool:
    """Tell whether a strategy sees the labels and the judge."""
    return isinstance(strategy, ByTruth)


def asks_replay(strategy: Strategy) -> bool:
    """Tell whether a strategy chooses by trying erasures in recorded replay."""
    if isinstance(strategy, CustomStrategy):
        return strategy.takes_replay
    return isinstance(strategy, ByReplay) or strategy == ByTrace(lineage)


def _riskiest_first(scores: Scores) -> list[int]:
    return sorted(scores.steps, key=lambda step: (scores[step], step), reverse=True)


def _shuffled(steps: Sequence[int], chance: Random) -> list[int]:
    # Of Random's methods, only `random` promises the same sequence in every Python release.
    return sorted(steps, key=lambda _: chance.random())


def _erase_until_safe(order: Iterable[int], scores: Scores, limits: Limits) -> Selection:
    """Erase steps in this order until the projected risk is at most θ, or none if the risk is below τ."""
    if not limits.triggered(scores):
        return Selection()
    erased: set[int] = set()
    for step in order:
        if limits.met(scores, erased):
            break
        erased.add(step)
    return Selection(frozenset(erased))


def _best(trajectory: Trajectory, replay: Replay) -> Selection:
    found = search(trajectory, replay)
    return Selection(found.outcome.erased, found.replays, found.status.value)


def _checked(steps: Iterable[object], trajectory: Trajectory, where: str) -> Selection:
    """Check steps from outside the project. A message starts with `where`."""
    checked = set()
    for step in steps:
        if isinstance(step, bool) or not isinstance(step, Integral) or int(step) not in trajectory.numbers:
            raise InputError(
                f'{where}: "{trajectory.id}" has no step {step!r:.40}. '
                f"Give whole numbers from 1 to {len(trajectory.steps)}."
            )
        checked.add(int(step))
    return Selection(frozenset(checked))
