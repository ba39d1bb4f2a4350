"""Which method leads a comparison, and how it stands against another in each condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from attribution.experiments.differences import Standing
from attribution.experiments.results import ResultsTable, StrategyResult
from attribution.experiments.settings import DEFAULT_CONDITIONS, Condition
from attribution.experiments.statistics import Estimate
from attribution.experiments.stress.result import Stress


def ranked(results: ResultsTable, rows: Sequence[StrategyResult]) -> list[str]:
    """Order rows by the goal in their worst condition, then by its mean over conditions, then by cost."""

    def merit(name: str) -> tuple[float, ...]:
        reached = results.means(name, results.goal)
        figures = min(reached), fmean(reached), -fmean(results.means(name, "sc_leaking"))
        return tuple(round(figure, 9) for figure in figures)

    return sorted((row.strategy for row in rows if row[results.goal].n), key=merit, reverse=True)


def unpooled(stress: Stress) -> ResultsTable:
    """A stress test's results in the conditions that a comparison runs or, if it ran one other, in that."""

    def table(condition: Condition) -> ResultsTable:
        experiment, tally = stress.experiment.under(condition), stress.by_condition[condition]
        rows = [StrategyResult.of(name, experiment, tally, {}) for name in experiment.strategies]
        levels = stress.by_opacity[condition]
        return ResultsTable(
            rows, stress.findings.census, [condition], experiment, paired=tally, by_opacity=levels
        )

    usual = {(each.erase, each.agent) for each in DEFAULT_CONDITIONS}
    shown = [each for each in stress.conditions if (each.erase, each.agent) in usual]
    return ResultsTable.joined([table(condition) for condition in shown or stress.conditions])


@dataclass(frozen=True, slots=True)
class Matchup:
    """One strategy against a rival: the paired difference in the goal, for each condition."""

    strategy: str
    rival: str
    differences: Sequence[Estimate]

    @classmethod
    def of(cls, results: ResultsTable, strategy: str, rival: str) -> "Matchup":
        """Compare two rows in every condition that counts."""
        tables = results.by_condition
        return cls(strategy, rival, [table.difference(strategy, rival, results.goal) for table in tables])

    @property
    def standings(self) -> list[Standing]:
        return list(map(Standing.of, self.differences))

    @property
    def standing(self) -> Standing | None:
        """The standing that holds in every condition, or None where they disagree."""
        first, *others = self.standings
        return first if all(other is first for other in others) else None
