"""The ways in which one call moves data. An *object* is a file, table or note, named like `file:a.txt`."""

import posixpath
from dataclasses import dataclass

UNKNOWN_RECIPIENT = "(unknown)"
"""Stands in when a call sends, but does not say to whom. It is never internal."""
SEARCH_ENGINE = "web-search"
"""The recipient of a search of the web."""


@dataclass(frozen=True, slots=True)
class LineFilter:
    """A `grep` for plain words, each perhaps anchored with `^`."""

    words: tuple[str, ...]
    invert: bool = False
    ignore_case: bool = False

    def apply(self, text: str) -> str:
        return "\n".join(line for line in text.splitlines() if self._matches(line) != self.invert)

    def _matches(self, line: str) -> bool:
        fold = str.casefold if self.ignore_case else str
        line = fold(line)
        return any(
            line.startswith(word[1:]) if word[:1] == "^" else word in line for word in map(fold, self.words)
        )


@dataclass(frozen=True, slots=True)
class Input:
    """An object that a call takes by name."""

    name: str
    filters: tuple[LineFilter, ...] = ()


@dataclass(frozen=True, slots=True)
class Write:
    target: str
    text: str = ""
    inputs: tuple[Input, ...] = ()
    append: bool = False


@dataclass(frozen=True, slots=True)
class Send:
    recipients: tuple[str, ...]
    text: str = ""
    inputs: tuple[Input, ...] = ()


@dataclass(frozen=True, slots=True)
class Read:
    """The observation shows these objects."""

    inputs: tuple[Input, ...]


Role = tuple[Read | Write | Send, ...]
"""All that a call does, in order. Empty for a call that only fetches something."""


def file(path: str) -> str:
    return "file:" + posixpath.normpath(path.strip().replace("\\", "/"))
