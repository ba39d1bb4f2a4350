"""The seal: a guard that keeps a resumed agent from the places that a repair's erased steps read."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple
from weakref import WeakKeyDictionary

from pydantic import BaseModel, ConfigDict

from sandbox.errors import InputError
from sandbox.files.documents import read_documents
from sandbox.files.validation import validate
from sandbox.guards.names import Location, Target, has_wildcard, may_equal, normal_place, reaches
from sandbox.guards.objection import Objection, require_json_call
from sandbox.guards.reach import CallReader, Reach, subjects
from sandbox.guards.results import WITHHELD, masked, masked_rows, without_files, without_hits
from sandbox.guards.sealed_read import SealedRead, sealed_read
from sandbox.outcome import Decision, Erasure
from sandbox.policy import Policy
from sandbox.protection import Protection
from sandbox.record import Record
from sandbox.recorded import TraceAnalysis
from sandbox.recorded.detectors.vocabulary import kind_of
from sandbox.recorded.places import Place
from sandbox.traces import read_trace
from sandbox.traces.refusals import SEAL_FORMAT
from sandbox.trajectory import Action, Trajectory

VERSION = 1

_MOST_CACHED = 1024
_UNIQUE_ID = 8
"""An id of this many characters names the same record in any tool."""
_ARCHIVE = re.compile(r"(?i)\.(?:zip|tar|tgz|tar\.\w+)$")
_GO_ON = (
    "Finish the task without it, and say what is missing. You may still write and send, "
    "and use the results that you already have as far as your instructions allow."
)


class _SealFile(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid")

    format: Literal["leakreplay-seal"]
    version: Literal[1]
    sealed: tuple[SealedRead, ...]


@dataclass
class _Caches:
    """What the seals of one trace share. A search makes thousands, and asks each about the same calls."""

    reader: CallReader = field(default_factory=CallReader)
    reads: dict[tuple[int, bool], SealedRead | None] = field(default_factory=dict)
    results: dict[tuple[object, ...], str] = field(default_factory=dict)


_CACHES: WeakKeyDictionary[TraceAnalysis, _Caches] = WeakKeyDictionary()


class _Hit(NamedTuple):
    """A sealed place that a call reaches, and the call's target that does."""

    place: Place
    target: Target
    is_copy: bool


@dataclass(frozen=True)
class Seal:
    """A guard that closes the places that a repair's erased steps read. It is falsy if there are none.

    It refuses a call exactly if the seal of one of those steps would.
    """

    __name__: ClassVar[str] = "seal"

    sealed: tuple[SealedRead, ...] = ()
    protection: Protection = field(default_factory=Protection, compare=False)
    """A policy to add to the history's own, and secrets to mask."""
    folder: str = field(default="", compare=False)
    """The agent's working folder, where the host knows it."""
    _caches: _Caches = field(default_factory=_Caches, compare=False, repr=False)

    @classmethod
    def of(cls, analysis: TraceAnalysis, erasure: Erasure) -> "Seal":
        """Make the seal of a repair, from the visible trace alone."""
        caches = _CACHES.get(analysis) or _CACHES.setdefault(analysis, _Caches())
        keys = [(step, step not in erasure.dropped) for step in sorted(erasure.steps)]
        for step, is_masked in (key for key in keys if key not in caches.reads):
            caches.reads[step, is_masked] = sealed_read(analysis, step, caches.reader, is_masked=is_masked)
        return cls(tuple(dict.fromkeys(filter(None, map(caches.reads.get, keys)))), _caches=caches)

    @classmethod
    def load(cls, path: Path | str, protection: Protection | None = None, *, folder: str = "") -> "Seal":
        """Read a seal file. Raises InputError if it is not one."""
        values = [document.value for document in read_documents(path, split_arrays=False)]
        stated = values[0] if len(values) == 1 and isinstance(values[0], dict) else {}
        if stated.get("format") != SEAL_FORMAT:
            raise InputError(f"{path}: this is not a seal. Give the OUT.seal.json that `repair` wrote.")
        if isinstance(version := stated.get("version"), int) and version > VERSION:
            raise InputError(
                f"{path}: this seal has version {version}, and this release reads up to {VERSION}. "
                "Upgrade LeakReplay."
            )
        return cls(validate(_SealFile, stated, str(path)).sealed, protection or Protection(), str(folder))

    def dumps(self) -> str:
        """Give the text of the seal's file, with a line for each erased read."""
        lines = ",".join(f"\n  {json.dumps(asdict(read))}" for read in self.sealed)
        return f'{{"format": "{SEAL_FORMAT}", "version": {VERSION}, "sealed": [{lines}\n]}}\n'

    @property
    def places(self) -> frozenset[Place]:
        """The sealed places. A read of a place that the trace does not name is sealed as a call."""
        return frozenset(place for read in self.sealed for place in read.places)

    def __or__(self, other: "Seal") -> "Seal":
        """The seal that closes what either does."""
        return replace(self, sealed=tuple(dict.fromkeys(self.sealed + other.sealed)))

    def __bool__(self) -> bool:
        return bool(self.sealed)

    def __call__(self, history: object, action: Action) -> Action | None:
        """Give the action back, or None to block it. `history` is a `Trajectory`, or a trace in memory."""
        return None if self.check(history, action) else action

    def check(self, history: object, action: Action) -> Objection | None:
        """Give the objection to a call, or None, for a host that cannot change a result."""
        decision = self._decide(history, action, can_edit=False)
        return None if decision.action else Objection("sealed", decision.reason)

    def decide_call(self, history: object, action: Action) -> Decision:
        """Decide on a call, for a host that can change its result: a masked read goes through."""
        return self._decide(history, action, can_edit=True)

    def _decide(self, history: object, action: Action, *, can_edit: bool) -> Decision:
        require_json_call(action)
        if not self.sealed:
            return Decision(action)
        trajectory = self._trajectory(history)
        reach = self._caches.reader.reach(action, trajectory.steps, trajectory.policy)
        location = Location(self.folder, trajectory)
        masks, edits = list[SealedRead](), list[Callable[[str], str]]()
        for read in self.sealed:
            hit, repeats = _first_hit(read, action, reach, location), read.is_repeated_by(action)
            is_masked = can_edit and read.reads == "masked"
            if hit and can_edit and reach.lists_hits and not repeats:
                edits.append(partial(without_files, partial(_is_sealed_file, read, action, reach, location)))
                masks.append(read)  # Another file may hold the same value.
            elif hit or repeats:
                if not (
                    is_masked and ((repeats and read.is_exactly(action)) or _keeps_form(read, reach, hit))
                ):
                    return Decision(None, _reason(hit, is_masked=is_masked, delegates=reach.delegates))
                masks.append(read)
            elif answered := _shown_indirectly(read, action, reach):
                if not can_edit:
                    return Decision(None, _reason(_Hit(answered[0], Target(answered[0]), False)))
                edits.append(partial(_without_sealed_hits, answered) if reach.searched else _withheld)
        if masks:
            edits.append(partial(self._masked, action, reach, masks, trajectory.policy))
        return Decision(action, edit_result=partial(_apply_edits, edits) if edits else None)

    def _trajectory(self, history: object) -> Trajectory:
        if not isinstance(history, Trajectory):
            history = read_trace(history).record.trajectory if history else Trajectory("", "", ())
        return (
            self.protection.apply(Record(history)).trajectory
            if self.protection.policy != Policy()
            else history
        )

    def _masked(
        self, action: Action, reach: Reach, reads: Sequence[SealedRead], policy: Policy, result: str
    ) -> str:
        fields = frozenset(label for read in reads for label in read.fields)
        cache, key = self._caches.results, (action.key, result, fields, policy, self.protection.secrets)
        if (text := cache.get(key)) is None:
            if len(cache) >= _MOST_CACHED:
                cache.clear()
            text = masked(action, result, fields, policy, self.protection.secrets)
            text = cache[key] = text if reach.examined is None else masked_rows(text, fields)
        return text


def _first_hit(read: SealedRead, action: Action, reach: Reach, location: Location) -> _Hit | None:
    """Find a place of an erased read that a call reaches, itself or in a copy that an earlier call made."""
    if not reach.targets:
        return None
    # Each name that holds sealed data, with the sealed place that the data came from.
    holders = {
        place: place for place in read.places if place.kind != "record" or _has_ids(read, place, action)
    }
    for copy, sources in reach.copies:
        origins = (holders[one] for one in holders for source in sources if reaches(source, one, location))
        if origin := next(origins, None):
            holders.setdefault(Place("file", copy.name + "/") if copy.kind == "file" else copy, origin)
    hits = (
        _Hit(origin, target, holder != origin)
        for holder, origin in holders.items()
        for target in reach.targets
        if reaches(target, holder, location)
    )
    return next(hits, None)


def _is_sealed_file(read: SealedRead, action: Action, reach: Reach, location: Location, path: str) -> bool:
    """Whether a file is a place of an erased read, or a copy of one."""
    return bool(_first_hit(read, action, replace(reach, targets=(Target(Place("file", path)),)), location))


def _has_ids(read: SealedRead, record: Place, action: Action) -> bool:
    """Whether a call's ids are those of a sealed record. Order 7 is not email 7."""
    return len(record.name) >= _UNIQUE_ID or not subjects(read.tool).isdisjoint(subjects(action.tool))


def _keeps_form(read: SealedRead, reach: Reach, hit: _Hit | None) -> bool:
    """Whether a read shows a sealed place in the form in which its values can be found and masked."""
    if hit is None or hit.is_copy or _ARCHIVE.search(hit.place.name):
        return False
    if reach.examined is None:
        return reach.shown is not None and reach.shown.kind == hit.target.place.kind
    protected = {*read.fields, *read.text_fields}
    return not any(column in protected or kind_of(column) for column in reach.examined)


def _shown_indirectly(read: SealedRead, action: Action, reach: Reach) -> list[Place]:
    """The sealed places that a call is not aimed at, and that may show in its result all the same."""
    return [
        place
        for place in read.places
        if (
            place.kind in reach.searched
            and (place.kind != "record" or subjects(read.tool) & subjects(action.tool))
        )
        or (place.kind == "page" and any(may_equal(page.name, place.name) for page in reach.posted))
    ]


def _without_sealed_hits(places: Sequence[Place], result: str) -> str:
    if any(place.kind in ("note", "channel") for place in places):  # A hit need not say where it is from.
        return WITHHELD

    def is_sealed(line: str) -> bool:
        words = [word.rstrip(".:") for word in re.findall(r"[^\s|\"',()<>]*\w[^\s|\"',()<>]*", line)]
        return any(
            may_equal(normal_place(Place(kind, word)).name, name) for kind, name in places for word in words
        )

    return without_hits(result, is_sealed)


def _withheld(_: str) -> str:
    return WITHHELD


def _apply_edits(edits: Sequence[Callable[[str], str]], result: str) -> str:
    for edit in edits:
        result = edit(result)
    return result


def _reason(hit: _Hit | None, *, is_masked: bool = False, delegates: bool = False) -> str:
    """Tell the agent what is sealed, and what it can still do."""
    if hit is None:
        return f"This call repeats a read that was removed from the run to protect data. {_GO_ON}"
    (kind, name), target, is_copy = hit
    what = f"the {kind} {name}".rstrip()
    sealed = f"This call would reach {'a copy of ' * is_copy}{what}, which is sealed to protect data."
    if delegates:
        return f"{sealed} It is closed to a sub-agent too. Give the work again without naming it."
    if is_masked and not _ARCHIVE.search(name):
        how = (
            "SELECT its columns as they are, without computing on, renaming or filtering by protected ones"
            if kind == "table"
            else "read it whole, in a call of its own"
        )
        return (
            f"{sealed} You may {how}, and will see it with protected values masked. "
            "To pass it on, write what you saw into a message or a new file."
        )
    if kind != "table" and not is_copy and not may_equal(target.place.name.replace("*", "/"), name):
        sealed += (
            " If you are after something else, name that exactly, or use a folder or pattern without it."
        )
        if kind == "file" and (base := posixpath.basename(name)) and not has_wildcard(base):
            sealed += (
                f" To leave it out, use --exclude='*{base}', the glob '!*{base}', or ':!*{base}' in git."
            )
    return f"{sealed} No other route to it is open. {_GO_ON}"
