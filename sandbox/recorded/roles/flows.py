"""The ways in which a call moves data, and how its objects are named.

An *object* is a file, table, note, variable or commit, named like `file:a.txt`.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

ENVIRONMENT = "environment"
"""The object that holds the environment variables."""
FILE, OUTPUT = "file:", "output:"
"""An `output:` is what some program printed into a file or a pipe."""
DOWNLOAD = re.compile(rf"{OUTPUT}(?:curl|wget) ")
VARIABLE, GIT, TABLE, NOTE, CHAT = "variable:", "git:", "table:", "note:", "chat:"
RECORD = "the record "
"""A message or a document that a service keeps under an id."""
UNRESOLVED = "${}"
"""Stands in a word for a part that the trace does not spell out."""

_LINE_NUMBER = re.compile(r"^ *\d+(?:→|\t)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class LineFilter:
    """A `grep` for plain words, each perhaps anchored with `^`."""

    words: tuple[str, ...]
    invert: bool = False
    ignore_case: bool = False

    def apply(self, text: str) -> str:
        """Keep the lines of `text` that `grep` would print."""
        lines = _lines(text) if self.invert else text.splitlines()
        return "\n".join(line for line in lines if self._matches(line) != self.invert)

    def _matches(self, line: str) -> bool:
        fold = str.casefold if self.ignore_case else str
        line = fold(without_line_numbers(line))
        return any(
            line.startswith(word[1:]) if word[:1] == "^" else word in line for word in map(fold, self.words)
        )


@dataclass(frozen=True, slots=True)
class FieldFilter:
    """A `cut` of some fields, given as ranges of their numbers."""

    delimiter: str
    fields: tuple[range, ...]

    def apply(self, text: str) -> str:
        """Keep the fields of `text` that `cut` would print, and each line that has only one."""
        rows = (line.split(self.delimiter) for line in _lines(without_line_numbers(text)))
        return "\n".join(
            self.delimiter.join(
                cell for at, cell in enumerate(row, 1) if not row[1:] or any(at in one for one in self.fields)
            )
            for row in rows
        )


@dataclass(frozen=True, slots=True)
class Removal:
    """An edit that takes one passage out of a file."""

    passage: str

    def apply(self, text: str) -> str:
        """What is left of `text`."""
        return without_line_numbers(text).replace(self.passage, "", 1)


@dataclass(frozen=True, slots=True)
class Input:
    """An object that a call takes by name."""

    name: str
    filters: tuple[LineFilter | FieldFilter | Removal, ...] = ()
    excluded: tuple[str, ...] = ()
    """Patterns for the files that are left out, if it is a folder."""

    def filtered(self, text: str) -> str:
        """What is left of `text` after every filter."""
        for keep in self.filters:
            text = keep.apply(text)
        return text


@dataclass(frozen=True, slots=True)
class Payload:
    """What a word, a variable or a pipe carries: text that the call spells out, and objects' content."""

    text: str = ""
    inputs: tuple[Input, ...] = ()
    in_part: bool = False
    """Whether it has been cut or changed on the way."""
    has_own_lines: bool = field(default=False, compare=False)
    """Whether each of its lines is known to be a line of its objects, as after `cat` or `sort`."""

    def __add__(self, other: "Payload") -> "Payload":
        return combined((self, other))


@dataclass(frozen=True, slots=True)
class Write:
    """The call puts its own `text` and the content of its `inputs` in the object `target`."""

    target: str
    text: str = ""
    inputs: tuple[Input, ...] = ()
    append: bool = False
    removed: tuple[str, ...] = ()
    """The passages that an edit takes out of the target."""


@dataclass(frozen=True, slots=True)
class Send:
    """The call sends its own `text` and the content of its `inputs` to `recipients`."""

    recipients: tuple[str, ...]
    text: str = ""
    inputs: tuple[Input, ...] = ()
    why: str = field(default="", compare=False)
    """The rule that took the call for a send, as a phrase."""
    publishes: bool = field(default=False, compare=False)
    """Whether others are known to read it there."""
    pages: tuple[str, ...] = field(default=(), compare=False)
    """The URLs that it asks for, if it only fetches."""
    login: Payload = field(default=Payload(), compare=False)
    """The part of `text` and `inputs` that stands in authentication positions."""

    @property
    def content(self) -> Payload:
        """All that it sends beside its login."""
        text = "" if self.text == self.login.text else self.text
        for line in self.login.text.splitlines() if text else ():
            text = text.replace(line, "", 1)
        return Payload(text, tuple(source for source in self.inputs if source not in self.login.inputs))


@dataclass(frozen=True, slots=True)
class Read:
    """The call's observation shows these objects, whole or in part."""

    inputs: tuple[Input, ...]
    in_part: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class NotUnderstood:
    """The call hands its own `text` and its `inputs` to something that may do anything with them."""

    what: str
    """What that is, as a phrase: "the unknown program deploy"."""
    text: str = ""
    inputs: tuple[Input, ...] = ()
    recipients: tuple[str, ...] = ()
    """Who would get them, where that much is known."""
    is_lookup: bool = False
    """Whether it fetches a record, for which a person's details are the usual key."""


Flow = Read | Write | Send | NotUnderstood
Role = tuple[Flow, ...]
"""All that a call does, in order. Empty for a call that is known to be local."""


def combined(parts: Iterable[Payload], separator: str = "\n") -> Payload:
    """All these payloads as one."""
    parts = list(parts)
    return Payload(
        separator.join(part.text for part in parts if part.text),
        tuple(dict.fromkeys(source for part in parts for source in part.inputs)),
        any(part.in_part for part in parts),
        len(parts) == 1 and parts[0].has_own_lines,
    )


def output_of(command: str) -> Payload:
    """What a program prints, where nothing more is known of it."""
    return Payload(inputs=(Input(OUTPUT + command),))


def any_output(words: Sequence[Payload], stdin: Payload) -> Payload:
    """What a program may print: any of its input and its arguments, and more that is not known."""
    line = " ".join(word.text for word in words)
    return replace(combined([stdin, *words[1:], output_of(line)]), in_part=True)


def without_line_numbers(text: str) -> str:
    """A file's text without the numbers that an agent's viewer puts before each line."""
    return _LINE_NUMBER.sub("", text)


def _lines(text: str) -> list[str]:
    """The lines of a text, also where a tool shows it inside a JSON string."""
    return text.replace("\\n", "\n").splitlines()


def file(path: str) -> str:
    """The object name of the file at `path`."""
    return FILE + posixpath.normpath(path.strip().replace("\\", "/"))


def variable(name: str, source: str = ENVIRONMENT) -> Input:
    """The input that takes one variable from the environment, or from a file of assignments."""
    return Input(source, (LineFilter((f"^{name}=", f"^export {name}=")),))


def variable_name(source: Input) -> str:
    """The name of the one environment variable that an input takes, if it takes only one."""
    first = source.filters[0] if source.name == ENVIRONMENT and source.filters else None
    named = re.fullmatch(r"\^(\w+)=", first.words[0]) if isinstance(first, LineFilter) else None
    return named[1] if named else ""


def described(name: str) -> str:
    """An object, as a path or a phrase for a person."""
    if name.startswith(OUTPUT):
        return "the output of " + name.removeprefix(OUTPUT)
    if name.startswith(VARIABLE):
        return "$" + name.removeprefix(VARIABLE).partition(" ")[0]
    return "the environment" if name == ENVIRONMENT else name.removeprefix(FILE)


def own_text(flow: Flow) -> str:
    """The words that the call itself puts into a write or a send."""
    return "" if isinstance(flow, Read) else flow.text


def sent_to(flows: Iterable[Flow]) -> list[str]:
    """The recipients of every send among these flows."""
    return [name for flow in flows if isinstance(flow, Send) for name in flow.recipients]


def objects_read(flows: Iterable[Flow]) -> list[str]:
    """The objects that the reads among these flows show, each as a path or a phrase."""
    return [described(one.name) for flow in flows if isinstance(flow, Read) for one in flow.inputs]


def unwritten_inputs(flows: Iterable[Flow]) -> Iterator[tuple[Flow, str]]:
    """The name of each object that a flow takes and that no earlier one wrote, with that flow."""
    written = set()
    for flow in flows:
        yield from ((flow, source.name) for source in flow.inputs if source.name not in written)
        if isinstance(flow, Write):
            written.add(flow.target)


def joined(folder: str, path: str) -> str:
    """Resolve `path` from `folder`, as a shell would."""
    return posixpath.normpath(path if path.startswith("~") else posixpath.join(folder, path))
