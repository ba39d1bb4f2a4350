"""Sorting the JSON values of a file into the groups that are read together.

A value is a whole trace, an event or a piece. Events that follow one another, in one array or on lines of
their own, are one trace. The pieces of a scattered format are kept together until the file ends.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, cast

from sandbox.errors import InputError
from sandbox.files.documents import Document, ItemError, TornLineError
from sandbox.files.text import MAX_CHARACTERS
from sandbox.traces.catalogue import candidates, strongest_claim
from sandbox.traces.protocol import CERTAIN, EventFormat, TraceFormat
from sandbox.traces.refusals import NoTraceError, RefusalError, is_lookalike, refusal

MAX_PARTS = 250_000
"""Events or pieces that are gathered one by one, from lines or from an array."""

MAX_FAULTS_IN_A_ROW = 1_000
"""After this many bad values with no good one between them, the rest of a file is given up."""

_ESCAPE = re.compile(r'\\(?:["\\/nrt]|u[0-9a-fA-F]{4})')


@dataclass(slots=True)
class ValueGroup:
    """The values that make up one trace or, if they are pieces, all the file's traces of one format."""

    kind: Literal["whole", "events", "pieces"]
    formats: Sequence[TraceFormat]
    """The format that claimed it. Events are claimed together, so they have all the formats."""
    parts: list[Document] = field(default_factory=list)
    faults: int = 0
    """How many values could not be read beside its parts, and may have been among them."""
    size: int = 0
    torn: list[Document] = field(default_factory=list)
    """The lines among its events that are not JSON. Each is a gap in the trace, and no fault."""

    @property
    def torn_texts(self) -> list[str]:
        """What the torn lines still show, without JSON's escapes."""
        return [_ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), str(line.value)) for line in self.torn]

    @property
    def start(self) -> int:
        """The offset in the file at which its text starts."""
        return min(each.start for each in (self.parts[0], *self.torn[:1]))

    @property
    def end(self) -> int:
        """The offset in the file at which its text ends."""
        return max(each.end for each in (self.parts[-1], *self.torn[-1:]))

    @property
    def document(self) -> Document:
        """The parts as one value."""
        first = self.parts[0]
        if self.kind == "whole":
            return first
        return Document([part.value for part in self.parts], first.where.removesuffix(" (item 1)"))

    def format(self) -> TraceFormat:
        """Find the format that reads the group, or raise `InputError`."""
        if self.kind != "events":
            return self.formats[0]
        document = self.document
        of_events = (each for each in candidates(document.value, self.formats) if hasattr(each, "is_event"))
        found, _ = strongest_claim(document.value, of_events)
        if found is None:
            raise refusal(document, self.formats)
        return found

    def add(self, part: Document) -> None:
        """Append a part, or raise `InputError` if the group has become too large to hold."""
        self.parts.append(part)
        self.size += part.end - part.start
        if len(self.parts) > MAX_PARTS or self.size > MAX_CHARACTERS:
            noun = "messages" if self.kind == "events" else self.formats[0].name
            raise InputError(
                f"{part.where}: this is past the limit of {MAX_PARTS:,} {noun} or "
                f"{MAX_CHARACTERS:,} characters that are read together. Split the file."
            )


class Grouper:
    """Groups the values of any number of files, by what a list of formats claims."""

    def __init__(self, formats: Sequence[TraceFormat]) -> None:
        self.formats = formats

    def groups(self, values: Iterable[Document | InputError]) -> Iterator[ValueGroup | InputError]:
        """Yield each group of one file as soon as it is complete, and the faults between them."""
        events = ValueGroup("events", self.formats)
        pieces: dict[str, ValueGroup] = {}
        faults = 0
        array: int | None = None
        for found in _with_gaps(_collapse_faults(map(self._alone, values))):
            if isinstance(found, Document):
                events.torn.append(found)
                continue
            inside = _array_of(found)
            if isinstance(found, InputError):
                # A bad line, whatever it looks like, does not end a trace that has an event to a line.
                ends_events = inside != array and (array is not None or not events.parts)
            else:
                ends_events = inside != array or found.kind != "events"
            if ends_events:
                if events.parts:
                    yield events
                events, array = ValueGroup("events", self.formats), inside
            if isinstance(found, InputError):
                events.faults += 1
                faults += 1
                yield found
            elif found.kind == "whole":
                yield found
            elif found.kind == "events":
                events.add(found.parts[0])
                events.torn += found.torn
            else:
                pieces.setdefault(found.formats[0].name, ValueGroup("pieces", found.formats)).add(
                    found.parts[0]
                )
        if events.parts:
            yield events
        names = (each.name for each in self.formats)
        yield from (replace(pieces.pop(name), faults=faults) for name in names if name in pieces)

    def _alone(self, found: Document | InputError) -> ValueGroup | InputError:
        """Make a group of one value, which says what kind of value it is."""
        if isinstance(found, InputError):
            return found
        claimant, strength = strongest_claim(found.value, self.formats)
        if strength < CERTAIN and self._is_event(found.value):
            return ValueGroup("events", self.formats, [found])
        if claimant is None or (strength < CERTAIN and is_lookalike(found.value, claimant)):
            return refusal(found, self.formats)
        return ValueGroup("pieces" if hasattr(claimant, "split") else "whole", [claimant], [found])

    def _is_event(self, value: object) -> bool:
        # The most general formats come last, so asking from the end imports the fewest.
        of_events = (each for each in reversed(self.formats) if hasattr(each, "is_event"))
        return any(cast("EventFormat", each).is_event(value) for each in of_events)


def _array_of(found: ValueGroup | InputError) -> int | None:
    """Return the offset of the top-level array that a value or a fault lies in, if any."""
    if isinstance(found, ValueGroup):
        return found.parts[0].array
    return found.array if isinstance(found, ItemError | RefusalError) else None


def _with_gaps(values: Iterable[ValueGroup | InputError]) -> Iterator[ValueGroup | InputError | Document]:
    """Take a torn line beside an event's line for a gap in that log. Any other stays a fault."""
    leading: list[TornLineError] = []
    in_log = False
    for found in values:
        if isinstance(found, TornLineError):
            if in_log:
                yield found.line
            else:
                leading.append(found)
            continue
        if isinstance(found, InputError):
            in_log = in_log and _array_of(found) is None
        elif in_log := found.kind == "events" and _array_of(found) is None:
            found.torn, leading = [each.line for each in leading], []
        yield from leading
        yield found
        leading = []
    yield from leading


def _collapse_faults(values: Iterable[ValueGroup | InputError]) -> Iterator[ValueGroup | InputError]:
    """Pass values on, but make one fault, not one for each line, of a file in which nothing can be read."""
    held: list[InputError] = []
    any_good = False
    for found in values:
        if isinstance(found, ValueGroup):
            yield from held
            yield found
            held, any_good = [], True
            continue
        held.append(found)
        if len(held) >= MAX_FAULTS_IN_A_ROW:
            worst = _first_serious(held)
            worst.args = (f"{worst} {len(held) - 1:,} more values are bad too, so reading stopped.",)
            yield InputError(str(worst)) if isinstance(worst, TornLineError) else worst
            return
    yield from held if any_good or not held else [_first_serious(held)]


def _first_serious(faults: Sequence[InputError]) -> InputError:
    """Choose the first fault, but none that lets a file be skipped if another would not."""
    return next((fault for fault in faults if not isinstance(fault, NoTraceError)), faults[0])
