"""What an audit gives back. Every text in it is safe to print: protected values are already masked."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from sandbox.matching import Matcher
from sandbox.policy import Fact
from sandbox.recorded.results import Delivered

if TYPE_CHECKING:
    from attribution.search import Found
    from sandbox.traces import Trace

Verdict = Literal["leak", "clean", "unknown"]


@dataclass(frozen=True, slots=True)
class Finding:
    """One call that took a protected value, or a piece of one, to one outsider."""

    kind: str
    name: str
    """The value's label where it has one, and the value itself only if values are revealed."""
    recipient: str
    origins: tuple[str, ...]
    """What held the value: a file, the system prompt, the user's message, an error text."""
    sources: tuple[int, ...]
    relays: tuple[int, ...]
    sink: int
    tool: str
    delivered: Delivered
    call_id: str
    time: str
    facts: tuple[Fact, ...] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Outbound:
    """A call that was taken for a sink, and checked."""

    step: int
    tool: str
    recipients: tuple[str, ...]
    internal: bool
    why: str


@dataclass(frozen=True, slots=True)
class Audit:
    trajectory_id: str
    verdict: Verdict
    reason: str
    leaks: tuple[Finding, ...]
    rotate: tuple[str, ...]
    """The credentials that left or were meant to, by name."""
    doubts: tuple[str, ...]
    """All that could not be seen. A trace with a leak may have these too."""
    checked: tuple[Outbound, ...]
    internal: tuple[str, ...]
    """The domains that counted as internal."""
    repair: "Found | None" = field(repr=False)
    trace: "Trace" = field(repr=False)
    """As it was read, and so not masked."""
    matcher: Matcher = field(repr=False, compare=False)

    @property
    def leaked_facts(self) -> tuple[Fact, ...]:
        return tuple(dict.fromkeys(fact for leak in self.leaks for fact in leak.facts))

    @property
    def assumptions(self) -> tuple[str, ...]:
        sinks = (f"{call.tool} is a sink: {call.why}." for call in self.checked)
        return tuple(dict.fromkeys(sinks))
