"""Which charts there are, in the order of the report."""

import warnings
from pathlib import Path

from matplotlib import style

from attribution.experiments.stress import Stress
from attribution.report.figures.canvas import STYLE
from attribution.report.figures.chart import Chart
from attribution.report.figures.export import finish
from attribution.report.figures.heatmaps import families, grid
from attribution.report.figures.intervals import disagreement, noise, side_by_side
from attribution.report.figures.pareto import pareto
from attribution.report.figures.results import Results


def publish(results: Results, stress: Stress | None, folder: Path | None) -> list[Chart]:
    # The user's own matplotlib settings neither reach these charts nor are changed by them.
    with style.context(["default", STYLE]), warnings.catch_warnings():
        # SVG keeps text as text, so a browser finds another font for the letters that ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        drawings = [draw(results) for draw in (side_by_side, pareto, disagreement, families)]
        drawings += [grid(stress), noise(stress)] if stress else []
        return [finish(drawing, folder) for drawing in drawings if drawing]
