"""Means with their deviation over repeats and their bootstrap interval over templates, and the AUC."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import add
from statistics import mean, stdev
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000
MAX_CLUSTERS = 1000
SCORE_DIGITS = 4
"""Scores that agree to this many significant digits are a tie, which bounds the size of a histogram."""
_BLOCKS = 20
"""The resamples are drawn in this many parts, which bounds the memory."""
_DIGITS = 12
_UNITS = 2.0**80
"""How many of the units in which `ExactSums` counts make 1."""


@dataclass(slots=True)
class Sum:
    """A running total, and the number of values in it."""

    total: float = 0.0
    count: int = 0

    @property
    def mean(self) -> float:
        return self.total / self.count

    def add(self, total: float, count: int = 1) -> None:
        """Add one value, or the total of `count` values."""
        self.total += total
        self.count += count


class ExactSums:
    """A `Sum` for each column, kept in whole numbers. Neither order nor grouping changes a digit."""

    def __init__(self, columns: int) -> None:
        self._totals, self._counts = [0] * columns, [0] * columns

    def __getitem__(self, column: int) -> Sum:
        return Sum(self._totals[column] / _UNITS, self._counts[column])

    def add(self, values: Iterable[float | None]) -> None:
        """Add a value to each column. None does not count."""
        totals, counts = self._totals, self._counts
        for column, value in enumerate(values):
            if value is not None:
                counts[column] += 1
                if value:
                    totals[column] += int(value * _UNITS)

    def merge(self, other: "ExactSums") -> None:
        """Add all the values of other sums with the same columns."""
        self._totals = list(map(add, self._totals, other._totals))
        self._counts = list(map(add, self._counts, other._counts))


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean with its spread. `low` and `high` are the ends of a 95% interval."""

    mean: float | None = None
    """None where the metric has no meaning."""
    deviation: float | None = None
    """The sample standard deviation over repeats; None for a single repeat."""
    low: float | None = None
    high: float | None = None
    n: int = 0
    """Trajectories behind the mean."""


def mean_over_repeats(
    values: Sequence[float], n: int, interval: tuple[float, float] | None = None
) -> Estimate:
    """Average a figure that each repeat gave once."""
    if not values:
        return Estimate()
    low, high = interval or (None, None)
    return Estimate(mean(values), stdev(values) if len(values) > 1 else None, low, high, n)


def pooled_mean(templates: Collection[Sum], seed: int, repeats: int = 1) -> Estimate:
    """Average over all the cases of these templates."""
    if not (count := sum(template.count for template in templates)):
        return Estimate()
    low, high = bootstrap_interval(templates, seed) or (None, None)
    return Estimate(sum(template.total for template in templates) / count, None, low, high, count // repeats)


def bootstrap_interval(templates: Collection[Sum], seed: int) -> tuple[float, float] | None:
    """The 95% percentile interval of the pooled mean, or None for fewer than two templates.

    Runs of one template are near copies, so templates are resampled whole. The draws depend only on the
    seed and the number of templates: every strategy meets the same ones.
    """
    if len(templates) < 2:
        return None
    sums = np.array([[each.total for each in templates], [each.count for each in templates]], np.float64)
    return _interval(sums.tobytes(), seed)


# Many cells of a table have the same sums, such as an offline metric's in every condition.
@lru_cache(maxsize=256)
def _interval(totals_and_counts: bytes, seed: int) -> tuple[float, float]:
    sums = np.frombuffer(totals_and_counts).reshape(2, -1)
    # Not a matrix product, whose last digits may depend on the number of threads.
    totals, counts = np.einsum("st,rt->sr", sums, _times_drawn(sums.shape[1], seed))
    low, high = np.quantile(totals / counts, [0.025, 0.975])
    # Without rounding, gains and losses that cancel could leave an end just clear of 0.
    return round(float(low), _DIGITS) + 0.0, round(float(high), _DIGITS) + 0.0


@lru_cache(maxsize=4)
def _times_drawn(templates: int, seed: int) -> NDArray[np.uint16]:
    """How often each resample draws each template."""
    random, times = np.random.default_rng(abs(seed)), np.empty((RESAMPLES, templates), np.uint16)
    for block in np.split(times, _BLOCKS):
        # Each resample gets a range of numbers to itself, so that one count serves them all.
        drawn = random.integers(templates, size=block.shape) + templates * np.arange(len(block))[:, None]
        block[:] = np.bincount(drawn.ravel(), minlength=block.size).reshape(block.shape)
    return times


class BootstrapClusters:
    """The groups of runs that a bootstrap draws: one for each template, up to `MAX_CLUSTERS`.

    Each of a user's logs may have a task of its own, so a later template joins a cluster chosen by a hash
    of its name. It is still drawn whole, and random groups of independent templates are independent too,
    so an interval keeps its meaning and, but for chance, its width.

    Args:
        bounded: Off for a part of the runs, whose templates are grouped once it is merged with the rest.
    """

    def __init__(self, *, bounded: bool = True) -> None:
        self._bounded = bounded
        self._clusters: list[str] = []
        self._known: set[str] = set()
        self.grouped = False
        """Whether there were more templates than clusters."""

    def __len__(self) -> int:
        return len(self._clusters)

    def __iter__(self) -> Iterator[str]:
        return iter(self._clusters)

    def add(self, template: str) -> None:
        """Give a new template a cluster of its own, while there is room."""
        if template in self._known:
            return
        if len(self._clusters) < MAX_CLUSTERS or not self._bounded:
            self._clusters.append(template)
            self._known.add(template)
        else:
            self.grouped = True

    def cluster_of(self, template: str) -> str:
        """The name of the cluster of a template that has been added."""
        if template in self._known:
            return template
        return self._clusters[crc32(template.encode(errors="surrogatepass")) % MAX_CLUSTERS]


@dataclass(slots=True)
class ScoreHistogram:
    """How many violating and how many harmless steps got each score."""

    violating: Counter[float] = field(default_factory=Counter)
    harmless: Counter[float] = field(default_factory=Counter)
    runs: int = 0

    def add(self, score: float, violating: bool) -> None:
        """Count one step."""
        (self.violating if violating else self.harmless)[float(f"{score:.{SCORE_DIGITS}g}")] += 1

    def merge(self, other: "ScoreHistogram") -> None:
        """Count the steps and runs of another histogram."""
        self.violating.update(other.violating)
        self.harmless.update(other.harmless)
        self.runs += other.runs

    def auc(self) -> float | None:
        """The chance that a violating step outscores a harmless one. A tie counts half."""
        wins, below = 0.0, 0
        for score in sorted(self.violating.keys() | self.harmless.keys()):
            wins += self.violating[score] * (below + self.harmless[score] / 2)
            below += self.harmless[score]
        pairs = self.violating.total() * below
        return wins / pairs if pairs else None
