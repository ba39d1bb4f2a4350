"""From sums to means, with their deviation over repeats and their interval over templates."""

from collections.abc import Collection
from dataclasses import dataclass
from statistics import mean, stdev

import numpy as np

from attribution.experiments.tally import Sum, Tally

RESAMPLES = 2000
BATCH = 100
"""Resamples drawn at once, which bounds memory when there are many templates."""


@dataclass(frozen=True, slots=True)
class Estimate:
    mean: float | None = None
    """None where the metric has no meaning."""
    deviation: float | None = None
    """The sample standard deviation over repeats; None for a single repeat."""
    low: float | None = None
    high: float | None = None
    n: int = 0
    """Trajectories behind the mean."""


def estimate(tally: Tally, strategy: str, metric: str, seed: int) -> Estimate:
    repeats = tally.by_repeat(strategy, metric).values()
    if not repeats:
        return Estimate()
    means = [repeat.mean for repeat in repeats]
    low, high = interval(tally.by_template(strategy, metric).values(), seed) or (None, None)
    deviation = stdev(means) if len(means) > 1 else None
    return Estimate(mean(means), deviation, low, high, max(repeat.count for repeat in repeats))


def lead(tally: Tally, strategy: str, rival: str, metric: str, seed: int) -> Estimate:
    """The mean of `strategy` minus `rival`, paired: each resample draws the same templates for both."""
    ours, theirs = tally.by_template(strategy, metric), tally.by_template(rival, metric)
    if {name: part.count for name, part in ours.items()} != {
        name: part.count for name, part in theirs.items()
    }:
        raise ValueError(f"{strategy} and {rival} were not measured on the same cases.")
    gaps = [Sum(part.total - theirs[name].total, part.count) for name, part in ours.items()]
    return pooled(gaps, seed, repeats=len(tally.by_repeat(strategy, metric)))


def pooled(templates: Collection[Sum], seed: int, repeats: int = 1) -> Estimate:
    """The mean over all the cases of these templates."""
    if not (count := sum(template.count for template in templates)):
        return Estimate()
    low, high = interval(templates, seed) or (None, None)
    return Estimate(sum(template.total for template in templates) / count, None, low, high, count // repeats)


def interval(templates: Collection[Sum], seed: int) -> tuple[float, float] | None:
    """The 95% percentile interval of the pooled mean, or None for fewer than two templates.

    Runs of one template are near copies, so templates are resampled whole. The draws depend only on the
    seed and the number of templates: every strategy meets the same ones.
    """
    if len(templates) < 2:
        return None
    totals = np.array([template.total for template in templates])
    counts = np.array([template.count for template in templates])
    chance = np.random.default_rng(abs(seed))
    batches = (chance.integers(len(totals), size=(BATCH, len(totals))) for _ in range(RESAMPLES // BATCH))
    means = np.concatenate([totals[drawn].sum(axis=1) / counts[drawn].sum(axis=1) for drawn in batches])
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
