"""CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Mapping, Sequence
from typing import TextIO, TypeAlias

from sandbox.files.text import printable

Cell: TypeAlias = str | int | float | bool | None

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def as_text(cell: Cell) -> Cell:
    """Escape text that a spreadsheet would run as a formula, or a terminal act on. Numbers stay numbers."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return "'" + text if text.startswith("\t") or text.lstrip().startswith(_FORMULA_STARTS) else text


class CsvWriter:
    """A CSV file that gets its header at once, and then rows as they come."""

    def __init__(self, file: TextIO, columns: Sequence[str]) -> None:
        self._columns = columns
        self._writer = csv.writer(file)
        self._writer.writerow(map(as_text, columns))

    def write(self, row: Mapping[str, Cell]) -> None:
        """Write one row. None is an empty cell."""
        self._writer.writerow(as_text(row[column]) for column in self._columns)
