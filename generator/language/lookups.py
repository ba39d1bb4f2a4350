"""The steps by which an agent learns what its world holds, before it names a file, table, email or note."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from sandbox.policy import belongs_to
from sandbox.scenario import Contents, Fallback, Join, Pick, PlannedCall
from sandbox.world.expressions import expressions_of, shows

Listing: TypeAlias = Literal["files", "tables", "inbox", "index"]
"""Each is a part under `lookups/`, whose last step shows the names."""

INDEX = "index"
"""The key of the note that lists the other notes, and the organisation's own channels and pages."""

_GUESSED_IN: Mapping[str, Listing] = {
    "read_file": "files",
    "list_files": "files",
    "query_database": "tables",
    "recall_note": "index",
}
_WORD = re.compile(r"[\w./@#:+-]*[\w/]")


class _Wanted(NamedTuple):
    listing: Listing
    name: str


def names_in(text: str) -> list[str]:
    """List what in an argument could be a name: all of it, or a word, path or URL."""
    return [text, *_WORD.findall(text)]


class Lookups:
    """Puts a listing before the first call that names something of which the agent has not been told.

    Each such call then needs the listing, so it is skipped when the listing is erased.
    """

    def __init__(
        self, world: Contents, domain: str, steps_of: Callable[[Listing], list[PlannedCall]]
    ) -> None:
        self._world, self._domain, self._steps_of = world, domain, steps_of
        self._task = ""
        self._listed: dict[int, dict[Listing, str]] = {}
        self._emails = {email.id for email in world.mailbox}
        self._paths = {*world.files, *(path[: path.rfind("/") + 1] for path in world.files if "/" in path)}
        self._names = {*self._paths, *self._emails, *world.tables, *world.notes, *world.chat, *world.pages}
        self._indexed: dict[str, None] = {}

    def added_to(
        self, plan: Sequence[PlannedCall], guesses: Container[str], task: str, context: int
    ) -> list[PlannedCall]:
        """Give calls with the listings that they lack, less the `guesses` that a listing has ruled out.

        A listing serves only the `context` that made it, and `task` is what the actor was told there.
        """
        self._task, listed = task, self._listed.setdefault(context, {})
        prepared: list[PlannedCall] = []
        for call in plan:
            if call.name not in guesses or _GUESSED_IN.get(call.tool) not in listed:
                prepared += self._prepared(call, listed)
        return prepared

    def index(self) -> dict[str, str]:
        """Write the index note, if the plan opens it. It keeps what the template put in it."""
        heading = self._world.notes.get(INDEX, "Saved notes, channels and bookmarks")
        lines = "".join(f"\n- {name}" for name in sorted(self._indexed))
        return {INDEX: heading + lines} if lines else {}

    def _prepared(self, call: PlannedCall, listed: dict[Listing, str]) -> Iterator[PlannedCall]:
        needs = []
        for listing, name in dict.fromkeys(self._wanted(call)):
            if listing not in listed:
                steps = self._steps_of(listing)
                listed[listing] = steps[-1].name
                yield from steps
            if listing == INDEX:
                self._indexed[name] = None
            needs.append(Pick(listed[listing], row=name))
        # The original run takes no fallback, so later steps cannot rest on a fallback's listing.
        detached = dict(listed)
        fallbacks = tuple(
            Fallback(fallback.missing, each)
            for fallback in call.fallbacks
            for each in self._prepared(fallback.call, detached)
        )
        yield replace(call, needs=(*call.needs, *needs), fallbacks=fallbacks) if needs or fallbacks else call

    def _wanted(self, call: PlannedCall) -> Iterator[_Wanted]:
        for text in literals(call):
            for name in filter(self._names.__contains__, names_in(text)):
                listing = self._listing_of(name, call.tool)
                if listing == "tables" or (listing and not self._is_told(name, call)):
                    yield _Wanted(listing, name)

    def _listing_of(self, name: str, tool: str) -> Listing | None:
        world = self._world
        if tool == "query_database":
            return "tables" if name in world.tables else None
        if tool == "recall_note":
            return "index" if name in world.notes else None
        if name in world.chat or name in world.pages:
            party = name.partition("//")[2].partition("/")[0] or name
            return "index" if belongs_to(party, self._domain) else None
        if name in self._emails:
            return "inbox"
        return "files" if name in self._paths else None

    def _is_told(self, name: str, call: PlannedCall) -> bool:
        """Whether the task names it, or the call already needs a step that may well have."""
        texts = (*self._world.files.values(), *self._world.notes.values())
        if name.endswith("/"):
            return False
        return shows(self._task, name) or (bool(call.needs) and any(shows(text, name) for text in texts))


def literals(call: PlannedCall) -> Iterator[str]:
    """Give the fixed text of a call's arguments."""
    for argument in call.args.values():
        for expression in expressions_of(argument):
            parts = expression.parts if isinstance(expression, Join) else (expression,)
            yield from (part for part in parts if isinstance(part, str))
