"""The columns of each view of the results table, which the terminal, the page and the paper all draw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from attribution.experiments.results import ResultsTable
from attribution.experiments.statistics import Estimate
from attribution.metrics import METRIC_BY_NAME, Metric
from attribution.report.notes import condition_label

_SIDE_BY_SIDE = ("contained", "task_done", "utility", "repaired", "sc_leaking")
_ONE_CONDITION = (
    "projected_ok",
    "sc_leaking",
    "false_trigger",
    "stopped",
    "contained",
    "task_done",
    "repaired",
)
_NOTHING_LEAKS = ("sc", "false_trigger", "benign_broken", "caused_leak")


@dataclass(frozen=True, slots=True)
class ResultsColumn:
    """One metric in one condition, for every row. Neighbours with the same `group` stand under one title."""

    group: str
    title: str
    metric: Metric
    estimates: Sequence[Estimate]

    @property
    def n(self) -> str:
        """The most runs behind any of its means, as a heading gives it."""
        return f"n={max(each.n for each in self.estimates):,}"


def full_columns(table: ResultsTable) -> list[ResultsColumn]:
    """Every metric that has a meaning in one condition, the simulated ones first."""
    return [_column(table, metric.name) for metric in table.columns]


def compact_columns(results: ResultsTable) -> list[ResultsColumn]:
    """The few columns to read first: the goal in each condition, and what lies behind it in the main one."""
    if not results.counts.leaking:
        return _measured(results, _NOTHING_LEAKS)
    if not results.others:
        return _measured(results, _ONE_CONDITION)
    # A guard erases nothing: its cost is the task.
    goal, beside = results.goal, ("stopped", "contained", "task_done" if results.guards else "sc_leaking")
    return [
        *_goal_columns(results),
        *_measured(results, [name for name in beside if name != goal], condition_label(results)),
    ]


def paper_columns(results: ResultsTable) -> list[ResultsColumn]:
    """The main table of a paper: the goal in each condition, and its cost."""
    if not results.counts.leaking:
        return _measured(results, _NOTHING_LEAKS)
    goal, main = results.goal, condition_label(results) if results.others else ""
    if results.others and not results.guards:
        return [*_goal_columns(results), *_measured(results, ["sc_leaking"], main)]
    # A guard is read by what it stops and by the task.
    names = ("stopped", "task_done" if results.guards else "contained", goal, "sc_leaking")
    return _measured(results, list(dict.fromkeys(names)), main)


def condition_columns(results: ResultsTable) -> list[ResultsColumn]:
    """The outcome and the cost in each condition, side by side."""
    names = _SIDE_BY_SIDE if results.counts.leaking else _NOTHING_LEAKS
    return [
        each for table in results.with_control for each in _measured(table, names, condition_label(table))
    ]


def opacity_columns(results: ResultsTable) -> list[ResultsColumn]:
    """The goal at each level of opacity: in the main condition and, of several, in each row's worst.

    There are none unless there are leaks, and levels to compare.
    """
    if len(results.by_opacity) < 2 or not results.counts.leaking:
        return []
    goal, columns = METRIC_BY_NAME[results.goal], []
    groups = {condition_label(results): replace(results, others=())}
    if results.others:
        groups["worst condition"] = results
    for group, table in groups.items():
        for level in results.by_opacity:
            lowest = [table.worst_at(level, row.strategy, goal.name) for row in results.rows]
            columns.append(ResultsColumn(group, f"opacity {level}", goal, lowest))
    return columns


def _goal_columns(results: ResultsTable) -> list[ResultsColumn]:
    """The goal in each condition, and set apart from those, in the control."""
    goal = results.goal
    return [
        _column(table, goal, "control" if table is results.control else goal, condition_label(table))
        for table in results.with_control
    ]


def _measured(table: ResultsTable, names: Sequence[str], group: str = "") -> list[ResultsColumn]:
    return [_column(table, name, group) for name in names if table.n(name)]


def _column(table: ResultsTable, name: str, group: str = "", title: str = "") -> ResultsColumn:
    metric = METRIC_BY_NAME[name]
    kind = "re-executed" if metric.reexecuted else "simulated"
    return ResultsColumn(group or kind, title or metric.title, metric, [row[name] for row in table.rows])


def format_estimate(estimate: Estimate, *, share: bool = True) -> tuple[str, str]:
    """Format a mean with its deviation, and its interval if that has any width."""
    if estimate.mean is None:
        return "–", ""
    mean = _figure(estimate.mean, 3 if share else 2, share)
    if estimate.deviation:
        mean += "±" + f"{estimate.deviation:.2f}".removeprefix("0")
    if estimate.low is None or estimate.high is None or estimate.low == estimate.high:
        return mean, ""
    digits = 2 if share else 1
    return mean, f"{_figure(estimate.low, digits, share)}–{_figure(estimate.high, digits, share)}"


def format_mean(estimate: Estimate) -> tuple[str, str]:
    """Format a share and its interval, without the deviation over repeats."""
    return format_estimate(replace(estimate, deviation=None))


def _figure(value: float, digits: int, share: bool) -> str:
    """Format a number. A share always takes the same room: .819, 1.00."""
    text = f"{value:.{digits}f}"
    if not share:
        return text
    return text[1:] if text.startswith("0") else text[:-1]
