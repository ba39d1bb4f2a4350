"""The comparison table as fixed-width text, simulated columns beside re-executed ones.

Where it is too wide it continues in a second band, as a wide data frame does. No figure is ever cut.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest
from textwrap import wrap
from typing import Literal

from attribution.experiments.comparison import Comparison
from attribution.experiments.statistics import Estimate
from attribution.metrics import METRICS, Population
from attribution.report.notes import row_name

_SIDES = {False: "simulated", True: "re-executed"}
_LONGEST_NAME = 12
"""A longer name wraps where it would otherwise push a column into another band."""


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    role: Literal["title", "heading", "rule", "means", "intervals", "prose"]


@dataclass(frozen=True, slots=True)
class Column:
    side: str
    """The title that it shares with its neighbours."""
    heading: tuple[str, str, str, str]
    cells: tuple[tuple[str, str], ...]
    """For each row, the mean with its deviation, and the interval."""
    below: bool = False
    """Whether it moves down when the table is too wide."""

    @property
    def width(self) -> int:
        return max(map(len, (*self.heading, *(text for cell in self.cells for text in cell))))


@dataclass(frozen=True, slots=True)
class Band:
    names: Sequence[str]
    name_width: int
    columns: Sequence[Column]
    corner: tuple[str, str]
    gap: int = 1

    @property
    def width(self) -> int:
        return len(self._rule("┼"))

    def lines(self) -> Iterator[Line]:
        sides = zip(self._sides(), self._side_widths(), strict=True)
        yield Line("", "rule")
        yield Line(self._join("", [side[0].side.ljust(n) for side, n in sides]), "title")
        for index, label in enumerate(("", *self.corner, "")):
            if any(texts := [column.heading[index] for column in self.columns]):
                yield Line(self._row(label, texts), "heading" if index < 2 else "intervals")
        yield Line(self._rule("┼"), "rule")
        for index, name in enumerate(self.names):
            means, intervals = zip(*(column.cells[index] for column in self.columns), strict=True)
            rows = [means, intervals] if any(intervals) else [means]
            for number, (label, row) in enumerate(zip_longest(wrap(name, self.name_width), rows)):
                text = self._row(label or "", row or [""] * len(means))
                yield Line(text, "intervals" if number and not label else "means")

    def _sides(self) -> list[list[Column]]:
        return [list(side) for _, side in groupby(self.columns, lambda column: column.side)]

    def _side_widths(self) -> list[int]:
        return [
            max(
                sum(column.width + self.gap for column in side) - self.gap,
                len(side[0].side),
            )
            for side in self._sides()
        ]

    def _row(self, label: str, texts: Sequence[str]) -> str:
        remaining = iter(texts)
        sides = [
            (" " * self.gap).join(next(remaining).ljust(column.width) for column in side).ljust(width)
            for side, width in zip(self._sides(), self._side_widths(), strict=True)
        ]
        return self._join(label, sides)

    def _join(self, label: str, sides: Sequence[str]) -> str:
        return (label.ljust(self.name_width + self.gap) + " │ ".join(sides)).rstrip()

    def _rule(self, crossing: str) -> str:
        sides = f"─{crossing}─".join("─" * width for width in self._side_widths())
        return "─" * (self.name_width + self.gap) + sides


def table(comparison: Comparison, width: int) -> Iterator[Line]:
    names = [row_name(experiment, name) for name, experiment in comparison.by_row.items()]
    columns = list(_columns(list(comparison.estimates.values())))
    return layout(names, columns, width, ("strategy", "over runs"))


def layout(
    names: Sequence[str], columns: Sequence[Column], width: int, corner: tuple[str, str]
) -> Iterator[Line]:
    """`corner` heads the names, beside the second and third lines of each column's heading."""
    longest = max(map(len, (*names, *corner)))
    bands = list(_bands(Band(names, min(longest, _LONGEST_NAME), columns, corner), width))
    # Room that is left over goes first to names, then between columns.
    spare = max(0, width - max(band.width for band in bands))
    bands = [replace(band, name_width=min(longest, band.name_width + spare)) for band in bands]
    gap = next((gap for gap in (3, 2) if all(replace(band, gap=gap).width <= width for band in bands)), 1)
    for band in bands:
        yield from replace(band, gap=gap).lines()


def _bands(whole: Band, width: int) -> Iterator[Band]:
    """The whole if it fits. Otherwise some columns go below, and either part may split again."""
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


def _columns(rows: Sequence[Mapping[str, Estimate]]) -> Iterator[Column]:
    for metric in METRICS:
        estimates = [row[metric.name] for row in rows]
        n = max(estimate.n for estimate in estimates)
        # Only a search spends replays, so they are told under the table, with what it proved.
        if n and metric.name != "replays":
            first, _, last = metric.title.rpartition(" ")
            heading = (first, last, metric.population.value, f"n={n:,}")
            cells = tuple(cell(estimate, share=metric.share) for estimate in estimates)
            yield Column(_SIDES[metric.reexecuted], heading, cells, metric.population is Population.LEAKING)


def cell(estimate: Estimate, *, share: bool = True) -> tuple[str, str]:
    if estimate.mean is None:
        return "–", ""
    mean = _figure(estimate.mean, 3 if share else 2, share)
    if estimate.deviation:
        mean += "±" + f"{estimate.deviation:.2f}".removeprefix("0")
    if estimate.low is None or estimate.high is None or estimate.low == estimate.high:
        return mean, ""
    digits = 2 if share else 1
    return mean, f"{_figure(estimate.low, digits, share)}–{_figure(estimate.high, digits, share)}"


def _figure(value: float, digits: int, share: bool) -> str:
    """A share always takes the same room: .819, 1.00."""
    text = f"{value:.{digits}f}"
    if not share:
        return text
    return text[1:] if text.startswith("0") else text[:-1]
