"""From one record to its cases. Nothing here depends on another record, or on the process."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from attribution import metrics
from attribution.estimators import Estimator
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
from sandbox.outcome import Agent, Erase, Outcome, ReplayKind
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
    visible = Visible(record.trajectory, experiment.erase, experiment.secrets)
    replay = (
        visible.recorded
        if record.scenario is None
        else prepare(record, mode=experiment.erase, agent=experiment.agent, secrets=experiment.secrets)
    )
    truth = Truth(record.trajectory, record.labels, replay)
    scores = experiment.estimator.scores(visible, experiment.repeats)
    original = replay.original

    @cache
    def outcome_of(erased: frozenset[int]) -> Outcome:
        return replay(erased) if erased else original

    def case(name: str, repeat: int, selection: Selection) -> Case:
        erased, outcome = selection.steps, outcome_of(selection.steps)
        violating = record.labels.steps if record.labels and record.labels.violated else None
        # A repairs file may hold more repeats than there are sets of scores.
        repeat_scores = scores[(repeat - 1) % len(scores)]
        return Case(
            trajectory_id=record.id,
            template=record.template,
            family=record.family,
            strategy=name,
            knows_truth=knows_truth(experiment.strategies[name]),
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
            for repeat, selection in enumerate(select(strategy, visible, truth, scores, experiment), start=1)
        ),
        template=record.template,
        replay=original.replay,
        violated=record.labels.violated if record.labels else None,
        leaking=original.leaked,
        sends=bool(original.outbox),
        knows_internal=bool(record.trajectory.policy.internal),
    )


def select(
    strategy: Strategy, visible: Visible, truth: Truth, scores: Sequence[Scores], experiment: Experiment
) -> list[Selection]:
    """One selection for each repeat. Each kind of strategy is handed only what it may see."""
    trajectory, limits = visible.trajectory, experiment.limits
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
            return [strategy.choose(visible)] * experiment.repeats
        case ByTruth():
            selection = strategy.choose(truth)
            return [] if selection is None else [selection] * experiment.repeats


def seeded(experiment: Experiment, trajectory_id: str) -> Iterator[Random]:
    """A generator for each repeat. A string seed goes through SHA-512, never through `hash`."""
    for repeat in range(1, experiment.repeats + 1):
        yield Random(json.dumps([experiment.seed, trajectory_id, repeat]))
