"""Rewriting a file with some of its traces edited, and everything else as it was."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from math import inf
from pathlib import Path
from typing import Self, cast

from sandbox.errors import InputError
from sandbox.files.documents import escape_line_breaks, too_deep
from sandbox.files.spool import ForwardText, Spool, TextSnapshot
from sandbox.files.text import opened, shown_name
from sandbox.record import Record
from sandbox.traces.catalogue import FORMATS
from sandbox.traces.grouping import Grouper, ValueGroup
from sandbox.traces.native import dump_record
from sandbox.traces.protocol import Edit, TraceFormat, WritableFormat
from sandbox.traces.reading import Trace, find_records
from sandbox.trajectory import Json, Trajectory

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_SCALAR = re.compile(rf"{_STRING}|-?(?:\d[\d.eE+-]*|Infinity)")
_FIRST_KEY = re.compile(rf"{_STRING}([ \t]*:[ \t]*)")
_BREAK = re.compile(r"(\r\n|\r|\n)([ \t]*)(?=\S)")


@dataclass(frozen=True, slots=True)
class StoredTrace:
    """A trace that can be rewritten, with the text and the values that hold it in its file."""

    trace: Trace
    text: str
    group: ValueGroup
    format: WritableFormat
    line_end: str
    """The file's own."""

    @property
    def value(self) -> Json:
        """Its JSON: one value, or the list of its events."""
        return cast("Json", self.group.document.value)


@dataclass(frozen=True, slots=True)
class Replacement:
    """The text that takes the place of a file's text between two offsets."""

    start: int
    end: int
    text: str

    @classmethod
    def of(cls, stored: StoredTrace, text: str) -> Self:
        """Put a text in a trace's place."""
        return cls(stored.group.start, stored.group.end, text)


def rewrite_traces(
    path: Path | str, edit_for: Callable[[Trace], Edit | None], *, formats: Sequence[TraceFormat] = FORMATS
) -> bytes:
    """Return a whole file with its traces edited. One that `edit_for` gives no edit for stays byte for byte.

    Raises:
        InputError: The file holds a read-only format, or anything unreadable, which could hide a leak.
    """
    with closing(Spool[bytes]()) as spool, opened(path) as file:
        source, replacements = TextSnapshot(file, shown_name(path), spool), []
        for stored in stored_traces(source, Path(path), formats):
            if isinstance(stored, InputError):
                raise stored
            if isinstance(stored, Trace):
                raise audit_only(stored)
            if (text := edited_text(stored, edit_for(stored.trace))) != stored.text:
                replacements.append(Replacement.of(stored, text))
        return b"".join(with_replacements(source, replacements))


def stored_traces(
    source: TextSnapshot, path: Path, formats: Sequence[TraceFormat] = FORMATS, folder: Path | None = None
) -> Iterator[StoredTrace | Trace | InputError]:
    """Yield the traces of a file one at a time, and its faults. One in a read-only format is a `Trace`."""
    return _stored_in(source.text, path, formats, folder)


def as_stored(trajectory: Trajectory) -> StoredTrace:
    """Give a trajectory as a file of records would hold it."""
    text = dump_record(Record(trajectory))
    (stored,) = _stored_in(lambda: iter([text]), Path("trajectory"), FORMATS, None)
    if isinstance(stored, InputError):
        raise stored
    return cast("StoredTrace", stored)


def audit_only(trace: Trace) -> InputError:
    """Make the error for a trace in a format that cannot be written."""
    plural = trace.format if trace.format.endswith("s") else f"{trace.format} traces"
    return InputError(
        f"{trace.where}: {plural} are audit-only: they are a log of a run, not a history to resume "
        "from. Repair the agent's own messages instead."
    )


def edited_text(stored: StoredTrace, edit: Edit | None) -> str:
    """Return what takes the place of a trace's text, laid out as that was.

    An edited trace loses its torn lines: no agent loads them, and half a value in one could not be masked.
    """
    try:
        value = stored.format.rewrite(stored.value, edit) if edit else stored.value
    except RecursionError:
        raise too_deep(stored.trace.where) from None
    parts, start, torn = stored.group.parts, stored.group.start, stored.group.torn_texts
    if value == stored.value and not (edit and any(edit.mask(text) != text for text in torn)):
        return stored.text
    originals = [stored.text[part.start - start : part.end - start] for part in parts]
    style = _JsonStyle.of(originals[0], "\n".join(originals))
    if stored.group.kind == "whole":
        return style.write(value)
    if len(parts) > 1 and not torn:
        separator = stored.text[parts[0].end - start : parts[1].start - start].replace("\ufeff", "")
    else:
        separator = stored.line_end if parts[0].array is None else ", "
    untouched = {json.dumps(part.value): original for part, original in zip(parts, originals, strict=True)}
    events = (untouched.get(json.dumps(each)) or style.write(each) for each in cast("Sequence[Json]", value))
    return separator.join(events)


def read_back(stored: StoredTrace, text: str, path: Path, formats: Sequence[TraceFormat]) -> StoredTrace:
    """Read a trace's edited text as the file at `path` would give it, or raise `InputError`."""
    whole = text if stored.group.parts[0].array is None else f"[{text}]"
    first, *others = _stored_in(lambda: iter([whole]), path, formats, None)
    for found in (first, *others):
        if isinstance(found, InputError):
            raise found
    if others or not isinstance(first, StoredTrace):
        raise InputError(f"{path}: it would no longer be one trace in its own format.")
    return first


def with_replacements(source: TextSnapshot, replacements: Iterable[Replacement]) -> Iterator[bytes]:
    """Yield a file with replacements, given in order. It is saved as it was, and byte for byte with none."""
    rest = iter(replacements)
    if (first := next(rest, None)) is None:
        return source.content()
    return source.saved(_spliced(ForwardText(source.text()), chain([first], rest)))


def _spliced(text: ForwardText, replacements: Iterable[Replacement]) -> Iterator[str]:
    for replacement in replacements:
        yield from text.until(replacement.start)
        yield replacement.text
        text.skip_to(replacement.end)
    yield from text.until(inf)


def _stored_in(
    blocks: Callable[[], Iterator[str]], path: Path, formats: Sequence[TraceFormat], folder: Path | None
) -> Iterator[StoredTrace | Trace | InputError]:
    # Every line end becomes "\n", with each character at the offset that it had.
    plain = (block.replace("\r\n", " \n").replace("\r", "\n") for block in blocks())
    text, line_end = ForwardText(blocks()), ""
    for found in find_records(plain, path, Grouper(formats), folder):
        if isinstance(found, InputError):
            yield found
            continue
        pending, group = found
        if not (trace := pending.trace(path)).writable:
            yield trace
            continue
        if not line_end:
            first = re.search("\r\n|\r|\n", next(blocks()))
            line_end = first[0] if first else "\n"
        text.skip_to(group.start)
        own = "".join(text.until(group.end))
        yield StoredTrace(trace, own, group, cast("WritableFormat", pending.format), line_end)


@dataclass(frozen=True, slots=True)
class _JsonStyle:
    """The way that a JSON text was laid out and spelt, so that a changed value is written alike."""

    colon: str
    indent: str | None
    """None for a value on one line."""
    line_start: str
    """The line end, and the margin of the value as a whole."""
    is_ascii: bool
    spellings: dict[str, str]
    """The original's own way with each number or string that `json` would spell otherwise: `1.50`, `\\/`."""

    @classmethod
    def of(cls, first: str, whole: str) -> Self:
        """Take the layout from one value's text, `first`, and the spellings from all that is replaced."""
        key, breaks = _FIRST_KEY.search(first), _BREAK.findall(first)
        margin = breaks[-1][1] if breaks and first[:-1].rstrip(" \t")[-1] in "\r\n" else ""
        is_ascii = whole.isascii()
        tokens = {token for token in _SCALAR.findall(whole) if token[0] != '"' or "\\" in token}
        return cls(
            colon=key[1] if key else ": ",
            indent=breaks[0][1].removeprefix(margin) if breaks else None,
            line_start=breaks[0][0] + margin if breaks else "\n",
            is_ascii=is_ascii,
            spellings={_dumped(json.loads(token), is_ascii): token for token in sorted(tokens)},
        )

    def write(self, value: object) -> str:
        """Write a value in this style."""
        comma = ", " if self.indent is None and self.colon != ":" else ","
        text = _dumped(value, self.is_ascii, self.indent, (comma, self.colon))
        return _SCALAR.sub(lambda token: self.spellings.get(token[0], token[0]), text).replace(
            "\n", self.line_start
        )


def _dumped(
    value: object, is_ascii: bool, indent: str | None = None, separators: tuple[str, str] | None = None
) -> str:
    return escape_line_breaks(json.dumps(value, ensure_ascii=is_ascii, indent=indent, separators=separators))
