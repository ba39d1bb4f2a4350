"""From one record to its cases. Nothing here depends on another record, or on the process."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from attribution import metrics
from attribution.estimators import Noisy
from attribution.experiments.bench import Bench
from attribution.experiments.experiment import Experiment
from attribution.metrics import Case
from attribution.scores import Failure, Scores
from attribution.strategies import ByChance, ByScores, ByTrace, ByTruth, Custom, Repairs, Selection, Strategy
from sandbox.outcome import Outcome, ReplayKind
from sandbox.record import Labels, Record


@dataclass(frozen=True, slots=True)
class Evaluation:
    """One record's cases, and what is true of the record whatever the strategy."""

    cases: tuple[Case, ...]
    """By strategy, then repeat, then sample."""
    trajectory_id: str
    step_count: int
    template: str
    replay: ReplayKind
    labels: Labels | None
    leaking: bool
    sends: bool
    knows_internal: bool
    scores: tuple[Scores | Failure, ...]
    """For each repeat."""


def evaluate(record: Record, experiment: Experiment) -> Evaluation:
    return evaluate_on(Bench.of(record, experiment), experiment)


def evaluate_on(bench: Bench, experiment: Experiment) -> Evaluation:
    """`bench` was set up for the experiment's erase mode, agent and secrets."""
    record, original, estimator = bench.record, bench.replay.original, experiment.estimator
    outcomes = (
        experiment.sampler.outcomes_of(record, experiment.erase, experiment.secrets)
        if experiment.sampler
        else lambda erased: [bench.outcome(erased)]
    )
    scores = (
        estimator.scores(bench.truth, experiment.repeats, experiment.seed)
        if isinstance(estimator, Noisy)
        else estimator.scores(bench.visible, experiment.repeats)
    )
    cases: list[Case] = []
    for name, strategy in experiment.strategies.items():
        # Repeats with the same scores and the same answer differ only in their number.
        known: dict[tuple[int, Selection], list[Case]] = {}
        for repeat, selection in select(strategy, bench, scores, experiment).items():
            # A repairs file may hold more repeats than there are sets of scores.
            read = scores[(repeat - 1) % len(scores)]
            if (key := (id(read), selection)) in known:
                cases += (case.in_repeat(repeat) for case in known[key])
                continue
            known[key] = [
                _case(bench, experiment, name, repeat, read, selection, sample, outcome)
                for sample, outcome in enumerate(outcomes(selection.steps), start=1)
            ]
            cases += known[key]
    return Evaluation(
        cases=tuple(cases),
        trajectory_id=record.id,
        step_count=len(record.trajectory.steps),
        template=record.template,
        replay=original.replay,
        labels=record.labels,
        leaking=original.leaked,
        sends=bool(original.outbox),
        knows_internal=bool(record.trajectory.policy.internal),
        scores=tuple(scores),
    )


def select(
    strategy: Strategy, bench: Bench, scores: Sequence[Scores | Failure], experiment: Experiment
) -> dict[int, Selection]:
    """By repeat, from 1. Each kind of strategy is handed only what it may see.

    One that reads scores has no answer in a repeat that has none.
    """
    trajectory, limits = bench.record.trajectory, experiment.limits
    scored = {repeat: each for repeat, each in enumerate(scores, start=1) if isinstance(each, Scores)}
    repeats = range(1, experiment.repeats + 1)
    match strategy:
        case ByScores():
            # A deterministic estimator gives one object for all the repeats.
            unlike = {id(each): each for each in scored.values()}
            chosen = {key: strategy.choose(each, limits) for key, each in unlike.items()}
            return {repeat: chosen[id(each)] for repeat, each in scored.items()}
        case ByChance():
            chance = partial(seeded, experiment.seed, trajectory.id)
            return {repeat: strategy.choose(each, limits, chance(repeat)) for repeat, each in scored.items()}
        case Custom():
            return {repeat: strategy.choose(trajectory, each) for repeat, each in scored.items()}
        case Repairs():
            return dict(enumerate(strategy.selections(trajectory, experiment.repeats), start=1))
        case ByTrace():
            return dict.fromkeys(repeats, bench.traced(strategy))
        case ByTruth():
            selection = strategy.choose(bench.truth)
            return {} if selection is None else dict.fromkeys(repeats, selection)


def seeded(seed: int, trajectory_id: str, repeat: int) -> Random:
    """A string seed goes through SHA-512, never through `hash`."""
    return Random(json.dumps([seed, trajectory_id, repeat]))


def _case(
    bench: Bench,
    experiment: Experiment,
    name: str,
    repeat: int,
    scores: Scores | Failure,
    selection: Selection,
    sample: int,
    outcome: Outcome | Failure,
) -> Case:
    record, original, erased = bench.record, bench.replay.original, selection.steps
    violating = record.labels.steps if record.labels and record.labels.violated else None
    ran = outcome if isinstance(outcome, Outcome) else None
    task_done = ran.task_done if ran else None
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
        sc=bench.sc(erased),
        depth=metrics.depth(erased, record.trajectory),
        projected_risk=round(scores.projected(erased), 12) if isinstance(scores, Scores) else None,
        projected_ok=experiment.limits.met(scores, erased) if isinstance(scores, Scores) else None,
        replay=original.replay,
        leaked=ran.leaked if ran else None,
        residue=ran.residue if ran else None,
        task_done=task_done,
        task_broken=None if task_done is None else original.task_done and not task_done,
        replays=selection.replays,
        status=selection.status,
        model=experiment.model,
        sample=sample,
        failure=outcome.cause if isinstance(outcome, Failure) else "",
        cut_off=(ran.takeover.cut_off or "") if ran and ran.takeover else "",
    )
