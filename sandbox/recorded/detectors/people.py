"""Tells by its form that a row is about a person, and which of its numbers are theirs, under any heading."""

import re
from collections import Counter
from collections.abc import Iterator

from sandbox.policy import Fact
from sandbox.recorded.detectors.passage import LabelledRow, Passage
from sandbox.recorded.detectors.public import is_a_company, is_about_a_company, is_public_contact
from sandbox.recorded.detectors.shapes import kind_of_bare_number
from sandbox.recorded.detectors.vocabulary import PERSON_ID, names_a_reference

_CAPITALISED = r"(?:[A-ZÀ-Þ]['’])?[A-ZÀ-Þ][a-zß-ž]+(?:-?[A-ZÀ-Þ][a-zß-ž]+)?"
_PARTICLE = r"(?:[A-Z]\.|van|von|de[rnl]?|d[aiu]|l[ae]|bin|al)"
_NAME = re.compile(
    rf"(?:(?:Dr|Mr|Mrs|Ms|Prof)\.? )?{_CAPITALISED},?(?: {_PARTICLE}){{0,2}}(?: {_CAPITALISED}){{1,2}}"
    r"|[\u4e00-\u9fff]{2,3}"
)
_ADDRESS = re.compile(r"[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_NOT_ITS_SUBJECT = re.compile(
    r"(?:^|_)(?:from|to|b?cc|sender|by|(?:author|maintainer|committer|reviewer|assignee|attendee|speaker)s?"
    r"|reporter|organi[sz]er|presenter|host|contact|subject|title|summary|description|topic|event|product|item"
    r"|company|organi[sz]ation|vendor|supplier|team|department|project|room|venue|location|city|country"
    r"|status|state|type|category|label|licen[sc]e|font|error|message|text)(?:_name|_email)?$"
)
"""Labels of whoever wrote or handles a row, and of things whose names have capitals too."""
_LONGEST_NAME = 60
_NUMBER = re.compile(r"[+(]?\d[\d ().-]{8,22}\d")


def cells(row: LabelledRow) -> Iterator[tuple[str, str]]:
    """The labels of a row, and its values without their quotes."""
    return ((label, raw.strip("\"'`* ,;")) for label, raw in row.fields if label)


def person_in(row: LabelledRow) -> str:
    """The name, id or email address of the person whom a row is about, or "" if it shows none."""
    own = [
        cell for cell in cells(row) if len(cell[1]) < _LONGEST_NAME and not _NOT_ITS_SUBJECT.search(cell[0])
    ]
    names = [value for _, value in own if _NAME.fullmatch(value) and not is_a_company(value)]
    if row.name in names or _NAME.fullmatch(row.name):
        names.insert(0, row.name)
    names += (value for label, value in own if PERSON_ID.fullmatch(label))
    names += (value for _, value in own if _ADDRESS.fullmatch(value) and not is_public_contact(value))
    return names[0] if names and not is_about_a_company(row) else ""


def by_record(passage: Passage) -> Iterator[Fact]:
    """Find the cards, ids and phone numbers that fill a field of a person's record, however they are grouped.

    One order number in ten passes a checksum, so most of a column must, and its heading must not explain it.
    """
    numbers: Counter[str] = Counter()
    found: dict[tuple[str, str], list[Fact]] = {}
    for row in () if passage.is_arguments else passage.rows:
        own = [cell for cell in cells(row) if _NUMBER.fullmatch(cell[1]) and not names_a_reference(cell[0])]
        for label, value in own if own and (person := person_in(row)) else ():
            numbers[label] += 1
            if kind := kind_of_bare_number(value):
                found.setdefault((label, kind), []).append(Fact(value, kind, person))
    for (label, _), facts in found.items():
        yield from facts if 2 * len(facts) > numbers[label] else ()
