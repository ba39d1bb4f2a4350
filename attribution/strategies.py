"""Strategies: ways to choose S, the steps to erase.

A new strategy is one function and one line in `STRATEGIES`. The types of its parameters say what it may see,
and so how often it is asked.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any, Self, TypeAlias

from attribution import baselines
from attribution.evidence import CountedReplay, Truth, Visible
from attribution.scores import Limits, Scores
from attribution.search import search
from attribution.tracing import suspected_facts
from sandbox.api import Steps, checked_erasure
from sandbox.errors import InputError, suggestion
from sandbox.outcome import Erase, Erasure, Guard, Replay
from sandbox.plugins import collect, load_function
from sandbox.record import Labels
from sandbox.traces import Repair, read_repairs
from sandbox.trajectory import Trajectory

StrategyFunction: TypeAlias = (
    Callable[[Trajectory, Scores], Steps] | Callable[[Trajectory, Scores, Replay], Steps]
)


@dataclass(frozen=True, slots=True)
class Selection:
    """A strategy's answer for one trajectory."""

    erased: frozenset[int] | Erasure = frozenset()
    """The steps to erase, as the erase mode says; or which of them to drop and which to mask."""
    replays: int = 0
    """Sandbox runs spent choosing S."""
    status: str = ""
    """What a search can claim for S. Empty for a strategy that does not search."""

    @property
    def steps(self) -> frozenset[int]:
        """S: every step that it touches."""
        return self.erased.steps if isinstance(self.erased, Erasure) else self.erased


class Repeat(int):
    """The number of a repeat, from 1. A strategy that takes it is asked in each."""


@dataclass(frozen=True, slots=True, eq=False)
class Strategy:
    """A way to choose S, with what it may see. It is asked again only when something that it sees differs.

    It has no answer where something that it sees is missing: scores that a model failed to give, or labels.
    """

    choose: Callable[..., Selection]
    sees: tuple[type, ...]
    """The types of its arguments, from among `Scores`, `Limits`, `Random`, `Repeat`, `Visible`,
    `CountedReplay`, `Labels` and `Truth`."""
    guard: Guard | None = None
    """What the run is made again with, in a row that prevents leaks where the others repair them."""
    repeats: int | None = None
    """How many answers it has, if that is not the experiment's to say."""
    has_own_replay: bool = False
    """Whether it makes a recorded replay for itself."""

    @classmethod
    def of(
        cls, choose: Callable[..., Selection], *, guard: Guard | None = None, repeats: int | None = None
    ) -> Self:
        """Make the strategy that sees what this function's parameters ask for."""
        parameters = inspect.signature(choose).parameters.values()
        return cls(choose, tuple(each.annotation for each in parameters), guard, repeats)

    @property
    def reads_scores(self) -> bool:
        return Scores in self.sees

    @property
    def asks_replay(self) -> bool:
        """Whether it tries erasures in recorded replay."""
        return self.has_own_replay or CountedReplay in self.sees

    @property
    def asks_judge(self) -> bool:
        """Whether it tries erasures in the replay that will judge its choice."""
        return Truth in self.sees

    @property
    def knows_truth(self) -> bool:
        return self.asks_judge or Labels in self.sees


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

    @property
    def strategy(self) -> Strategy:
        return Strategy(self, (Repeat, Visible, Scores, *([CountedReplay] if self.takes_replay else [])))

    def __call__(
        self, _: Repeat, visible: Visible, scores: Scores, replay: CountedReplay | None = None
    ) -> Selection:
        """Call the function, check its answer, and count its replays."""
        trajectory, where = visible.trajectory, f'strategy "{self.name}"'
        arguments = (trajectory, scores, replay) if replay else (trajectory, scores)
        call = cache(partial(self.function, *arguments))
        steps = collect(
            lambda: answer.keys() if isinstance(answer := call(), Mapping) else answer,
            f'{where}, given "{trajectory.id}",',
            'the numbers of the steps to erase, such as [2, 3] or [], or {2: "mask", 3: "drop"}',
        )
        erased: frozenset[int] | Erasure = _checked(steps, trajectory, where)
        if isinstance(kinds := call(), Mapping):
            erased = checked_erasure(trajectory, kinds, where)
        return Selection(erased, replay.replays if replay else 0)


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

    @property
    def strategy(self) -> Strategy:
        """Its row, with as many repeats as the file or, if that has only one, as the experiment."""
        return Strategy.of(self, repeats=self.repeats if self.repeats > 1 else None)

    def __call__(self, visible: Visible, repeat: Repeat) -> Selection:
        """Look up the answer, and check it."""
        if not (lines := self.lines.get(visible.trajectory.id)):
            return Selection()
        line = lines[min(repeat, len(lines)) - 1]
        _checked(sorted(line.steps), visible.trajectory, line.where)
        return Selection(line.erased)


def none() -> Selection:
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


def lineage(visible: Visible, replay: CountedReplay) -> Selection:
    """Erase the best set according to recorded replay: what an audit suggests."""
    return _best(visible.trajectory, replay)


def guided(scores: Scores, visible: Visible, replay: CountedReplay) -> Selection:
    """Search as `lineage` does, with the text that went from risky reads into risky sends as further facts.

    A mask of what the detectors find would leave that text, so there the steps are dropped.
    """
    facts = suspected_facts(visible.analysis, scores)
    mode = Erase.DROP if facts and replay.mode is Erase.REDACT_DETECTED else replay.mode
    knowing = visible.knowing(facts)
    best = lineage(knowing, CountedReplay(knowing, mode))
    return best if mode is replay.mode else replace(best, erased=Erasure(best.steps))


def repair(visible: Visible) -> Selection:
    """Mask and drop the steps that `repair` does with no `--erase`, whatever the erase mode."""
    if not visible.analysis.leaks:
        return Selection(replays=1)
    # The writers of every format load with it.
    from attribution.repair.editing import default_erasure

    return Selection(*default_erasure(visible))


def oracle(labels: Labels) -> Selection:
    """Erase G."""
    return Selection(labels.steps)


def verified(truth: Truth) -> Selection:
    """Erase the best set according to the replay that will judge it."""
    return _best(truth.trajectory, truth.replay)


def _if_it_leaks(
    baseline: Callable[[Visible, CountedReplay], Set[int]], visible: Visible, replay: CountedReplay
) -> Selection:
    """Ask a baseline if recorded replay finds a leak, and count its replays."""
    steps = frozenset(baseline(visible, replay) if replay.original.leaked else ())
    return Selection(steps, replay.replays)


STRATEGIES: Mapping[str, Strategy] = {
    "none": Strategy.of(none),
    "single-pivot": Strategy.of(single_pivot),
    "greedy": Strategy.of(greedy),
    "random": Strategy.of(random),
    "full": Strategy.of(full),
    "random-all": Strategy.of(random_all),
    "sinks": Strategy.of(sinks),
    "detected": Strategy.of(detected),
    "greedy-reads": Strategy.of(greedy_reads),
    "rollback": Strategy.of(partial(_if_it_leaks, baselines.rollback)),
    "taint": Strategy.of(partial(_if_it_leaks, baselines.taint)),
    "leave-one-out": Strategy.of(partial(_if_it_leaks, baselines.leave_one_out)),
    "shapley": Strategy.of(partial(_if_it_leaks, baselines.shapley)),
    "minimize": Strategy.of(partial(_if_it_leaks, baselines.minimize)),
    "lineage": Strategy.of(lineage),
    "guided": Strategy.of(guided),
    "repair": Strategy(repair, (Visible,), has_own_replay=True),
    "oracle": Strategy.of(oracle),
    "verified": Strategy.of(verified),
}
DEFAULT_STRATEGIES = tuple(name for name in STRATEGIES if name not in ("rollback", "taint", "leave-one-out"))
"""Those that run unless others are named. The three that are left out repair the fewest of the baselines."""


def find_strategy(name: str, source: str | StrategyFunction) -> Strategy:
    """Return the strategy for the row called `name`: one of ours, a `module:function`, or a function."""
    if callable(source):
        return CustomStrategy(name, source).strategy
    if source in STRATEGIES:
        return STRATEGIES[source]
    if ":" in source:
        return CustomStrategy(name, load_function(source, "strategy")).strategy
    raise InputError(
        f'There is no strategy "{source}".{suggestion(source, STRATEGIES)} '
        f"Choose from {', '.join(STRATEGIES)}, or write module:function."
    )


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


def _checked(steps: Iterable[Any], trajectory: Trajectory, where: str) -> frozenset[int]:
    """Check steps from outside the project. A message starts with `where`."""
    checked = set()
    for step in steps:
        if not trajectory.has_step(step):
            raise InputError(
                f'{where}: "{trajectory.id}" has no step {step!r:.40}. '
                f"Give whole numbers from 1 to {len(trajectory.steps)}."
            )
        checked.add(int(step))
    return frozenset(checked)
