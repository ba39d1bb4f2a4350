"""Charts for the report and for a paper. matplotlib is imported only when one is drawn."""

from pathlib import Path
from typing import TYPE_CHECKING

from attribution.report.figures.chart import Chart

if TYPE_CHECKING:
    from attribution.experiments.comparison import Comparison
    from attribution.experiments.stress import Stress

__all__ = ["Chart", "comparison_charts", "stress_charts"]


def comparison_charts(comparison: "Comparison", folder: Path | None) -> list[Chart]:
    """The charts that this run has data for, each also saved in `folder`/figures as SVG and PDF."""
    from attribution.report.figures import catalogue, results

    return catalogue.publish(results.of_comparison(comparison), None, folder)


def stress_charts(stress: "Stress", folder: Path | None) -> list[Chart]:
    """As for a comparison, and then the τ by θ grid and the curve over estimator noise."""
    from attribution.report.figures import catalogue, results

    return catalogue.publish(results.of_stress(stress), stress, folder)
