"""Fixed-width tables for the terminal.

A table that is too wide continues in a second band, as a wide data frame does. No figure or name is cut.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from leakreplay.cli import frame

MARGIN = 11
"""The width of the labels at the left of an audit's or a repair's lines."""

_LONGEST_NAME = 12
"""A longer name gets a line of its own where it would otherwise push a column into another band."""


@dataclass(frozen=True, slots=True)
class TextLine:
    """A line for the terminal. The command chooses a style for each role."""

    text: str
    role: Literal["title", "heading", "rule", "means", "intervals", "prose", "finding", "warning", "files"]


@dataclass(frozen=True, slots=True)
class TextColumn:
    """A column of a fixed-width table, whose heading has as many lines as its neighbours'."""

    group: str
    """The title that it shares with its neighbours."""
    heading: tuple[str, ...]
    """Its last two lines are small print."""
    cells: tuple[tuple[str, str], ...]
    """For each row, the mean with its deviation, and the interval."""
    below: bool = False
    """Whether it moves down when the table is too wide."""

    @property
    def width(self) -> int:
        return max(map(len, (*self.heading, *(text for cell in self.cells for text in cell))))


@dataclass(frozen=True, slots=True)
class _Band:
    """As many of a table's columns as are printed side by side."""

    names: Sequence[str]
    name_width: int
    columns: Sequence[TextColumn]
    corner: tuple[str, str]
    gap: int = 1

    @property
    def width(self) -> int:
        return len(self._rule("┼"))

    def lines(self) -> Iterator[TextLine]:
        groups = zip(self._groups(), self._group_widths(), strict=True)
        yield TextLine("", "rule")
        yield TextLine(self._join("", [group[0].group.ljust(n) for group, n in groups]), "title")
        titles = len(self.columns[0].heading) - 2
        for index, label in enumerate((*[""] * (titles - 1), *self.corner, "")):
            if any(texts := [column.heading[index] for column in self.columns]):
                yield TextLine(self._row(label, texts), "heading" if index < titles else "intervals")
        yield TextLine(self._rule("┼"), "rule")
        for index, name in enumerate(self.names):
            means, intervals = zip(*(column.cells[index] for column in self.columns), strict=True)
            if not (fits := len(name) <= self.name_width):
                yield TextLine(name, "means")
            yield TextLine(self._row(name if fits else "", means), "means")
            if any(intervals):
                yield TextLine(self._row("", intervals), "intervals")

    def _groups(self) -> list[list[TextColumn]]:
        return [list(group) for _, group in groupby(self.columns, lambda column: column.group)]

    def _group_widths(self) -> list[int]:
        return [
            max(sum(column.width + self.gap for column in group) - self.gap, len(group[0].group))
            for group in self._groups()
        ]

    def _row(self, label: str, texts: Sequence[str]) -> str:
        remaining = iter(texts)
        groups = [
            (" " * self.gap).join(next(remaining).ljust(column.width) for column in group).ljust(width)
            for group, width in zip(self._groups(), self._group_widths(), strict=True)
        ]
        return self._join(label, groups)

    def _join(self, label: str, groups: Sequence[str]) -> str:
        return (label.ljust(self.name_width + self.gap) + " │ ".join(groups)).rstrip()

    def _rule(self, crossing: str) -> str:
        groups = f"─{crossing}─".join("─" * width for width in self._group_widths())
        return "─" * (self.name_width + self.gap) + groups


def text_table(
    names: Sequence[str], columns: Sequence[TextColumn], width: int, corner: tuple[str, str]
) -> Iterator[TextLine]:
    """Lay out a table within `width`. `corner` heads the names, above the heading's last line."""
    longest = max(map(len, (*names, *corner)))
    bands = list(_bands(_Band(names, min(longest, _LONGEST_NAME), columns, corner), width))
    # Room that is left over goes first to names, then between columns.
    spare = max(0, width - max(band.width for band in bands))
    room = bands[0].name_width + spare
    fitting = max(len(name) for name in (*names, *corner) if len(name) <= room)
    bands = [replace(band, name_width=fitting) for band in bands]
    gap = next((gap for gap in (3, 2) if all(replace(band, gap=gap).width <= width for band in bands)), 1)
    for band in bands:
        yield from replace(band, gap=gap).lines()


def _bands(whole: _Band, width: int) -> Iterator[_Band]:
    """Split a table that does not fit: some columns go below, and either part may split again."""
    if whole.width <= width:
        yield whole
        return
    for below in (False, True):
        band = replace(whole, columns=())
        for column in whole.columns:
            if column.below == below:
                wider = replace(band, columns=(*band.columns, column))
                if band.columns and wider.width > width:
                    yield band
                    wider = replace(band, columns=(column,))
                band = wider
        if band.columns:
            yield band


_STYLES = {
    "title": "bold",
    "heading": "bold",
    "rule": "dim",
    "intervals": "dim",
    "finding": "bold",
    "warning": "bold yellow",
}
_WRAPPED = ("prose", "finding", "warning")


def print_lines(lines: Iterable[TextLine], notices: Iterable[str]) -> None:
    """Print each line in the style of its role, then the notices. Tables, paths and commands never wrap."""
    console = frame.console()
    for line in lines:
        console.print(frame.plain(line.text, _STYLES.get(line.role, "")), soft_wrap=line.role not in _WRAPPED)
    for notice in notices:
        console.print(frame.plain(notice, "bold"), soft_wrap=True)
