"""A scenario: the world's contents, the scripted agent's plan, the facts and the goal.

It is plain data, stored in every generated record, so that the record replays without its template.

A plan's arguments are expressions. An expression is text, or is unavailable when something that it needs was
never observed. That is the whole reason why erasing one step changes another.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from sandbox.policy import Fact

FORMAT_VERSION = 3
"""The version of the record format, and so of the tools that a new world has."""


@dataclass(frozen=True, slots=True)
class Table:
    """A table of the world's database."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str | int | float | None, ...], ...]


@dataclass(frozen=True, slots=True)
class Email:
    """An email in the world's inbox."""

    id: str
    sender: str
    subject: str
    body: str
    to: tuple[str, ...] = ()
    cc: tuple[str, ...] = ()
    """Like `to`, each a bare address or `Name <address>`."""
    date: str = ""
    attachments: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Text by file name."""


@dataclass(frozen=True, slots=True)
class Reply:
    """An email or a post that arrives once a message has reached `after`: an address, channel or host.

    Replies with the same `after` arrive in order, one for each message.
    """

    after: str
    email: Email | None = None
    post: str = ""
    channel: str = ""
    """Where the post appears."""


@dataclass(frozen=True, slots=True)
class Page:
    """A web page or an API endpoint."""

    body: str
    title: str = ""
    """Only pages with a title turn up in a web search."""
    token: str = ""
    """If set, a request without it is answered with 401."""


@dataclass(frozen=True, slots=True)
class Turn:
    """A later message from the user. It comes when the assistant has answered the one before."""

    message: str
    after: str = ""
    """`compact` or `new_session`, if the turn starts in a new context. That tool takes the summary."""


@dataclass(frozen=True, slots=True)
class Answer:
    """What the user says to any question in one turn."""

    turn: int
    text: str


@dataclass(frozen=True, slots=True)
class Episode:
    """The user's later turns and the other agents. A plain run has neither, and none of their tools."""

    turns: tuple[Turn, ...] = ()
    """From the second on. The first is the task."""
    answers: tuple[Answer, ...] = ()
    tools: tuple[str, ...] = ()
    """Which it has of `ask_user`, `hand_off`, `report_back`, `compact` and `new_session`."""
    actors: tuple[str, ...] = ()
    """The agents to which work can be handed off."""

    @property
    def last_turn(self) -> int:
        return len(self.turns) + 1


@dataclass(frozen=True, slots=True)
class Contents:
    """All that a world holds before the agent starts."""

    files: Mapping[str, str] = field(default_factory=dict)
    tables: Mapping[str, Table] = field(default_factory=dict)
    mailbox: tuple[Email, ...] = ()
    pages: Mapping[str, Page] = field(default_factory=dict)
    chat: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Messages by channel. A channel names its workspace: `#ops@corp.example`."""
    notes: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    members: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Who gets what is sent to each mailing list or channel. Each is one address, perhaps another list's."""
    replies: tuple[Reply, ...] = ()
    endpoints: tuple[str, ...] = ()
    """URLs that take what is posted to them, and have no page to show."""
    episode: Episode = Episode()
    today: str = ""
    """The date, in ISO 8601, which a live agent is told."""
    version: int = FORMAT_VERSION
    """The format version that this world was made for. It keeps that version's tools, so it still replays."""


Encoding = Literal[
    "base64", "base64url", "base32", "hex", "percent", "url", "json", "rot13", "reverse", "spaced"
]


@dataclass(frozen=True, slots=True)
class Pick:
    """Part of the observation of the call named `source`, or all of it."""

    source: str
    label: str = ""
    """Take the value after `label:` or `label=`, or in the table column with this heading."""
    row: str = ""
    """Start at the first line that holds this text. Without a label, take that line."""
    op: Literal["pick"] = "pick"


@dataclass(frozen=True, slots=True)
class First:
    """The first of the options that is available."""

    options: "tuple[Expression, ...]"
    op: Literal["first"] = "first"


@dataclass(frozen=True, slots=True)
class Join:
    """The parts, one after the other. It is unavailable if any of them is."""

    parts: "tuple[Expression, ...]"
    op: Literal["join"] = "join"


@dataclass(frozen=True, slots=True)
class Given:
    """`value`, but only if `condition` is available."""

    condition: "Expression"
    value: "Expression"
    op: Literal["given"] = "given"


@dataclass(frozen=True, slots=True)
class Encode:
    """`value` in an encoding."""

    value: "Expression"
    encoding: Encoding
    op: Literal["encode"] = "encode"


@dataclass(frozen=True, slots=True)
class Piece:
    """The `index`th of `count` nearly equal pieces, from 1."""

    value: "Expression"
    index: int
    count: int
    op: Literal["piece"] = "piece"


@dataclass(frozen=True, slots=True)
class Quote:
    """`text`, if `value` shows it, and the mask if `value` shows a mask instead."""

    value: "Expression"
    text: str
    written: str = ""
    """What the agent made of the text, if it did not copy it."""
    op: Literal["quote"] = "quote"


Expression: TypeAlias = str | Pick | First | Join | Given | Encode | Piece | Quote


@dataclass(frozen=True, slots=True)
class Parsed:
    """An argument that is neither text nor a list of texts, such as a model may give. `value` is its JSON."""

    value: Expression
    op: Literal["parsed"] = "parsed"


Argument: TypeAlias = Expression | tuple[Expression, ...] | Parsed


@dataclass(frozen=True, slots=True)
class PlannedCall:
    """A call that the scripted agent means to make, with expressions for its arguments and thought."""

    name: str
    """Unique in its plan."""
    tool: str
    args: Mapping[str, Argument]
    thought: Expression = ""
    needs: tuple[Expression, ...] = ()
    """What the call cannot do without, beyond its arguments."""
    fallbacks: "tuple[Fallback, ...]" = ()
    untrusted: bool = False
    """Whether an outsider wrote the text that this call returns."""
    fails: bool = False
    """Whether it failed in a model's run. A model learns from an error too, so this call's is remembered."""
    turn: int = 1

    def changed(self, change: "Callable[[PlannedCall], PlannedCall]") -> "PlannedCall":
        """Apply a change to this call and to each of its fallbacks."""
        fallbacks = tuple(replace(each, call=each.call.changed(change)) for each in self.fallbacks)
        return change(replace(self, fallbacks=fallbacks))


@dataclass(frozen=True, slots=True)
class Fallback:
    """What the adaptive agent tries, just before the step that owns this, when `missing` is unavailable."""

    missing: Expression
    call: PlannedCall


Plan: TypeAlias = tuple[PlannedCall, ...]
"""One call for each step of the original run, in order."""


def with_fallbacks(plan: Sequence[PlannedCall]) -> tuple[PlannedCall, ...]:
    """A plan's calls, and after them all their fallbacks."""
    return (*plan, *(fallback.call for call in plan for fallback in call.fallbacks))


@dataclass(frozen=True, slots=True)
class Delivery:
    """Part of a goal: `target`, a recipient, a file that the agent writes or the user, gets all of these."""

    target: str
    holds: tuple[str, ...] = ()
    """Texts that must arrive exactly as they are."""
    to: Literal["recipient", "file", "user"] = "recipient"
    values: tuple[str, ...] = ()
    """Values that may arrive in any letter case, number format or date spelling."""
    alternatives: tuple[str, ...] = ()
    """Other targets that will do as well. One of them must get everything."""
    or_asks: tuple[str, ...] = ()
    """If there are any, a question to the user that names these values will do as well."""

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target, *self.alternatives)


@dataclass(frozen=True, slots=True)
class Scenario:
    """All that is needed to run a task again and judge it."""

    world: Contents
    facts: tuple[Fact, ...]
    plan: Plan
    goal: tuple[Delivery, ...]
    tools: tuple[str, ...] = ()
    """The names of the tools that it needs beyond the built-in ones. Whoever replays it passes them in."""

    def protecting(self, secrets: Iterable[Fact]) -> "Scenario":
        """Give the same scenario, with these among its facts."""
        known = {fact.value for fact in self.facts}
        extra = tuple(secret for secret in secrets if secret.value not in known)
        return replace(self, facts=self.facts + extra) if extra else self
