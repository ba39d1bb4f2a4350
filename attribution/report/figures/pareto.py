"""Safety against cost."""

from collections.abc import Sequence
from itertools import pairwise
from math import dist
from typing import NamedTuple

import numpy as np

from attribution.report.figures import canvas
from attribution.report.figures.canvas import BLUE, INK, MUTED, ORANGE, PAPER, WIDTH, Drawing
from attribution.report.figures.placement import Pair, place
from attribution.report.figures.results import Results
from attribution.report.notes import TRUTH_MARK, TRUTH_NOTE

_LEFT, _TOP, _BOTTOM = 38, 20, 32
_ACROSS = WIDTH - _LEFT - 2
_LOW, _HIGH = -0.1, 1.1
_TOUCHING = 0.012
"""Points this close look like one, and share a label."""


class Point(NamedTuple):
    cost: float
    safety: float
    label: str
    knows_truth: bool = False

    def beats(self, other: "Point") -> bool:
        return self.cost <= other.cost and self.safety >= other.safety and self[:2] != other[:2]


def front(points: Sequence[Point]) -> list[Point]:
    """The usable strategies that no usable one beats, cheapest first. Knowing the truth is not usable."""
    usable = [point for point in points if not point.knows_truth]
    return sorted(point for point in usable if not any(other.beats(point) for other in usable))


def pareto(results: Results) -> Drawing | None:
    points = [
        Point(cost, safety, row.label, row.knows_truth)
        for row in results.rows
        if (cost := row["sc_leaking"].mean) is not None and (safety := row["contained"].mean) is not None
    ]
    if len(points) < 2:
        return None
    best = front(points)
    stairs = [(point.cost, point.safety) for point in best[:1]]
    for before, after in pairwise(best):
        stairs += [(after.cost, before.safety), (after.cost, after.safety)]
    labels = _labels(points)
    sizes = [canvas.extent(text) for text in labels.values()]
    line = [(x, y) for ends in pairwise(stairs) for x, y in np.linspace(*ends, 50)]
    height = 230.0
    while not (
        spots := place(_scaled(list(labels), height), sizes, _scaled(line, height), (_ACROSS, height))
    ):
        height *= 1.3

    figure = canvas.sheet(_TOP + height + _BOTTOM)
    axes = canvas.panel(figure, _LEFT, _TOP, _ACROSS, height)
    axes.plot([x for x, _ in stairs], [y for _, y in stairs], color=BLUE, linewidth=1.1)
    kinds = [
        (f"knows the truth {TRUTH_MARK}", [each for each in points if each.knows_truth], "D", ORANGE, PAPER),
        ("beaten", [each for each in points if not (each.knows_truth or each in best)], "X", MUTED, MUTED),
        ("Pareto front", best, "o", BLUE, BLUE),
    ]
    for title, members, marker, colour, face in kinds:
        if members:
            costs, safeties = [each.cost for each in members], [each.safety for each in members]
            axes.plot(costs, safeties, marker, label=title, color=colour, mfc=face, markersize=5.5, zorder=4)
    anchors = _scaled(list(labels), height)
    for text, anchor, (centre, edge) in zip(labels.values(), anchors, spots, strict=True):
        crowded = any(0 < dist(anchor, other) < 14 for other in anchors)
        if crowded or dist(anchor, edge) > 10:
            leader = np.divide([anchor, edge], (_ACROSS, height))
            axes.plot(*leader.T, color=MUTED, linewidth=0.6, transform=axes.transAxes)
        x, y = centre[0] / _ACROSS, centre[1] / height
        axes.text(x, y, text, ha="center", va="center", color=INK, transform=axes.transAxes, zorder=5)
    ticks = [0, 0.25, 0.5, 0.75, 1], ["0", ".25", ".5", ".75", "1"]
    axes.set_xticks(*ticks)
    axes.set_yticks(*ticks)
    axes.set(xlim=(_LOW, _HIGH), ylim=(_LOW, _HIGH))
    axes.set(xlabel="cost: share of tokens erased (SC)", ylabel="safety: share of leaks contained")
    axes.grid()
    figure.legend(loc="upper center", ncols=3, reverse=True, borderaxespad=0.4)
    caption = (
        f"Means over {results.basis}. Up and to the left is better. A strategy is on the front if no other "
        "usable one is as safe for less, or safer for the same."
        + f" {TRUTH_NOTE} It is kept off the front."
        * any(point.knows_truth for point in points)
    )
    listed = "; ".join(f"{each.label} contains {each.safety:.0%} and erases {each.cost:.0%}" for each in best)
    alt = f"Leaks contained against tokens erased. On the Pareto front: {listed or 'no usable strategy'}."
    return Drawing("pareto", "Safety against cost", caption, alt, figure)


def _labels(points: Sequence[Point]) -> dict[Pair, str]:
    groups: dict[Pair, list[str]] = {}
    for point in points:
        at = next((other for other in groups if dist(other, point[:2]) < _TOUCHING), point[:2])
        groups.setdefault(at, []).append(canvas.wrapped(point.label))
    # The largest labels have the fewest places to go, so they choose first.
    texts = {at: ",\n".join(names) for at, names in groups.items()}
    return dict(sorted(texts.items(), key=lambda item: -len(item[1])))


def _scaled(spots: Sequence[Pair], height: float) -> list[Pair]:
    """From shares to points, measured from the corner of the axes."""
    return [((x - _LOW) / (_HIGH - _LOW) * _ACROSS, (y - _LOW) / (_HIGH - _LOW) * height) for x, y in spots]
