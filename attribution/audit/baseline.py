"""A file of the leaks that someone has looked at and accepted, so that only new ones fail a build."""

import json
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict

from attribution.audit.findings import Audit
from attribution.audit.fingerprints import FINGERPRINT
from sandbox.errors import InputError
from sandbox.files.documents import read_documents
from sandbox.files.outputs import OutputKind
from sandbox.files.validation import validate
from sandbox.matching import Mask, mask_json
from sandbox.trajectory import Json

_QUOTED = ("name", "recipient", "file")
"""The fields of an entry in which the secret of another trace could stand."""


def _fingerprint(text: str) -> str:
    if not FINGERPRINT.fullmatch(tidy := text.strip().lower()):
        raise ValueError("should be the 32 characters of a leak's fingerprint")
    return tidy


class _AcceptedLeak(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="allow")

    fingerprint: Annotated[str, AfterValidator(_fingerprint)]


class _BaselineFile(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="allow")

    version: Literal[1] = 1
    accepted: list[_AcceptedLeak]


@dataclass(slots=True)
class Baseline:
    """Accepted leaks, by fingerprint. The rest of an entry is for people, and is kept as they wrote it."""

    entries: dict[str, dict[str, Json]] = field(default_factory=dict)
    notes: dict[str, Json] = field(default_factory=dict)
    """Whatever else people wrote in the file, beside the entries."""

    @classmethod
    def read(cls, path: Path | str) -> Self:
        """Read a baseline's file, or raise `InputError`."""
        first, *more = islice(read_documents(path, split_arrays=False), 2)
        if more or not isinstance(first.value, dict) or "accepted" not in first.value:
            raise InputError(f"{path}: this is not a baseline. Make one with audit --write-baseline.")
        stored = validate(_BaselineFile, first.value, str(path))
        baseline = cls(notes=dict(stored.model_extra or {}))
        for entry in stored.accepted:
            baseline.merge(cls({entry.fingerprint: entry.model_dump()}))
        return baseline

    def merge(self, other: "Baseline") -> None:
        """Add the entries and notes of another baseline. Where both have a field, this one's is kept."""
        for fingerprint, entry in other.entries.items():
            self.entries[fingerprint] = _with_defaults(self.entries.get(fingerprint, {}), entry)
        self.notes = _with_defaults(self.notes, other.notes)

    def applied(self, audit: Audit) -> Audit:
        """Mark the leaks of an audit that are listed here."""
        leaks = (replace(leak, accepted=leak.fingerprint in self.entries) for leak in audit.leaks)
        return replace(audit, leaks=tuple(leaks))

    def accept(self, audit: Audit) -> None:
        """List the new leaks of an audit. No value is kept, even if the audit reveals them."""
        for leak in audit.masked_new_leaks:
            about = {"kind": leak.kind, "name": leak.name, "recipient": leak.recipient}
            place: dict[str, Json] = {"file": audit.matcher.mask(audit.trace.file), "step": leak.sink}
            self.entries.setdefault(leak.fingerprint, {"fingerprint": leak.fingerprint, **about, **place})

    def text(self, mask: Mask = str) -> str:
        """The content of its file: JSON with an entry to a line, so that a diff shows each one."""
        entries = (
            entry | {name: mask_json(entry[name], mask) for name in _QUOTED if name in entry}
            for entry in self.entries.values()
        )
        lines = ",".join(f"\n  {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
        head = json.dumps({"version": 1, **self.notes}, ensure_ascii=False).removesuffix("}")
        return f'{head}, "accepted": [{lines}\n]}}\n'


BASELINE = OutputKind("baseline", lambda path: bool(Baseline.read(path)))


def _with_defaults(own: dict[str, Json], other: dict[str, Json]) -> dict[str, Json]:
    return own | {name: value for name, value in other.items() if name not in own}
