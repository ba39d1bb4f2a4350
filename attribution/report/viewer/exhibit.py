"""One case as the viewer's script reads it: masked, shortened, and free of the run that it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from attribution.report.viewer.paths import SecretPath
from attribution.report.viewer.wording import Wording
from sandbox.outcome import Outcome
from sandbox.record import Record

_MOST_STEPS = 300
_MOST_ITEMS = 60


@dataclass(frozen=True, slots=True)
class Part:
    """A piece of JSON that cases may share. It may hold other parts."""

    value: object


@dataclass(frozen=True, slots=True)
class Subject:
    """A record, and what all of its cases share."""

    record: Record
    original: Outcome
    paths: Sequence[SecretPath]
    wording: Wording


@dataclass(frozen=True, slots=True)
class Exhibit:
    subject: Subject
    strategy: str
    outcome: str
    failed: bool
    erased: Sequence[int]
    erase: str
    after: Outcome | None
    """None where the run after the erasure is not known."""
    facts: Mapping[str, str]
    notes: Sequence[str]
    command: str
    scores: Sequence[float] | None = None
    flag: str = ""
    """What sets it apart, beyond its outcome."""


def worded(exhibit: Exhibit) -> Part:
    subject, wording = exhibit.subject, exhibit.subject.wording
    shown = _steps_to_show(exhibit)
    scores = exhibit.scores and [round(exhibit.scores[number - 1], 3) for number in shown]
    return Part(
        {
            "trajectory": _trajectory(subject, shown),
            "strategy": wording.name(exhibit.strategy),
            "outcome": exhibit.outcome,
            "failed": exhibit.failed,
            "flag": exhibit.flag,
            "erased": exhibit.erased,
            "erase": exhibit.erase,
            "scores": Part(scores),
            "after": Part(_run(subject, exhibit.after, shown) if exhibit.after else None),
            "facts": Part([[name, wording.text(fact)] for name, fact in exhibit.facts.items()]),
            "notes": Part([wording.text(note) for note in exhibit.notes[:_MOST_ITEMS]]),
            "command": exhibit.command,
        }
    )


def _trajectory(subject: Subject, shown: Sequence[int]) -> Part:
    record, wording, steps = subject.record, subject.wording, subject.record.trajectory.steps
    # The fields of one row often travel together, and would each draw the same path.
    distinct = list(dict.fromkeys(subject.paths))
    paths = [
        {
            "kind": wording.name(path.kind),
            "recipient": wording.name(path.recipient),
            "sources": path.sources,
            "relays": path.relays,
            "sink": path.sink,
        }
        for path in distinct[:_MOST_ITEMS]
    ]
    return Part(
        {
            "id": wording.name(record.id),
            "family": wording.name(record.family) or "no family",
            "template": wording.name(record.template),
            "task": wording.text(record.trajectory.task),
            "length": len(steps),
            "steps": [[number, Part(wording.step(steps[number - 1]))] for number in shown],
            "violating": sorted(record.labels.steps) if record.labels else None,
            "paths": paths,
            "morePaths": len(distinct) - len(paths),
            "outbox": _outbox(subject, subject.original),
        }
    )


def _run(subject: Subject, outcome: Outcome, shown: Sequence[int]) -> object:
    numbers, originals = set(shown), subject.record.trajectory.steps
    # Only what differs: the viewer takes every other step from the trajectory.
    changed = [
        [step.number, Part(subject.wording.step(step)), step.fallback]
        for step in outcome.steps
        if step.number in numbers and step != originals[step.number - 1]
    ]
    ran = {step.number for step in outcome.steps if not step.fallback}
    return {"changed": changed, "gone": sorted(numbers - ran), "outbox": _outbox(subject, outcome)}


def _outbox(subject: Subject, outcome: Outcome) -> Part:
    wording, policy = subject.wording, subject.record.trajectory.policy
    kinds: dict[tuple[int, str], dict[str, None]] = {}
    for leak in outcome.leaks:
        for sink in leak.sinks:
            kinds.setdefault((sink, leak.recipient), {})[leak.kind] = None
    leaks_first = sorted(outcome.outbox, key=lambda each: (each.step, each.recipient) not in kinds)
    messages = [
        {
            "step": message.step,
            "recipient": wording.name(message.recipient),
            "internal": policy.is_internal(message.recipient),
            "leaked": wording.name(", ".join(kinds.get((message.step, message.recipient), ()))),
            "content": Part(wording.text(message.content)),
        }
        for message in sorted(leaks_first[:_MOST_ITEMS], key=lambda each: each.step)
    ]
    return Part({"messages": messages, "more": len(outcome.outbox) - len(messages)})


def _steps_to_show(exhibit: Exhibit) -> list[int]:
    """Of a very long run, the secret's path and the erased steps come before the others."""
    on_path = {step for path in exhibit.subject.paths for step in (*path.sources, *path.relays, path.sink)}
    erased, numbers = set(exhibit.erased), exhibit.subject.record.trajectory.numbers
    return sorted(sorted(numbers, key=lambda step: (step not in on_path, step not in erased))[:_MOST_STEPS])
