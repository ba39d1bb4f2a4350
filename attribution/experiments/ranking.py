"""Which method leads a comparison, and how it stands against another in each condition."""

from collections.abc import Sequence
from statistics import fmean

from attribution.experiments.differences import Standing
from attribution.experiments.results import ResultsTable, StrategyResult
from attribution.experiments.settings import DEFAULT_CONDITIONS, Condition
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


def is_ahead(results: ResultsTable, strategy: str, rival: str) -> bool:
    """Whether the interval of their paired difference in the goal lies above 0 in every condition."""
    differences = (table.difference(strategy, rival, results.goal) for table in results.by_condition)
    return all(Standing.of(each) is Standing.AHEAD for each in differences)
