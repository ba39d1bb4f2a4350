"""The names of the files in the output folder, how each is recognised, and which are old."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sandbox.files.outputs import OutputKind, Outputs

COMPARISON_FILES = ("summary.csv", "conditions.csv", "differences.csv", "opacity.csv", "cases.csv")
ALL_CASES_FILE = "all_cases.csv"
REPORT_FILE = "report.html"
FIGURES = "figures"
FIGURE_NAMES = ("results", "seal", "pareto", "disagreement", "families")
STRESS_FIGURE_NAMES = (*FIGURE_NAMES, "grid", "noise")

_PAGE = r"<!doctype html>.*<p><strong>LeakReplay</strong> "
REPORT = OutputKind.matching("report of compare or stress", _PAGE + "(compare|stress)<")
AUDIT_REPORT = OutputKind.matching("audit report", _PAGE + "audit<")

_MARKDOWN = OutputKind.matching(
    "table of results", r"(\*\*|\| strategy \|).*bootstrap interval over templates"
)
_LATEX = OutputKind.matching(
    "table of results",
    r"% Needs \\usepackage\{booktabs\}\.\s*(\Z|\\begin\{table.*\\label\{tab:(compare|stress))",
)
PAPER_TABLES = {"summary.md": _MARKDOWN, "summary.tex": _LATEX, "metrics.tex": _LATEX}
# Ours lack the metadata and the date that matplotlib gives to anyone else's figures.
FIGURE_FORMATS = {
    "svg": OutputKind.matching(
        "figure", r'<\?xml[^>]*>\s*<!DOCTYPE[^>]*>\s*<svg[^>]*>\s*<defs>.*<g id="figure_1"'
    ),
    "pdf": OutputKind.matching("figure", r"%PDF(?!.*/CreationDate).*/Creator \(Matplotlib.*/Title "),
}


class ReportNotices:
    """Sentences that say where the report is, and which files beside it are old. Make it before the run."""

    def __init__(self, folder: Path, *, wanted: bool) -> None:
        self._folder, self._wanted, self._before = folder, wanted, _report_files(folder)

    def __iter__(self) -> Iterator[str]:
        folder = self._folder
        if old := [path for path, stamp in _report_files(folder).items() if self._before.get(path) == stamp]:
            names = ", ".join(str(path.relative_to(folder)) for path in old)
            yield f"From an earlier run, in {folder}: {names}."
        if self._wanted:
            yield f"Report: {folder / REPORT_FILE}"


def comparison_files(*, all_cases: bool) -> tuple[str, ...]:
    """Name the CSV files that a comparison writes."""
    return (*COMPARISON_FILES, ALL_CASES_FILE) if all_cases else COMPARISON_FILES


def claim_report(outputs: Outputs, folder: Path, figures: tuple[str, ...]) -> None:
    """Claim every file that a report with these figures may write."""
    for name, kind in {REPORT_FILE: REPORT, **PAPER_TABLES}.items():
        outputs.claim(folder / name, kind)
    for name in figures:
        for suffix, kind in FIGURE_FORMATS.items():
            outputs.claim(folder / FIGURES / f"{name}.{suffix}", kind)


def _report_files(folder: Path) -> dict[Path, tuple[int, int]]:
    """The files that not every run writes, each with a stamp that changes when it is replaced."""
    figures = sorted(path for suffix in FIGURE_FORMATS for path in (folder / FIGURES).glob(f"*.{suffix}"))
    stamps = {}
    for path in (*(folder / name for name in (REPORT_FILE, *PAPER_TABLES, ALL_CASES_FILE)), *figures):
        with suppress(OSError):
            status = path.stat()
            stamps[path] = status.st_ino, status.st_mtime_ns
    return stamps
