"""Everything that the stress test measures on one record. Nothing here depends on another record."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from attribution.estimators import Noisy
from attribution.experiments.bench import Bench
from attribution.experiments.evaluate import Evaluation, evaluate_on
from attribution.experiments.experiment import Experiment
from attribution.experiments.stress.counterexamples import Counterexample, fault_of
from attribution.experiments.stress.design import (
    GRID_ESTIMATORS,
    LIMITS,
    NOISE_LEVELS,
    RIVALS,
    SHORT,
    Condition,
    Setting,
)
from attribution.experiments.stress.interactions import Interactions, measure, tabulate
from attribution.scores import Limits
from attribution.strategies import STRATEGIES
from sandbox.outcome import SCRIPTED, Erase
from sandbox.record import Record


@dataclass(frozen=True, slots=True)
class Probe:
    setting: Setting
    trajectory_id: str
    template: str
    conditions: Mapping[Condition, Evaluation]
    noise: Mapping[float, Evaluation]
    """Empty for a run that does not leak."""
    grid: Mapping[tuple[str, Limits], Evaluation]
    """By the estimator's name, and τ and θ."""
    interactions: Interactions | None
    counterexample: Counterexample | None


def probe(record: Record, setting: Setting, experiment: Experiment) -> Probe:
    """The strategies meet every condition. The sweeps and the full table use the experiment's own."""
    benches = _benches(record, experiment)
    conditions = {
        condition: evaluate_on(bench, replace(experiment, erase=condition.erase, agent=condition.agent))
        for condition, bench in benches.items()
    }
    counterexamples = (
        Counterexample(record, condition, case, fault)
        for condition, evaluation in conditions.items()
        for case in evaluation.cases
        if (fault := fault_of(case))
    )
    bench = benches[Condition(experiment.erase, experiment.agent)]
    return Probe(
        setting,
        record.id,
        record.template,
        conditions,
        noise=_noise(bench, experiment) if bench.replay.original.leaked else {},
        grid=_grid(bench, experiment),
        interactions=_interactions(bench) if setting.bare else None,
        counterexample=min(counterexamples, key=lambda each: each.size, default=None),
    )


def _benches(record: Record, experiment: Experiment) -> dict[Condition, Bench]:
    benches = {}
    for erase in Erase:
        first = Bench.of(record, replace(experiment, erase=erase))
        for agent in SCRIPTED:
            benches[Condition(erase, agent)] = first if agent is experiment.agent else first.with_agent(agent)
    return benches


def _noise(bench: Bench, experiment: Experiment) -> dict[float, Evaluation]:
    race = replace(experiment, strategies={name: STRATEGIES[name] for name in ("greedy", *RIVALS)})
    return {level: evaluate_on(bench, replace(race, estimator=Noisy(level))) for level in NOISE_LEVELS}


def _grid(bench: Bench, experiment: Experiment) -> dict[tuple[str, Limits], Evaluation]:
    greedy = replace(experiment, strategies={"greedy": STRATEGIES["greedy"]}, repeats=1)
    return {
        (estimator.name, limits): evaluate_on(bench, replace(greedy, estimator=estimator, limits=limits))
        for estimator in GRID_ESTIMATORS
        for limits in LIMITS
    }


def _interactions(bench: Bench) -> Interactions | None:
    steps = len(bench.record.trajectory.steps)
    return measure(tabulate(lambda erased: bench.outcome(erased).leaked, steps)) if steps <= SHORT else None
