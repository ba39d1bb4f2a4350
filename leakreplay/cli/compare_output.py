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
    opacity_columns,
)
from attribution.report.folder import comparison_files
from attribution.report.glossary import introduction
from attribution.report.headline import Headline, comparison_headline
from attribution.report.notes import (
    OPACITY_NOTE,
    cautions,
    condition_label,
    legend,
    no_leak_to_repair,
    opacity_title,
    preamble,
    row_label,
)
from attribution.report.short_table import ShortTable
from leakreplay.cli.text_table import TextColumn, TextLine, text_table

_LONGEST_TITLE = 12
_LONGEST_SHORT_TITLE = 8


def comparison_lines(
    comparison: Comparison, out: Path, width: int, *, full: bool = False
) -> Iterator[TextLine]:
    """What `compare` prints: the answer and its table, the rest if `full`, and the files written."""
    results = comparison.results
    yield from first_screen(comparison_headline(results), results, width)
    if full:
        yield from (TextLine(sentence, "prose") for sentence in ("", *preamble(comparison)))
        if results.others:
            yield from compact_lines(results, width)
        for table in results.with_control:
            if results.others:
                kind = "Control" if table is results.control else "Condition"
                yield TextLine(f"\n{kind}: {condition_label(table)}", "title")
            yield from results_lines(table, width)
        yield from opacity_lines(results, width)
        yield from (TextLine(sentence, "prose") for sentence in ("", *legend(comparison), ""))
    else:
        yield from (TextLine(sentence, "prose") for sentence in cautions(comparison))
        yield TextLine("\n--full prints every strategy, condition, metric and interval.", "prose")
    written = comparison_files(all_cases=comparison.all_cases_file is not None)
    yield TextLine(f"Wrote {', '.join(written)} to {out}.", "files")
    if saved := ", ".join(path.name for path in comparison.score_files):
        yield TextLine(f"Saved for --scores: {saved}.", "files")


def first_screen(headline: Headline, results: ResultsTable, width: int) -> Iterator[TextLine]:
    """Lay out the answer, its short table, and what a reader must know beside them."""
    yield from (TextLine(sentence, "warning") for sentence in no_leak_to_repair(results))
    yield TextLine(f"{headline.title}.", "finding")
    yield TextLine(introduction(results), "prose")
    for answer in headline.answers:
        yield TextLine(f"\n{answer.heading}", "title")
        yield TextLine(answer.text, "prose")
    table = ShortTable.of(results)
    columns = [
        TextColumn(
            column.group,
            (*["", *wrap(column.title, _LONGEST_SHORT_TITLE)][-2:], "", ""),
            tuple((cell.rjust(len("100%")), "") for cell in table.cells(column)),
        )
        for column in table.columns
    ]
    yield from text_table(list(map(row_label, table.rows)), columns, width, ("strategy", ""))
    yield from (TextLine(sentence, "prose") for sentence in ("", *table.notes, *headline.sentences))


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


def opacity_lines(results: ResultsTable, width: int) -> Iterator[TextLine]:
    """Lay out the goal at each level of opacity, if there are levels to compare."""
    columns = [
        TextColumn(each.group, ("", each.title, "", each.n), tuple(map(format_mean, each.estimates)))
        for each in opacity_columns(results)
    ]
    if columns:
        yield TextLine(f"\n{opacity_title(results)}", "title")
        yield TextLine(OPACITY_NOTE, "prose")
        table = text_table(list(map(row_label, results.rows)), columns, width, ("strategy", ""))
        yield from (line for line in table if line.text)


def _heading(column: ResultsColumn) -> tuple[str, ...]:
    """The title with a word to a line, in three lines, then the population and its size."""
    lines = [line for word in column.title.split() for line in wrap(word, _LONGEST_TITLE)]
    return (*["", "", *lines][-3:], column.metric.population.value, column.n)


def _strategy_table(results: ResultsTable, columns: Sequence[TextColumn], width: int) -> Iterator[TextLine]:
    return text_table(list(map(row_label, results.rows)), columns, width, ("strategy", "over runs"))
