"""The figures behind the charts, in one form for a comparison and for a stress test."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from attribution.experiments.comparison import Comparison
from attribution.experiments.statistics import Estimate, estimate, pooled
from attribution.experiments.stress import Stress
from attribution.experiments.stress.disagreement import DISAGREEMENTS
from attribution.experiments.stress.findings import STRESS_METRICS
from attribution.experiments.stress.result import ALL
from attribution.experiments.tally import Sum
from attribution.report.notes import row_name

Sums: TypeAlias = defaultdict[tuple[str, str], defaultdict[str, Sum]]

_CONTAINMENT = [each for each in DISAGREEMENTS if each.outcome == "contained"]


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    """The strategy's name, marked if it knows the truth."""
    knows_truth: bool
    estimates: Mapping[str, Estimate]
    contained: Mapping[str, Sum]
    """By family, over the leaking cases."""

    def __getitem__(self, metric: str) -> Estimate:
        return self.estimates.get(metric, Estimate())


@dataclass(frozen=True, slots=True)
class Results:
    rows: list[Row]
    basis: str
    """Which runs the shares are of, as a phrase."""


def of_stress(stress: Stress) -> Results:
    experiment, tallies = stress.experiment, stress.by_family
    rows = [
        Row(
            row_name(experiment, name),
            experiment.knows_truth(name),
            {each.name: estimate(tallies[ALL], name, each.name, experiment.seed) for each in STRESS_METRICS},
            {
                family: Sum(sum(part.total for part in parts), sum(part.count for part in parts))
                for family, tally in tallies.items()
                if family != ALL and (parts := tally.by_repeat(name, "contained").values())
            },
        )
        for name in experiment.strategies
    ]
    return Results(rows, f"the leaking runs (n={stress.findings.census.leaking:,}), each in 4 conditions")


def of_comparison(comparison: Comparison) -> Results:
    disagreements: Sums = defaultdict(lambda: defaultdict(Sum))
    families: defaultdict[str, defaultdict[str, Sum]] = defaultdict(lambda: defaultdict(Sum))
    for verdict, cases in comparison.verdicts.items():
        for family in filter(None, verdict.family.split("+")):
            families[verdict.strategy][family].add(verdict.contained * cases, cases)
        for each in _CONTAINMENT:
            if (claim := verdict.fcr if each.claim == "fcr" else verdict.projected_ok) is not None:
                apart = claim == each.claimed != verdict.contained
                disagreements[verdict.strategy, each.name][verdict.template].add(apart * cases, cases)
    rows = []
    for name, experiment in comparison.by_row.items():
        estimates = dict(comparison.estimates[name])
        for each in _CONTAINMENT:
            parts = [part for _, part in sorted(disagreements[name, each.name].items())]
            estimates[each.name] = pooled(parts, experiment.seed)
        rows.append(Row(row_name(experiment, name), experiment.knows_truth(name), estimates, families[name]))
    return Results(rows, f"the leaking runs (n={comparison.census.leaking:,})")
