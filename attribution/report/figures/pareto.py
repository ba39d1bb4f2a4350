"""The chart of success against cost, with its Pareto front and a label for each point."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import dist
from typing import NamedTuple, TypeAlias

import textalloc
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attribution.experiments.results import ResultsTable
from attribution.report.figures import canvas
from attribution.report.figures.canvas import BLUE, FONT, INK, MUTED, ORANGE, PAPER, WIDTH, Drawing
from attribution.report.notes import (
    GUARD_NOTE,
    condition_label,
    condition_line,
    leaking_runs,
    mark_notes,
    row_label,
)

_XY: TypeAlias = tuple[float, float]

_LEFT, _TOP, _BOTTOM = 44, 20, 32
_ACROSS = WIDTH - _LEFT - 2
_LIMITS = {"xlim": (-0.14, 1.1), "ylim": (-0.1, 1.1)}
"""With room for labels around the point at the origin, which erasing nothing gives."""
_TOUCHING = 0.012
"""Points this close look like one, and share a label."""
_CROWDED = 0.15
_LEAST_HEIGHT = 230
_DIRECTIONS = ["north", "south", "northeast", "northwest", "southeast", "southwest"]
"""Where a label may go. A level leader line would be hidden by the front, or look like a hyphen."""


class ParetoPoint(NamedTuple):
    """A strategy's place on the chart."""

    cost: float
    safety: float
    label: str
    bound: bool = False

    def beats(self, other: "ParetoPoint") -> bool:
        """Whether this point is as safe for less, or safer for the same."""
        return self.cost <= other.cost and self.safety >= other.safety and self[:2] != other[:2]


def pareto_front(points: Sequence[ParetoPoint]) -> list[ParetoPoint]:
    """The usable strategies that no usable one beats, cheapest first. A bound is not usable."""
    usable = [point for point in points if not point.bound]
    return sorted(point for point in usable if not any(other.beats(point) for other in usable))


def draw_pareto(results: ResultsTable) -> Drawing | None:
    """Draw the goal at its worst against the text erased, if there are two strategies or more to show."""
    goal = results.goal
    points = [
        ParetoPoint(cost, safety, row_label(row), row.for_reference)
        for row in results.rows
        if not row.guard
        and (cost := row["sc_leaking"].mean) is not None
        and (safety := results.worst(row.strategy, goal).mean) is not None
    ]
    if len(points) < 2:
        return None
    best = pareto_front(points)
    stairs = [(point.cost, point.safety) for point in best[:1]]
    for before, after in pairwise(best):
        stairs += [(after.cost, before.safety), (after.cost, after.safety)]
    conditions = condition_line(results)
    if results.others:
        conditions = f"Worst of {len(results.by_condition)} conditions. Cost: {condition_label(results)}"
    figure, axes = _labelled_axes(_labels(points), stairs, conditions)
    axes.plot([x for x, _ in stairs], [y for _, y in stairs], color=BLUE, linewidth=1.1)
    kinds = [
        ("a bound", [each for each in points if each.bound], "D", ORANGE, PAPER),
        ("off the front", [each for each in points if not (each.bound or each in best)], "X", MUTED, MUTED),
        ("Pareto front", best, "o", BLUE, BLUE),
    ]
    for title, members, marker, colour, face in kinds:
        if members:
            costs, safeties = [each.cost for each in members], [each.safety for each in members]
            axes.plot(costs, safeties, marker, label=title, color=colour, mfc=face, markersize=5.5, zorder=4)
    ticks = [0, 0.25, 0.5, 0.75, 1], ["0", "25%", "50%", "75%", "100%"]
    axes.set_xticks(*ticks)
    axes.set_yticks(*ticks)
    at_worst = ", at worst" if results.others else ""
    axes.set(xlabel="cost: text erased", ylabel=f"leaks {goal}{at_worst}")
    axes.grid()
    figure.legend(loc="upper center", ncols=3, reverse=True, borderaxespad=0.4)
    worst = f", but for {goal}, which is each strategy's worst condition" if results.others else ""
    caption = [
        f"Means over {leaking_runs(results)}{worst}. Up and to the left is better. A strategy is on the "
        "front if no other usable one does as well for less, or better for the same."
    ]
    if any(point.bound for point in points):
        caption.append("A bound is kept off the front.")
    if results.guards:
        caption.append("Guards erase nothing, and are left out.")
    caption += (each for each in mark_notes(results) if each != GUARD_NOTE)
    listed = "; ".join(f"{each.label} {goal} {each.safety:.0%} and erased {each.cost:.0%}" for each in best)
    alt = f"Leaks {goal} against text erased. On the Pareto front: {listed or 'no usable strategy'}."
    return Drawing("pareto", f"Leaks {goal} against cost", " ".join(caption), alt, figure)


def _labels(points: Sequence[ParetoPoint]) -> dict[_XY, str]:
    groups: dict[_XY, list[str]] = {}
    for point in points:
        at = next((other for other in groups if dist(other, point[:2]) < _TOUCHING), point[:2])
        groups.setdefault(at, []).append(canvas.wrap_label(point.label))
    # The most crowded points have the fewest places for a label, so they choose first.
    order = sorted(groups, key=lambda at: -sum(dist(at, other) < _CROWDED for other in groups))
    return {at: ",\n".join(groups[at]) for at in order}


def _labelled_axes(labels: Mapping[_XY, str], stairs: Sequence[_XY], conditions: str) -> tuple[Figure, Axes]:
    """Make axes that are tall enough for each label to stand clear of the others and of the front."""
    height = max(_LEAST_HEIGHT, 2.5 * max(canvas.text_size(text)[1] for text in labels.values()))
    while True:
        figure = canvas.new_figure(_TOP + height + _BOTTOM, conditions)
        axes = canvas.add_panel(figure, _LEFT, _TOP, _ACROSS, height)
        axes.set(**_LIMITS)
        axes.set_axis_off()  # textalloc draws the figure first, and has no use for its ticks.
        reach = 0.5 * height / _LEAST_HEIGHT
        # In a dense cluster, a leader line may have to cross another line or a label.
        if any(_place_labels(axes, labels, stairs, reach, tidy=tidy) for tidy in (True, False)):
            axes.set_axis_on()
            return figure, axes
        height *= 1.3


def _place_labels(
    axes: Axes, labels: Mapping[_XY, str], stairs: Sequence[_XY], reach: float, *, tidy: bool
) -> bool:
    """Draw every label within `reach` of its point, as a share of the width, or draw none and say so."""
    xs, ys = [x for x, _ in labels], [y for _, y in labels]
    _, _, texts, _ = textalloc.allocate(
        axes,
        xs,
        ys,
        list(labels.values()),
        x_scatter=xs,
        y_scatter=ys,
        scatter_sizes=[2.5] * len(labels),  # type: ignore[list-item]
        x_lines=[[start[0], end[0]] for start, end in pairwise(stairs)],
        y_lines=[[start[1], end[1]] for start, end in pairwise(stairs)],
        margin=0.008,
        min_distance=0.022,
        max_distance=reach,
        nbr_candidates=round(2400 * reach**2),
        direction=_DIRECTIONS,
        avoid_label_lines_overlap=tidy,
        avoid_crossing_label_lines=tidy,
        draw_all=False,
        textsize=FONT,
        textcolor=INK,
        linecolor=MUTED,
        linewidth=0.6,
        va="center",
        zorder=5,
    )
    if None in texts:
        for artist in [*axes.texts, *axes.lines]:
            artist.remove()
    return None not in texts
