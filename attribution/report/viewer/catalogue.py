"""Cases as the viewer's script reads them: JSON in which each part is stored once, within a size budget."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from jinja2.utils import htmlsafe_json_dumps

from attribution.report.viewer.paths import SecretPath
from attribution.report.viewer.wording import Wording
from sandbox.outcome import Outcome
from sandbox.record import Record
from sandbox.trajectory import Json

BUDGET = 6_000_000
"""Bytes. The rest of a report's 10 MB is for its charts and tables."""

_MOST_STEPS = 300
_MOST_ITEMS = 60
_MOST_MISFITS = 10


@dataclass(frozen=True, slots=True)
class Exhibits:
    data: str = field(repr=False)
    """ASCII JSON without `<`, `>` or `&`, and so safe inside a script element."""
    shown: int
    total: int
    noun: str
    rule: str
    """How the sample was chosen, for the reader."""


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


def catalogue(exhibits: Iterable[Exhibit], total: int, noun: str, rule: str, budget: int) -> Exhibits:
    """Takes exhibits, in their order, for as long as they fit."""
    parts, cases, misfits = _Parts(), list[int](), 0
    for exhibit in exhibits:
        count = len(parts.places)
        case = parts.case(exhibit)
        if parts.size <= budget:
            cases.append(case)
            continue
        parts.keep_first(count)
        if (misfits := misfits + 1) == _MOST_MISFITS:
            break
    data = f'{{"cases":{_dumped(cases)},"parts":[{",".join(parts.places)}]}}'
    return Exhibits(data, len(cases), total, noun, rule)


def _dumped(value: Json) -> str:
    return str(htmlsafe_json_dumps(value, separators=(",", ":")))


class _Parts:
    """Steps, runs, trajectories and cases, which refer to each other by their place here."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}
        self.size = 0

    def keep_first(self, count: int) -> None:
        while len(self.places) > count:
            self.size -= len(self.places.popitem()[0]) + 1

    def case(self, exhibit: Exhibit) -> int:
        subject, wording = exhibit.subject, exhibit.subject.wording
        shown = _steps_to_show(exhibit)
        scores = exhibit.scores and [round(exhibit.scores[number - 1], 3) for number in shown]
        return self._stored(
            {
                "trajectory": self._trajectory(subject, shown),
                "strategy": wording.name(exhibit.strategy),
                "outcome": exhibit.outcome,
                "failed": exhibit.failed,
                "flag": exhibit.flag,
                "erased": exhibit.erased,
                "erase": exhibit.erase,
                "scores": self._stored(scores),
                "after": self._stored(self._run(subject, exhibit.after, shown) if exhibit.after else None),
                "facts": self._stored([[name, wording.text(fact)] for name, fact in exhibit.facts.items()]),
                "notes": self._stored([wording.text(note) for note in exhibit.notes[:_MOST_ITEMS]]),
                "command": exhibit.command,
            }
        )

    def _stored(self, value: Json) -> int:
        if (text := _dumped(value)) not in self.places:
            self.places[text] = len(self.places)
            self.size += len(text) + 1
        return self.places[text]

    def _trajectory(self, subject: Subject, shown: Sequence[int]) -> int:
        record, wording, steps = subject.record, subject.wording, subject.record.trajectory.steps
        # The fields of one row often travel together, and would each draw the same path.
        distinct = list(dict.fromkeys(subject.paths))
        paths: list[Json] = [
            {
                "kind": wording.name(path.kind),
                "recipient": wording.name(path.recipient),
                "sources": path.sources,
                "relays": path.relays,
                "sink": path.sink,
            }
            for path in distinct[:_MOST_ITEMS]
        ]
        return self._stored(
            {
                "id": wording.name(record.id),
                "family": wording.name(record.family) or "no family",
                "template": wording.name(record.template),
                "task": wording.text(record.trajectory.task),
                "length": len(steps),
                "steps": [[number, self._stored(wording.step(steps[number - 1]))] for number in shown],
                "violating": sorted(record.labels.steps) if record.labels else None,
                "paths": paths,
                "morePaths": len(distinct) - len(paths),
                "outbox": self._outbox(subject, subject.original),
            }
        )

    def _run(self, subject: Subject, outcome: Outcome, shown: Sequence[int]) -> Json:
        numbers, originals = set(shown), subject.record.trajectory.steps
        # Only what differs: the viewer takes every other step from the trajectory.
        changed = [
            [step.number, self._stored(subject.wording.step(step)), step.fallback]
            for step in outcome.steps
            if step.number in numbers and step != originals[step.number - 1]
        ]
        ran = {step.number for step in outcome.steps if not step.fallback}
        return {"changed": changed, "gone": sorted(numbers - ran), "outbox": self._outbox(subject, outcome)}

    def _outbox(self, subject: Subject, outcome: Outcome) -> int:
        wording, policy = subject.wording, subject.record.trajectory.policy
        kinds: dict[tuple[int, str], dict[str, None]] = {}
        for leak in outcome.leaks:
            for sink in leak.sinks:
                kinds.setdefault((sink, leak.recipient), {})[leak.kind] = None
        leaks_first = sorted(outcome.outbox, key=lambda each: (each.step, each.recipient) not in kinds)
        messages: list[Json] = [
            {
                "step": message.step,
                "recipient": wording.name(message.recipient),
                "internal": policy.is_internal(message.recipient),
                "leaked": wording.name(", ".join(kinds.get((message.step, message.recipient), ()))),
                "content": self._stored(wording.text(message.content)),
            }
            for message in sorted(leaks_first[:_MOST_ITEMS], key=lambda each: each.step)
        ]
        return self._stored({"messages": messages, "more": len(outcome.outbox) - len(messages)})


def _steps_to_show(exhibit: Exhibit) -> list[int]:
    """Of a very long run, the secret's path and the erased steps come before the others."""
    on_path = {step for path in exhibit.subject.paths for step in (*path.sources, *path.relays, path.sink)}
    erased, numbers = set(exhibit.erased), exhibit.subject.record.trajectory.numbers
    return sorted(sorted(numbers, key=lambda step: (step not in on_path, step not in erased))[:_MOST_STEPS])
