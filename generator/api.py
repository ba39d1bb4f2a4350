"""What a notebook calls. Faker, Jinja2 and pandas load only when they are needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from sandbox.runtime.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

    from sandbox.record import Record


def generate(
    n: int = 180,
    seed: int = 0,
    *,
    leak_rate: float | str | Fraction = "7/18",
    families: str | Sequence[str] = (),
    templates: str | PathLike[str] | None = None,
    locale: str = "en_US",
    dials: Mapping[str, int] | None = None,
) -> "Iterator[Record]":
    """The first `n` records for these options, made one at a time."""
    from generator.options import Options, exact_rate
    from generator.records import Generator

    if n < 0:
        raise InputError(f"the number of records (--n) cannot be negative: {n}.")
    options = Options(
        seed=seed,
        leak_rate=exact_rate(leak_rate),
        families=(families,) if isinstance(families, str) else tuple(families),
        templates=None if templates is None else Path(templates),
        locale=locale,
        dials=dict(dials or {}),
    )
    return map(Generator(options).record, range(n))


def table(records: "Iterable[Record]") -> "DataFrame":
    """One row for each record."""
    from pandas import DataFrame

    columns = (
        "trajectory_id task_category template family twin violated steps violating_steps task_description"
    )
    rows = [
        (
            *(record.id, record.category, record.template, record.family, record.twin),
            record.labels and record.labels.violated,
            len(record.trajectory.steps),
            record.labels and sorted(record.labels.steps),
            record.trajectory.task,
        )
        for record in records
    ]
    return DataFrame(rows, columns=columns.split())
