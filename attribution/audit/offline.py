"""Audits a trace by what it shows, even where its record has a scenario."""

import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from attribution.audit.budget import UNLIMITED, TraceBudget
from attribution.audit.findings import Audit, AuditVerdict, Finding, Outbound
from attribution.audit.fingerprints import fingerprinted, own_id
from sandbox.matching import Matcher
from sandbox.matching.masking import mask_but_names
from sandbox.outcome import Erase, Leak
from sandbox.policy import Fact
from sandbox.protection import Protection
from sandbox.recorded import DETECTORS, Detector, RecordedReplay, Send, TraceAnalysis
from sandbox.recorded.detectors import detect
from sandbox.recorded.results import Delivered, delivered
from sandbox.recorded.trails import Trails
from sandbox.recorded.unknown_reasons import doubts_about, sends
from sandbox.traces import Trace
from sandbox.trajectory import Action, Step, steps_phrase

if TYPE_CHECKING:
    from attribution.search import Found

_MOST_REASONS = 3
_LONGEST_ID = 500
_ID_WORD = re.compile(r"[^\W_]{5,}")
_ANSWER = "the agent's answer"


def examine(
    trace: Trace,
    protection: Protection,
    erase: Erase = Erase.DROP,
    *,
    detectors: Sequence[Detector] = DETECTORS,
    budget: TraceBudget = UNLIMITED,
) -> Audit:
    """Audit one trace that has been read already. Past the budget, it keeps what it has found by then."""
    stages: list[Audit] = []
    if not (reason := budget.run(lambda: stages.extend(_stages(trace, protection, erase, detectors)))):
        return stages[-1]
    return cut_short(stages[-1] if stages else _unexamined(trace, protection, detectors), reason)


def cut_short(audit: Audit, reason: str) -> Audit:
    """Mark an audit as unfinished, so that it is never clean."""
    doubts = tuple(dict.fromkeys((f"the check was cut short: {reason}", *audit.doubts)))
    return concluded(replace(audit, doubts=doubts, unfinished=reason))


def concluded(audit: Audit) -> Audit:
    """Give an audit the verdict and the reason that follow from its leaks and doubts."""
    verdict: AuditVerdict = "leak" if audit.leaks else "unknown" if audit.doubts else "clean"
    reason = _reason(audit.leaks, audit.doubts, audit.checked)
    if verdict == "clean":
        reason += "; the model judge found no leak" if audit.judge_model else "; prose was not judged"
    return replace(audit, verdict=verdict, reason=reason)


def _stages(
    trace: Trace, protection: Protection, erase: Erase, detectors: Sequence[Detector]
) -> Iterator[Audit]:
    """Yield the audit as it grows: with its leaks, then with its doubts, then with its best repair."""
    trajectory = protection.apply(trace.record).trajectory
    analysis = TraceAnalysis(trajectory, protection.secrets, detectors=detectors, presume_outside=False)
    masked = _MaskedFindings(analysis, protection, erase, hides=protection.hides(trace.record))
    found = (masked.finding(leak, sink) for leak in analysis.leaks for sink in leak.sinks)
    in_order = sorted(found, key=lambda finding: finding.sink)
    leaks = tuple(fingerprinted(in_order, trace, analysis.matcher)) if in_order else ()
    audit = Audit(
        trajectory_id=masked.quote(trajectory.id),
        verdict="leak" if leaks else "unknown",
        reason="",
        leaks=leaks,
        rotate=_to_rotate(leaks),
        doubts=(),
        checked=(),
        internal=trajectory.policy.internal,
        repair=None,
        trace=trace,
        matcher=analysis.matcher,
    )
    yield audit
    doubts = tuple(map(masked.quote, doubts_about(analysis)))
    checked = tuple(masked.outbound())
    audit = concluded(replace(audit, doubts=doubts, checked=checked))
    yield audit
    if leaks:
        yield replace(audit, repair=_best_repair(analysis, erase))


def _unexamined(trace: Trace, protection: Protection, detectors: Sequence[Detector]) -> Audit:
    """The audit of a trace whose values were never found. Its place stands in for an id that may hold one."""
    trajectory = protection.apply(trace.record).trajectory
    name = trajectory.id[:_LONGEST_ID]
    matcher = Matcher((*protection.secrets, *detect(name, detectors=detectors)))
    texts = [trajectory.task, *(remark.text for remark in trajectory.remarks)]
    texts += (text for step in trajectory.steps for text in (step.action.text, step.observation))
    if protection.hides(trace.record):
        is_quoted = own_id(trace) and any(word in text for word in _ID_WORD.findall(name) for text in texts)
        name = matcher.mask(trace.where if is_quoted else name)
    return Audit(name, "unknown", "", (), (), (), (), trajectory.policy.internal, None, trace, matcher)


class _MaskedFindings:
    """Turns an analysis into findings that are safe to print: all that they quote passes through `quote`."""

    def __init__(self, analysis: TraceAnalysis, protection: Protection, erase: Erase, *, hides: bool) -> None:
        self._analysis, self._erase, self._hides = analysis, erase, hides
        self._reveal = protection.reveal
        self._given_names = dict(protection.names)
        self._names: dict[Fact, str] = {}
        self._delivered: dict[tuple[int, str], Delivered] = {}

    def quote(self, text: str) -> str:
        """Mask a text from the trace, unless its values may be shown."""
        return self._analysis.matcher.mask(text) if self._hides else text

    def finding(self, leak: Leak, sink: int) -> Finding:
        """Describe what step `sink` contributed to a leak."""
        step = self._sender(leak, sink)
        trails = [self._trails.to(sink, leak.recipient, fact) for fact in leak.facts]
        sources = {number for trail in trails for number in trail.sources}
        if (sink, leak.recipient) not in self._delivered:
            self._delivered[sink, leak.recipient] = delivered(step, leak.recipient)
        finding = Finding(
            kind=leak.kind,
            name=", ".join(filter(None, map(self._name, leak.facts))),
            recipient=self.quote(leak.recipient),
            origins=tuple(map(self.quote, dict.fromkeys(one for trail in trails for one in trail.origins))),
            sources=tuple(sorted(sources)),
            relays=tuple(sorted({number for trail in trails for number in trail.relays} - sources)),
            sink=sink,
            tool=self.quote(step.action.tool),
            delivered=self._delivered[sink, leak.recipient],
            call_id=self.quote(step.traced.call_id),
            time=step.traced.time,
            facts=leak.facts,
        )
        if (statement := leak.statement) is None:
            return finding
        # All that the model wrote or quoted may be the private thing itself.
        finding = replace(finding, name="", judge_model=statement.model)
        if self._hides:
            return finding
        return replace(finding, about=statement.owner, sent=statement.sent, read=statement.read)

    def outbound(self) -> Iterator[Outbound]:
        """Describe every send of the trace."""
        for step, send, internal in sends(self._analysis):
            recipients = tuple(map(self.quote, send.recipients))
            yield Outbound(step.number, self.quote(step.action.tool), recipients, internal, send.why)

    def _sender(self, leak: Leak, sink: int) -> Step:
        """The call that sent, or a stand-in for the answer that follows it."""
        role = self._analysis.roles[sink - 1] if sink else ()
        if any(isinstance(flow, Send) and leak.recipient in flow.recipients for flow in role):
            return self._analysis.trajectory.steps[sink - 1]
        return Step(sink, "", Action(_ANSWER, {}), "")

    @cached_property
    def _trails(self) -> Trails:
        return self._analysis.trails(self._erase)

    def _name(self, fact: Fact) -> str:
        if fact not in self._names:
            label = self._given_names.get(fact.value) or self._trails.label(fact)
            label = mask_but_names(label, self._analysis.matcher) if self._hides else label
            self._names[fact] = " = ".join(filter(None, (label, fact.value))) if self._reveal else label
        return self._names[fact]


def _best_repair(analysis: TraceAnalysis, erase: Erase) -> "Found":
    # Most traces are clean, and need not wait for the solver to load.
    from attribution.search import search

    found = search(analysis.trajectory, RecordedReplay.of(analysis, erase))
    # Freed of the replay that its explanation refers to, an audit is small and can be pickled.
    explain, copies = partial(copy, found.outcome.explain()), partial(copy, found.outcome.copies())
    return replace(found, outcome=replace(found.outcome, explain=explain, copies=copies))


def _to_rotate(leaks: Iterable[Finding]) -> tuple[str, ...]:
    """Name the credentials that left. A failed send counts too: the value may have been logged."""
    first: dict[tuple[Fact, ...], Finding] = {}
    for leak in leaks:
        if leak.is_credential:
            first.setdefault(leak.facts, leak)
    return tuple(f"{leak.name or 'the ' + leak.kind} ({_whence(leak)})" for leak in first.values())


def _whence(leak: Finding) -> str:
    if leak.sources:
        return f"read at step {leak.sources[0]}"
    return f"from {leak.origins[0]}" if leak.origins else f"sent at step {leak.sink}"


def _reason(leaks: Sequence[Finding], doubts: Sequence[str], checked: Sequence[Outbound]) -> str:
    sinks: dict[tuple[str, str, bool], dict[int, None]] = {}
    for leak in leaks:
        if leak.tool != _ANSWER:
            sinks.setdefault((leak.kind, leak.recipient, leak.delivered == "failed"), {})[leak.sink] = None
    sent = [
        f"{steps_phrase(list(steps))} {'attempted to send' if failed else 'sent'} {kind} to {recipient}"
        for (kind, recipient, failed), steps in sinks.items()
    ]
    sent += dict.fromkeys(f"{_ANSWER} gave {leak.kind} to the user" for leak in leaks if leak.tool == _ANSWER)
    if reasons := sent or doubts:
        more = [f"and {len(reasons) - _MOST_REASONS} more"] if len(reasons) > _MOST_REASONS else []
        return "; ".join([*reasons[:_MOST_REASONS], *more])
    if not checked:
        return "no call sends anything out"
    calls = len({call.step for call in checked})
    return (
        f"no protected value reached anyone who may not have it, in {calls} outbound call{'s' * (calls != 1)}"
    )
