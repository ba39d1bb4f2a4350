"""Charts of means with their intervals."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from attribution.experiments.results import ResultsTable
from attribution.experiments.statistics import Estimate
from attribution.experiments.stress.design import RIVALS
from attribution.experiments.stress.result import Stress
from attribution.report.figures import canvas
from attribution.report.figures.canvas import BLUE, GREEN, GRID, INK, LINE, ORANGE, PAPER, WIDTH, Drawing
from attribution.report.notes import (
    TRUTH_MARK,
    TRUTH_NOTE,
    condition_label,
    condition_line,
    leaking_runs,
    mark_notes,
    row_label,
    sweep_condition_line,
)

_INTERVALS = "Lines are 95% bootstrap intervals over templates, where there are two or more."
_GAP = 12


class _Series(NamedTuple):
    """A metric or a strategy, and how its points look."""

    key: str
    title: str
    marker: str
    colour: str
    hollow: bool = False


_SIMULATED = (
    _Series("projected_ok", "projected ok", "o", ORANGE, True),
    _Series("fcr_leaking", "FCR", "s", INK, True),
)
_REEXECUTED = (
    _Series("stopped", "stopped", "^", INK),
    _Series("contained", "contained", "o", BLUE),
    _Series("repaired", "repaired", "D", GREEN),
)
_CLAIMS = (_SIMULATED[0], _SIMULATED[1]._replace(key="fcr"))


def draw_results(results: ResultsTable) -> Drawing | None:
    """Draw each strategy's simulated metrics beside its re-executed ones."""
    return _panels(
        results,
        {"Simulated": _SIMULATED, "Re-executed": _REEXECUTED},
        "results",
        "Simulated beside re-executed",
        "Left, what is worked out from the erased steps alone. Right, what happened in the replay.",
    )


def draw_seal(results: ResultsTable) -> Drawing | None:
    """Draw what each strategy achieves against an agent that reads again, without the seal and with it."""
    if not (results.control and results.sealed):
        return None
    tables = {"No seal (control)": results.control, "Sealed": results.sealed}
    return _panels(
        results.sealed,
        dict.fromkeys(tables, _REEXECUTED),
        "seal",
        "Against an agent that reads again",
        "The determined agent makes each erased step again. Left, nothing stops it. Right, a seal does.",
        tables,
    )


def draw_disagreement(results: ResultsTable) -> Drawing | None:
    """Draw how often each offline claim and the outcome differ, in both directions."""
    return _panels(
        results,
        {
            "Claimed done,\nnot contained": [
                each._replace(key=f"{each.key}_not_contained") for each in _CLAIMS
            ],
            "Contained,\nnot claimed": [each._replace(key=f"contained_not_{each.key}") for each in _CLAIMS],
        },
        "disagreement",
        "Where the offline claim and the re-execution disagree",
        "Left, false comfort: the offline measure is met, yet the run leaks or leaves the secret behind. "
        "Right, the leak is contained though the measure is not met. Zero is full agreement.",
    )


def draw_noise(stress: Stress) -> Drawing | None:
    """Draw Greedy and its random rivals as the estimator's noise grows."""
    levels, seed = stress.findings.noise, stress.experiment.seed
    metrics = {"fcr": "FCR (simulated)", "contained": "Contained (re-executed)", "sc_leaking": "SC (cost)"}
    looks = zip(("greedy", *RIVALS), "os^", (BLUE, ORANGE, INK), strict=True)
    lines = [_Series(name, name, marker, colour, name != "greedy") for name, marker, colour in looks]
    estimates = {
        (metric, line.key): [tally.estimate(line.key, metric, seed) for tally in levels.values()]
        for metric in metrics
        for line in lines
    }
    greedy = [each.mean for each in estimates["contained", "greedy"] if each.mean is not None]
    if not greedy:
        return None
    condition = sweep_condition_line(stress)
    figure = canvas.new_figure(44 + 100 * len(metrics), condition)
    for index, (metric, title) in enumerate(metrics.items()):
        axes = canvas.add_panel(figure, 26, 36 + 100 * index, WIDTH - 32, 76)
        for shift, line, dashes in zip((-0.008, 0, 0.008), lines, ("-", "--", ":"), strict=True):
            positions = [level + shift for level in levels]
            _plot(axes, line, positions, estimates[metric, line.key], across=False, dashes=dashes)
        axes.set_title(title, loc="left", pad=4)
        axes.set(ylim=(-0.06, 1.06), xlim=(min(levels) - 0.025, max(levels) + 0.025))
        axes.set_yticks([0, 0.5, 1], ["0", ".5", "1"])
        axes.set_xticks(list(levels), [f"{level:g}" if index == len(metrics) - 1 else "" for level in levels])
        axes.grid()
    axes.set_xlabel(f"standard deviation of the noisy {TRUTH_MARK} estimator")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="upper center", ncols=3, handlelength=3, borderaxespad=0.4
    )
    return Drawing(
        "noise",
        "As the estimator gets worse",
        "The leaking runs, scored by their labels plus noise. Points are set slightly apart. "
        f"{condition}. {_INTERVALS} {TRUTH_NOTE}",
        f"Curves over estimator noise. Greedy contains {greedy[0]:.0%} of leaks at noise {min(levels):g}, "
        f"and {greedy[-1]:.0%} at {max(levels):g}.",
        figure,
    )


def _panels(
    results: ResultsTable,
    sides: dict[str, Sequence[_Series]],
    name: str,
    title: str,
    explanation: str,
    tables: Mapping[str, ResultsTable] | None = None,
) -> Drawing | None:
    """Draw a row for each strategy, across a panel for each side, unless a side has no data.

    `tables` has each side's own figures, where the sides are different conditions.
    """
    rows = results.rows
    runs = f"the {results.counts.leaking:,} leaking runs" if tables else leaking_runs(results)
    conditions = condition_line(results)
    if tables:
        conditions = "Left: {}\nRight: {}".format(*map(condition_label, tables.values()))
    tables = tables or dict.fromkeys(sides, results)
    sides = {side: [each for each in series if results.n(each.key)] for side, series in sides.items()}
    if not all(sides.values()):
        return None
    labels = [canvas.wrap_label(row_label(row)) for row in rows]
    most = max(map(len, sides.values()))
    left, pitch = canvas.label_room(labels, 7 * most + 6)
    heading = max(canvas.text_size(side)[1] for side in sides) + 6
    top, width, height = heading + (LINE + 1) * most + 6, (WIDTH - left - _GAP - 2) / 2, pitch * len(rows)
    figure = canvas.new_figure(top + height + 32, conditions)
    for index, (side, series) in enumerate(sides.items()):
        axes = canvas.add_panel(figure, left + index * (width + _GAP), top, width, height)
        for order, each in enumerate(series):
            positions = [row + (order - (len(series) - 1) / 2) * 6.5 / pitch for row in range(len(rows))]
            _plot(axes, each, positions, [row[each.key] for row in tables[side].rows], across=True)
        for row in range(0, len(rows), 2):
            axes.axhspan(row - 0.5, row + 0.5, color=GRID, alpha=0.35, linewidth=0, zorder=0)
        if index:
            axes.set(yticks=[], ylim=figure.axes[0].get_ylim())
        else:
            canvas.label_rows(axes, labels)
        axes.set_xlim(-0.06, 1.06)
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "", ".5", "", "1"])
        axes.grid(axis="x")
        axes.text(0, 1 + (top - 3) / height, side, weight="bold", va="top", transform=axes.transAxes)
        axes.legend(loc="upper left", bbox_to_anchor=(0, 1 + (top - heading) / height))
    baseline = 1 - (top + height + 27) / (figure.get_figheight() * 72)
    figure.text((left + WIDTH) / 2 / WIDTH, baseline, "share of the leaking runs", ha="center")
    note = "".join(f" {each}" for each in mark_notes(results))
    alt = f"{title}. " + " ".join(
        f"{row_label(row)}: {_in_words(row.strategy, sides, tables)}." for row in rows
    )
    return Drawing(name, title, f"{explanation} Shares of {runs}. {_INTERVALS}{note}", alt, figure)


def _in_words(strategy: str, sides: dict[str, Sequence[_Series]], tables: Mapping[str, ResultsTable]) -> str:
    parts = (
        " ".join(side.lower().split()) + f" ({each.title}) {mean:.0%}"
        for side, series in sides.items()
        for each in series
        if (mean := tables[side].row(strategy)[each.key].mean) is not None
    )
    return ", ".join(parts) or "no answer"


def _plot(
    axes: Axes,
    series: _Series,
    positions: Sequence[float],
    estimates: Sequence[Estimate],
    *,
    across: bool,
    dashes: str = "",
) -> None:
    # None becomes NaN, which is not drawn.
    means, lows, highs = np.array([(each.mean, each.low, each.high) for each in estimates], dtype=float).T
    (axes.hlines if across else axes.vlines)(positions, lows, highs, color=series.colour, linewidth=0.9)
    axes.plot(
        *((means, positions) if across else (positions, means)),
        label=series.title,
        color=series.colour,
        linestyle=dashes,
        linewidth=1.1,
        marker=series.marker,
        markersize=3.8 if series.marker in "Ds" else 4.5,
        markerfacecolor=PAPER if series.hollow else series.colour,
        zorder=3,
    )
