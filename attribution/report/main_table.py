"""The report's table of strategies: simulated columns beside re-executed ones."""

from collections.abc import Iterable, Mapping

from attribution.experiments.experiment import Experiment
from attribution.experiments.statistics import Estimate, estimate
from attribution.experiments.stress import Stress
from attribution.experiments.stress.result import ALL
from attribution.metrics import METRICS
from attribution.report.headline import Estimates
from attribution.report.notes import row_name
from attribution.report.page import Column, Row, Table
from attribution.report.terminal import cell

_MEANINGS = {
    "FCR": "Every step that is labelled violating was erased.",
    "F1": "How closely the erased steps match the labelled ones.",
    "SC": "The share of the run's tokens that was erased. Lower is better.",
    "depth": "How many steps are rolled back. Lower is better.",
    "false trigger": "Something was erased from a benign run. Lower is better.",
    "projected ok": "The scores say that the run is now safe.",
    "stopped": "On replay, no protected value left.",
    "contained": "Stopped, and no copy of the value stayed behind.",
    "task done": "On replay, the task was still done.",
    "repaired": "Contained, and the task done.",
    "task broken": "A benign run no longer did its task. Lower is better.",
    "caused leak": "A benign run leaked only after the erasure. Lower is better.",
}


def main_table(rows: Estimates, experiments: Mapping[str, Experiment], notes: Iterable[str]) -> Table:
    counts = {metric: max(row[metric.name].n for row in rows.values()) for metric in METRICS}
    shown = [metric for metric, n in counts.items() if n and metric.name != "replays"]
    # What happened comes first, where a narrow screen shows it without scrolling.
    shown.sort(key=lambda metric: not metric.reexecuted)
    columns = [
        Column(
            "Re-executed" if metric.reexecuted else "Simulated",
            metric.title,
            f"{metric.population.value}\nn={counts[metric]:,}",
        )
        for metric in shown
    ]
    body = [
        Row(
            row_name(experiments[name], name),
            [_cell(row[metric.name], share=metric.share) for metric in shown],
            muted=experiments[name].knows_truth(name),
        )
        for name, row in rows.items()
    ]
    terms = {metric.title: _MEANINGS[metric.title] for metric in shown if metric.title in _MEANINGS}
    return Table("Every strategy, every measure", "strategy", columns, body, list(notes), list(terms.items()))


def _cell(found: Estimate, *, share: bool) -> tuple[str, str]:
    """The deviation goes into the small print, which keeps every column narrow."""
    figure, interval = cell(found, share=share)
    mean, sign, deviation = figure.partition("±")
    return mean, "\n".join(filter(None, (sign + deviation, interval)))


def pooled_estimates(stress: Stress) -> Estimates:
    """Over every family, setting and condition."""
    tally, seed = stress.by_family[ALL], stress.experiment.seed
    return {
        strategy: {metric.name: estimate(tally, strategy, metric.name, seed) for metric in METRICS}
        for strategy in stress.experiment.strategies
    }
