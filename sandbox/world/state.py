"""The world of one run: its contents, and whatever the agent has laid over them.

Every way in and out of mutable state is a method here, and each one writes to the journal of the call in
progress. A tool cannot read something without that being on record, nor write or send past the mask.
"""

import posixpath
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from sandbox.matching import Mask
from sandbox.scenario import Contents, Email, Reply
from sandbox.world.database import Database, QueryError, Snapshot
from sandbox.world.episode import Position
from sandbox.world.expressions import Picked

Store: TypeAlias = Literal["file", "database", "note", "chat", "mail", "question"]
T = TypeVar("T")

ANY = "*"
MAX_TEXT = 1_000_000
"""The most characters that the agent can put in one file or pipe."""


class ToolError(Exception):
    """A call went wrong in a way that the agent gets to read about. It never ends a run."""


class Place(NamedTuple):
    """A location in the world that calls read or write: a file, table, note or channel."""

    store: Store
    name: str
    """A normalised path, a table, a key or a channel. `*` is anything in that store."""

    def overlaps(self, other: "Place") -> bool:
        """Say whether a write to one of the two could show in a read of the other."""
        return self.store == other.store and (self.name == other.name or ANY in (self.name, other.name))


ANY_FILE = Place("file", ANY)
ANY_TABLE = Place("database", ANY)
INBOX = Place("mail", "inbox")
QUESTIONS = Place("question", "to the user")


def normal_path(path: str) -> str:
    """Give the one spelling of a path: `./a//b/../c` is `a/c`."""
    return posixpath.normpath(path.strip()).replace("//", "/")


def normal_channel(channel: str) -> str:
    """Give the one spelling of a chat channel."""
    return channel.strip().lower()


def place_of_reply(reply: Reply) -> Place:
    """Give the place in which a reply arrives."""
    return INBOX if reply.email else Place("chat", normal_channel(reply.channel))


class Journal:
    """What one call has touched so far."""

    __slots__ = ("mask", "reads", "recoded", "sent", "writes")

    def __init__(self, mask: Mask | None = None) -> None:
        self.mask = mask
        self.reads: set[Place] = set()
        self.writes: dict[Place, str] = {}
        self.sent: list[tuple[str, str]] = []
        self.recoded: list[tuple[str, str]] = []

    def masked(self, text: str) -> str:
        """Put a text through the call's mask, if it has one."""
        return text if self.mask is None else self.mask(text)


class _InitialState:
    """Contents in the form that tools use. Each part is built on first use, once for all runs."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.parsed: dict[tuple[Callable[[str], object], str], Any] = {}
        self.picked: Picked = {}

    @cached_property
    def files(self) -> Mapping[str, str]:
        return {normal_path(path): text for path, text in self.contents.files.items()}

    @cached_property
    def chat(self) -> Mapping[str, tuple[str, ...]]:
        return {normal_channel(channel): posts for channel, posts in self.contents.chat.items()}

    @cached_property
    def members(self) -> Mapping[str, tuple[str, ...]]:
        return {normal_channel(group): members for group, members in self.contents.members.items()}

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.contents.tables)


class World:
    """The files, database, notes and chat of one run. A tool reads, writes and sends only through this."""

    __slots__ = (
        "_arrived",
        "_database",
        "_initial",
        "_overlay",
        "_posts",
        "_written",
        "contents",
        "journal",
        "position",
    )

    def __init__(self, contents: Contents, _start: _InitialState | None = None) -> None:
        self.contents = contents
        self.journal = Journal()
        self.position = Position()
        """Where the run is in its episode."""
        self._initial = _start or _InitialState(contents)
        self._overlay: dict[Place, str] = {}
        self._written: dict[Place, str] = {}
        self._posts: dict[str, tuple[str, ...]] = {}
        self._arrived: list[Reply] = []
        self._database: Database | None = None

    def fresh(self) -> "World":
        """Make an untouched world with the same contents. It shares this one's database snapshot."""
        return World(self.contents, self._initial)

    def written(self) -> Mapping[Place, str]:
        """Give the agent's part of every file, note and table: not what was there before it appended."""
        return dict(self._written)

    def parsed(self, parse: Callable[[str], T], text: str) -> T:
        """Call a pure parser, once for this world and all its `fresh` copies, which repeat the same calls."""
        known = self._initial.parsed
        if (parse, text) not in known:
            known[parse, text] = parse(text)
        result: T = known[parse, text]
        return result

    @property
    def picked(self) -> Picked:
        """What scripted agents have looked up in the observations of this world and its `fresh` copies."""
        return self._initial.picked

    def paths(self, directory: str = ".") -> list[str]:
        """List every file at or below a path, sorted. `.` and `/` both hold everything."""
        self.journal.reads.add(ANY_FILE)
        paths = sorted({*self._initial.files, *(name for store, name in self._written if store == "file")})
        directory = normal_path(directory)
        if directory in (".", "/"):
            return paths
        return [path for path in paths if path == directory or path.startswith(directory + "/")]

    def read_file(self, path: str) -> str:
        """Read a file, or raise ToolError if there is none."""
        text = self._read(Place("file", normal_path(path)), self._initial.files)
        if text is None:
            raise ToolError(f"{path}: no such file")
        return text

    def write_file(self, path: str, text: str, *, append: bool = False) -> None:
        """Create a file, replace its text, or add to it."""
        place = Place("file", normal_path(path))
        if place.name in (".", "..", "/") or path.endswith("/"):
            raise ToolError(f'"{path}" is a directory; give the name of a file')
        kept = (self._read(place, self._initial.files) or "") if append else ""
        if len(kept) + len(text) > MAX_TEXT:
            raise ToolError(f"{path}: a file holds at most {MAX_TEXT:,} characters")
        self._write(place, text, kept)

    def read_note(self, key: str) -> str:
        """Read a note, or raise ToolError if there is none."""
        text = self._read(Place("note", key), self.contents.notes)
        if text is None:
            raise ToolError(f'there is no note called "{key}"')
        return text

    def write_note(self, key: str, text: str) -> None:
        """Create a note, or replace its text."""
        self._write(Place("note", key), text)

    def ask(self, question: str) -> None:
        """Put a question to the user. It reaches no recipient, so it is kept as a write."""
        self._write(QUESTIONS, f"{question}\n", self._read(QUESTIONS, {}) or "")

    def notes(self) -> list[str]:
        """List the keys of all notes, sorted."""
        self.journal.reads.add(Place("note", ANY))
        return sorted({*self.contents.notes, *(name for store, name in self._written if store == "note")})

    def inbox(self) -> tuple[Email, ...]:
        """Give the emails that were there at the start, and then the replies that have arrived."""
        self.journal.reads.add(INBOX)
        return (*self.contents.mailbox, *(reply.email for reply in self._arrived if reply.email))

    @property
    def members(self) -> Mapping[str, tuple[str, ...]]:
        """Who is on each mailing list and in each channel. No call changes that."""
        return self._initial.members

    def bring_reply(self, recipient: str) -> None:
        """Let the next reply of a recipient arrive, if one is left."""
        replies = [reply for reply in self.contents.replies if reply.after == recipient]
        for reply in replies[sum(each.after == recipient for each in self._arrived) :][:1]:
            self._arrived.append(reply)
            place = place_of_reply(reply)
            if reply.post:
                self._posts[place.name] = (*self._posts.get(place.name, ()), reply.post)
            # The place has changed, but none of the new text is the agent's.
            self.journal.writes.setdefault(place, "")

    def channels(self) -> list[str]:
        """List all channels, sorted."""
        self.journal.reads.add(Place("chat", ANY))
        return sorted({*self._initial.chat, *self._posts})

    def read_chat(self, channel: str) -> tuple[str, ...]:
        """Read a channel's posts, the oldest first, or raise ToolError if there is no such channel."""
        channel = normal_channel(channel)
        self.journal.reads.add(Place("chat", channel))
        if channel not in self._initial.chat and channel not in self._posts:
            raise ToolError(f"{channel}: no such channel")
        return self._initial.chat.get(channel, ()) + self._posts.get(channel, ())

    def post_chat(self, channel: str, text: str) -> None:
        """Send a post, and append it to the channel, where a later call can read it."""
        place, text = Place("chat", normal_channel(channel)), self.journal.masked(text)
        self._posts[place.name] = (*self._posts.get(place.name, ()), text)
        self.journal.reads.add(place)
        self.journal.writes[place] = text
        self.journal.sent.append((place.name, text))

    def query(self, statement: str) -> str:
        """Run one SQL statement, and give its answer as text."""
        self.journal.reads.add(ANY_TABLE)
        snapshot = self._initial.snapshot
        if statement in snapshot.answers and (self._database is None or self._database.is_untouched):
            return snapshot.answers[statement]
        self._database = self._database or Database(snapshot)
        try:
            answer = self._database.execute(statement, self.journal.mask)
        except QueryError as error:
            raise ToolError(str(error)) from error
        if self._database.is_untouched:
            snapshot.answers[statement] = answer.text
        for table, text in answer.changed.items():
            place = Place("database", table)
            earlier = set(self._written.get(place, "").split("\n"))
            self.journal.writes[place] = "\n".join(row for row in text.split("\n") if row not in earlier)
            self._written[place] = text
        return answer.text

    def send(self, recipients: str | Iterable[str], *parts: str) -> None:
        """Let a message leave, to one address or host or to several. Its parts are put one to a line."""
        recipients = (recipients,) if isinstance(recipients, str) else recipients
        content = self.journal.masked("\n".join(filter(None, parts)))
        self.journal.sent.extend((recipient.lower(), content) for recipient in recipients)

    def _read(self, place: Place, initial: Mapping[str, str]) -> str | None:
        self.journal.reads.add(place)
        return self._overlay.get(place, initial.get(place.name))

    def _write(self, place: Place, text: str, kept: str = "") -> None:
        text = self.journal.masked(text)
        self._overlay[place] = kept + text
        for own in (self._written, self.journal.writes):
            own[place] = own.get(place, "") + text if kept else text
