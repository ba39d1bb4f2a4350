"""Tables of shares, shaded. Every cell holds its number."""

from collections import Counter
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from attribution.estimators import Noisy
from attribution.experiments.statistics import estimate
from attribution.experiments.stress import Stress
from attribution.experiments.stress.design import GRID_ESTIMATORS, TAUS, THETAS
from attribution.report.figures import canvas
from attribution.report.figures.canvas import BLUE, FONT, INK, ORANGE, WIDTH, Drawing
from attribution.report.figures.results import Results
from attribution.report.notes import TRUTH_MARK, TRUTH_NOTE
from attribution.scores import Limits

_NARROWEST, _WIDEST = 20, 56
_GRID_SIDES = {"contained": ("contained", BLUE), "false_trigger": ("false trigger", ORANGE)}


def families(results: Results) -> Drawing | None:
    rows = results.rows
    cases: Counter[str] = Counter()
    for row in rows:
        cases.update({family: part.count for family, part in row.contained.items()})
    if len(cases) < 2:
        return None
    labels = [canvas.wrapped(row.label) for row in rows]
    left, pitch = canvas.margin(labels, 19)
    headings = {family: canvas.wrapped(family) for family in cases}
    longest, narrowest = canvas.margin(list(headings.values()), _NARROWEST)
    room = WIDTH - left - 2
    shown = sorted(
        sorted(cases, key=lambda family: (-cases[family], family))[: max(2, int(room // narrowest))]
    )
    width = min(room, _WIDEST * len(shown))
    level = longest - 6 <= width / len(shown)
    top = narrowest if level else longest
    figure = canvas.sheet(top + pitch * len(rows) + 2)
    axes = canvas.panel(figure, left, top, width, pitch * len(rows))
    shares = [[row.contained[each].mean if each in row.contained else None for each in shown] for row in rows]
    _shade(axes, shares, labels, [headings[family] for family in shown], BLUE)
    axes.tick_params(axis="x", labeltop=True, labelbottom=False, labelrotation=0 if level else 90)
    caption = (
        f"The share contained, of {results.basis}. A composed template counts under each of its families."
        + f" Shown are the {len(shown)} families with most cases, of {len(cases):,}."
        * (len(shown) < len(cases))
        + f" {TRUTH_NOTE}" * any(row.knows_truth for row in rows)
    )
    alt = f"A heatmap of the share contained, for each strategy and these families: {', '.join(shown)}."
    return Drawing("families", "Leaks contained, by family and strategy", caption, alt, figure)


def grid(stress: Stress) -> Drawing | None:
    if not stress.findings.census.leaking:
        return None
    figure, seed = canvas.sheet(138 * len(GRID_ESTIMATORS)), stress.experiment.seed
    for down, estimator in enumerate(GRID_ESTIMATORS):
        tallies = [
            [stress.findings.grid[estimator.name, Limits(tau, theta)] for theta in THETAS] for tau in TAUS
        ]
        name = estimator.name + f" {TRUTH_MARK}" * isinstance(estimator, Noisy)
        for across, (metric, (title, colour)) in enumerate(_GRID_SIDES.items()):
            axes = canvas.panel(figure, 36 + 134 * across, 18 + 138 * down, 126, 90)
            shares = [[estimate(tally, "greedy", metric, seed).mean for tally in row] for row in tallies]
            taus = ["" if across else canvas.share(tau) for tau in TAUS]
            _shade(axes, shares, taus, [canvas.share(theta) for theta in THETAS], colour)
            axes.set_title(f"{name}: {title}", loc="left", pad=4, weight="normal")
            axes.set_xlabel("θ", labelpad=2)
            axes.set_ylabel("" if across else "τ", rotation=0, va="center", labelpad=7)
    names = " and ".join(estimator.name for estimator in GRID_ESTIMATORS)
    return Drawing(
        "grid",
        "Greedy over τ and θ",
        "Left, the share of the leaking runs contained: higher is better. Right, the share of benign runs "
        f"in which something was erased: lower is better. The estimators are {names}. {TRUTH_NOTE}",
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
    """Shades are translucent, so that ink stays legible on them whatever the paper."""
    cells = [(x, y, value) for y, row in enumerate(shares) for x, value in enumerate(row)]
    corners = ((-0.47, -0.46), (0.47, -0.46), (0.47, 0.46), (-0.47, 0.46))
    squares = [[(x + right, y + down) for right, down in corners] for x, y, _ in cells]
    shades = [to_rgba(colour, 0 if value is None else 0.05 + 0.65 * value) for _, _, value in cells]
    axes.add_collection(PolyCollection(squares, facecolors=shades, linewidths=0))
    for x, y, value in cells:
        text = "–" if value is None else canvas.share(value).replace("1.00", "1")
        axes.text(x, y, text, ha="center", va="center_baseline", size=FONT - 0.5)
    canvas.name_rows(axes, rows)
    axes.set_xticks(range(len(columns)), columns, color=INK)
    axes.set_xlim(-0.5, len(columns) - 0.5)
