"""The installed command, `leakreplay`, which gathers the commands of all three packages."""

from typing import Annotated

from typer import Exit, Option

from leakreplay.cli import audit, benchmark, compare, repair, stress
from leakreplay.cli.frame import make_app
from leakreplay.cli.generate import main as generate
from leakreplay.cli.replay import replay

app = make_app()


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


app.command("generate")(generate)
app.command()(replay)
app.command()(compare.compare)
app.command()(stress.stress)
app.command()(audit.audit)
app.command()(repair.repair)
app.command()(benchmark.benchmark)
