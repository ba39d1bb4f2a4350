"""What `compare` prints."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import wrap

from attribution.experiments.comparison import Comparison
from attribution.experiments.results import ResultsTable
from attribution.metrics import Population
from attribution.report.columns import (
    ResultsColumn,
    compact_columns,
    format_estimate,
    format_mean,
    full_columns,
)
from attribution.report.folder import comparison_files
from attribution.report.headline import comparison_headline
from attribution.report.notes import condition_label, legend, no_leak_to_repair, preamble, row_label
from leakreplay.cli.text_table import TextColumn, TextLine, text_table

_LONGEST_TITLE = 12


def comparison_lines(
    comparison: Comparison, out: Path, width: int, *, full: bool = False
) -> Iterator[TextLine]:
    """What `compare` prints: what was run, the table, how to read it, the finding and the files written."""
    results = comparison.results
    yield from (TextLine(sentence, "warning") for sentence in no_leak_to_repair(results))
    yield from (TextLine(sentence, "prose") for sentence in preamble(comparison))
    if full:
        for table in results.with_control:
            if results.others:
                kind = "Control" if table is results.control else "Condition"
                yield TextLine(f"\n{kind}: {condition_label(table)}", "title")
            yield from results_lines(table, width)
    else:
        yield from compact_lines(results, width)
    yield from (TextLine(sentence, "prose") for sentence in ("", *legend(comparison, compact=not full)))
    if not full:
        yield TextLine("--full prints every metric.", "prose")
    headline = comparison_headline(results)
    yield TextLine(f"\n{headline.title}.", "finding")
    yield from (TextLine(sentence, "prose") for sentence in (*headline.sentences, ""))
    written = comparison_files(all_cases=comparison.all_cases_file is not None)
    yield TextLine(f"Wrote {', '.join(written)} to {out}.", "files")
    if saved := ", ".join(path.name for path in comparison.score_files):
        yield TextLine(f"Saved for --scores: {saved}.", "files")


def compact_lines(results: ResultsTable, width: int) -> Iterator[TextLine]:
    """Lay out the columns to read first, a line for each strategy. Only the goal has its interval."""

    def text_column(column: ResultsColumn) -> TextColumn:
        figures = [format_mean(each) for each in column.estimates]
        is_goal = column.metric.name == results.goal
        cells = tuple((f"{mean} {interval}".strip() if is_goal else mean, "") for mean, interval in figures)
        return TextColumn(column.group, _heading(column), cells, below=bool(results.others) and not is_goal)

    return _strategy_table(results, list(map(text_column, compact_columns(results))), width)


def results_lines(results: ResultsTable, width: int) -> Iterator[TextLine]:
    """Lay out every metric of one condition, with simulated columns beside re-executed ones."""

    def text_column(column: ResultsColumn) -> TextColumn:
        cells = tuple(format_estimate(each, share=column.metric.share) for each in column.estimates)
        return TextColumn(
            column.group, _heading(column), cells, column.metric.population is Population.LEAKING
        )

    return _strategy_table(results, list(map(text_column, full_columns(results))), width)


def _heading(column: ResultsColumn) -> tuple[str, ...]:
    """The title with a word to a line, in three lines, then the population and its size."""
    lines = [line for word in column.title.split() for line in wrap(word, _LONGEST_TITLE)]
    return (*["", "", *lines][-3:], column.metric.population.value, column.n)


def _strategy_table(results: ResultsTable, columns: Sequence[TextColumn], width: int) -> Iterator[TextLine]:
    return text_table(list(map(row_label, results.rows)), columns, width, ("strategy", "over runs"))
