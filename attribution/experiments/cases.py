"""cases.csv and all_cases.csv: written a row at a time, and read back only on request."""

import csv
import io
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from attribution.experiments.evaluate import Evaluation
from attribution.experiments.settings import without_control
from attribution.metrics import COLUMNS, REPAIRED_WORST, Case, values_of
from sandbox.errors import InputError
from sandbox.files.outputs import OutputKind, Outputs
from sandbox.files.spreadsheet import as_text

if TYPE_CHECKING:
    import pandas as pd

_STEPS = ("erased", "masked")
_TEXT = (
    *("trajectory_id", "template", "family", "strategy", *_STEPS),
    *("status", "model", "failure", "cut_off", "agent"),
)
_DERIVED = ("contained", "repaired", REPAIRED_WORST)
_NULLABLE_FLAGS = ("violated", "fcr", "task_done", "task_broken")
_ABSENT_ON_FAILURE = ("projected_ok", "leaked", "residue")
_STEP_LISTS = [COLUMNS.index(name) for name in _STEPS]
_FREE_TEXT = [COLUMNS.index(name) for name in _TEXT if name not in _STEPS]

_same_case = attrgetter("strategy", "repeat", "sample")

HEADER = ",".join((*COLUMNS, *_DERIVED)) + csv.excel.lineterminator
CASES = OutputKind.of_table(
    "table of cases", "trajectory_id strategy knows_truth repeat erased projected_risk"
)


def case_lines(evaluations: Sequence[Evaluation], *, all_cases: bool) -> list[str]:
    """Format one record's rows of cases.csv and, if asked, of all_cases.csv."""
    main, counted = evaluations[0].condition, without_control([each.condition for each in evaluations])
    judged = (case for each in evaluations if each.condition in counted for case in each.cases)
    unrepaired = {_same_case(case) for case in judged if case.repaired is False}
    lines = _lines(
        (case for each in evaluations if each.condition == main for case in each.cases), unrepaired
    )
    if not all_cases:
        return [lines]
    others = (case for each in evaluations if each.condition != main for case in each.cases)
    return [lines, lines + _lines(others, unrepaired)]


def _lines(cases: Iterable[Case], unrepaired: Set[object]) -> str:
    """Format cases so that they are safe to open in a spreadsheet."""
    text = io.StringIO()
    writer = csv.writer(text)
    for case in cases:
        row = list(values_of(case))
        for column in _STEP_LISTS:
            row[column] = " ".join(map(str, row[column]))
        for column in _FREE_TEXT:
            row[column] = row[column] and as_text(row[column])
        everywhere = case.repaired and _same_case(case) not in unrepaired
        writer.writerow((*row, case.contained, case.repaired, everywhere))
    return text.getvalue()


class CasesFile:
    """A file of cases: in the output folder, or in a temporary one that goes with this object."""

    def __init__(self, folder: Path | None, name: str = "cases.csv") -> None:
        self.is_temporary = folder is None
        if folder is None:
            folder = Path(tempfile.mkdtemp(prefix="leakreplay-"))
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.path = folder / name
        self._absolute = self.path.absolute()
        self._written: tuple[int, int, int] | None = None

    @contextmanager
    def open(self, outputs: Outputs) -> Iterator[TextIO]:
        """Open it for its rows, with the header written."""
        with outputs.open(self.path, CASES) as file:
            file.write(HEADER)
            yield file

    def mark_finished(self) -> None:
        """Note the finished file, so that a later run's cases are never taken for these."""
        self._written = self._identity()

    def load(self) -> "pd.DataFrame":
        """Read the cases back, unless the file has changed since `mark_finished`."""
        import pandas as pd

        if self._identity() != self._written:
            raise InputError(f"{self.path} has changed since this comparison. Give each run its own folder.")
        flags = (*_NULLABLE_FLAGS, *_ABSENT_ON_FAILURE, *_DERIVED)
        table = pd.read_csv(
            self._absolute,
            converters=dict.fromkeys(_TEXT, _unescaped),
            dtype=dict.fromkeys(flags, "boolean") | {"opacity": "Int64"},
            # An id such as "NA" is text, and so is an empty set of steps.
            keep_default_na=False,
            na_values={column: [""] for column in (*flags, "f1", "projected_risk", "utility", "opacity")},
        )
        for name in _STEPS:
            table[name] = pd.Series([tuple(map(int, steps.split())) for steps in table[name]], dtype=object)
        return table

    def _identity(self) -> tuple[int, int, int] | None:
        if not self._absolute.exists():
            return None
        status = self._absolute.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns


def _unescaped(cell: str) -> str:
    """The text as it was before it was made safe for spreadsheets."""
    return cell[1:] if as_text(cell[1:]) == cell else cell
