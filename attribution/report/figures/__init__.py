"""Charts for the report and for a paper. matplotlib is imported only when one is drawn."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sandbox.files.outputs import Outputs, joining

if TYPE_CHECKING:
    from attribution.experiments.comparison import Comparison
    from attribution.experiments.results import ResultsTable
    from attribution.experiments.stress.result import Stress


@dataclass(frozen=True, slots=True)
class Chart:
    """A finished chart, as a page needs it."""

    name: str
    """The stem of its files, and the prefix of every id in its SVG."""
    title: str
    caption: str
    alt: str
    svg: str = field(repr=False)
    """Safe to put in a page as it is. Its colours follow --ink, --muted, --grid and --paper."""


def comparison_charts(
    comparison: "Comparison", folder: Path | None, outputs: Outputs | None = None
) -> list[Chart]:
    """Draw the charts that a comparison has data for, and save each in `folder`/figures as SVG and PDF."""
    return _charts(comparison.results, None, folder, outputs)


def stress_charts(stress: "Stress", folder: Path | None, outputs: Outputs | None = None) -> list[Chart]:
    """Draw the charts of a comparison for a stress test, and then its sweeps over τ and θ and over noise."""
    return _charts(stress.results, stress, folder, outputs)


def _charts(
    results: "ResultsTable", stress: "Stress | None", folder: Path | None, outputs: Outputs | None = None
) -> list[Chart]:
    from matplotlib import style

    from attribution.experiments.ranking import unpooled
    from attribution.report.figures import canvas, heatmaps, intervals, pareto

    # The user's own matplotlib settings neither reach these charts nor are changed by them.
    with style.context(["default", canvas.STYLE]), warnings.catch_warnings(), joining(outputs) as files:
        # SVG keeps text as text, so a browser finds another font for the letters that ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        standard = unpooled(stress) if stress else results
        drawings = [
            intervals.draw_results(results),
            intervals.draw_seal(standard),
            pareto.draw_pareto(standard),
            intervals.draw_disagreement(results),
            heatmaps.draw_families(results),
        ]
        if stress:
            drawings += [heatmaps.draw_grid(stress), intervals.draw_noise(stress)]
        drawn = [each for each in drawings if each]
        svgs = canvas.export(drawn, folder, files)
    return [
        Chart(each.name, each.title, each.caption, each.alt, svg)
        for each, svg in zip(drawn, svgs, strict=True)
    ]
