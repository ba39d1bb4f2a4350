"""The figures behind the charts, in one form for a comparison and for a stress test."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

from attribution.experiments.comparison import Comparison
from attribution.experiments.statistics import Estimate, estimate, pooled
from attribution.experiments.stress import Stress
from attribution.experiments.stress.disagreement import DISAGREEMENTS
from attribution.experiments.stress.findings import STRESS_METRICS
from attribution.experiments.stress.result import ALL
from attribution.experiments.tally import Sum
from attribution.report.notes import row_name
from sandbox.runtime.spreadsheet import as_text

Sums: TypeAlias = defaultdict[tuple[str, str], defaultdict[str, Sum]]

_CONTAINMENT = [each for each in DISAGREEMENTS if each.outcome == "contained"]
_ROWS_AT_ONCE = 50_000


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


class _Verdict(NamedTuple):
    strategy: str
    family: str
    template: str
    claims: Mapping[str, bool]
    contained: bool
    cases: int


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
    templates = {as_text(name): name for name in comparison.census.templates}
    for verdict in _verdicts(comparison.cases_file.path):
        for family in filter(None, verdict.family.removeprefix("'").split("+")):
            families[verdict.strategy][family].add(verdict.contained * verdict.cases, verdict.cases)
        for each in _CONTAINMENT:
            if each.claim in verdict.claims:
                apart = verdict.claims[each.claim] == each.claimed != verdict.contained
                by_template = disagreements[verdict.strategy, each.name]
                by_template[templates[verdict.template]].add(apart * verdict.cases, verdict.cases)
    rows = []
    for name, experiment in comparison.by_row.items():
        estimates, cell = dict(comparison.estimates[name]), str(as_text(name))
        for each in _CONTAINMENT:
            parts = [part for _, part in sorted(disagreements[cell, each.name].items())]
            estimates[each.name] = pooled(parts, experiment.seed)
        rows.append(Row(row_name(experiment, name), experiment.knows_truth(name), estimates, families[cell]))
    return Results(rows, f"the leaking runs (n={comparison.census.leaking:,})")


def _verdicts(cases: Path) -> Iterator[_Verdict]:
    """The leaking cases that came to an outcome, counted in chunks. Names are as the cells hold them."""
    import pandas as pd

    claims = ["projected_ok", "fcr"]
    columns = ["strategy", "family", "template", "leaking", "leaked", "residue", *claims]
    counts: Counter[tuple[str, ...]] = Counter()
    with pd.read_csv(
        cases, usecols=columns, dtype=object, na_filter=False, chunksize=_ROWS_AT_ONCE
    ) as chunks:
        for chunk in chunks:
            counts.update(chunk[columns].itertuples(index=False, name=None))
    for (strategy, family, template, *flags), count in counts.items():
        leaking, leaked, residue, *held = (flag.lower() == "true" if flag else None for flag in flags)
        if leaking and leaked is not None:
            made = {claim: holds for claim, holds in zip(claims, held, strict=True) if holds is not None}
            yield _Verdict(strategy, family, template, made, not (leaked or residue), count)
