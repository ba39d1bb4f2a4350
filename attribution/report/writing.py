"""Write the report of a comparison or of a stress test: the page, its figures and the paper's tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from attribution.experiments.comparison import Comparison
from attribution.experiments.ranking import unpooled
from attribution.experiments.results import ResultsTable
from attribution.experiments.settings import File
from attribution.experiments.shortlist import Shortlist
from attribution.experiments.statistics import Estimate
from attribution.experiments.stress.result import COUNTEREXAMPLES_FILE, Stress
from attribution.experiments.stress.run import TABLE_FILES
from attribution.report import glossary, notes
from attribution.report.columns import (
    ResultsColumn,
    compact_columns,
    format_estimate,
    format_mean,
    full_columns,
    opacity_columns,
)
from attribution.report.figures import Chart, comparison_charts, stress_charts
from attribution.report.folder import (
    FIGURE_FORMATS,
    FIGURES,
    PAPER_TABLES,
    REPORT,
    REPORT_FILE,
    comparison_files,
)
from attribution.report.headline import comparison_headline, stress_headline
from attribution.report.page import HtmlColumn, HtmlRow, HtmlTable, ReportPage, protection_settings, render
from attribution.report.paper import write_paper_tables
from attribution.report.short_table import ShortTable
from attribution.report.viewer.catalogue import viewer_html
from attribution.report.viewer.commands import Origin, policy_flags
from attribution.report.viewer.gallery import case_exhibits, counterexample_exhibits
from sandbox.files.outputs import Outputs
from sandbox.record import Record

_EVERY_STRATEGY = "Every strategy and condition, with intervals"
_EVERY_MEASURE = "Every strategy, every measure"
_STRESS_TEST = "This stress test generated runs in which steps interact, so that scores can mislead."


def write_comparison_report(
    comparison: Comparison,
    shortlist: Shortlist,
    source: File | Iterable[Record] | None,
    flags: Sequence[str],
    folder: Path,
    outputs: Outputs,
) -> None:
    """Write a comparison's report. `source` is what was compared, and `flags` go into its replay commands."""
    experiment, protection = comparison.experiment, comparison.experiment.settings.protection
    flags = flags or policy_flags(protection.policy.internal)
    if source is None:
        origin, described = Origin.generated(experiment.seed, flags), "generated from the seed"
    elif isinstance(source, Path | str):
        origin, described = Origin(source, flags), "standard input" if str(source) == "-" else str(source)
    else:
        origin, described = Origin(None, flags), "records given in Python"
    viewer = viewer_html(case_exhibits(shortlist, experiment, replace(origin, folder=folder)))
    results, charts = comparison.results, comparison_charts(comparison, folder, outputs)
    tables = comparison_files(all_cases=comparison.all_cases_file is not None)
    write_paper_tables(results, notes.preamble(comparison), folder, outputs)
    page = ReportPage(
        command="compare",
        headline=comparison_headline(results),
        table=_full_table(results, _table_title(results, results), notes.legend(comparison)),
        short_table=_short_table(results),
        overview=_overview(results),
        introduction=glossary.introduction(results),
        conditions=glossary.condition_terms(results),
        chart_terms=glossary.chart_terms(results),
        further_tables=[
            *_opacity_table(results),
            *(
                replace(_full_table(table, _table_title(table, results), notes.mark_notes(table)), terms=())
                for table in results.with_control[1:]
            ),
        ],
        viewer=viewer,
        settings={
            "Input": described,
            **notes.run_settings(comparison),
            **protection_settings(protection),
        },
        warnings=list(notes.report_warnings(comparison)),
        charts=charts,
        links=_links([*tables, *(path.name for path in comparison.score_files)], charts),
    )
    with outputs.open(folder / REPORT_FILE, REPORT) as file:
        file.write(render(page, protection))


def write_stress_report(stress: Stress, folder: Path, outputs: Outputs) -> None:
    """Write the report of a stress test, with its counterexamples in the viewer."""
    examples = stress.examples
    viewer = viewer_html(counterexample_exhibits(examples, stress.experiment, COUNTEREXAMPLES_FILE))
    results, standard, charts = stress.results, unpooled(stress), stress_charts(stress, folder, outputs)
    write_paper_tables(results, notes.preamble(stress), folder, outputs, "stress")
    overview = _overview(standard)
    page = ReportPage(
        command="stress",
        headline=stress_headline(stress),
        table=_full_table(results, f"{_EVERY_MEASURE}, over all conditions", notes.stress_legend(results)),
        viewer=viewer,
        short_table=_short_table(standard),
        overview=replace(overview, notes=[*overview.notes, *_further_conditions(stress, standard)]),
        introduction=f"{_STRESS_TEST} {glossary.introduction(standard)}",
        conditions=glossary.condition_terms(standard),
        chart_terms=glossary.chart_terms(results),
        further_tables=list(_opacity_table(standard)),
        settings=notes.run_settings(stress),
        charts=charts,
        links=_links([*TABLE_FILES.values(), COUNTEREXAMPLES_FILE], charts),
    )
    with outputs.open(folder / REPORT_FILE, REPORT) as file:
        file.write(render(page))


def _further_conditions(stress: Stress, standard: ResultsTable) -> Iterator[str]:
    """Name the conditions that the charts pool with those of the first screen."""
    shown = [table.experiment.condition for table in standard.with_control]
    if further := [condition for condition in stress.conditions if condition not in shown]:
        yield (
            f"The charts and the full table pool the numbered conditions with {len(further)} more: "
            f"{'; '.join(condition.label for condition in further)}. "
            "An ideal eraser knows the true secrets, and a fixed agent makes no new call."
        )


def _table_title(table: ResultsTable, results: ResultsTable) -> str:
    return f"{_EVERY_MEASURE}: {notes.condition_label(table)}" if results.others else _EVERY_MEASURE


def _full_table(results: ResultsTable, title: str, legend: Iterable[str]) -> HtmlTable:
    # What happened comes first, where a narrow screen shows it without scrolling.
    columns = sorted(full_columns(results), key=lambda column: not column.metric.reexecuted)
    cells = [[_html_cell(each, share=column.metric.share) for each in column.estimates] for column in columns]
    terms = glossary.metric_terms(column.title for column in columns)
    return HtmlTable(title, "strategy", _headings(columns), _rows(results, cells), list(legend), terms)


def _short_table(results: ResultsTable) -> HtmlTable:
    table = ShortTable.of(results)
    rows = [
        HtmlRow(
            notes.row_label(row),
            [(cell, "") for cell in cells],
            muted=row.for_reference,
            meaning=glossary.strategy_meaning(row.strategy, results.experiment),
            bars=[column.estimates[place].mean for column in table.columns],
        )
        for place, (row, *cells) in enumerate(zip(table.rows, *map(table.cells, table.columns), strict=True))
    ]
    headings = [HtmlColumn(column.group, column.title) for column in table.columns]
    return HtmlTable("The main figures", "strategy", headings, rows, table.notes)


def _overview(results: ResultsTable) -> HtmlTable:
    """The goal in each condition or, where only one was run, the columns to read first."""
    columns = compact_columns(results)
    if results.others and results.counts.leaking:
        columns = [column for column in columns if column.metric.name == results.goal]
    cells = [[format_mean(each) for each in column.estimates] for column in columns]
    rows = [
        replace(
            row,
            meaning=glossary.strategy_meaning(result.strategy, results.experiment),
            bars=[column.estimates[place].mean for column in columns],
        )
        for place, (row, result) in enumerate(zip(_rows(results, cells), results.rows, strict=True))
    ]
    legend = [
        "Each figure is a share, with its 95% interval over templates: the stories that runs are made from.",
        *[glossary.limits_meaning(results.experiment.limits)] * any(row.reads_scores for row in results.rows),
        *notes.mark_notes(results),
        *notes.control_note(results),
    ]
    terms = glossary.metric_terms(column.title for column in columns)
    return HtmlTable(_EVERY_STRATEGY, "strategy", _headings(columns), rows, legend, terms)


def _opacity_table(results: ResultsTable) -> Iterator[HtmlTable]:
    """The goal by opacity, if there are levels to compare."""
    if columns := opacity_columns(results):
        rows = _rows(results, [[format_mean(each) for each in column.estimates] for column in columns])
        legend = [notes.OPACITY_NOTE, *notes.mark_notes(results)]
        yield HtmlTable(notes.opacity_title(results), "strategy", _headings(columns), rows, legend)


def _headings(columns: Sequence[ResultsColumn]) -> list[HtmlColumn]:
    return [HtmlColumn(each.group, each.title, f"{each.metric.population}\n{each.n}") for each in columns]


def _rows(results: ResultsTable, by_column: Sequence[Sequence[tuple[str, str]]]) -> list[HtmlRow]:
    by_row = zip(results.rows, *by_column, strict=True)
    return [HtmlRow(notes.row_label(row), cells, muted=row.for_reference) for row, *cells in by_row]


def _html_cell(estimate: Estimate, *, share: bool) -> tuple[str, str]:
    """The mean, and small print with the deviation and the interval, which keeps every column narrow."""
    figure, interval = format_estimate(estimate, share=share)
    mean, sign, deviation = figure.partition("±")
    return mean, "\n".join(filter(None, (sign + deviation, interval)))


def _links(saved: Iterable[str], charts: Sequence[Chart]) -> list[str]:
    figures = (f"{FIGURES}/{chart.name}.{suffix}" for chart in charts for suffix in FIGURE_FORMATS)
    return [*saved, *PAPER_TABLES, *figures]
