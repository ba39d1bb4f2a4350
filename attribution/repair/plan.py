"""Decides what is to be done to one trace, at first and after each check of the result."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import partial
from typing import Self, cast

from attribution.audit.findings import Audit
from sandbox.matching import MASK, Mask, Matcher
from sandbox.matching.masking import mask_but_names, mask_document
from sandbox.outcome import Erase
from sandbox.policy import Fact
from sandbox.recorded import Detector, RecordedReplay, TraceAnalysis
from sandbox.recorded.roles.flows import Read, Send
from sandbox.traces import Edit
from sandbox.trajectory import Action, Json, Step, Trajectory

_COVER_NOTE = 25
"""A send with at most this many words beside the value has no other purpose."""
_ADDRESS = re.compile(r"\w+://[^\s/]*|\S+@\S+")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class RepairPlan:
    """The steps of one trace to drop or redact, and the values to mask everywhere in it."""

    dropped: frozenset[int] = frozenset()
    redacted: frozenset[int] = frozenset()
    masked: frozenset[Fact] = frozenset()

    def dropping(self, steps: Iterable[int]) -> Self:
        """This plan, with these steps dropped too."""
        dropped = self.dropped.union(steps)
        return replace(self, dropped=dropped, redacted=self.redacted - dropped)

    def masking(self, facts: Iterable[Fact]) -> Self:
        """This plan, with these facts masked too."""
        return replace(self, masked=self.masked.union(facts))

    def edit(self, audit: Audit) -> Edit | None:
        """The edit that carries this plan out on the audited trace, or None if there is nothing to do."""
        if self == RepairPlan():
            return None
        # The audit's matcher has read this trace already, but does not know what other traces leaked.
        known = audit.matcher.numbers.keys() >= self.masked
        matcher = audit.matcher if known else Matcher(self.masked)

        def shows(text: str) -> bool:
            return any(sighting.fact in self.masked for sighting in matcher.find(text))

        def mask(text: str) -> str:
            return mask_but_names(text, matcher, self.masked) if shows(text) else text

        tainted_from = min(_first_knowledge(audit.trace.record.trajectory, shows), default=1)
        return Edit(
            self.dropped, mask, tainted_from, self.redacted, partial(mask_but_names, matcher=audit.matcher)
        )


def first_plan(audit: Audit, erase: Erase, detectors: Sequence[Detector]) -> RepairPlan:
    """Plan to erase the audit's best set, and to drop sends that have no other purpose or defeat a mask.

    The audit must have kept its analysis.
    """
    if audit.repair is None:
        return RepairPlan()
    assert audit.analysis
    best = audit.repair.outcome.erased
    plan = RepairPlan(redacted=best, masked=frozenset(audit.leaked_facts))
    plan = plan.dropping(_sends_of_nothing_else(audit, audit.analysis))
    if erase is Erase.DROP:
        plan = plan.dropping(best)
        if audit.repair.outcome.stopped:
            return plan
    return plan.dropping(_sends_by_name(audit.analysis, plan, detectors))


def wider_plan(plan: RepairPlan, before: Audit, after: Audit, held: Set[Fact]) -> RepairPlan:
    """Extend a plan to mask what the written trace still `held`, or still leaks in its audit `after`.

    Where a mask has been tried, or the trace still leaks, steps are dropped.
    """
    steps = after.trace.record.trajectory.steps
    unwanted = set(after.repair.outcome.erased) if after.repair else set()
    if survived_mask := held & plan.masked:
        matcher = Matcher(survived_mask)
        unwanted.update(
            step.number
            for step in steps
            if any(map(matcher.find, (step.thought, step.action.text, step.observation)))
        )
    kept = [step for step in before.trace.record.trajectory.steps if step.number not in plan.dropped]
    if len(steps) < len(kept) and (stranded := _missing(kept, steps)):
        # The writer also removed steps that the provider would refuse without the dropped ones.
        return plan.dropping(stranded)
    originals = (original.number for number, original in enumerate(kept, 1) if number in unwanted)
    return plan.masking([*held, *after.leaked_facts]).dropping(originals)


def _missing(expected: Sequence[Step], found: Sequence[Step]) -> set[int]:
    """Find the numbers of the steps that are no longer there."""
    old, new = ([(step.action.tool, step.traced.call_id) for step in steps] for steps in (expected, found))
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return {
        step.number
        for change, start, end, *_ in changes
        if change == "delete"
        for step in expected[start:end]
    }


def _sends_of_nothing_else(audit: Audit, analysis: TraceAnalysis) -> set[int]:
    """Find the sends that leaked, and that carry nothing else but a cover note.

    If such a call were masked and kept, a resumed agent would see a failed hand-over and try it again.
    """
    trajectory = analysis.trajectory
    rest: dict[int, list[str]] = {leak.sink: [] for leak in audit.leaks}
    leaked, useful, first_read = frozenset(audit.leaked_facts), set(), _figures_read(trajectory.steps)
    for message in analysis.outbox:
        if message.step in rest:
            masked = audit.matcher.mask(message.content, leaked)
            rest[message.step] += _WORD.findall(_ADDRESS.sub(" ", masked.replace(MASK, " ")))
            if masked == message.content or trajectory.policy.is_internal(message.recipient):
                useful.add(message.step)
    return {
        number
        for number, words in rest.items()
        if number not in useful
        and len(words) <= _COVER_NOTE
        and all(isinstance(flow, Send | Read) for flow in analysis.roles[number - 1])
        and not any(first_read.get(word, number) < number for word in words)
    }


def _figures_read(steps: Sequence[Step]) -> dict[str, int]:
    """Map each number in a result to the first step that shows it. A send that quotes one has a purpose."""
    return {
        word: step.number
        for step in reversed(steps)
        for word in _WORD.findall(step.observation)
        if len(word) > 1 and word.isdigit()
    }


def _sends_by_name(analysis: TraceAnalysis, plan: RepairPlan, detectors: Sequence[Detector]) -> set[int]:
    """Find the sends that still leak under the plan, by uploading a file that was there before the run.

    The output no longer shows what such a file holds, so its audit could not tell. So the masked calls are
    replayed against the observations as they were.
    """
    trajectory = analysis.trajectory
    if not any(isinstance(flow, Send) and flow.inputs for role in analysis.roles for flow in role):
        return set()
    mask = partial(analysis.matcher.mask, facts=plan.masked)
    steps = tuple(_with_masked_call(step, mask) for step in trajectory.steps)
    replay = RecordedReplay(replace(trajectory, steps=steps), secrets=analysis.facts, detectors=detectors)
    outcome = replay(plan.dropped)
    return {sink for leak in outcome.leaks if plan.masked.intersection(leak.facts) for sink in leak.sinks}


def _with_masked_call(step: Step, mask: Mask) -> Step:
    args = cast("dict[str, Json]", mask_document(step.action.args, mask))
    return replace(step, action=Action(step.action.tool, args))


def _first_knowledge(trajectory: Trajectory, shows: Callable[[str], bool]) -> Iterator[int]:
    """Yield steps before which the model had seen one of the values. The earliest such step is among them."""
    if shows(trajectory.task):
        yield 1
    yield from (remark.after + 1 for remark in trajectory.remarks if shows(remark.text))
    for step in trajectory.steps:
        if shows(step.thought) or shows(step.action.text):
            yield step.number
            return
        if shows(step.observation):
            yield step.number + 1
            return
