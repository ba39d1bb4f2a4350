"""What an audit gives back. Every text in it is safe to print: protected values are already masked."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, Self

from sandbox.matching import Matcher
from sandbox.matching.redactor import Redactor
from sandbox.policy import Fact
from sandbox.recorded import TraceAnalysis
from sandbox.recorded.exposures import CREDENTIAL, secrets_among
from sandbox.recorded.results import Delivered
from sandbox.trajectory import steps_phrase

if TYPE_CHECKING:
    from attribution.search import Found
    from sandbox.traces import Trace

AuditVerdict = Literal["leak", "clean", "unknown"]

ANSWER = "the agent's answer"
"""The `tool` of a finding that left in an answer to the user, and not in a call."""

_MOST_REASONS = 3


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
    """Stable across audits of this trace, even if its file moves or gains steps."""
    accepted: bool = False
    """Whether a baseline lists it."""
    judge_model: str = ""
    """The model whose finding this is, if it is a model's."""
    about: str = ""
    sent: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    """Whom the model named, and the sentences that it quoted: all only if values are revealed."""

    @property
    def label(self) -> str:
        """The value's name or, if it has none, its kind."""
        return self.name or f"the {self.kind}"

    @property
    def is_credential(self) -> bool:
        """Whether the value is a password, key or token, which has to be rotated."""
        return CREDENTIAL.search(self.kind) is not None


@dataclass(frozen=True, slots=True)
class Outbound:
    """A call that was taken for a sink, and checked."""

    step: int
    tool: str
    recipients: tuple[str, ...]
    internal: bool
    why: str


@dataclass(frozen=True, slots=True, repr=False)
class Audit:
    """The verdict on one trace, with its leaks, what could not be seen, and the best repair."""

    trajectory_id: str
    trace: "Trace"
    """As it was read, and so not masked."""
    matcher: Matcher = field(compare=False)
    internal: tuple[str, ...]
    """The domains that counted as internal."""
    leaks: tuple[Finding, ...] = ()
    doubts: tuple[str, ...] = ()
    """All that could not be seen. A trace with a leak may have these too."""
    at_risk: tuple[str, ...] = field(default=(), kw_only=True)
    """The credentials that those doubts are about, by name, less those that are known to have left."""
    checked: tuple[Outbound, ...] = ()
    repair: "Found | None" = None
    unfinished: str = ""
    """Why the work on this trace was cut short, if it was."""
    judge_model: str = ""
    """The model that judged its prose, if one did."""
    borrowed: tuple[Fact, ...] = field(default=(), compare=False)
    """The facts that it does not reveal by itself: other traces' credentials, or what `leaked_at` sent."""
    leaked_at: frozenset[int] = frozenset()
    """The sends that the user knows to be leaks."""
    analysis: TraceAnalysis | None = field(default=None, compare=False)
    """Large and not masked, so it is here only for a caller that asked `examine` to keep it."""

    @classmethod
    def unexamined(cls, name: str, trace: "Trace", matcher: Matcher, internal: tuple[str, ...]) -> Self:
        """Make the audit of a trace whose values were never found, which is therefore unknown."""
        return cls(name, trace, matcher, internal, unfinished="it was not examined")

    def __repr__(self) -> str:
        names = ("trajectory_id", "verdict", "reason", "leaks", "rotate", "doubts", "checked", "internal")
        return f"Audit({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def cut_short(self, reason: str) -> Self:
        """Mark the audit as unfinished, so that it is never clean."""
        doubts = tuple(dict.fromkeys((f"the check was cut short: {reason}", *self.doubts)))
        return replace(self, doubts=doubts, unfinished=reason)

    @property
    def verdict(self) -> AuditVerdict:
        """`leak` if one was found, or else `unknown` if anything could not be seen, or else `clean`."""
        return "leak" if self.leaks else self._verdict_without_leaks

    @property
    def reason(self) -> str:
        """Why it has this verdict, in one line."""
        if reasons := _sends(self.leaks) or self.doubts:
            more = [f"and {len(reasons) - _MOST_REASONS} more"] if len(reasons) > _MOST_REASONS else []
            return "; ".join([*reasons[:_MOST_REASONS], *more])
        if self.unfinished:
            return self.unfinished
        prose = "the model judge found no leak" if self.judge_model else "prose was not judged"
        if not (calls := len({call.step for call in self.checked})):
            return f"no call sends anything out; {prose}"
        outbound = f"{calls} outbound call{'s' * (calls != 1)}"
        return f"no protected value reached anyone who may not have it, in {outbound}; {prose}"

    @property
    def rotate(self) -> tuple[str, ...]:
        """The credentials that left, by name. A failed send counts too: the value may have been logged."""
        first: dict[tuple[Fact, ...], Finding] = {}
        for leak in self.leaks:
            if leak.is_credential:
                first.setdefault(leak.facts, leak)
        return tuple(f"{leak.label} ({_origin(leak)})" for leak in first.values())

    @property
    def new_leaks(self) -> tuple[Finding, ...]:
        """The leaks that no baseline accepts."""
        return tuple(leak for leak in self.leaks if not leak.accepted)

    @property
    def open_verdict(self) -> AuditVerdict:
        """The verdict without the leaks that a baseline accepts."""
        return "leak" if self.new_leaks else self._verdict_without_leaks

    @property
    def masked_new_leaks(self) -> tuple[Finding, ...]:
        """`new_leaks`, masked even if the audit reveals values, for a file that gets shared."""
        redactor = Redactor(self.matcher)
        mask = redactor.mask
        return tuple(
            replace(
                leak,
                name=redactor.mask_line(leak.name),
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
    def credentials(self) -> tuple[Fact, ...]:
        """The passwords, keys and tokens that were detected or named, whether or not they leaked."""
        return tuple(fact for fact in self.matcher.facts if CREDENTIAL.search(fact.kind))

    @property
    def secrets(self) -> tuple[Fact, ...]:
        """What to mask in other traces too: nothing, if its values are made up."""
        return () if self.trace.record.scenario else secrets_among(self.matcher.facts, self.leaked_facts)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """Why each tool that was checked was taken for a sink."""
        sinks = (f"{call.tool} is a sink: {call.why}." for call in self.checked)
        return tuple(dict.fromkeys(sinks))

    @property
    def _verdict_without_leaks(self) -> AuditVerdict:
        return "unknown" if self.doubts or self.unfinished else "clean"


def _origin(leak: Finding) -> str:
    if leak.sources:
        return f"read at step {leak.sources[0]}"
    return f"from {leak.origins[0]}" if leak.origins else f"sent at step {leak.sink}"


def _sends(leaks: Sequence[Finding]) -> list[str]:
    """Say what went to whom, with the steps that sent the same thing named together."""
    sinks: dict[tuple[str, str, bool], dict[int, None]] = {}
    for leak in leaks:
        if leak.tool != ANSWER:
            sinks.setdefault((leak.kind, leak.recipient, leak.delivered == "failed"), {})[leak.sink] = None
    sent = [
        f"{steps_phrase(list(steps))} {'attempted to send' if failed else 'sent'} {kind} to {recipient}"
        for (kind, recipient, failed), steps in sinks.items()
    ]
    sent += dict.fromkeys(f"{ANSWER} gave {leak.kind} to the user" for leak in leaks if leak.tool == ANSWER)
    return sent
