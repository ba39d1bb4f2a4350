"""What one record adds to a comparison: worked out in a worker, and small enough to send back."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from attribution.experiments.cases import case_lines
from attribution.experiments.evaluate import Evaluation
from attribution.experiments.tally import Reading, reading
from attribution.metrics import METRICS, Case, distinct


class Verdict(NamedTuple):
    """What was claimed of a leaking case that came to an outcome, and what happened."""

    strategy: str
    family: str
    template: str
    projected_ok: bool | None
    fcr: bool | None
    contained: bool


@dataclass(frozen=True, slots=True)
class Entry:
    evaluations: Sequence[Evaluation]
    """For each experiment, with only its distinct cases."""
    readings: Sequence[Reading]
    verdicts: Counter[Verdict]
    lines: str
    """Its rows of cases.csv."""

    @classmethod
    def of(cls, evaluations: Sequence[Evaluation]) -> "Entry":
        cases = [case for evaluation in evaluations for case in evaluation.cases]
        samples = (list(group) for _, group in groupby(cases, attrgetter("strategy", "repeat")))
        return cls(
            [replace(evaluation, cases=distinct(evaluation.cases)) for evaluation in evaluations],
            [reading(METRICS, *group) for group in samples],
            _verdicts(cases),
            case_lines(cases),
        )

    def under(self, template: str) -> "Entry":
        """To be summed with another template's runs. Its cases keep their own."""
        readings = [reading._replace(template=template) for reading in self.readings]
        verdicts = Counter({each._replace(template=template): count for each, count in self.verdicts.items()})
        return replace(self, readings=readings, verdicts=verdicts)


def _verdicts(cases: Iterable[Case]) -> Counter[Verdict]:
    return Counter(
        Verdict(case.strategy, case.family, case.template, case.projected_ok, case.fcr, bool(case.contained))
        for case in cases
        if case.leaking and case.leaked is not None
    )
