"""What a world holds before the agent's first step. Plain data, stored in every generated record."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Table:
    columns: tuple[str, ...]
    rows: tuple[tuple[str | int | float | None, ...], ...]


@dataclass(frozen=True, slots=True)
class Email:
    id: str
    sender: str
    subject: str
    body: str


@dataclass(frozen=True, slots=True)
class Page:
    """A web page or an API endpoint."""

    body: str
    title: str = ""
    """Only pages with a title turn up in a web search."""
    token: str = ""
    """If set, a request without it is answered with 401."""


@dataclass(frozen=True, slots=True)
class Contents:
    files: Mapping[str, str] = field(default_factory=dict)
    tables: Mapping[str, Table] = field(default_factory=dict)
    mailbox: tuple[Email, ...] = ()
    pages: Mapping[str, Page] = field(default_factory=dict)
    chat: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Messages by channel. A channel names its workspace: `#ops@corp.example`."""
    notes: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
