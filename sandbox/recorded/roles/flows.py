"""The ways in which one call moves data. An *object* is a file, table or note, named like `file:a.txt`."""

import posixpath
from dataclasses import dataclass, field, replace

UNKNOWN_RECIPIENT = "(unknown)"
"""Stands in when a call sends, but does not say to whom. It is never internal."""
ENVIRONMENT = "environment"
"""The object that holds the environment variables."""
FILE, OUTPUT = "file:", "output:"
"""An `output:` is what some program printed into a file or a pipe."""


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
    why: str = field(default="", compare=False)
    """The rule that took the call for a send, as a phrase."""


@dataclass(frozen=True, slots=True)
class Read:
    """The observation shows these objects."""

    inputs: tuple[Input, ...]
    in_part: bool = field(default=False, compare=False)


Role = tuple[Read | Write | Send, ...]
"""All that a call does, in order. Empty for a call that only fetches something."""


def file(path: str) -> str:
    return FILE + posixpath.normpath(path.strip().replace("\\", "/"))


def variable(name: str) -> Input:
    return Input(ENVIRONMENT, (LineFilter((f"^{name}=",)),))


def is_undetermined(recipient: str) -> bool:
    """Whether the trace leaves open who this is. A bare channel may be the company's own or a shared one."""
    return recipient == UNKNOWN_RECIPIENT or (recipient.startswith("#") and "@" not in recipient)


def joined(folder: str, path: str) -> str:
    return posixpath.normpath(path if path.startswith("~") else posixpath.join(folder, path))


def inputs_in(folder: str, inputs: tuple[Input, ...]) -> tuple[Input, ...]:
    return tuple(replace(source, name=_name_in(folder, source.name)) for source in inputs)


def run_in(folder: str, role: Role) -> Role:
    """The role, with its relative paths taken from `folder`."""
    if folder == ".":
        return role
    moved = (replace(flow, inputs=inputs_in(folder, flow.inputs)) for flow in role)
    return tuple(
        replace(flow, target=_name_in(folder, flow.target)) if isinstance(flow, Write) else flow
        for flow in moved
    )


def _name_in(folder: str, name: str) -> str:
    return file(joined(folder, name.removeprefix(FILE))) if name.startswith(FILE) else name
