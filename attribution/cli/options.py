"""What the commands have in common: flags, how each line of a table looks, and where the report is."""

from pathlib import Path
from typing import Annotated

from typer import Option

from attribution.report.folder import REPORT_FILE

STYLES = {"title": "bold", "heading": "bold", "rule": "dim", "means": "", "intervals": "dim", "prose": ""}

StrategyOption = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A strategy such as greedy, or module:function. Repeatable. Default: all."),
]
ReportOption = Annotated[
    bool, Option("--report/--no-report", help="Write report.html, with figures and tables for a paper.")
]


def report_notices(out: Path, *, written: bool) -> list[str]:
    path = out / REPORT_FILE
    if written:
        return [f"Report: {path}"]
    return [f"{path} is from an earlier run."] if path.exists() else []
