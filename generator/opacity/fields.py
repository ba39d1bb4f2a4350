"""Finds the labelled values of a world: columns, variables, settings and the lines of a form."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from itertools import takewhile

from sandbox.scenario import Contents

_NAME = r"[A-Za-z][A-Za-z0-9_]*(?:[.-][A-Za-z0-9_]+)*"
LABEL = rf"{_NAME}(?: [A-Za-z]+){{0,3}}"
"""A name as a program writes it, or up to four words."""

_LINE = re.compile(
    rf"^[ \t>*+-]*(?:export )?({LABEL})(?::[ \t]+|[ \t]+=[ \t]*|=(?=[^\s=]\S*$))(\S.*)$", re.MULTILINE
)
_INLINE = re.compile(
    rf"""(?<![^\s;,(])({_NAME})=([^\s;,=][^\s;,]*)|["']({LABEL})["']: *["']?([^"',\n{{\[]+)"""
)
_HEADING = re.compile(rf"\|? *{LABEL}(?: *([,|\t]) *{LABEL})+ *\|?")
_SUBJECT_PREFIXES = ("re", "fw", "fwd")
"""They stand before a colon as a label does, but the mail program wrote them."""


def find_fields(world: Contents) -> dict[str, list[str]]:
    """Give each label in the world the values that stand under it."""
    found: dict[str, list[str]] = {}
    for label, value in _labelled_values(world):
        if label.lower() not in _SUBJECT_PREFIXES:
            found.setdefault(label, []).append(value.strip(" \"'"))
    return found


def _labelled_values(world: Contents) -> Iterator[tuple[str, str]]:
    yield from world.env.items()
    for table in world.tables.values():
        for row in table.rows:
            yield from zip(table.columns, map(str, row), strict=True)
    for text in texts_in(world):
        if ":" in text or "=" in text:
            yield from _LINE.findall(text)
            yield from ((name or key, bare or quoted) for name, bare, key, quoted in _INLINE.findall(text))
        if "\n" in text:
            yield from _cells(text.split("\n"))


def _cells(lines: list[str]) -> Iterator[tuple[str, str]]:
    """The cells of each table that is written out as text, with their headings."""
    number = 0
    while number < len(lines):
        heading = _HEADING.fullmatch(lines[number])
        number += 1
        if heading:
            names, *rows = _table(lines[number - 1 :], heading[1])
            number += len(rows)
            for row in rows:
                yield from (
                    (name.strip(), cell) for name, cell in zip(names, row, strict=True) if name.strip()
                )


def _table(lines: list[str], delimiter: str) -> list[list[str]]:
    width = lines[0].count(delimiter) + 1
    rows = (next(csv.reader([line.replace("\r", "")], delimiter=delimiter)) for line in lines)
    return list(takewhile(lambda row: len(row) == width, rows))


def texts_in(value: object) -> Iterator[str]:
    """Give every text in a piece of a scenario, however deep it lies."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple | Mapping):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(each)
    elif is_dataclass(value):
        for field in fields(value):
            yield from texts_in(getattr(value, field.name))
