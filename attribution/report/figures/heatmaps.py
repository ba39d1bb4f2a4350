"""Heatmaps of shares, with the number in every cell."""

from collections import Counter
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from attribution.estimators.offline import Noisy
from attribution.experiments.results import ResultsTable
from attribution.experiments.stress.design import GRID_ESTIMATORS, TAUS, THETAS
from attribution.experiments.stress.result import Stress
from attribution.report.figures import canvas
from attribution.report.figures.canvas import BLUE, FONT, INK, ORANGE, WIDTH, Drawing
from attribution.report.notes import (
    TRUTH_MARK,
    TRUTH_NOTE,
    condition_line,
    leaking_runs,
    mark_notes,
    row_label,
    sweep_condition_line,
)
from attribution.scores import Limits

_NARROWEST, _WIDEST = 17, 56
_GRID_SIDES = {"contained": ("contained", BLUE), "false_trigger": ("false trigger", ORANGE)}


def draw_families(results: ResultsTable) -> Drawing | None:
    """Draw the share contained by family and strategy, if there are two families or more."""
    rows = results.rows
    cases: Counter[str] = Counter()
    for row in rows:
        cases.update({family: part.count for family, part in row.contained_by_family.items()})
    if len(cases) < 2:
        return None
    labels = [canvas.wrap_label(row_label(row)) for row in rows]
    left, pitch = canvas.label_room(labels, 19)
    headings = {family: canvas.wrap_label(family) for family in cases}
    longest, narrowest = canvas.label_room(list(headings.values()), _NARROWEST)
    room = WIDTH - left - 2
    shown = sorted(
        sorted(cases, key=lambda family: (-cases[family], family))[: max(2, int(room // narrowest))]
    )
    width = min(room, _WIDEST * len(shown))
    horizontal = longest - 6 <= width / len(shown)
    top = narrowest if horizontal else longest
    figure = canvas.new_figure(top + pitch * len(rows) + 2, condition_line(results))
    axes = canvas.add_panel(figure, left, top, width, pitch * len(rows))
    contained = [row.contained_by_family for row in rows]
    shares = [[sums[each].mean if each in sums else None for each in shown] for sums in contained]
    _shade(axes, shares, labels, [headings[family] for family in shown], BLUE)
    axes.tick_params(axis="x", labeltop=True, labelbottom=False, labelrotation=0 if horizontal else 90)
    caption = [
        f"The share contained, of {leaking_runs(results)}.",
        "A composed template counts under each of its families.",
    ]
    if len(shown) < len(cases):
        caption.append(f"Shown are the {len(shown)} families with most cases, of {len(cases):,}.")
    caption += mark_notes(results)
    alt = f"A heatmap of the share contained, for each strategy and these families: {', '.join(shown)}."
    return Drawing("families", "Leaks contained, by family and strategy", " ".join(caption), alt, figure)


def draw_grid(stress: Stress) -> Drawing | None:
    """Draw Greedy's containment and false triggers over τ and θ, if any run leaks."""
    if not stress.findings.census.leaking:
        return None
    condition = sweep_condition_line(stress)
    figure, seed = canvas.new_figure(138 * len(GRID_ESTIMATORS), condition), stress.experiment.seed
    for down, estimator in enumerate(GRID_ESTIMATORS):
        tallies = [
            [stress.findings.grid[estimator.name, Limits(tau, theta)] for theta in THETAS] for tau in TAUS
        ]
        name = f"{estimator.name} {TRUTH_MARK}" if isinstance(estimator, Noisy) else estimator.name
        for across, (metric, (title, colour)) in enumerate(_GRID_SIDES.items()):
            axes = canvas.add_panel(figure, 36 + 134 * across, 18 + 138 * down, 126, 90)
            shares = [[tally.estimate("greedy", metric, seed).mean for tally in row] for row in tallies]
            taus = ["" if across else canvas.format_share(tau) for tau in TAUS]
            _shade(axes, shares, taus, [canvas.format_share(theta) for theta in THETAS], colour)
            axes.set_title(f"{name}: {title}", loc="left", pad=4, weight="normal")
            axes.set_xlabel("θ", labelpad=2)
            axes.set_ylabel("" if across else "τ", rotation=0, va="center", labelpad=7)
    names = " and ".join(estimator.name for estimator in GRID_ESTIMATORS)
    return Drawing(
        "grid",
        "Greedy over τ and θ",
        "Left, the share of the leaking runs contained: higher is better. Right, the share of benign runs "
        f"in which something was erased: lower is better. The estimators are {names}. {condition}. "
        f"{TRUTH_NOTE}",
        f"Heatmaps of leaks contained and of false triggers, for τ from {min(TAUS):g} to {max(TAUS):g} "
        f"and θ from {min(THETAS):g} to {max(THETAS):g}.",
        figure,
    )


def _shade(
    axes: Axes,
    shares: Sequence[Sequence[float | None]],
    rows: Sequence[str],
    columns: Sequence[str],
    colour: str,
) -> None:
    """Draw one heatmap. Shades are translucent, so that text stays legible on light and dark paper."""
    cells = [(x, y, value) for y, row in enumerate(shares) for x, value in enumerate(row)]
    corners = ((-0.47, -0.46), (0.47, -0.46), (0.47, 0.46), (-0.47, 0.46))
    squares = [[(x + right, y + down) for right, down in corners] for x, y, _ in cells]
    shades = [to_rgba(colour, 0 if value is None else 0.05 + 0.65 * value) for _, _, value in cells]
    axes.add_collection(PolyCollection(squares, facecolors=shades, linewidths=0))
    for x, y, value in cells:
        text = "–" if value is None else canvas.format_share(value).replace("1.00", "1")
        axes.text(x, y, text, ha="center", va="center_baseline", size=FONT - 0.5)
    canvas.label_rows(axes, rows)
    axes.set_xticks(range(len(columns)), columns, color=INK)
    axes.set_xlim(-0.5, len(columns) - 0.5)
