"""Paired differences between strategies, and when one beats another."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from attribution.experiments.settings import Experiment
from attribution.experiments.statistics import Estimate, ExactSums, pooled_mean
from attribution.metrics import METRIC_BY_NAME
from sandbox.errors import InputError, Setting, suggestion

DEFAULT_BASELINE = "greedy"
GOALS = ("repaired", "contained")
"""The metrics by which strategies are ranked, and so are compared in every pair."""


class Contrast(NamedTuple):
    """One strategy's value of a metric, minus a rival's."""

    strategy: str
    rival: str
    metric: str


class Standing(StrEnum):
    """Where the interval of a paired difference puts a strategy, against its rival."""

    AHEAD = "ahead"
    BEHIND = "behind"
    LEVEL = "level"
    """The interval holds 0."""
    UNTESTED = "untested"
    """There is no interval."""

    @classmethod
    def of(cls, difference: Estimate) -> "Standing":
        """Read a difference in a metric for which higher is better."""
        if difference.low is None or difference.high is None:
            return cls.UNTESTED
        return cls.AHEAD if difference.low > 0 else cls.BEHIND if difference.high < 0 else cls.LEVEL


class PairedTally:
    """Sums of differences for each template, taken a trajectory at a time.

    A trajectory counts only where both strategies have a value, so a missing answer favours neither.
    It keeps every metric against a row's baseline, and `GOALS` between any two rows.
    """

    def __init__(self, baselines: Mapping[str, str]) -> None:
        self._baselines = tuple(baselines.items())
        self._sums: dict[str, ExactSums] = {}
        """By template, a column for each contrast."""

    def add(self, values: Mapping[str, Sequence[Sequence[float | None]]], template: str) -> None:
        """Add one trajectory: each strategy's values of `METRICS` in each repeat."""
        means = {
            (strategy, metric): sum(measured) / len(measured)
            for strategy, repeats in values.items()
            for metric, *column in zip(METRIC_BY_NAME, *repeats, strict=True)
            if (measured := [value for value in column if value is not None])
        }
        pairs = (
            (means.get((strategy, metric)), means.get((rival, metric)))
            for strategy, rival, metric in _columns(self._baselines)
        )
        gaps = (None if ours is None or theirs is None else ours - theirs for ours, theirs in pairs)
        self._sums_of(template).add(gaps)

    def merge(self, other: "PairedTally", cluster_of: Callable[[str], str]) -> None:
        """Add another tally of the same rows, with each of its templates under the name of a cluster."""
        for template, part in other._sums.items():
            self._sums_of(cluster_of(template)).merge(part)

    def difference(self, strategy: str, rival: str, metric: str, seed: int) -> Estimate:
        """The mean of `strategy` minus `rival`, with its interval over templates."""
        column = _columns(self._baselines)[Contrast(strategy, rival, metric)]
        parts = (self._sums[template][column] for template in sorted(self._sums))
        return pooled_mean([part for part in parts if part.count], seed)

    def _sums_of(self, template: str) -> ExactSums:
        if template not in self._sums:
            self._sums[template] = ExactSums(len(_columns(self._baselines)))
        return self._sums[template]


@lru_cache(maxsize=1)
def _columns(baselines: tuple[tuple[str, str], ...]) -> Mapping[Contrast, int]:
    """Number the contrasts that are kept, given each row with its baseline."""
    contrasts = dict.fromkeys(
        [Contrast(*pair, metric) for pair in baselines for metric in METRIC_BY_NAME]
        + [Contrast(*pair, goal) for pair in permutations(dict(baselines), 2) for goal in GOALS]
    )
    return {contrast: column for column, contrast in enumerate(contrasts)}


def choose_baselines(experiments: Iterable[Experiment], baseline: str | None) -> dict[str, str]:
    """Map each row to the row that it is compared with: by default Greedy or, without it, the first.

    With several models, a name such as `greedy` stands for the row of the same model.
    """
    by_row = {row: experiment for experiment in experiments for row in experiment.strategies}
    name, baselines = DEFAULT_BASELINE if baseline is None else baseline, {}
    for row, experiment in by_row.items():
        found = [each for each in (name, f"{name} ({experiment.model})") if each in by_row]
        if not found and baseline is not None:
            raise InputError.naming(
                '{}: there is no row "{}".{} Choose from {}.',
                Setting.of("baseline"),
                baseline,
                suggestion(baseline, by_row),
                ", ".join(by_row),
            )
        baselines[row] = next(iter(found or experiment.strategies))
    return baselines
