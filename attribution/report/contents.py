"""What goes on the page of a comparison and of a stress test. Each saves its figures and tables too."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from markupsafe import Markup

from attribution.experiments.comparison import Comparison
from attribution.experiments.experiment import Experiment
from attribution.experiments.stress import Stress
from attribution.experiments.stress.result import COUNTEREXAMPLES_FILE, TABLES
from attribution.report import notes
from attribution.report.figures import Chart, comparison_charts, stress_charts
from attribution.report.folder import FIGURE_FORMATS, FIGURES, PAPER_TABLES
from attribution.report.headline import comparison_headline, stress_headline
from attribution.report.main_table import main_table, pooled_estimates
from attribution.report.models import shortfalls
from attribution.report.page import Page, protection_settings
from attribution.report.paper import write_tables
from sandbox.protection import Protection


def comparison_page(
    comparison: Comparison, folder: Path, viewer: Markup, source: str, protection: Protection
) -> Page:
    """`source` says where the records came from."""
    census, experiment = comparison.census, comparison.experiment
    charts = comparison_charts(comparison, folder)
    write_tables(comparison, folder)
    warnings = list(shortfalls(comparison))
    if census.without_internal:
        warnings.append(
            f"{census.without_internal:,} of the {census.runs:,} runs name no internal domain, so every "
            "recipient counted as outside. Give yours with --internal."
        )
    facts = list(notes.preamble(comparison))
    settings = {
        "Input": source,
        **{name: _said(facts, *starts) for name, starts in _PREAMBLE.items()},
        **_settings(experiment, comparison.by_row),
        **({"Models": ", ".join(each.model for each in comparison.experiments)} if experiment.model else {}),
        **protection_settings(protection),
    }
    saved = ["summary.csv", "cases.csv", *(path.name for path in comparison.score_files)]
    return Page(
        command="compare",
        headline=comparison_headline(comparison),
        table=main_table(comparison.estimates, comparison.by_row, notes.legend(comparison)),
        viewer=viewer,
        settings=settings,
        warnings=warnings,
        charts=charts,
        links=_links(saved, charts),
    )


def stress_page(stress: Stress, folder: Path, viewer: Markup) -> Page:
    experiment, census, rows = stress.experiment, stress.findings.census, pooled_estimates(stress)
    charts = stress_charts(stress, folder)
    write_tables(stress, folder)
    legend = [
        "Each cell is a mean, ± its deviation where repeats differ. Each run counts once in each condition.",
        "Below it, unless it has no width: a 95% bootstrap interval over templates.",
        *([notes.TRUTH_NOTE] if any(map(experiment.knows_truth, rows)) else []),
    ]
    settings = {
        "Runs": f"{census.runs:,} generated ({census.leaking:,} leaking), from {len(census.templates):,} "
        f"templates in {len(stress.settings):,} settings",
        "Records a setting": f"{max(setting.count for setting in stress.settings):,}; fewer for long runs",
        "Families": ", ".join(stress.findings.families),
        "Replay": "world, under 4 conditions (drop or redact; adaptive or fixed agent)",
        "Estimator": experiment.estimator.name,
        **_settings(experiment, rows),
    }
    return Page(
        command="stress",
        headline=stress_headline(stress, rows),
        table=main_table(rows, dict.fromkeys(rows, experiment), legend),
        viewer=viewer,
        settings=settings,
        charts=charts,
        links=_links([*(f"stress_{name}.csv" for name in TABLES), COUNTEREXAMPLES_FILE], charts),
    )


_PREAMBLE = {"Runs": ("Runs: ", "Labelled"), "Replay": ("Replay: ",), "Estimator": ("Estimator: ",)}


def _said(sentences: Iterable[str], label: str, *other_starts: str) -> str:
    """What the terminal says under this label."""
    return " ".join(each.removeprefix(label) for each in sentences if each.startswith((label, *other_starts)))


def _settings(experiment: Experiment, strategies: Iterable[str]) -> dict[str, str]:
    return {
        "Strategies": ", ".join(strategies),
        "Limits": f"τ = {experiment.limits.tau:g}, θ = {experiment.limits.theta:g}",
        "Repeats": str(experiment.repeats),
        "Seed": str(experiment.seed),
    }


def _links(saved: Iterable[str], charts: Sequence[Chart]) -> list[str]:
    figures = (f"{FIGURES}/{chart.name}.{suffix}" for chart in charts for suffix in FIGURE_FORMATS)
    return [*saved, *PAPER_TABLES, *figures]
