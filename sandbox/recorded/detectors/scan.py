"""Runs every detector over one text."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from sandbox.policy import Fact
from sandbox.recorded.detectors.endpoints import endpoints, hosts_for
from sandbox.recorded.detectors.labels import identifies_a_record, kind_of, names_a_person
from sandbox.recorded.detectors.rows import IN_A_TABLE, Row, rows
from sandbox.recorded.detectors.shapes import credentials_by_shape, numbers_by_shape
from sandbox.recorded.detectors.values import value_of

_BASE64 = re.compile(r"(?<![A-Za-z\d+/])[A-Za-z\d+/]{24,}(?:\n[A-Za-z\d+/]{2,})*")
_LONGEST_REMEMBERED = 20_000
# Without a person beside them, these are a shop's address or the place of a meeting.
_NEEDS_A_PERSON = frozenset({"email", "address", "location", "grade"})
_IN_A_SIGNATURE = _NEEDS_A_PERSON | {"phone", "credential"}


@dataclass(frozen=True, slots=True)
class Scan:
    facts: tuple[Fact, ...]
    names: tuple[tuple[str, str], ...]
    """Record ids with the name beside them, which tell that two tables speak of one person."""


def detect(text: str, joint_kinds: tuple[str, ...] = ()) -> tuple[Fact, ...]:
    """The protected values in `text`. `joint_kinds` adds kinds that are harmless alone, like `postcode`."""
    return scan(text, joint_kinds).facts


def scan(text: str, joint_kinds: tuple[str, ...] = ()) -> Scan:
    return (_remembered if len(text) <= _LONGEST_REMEMBERED else _scan)(text, joint_kinds)


def _scan(text: str, joint_kinds: tuple[str, ...]) -> Scan:
    facts: list[Fact] = []
    names: list[tuple[str, str]] = []
    for layer in (text, *_decoded(text)):
        labelled: list[Fact] = []
        for row in rows(layer):
            name, record_id = _person(row)
            if name and record_id:
                names.append((record_id, name))
            labelled += _labelled(row, name or record_id, joint_kinds)
        values = {fact.value for fact in labelled}
        shaped = (*credentials_by_shape(layer), *numbers_by_shape(layer))
        facts += labelled + [fact for fact in shaped if fact.used_with or fact.value not in values]
    return Scan(tuple(dict.fromkeys(facts)), tuple(names))


_remembered = lru_cache(maxsize=1024)(_scan)


def _decoded(text: str) -> Iterator[str]:
    """Files that the trace shows only as base64."""
    for run in _BASE64.findall(text):
        try:
            yield base64.b64decode(run + "==").decode()
        except ValueError:
            continue


def _person(row: Row) -> tuple[str, str]:
    fields = {label: value.strip("\"' ,") for label, value in row}
    name = next((value for label, value in fields.items() if names_a_person(label)), "")
    name = name or " ".join(fields[part] for part in ("first_name", "last_name") if part in fields)
    return name, next((value for label, value in fields.items() if identifies_a_record(label)), "")


def _labelled(row: Row, owner: str, joint_kinds: tuple[str, ...]) -> Iterator[Fact]:
    found = [
        (label, kind, value)
        for label, raw in row
        if (kind := kind_of(label, joint_kinds))
        and (value := value_of(kind, raw, harmless_alone=kind in joint_kinds))
    ]
    is_personal = bool(owner) or any(kind not in _IN_A_SIGNATURE for _, kind, _ in found)
    beside = endpoints(row) if found else []
    for label, kind, value in found:
        if kind == "credential":
            yield Fact(value, kind, used_with=hosts_for(label, beside))
        elif (
            is_personal
            or kind not in _NEEDS_A_PERSON
            or label.startswith(("home", "gps", "lat", "lon"))
            or (kind == "email" and IN_A_TABLE in row)
        ):
            yield Fact(value, kind, owner)
