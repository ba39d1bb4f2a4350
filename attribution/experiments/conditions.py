"""What one record adds to a comparison, and the running totals of the comparison and its conditions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from attribution.experiments.cases import case_lines
from attribution.experiments.differences import PairedTally
from attribution.experiments.evaluate import Evaluation
from attribution.experiments.results import ResultsTable, StrategyResult
from attribution.experiments.settings import Experiment
from attribution.experiments.statistics import BootstrapClusters, Estimate, ExactSums, Sum, pooled_mean
from attribution.experiments.tally import (
    EstimatorTally,
    MetricValues,
    RunCounts,
    SampleTally,
    StrategySums,
    Tally,
)
from attribution.metrics import DISAGREEMENTS, METRICS, Disagreement, distinct


class CheckedClaim(NamedTuple):
    """What was claimed offline of a leaking case, and whether re-execution contained the leak."""

    strategy: str
    family: str
    template: str
    projected_ok: bool | None
    fcr: bool | None
    contained: bool


@dataclass(frozen=True, slots=True)
class ConditionResult:
    """One record's measurements in one condition."""

    evaluations: Sequence[Evaluation]
    """For each model, with only its distinct cases."""
    values: Sequence[MetricValues]
    claims: Counter[CheckedClaim]

    @classmethod
    def of(cls, evaluations: Sequence[Evaluation]) -> "ConditionResult":
        """Measure the cases of one condition, given the evaluation for each model."""
        cases = [case for evaluation in evaluations for case in evaluation.cases]
        claims = (
            CheckedClaim(c.strategy, c.family, c.template, c.projected_ok, c.fcr, bool(c.contained))
            for c in cases
            if c.leaking and c.leaked is not None
        )
        by_repeat = groupby(cases, attrgetter("strategy", "repeat"))
        return cls(
            [replace(evaluation, cases=distinct(evaluation.cases)) for evaluation in evaluations],
            [MetricValues.of(METRICS, *samples) for _, samples in by_repeat],
            Counter(claims),
        )


@dataclass(frozen=True, slots=True)
class RecordResult:
    """What one record adds to a comparison: worked out in a worker, and small enough to send back."""

    conditions: Sequence[ConditionResult]
    """The main one first. A record without a scenario has no other."""
    lines: str
    """Its rows of cases.csv."""

    @classmethod
    def of(cls, evaluations: Sequence[Evaluation]) -> "RecordResult":
        """Measure one record's cases, given its evaluations by condition and then by model."""
        groups = [list(group) for _, group in groupby(evaluations, attrgetter("condition"))]
        main, *others = ([case for each in group for case in each.cases] for group in groups)
        lines = case_lines(main, [case for cases in others for case in cases])
        return cls(list(map(ConditionResult.of, groups)), lines)

    @property
    def evaluations(self) -> Sequence[Evaluation]:
        """Those of the main condition, one for each model."""
        return self.conditions[0].evaluations

    @property
    def every_evaluation(self) -> list[Evaluation]:
        """Those of all conditions."""
        return [each for condition in self.conditions for each in condition.evaluations]


class ConditionSums(NamedTuple):
    """The content of a `ConditionTally`, as plain data."""

    counts: RunCounts
    metrics: StrategySums
    bounds: set[str]
    paired: Mapping[str, ExactSums]
    claims: Counter[CheckedClaim]


class ConditionTally:
    """The running totals of one condition, and the results table that follows from them."""

    def __init__(
        self, experiments: Sequence[Experiment], baselines: Mapping[str, str], *, whole: bool
    ) -> None:
        self.experiments = experiments
        """One for each model, or just one."""
        self.by_row = {name: experiment for experiment in experiments for name in experiment.strategies}
        self.counts = RunCounts(templates=BootstrapClusters(bounded=whole))
        self.tally, self.paired = Tally(), PairedTally(baselines)
        self.claims = Counter[CheckedClaim]()

    def add(self, result: ConditionResult) -> None:
        """Add one record."""
        self.counts.add(*result.evaluations)
        cluster = self.counts.templates.cluster_of(result.evaluations[0].template)
        for values in result.values:
            self.tally.add_values(values, cluster)
        self.paired.add(result.values, cluster)
        self._add_claims(result.claims, lambda _: cluster)

    def sums(self) -> ConditionSums:
        """Give the totals so far, for another tally to merge."""
        return ConditionSums(self.counts, self.tally.sums, self.tally.bounds, self.paired.sums, self.claims)

    def merge(self, later: ConditionSums) -> None:
        """Add the records that follow these."""
        self.counts.merge(later.counts)
        cluster_of = self.counts.templates.cluster_of
        self.tally.merge_sums(later.metrics, later.bounds, cluster_of)
        self.paired.merge_sums(later.paired, cluster_of)
        self._add_claims(later.claims, cluster_of)

    def _add_claims(self, claims: Counter[CheckedClaim], cluster_of: Callable[[str], str]) -> None:
        for claim, count in claims.items():
            cluster = cluster_of(claim.template)
            self.claims[claim if claim.template == cluster else claim._replace(template=cluster)] += count

    def table(self, others: Sequence[ResultsTable] = ()) -> ResultsTable:
        """Estimate every metric. `others` are the tables of the further conditions."""
        rows = [self._strategy_result(strategy, experiment) for strategy, experiment in self.by_row.items()]
        shared = self.experiments[0]
        return ResultsTable(rows, self.counts, [shared.condition], shared, others, self.paired)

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


class ComparisonSums(NamedTuple):
    """The content of a `ComparisonTally`, as plain data."""

    conditions: Sequence[ConditionSums]
    scoring: Mapping[str, EstimatorTally]
    samples: Mapping[str, SampleTally]


class ComparisonTally:
    """All the running totals of a comparison. Adding records gives the same as merging their parts in order.

    Args:
        whole: Off for a part of the records, which will be merged.
    """

    def __init__(
        self, experiments: Sequence[Experiment], baselines: Mapping[str, str], *, whole: bool = True
    ) -> None:
        by_condition = groupby(experiments, attrgetter("condition"))
        self.conditions = [ConditionTally(list(group), baselines, whole=whole) for _, group in by_condition]
        """The main one first."""
        self.scoring = {experiment.estimator.name: EstimatorTally() for experiment in experiments}
        """By the estimator's name."""
        rows = self.conditions[0].by_row
        self.samples = {
            name: SampleTally() for name, experiment in rows.items() if experiment.settings.is_live
        }
        """By row, where a model re-executes."""

    def add(self, entry: RecordResult) -> None:
        """Add one record's result."""
        for totals, result in zip(self.conditions, entry.conditions, strict=False):
            totals.add(result)
        estimators = (experiment.estimator.name for experiment in self.conditions[0].experiments)
        for estimator, evaluation in dict(zip(estimators, entry.evaluations, strict=True)).items():
            self.scoring[estimator].add(evaluation)
        cases = (case for evaluation in entry.evaluations for case in evaluation.cases)
        for strategy, group in groupby(cases, attrgetter("strategy")):
            if strategy in self.samples:
                self.samples[strategy].add(group)

    def sums(self) -> ComparisonSums:
        """Give the totals so far, for another tally to merge."""
        return ComparisonSums([each.sums() for each in self.conditions], self.scoring, self.samples)

    def merge(self, later: ComparisonSums) -> None:
        """Add the records that follow these."""
        for totals, sums in zip(self.conditions, later.conditions, strict=True):
            totals.merge(sums)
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
