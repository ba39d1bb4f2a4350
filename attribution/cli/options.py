"""What the commands have in common: a flag, and how each line of a table looks."""

from typing import Annotated

from typer import Option

STYLES = {"title": "bold", "heading": "bold", "rule": "dim", "means": "", "intervals": "dim", "prose": ""}

StrategyOption = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A strategy such as greedy, or module:function. Repeatable. Default: all."),
]
