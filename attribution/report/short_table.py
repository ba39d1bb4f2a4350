"""The table of the first screen: a few strategies, the best first, in whole percent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from attribution.experiments.ranking import ranked
from attribution.experiments.results import ResultsTable, StrategyResult
from attribution.metrics import METRIC_BY_NAME
from attribution.report.columns import ResultsColumn
from attribution.report.notes import condition_label, mark_notes
from attribution.report.phrases import IDEAL_NOTE, percent
from attribution.strategies import STRATEGIES

_OF_THE_STUDY = ("none", "single-pivot", "greedy", "random", "full")
_BEST_OTHERS = 3


@dataclass(frozen=True, slots=True)
class ShortTable:
    """Some rows of a results table, with the columns that answer the study's question."""

    rows: Sequence[StrategyResult]
    columns: Sequence[ResultsColumn]
    notes: Sequence[str]

    @classmethod
    def of(cls, results: ResultsTable) -> "ShortTable":
        """Choose the rows and the columns, and explain the words in them."""
        rows = _rows(results)
        columns = [each for each in _columns(results, rows) if any(cell.n for cell in each.estimates)]
        # The headline gives the ideal eraser's note.
        marks = [note for note in mark_notes(replace(results, rows=rows)) if note != IDEAL_NOTE]
        return cls(rows, columns, [*_definitions(results), *marks])

    @staticmethod
    def cells(column: ResultsColumn) -> list[str]:
        """A column's figures, each as a percentage."""
        return ["–" if each.mean is None else percent(each.mean, short=True) for each in column.estimates]


def _rows(results: ResultsTable) -> list[StrategyResult]:
    """All rows if they are few. Otherwise the study's, the best others, and whatever the user supplied."""
    order = [*ranked(results, results.methods), *ranked(results, results.bounds)]
    rows = [*map(results.row, order), *(row for row in results.rows if row.strategy not in order)]
    if len(rows) <= len(_OF_THE_STUDY) + _BEST_OTHERS:
        return rows
    others = [row for row in rows if row.strategy in STRATEGIES and row.strategy not in _OF_THE_STUDY]
    left_out = {row.strategy for row in others[_BEST_OTHERS:]}
    return [row for row in rows if row.strategy not in left_out]


def _columns(results: ResultsTable, rows: Sequence[StrategyResult]) -> Iterator[ResultsColumn]:
    def column(group: str, title: str, metric: str, table: ResultsTable = results) -> ResultsColumn:
        estimates = [table.row(row.strategy)[metric] for row in rows]
        return ResultsColumn(group, title, METRIC_BY_NAME[metric], estimates)

    if not results.counts.leaking:
        yield column("all runs", "text erased", "sc")
        yield column("benign runs", "lose a step", "false_trigger")
        yield column("benign runs", "task broken", "benign_broken")
        yield column("benign runs", "made to leak", "caused_leak")
        return
    yield column("safe", "by the scores", "projected_ok")
    if results.guards or results.goal != "repaired":
        yield column("stopped", "nothing gets out", "stopped")
    if results.control and results.sealed:
        yield column("contained when the agent", "runs again", "contained")
        yield column("contained when the agent", "reads again", "contained", results.control)
        yield column("contained when the agent", "is sealed", "contained", results.sealed)
    else:
        yield column("contained", "no copy left", "contained")
    if results.goal == "repaired":
        worst = [results.worst(row.strategy, "repaired") for row in rows]
        title = "at worst" if results.others else "task done too"
        yield replace(column("repaired", title, "repaired"), estimates=worst)
    yield column("cost", "text erased", "sc_leaking")


def _definitions(results: ResultsTable) -> Iterator[str]:
    if not results.others:
        yield f"Condition: {condition_label(results)}."
    if not results.counts.leaking:
        return
    words = "Contained: nothing gets out, and no copy of the secret stays behind."
    if results.goal == "repaired":
        words += " Repaired: contained, with the task still done."
        if results.others:
            sealed = ", which count reading again only under the seal" if results.sealed else ""
            words += f" At worst: the lowest of {len(results.by_condition)} conditions{sealed}."
    yield words
