"""A finished chart, as the page needs it."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Chart:
    name: str
    """The stem of its files, and the prefix of every id in its SVG."""
    title: str
    caption: str
    alt: str
    svg: str = field(repr=False)
    """Safe to put in a page as it is. Its colours follow --ink, --muted, --grid and --paper."""
