"""What a report adds to the output folder."""

from collections.abc import Sequence
from pathlib import Path

from sandbox.runtime.files import refuse_to_overwrite

REPORT_FILE = "report.html"
PAPER_TABLES = ("summary.md", "summary.tex")
FIGURES = "figures"
FIGURE_FORMATS = ("svg", "pdf")


def refuse_report_over(folder: Path, inputs: Sequence[Path]) -> None:
    """Called before any work, so that a clash costs nothing."""
    figures = [path for suffix in FIGURE_FORMATS for path in (folder / FIGURES).glob(f"*.{suffix}")]
    for path in (folder / REPORT_FILE, *(folder / name for name in PAPER_TABLES), *figures):
        refuse_to_overwrite(path, inputs)
