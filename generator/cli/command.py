"""The flags of `python -m generator`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from generator.api import generate
from generator.families import DIALS
from sandbox.cli.frame import make_app, track
from sandbox.runtime.errors import InputError

app = make_app()


@app.command()
def main(
    n: Annotated[int, Option("--n", help="How many records.")] = 180,
    seed: Annotated[int, Option(help="The same seed and options give the same bytes.")] = 0,
    out: Annotated[Path, Option(metavar="FILE", help="Where to write.")] = Path("trajectories.jsonl"),
    leak_rate: Annotated[str, Option(metavar="R", help="The share of leaky records.")] = "7/18",
    family: Annotated[
        list[str] | None, Option(metavar="F", help="Only this family; chain+guard means both. Repeatable.")
    ] = None,
    dial: Annotated[
        list[str] | None, Option(metavar="NAME=N", help=f"Set one of {', '.join(DIALS)}. Repeatable.")
    ] = None,
    templates: Annotated[Path | None, Option(metavar="DIR", help="Use your own templates.")] = None,
    locale: Annotated[str, Option(metavar="L", help="en_US, de_DE, fr_FR or zh_CN.")] = "en_US",
) -> None:
    """Write leaky and benign agent trajectories, labelled by running them in the sandbox."""
    from generator.census import Census
    from generator.cli.summary import print_summary
    from sandbox.traces import write_records

    dials = dict(map(_dial_setting, dial or ()))
    records = generate(
        n, seed, leak_rate=leak_rate, families=family or (), templates=templates, locale=locale, dials=dials
    )
    census = Census()
    inputs = templates.rglob("*.y*ml") if templates else ()
    write_records(census.counting(track(records, "Generating", n)), out, inputs=inputs)
    print_summary(census, out)


def _dial_setting(text: str) -> tuple[str, int]:
    name, _, setting = text.partition("=")
    try:
        return name, int(setting)
    except ValueError:
        raise InputError(f'--dial takes a name and a whole number, as in copies=3, not "{text}".') from None
