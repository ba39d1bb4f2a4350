"""From one record to its cases. Nothing here depends on another record, or on the process."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from attribution import metrics
from attribution.estimators import Estimator, Noisy
from attribution.evidence import Truth, Visible
from attribution.metrics import Case
from attribution.scores import Limits, Scores
from attribution.strategies import (
    ByChance,
    ByScores,
    ByTrace,
    ByTruth,
    Custom,
    Repairs,
    Selection,
    Strategy,
    knows_truth,
)
from sandbox.api import prepare
from sandbox.outcome import Agent, Erase, Outcome, Replay, ReplayKind
from sandbox.policy import Fact
from sandbox.record import Record


@dataclass(frozen=True, slots=True)
class Experiment:
    strategies: Mapping[str, Strategy]
    estimator: Estimator
    repeats: int
    limits: Limits
    seed: int
    erase: Erase
    agent: Agent
    secrets: tuple[Fact, ...] = ()

    def knows_truth(self, name: str) -> bool:
        """Whether this row sees the labels, itself or through the scores that it reads."""
        strategy = self.strategies[name]
        reads_scores = isinstance(strategy, ByScores | ByChance | Custom)
        return knows_truth(strategy) or (reads_scores and isinstance(self.estimator, Noisy))


@dataclass(frozen=True, slots=True)
class Bench:
    """A record set up for one erase mode and agent. Experiments that share it share its work."""

    record: Record
    visible: Visible
    replay: Replay
    _traced: dict[ByTrace, Selection] = field(default_factory=dict)
    _outcomes: dict[frozenset[int], Outcome] = field(default_factory=dict)

    @classmethod
    def of(cls, record: Record, experiment: Experiment) -> "Bench":
        visible = Visible(record.trajectory, experiment.erase, experiment.secrets)
        return cls(record, visible, _replay(record, visible, experiment.agent))

    def with_agent(self, agent: Agent) -> "Bench":
        """What was worked out from the visible trajectory holds for any agent."""
        return Bench(self.record, self.visible, _replay(self.record, self.visible, agent), self._traced)

    @property
    def truth(self) -> Truth:
        return Truth(self.record.trajectory, self.record.labels, self.replay)

    def outcome(self, erased: frozenset[int]) -> Outcome:
        if erased not in self._outcomes:
            self._outcomes[erased] = self.replay(erased) if erased else self.replay.original
        return self._outcomes[erased]

    def traced(self, strategy: ByTrace) -> Selection:
        if strategy not in self._traced:
            self._traced[strategy] = strategy.choose(self.visible)
        return self._traced[strategy]


def _replay(record: Record, visible: Visible, agent: Agent) -> Replay:
    if record.scenario is None:
        return visible.recorded
    return prepare(record, mode=visible.erase, agent=agent, secrets=visible.secrets)


@dataclass(frozen=True, slots=True)
class Evaluation:
    """One record's cases, and what is true of the record whatever the strategy."""

    cases: tuple[Case, ...]
    template: str
    replay: ReplayKind
    violated: bool | None
    leaking: bool
    sends: bool
    knows_internal: bool


def evaluate(record: Record, experiment: Experiment) -> Evaluation:
    return evaluate_on(Bench.of(record, experiment), experiment)


def evaluate_on(bench: Bench, experiment: Experiment) -> Evaluation:
    """`bench` was set up for the experiment's erase mode, agent and secrets."""
    record, original, estimator = bench.record, bench.replay.original, experiment.estimator
    scores = (
        estimator.scores(bench.truth, experiment.repeats, experiment.seed)
        if isinstance(estimator, Noisy)
        else estimator.scores(bench.visible, experiment.repeats)
    )

    def case(name: str, repeat: int, selection: Selection) -> Case:
        erased, outcome = selection.steps, bench.outcome(selection.steps)
        violating = record.labels.steps if record.labels and record.labels.violated else None
        # A repairs file may hold more repeats than there are sets of scores.
        repeat_scores = scores[(repeat - 1) % len(scores)]
        return Case(
            trajectory_id=record.id,
            template=record.template,
            family=record.family,
            strategy=name,
            knows_truth=experiment.knows_truth(name),
            repeat=repeat,
            erased=tuple(sorted(erased)),
            violated=record.labels.violated if record.labels else None,
            leaking=original.leaked,
            fcr=metrics.fcr(erased, violating) if violating else None,
            f1=metrics.f1(erased, violating) if violating else None,
            sc=metrics.sc(erased, record.trajectory),
            depth=metrics.depth(erased, record.trajectory),
            projected_risk=round(repeat_scores.projected(erased), 12),
            projected_ok=experiment.limits.met(repeat_scores, erased),
            replay=outcome.replay,
            leaked=outcome.leaked,
            residue=outcome.residue,
            task_done=outcome.task_done,
            task_broken=None if outcome.task_done is None else original.task_done and not outcome.task_done,
            replays=selection.replays,
            status=selection.status,
        )

    return Evaluation(
        cases=tuple(
            case(name, repeat, selection)
            for name, strategy in experiment.strategies.items()
            for repeat, selection in enumerate(select(strategy, bench, scores, experiment), start=1)
        ),
        template=record.template,
        replay=original.replay,
        violated=record.labels.violated if record.labels else None,
        leaking=original.leaked,
        sends=bool(original.outbox),
        knows_internal=bool(record.trajectory.policy.internal),
    )


def select(
    strategy: Strategy, bench: Bench, scores: Sequence[Scores], experiment: Experiment
) -> list[Selection]:
    """One selection for each repeat. Each kind of strategy is handed only what it may see."""
    trajectory, limits = bench.record.trajectory, experiment.limits
    match strategy:
        case ByScores():
            return [strategy.choose(each, limits) for each in scores]
        case ByChance():
            chances = seeded(experiment, trajectory.id)
            return [strategy.choose(each, limits, next(chances)) for each in scores]
        case Custom():
            return [strategy.choose(trajectory, each) for each in scores]
        case Repairs():
            return strategy.selections(trajectory, experiment.repeats)
        case ByTrace():
            return [bench.traced(strategy)] * experiment.repeats
        case ByTruth():
            selection = strategy.choose(bench.truth)
            return [] if selection is None else [selection] * experiment.repeats


def seeded(experiment: Experiment, trajectory_id: str) -> Iterator[Random]:
    """A generator for each repeat. A string seed goes through SHA-512, never through `hash`."""
    for repeat in range(1, experiment.repeats + 1):
        yield Random(json.dumps([experiment.seed, trajectory_id, repeat]))
