"""All that is kept of a stream of evaluations. Its size does not depend on the number of records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import mean
from typing import NamedTuple

from attribution.experiments.evaluate import Evaluation
from attribution.experiments.templates import Templates
from attribution.metrics import METRICS, Case, Metric, Population
from sandbox.outcome import ReplayKind


@dataclass(slots=True)
class Sum:
    total: float = 0.0
    count: int = 0

    @property
    def mean(self) -> float:
        return self.total / self.count

    def add(self, total: float, count: int = 1) -> None:
        self.total += total
        self.count += count


class Reading(NamedTuple):
    """What a case adds to a tally."""

    strategy: str
    repeat: int
    template: str
    values: list[float | None]
    """For each of the tally's metrics."""


def reading(metrics: Sequence[Metric], case: Case, *other_samples: Case) -> Reading:
    """Samples of one case are averaged, so a trajectory weighs the same however many of them failed."""
    if other_samples:
        values = [_mean(map(metric.measure, (case, *other_samples))) for metric in metrics]
    else:
        populations = Population.of(case)
        values = [metric.value(case) if metric.population in populations else None for metric in metrics]
    return Reading(case.strategy, case.repeat, case.template, values)


def _mean(values: Iterable[float | None]) -> float | None:
    measured = [float(value) for value in values if value is not None]
    return mean(measured) if measured else None


class Tally:
    """Sums for each strategy, metric, repeat and template."""

    def __init__(self, metrics: Sequence[Metric] = METRICS) -> None:
        self._metrics = metrics
        self._sums: defaultdict[str, defaultdict[tuple[int, str], list[Sum]]]
        self._sums = defaultdict(lambda: defaultdict(lambda: [Sum() for _ in self._metrics]))

    def add(self, case: Case, *other_samples: Case) -> None:
        self.enter(reading(self._metrics, case, *other_samples))

    def enter(self, reading: Reading) -> None:
        """Floats are summed as they come, so the same order gives the same last digit."""
        sums = self._sums[reading.strategy][reading.repeat, reading.template]
        for part, value in zip(sums, reading.values, strict=True):
            if value is not None:
                part.add(value)

    @classmethod
    def pooled(cls, tallies: Iterable["Tally"]) -> "Tally":
        """As if one tally had been given all their cases."""
        whole = cls()
        for tally in tallies:
            whole._metrics = tally._metrics
            for strategy, places in tally._sums.items():
                for place, parts in places.items():
                    for pooled, part in zip(whole._sums[strategy][place], parts, strict=True):
                        pooled.add(part.total, part.count)
        return whole

    def by_repeat(self, strategy: str, metric: str) -> dict[int, Sum]:
        """Summed over templates, in order of repeat."""
        pooled: defaultdict[int, Sum] = defaultdict(Sum)
        for (repeat, _), part in self._parts(strategy, metric):
            pooled[repeat].add(part.total, part.count)
        return dict(pooled)

    def by_template(self, strategy: str, metric: str) -> dict[str, Sum]:
        """Summed over repeats, in order of name: the units that a bootstrap draws."""
        pooled: defaultdict[str, Sum] = defaultdict(Sum)
        for (_, template), part in self._parts(strategy, metric):
            pooled[template].add(part.total, part.count)
        return dict(pooled)

    def _parts(self, strategy: str, metric: str) -> list[tuple[tuple[int, str], Sum]]:
        columns = [column for column, each in enumerate(self._metrics) if each.name == metric]
        rows = sorted(self._sums[strategy].items())
        return [(place, sums[column]) for column in columns for place, sums in rows if sums[column].count]


@dataclass(slots=True)
class Failures:
    """How often a model was asked for something, and gave no usable answer."""

    asked: int = 0
    failed: int = 0
    first: str = ""
    """The trajectory and the cause."""

    def add(self, trajectory_id: str, cause: str) -> None:
        """The cause is empty where all went well."""
        self.asked += 1
        if cause:
            self.failed += 1
            self.first = self.first or f'"{trajectory_id}": {cause.rstrip(".")}'


@dataclass(slots=True)
class Census:
    """Counts of trajectories."""

    runs: int = 0
    violating: int = 0
    benign: int = 0
    leaking: int = 0
    violating_unsent: int = 0
    """Labelled violating, though they make no outbound call."""
    without_internal: int = 0
    """Judged with no internal domain, so that every recipient is outside."""
    replay: Counter[ReplayKind] = field(default_factory=Counter)
    templates: Templates = field(default_factory=Templates, repr=False)
    statuses: dict[str, Counter[str]] = field(default_factory=dict)
    """For each strategy that searches, what it claimed for its answers on the leaking runs."""

    def add(self, evaluation: Evaluation, *other_models: Evaluation) -> None:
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
