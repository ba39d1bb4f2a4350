"""All that is kept of a stream of probes: sums and extremes, whose size does not depend on `--n`."""

from collections import defaultdict
from dataclasses import dataclass, field

from attribution.experiments.evaluate import Evaluation
from attribution.experiments.stress.counterexamples import Counterexample
from attribution.experiments.stress.design import GRID_ESTIMATORS, LIMITS, NOISE_LEVELS, Condition, Setting
from attribution.experiments.stress.disagreement import DISAGREEMENT_METRICS
from attribution.experiments.stress.interactions import Interactions, Pair
from attribution.experiments.stress.probe import Probe
from attribution.experiments.tally import Census, Sum, Tally
from attribution.metrics import METRICS

STRESS_METRICS = (*METRICS, *DISAGREEMENT_METRICS)
LEAD_METRICS = ("fcr", "stopped", "contained", "repaired", "sc_leaking")
GRID_METRICS = (*LEAD_METRICS, "projected_ok", "sc", "false_trigger")


@dataclass(frozen=True, slots=True)
class Extreme:
    trajectory_id: str
    pair: Pair


@dataclass(slots=True)
class FamilyFindings:
    r_squared: defaultdict[str, Sum] = field(default_factory=lambda: defaultdict(Sum))
    """By template."""
    positive: Extreme | None = None
    negative: Extreme | None = None
    counterexample: Counterexample | None = None

    @property
    def strongest(self) -> Extreme | None:
        found = filter(None, (self.positive, self.negative))
        return max(found, key=lambda extreme: abs(extreme.pair.index), default=None)

    def add(self, probe: Probe) -> None:
        if probe.interactions:
            self._add_interactions(probe, probe.interactions)
        found = filter(None, (self.counterexample, probe.counterexample))
        self.counterexample = min(found, key=lambda each: each.size, default=None)

    def _add_interactions(self, probe: Probe, interactions: Interactions) -> None:
        self.r_squared[probe.template].add(interactions.r_squared)
        for pair in interactions.pairs:
            if pair.index > (self.positive.pair.index if self.positive else 0):
                self.positive = Extreme(probe.trajectory_id, pair)
            if pair.index < (self.negative.pair.index if self.negative else 0):
                self.negative = Extreme(probe.trajectory_id, pair)


class Findings:
    def __init__(self) -> None:
        self.census = Census()
        self.families: defaultdict[str, FamilyFindings] = defaultdict(FamilyFindings)
        self.tallies: defaultdict[tuple[Setting, Condition], Tally]
        self.tallies = defaultdict(lambda: Tally(STRESS_METRICS))
        swept = [metric for metric in METRICS if metric.name in GRID_METRICS]
        self.noise = {level: Tally(swept) for level in NOISE_LEVELS}
        self.grid = {(each.name, limits): Tally(swept) for each in GRID_ESTIMATORS for limits in LIMITS}

    def add(self, probe: Probe) -> None:
        self.census.add(next(iter(probe.conditions.values())))
        self.families[probe.setting.family].add(probe)
        for condition, evaluation in probe.conditions.items():
            _count(evaluation, self.tallies[probe.setting, condition])
        for level, evaluation in probe.noise.items():
            _count(evaluation, self.noise[level])
        for point, evaluation in probe.grid.items():
            _count(evaluation, self.grid[point])


def _count(evaluation: Evaluation, tally: Tally) -> None:
    for case in evaluation.cases:
        tally.add(case)
