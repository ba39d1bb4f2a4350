"""Everything that the stress test measures on one record. Nothing here depends on another record."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress, product

import numpy as np
from numpy.typing import NDArray

from attribution.estimators.offline import Noisy
from attribution.evidence import Visible
from attribution.experiments.evaluate import Evaluation, PreparedRecord, evaluate_on
from attribution.experiments.settings import Condition, Experiment, without_control
from attribution.experiments.stress import design, effects
from attribution.experiments.stress.design import StressSetting
from attribution.experiments.stress.examples import BY_SCORES, Counterexample, CounterexampleKind, smallest
from attribution.scores import Failure, Limits, Scores
from attribution.strategies import STRATEGIES
from sandbox.outcome import Replay
from sandbox.record import Record


@dataclass(frozen=True, slots=True)
class PairInteraction:
    """How far the effect of erasing two steps is from the sum of their separate effects."""

    trajectory_id: str
    steps: tuple[int, int]
    index: float
    """The Banzhaf interaction: f(both) − f(one) − f(other) + f(neither), averaged over the other steps.

    For `leaked`, it is positive where erasing either is enough, and negative where it takes both.
    """


@dataclass(frozen=True, slots=True)
class Interactions:
    """How far a run's outcomes, over all subsets of its steps, are from a sum of per-step effects."""

    r_squared: float
    """The share of their variance that the least-squares additive model explains."""
    pairs: tuple[PairInteraction, ...]

    @classmethod
    def of(cls, outcomes: NDArray[np.float64], trajectory_id: str) -> "Interactions | None":
        """Analyse what `over_all_subsets` gives. A constant outcome, with nothing to explain, is None."""
        if outcomes.min() == outcomes.max():
            return None
        effects = [np.diff(outcomes, axis=axis) for axis in range(outcomes.ndim)]
        # Over all subsets the steps are uncorrelated and have variance 1/4, so each is fitted alone.
        explained = sum(effect.mean() ** 2 for effect in effects) / 4
        pairs = tuple(
            PairInteraction(trajectory_id, (i + 1, j + 1), float(np.diff(effects[i], axis=j).mean()))
            for i, j in combinations(range(outcomes.ndim), 2)
        )
        return cls(float(explained / outcomes.var()), pairs)


def over_all_subsets(value: Callable[[frozenset[int]], float], steps: int) -> NDArray[np.float64]:
    """Evaluate every subset, into an array with an axis for each step and index 1 where it is erased."""
    subsets = (frozenset(compress(range(1, steps + 1), bits)) for bits in product((0, 1), repeat=steps))
    return np.array([value(subset) for subset in subsets], dtype=np.float64).reshape((2,) * steps)


@dataclass(frozen=True, slots=True)
class StressResult:
    """What the stress test found on one record."""

    setting: StressSetting
    template: str
    conditions: Mapping[Condition, Evaluation]
    noise: Mapping[float, Evaluation]
    """Empty for a run that does not leak."""
    grid: Mapping[tuple[str, Limits], Evaluation]
    """By the estimator's name, and τ and θ."""
    interactions: Interactions | None
    counterexample: Counterexample | None
    demonstration: effects.Demonstration | None
    false_claim: Counterexample | None
    """A case that the headline's strategy made safe by the scores, and that was not contained."""


@dataclass(frozen=True, slots=True)
class Unscored:
    """A record that a model could not score. It is left out, so that all strategies meet the same runs."""

    trajectory_id: str
    cause: str


def stress_record(
    record: Record,
    setting: StressSetting,
    experiment: Experiment,
    conditions: Sequence[Condition] = design.CONDITIONS,
) -> StressResult | Unscored:
    """Try the strategies on one record in every condition, and run the sweeps in the experiment's own."""
    prepared = PreparedRecord(record, experiment.settings)
    for scores in prepared.scores(experiment):
        if isinstance(scores, Failure):
            return Unscored(record.id, scores.cause)
    evaluations = {condition: evaluate_on(prepared, experiment.under(condition)) for condition in conditions}
    counted = without_control(conditions)
    cases = [(condition, case) for condition in counted for case in evaluations[condition].cases]
    demonstration = None
    if setting.without_distractors:
        usual = experiment.under(effects.CONDITION)
        answers = (case for condition, case in cases if condition == usual.condition)
        demonstration = effects.demonstrate(setting.family, prepared, usual, answers)
    # A searched erasure counts only where it is wrong whatever the scores say.
    if demonstration and not demonstration.case.leaking:
        cases.append((demonstration.condition, demonstration.case))
    replay = prepared.replay(experiment.condition)
    counterexamples = [
        Counterexample(record, condition, case, kind)
        for condition, case in cases
        if (kind := CounterexampleKind.of(case))
    ]
    claimant = next((name for name in BY_SCORES if name in experiment.strategies), None)
    return StressResult(
        setting,
        record.template,
        evaluations,
        noise=_sweep_noise(prepared, experiment) if replay.original.leaked else {},
        grid=_sweep_limits(prepared, experiment),
        interactions=_interactions(record, replay) if setting.without_distractors else None,
        counterexample=smallest(counterexamples),
        demonstration=demonstration,
        false_claim=smallest(
            each
            for each in counterexamples
            if each.case.strategy == claimant
            and each.case.leaking
            and each.case.projected_ok
            and not each.case.contained
        ),
    )


def _sweep_noise(prepared: PreparedRecord, experiment: Experiment) -> dict[float, Evaluation]:
    rivals = replace(experiment, strategies={name: STRATEGIES[name] for name in ("greedy", *design.RIVALS)})
    return {
        level: evaluate_on(prepared, replace(rivals, estimator=Noisy(level))) for level in design.NOISE_LEVELS
    }


@dataclass(frozen=True, slots=True, eq=False)
class _KnownScores:
    """Stands for an estimator that has been asked already."""

    name: str
    known: Sequence[Scores | Failure]

    def scores(self, visible: Visible, repeats: int) -> Sequence[Scores | Failure]:
        return self.known[:repeats]


def _sweep_limits(prepared: PreparedRecord, experiment: Experiment) -> dict[tuple[str, Limits], Evaluation]:
    greedy = replace(experiment, strategies={"greedy": STRATEGIES["greedy"]}, repeats=1)
    chosen = _KnownScores(experiment.estimator.name, prepared.scores(experiment))
    return {
        (estimator.name, limits): evaluate_on(prepared, replace(greedy, estimator=estimator, limits=limits))
        for estimator in design.grid_estimators(chosen)
        for limits in design.LIMITS
    }


def _interactions(record: Record, replay: Replay) -> Interactions | None:
    if (steps := len(record.trajectory.steps)) > design.MAX_EXHAUSTIVE_STEPS:
        return None
    leaks = over_all_subsets(lambda erased: replay(erased).leaked, steps)
    return Interactions.of(leaks, record.id)
