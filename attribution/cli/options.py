"""What the commands have in common: flags, how each line of a table looks, and where the report is."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Option

from attribution.report.folder import REPORT_FILE, report_files

STYLES = {"title": "bold", "heading": "bold", "rule": "dim", "means": "", "intervals": "dim", "prose": ""}

StrategyOption = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A strategy such as greedy, or module:function. Repeatable. Default: all."),
]
ReportOption = Annotated[
    bool, Option("--report/--no-report", help="Write report.html, with figures and tables for a paper.")
]


class ReportNotices:
    """Made before a run, to tell afterwards where the report is and which files beside it are old."""

    def __init__(self, out: Path, *, wanted: bool) -> None:
        self._out, self._wanted, self._before = out, wanted, report_files(out)

    def __iter__(self) -> Iterator[str]:
        out = self._out
        if old := [path for path, stamp in report_files(out).items() if self._before.get(path) == stamp]:
            yield f"From an earlier run, in {out}: {', '.join(str(path.relative_to(out)) for path in old)}."
        if self._wanted:
            yield f"Report: {out / REPORT_FILE}"
