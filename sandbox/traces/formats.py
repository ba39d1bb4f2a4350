"""Which formats there are, and reading a file whichever of them it is in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sandbox.record import Record
from sandbox.runtime.documents import Document, read_documents
from sandbox.runtime.errors import InputError
from sandbox.traces import native


@dataclass(frozen=True, slots=True)
class Format:
    description: str
    recognises: Callable[[object], bool]
    parse: Callable[[Document], Record]


FORMATS = (Format('an object with "trajectory_id" and "steps"', native.recognises, native.parse),)


def read_records(path: Path | str) -> Iterator[Record]:
    """The file's records, one at a time."""
    seen: set[str] = set()
    for document in read_documents(path):
        record = parse_record(document)
        if record.id in seen:
            raise InputError(
                f'{document.where}: trajectory_id: "{record.id}" came earlier in the file. '
                "Give each trajectory an id of its own."
            )
        seen.add(record.id)
        yield record


def parse_record(document: Document) -> Record:
    for candidate in FORMATS:
        if candidate.recognises(document.value):
            return candidate.parse(document)
    expected = ", or ".join(candidate.description for candidate in FORMATS)
    raise InputError(f"{document.where}: this is not a trajectory. Expected {expected}.")
