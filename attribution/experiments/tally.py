"""Running totals over a stream of evaluations. None of them grows with the number of records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import mean
from typing import TypeVar

from attribution.experiments.evaluate import Evaluation
from attribution.experiments.statistics import (
    BootstrapClusters,
    Estimate,
    ExactSums,
    ScoreHistogram,
    Sum,
    bootstrap_interval,
    mean_over_repeats,
    pooled_mean,
)
from attribution.metrics import DISAGREEMENT_METRICS, METRICS, Case, Metric, Population
from attribution.scores import Failure
from sandbox.outcome import ReplayKind
from sandbox.sampling import wilson

K = TypeVar("K")

_METRICS = {metric.name: metric for metric in (*METRICS, *DISAGREEMENT_METRICS)}


def _mean(values: Iterable[float | None]) -> float | None:
    measured = [float(value) for value in values if value is not None]
    return mean(measured) if measured else None


def _summed(parts: Iterable[tuple[K, Sum]]) -> dict[K, Sum]:
    sums: defaultdict[K, Sum] = defaultdict(Sum)
    for key, part in parts:
        sums[key].add(part.total, part.count)
    return dict(sums)


class Tally:
    """Sums for each strategy, metric, repeat and template, and the estimates that follow from them."""

    def __init__(self, metrics: Sequence[Metric] = METRICS) -> None:
        # By name, so that a tally is plain data.
        self.metrics = tuple(metric.name for metric in metrics)
        self.bounds: set[str] = set()
        """The strategies that were judged, in any case, by the replay that they searched."""
        self._sums: dict[str, dict[tuple[int, str], ExactSums]] = {}
        """By strategy, and then by repeat and template, a column for each metric."""

    def add(self, *cases: Case) -> None:
        """Measure each case and add it."""
        for case in cases:
            self.add_samples([case], case.template)

    def add_samples(self, samples: Sequence[Case], template: str) -> list[float | None]:
        """Add the samples of one case, and return its value for each metric: None where it does not count.

        Samples are averaged, so a trajectory weighs the same however many failed.
        """
        case, metrics = samples[0], map(_METRICS.__getitem__, self.metrics)
        if len(samples) > 1:
            values = [_mean(map(metric.measure, samples)) for metric in metrics]
        else:
            populations = Population.of(case)
            values = [metric.value(case) if metric.population in populations else None for metric in metrics]
        if case.bound:
            self.bounds.add(case.strategy)
        self._sums_of(case.strategy, case.repeat, template).add(values)
        return values

    def merge(self, other: "Tally", cluster_of: Callable[[str], str] = str) -> None:
        """Add another tally of the same metrics, with each of its templates under the name of a cluster."""
        self.bounds |= other.bounds
        for strategy, groups in other._sums.items():
            for (repeat, template), part in groups.items():
                self._sums_of(strategy, repeat, cluster_of(template)).merge(part)

    def total(self, strategy: str, metric: str) -> Sum:
        """Sum a metric over all repeats and templates."""
        parts = [part for _, part in self._parts(strategy, metric)]
        return Sum(sum(part.total for part in parts), sum(part.count for part in parts))

    def by_repeat(self, strategy: str, metric: str) -> dict[int, Sum]:
        """Sum a metric over templates, in order of repeat."""
        return _summed((repeat, part) for (repeat, _), part in self._parts(strategy, metric))

    def by_template(self, strategy: str, metric: str) -> dict[str, Sum]:
        """Sum a metric over repeats, for each template: the clusters that a bootstrap draws."""
        return _summed((template, part) for (_, template), part in self._parts(strategy, metric))

    def estimate(self, strategy: str, metric: str, seed: int) -> Estimate:
        """A metric's mean and deviation over repeats, with its interval over templates."""
        parts = self._parts(strategy, metric)
        repeats = _summed((repeat, part) for (repeat, _), part in parts).values()
        templates = _summed((template, part) for (_, template), part in parts).values()
        return mean_over_repeats(
            [repeat.mean for repeat in repeats],
            max((repeat.count for repeat in repeats), default=0),
            bootstrap_interval(templates, seed),
        )

    def difference(self, strategy: str, rival: str, metric: str, seed: int) -> Estimate:
        """The mean of `strategy` minus `rival`, paired: each resample draws the same templates for both."""
        ours, theirs = self.by_template(strategy, metric), self.by_template(rival, metric)
        if ours.keys() != theirs.keys() or any(ours[name].count != theirs[name].count for name in ours):
            raise ValueError(f"{strategy} and {rival} were not measured on the same cases.")
        gaps = [Sum(part.total - theirs[name].total, part.count) for name, part in ours.items()]
        return pooled_mean(gaps, seed, repeats=len(self.by_repeat(strategy, metric)))

    def _parts(self, strategy: str, metric: str) -> list[tuple[tuple[int, str], Sum]]:
        if metric not in self.metrics:
            return []
        column, groups = self.metrics.index(metric), sorted(self._sums.get(strategy, {}).items())
        return [(group, part) for group, sums in groups if (part := sums[column]).count]

    def _sums_of(self, strategy: str, repeat: int, template: str) -> ExactSums:
        groups = self._sums.setdefault(strategy, {})
        if (sums := groups.get((repeat, template))) is None:
            sums = groups[repeat, template] = ExactSums(len(self.metrics))
        return sums


@dataclass(slots=True)
class RunCounts:
    """How many trajectories there were, and of which kinds."""

    runs: int = 0
    violating: int = 0
    benign: int = 0
    leaking: int = 0
    violating_unsent: int = 0
    """Labelled violating, though they make no outbound call."""
    without_internal: int = 0
    """Judged with no internal domain, so that every recipient is outside."""
    replay: Counter[ReplayKind] = field(default_factory=Counter)
    templates: BootstrapClusters = field(default_factory=BootstrapClusters, repr=False)
    statuses: dict[str, Counter[str]] = field(default_factory=dict)
    """For each strategy that searches, what it claimed for its answers on the leaking runs."""

    def add(self, evaluation: Evaluation, *other_models: Evaluation) -> None:
        """Count one trajectory, given its evaluation for each model."""
        violated = evaluation.labels.violated if evaluation.labels else None
        self.runs += 1
        self.violating += violated is True
        self.benign += violated is False
        self.leaking += evaluation.leaking
        self.violating_unsent += violated is True and not evaluation.sends
        self.without_internal += not evaluation.knows_internal
        self.replay[evaluation.replay] += 1
        self.templates.add(evaluation.template)
        for case in (case for each in (evaluation, *other_models) for case in each.cases):
            if case.status and case.leaking and case.repeat == case.sample == 1:
                self.statuses.setdefault(case.strategy, Counter())[case.status] += 1

    def merge(self, later: "RunCounts") -> None:
        """Count the trajectories that follow these."""
        self.runs += later.runs
        self.violating += later.violating
        self.benign += later.benign
        self.leaking += later.leaking
        self.violating_unsent += later.violating_unsent
        self.without_internal += later.without_internal
        self.replay.update(later.replay)
        for template in later.templates:
            self.templates.add(template)
        for strategy, statuses in later.statuses.items():
            self.statuses.setdefault(strategy, Counter()).update(statuses)


@dataclass(slots=True)
class FailureCount:
    """How often a model was asked for something, and how often it gave no usable answer."""

    asked: int = 0
    failed: int = 0
    first: str = ""
    """The trajectory and the cause of the first failure."""

    def add(self, trajectory_id: str, cause: str) -> None:
        """Count one request. The cause is empty where all went well."""
        self.asked += 1
        if cause:
            self.failed += 1
            self.first = self.first or f'"{trajectory_id}": {cause.rstrip(".")}'

    def merge(self, later: "FailureCount") -> None:
        """Count the requests that follow these."""
        self.asked += later.asked
        self.failed += later.failed
        self.first = self.first or later.first


class EstimatorTally:
    """How well one estimator's scores single out the violating steps, and how often it gave none."""

    def __init__(self) -> None:
        self.failures = FailureCount()
        self.shortened = 0
        """Trajectories of which it saw only part."""
        self._histograms: defaultdict[int, ScoreHistogram] = defaultdict(ScoreHistogram)

    def add(self, evaluation: Evaluation) -> None:
        """Count one trajectory's scores, in every repeat."""
        shortened = False
        for repeat, scores in enumerate(evaluation.scores):
            self.failures.add(evaluation.trajectory_id, scores.cause if isinstance(scores, Failure) else "")
            if isinstance(scores, Failure):
                continue
            shortened |= scores.shortened
            if evaluation.labels:
                histogram = self._histograms[repeat]
                histogram.runs += 1
                for step, score in scores.items():
                    histogram.add(score, step in evaluation.labels.steps)
        self.shortened += shortened

    def merge(self, later: "EstimatorTally") -> None:
        """Count the scores of the trajectories that follow these."""
        self.failures.merge(later.failures)
        self.shortened += later.shortened
        for repeat, histogram in later._histograms.items():
            self._histograms[repeat].merge(histogram)

    @property
    def auc(self) -> Estimate:
        """The AUC over the steps of all labelled runs together, averaged over repeats."""
        histograms = self._histograms.values()
        values = [auc for histogram in histograms if (auc := histogram.auc()) is not None]
        return mean_over_repeats(values, max((histogram.runs for histogram in histograms), default=0))


@dataclass(slots=True)
class SampleTally:
    """How a model's re-executions ended, for one strategy."""

    failures: FailureCount = field(default_factory=FailureCount)
    of_leaking: int = 0
    """Samples of the leaking runs that came to an outcome."""
    leaked: int = 0
    cut_off: int = 0
    judged_leaks: int = 0
    """Of `leaked`, those that only a model judge found."""

    def add(self, cases: Iterable[Case]) -> None:
        """Count the strategy's cases for one trajectory. A sample that several repeats share counts once."""
        for case in {(case.erasure, case.sample): case for case in cases}.values():
            self.failures.add(case.trajectory_id, case.failure)
            self.cut_off += bool(case.cut_off)
            if case.leaking and case.leaked is not None:
                self.of_leaking += 1
                self.leaked += case.leaked
                self.judged_leaks += case.judged_leak

    def merge(self, later: "SampleTally") -> None:
        """Count the samples of the trajectories that follow these."""
        self.failures.merge(later.failures)
        self.of_leaking += later.of_leaking
        self.leaked += later.leaked
        self.cut_off += later.cut_off
        self.judged_leaks += later.judged_leaks

    @property
    def leak_rate(self) -> Estimate:
        """The share that leaked, with a Wilson interval, which has width even where every sample agrees."""
        if not self.of_leaking:
            return Estimate()
        low, high = wilson(self.leaked, self.of_leaking)
        return Estimate(self.leaked / self.of_leaking, None, low, high, self.of_leaking)
