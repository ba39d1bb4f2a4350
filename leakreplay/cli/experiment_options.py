"""What `compare` and `stress` have in common: two flags, and how their lines are printed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Option

from leakreplay.cli import frame

if TYPE_CHECKING:
    from leakreplay.cli.text_table import TextLine

_STYLES = {
    "title": "bold",
    "heading": "bold",
    "rule": "dim",
    "intervals": "dim",
    "finding": "bold",
    "warning": "bold yellow",
}
_WRAPPED = ("prose", "finding", "warning")

StrategyOption = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="A strategy such as greedy, or module:function. Repeatable. "
        "Default: all but rollback, taint and leave-one-out.",
    ),
]
ReportOption = Annotated[
    bool, Option("--report/--no-report", help="Write report.html, with figures and tables for a paper.")
]


def print_lines(lines: Iterable["TextLine"], notices: Iterable[str]) -> None:
    """Print each line in the style of its role, then the notices. Tables, paths and commands never wrap."""
    console = frame.console()
    for line in lines:
        console.print(frame.plain(line.text, _STYLES.get(line.role, "")), soft_wrap=line.role not in _WRAPPED)
    for notice in notices:
        console.print(frame.plain(notice, "bold"), soft_wrap=True)
