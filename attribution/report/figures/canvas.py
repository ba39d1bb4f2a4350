"""The look that all charts share. Lengths are in points, so that text can be measured and given room."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

INK, MUTED, GRID, PAPER = "#1b1f24", "#59636e", "#dde1e6", "#fefefe"
BLUE, ORANGE, GREEN = "#2f83c9", "#d9701a", "#189a74"
"""Distinct to colour-blind readers, and legible on light and dark paper."""

WIDTH = 300
"""About a column of a paper. On a phone, a point is then a little more than a pixel."""
FONT = 8.5
LINE = 1.25 * FONT
_LETTERS, _LINES = 16, 4

STYLE = {
    "font.size": FONT,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.color": INK,
    "text.parse_math": False,
    "figure.facecolor": "none",
    "axes.facecolor": "none",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.titlesize": FONT,
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left", "bottom")},
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.handletextpad": 0.4,
    "legend.handlelength": 1.4,
    "legend.labelspacing": 0.3,
    "legend.columnspacing": 1.2,
    "svg.fonttype": "none",
    "svg.hashsalt": "leakreplay",
    "pdf.fonttype": 42,
}


@dataclass(frozen=True, slots=True)
class Drawing:
    name: str
    title: str
    caption: str
    alt: str
    figure: Figure


def sheet(height: float) -> Figure:
    return Figure(figsize=(WIDTH / 72, height / 72), dpi=72)


def panel(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    whole = figure.get_figheight() * 72
    return figure.add_axes((left / WIDTH, 1 - (top + height) / whole, width / WIDTH, height / whole))


def wrapped(name: str) -> str:
    """A name in a few short lines. A very long one loses its middle, since names often differ at the end."""
    name = "".join(letter if letter.isprintable() else "�" for letter in name)
    if len(name) > (most := _LETTERS * (_LINES - 1)):
        name = f"{name[: most // 2]}…{name[-most // 2 :]}"
    return fill(name, _LETTERS)


def extent(text: str) -> tuple[float, float]:
    lines, font = text.split("\n"), FontProperties(size=FONT)
    widths = (text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines)
    return max(widths), LINE * len(lines)


def margin(labels: Sequence[str], least_pitch: float) -> tuple[float, float]:
    """The room that row labels need on the left, and the distance from one row to the next."""
    widths, heights = zip(*map(extent, labels), strict=True)
    return max(widths) + 10, max(least_pitch, max(heights) + 4)


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels, color=INK)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def share(value: float) -> str:
    return f"{value:.2f}".removeprefix("0")
