"""The results table as Markdown and as LaTeX, ready for a paper."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from attribution.experiments.results import ResultsTable
from attribution.experiments.statistics import Estimate
from attribution.metrics import Metric
from attribution.report.columns import ResultsColumn, condition_columns, full_columns, paper_columns
from attribution.report.folder import PAPER_TABLES
from attribution.report.glossary import METRICS
from attribution.report.latex import LatexColumn, latex_table
from attribution.report.notes import condition_label, mark_notes, row_label
from sandbox.files.outputs import Outputs
from sandbox.matching import Matcher

_READING = "Each cell is a mean and, where it has width, a 95% bootstrap interval over templates."
_NEEDS = r"% Needs \usepackage{booktabs}."
_MOST_IN_A_COLUMN = 4


def write_paper_tables(
    results: ResultsTable, preamble: Iterable[str], folder: Path, outputs: Outputs, command: str = "compare"
) -> None:
    """Write summary.md, summary.tex and metrics.tex, with `preamble` among their notes.

    The labels of the LaTeX tables start with `tab:` and the command.
    """
    # The preamble quotes file names, and a paper is no place for a secret, even where values are revealed.
    sentences = list(map(Matcher(results.experiment.settings.secrets).mask, preamble))
    if len(results.conditions) > 1:
        sentences.append("In n, a run counts once for each condition.")
    texts = (
        _markdown_tables(results, sentences),
        [_NEEDS, _summary_table(results, sentences, f"tab:{command}")],
        [_NEEDS, *_metric_tables(results, f"tab:{command}")],
    )
    for (name, kind), parts in zip(PAPER_TABLES.items(), texts, strict=True):
        with outputs.open(folder / name, kind) as file:
            file.write("\n\n".join(parts) + "\n")


def _summary_table(results: ResultsTable, sentences: Sequence[str], label: str) -> str:
    """The main figures, in the width of one column."""
    columns = paper_columns(results)[:_MOST_IN_A_COLUMN]
    caption = f"What each strategy achieves when the runs are replayed. {_READING}"
    return _latex(results, columns, caption, sentences, label, wide=False)


def _metric_tables(results: ResultsTable, label: str) -> Iterator[str]:
    """Every metric in each condition, in tables of the page's width."""
    for number, table in enumerate(results.by_condition, start=1):
        where = "over all conditions" if len(table.conditions) > 1 else f"under {condition_label(table)}"
        for kind, columns in groupby(full_columns(table), attrgetter("group")):
            caption = f"Every {kind} metric {where}. {_READING}"
            yield _latex(table, list(columns), caption, (), f"{label}-{kind}-{number}", wide=True)


def _latex(
    results: ResultsTable,
    columns: Sequence[ResultsColumn],
    caption: str,
    sentences: Sequence[str],
    label: str,
    *,
    wide: bool,
) -> str:
    laid_out = [
        LatexColumn(
            each.group,
            each.title,
            (each.metric.population, each.n),
            [_cell(estimate, each.metric) for estimate in each.estimates],
        )
        for each in columns
    ]
    titles = dict.fromkeys(each.metric.title for each in columns)
    if "repaired" in titles:
        # Its meaning rests on these.
        titles = dict.fromkeys(("stopped", "contained")) | titles
    notes = [*(f"{title}: {METRICS[title]}" for title in titles), *mark_notes(results), *sentences]
    names = list(map(row_label, results.rows))
    return latex_table(names, laid_out, caption, " ".join(notes), label, wide=wide)


def _markdown_tables(results: ResultsTable, sentences: Sequence[str]) -> Iterator[str]:
    """Where several conditions were run, a table of them all comes before the main one's."""
    names, reading = list(map(row_label, results.rows)), [_READING, *mark_notes(results)]
    if results.others:
        yield "\n".join(_markdown(names, condition_columns(results), " ".join([*sentences, *reading])))
        sentences = [f"Every metric in the main condition: {condition_label(results)}."]
    yield "\n".join(_markdown(names, full_columns(results), " ".join([*sentences, *reading])))


def _markdown(names: Sequence[str], columns: Sequence[ResultsColumn], caption: str) -> Iterator[str]:
    """A table for each group of columns, since Markdown has no heading that spans columns."""
    for title, grouped in groupby(columns, attrgetter("group")):
        group = list(grouped)
        headings = [f"{each.title} ({each.metric.population}, {each.n})" for each in group]
        yield from (f"**{_as_markdown(title)}**", "", f"| strategy | {' | '.join(headings)} |")
        yield "|:--|" + "--:|" * len(group)
        for index, name in enumerate(names):
            cells = (_cell(each.estimates[index], each.metric) for each in group)
            texts = (f"{mean} ({interval})" if interval else mean for mean, interval in cells)
            yield f"| {_as_markdown(name)} | {' | '.join(texts)} |"
        yield ""
    yield _as_markdown(caption)


def _cell(estimate: Estimate, metric: Metric) -> tuple[str, str]:
    if estimate.mean is None:
        return "–", ""
    digits = 3 if metric.share else 2
    low, high = estimate.low, estimate.high
    interval = "" if low == high else f"{low:.{digits - 1}f}–{high:.{digits - 1}f}"
    return f"{estimate.mean:.{digits}f}", interval


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _as_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", _one_line(text))
