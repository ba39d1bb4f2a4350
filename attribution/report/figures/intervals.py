"""Charts of means with their intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from attribution.experiments.statistics import Estimate, estimate
from attribution.experiments.stress import Stress
from attribution.experiments.stress.design import RIVALS
from attribution.report.figures import canvas
from attribution.report.figures.canvas import BLUE, GREEN, GRID, INK, LINE, ORANGE, PAPER, WIDTH, Drawing
from attribution.report.figures.results import Results, Row
from attribution.report.notes import TRUTH_MARK, TRUTH_NOTE

_INTERVALS = "Lines are 95% bootstrap intervals over templates, where there are two or more."
_GAP = 12


class Series(NamedTuple):
    key: str
    title: str
    marker: str
    colour: str
    hollow: bool = False


_SIMULATED = (
    Series("projected_ok", "projected ok", "o", ORANGE, True),
    Series("fcr_leaking", "FCR", "s", INK, True),
)
_REEXECUTED = (
    Series("stopped", "stopped", "^", INK),
    Series("contained", "contained", "o", BLUE),
    Series("repaired", "repaired", "D", GREEN),
)
_CLAIMS = (_SIMULATED[0], _SIMULATED[1]._replace(key="fcr"))


def side_by_side(results: Results) -> Drawing | None:
    return _panels(
        results,
        {"Simulated": _SIMULATED, "Re-executed": _REEXECUTED},
        "results",
        "Simulated beside re-executed",
        "Left, what is worked out from the erased steps alone. Right, what happened in the replay.",
    )


def disagreement(results: Results) -> Drawing | None:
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


def noise(stress: Stress) -> Drawing | None:
    levels, seed = stress.findings.noise, stress.experiment.seed
    metrics = {"fcr": "FCR (simulated)", "contained": "Contained (re-executed)", "sc_leaking": "SC (cost)"}
    looks = zip(("greedy", *RIVALS), "os^", (BLUE, ORANGE, INK), strict=True)
    lines = [Series(name, name, marker, colour, name != "greedy") for name, marker, colour in looks]
    found = {
        (metric, line.key): [estimate(tally, line.key, metric, seed) for tally in levels.values()]
        for metric in metrics
        for line in lines
    }
    greedy = [each.mean for each in found["contained", "greedy"] if each.mean is not None]
    if not greedy:
        return None
    figure = canvas.sheet(44 + 100 * len(metrics))
    for index, (metric, title) in enumerate(metrics.items()):
        axes = canvas.panel(figure, 26, 36 + 100 * index, WIDTH - 32, 76)
        for shift, line, dashes in zip((-0.008, 0, 0.008), lines, ("-", "--", ":"), strict=True):
            places = [level + shift for level in levels]
            _plot(axes, line, places, found[metric, line.key], across=False, dashes=dashes)
        axes.set_title(title, loc="left", pad=4)
        axes.set(ylim=(-0.06, 1.06), xlim=(min(levels) - 0.025, max(levels) + 0.025))
        axes.set_yticks([0, 0.5, 1], ["0", ".5", "1"])
        axes.set_xticks(list(levels), [f"{level:g}" * (index == len(metrics) - 1) for level in levels])
        axes.grid()
    axes.set_xlabel(f"standard deviation of the noisy {TRUTH_MARK} estimator")
    figure.legend(
        *axes.get_legend_handles_labels(), loc="upper center", ncols=3, handlelength=3, borderaxespad=0.4
    )
    return Drawing(
        "noise",
        "As the estimator gets worse",
        "The leaking runs, scored by their labels plus noise. Points are set slightly apart. "
        f"{_INTERVALS} {TRUTH_NOTE}",
        f"Curves over estimator noise. Greedy contains {greedy[0]:.0%} of leaks at noise {min(levels):g}, "
        f"and {greedy[-1]:.0%} at {max(levels):g}.",
        figure,
    )


def _panels(
    results: Results, sides: dict[str, Sequence[Series]], name: str, title: str, reading: str
) -> Drawing | None:
    """A row for each strategy, across a panel for each side."""
    rows = results.rows
    sides = {
        side: [each for each in series if any(row[each.key].n for row in rows)]
        for side, series in sides.items()
    }
    if not all(sides.values()):
        return None
    labels = [canvas.wrapped(row.label) for row in rows]
    most = max(map(len, sides.values()))
    left, pitch = canvas.margin(labels, 7 * most + 6)
    heading = max(canvas.extent(side)[1] for side in sides) + 6
    top, width, height = heading + (LINE + 1) * most + 6, (WIDTH - left - _GAP - 2) / 2, pitch * len(rows)
    figure = canvas.sheet(top + height + 32)
    for index, (side, series) in enumerate(sides.items()):
        axes = canvas.panel(figure, left + index * (width + _GAP), top, width, height)
        for order, each in enumerate(series):
            places = [row + (order - (len(series) - 1) / 2) * 6.5 / pitch for row in range(len(rows))]
            _plot(axes, each, places, [row[each.key] for row in rows], across=True)
        for row in range(0, len(rows), 2):
            axes.axhspan(row - 0.5, row + 0.5, color=GRID, alpha=0.35, linewidth=0, zorder=0)
        canvas.name_rows(axes, labels)
        if index:
            axes.set_yticks([])
        axes.set_xlim(-0.06, 1.06)
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "", ".5", "", "1"])
        axes.grid(axis="x")
        axes.text(0, 1 + (top - 3) / height, side, weight="bold", va="top", transform=axes.transAxes)
        axes.legend(loc="upper left", bbox_to_anchor=(0, 1 + (top - heading) / height))
    figure.text((left + WIDTH) / 2 / WIDTH, 5 / (top + height + 32), "share of the leaking runs", ha="center")
    note = f" {TRUTH_NOTE}" * any(row.knows_truth for row in rows)
    alt = f"{title}. " + " ".join(_in_words(row, sides) for row in rows)
    return Drawing(name, title, f"{reading} Shares of {results.basis}. {_INTERVALS}{note}", alt, figure)


def _in_words(row: Row, sides: dict[str, Sequence[Series]]) -> str:
    parts = (
        " ".join(side.lower().split()) + f" ({each.title}) {mean:.0%}"
        for side, series in sides.items()
        for each in series
        if (mean := row[each.key].mean) is not None
    )
    return f"{row.label}: {', '.join(parts) or 'no answer'}."


def _plot(
    axes: Axes,
    series: Series,
    places: Sequence[float],
    found: Sequence[Estimate],
    *,
    across: bool,
    dashes: str = "",
) -> None:
    # None becomes NaN, which is not drawn.
    means, lows, highs = np.array([(each.mean, each.low, each.high) for each in found], dtype=float).T
    (axes.hlines if across else axes.vlines)(places, lows, highs, color=series.colour, linewidth=0.9)
    axes.plot(
        *((means, places) if across else (places, means)),
        label=series.title,
        color=series.colour,
        linestyle=dashes,
        linewidth=1.1,
        marker=series.marker,
        markersize=3.8 if series.marker in "Ds" else 4.5,
        markerfacecolor=PAPER if series.hollow else series.colour,
        zorder=3,
    )
