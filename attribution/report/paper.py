"""The results table as Markdown and as LaTeX, ready for a paper."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from attribution.experiments.results import ResultsTable
from attribution.experiments.statistics import Estimate
from attribution.metrics import Metric
from attribution.report.columns import ResultsColumn, condition_columns, full_columns, paper_columns
from attribution.report.folder import PAPER_TABLES
from attribution.report.glossary import METRICS
from attribution.report.notes import condition_label, control_note, mark_notes, no_leak_to_repair, row_label
from sandbox.files.outputs import Outputs
from sandbox.matching import Matcher

_READING = "Each cell is a mean and, where it has width, a 95% bootstrap interval over templates."
_NEEDS = r"% Needs \usepackage{booktabs}."
_MOST_IN_A_COLUMN = 4
_ESCAPES = str.maketrans(
    {sign: rf"\{sign}" for sign in "&%$#_{}"}
    # After a row's end, LaTeX would take a bare [ or * for an argument.
    | {sign: f"{{{sign}}}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {"τ": r"$\tau$", "θ": r"$\theta$", "σ": r"$\sigma$", "±": r"$\pm$", "–": "--", "†": r"$\dagger$"}
)
_BEYOND_PDFLATEX = re.compile(r"[^ -~À-ÏÑ-Ýß-ïñ-ýÿτθσ±–†]")
"""Without further packages, such a letter may stop the compiler."""
_LARGE, _SMALL = r"\fontsize{8}{9.5}\selectfont", r"\fontsize{7}{8.5}\selectfont"
"""In points, since a class's own sizes would make the width vary with the class."""
_NAME_WIDTH, _HEADING_WIDTH, _LONGEST_WORD = 13, 10, 20
"""In letters. With four columns, these fill the narrowest column of a two-column paper, 3 inches."""
_LONGEST_IN_A_HEADING = 12
"""In letters. A word up to this length widens its heading, and is not cut in two."""
_LINE_WIDTH = 50
"""In letters, for a name that has a line of that column to itself."""


class _LatexColumn(NamedTuple):
    """A column. Neighbours with the same `group` stand under one title."""

    group: str
    title: str
    small_print: Sequence[str]
    cells: Sequence[tuple[str, str]]
    """For each row, a mean and its interval."""


def write_paper_tables(
    results: ResultsTable, preamble: Iterable[str], folder: Path, outputs: Outputs, command: str = "compare"
) -> None:
    """Write summary.md, summary.tex and metrics.tex, with `preamble` among their notes.

    The labels of the LaTeX tables start with `tab:` and the command.
    """
    # The preamble quotes file names, and a paper is no place for a secret, even where values are revealed.
    sentences = list(map(Matcher(results.experiment.settings.secrets).mask, preamble))
    sentences += control_note(results)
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
    """The main figures, in the width of one column if they fit."""
    columns = paper_columns(results)
    caption = f"What each strategy achieves when the runs are replayed. {_READING}"
    return _latex(results, columns, caption, sentences, label, wide=len(columns) > _MOST_IN_A_COLUMN)


def _metric_tables(results: ResultsTable, label: str) -> Iterator[str]:
    """Every metric in each condition, in tables of the page's width."""
    for number, table in enumerate(results.with_control, start=1):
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
        _LatexColumn(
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
    caption = " ".join([*no_leak_to_repair(results), caption])
    return _latex_table(names, laid_out, caption, " ".join(notes), label, wide=wide)


def _markdown_tables(results: ResultsTable, sentences: Sequence[str]) -> Iterator[str]:
    """Where several conditions were run, a table of them all comes before the main one's."""
    names, reading = list(map(row_label, results.rows)), [_READING, *mark_notes(results)]
    yield from (f"**{_as_markdown(sentence)}**" for sentence in no_leak_to_repair(results))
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


def _latex_table(
    names: Sequence[str], columns: Sequence[_LatexColumn], caption: str, notes: str, label: str, *, wide: bool
) -> str:
    """Make a float for one column of a paper or, if `wide`, for the page's width.

    It is never scaled: headings wrap and a long name has its own line, so that the type stays readable.
    """
    environment = "table*" if wide else "table"
    lines = [
        rf"\begin{{{environment}}}[tp]",
        rf"\caption{{{_prose(caption)}}}",
        rf"\label{{{label}}}",
        rf"\centering{_LARGE}\setlength{{\tabcolsep}}{{{4 if wide else 3}pt}}\smallskip",
        rf"\begin{{tabular}}{{@{{}}l{'c' * len(columns)}@{{}}}}",
        r"\toprule",
        *_headings(columns),
        r"\midrule",
        *_rows(names, columns),
        r"\bottomrule",
        r"\end{tabular}",
        rf"\par\smallskip{{{_SMALL}\raggedright {_prose(notes)}\par}}",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines)


def _headings(columns: Sequence[_LatexColumn]) -> Iterator[str]:
    spans, rules, first = [], [], 2
    for title, group in groupby(columns, attrgetter("group")):
        count = len(list(group))
        spans.append(rf"\multicolumn{{{count}}}{{c}}{{{_stacked(title, count * _HEADING_WIDTH)}}}")
        rules.append(rf"\cmidrule(lr){{{first}-{first + count - 1}}}")
        first += count
    yield from (_row("", spans), " ".join(rules))
    yield _row("strategy", [_stacked(each.title, _HEADING_WIDTH) for each in columns])
    for line in zip(*(each.small_print for each in columns), strict=True):
        yield _row("", list(map(_small, line)))


def _rows(names: Sequence[str], columns: Sequence[_LatexColumn]) -> Iterator[str]:
    for index, name in enumerate(names):
        means, intervals = zip(*(each.cells[index] for each in columns), strict=True)
        figures = [list(map(_escaped, means)), *([list(map(_small, intervals))] if any(intervals) else [])]
        if index:
            yield r"\addlinespace[1.5pt]"
        label, *rest = _wrapped(name, _NAME_WIDTH) or [""]
        if rest:
            label = ""
            for line in _wrapped(name, _LINE_WIDTH):
                yield _row(rf"\multicolumn{{{len(columns) + 1}}}{{@{{}}l@{{}}}}{{{_escaped(line)}}}", [])
        for number, cells in enumerate(figures):
            yield _row("" if number else _escaped(label), cells)


def _row(name: str, cells: Sequence[str]) -> str:
    return " & ".join([name, *cells]) + r" \\"


def _wrapped(text: str, width: int) -> list[str]:
    """Break a name into lines. Capitals and signs are half as wide again as other letters."""
    # A mark stays on the line of the name's end.
    text = re.sub(" (?=[*†]+$)", "\N{NO-BREAK SPACE}", _with_code_points(text))
    lines = textwrap.wrap(text, width if len(re.findall("[A-Z<>&%#@]", text)) <= 3 else width * 2 // 3)
    return [line.replace("\N{NO-BREAK SPACE}", " ") for line in lines]


def _stacked(text: str, width: int) -> str:
    longest = max(map(len, re.split("[ -]", text)))
    lines = list(map(_escaped, _wrapped(text, max(width, min(longest, _LONGEST_IN_A_HEADING)))))
    stack = r"\\".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{stack}\end{{tabular}}" if lines[1:] else stack


def _small(text: str) -> str:
    return rf"{{{_SMALL} {_escaped(text)}}}" if text else ""


def _prose(text: str) -> str:
    """Escape a sentence, and let a long word such as a file's name break."""
    words = (
        textwrap.wrap(word, _LONGEST_WORD, break_on_hyphens=False) for word in _with_code_points(text).split()
    )
    return " ".join(r"\allowbreak{}".join(map(_escaped, parts)) for parts in words)


def _with_code_points(text: str) -> str:
    """Replace each letter that pdflatex may not be able to set with its code point."""
    return _BEYOND_PDFLATEX.sub(lambda found: f"<{ord(found[0]):04X}>", " ".join(text.split()))


def _escaped(text: str) -> str:
    return text.translate(_ESCAPES)
