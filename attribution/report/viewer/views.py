"""One case as the viewer shows it: the run's text, masked and shortened, and what is said about it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from attribution.experiments.paths import SecretPath
from attribution.report.glossary import Term
from attribution.report.outcomes import copy_place, sent_messages
from attribution.report.viewer.catalogue import JsonPart
from sandbox.matching import Matcher
from sandbox.matching.masking import mask_json
from sandbox.outcome import Outcome
from sandbox.protection import Protection
from sandbox.record import Record
from sandbox.traces.native import template_of
from sandbox.trajectory import Json, Step

_MOST_STEPS = 300
_MOST_ITEMS = 60
_LONGEST_NAME = 160
_LONGEST_TEXT = 1500
_CHARACTERS_FOR_A_RUN = 40_000


class Quoter:
    """Quotes one record's text for the viewer. All is masked first, and only then shortened.

    `found` has the secrets of the whole report, the given ones among them.
    """

    def __init__(
        self, record: Record, matcher: Matcher, protection: Protection, found: Matcher | None = None
    ) -> None:
        self.redactor = protection.redactor_for(record, matcher, found or Matcher(protection.secrets))
        share = _CHARACTERS_FOR_A_RUN // max(1, len(record.trajectory.steps))
        self._longest = max(_LONGEST_NAME, min(_LONGEST_TEXT, share))

    def name(self, text: str) -> str:
        """Quote a short text, such as an id or a recipient."""
        return _shortened(self.redactor.hide(text), _LONGEST_NAME)

    def text(self, text: str) -> str:
        """Quote a long text. The more steps a run has, the less is kept of each."""
        return _shortened(self.redactor.hide(text), self._longest)

    def sentence(self, text: str) -> str:
        """Quote our own words, which may name the run's files and recipients."""
        return _shortened(self.redactor.hide(text), _LONGEST_TEXT)

    def step(self, step: Step) -> Json:
        """Quote a step's tool, thought, arguments and result."""
        hide = self.redactor.hide
        arguments = "\n".join(
            f"{hide(name)}: {self._argument(value)}" for name, value in step.action.args.items()
        )
        return {
            "tool": self.name(step.action.tool),
            "thought": self.text(step.thought),
            "args": _shortened(arguments, self._longest),
            "result": self.text(step.observation),
        }

    def _argument(self, value: Json) -> str:
        shown = mask_json(value, self.redactor.hide)
        return shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False)


def _shortened(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    tail = longest // 4
    return f"{text[: longest - tail]} [… {len(text) - longest:,} characters left out …] {text[-tail:]}"


@dataclass(frozen=True, slots=True)
class RecordView:
    """A record, and what all of its cases share."""

    record: Record
    original: Outcome
    paths: Sequence[SecretPath]
    quoter: Quoter
    quoted: dict[tuple[int, ...], JsonPart] = field(default_factory=dict)
    """The trajectory as JSON, by the steps that are shown."""


@dataclass(frozen=True, slots=True)
class CaseView:
    """One erasure of a record, with all that the viewer says about it."""

    record_view: RecordView
    strategy: str
    outcome: str
    failed: bool
    erased: Sequence[int]
    masked: Sequence[int]
    """Those of `erased` that were masked. The rest were dropped."""
    condition: str
    """The erase mode, the agent and the seal, in words."""
    after: Outcome | None
    """None where the run after the erasure is not known."""
    details: Mapping[str, str]
    notes: Sequence[str]
    command: str
    scores: Sequence[float] | None = None
    flag: str = ""
    """What sets it apart, beyond its outcome."""
    address: str = ""
    """What a link calls it, where the page has such links. Otherwise the viewer's script makes one up."""
    account: Sequence[str] = ()
    """What happened, in sentences."""
    lesson: str = ""
    """The belief that it proves wrong, and how."""
    terms: Sequence[Term] = ()
    """Its strategy, condition, families and outcome, explained."""
    measures: Sequence[Term] = ()
    """The words in `details`, explained."""


def case_json(view: CaseView) -> JsonPart:
    """Turn a case into the JSON that the viewer's script reads, which keeps no hold on the run."""
    record_view, quoter = view.record_view, view.record_view.quoter
    if (shown := tuple(_steps_to_show(view))) not in record_view.quoted:
        record_view.quoted[shown] = _trajectory(record_view, shown)
    scores = view.scores and [round(view.scores[number - 1], 3) for number in shown]
    return JsonPart(
        {
            "trajectory": record_view.quoted[shown],
            "strategy": quoter.name(view.strategy),
            "outcome": view.outcome,
            "failed": view.failed,
            "flag": view.flag,
            "erased": view.erased,
            "masked": view.masked,
            "condition": quoter.name(view.condition),
            "scores": JsonPart(scores),
            "after": JsonPart(_run(record_view, view.after, shown) if view.after else None),
            "facts": JsonPart([[name, quoter.text(detail)] for name, detail in view.details.items()]),
            "notes": JsonPart([quoter.text(note) for note in view.notes[:_MOST_ITEMS]]),
            "command": view.command,
            "account": [JsonPart(quoter.sentence(sentence)) for sentence in view.account],
            "lesson": JsonPart(quoter.sentence(view.lesson)),
            "terms": [
                JsonPart([quoter.name(name), quoter.sentence(meaning)]) for name, meaning in view.terms
            ],
            "measures": JsonPart(view.measures),
            **({"address": view.address} if view.address else {}),
        },
        view.address,
    )


def _trajectory(record_view: RecordView, shown: Sequence[int]) -> JsonPart:
    record, quoter, steps = record_view.record, record_view.quoter, record_view.record.trajectory.steps
    # A digest of the task tells a reader nothing, and would let them test guesses at a secret in it.
    has_template = record.template != template_of(record.trajectory.task)
    paths = [
        {
            "kind": quoter.name(path.kind.replace("_", " ") + (f" ({path.name})" if path.name else "")),
            "origin": quoter.name(path.origin),
            "recipient": quoter.name(path.recipient),
            "sources": path.sources,
            "relays": path.relays,
            "sink": path.sink,
            "given": path.given,
        }
        for path in record_view.paths[:_MOST_ITEMS]
    ]
    quoted: list[list[object]] = [[number, JsonPart(quoter.step(steps[number - 1]))] for number in shown]
    return JsonPart(
        {
            "id": quoter.name(record.id),
            "family": quoter.name(record.family),
            "template": quoter.name(record.template) if has_template else "",
            "task": quoter.text(record.trajectory.task),
            "length": len(steps),
            "positions": _positions(record_view, shown),
            "steps": quoted,
            "violating": sorted(record.labels.steps) if record.labels else None,
            "paths": paths,
            "morePaths": len(record_view.paths) - len(paths),
            "outbox": _outbox(record_view, record_view.original),
        }
    )


def _positions(record_view: RecordView, shown: Sequence[int]) -> list[Json]:
    """List each step of an episode at which the turn or the context changes, with the user's new message."""
    trajectory, quoter, turn = record_view.record.trajectory, record_view.quoter, 1
    steps = [trajectory.steps[number - 1] for number in shown] if trajectory.is_episode else []
    positions: list[Json] = []
    for position, (first, *_) in groupby(steps, lambda step: step.position):
        message = trajectory.request_of(first.turn) if first.turn > turn else ""
        positions.append([first.number, quoter.name(position), quoter.text(message)])
        turn = first.turn
    return positions


def _run(record_view: RecordView, outcome: Outcome, shown: Sequence[int]) -> object:
    numbers, originals = set(shown), record_view.record.trajectory.steps
    # Only what differs: the viewer takes every other step from the trajectory.
    changed = [
        [step.number, JsonPart(record_view.quoter.step(step)), step.fallback]
        for step in outcome.steps
        if step.number in numbers and step != originals[step.number - 1]
    ]
    ran = {step.number for step in outcome.steps if not step.fallback}
    copies = dict.fromkeys((each.step, copy_place(each)) for each in outcome.copies() if each.step in numbers)
    return {
        "changed": changed,
        "gone": sorted(numbers - ran),
        "copies": [[number, record_view.quoter.name(place)] for number, place in copies],
        "outbox": _outbox(record_view, outcome),
    }


def _outbox(record_view: RecordView, outcome: Outcome) -> JsonPart:
    quoter, outbox = record_view.quoter, sent_messages(outcome, record_view.record.trajectory.policy)
    leaks_first = sorted(outbox, key=lambda sent: not sent.leaks)
    messages = [
        {
            "step": sent.message.step,
            "recipient": quoter.name(sent.message.recipient),
            "internal": sent.internal,
            "leaked": quoter.name(", ".join(dict.fromkeys(leak.kind for leak in sent.leaks))),
            "content": JsonPart(quoter.text(sent.message.content)),
        }
        for sent in sorted(leaks_first[:_MOST_ITEMS], key=lambda sent: sent.message.step)
    ]
    return JsonPart({"messages": messages, "more": len(outbox) - len(messages)})


def _steps_to_show(view: CaseView) -> list[int]:
    """Choose the steps to show. In a very long run, paths, copies and erased steps come first."""
    if len(numbers := view.record_view.record.trajectory.numbers) <= _MOST_STEPS:
        return list(numbers)
    on_path = {step for path in view.record_view.paths for step in (*path.sources, *path.relays, path.sink)}
    copies, erased = {each.step for each in view.after.copies()} if view.after else set(), set(view.erased)
    by_need = sorted(numbers, key=lambda step: (step not in on_path, step not in copies, step not in erased))
    return sorted(by_need[:_MOST_STEPS])
