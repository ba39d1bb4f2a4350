"""The text that a detector is given, and its reading as rows of labelled fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sandbox.recorded.detectors.documents import DEEPEST, DocumentReader, inserted_rows, parse_document
from sandbox.recorded.detectors.fields import Fields
from sandbox.recorded.detectors.lines import bare_lines, line_rows
from sandbox.recorded.detectors.markup import Markup
from sandbox.recorded.detectors.tables import table_rows
from sandbox.recorded.detectors.vocabulary import NAME, RECORD_ID

_DECORATION = re.compile(
    r"(?:\x1b|\\(?:u001[bB]|x1[bB]|033))(?:\[[0-?]*[ -/]*[@-~]|\(B)|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\ufeff"
)
_PARTS_OF_A_NAME = ("first_name", "vorname", "prénom", "last_name", "nachname")


@dataclass(frozen=True, slots=True)
class LabelledRow:
    """Fields that belong together, and the name and record id of the person whom they are about."""

    fields: Fields
    name: str
    record_id: str


@dataclass(frozen=True)
class Passage:
    """One text of a trace: a prompt, a result or a call's arguments, or a file that it shows encoded."""

    text: str
    joint_kinds: tuple[str, ...] = ()
    """Kinds that are harmless alone, like `postcode`, and that the policy's joint rules ask for."""
    is_arguments: bool = False
    """Whether the agent wrote it as a call's arguments, where a value may well be made up."""

    @cached_property
    def plain(self) -> str:
        """The text without a terminal's colour codes and without byte-order marks."""
        return _plain(self.text)

    @cached_property
    def rows(self) -> tuple[LabelledRow, ...]:
        """The text as rows, whether it is JSON, markup, SQL, a table, settings or `label: value` lines."""
        return tuple(_with_person(fields) for fields in _rows(self.text, 0) if fields)


def _plain(text: str) -> str:
    return _DECORATION.sub("", text) if "\x1b" in text or "\ufeff" in text or "\\" in text else text


def _with_person(fields: Fields) -> LabelledRow:
    values = {label: value.strip("\"' ,") for label, value in fields}
    name = next((value for label, value in values.items() if NAME.fullmatch(label)), "")
    name = name or " ".join(values[part] for part in _PARTS_OF_A_NAME if part in values)
    record_id = next((value for label, value in values.items() if RECORD_ID.fullmatch(label)), "")
    return LabelledRow(fields, name, record_id)


def _rows(text: str, depth: int) -> Iterator[Fields]:
    text = bare_lines(_plain(text))
    if (rows := _document_rows(text, depth)) is not None:
        yield from rows
        return
    if "</" in text or "/>" in text:
        markup = Markup(text)
        yield from markup.rows
        yield from _rows_of_lines(markup.shown, depth)
    yield from inserted_rows(text)
    yield from _rows_of_lines(text, depth)


def _document_rows(text: str, depth: int) -> Iterator[Fields] | None:
    document = parse_document(text) if depth < DEEPEST else None
    return None if document is None else DocumentReader(_rows).rows(document, depth)


def _rows_of_lines(text: str, depth: int) -> Iterator[Fields]:
    lines = text.splitlines()
    tabular: set[int] = set()
    yield from table_rows(lines, tabular)
    rest = [line for index, line in enumerate(lines) if index not in tabular]
    yield from line_rows(rest, lambda line: _document_rows(line, depth + 1))
