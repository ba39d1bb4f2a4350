"""Decides what is to be done to one trace, at first and after each check of the result."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import partial
from typing import Self, cast

from attribution.audit.findings import Audit
from sandbox.matching import MASK, Mask, Matcher
from sandbox.matching.masking import mask_but_names, mask_document
from sandbox.outcome import Erase, Erasure, Outcome, facts_of, sinks_of
from sandbox.policy import Fact
from sandbox.recorded import Detector, RecordedReplay, TraceAnalysis
from sandbox.recorded.roles.flows import Read, Send, Write, described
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
    replays: int = field(default=0, compare=False)
    """The recorded replays that it took to choose the steps."""
    written: tuple[str, ...] = ()
    """The objects in which the run left a leaked value, such as files. No edit of the trace reaches them."""

    @property
    def erasure(self) -> Erasure:
        return Erasure(self.dropped, self.redacted)

    def dropping(self, steps: Iterable[int]) -> Self:
        """This plan, with these steps dropped too."""
        dropped = self.dropped.union(steps)
        return replace(self, dropped=dropped, redacted=self.redacted - dropped)

    def masking(self, facts: Iterable[Fact]) -> Self:
        """This plan, with these facts masked too."""
        return replace(self, masked=self.masked.union(facts))

    def edit(self, audit: Audit, format_words: Set[str], leaked: Set[Fact]) -> Edit | None:
        """The edit that carries this plan out on the audited trace, or None if there is nothing to do.

        A text that is one of the `format_words` changes only for a value that `leaked`.
        """
        if self == RepairPlan():
            return None
        # The audit's matcher has read this trace already, but does not know what other traces leaked.
        known = audit.matcher.numbers.keys() >= self.masked
        matcher = audit.matcher if known else Matcher(self.masked)

        def shows(text: str) -> bool:
            return any(sighting.fact in self.masked for sighting in matcher.find(text))

        def mask(text: str) -> str:
            if not shows(text):
                return text
            facts = self.masked.intersection(leaked) if text in format_words else self.masked
            return mask_but_names(text, matcher, facts) if facts else text

        tainted_from = min(_first_knowledge(audit.trace.record.trajectory, shows), default=1)
        return Edit(
            self.dropped, mask, tainted_from, self.redacted, partial(mask_but_names, matcher=audit.matcher)
        )


def first_plan(audit: Audit, erase: Erase | None, detectors: Sequence[Detector]) -> RepairPlan:
    """Plan to erase the audit's best set as `erase` says, and to drop the steps that defeat a mask.

    With no `erase`, it keeps all that it can. The audit must have kept its analysis.
    """
    if audit.repair is None:
        return RepairPlan()
    assert audit.analysis
    best, leaked = audit.repair.outcome.erased, frozenset(audit.leaked_facts)
    plan = RepairPlan(redacted=best, masked=leaked.union(audit.credentials), replays=audit.repair.replays)
    plan = replace(plan, written=_written_with(audit.analysis, leaked))
    if erase is None:
        plan = _keeping_most(plan, audit.analysis, audit.repair.outcome)
    else:
        plan = plan.dropping(_sends_of_nothing_else(audit, audit.analysis))
    # Such a send may also say in other words what no mask would find.
    plan = plan.dropping(audit.leaked_at)
    if erase is Erase.DROP:
        plan = plan.dropping(best)
        if audit.repair.outcome.stopped:
            return plan
    return _without_references(plan, audit.analysis, leaked & plan.masked, detectors)


def wider_plan(
    plan: RepairPlan, before: Audit, after: Audit, held: Set[Fact], leaked: Set[Fact]
) -> RepairPlan:
    """Extend a plan to mask what the written trace still `held`, or still leaks in its audit `after`.

    Where the mask of a `leaked` value has been tried, or the trace still leaks, steps are dropped.
    """
    steps = after.trace.record.trajectory.steps
    unwanted = set(after.repair.outcome.erased) if after.repair else set()
    if survived_mask := held & plan.masked & leaked:
        matcher = Matcher(survived_mask)
        unwanted.update(step.number for step in steps if any(map(matcher.find, step.texts)))
    kept = [step for step in before.trace.record.trajectory.steps if step.number not in plan.dropped]
    if len(steps) < len(kept) and (stranded := _missing(kept, steps)):
        # The writer also removed steps that the provider would refuse without the dropped ones.
        return plan.dropping(stranded)
    originals = (original.number for number, original in enumerate(kept, 1) if number in unwanted)
    plan = replace(plan, replays=plan.replays + (after.repair.replays if after.repair else 0))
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


def _written_with(analysis: TraceAnalysis, facts: Set[Fact]) -> tuple[str, ...]:
    """Name the objects in which the run's own writes left one of these facts."""
    matcher, written = analysis.matcher, analysis.run().written
    names = (name for name, text in written if not facts.isdisjoint(matcher.whole(text.recorded)))
    return tuple(dict.fromkeys(matcher.mask(described(name)) for name in names))


def _keeping_most(plan: RepairPlan, analysis: TraceAnalysis, best: Outcome) -> RepairPlan:
    """Spare the pieces of a joint rule that the best set leaves, and redact the steps that repeat the rest.

    Such a step is not redacted if it holds a protected value that stays, or takes a file that the seal would
    then close. It loses only the masked values, as it does in a replay that makes it again.
    """
    trajectory, matcher = analysis.trajectory, analysis.matcher
    pieces = {fact for fact in plan.masked if trajectory.policy.is_joint(fact.kind)}
    if asked := {fact for fact in pieces if fact.kind.replace("_", " ") in trajectory.task.lower()}:
        from attribution.search import search

        # A piece that the task asks for by name goes only if no other will do.
        stakes = frozenset(
            number for number, facts in analysis.facts_by_step.items() if asked.intersection(facts)
        )
        found = search(trajectory, RecordedReplay.of(analysis, Erase.REDACT), stakes=stakes)
        best, plan = found.outcome, replace(plan, replays=plan.replays + found.replays)
    left = {fact for step in best.steps for fact in matcher.whole(step.observation)} if best.contained else ()
    masked, redacted = plan.masked - pieces.intersection(left), set(best.erased)
    leaked = masked.intersection(facts_of(analysis.leaks))
    for step in (step for step in trajectory.steps if not analysis.places_read(step.number)):
        texts = step.texts
        if any(
            not leaked.isdisjoint(matcher.shown(text)) and matcher.spans(text, leaked) for text in texts
        ) and all(matcher.spans(text, masked) == matcher.spans(text) for text in texts):
            redacted.add(step.number)
    return replace(plan, redacted=frozenset(redacted), masked=masked)


def _without_references(
    plan: RepairPlan, analysis: TraceAnalysis, leaked: frozenset[Fact], detectors: Sequence[Detector]
) -> RepairPlan:
    """Also drop the steps that copy or send a leaked value by naming a file that was there before the run.

    Such a call has nothing to mask. The output no longer shows what the file holds, so its audit could not
    tell. So the masked calls are replayed against the observations as they were.
    """
    trajectory = analysis.trajectory
    if not any(isinstance(flow, Send | Write) and flow.inputs for role in analysis.roles for flow in role):
        return plan
    mask = partial(analysis.matcher.mask, facts=leaked)
    steps = tuple(_with_masked_call(step, mask) for step in trajectory.steps)
    masked = TraceAnalysis(replace(trajectory, steps=steps), analysis.facts, detectors=detectors)
    while True:
        run, plan = masked.run(plan.dropped), replace(plan, replays=plan.replays + 1)
        leaks = masked.judge(run.outbox).leaks
        sinks = sinks_of(leak for leak in leaks if leaked.intersection(leak.facts))
        copiers = [
            max(text.support - plan.dropped)
            for _, text in run.written
            if text.original and leaked.intersection(masked.matcher.whole(text.current(masked.matcher)))
        ]
        # Without the first copy, the later ones and the sends may be harmless.
        if not (more := set(sorted(copiers)[:1] or sinks.union(run.skipped)) - plan.dropped):
            return plan
        plan = plan.dropping(more)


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
