"""A report as one HTML file that needs no network."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import metadata
from importlib.resources import files
from typing import TYPE_CHECKING

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from attribution.report.headline import Headline
from sandbox.matching import Mask, Matcher
from sandbox.protection import Protection

if TYPE_CHECKING:
    from attribution.report.figures import Chart

_PACKAGES = ("leakreplay", "numpy", "faker", "python-sat", "matplotlib")
"""Those whose version can change a figure."""


@dataclass(frozen=True, slots=True)
class HtmlColumn:
    """A column's heading. Neighbours with the same `group` stand under one title."""

    group: str
    title: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class HtmlRow:
    """A row of a page's table."""

    name: str
    cells: Sequence[tuple[str, str]]
    """Each a value, and the small print below it."""
    muted: bool = False
    meaning: str = ""
    """Stands beside the name."""
    bars: Sequence[float | None] = ()
    """For each cell, the share to draw below its value."""


@dataclass(frozen=True, slots=True)
class HtmlTable:
    """A page's table, with the notes and the glossary below it."""

    title: str
    corner: str
    columns: Sequence[HtmlColumn]
    rows: Sequence[HtmlRow]
    notes: Sequence[str] = ()
    terms: Sequence[tuple[str, str]] = ()

    @property
    def group_starts(self) -> dict[int, int]:
        """From the first column of each group to the number of columns in it."""
        groups = [column.group for column in self.columns]
        return {groups.index(group): groups.count(group) for group in dict.fromkeys(groups)}

    @property
    def by_group(self) -> Iterator["HtmlTable"]:
        """A table for each group of columns, without the small print. Paper cannot scroll."""
        for first, count in self.group_starts.items():
            part = slice(first, first + count)
            rows = [replace(row, cells=row.cells[part]) for row in self.rows]
            yield HtmlTable(self.title, self.corner, self.columns[part], rows)


@dataclass(frozen=True, slots=True)
class ReportPage:
    """All that a report shows."""

    command: str
    headline: Headline
    table: HtmlTable | Markup
    """The results: figures, or sections of the command's own."""
    viewer: Markup
    settings: Mapping[str, str]
    warnings: Sequence[str] = ()
    charts: Sequence["Chart"] = ()
    links: Sequence[str] = ()
    """Files beside the report, by relative path."""
    short_table: HtmlTable | None = None
    """The few figures that stand on the first screen."""
    overview: HtmlTable | None = None
    """Every strategy in each condition, folded away below them."""
    introduction: str = ""
    """What was compared, in plain words."""
    conditions: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By its heading, each one's name and meaning."""
    chart_terms: Mapping[str, Sequence[tuple[str, str]]] = field(default_factory=dict)
    """By a chart's name, the words in it that need explaining."""
    further_tables: Sequence[HtmlTable] = ()
    """Folded away below `table`."""


def protection_settings(protection: Protection) -> dict[str, str]:
    """Describe the protection among a page's settings, without any secret's value."""
    policy = protection.policy
    counts = {
        "secrets": protection.secrets,
        "allowances": policy.allowed,
        "joint rules": policy.joint_rules,
    }
    settings = {
        "Internal domains": ", ".join(policy.internal),
        "Also given": ", ".join(f"{name}: {len(given):,}" for name, given in counts.items() if given),
        "Protected values": "shown (--reveal)" if protection.reveal else "masked, except in generated runs",
    }
    return {name: value for name, value in settings.items() if value}


def render(page: ReportPage, protection: Protection | None = None) -> str:
    """Render a page as HTML, with each given secret masked even in a name or a path.

    The viewer is markup, and arrives masked.
    """
    protection = protection or Protection()
    mask = protection.redactor(Matcher(protection.secrets)).mask
    style, versions = Markup(_source("report.css")), ", ".join(_versions())
    return str(render_template("report", mask, page=page, style=style, versions=versions))


def render_template(name: str, mask: Mask, **values: object) -> Markup:
    """Render a template. Every text that it puts into the page passes through `mask`, unless it is markup."""

    def finalize(value: object) -> object:
        return mask(value) if isinstance(value, str) and not isinstance(value, Markup) else value

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, finalize=finalize, trim_blocks=True, lstrip_blocks=True
    )
    return Markup(environment.from_string(_source(f"{name}.html.jinja")).render(values))


def _source(name: str) -> str:
    return files("leakreplay_templates").joinpath(f"report/{name}").read_text(encoding="utf-8")


def _versions() -> Iterator[str]:
    for package in _PACKAGES:
        # A checkout runs without being installed.
        with suppress(metadata.PackageNotFoundError):
            yield f"{package} {metadata.version(package)}"
    yield f"Python {platform.python_version()}"
