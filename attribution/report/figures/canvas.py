"""The look that all charts share, and their export, which gives the same bytes on every run.

Lengths are in points, so that text can be measured and given room.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill
from xml.etree import ElementTree

from fontTools import subset
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from attribution.report.folder import FIGURE_FORMATS, FIGURES
from sandbox.files.outputs import Outputs

INK, MUTED, GRID, PAPER = "#1b1f24", "#59636e", "#dde1e6", "#fefefe"
BLUE, ORANGE, GREEN = "#2f83c9", "#d9701a", "#189a74"
"""Distinct to colour-blind readers, and legible on light and dark paper."""

WIDTH = 300
"""About a column of a paper. On a phone, a point is then a little more than a pixel."""
FONT = 8.5
LINE = 1.25 * FONT
_LABEL_WIDTH, _LABEL_LINES = 16, 4
_FOOT_WIDTH = 60

_THEME = {INK: "--ink", MUTED: "--muted", GRID: "--grid", PAPER: "--paper"}
_SVG_STYLE = "display:block;width:100%;max-width:32rem;height:auto;margin-inline:auto;stroke-linejoin:round"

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
    "axes.titley": 1.0,  # Left open, it is found by laying out the axes once more for each file.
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
    """A matplotlib figure, with the words that go with it."""

    name: str
    title: str
    caption: str
    alt: str
    figure: Figure


def new_figure(height: float, conditions: str) -> Figure:
    """Make a figure of the standard width. Its foot names the conditions, as its file has no caption."""
    foot = "\n".join(fill(line, _FOOT_WIDTH) for line in conditions.splitlines())
    whole = height + text_size(foot)[1] + 6
    figure = Figure(figsize=(WIDTH / 72, whole / 72), dpi=72)
    figure.text(0.5, 2 / whole, foot, color=MUTED, ha="center", va="bottom")
    return figure


def add_panel(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Add axes, placed from the figure's top left corner."""
    whole = figure.get_figheight() * 72
    return figure.add_axes((left / WIDTH, 1 - (top + height) / whole, width / WIDTH, height / whole))


def wrap_label(name: str) -> str:
    """Wrap a name into a few short lines. A very long one loses its middle, as names differ at the end."""
    name = "".join(letter if letter.isprintable() else "�" for letter in name)
    if len(name) > (most := _LABEL_WIDTH * (_LABEL_LINES - 1)):
        name = f"{name[: most // 2]}…{name[-most // 2 :]}"
    if len(name) > _LABEL_WIDTH:
        # A tab marks where a name such as module:my_function may break.
        name = name.replace(":", ":\t").replace("_", "_\t")
    return fill(name, _LABEL_WIDTH, expand_tabs=False, replace_whitespace=False).replace("\t", "")


def text_size(text: str) -> tuple[float, float]:
    """Measure the width and height of a text."""
    lines, font = text.split("\n"), FontProperties(size=FONT)
    widths = (text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines)
    return max(widths), LINE * len(lines)


def label_room(labels: Sequence[str], least_pitch: float) -> tuple[float, float]:
    """The room that row labels need on the left, and the distance from one row to the next."""
    widths, heights = zip(*map(text_size, labels), strict=True)
    return max(widths) + 10, max(least_pitch, max(heights) + 4)


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Label the rows, from the top down."""
    axes.set_yticks(range(len(labels)), labels, color=INK)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def format_share(value: float) -> str:
    """Format a share without its leading zero."""
    return f"{value:.2f}".removeprefix("0")


def export(drawings: Sequence[Drawing], folder: Path | None, outputs: Outputs) -> list[str]:
    """Save drawings as SVG and PDF if there is a folder, and give the SVG of each for use inside a page."""
    svgs = [_svg(drawing.figure) for drawing in drawings]
    if folder is not None:
        with TemporaryDirectory(ignore_cleanup_errors=True) as fonts:
            _use_subset_fonts([drawing.figure for drawing in drawings], Path(fonts))
            for drawing, svg in zip(drawings, svgs, strict=True):
                _save(drawing, svg, folder / FIGURES / drawing.name, outputs)
    return [_inline(svg, drawing) for drawing, svg in zip(drawings, svgs, strict=True)]


def _svg(figure: Figure) -> str:
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if not axis.get_label_text():
            axis.set_label_coords(0, 0)  # Or every tick is measured, to place a label that is not there.
    svg = StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return svg.getvalue()


def _save(drawing: Drawing, svg: str, stem: Path, outputs: Outputs) -> None:
    with outputs.open(stem.with_suffix(".svg"), FIGURE_FORMATS["svg"]) as text:
        text.write(svg)
    with outputs.open(stem.with_suffix(".pdf"), FIGURE_FORMATS["pdf"], binary=True) as binary:
        drawing.figure.savefig(binary, format="pdf", metadata={"Title": drawing.title, "CreationDate": None})


def _use_subset_fonts(figures: Sequence[Figure], folder: Path) -> None:
    """Set the text of drawn figures in copies of its fonts that hold only the letters in use.

    matplotlib parses the whole of each font that it embeds, for each PDF, which takes longer than drawing.
    """
    by_font = defaultdict(list)
    for text in (text for figure in figures for text in figure.findobj(Text) if text.get_text()):
        by_font[findfont(text.get_fontproperties())].append(text)
    for font, texts in by_font.items():
        options = subset.Options(legacy_kern=True, name_IDs=["*"], glyph_names=True)
        options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
        subsetter, copy = subset.Subsetter(options), folder / Path(font).name
        # "lp" is what matplotlib measures the height of a line by.
        subsetter.populate(text="lp" + "".join(text.get_text() for text in texts))
        with subset.load_font(font, options) as loaded:
            subsetter.subset(loaded)
            loaded.save(copy)
        for text in texts:
            text.get_fontproperties().set_file(copy)


def _inline(svg: str, drawing: Drawing) -> str:
    """Adapt an SVG to a page. Only attributes change, so a name that looks like a colour or an id stays."""
    root = ElementTree.fromstring(svg)
    for element in list(root.iter()):
        element.tag = _without_namespace(element.tag)
        # matplotlib's one style rule would apply to the whole page.
        element[:] = [child for child in element if _without_namespace(child.tag) != "style"]
        element.attrib = {
            _without_namespace(key): _inline_attribute(_without_namespace(key), value, drawing.name)
            for key, value in element.items()
        }
    root.attrib = {
        "viewBox": root.attrib["viewBox"],
        "role": "img",
        "aria-label": drawing.alt,
        "style": _SVG_STYLE,
    }
    return ElementTree.tostring(root, encoding="unicode")


def _without_namespace(name: str) -> str:
    return name.rpartition("}")[2]


def _inline_attribute(key: str, value: str, prefix: str) -> str:
    match key:
        case "id":
            return f"{prefix}-{value}"
        case "href" | "clip-path":
            return value.replace("#", f"#{prefix}-")
        case "style":
            return re.sub("|".join(_THEME), lambda colour: f"var({_THEME[colour[0]]}, {colour[0]})", value)
    return value
