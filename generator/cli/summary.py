"""What `python -m generator` prints when it is done."""

from pathlib import Path

from rich import box
from rich.table import Column, Table

from generator.census import Census, Count
from generator.families import FAMILIES
from sandbox.cli.frame import console, plain


def print_summary(census: Census, out: Path) -> None:
    headings = ("templates", "leaky", "benign", "mean steps", "mean violating steps")
    table = Table("family", *(Column(heading, justify="right") for heading in headings), box=box.SIMPLE_HEAD)
    for family in (*FAMILIES, "none"):
        if family in census.by_family:
            table.add_row(family, *_cells(census.by_family[family]))
    table.add_row("all", *_cells(census.total), style="bold")

    total = census.total
    # Records written to standard output must stay alone there.
    screen = console(stderr=out == Path("/dev/stdout"))
    screen.print(plain(f"Wrote {total.leaky:,} leaky and {total.benign:,} benign trajectories to {out}."))
    if total.records:
        screen.print(table)


def _cells(count: Count) -> list[str]:
    means = (
        "-" if mean is None else f"{mean:.1f}" for mean in (count.mean_steps, count.mean_violating_steps)
    )
    return [str(len(count.templates)), f"{count.leaky:,}", f"{count.benign:,}", *means]
