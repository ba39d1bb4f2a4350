"""The installed command, `leakreplay`, which has every command as a subcommand."""

from typing import Annotated

from typer import Exit, Option

from leakreplay.cli import attribution
from leakreplay.cli.frame import make_app
from leakreplay.cli.generate import generate
from leakreplay.cli.guard import guard
from leakreplay.cli.replay import replay

app = make_app(generate, replay, *attribution.COMMANDS, guard)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"leakreplay {version('leakreplay')}")
        raise Exit


@app.callback()
def leakreplay(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Erase steps from an LLM agent's run, run it again, and see whether the leak is gone."""
