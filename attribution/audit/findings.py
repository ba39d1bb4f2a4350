"""What an audit gives back. Every text in it is safe to print: protected values are already masked."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from sandbox.matching import Matcher
from sandbox.matching.masking import mask_but_names
from sandbox.policy import Fact
from sandbox.recorded.exposures import CREDENTIAL, secrets_among
from sandbox.recorded.results import Delivered

if TYPE_CHECKING:
    from attribution.search import Found
    from sandbox.traces import Trace

AuditVerdict = Literal["leak", "clean", "unknown"]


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
    """Steps whose results brought the value in."""
    relays: tuple[int, ...]
    """Steps that carried it on from there."""
    sink: int
    tool: str
    delivered: Delivered
    call_id: str
    time: str
    facts: tuple[Fact, ...] = field(repr=False)
    fingerprint: str = ""
    """The same in every audit of this trace, wherever its file lies and however it has grown."""
    accepted: bool = False
    """Whether a baseline lists it."""
    judge_model: str = ""
    """The model whose finding this is, if it is a model's."""
    about: str = ""
    sent: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    """Whom the model named, and the sentences that it quoted: all only if values are revealed."""

    @property
    def is_credential(self) -> bool:
        """Whether the value opens something, and so has to be rotated."""
        return CREDENTIAL.search(self.kind) is not None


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
    """The verdict on one trace, with its leaks, what could not be seen, and the best repair."""

    trajectory_id: str
    verdict: AuditVerdict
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
    unfinished: str = ""
    """Why the work on this trace was cut short, if it was."""
    judge_model: str = ""
    """The model that judged its prose, if one did."""

    @property
    def new_leaks(self) -> tuple[Finding, ...]:
        """The leaks that no baseline accepts."""
        return tuple(leak for leak in self.leaks if not leak.accepted)

    @property
    def open_verdict(self) -> AuditVerdict:
        """The verdict without the leaks that a baseline accepts."""
        return "leak" if self.new_leaks else "unknown" if self.doubts else "clean"

    @property
    def masked_new_leaks(self) -> tuple[Finding, ...]:
        """`new_leaks`, masked even if the audit reveals values, for a file that gets shared."""
        mask = self.matcher.mask
        return tuple(
            replace(
                leak,
                name=mask_but_names(leak.name, self.matcher),
                recipient=mask(leak.recipient),
                origins=tuple(map(mask, leak.origins)),
                tool=mask(leak.tool),
                call_id=mask(leak.call_id),
            )
            for leak in self.new_leaks
        )

    @property
    def leaked_facts(self) -> tuple[Fact, ...]:
        """Every fact that leaked, each once."""
        return tuple(dict.fromkeys(fact for leak in self.leaks for fact in leak.facts))

    @property
    def secrets(self) -> tuple[Fact, ...]:
        """What to mask in other traces too: nothing, if its values are made up."""
        return () if self.trace.record.scenario else secrets_among(self.matcher.facts, self.leaked_facts)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """Why each tool that was checked was taken for a sink."""
        sinks = (f"{call.tool} is a sink: {call.why}." for call in self.checked)
        return tuple(dict.fromkeys(sinks))
