"""What a trace format is.

A format needs a name, `claim` and `read`. Each of the other protocols adds one optional method.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from sandbox.files.documents import Document
from sandbox.record import Record
from sandbox.trajectory import Json

# The strengths of a claim, for formats that look alike.
CERTAIN = 1.0
LIKELY = 0.8
HINTED = 0.6
POSSIBLE = 0.4
"""Nothing speaks for the format or against it."""
UNLIKELY = 0.2
"""It looks like a damaged trace of the format, whose reader can say what is wrong."""


class TraceFormat(Protocol):
    """A way of storing traces as JSON. It must be picklable to be read by workers."""

    @property
    def name(self) -> str:
        """What reports call the format."""

    def claim(self, value: object, /) -> float:
        """Say how sure it is that a JSON value is in this format, from 0 to 1. True or False will do."""

    def read(self, document: Document, /) -> Record:
        """Read a claimed value, or raise `InputError`. A trajectory with an empty id is given one."""


@dataclass(frozen=True, slots=True)
class Edit:
    """The changes that a repair asks for in one trace."""

    dropped: frozenset[int]
    """Steps to take out: the call, its result, and a thought that belongs to no other step."""
    mask: Callable[[str], str]
    """For every text that stays, wherever it is. It returns a text without leaked values unchanged."""
    tainted_from: int
    """The first step whose reasoning may hold a leaked value, which matters where reasoning is encrypted."""
    redacted: frozenset[int] = frozenset()
    """Steps that stay, and whose thought, call and result go through `redact` as well."""
    redact: Callable[[str], str] = str


class WritableFormat(TraceFormat, Protocol):
    """A format that a repair can be written back in. Any other is read-only."""

    def rewrite(self, value: Json, edit: Edit, /) -> Json:
        """Return an edited copy of a value that `read` accepted."""


class EventFormat(TraceFormat, Protocol):
    """A format whose trace may be a series of values, one to a line or the items of an array.

    Events that follow one another are gathered in a list, which `claim`, `read` and `rewrite` then get.
    """

    def is_event(self, value: object, /) -> bool:
        """Say whether a value is one event. This is asked only of values that no format is certain of."""


@dataclass(frozen=True, slots=True)
class LogLink:
    """Whose log an event is part of, and for a sub-agent, who started it."""

    id: str
    parent: str = ""
    """`FOLDER` if the log lies in a folder that is named after its parent, and does not say more."""

    FOLDER: ClassVar[str] = ".."


class LinkedFormat(EventFormat, Protocol):
    """A format in which a sub-agent has a file of its own. Its events are read after those of its parent."""

    @property
    def subagent_files(self) -> str:
        """A pattern for the names that such files have."""

    def link(self, event: object, /) -> LogLink | None:
        """Say whose log an event is part of, if it tells. A sub-agent's first event must."""


class ReferringFormat(TraceFormat, Protocol):
    """A format in which a trace names the files that hold more of it. It is read-only."""

    @property
    def referring_files(self) -> str:
        """A pattern for the names of the files in which to look for references."""

    def references(self, value: object, /) -> Iterable[str]:
        """Yield the paths that a value names, as it spells them, from its own folder."""

    def with_parts(self, value: object, parts: Mapping[str, object], /) -> object:
        """Put into a value those that it refers to, by path. Some may be missing."""


class ScatteredFormat(TraceFormat, Protocol):
    """A format in which the pieces of a trace may lie anywhere in a file. It is read-only."""

    def split(self, documents: Sequence[Document], /) -> Iterable[Document]:
        """Sort all the claimed values of a file into one document for each trace, which `read` then gets."""


def removal_note(steps: Sequence[int]) -> str:
    """Word the note that a rewritten trace has where these steps were, for the model that resumes it."""
    subject = "Step {} was" if len(steps) == 1 else "Steps {} were"
    return (
        f"[{subject.format(', '.join(map(str, steps)))} removed from this history, along with a protected "
        "value. That value must not be sent to anyone, so do not fetch it again to send it.]"
    )
