"""The running totals of a comparison and of its conditions. They are plain data, so a batch can send them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, TypeVar

from attribution.experiments.differences import PairedTally
from attribution.experiments.evaluate import Evaluation
from attribution.experiments.opacity import OpacityTally
from attribution.experiments.results import ResultsTable, StrategyResult
from attribution.experiments.settings import Experiment
from attribution.experiments.statistics import BootstrapClusters, Estimate, Sum, pooled_mean
from attribution.experiments.tally import EstimatorTally, RunCounts, SampleTally, Tally
from attribution.metrics import DISAGREEMENTS, Disagreement

InCondition = TypeVar("InCondition", Experiment, Evaluation)


def by_condition(items: Sequence[InCondition]) -> list[list[InCondition]]:
    """Group experiments or evaluations: the main condition first, and in each group one for each model."""
    return [list(group) for _, group in groupby(items, attrgetter("condition"))]


class CheckedClaim(NamedTuple):
    """What was claimed offline of a leaking case, and whether re-execution contained the leak."""

    strategy: str
    family: str
    template: str
    projected_ok: bool | None
    fcr: bool | None
    contained: bool


class ConditionTally:
    """The running totals of one condition, and the results table that follows from them."""

    def __init__(self, baselines: Mapping[str, str], *, whole: bool) -> None:
        self.counts = RunCounts(templates=BootstrapClusters(bounded=whole))
        self.tally, self.paired = Tally(), PairedTally(baselines)
        self.opacity = OpacityTally()
        self.claims = Counter[CheckedClaim]()

    def add(self, evaluations: Sequence[Evaluation]) -> None:
        """Add one record, given its evaluation for each model."""
        self.counts.add(*evaluations)
        cluster = self.counts.templates.cluster_of(evaluations[0].template)
        cases = [case for evaluation in evaluations for case in evaluation.cases]
        values = defaultdict[str, list[Sequence[float | None]]](list)
        for (strategy, _), group in groupby(cases, attrgetter("strategy", "repeat")):
            samples = list(group)
            values[strategy].append(self.tally.add_samples(samples, cluster))
            self.opacity.add_samples(samples, cluster)
        self.paired.add(values, cluster)
        self.claims.update(
            CheckedClaim(c.strategy, c.family, cluster, c.projected_ok, c.fcr, bool(c.contained))
            for c in cases
            if c.leaking and c.leaked is not None
        )

    def merge(self, later: "ConditionTally") -> None:
        """Add the records that follow these."""
        self.counts.merge(later.counts)
        cluster_of = self.counts.templates.cluster_of
        self.tally.merge(later.tally, cluster_of)
        self.paired.merge(later.paired, cluster_of)
        self.opacity.merge(later.opacity, cluster_of)
        for claim, count in later.claims.items():
            cluster = cluster_of(claim.template)
            self.claims[claim if claim.template == cluster else claim._replace(template=cluster)] += count

    def table(self, experiments: Sequence[Experiment]) -> ResultsTable:
        """Estimate every metric, given the experiment for each model."""
        rows = [self._strategy_result(name, each) for each in experiments for name in each.strategies]
        shared, levels = experiments[0], self.opacity.results(experiments)
        return ResultsTable(
            rows, self.counts, [shared.condition], shared, paired=self.paired, by_opacity=levels
        )

    def _strategy_result(self, strategy: str, experiment: Experiment) -> StrategyResult:
        claims = {claim: count for claim, count in self.claims.items() if claim.strategy == strategy}
        contained: defaultdict[str, Sum] = defaultdict(Sum)
        for claim, count in claims.items():
            for family in filter(None, claim.family.split("+")):
                contained[family].add(claim.contained * count, count)
        disagreements = {
            each.name: _share_disagreeing(each, claims, experiment.seed)
            for each in DISAGREEMENTS
            if each.outcome == "contained"
        }
        return StrategyResult.of(strategy, experiment, self.tally, dict(contained), **disagreements)


class ComparisonTally:
    """All the running totals of a comparison. Adding records gives the same as merging batches in order.

    Args:
        experiments: By condition, then by model.
        whole: Off for a batch, which will be merged.
    """

    def __init__(
        self, experiments: Sequence[Experiment], baselines: Mapping[str, str], *, whole: bool = True
    ) -> None:
        groups = by_condition(experiments)
        self.conditions = [ConditionTally(baselines, whole=whole) for _ in groups]
        """The main one first."""
        main = groups[0]
        self._estimators = [experiment.estimator.name for experiment in main]
        self.scoring = {name: EstimatorTally() for name in self._estimators}
        """By the estimator's name."""
        self.samples = {
            row: SampleTally() for each in main if each.settings.is_live for row in each.strategies
        }
        """By row, where an agent without a script re-executes."""

    def add(self, evaluations: Sequence[Evaluation]) -> None:
        """Add one record, given its evaluations. One without a scenario has only the main condition's."""
        groups = by_condition(evaluations)
        for totals, group in zip(self.conditions, groups, strict=False):
            totals.add(group)
        main = groups[0]
        for estimator, evaluation in dict(zip(self._estimators, main, strict=True)).items():
            self.scoring[estimator].add(evaluation)
        for strategy, cases in groupby(
            (case for each in main for case in each.cases), attrgetter("strategy")
        ):
            if strategy in self.samples:
                self.samples[strategy].add(cases)

    def merge(self, later: "ComparisonTally") -> None:
        """Add the records that follow these."""
        for totals, more in zip(self.conditions, later.conditions, strict=True):
            totals.merge(more)
        for estimator, scoring in later.scoring.items():
            self.scoring[estimator].merge(scoring)
        for strategy, samples in later.samples.items():
            self.samples[strategy].merge(samples)


def _share_disagreeing(kind: Disagreement, claims: Mapping[CheckedClaim, int], seed: int) -> Estimate:
    by_template: defaultdict[str, Sum] = defaultdict(Sum)
    for claim, count in claims.items():
        if (disagrees := kind.between(getattr(claim, kind.claim), claim.contained)) is not None:
            by_template[claim.template].add(disagrees * count, count)
    return pooled_mean([by_template[template] for template in sorted(by_template)], seed)
