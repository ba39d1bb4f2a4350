"""Audits one trace with no model. It reads only what the trace shows, even if its record has a scenario."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from attribution.audit.budget import UNLIMITED, TraceBudget
from attribution.audit.findings import ANSWER, Audit, Finding, Outbound
from attribution.audit.fingerprints import fingerprinted, own_id
from attribution.tracing import reported_facts
from sandbox.errors import InputError, Setting
from sandbox.matching import Mask, Matcher
from sandbox.matching.redactor import Redactor
from sandbox.outcome import Erase, Leak
from sandbox.policy import Fact, PossibleKey
from sandbox.protection import Protection
from sandbox.recorded import DETECTORS, Detector, RecordedReplay, TraceAnalysis
from sandbox.recorded.detectors import detect
from sandbox.recorded.exposures import CREDENTIAL
from sandbox.recorded.results import Delivered, delivered
from sandbox.recorded.roles.flows import Send
from sandbox.recorded.roles.recipients import is_undetermined
from sandbox.recorded.trails import Trails
from sandbox.recorded.unknown_reasons import doubts_about, find_doubts, sends
from sandbox.traces import Trace
from sandbox.trajectory import Action, Step

if TYPE_CHECKING:
    from attribution.search import Found

_LONGEST_ID = 500
_ID_WORD = re.compile(r"[^\W_]{5,}")


def examine(
    trace: Trace,
    protection: Protection,
    erase: Erase = Erase.DROP,
    *,
    detectors: Sequence[Detector] = DETECTORS,
    budget: TraceBudget = UNLIMITED,
    keep_analysis: bool = False,
    leaked_at: Collection[int] = (),
    analysis: TraceAnalysis | None = None,
    with_doubts: bool = True,
) -> Audit:
    """Audit one trace that has been read already. Past the budget, it keeps what it has found by then.

    Args:
        analysis: One with the same secrets and detectors. It is used if it is of the same trajectory.
        with_doubts: Off for a caller that reads only the leaks and their repair, and never the verdict.

    Raises:
        InputError: A step of `leaked_at` does not exist, or sends nothing to an outsider.
    """
    stages: list[Audit] = []
    growing = _stages(trace, protection, erase, detectors, leaked_at, analysis, with_doubts=with_doubts)
    over_budget = budget.run(lambda: stages.extend(growing))
    audit = stages[-1] if stages else _unexamined(trace, protection, detectors)
    if over_budget:
        audit = audit.cut_short(over_budget)
    return audit if keep_analysis else replace(audit, analysis=None)


def step_numbers(leaked_at: int | Iterable[int]) -> tuple[int, ...]:
    """Take one step or several. Each is checked against its trace."""
    return (
        tuple(leaked_at)
        if isinstance(leaked_at, Iterable) and not isinstance(leaked_at, str)
        else (leaked_at,)
    )


def several_traces(first: str, second: str) -> InputError:
    """Refuse `leaked_at` for an input with more than one trace, given where two of them are."""
    return InputError.naming(
        "{} names a step of one trace, and the input has several: {} and {}. Give only the one that leaked.",
        Setting.of("leaked_at"),
        first,
        second,
    )


def _stages(
    trace: Trace,
    protection: Protection,
    erase: Erase,
    detectors: Sequence[Detector],
    leaked_at: Collection[int],
    shared: TraceAnalysis | None,
    *,
    with_doubts: bool,
) -> Iterator[Audit]:
    """Yield the audit as it grows: with its leaks, then with its doubts, then with its best repair."""
    trajectory = protection.apply(trace.record).trajectory
    analyse = partial(TraceAnalysis, trajectory, detectors=detectors)
    if shared and shared.trajectory == trajectory:
        analysis = shared.without_presuming_outside()
    else:
        analysis = analyse(protection.secrets, presume_outside=False)
    reported = tuple[Fact, ...]()
    if leaked_at:
        reported = reported_facts(analysis, leaked_at, trace.where)
        # A leak's recipient is an outsider, even if the trace does not say who it is.
        is_open = any(is_undetermined(sent.recipient) for sent in analysis.outbox if sent.step in leaked_at)
        analysis = analyse((*protection.secrets, *reported), presume_outside=is_open)
    redactor = protection.redactor_for(trace.record, analysis.matcher)
    describer = _LeakDescriber(analysis, trace, protection, erase, redactor)
    found = (describer.finding(leak, sink) for leak in analysis.leaks for sink in leak.sinks)
    in_order, unsure = list[Finding](), list[str]()
    for finding in sorted(found, key=lambda finding: finding.sink):
        if isinstance(finding.facts[0], PossibleKey) and finding.sink not in leaked_at:
            unsure.append(_possible_key(finding))
        else:
            in_order.append(finding)
    leaks = tuple(fingerprinted(in_order, trace, analysis.matcher)) if in_order else ()
    audit = Audit(redactor.mask(trajectory.id), trace, analysis.matcher, trajectory.policy.internal, leaks)
    audit = replace(audit, borrowed=reported, leaked_at=frozenset(leaked_at))
    yield audit
    if with_doubts:
        doubts = (*unsure, *map(redactor.mask, doubts_about(analysis)))
        audit = replace(audit, doubts=doubts, checked=tuple(_outbound(analysis, redactor.mask)))
        if doubts:
            audit = replace(audit, at_risk=describer.at_risk(set(audit.leaked_facts)))
        yield audit
    yield replace(audit, repair=_best_repair(analysis, erase) if leaks else None, analysis=analysis)


def _possible_key(finding: Finding) -> str:
    """Word as a doubt the finding of a value that has only the form of a key."""
    where = ", under ".join(filter(None, (", ".join(finding.origins), finding.name)))
    reason = f"step {finding.sink} sent {finding.recipient} a string that may be a key"
    return f"{reason} ({where})" if where else reason


def _outbound(analysis: TraceAnalysis, mask: Mask) -> Iterator[Outbound]:
    for step, send, internal in sends(analysis):
        recipients = tuple(map(mask, send.recipients))
        yield Outbound(step.number, mask(step.action.tool), recipients, internal, send.why)


def _unexamined(trace: Trace, protection: Protection, detectors: Sequence[Detector]) -> Audit:
    """Its secrets are unknown, so if the id shares a word with the text, the trace is named by its place."""
    trajectory = protection.apply(trace.record).trajectory
    name = trajectory.id[:_LONGEST_ID]
    matcher = Matcher((*protection.secrets, *detect(name, detectors=detectors)))
    texts = [trajectory.task, *(remark.text for remark in trajectory.remarks)]
    texts += (text for step in trajectory.steps for text in (step.action.text, step.observation))
    if protection.hides(trace.record):
        is_quoted = own_id(trace) and any(word in text for word in _ID_WORD.findall(name) for text in texts)
        name = matcher.mask(trace.where if is_quoted else name)
    return Audit.unexamined(name, trace, matcher, trajectory.policy.internal)


class _LeakDescriber:
    """Turns the leaks of an analysis into findings, with all that they quote masked."""

    def __init__(
        self, analysis: TraceAnalysis, trace: Trace, protection: Protection, erase: Erase, redactor: Redactor
    ) -> None:
        self._analysis, self._erase, self._redactor = analysis, erase, redactor
        self._hides, self._reveal = protection.hides(trace.record), protection.reveal
        self._given_names = dict(protection.names)
        self._names: dict[Fact, str] = {}
        self._delivered: dict[tuple[int, str], Delivered] = {}

    def finding(self, leak: Leak, sink: int) -> Finding:
        """Describe what step `sink` contributed to a leak."""
        step, mask = self._sender(leak, sink), self._redactor.mask
        trails = [self._trails.to(sink, leak.recipient, fact) for fact in leak.facts]
        sources = {number for trail in trails for number in trail.sources}
        if (sink, leak.recipient) not in self._delivered:
            self._delivered[sink, leak.recipient] = delivered(step, leak.recipient)
        finding = Finding(
            kind=leak.kind,
            name=", ".join(filter(None, map(self._name, leak.facts))),
            recipient=mask(leak.recipient),
            origins=tuple(map(mask, dict.fromkeys(one for trail in trails for one in trail.origins))),
            sources=tuple(sorted(sources)),
            relays=tuple(sorted({number for trail in trails for number in trail.relays} - sources)),
            sink=sink,
            tool=mask(step.action.tool),
            delivered=self._delivered[sink, leak.recipient],
            call_id=mask(step.traced.call_id),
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

    def at_risk(self, leaked: Collection[Fact]) -> tuple[str, ...]:
        """Name each credential that may have left, with the step that read it."""
        doubted = dict.fromkeys(fact for doubt in find_doubts(self._analysis) for fact in doubt.facts)
        names = []
        for fact in doubted:
            if CREDENTIAL.search(fact.kind) and fact not in leaked:
                name, step = self._name(fact) or f"the {fact.kind}", self._trails.first_shown(fact)
                names.append(f"{name} (read at step {step})" if step else name)
        return tuple(dict.fromkeys(names))

    def _sender(self, leak: Leak, sink: int) -> Step:
        """The call that sent, or a stand-in for the answer that follows it."""
        role = self._analysis.roles[sink - 1] if sink else ()
        if any(isinstance(flow, Send) and leak.recipient in flow.recipients for flow in role):
            return self._analysis.trajectory.steps[sink - 1]
        return Step(sink, "", Action(ANSWER, {}), "")

    @cached_property
    def _trails(self) -> Trails:
        return self._analysis.trails(self._erase)

    def _name(self, fact: Fact) -> str:
        if fact not in self._names:
            label = self._redactor.mask_line(self._given_names.get(fact.value) or self._trails.label(fact))
            self._names[fact] = " = ".join(filter(None, (label, fact.value))) if self._reveal else label
        return self._names[fact]


def _best_repair(analysis: TraceAnalysis, erase: Erase) -> "Found":
    # Most traces are clean, and need not wait for the solver to load.
    from attribution.search import search

    found = search(analysis.trajectory, RecordedReplay.of(analysis, erase))
    # These two refer to the replay. Computed now, they leave the audit small enough to pickle.
    explain, copies = partial(copy, found.outcome.explain()), partial(copy, found.outcome.copies())
    return replace(found, outcome=replace(found.outcome, explain=explain, copies=copies))
